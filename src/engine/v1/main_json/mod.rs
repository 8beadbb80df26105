//! From the text of one `main.json` to a [`Module`], without touching any file.

mod fields;

use fields::{Fields, bare, bare_expr, from_json, name, text};

use crate::address::Mode;
use crate::engine::config::{
    Body, Call, Condition, Import, ImportBy, Lifecycle, Local, Location, Module, Moved, Output, Removed, Repetition,
    Resource, Variable,
};
use crate::engine::target::Target;
use crate::lang::Edition;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::syntax::{Expr, Parser, Symbol, constant_path};
use crate::lang::value::{PathStep, Value, parse_json};

const VERSION: i64 = 1;

pub fn parse_module(text: &str) -> Result<Module> {
    let mut module = Fields::read(&parse_json(text)?, |top| {
        if let Some(version) = top.optional("version", Value::to_whole)?.filter(|version| *version != VERSION) {
            fail!("it has version {version} and this plangate reads version {VERSION}; upgrade plangate");
        }
        top.raw("$schema");
        let mut resources = top.required("resources", |list| resources(list, Mode::Managed))?;
        resources.extend(top.optional("data", |list| self::resources(list, Mode::Data))?.into_iter().flatten());
        Ok(Module {
            resources,
            variables: top.named("variables", variable)?,
            locals: top.named("locals", |name, json| {
                Ok(Local { location: Location::default(), name, value: from_json(json)? })
            })?,
            calls: top.list("modules", call)?,
            outputs: top.named("outputs", output)?,
            moved: top.list("moved", moved)?,
            removed: top.list("removed", removed)?,
            imports: top.list("import", import)?,
            ..Module::default()
        })
    })?;
    module.index()?;
    Ok(module)
}

fn variable(name: String, json: &Value) -> Result<Variable> {
    Fields::read(json, |fields| {
        let kind =
            fields.optional("type", |kind| Parser::default().expression(&bare(kind)?)?.to_type(Edition::MainJson))?;
        let convert =
            |default: &Value| Edition::MainJson.convert(default, kind.as_ref().unwrap_or(&Default::default()));
        Ok(Variable {
            location: Location::default(),
            ephemeral: false,
            name,
            default: fields.raw("default").map(convert).transpose().at("default")?,
            description: fields.optional("description", text)?,
            sensitive: fields.flag("sensitive")?,
            nullable: fields.optional("nullable", Value::to_bool)?.unwrap_or(true),
            validations: fields.list("validation", condition)?,
            kind,
        })
    })
}

fn output(name: String, json: &Value) -> Result<Output> {
    Fields::read(json, |fields| {
        Ok(Output {
            location: Location::default(),
            ephemeral: false,
            name,
            value: fields.required("value", from_json)?,
            description: fields.optional("description", text)?,
            sensitive: fields.flag("sensitive")?,
            depends_on: fields.list("depends_on", dependency)?,
            preconditions: fields.list("precondition", condition)?,
        })
    })
}

fn condition(json: &Value) -> Result<Condition> {
    Fields::read(json, |fields| {
        let holds = fields.required("condition", from_json)?;
        Ok(Condition { holds, message: fields.required("error_message", from_json)? })
    })
}

fn resources(list: &Value, mode: Mode) -> Result<Vec<Resource>> {
    let one = |(index, json): (usize, &Value)| {
        let mut fields = Fields::new(json).at(format_args!("item {index}"))?;
        let type_name = fields.required("type", name).at(format_args!("item {index}"))?;
        let name = fields.required("name", name).at(format_args!("item {index}"))?;
        resource(&mut fields, mode, &type_name, &name).at(format_args!("{type_name}.{name}"))
    };
    let items = list.items().ok_or_else(|| error!("a list is needed, not {}", list.kind()))?;
    items.iter().enumerate().map(one).collect()
}

fn resource(fields: &mut Fields<'_>, mode: Mode, type_name: &str, name: &str) -> Result<Resource> {
    let (repetition, depends_on) = (repetition(fields)?, fields.list("depends_on", dependency)?);
    let lifecycle = fields.optional("lifecycle", |json| lifecycle(json, mode))?.unwrap_or_default();
    let arguments =
        fields.rest().map(|(key, json)| Ok((key.clone(), from_json(json).at(key)?))).collect::<Result<_>>()?;
    Ok(Resource {
        mode,
        type_name: type_name.to_owned(),
        name: name.to_owned(),
        location: Location::default(),
        body: Body { arguments, ..Body::default() },
        provider: None,
        provisioners: Vec::new(),
        in_check: None,
        repetition,
        depends_on,
        lifecycle,
    })
}

fn repetition(fields: &mut Fields<'_>) -> Result<Repetition> {
    match (fields.optional("count", from_json)?, fields.optional("for_each", from_json)?) {
        (None, None) => Ok(Repetition::Single),
        (Some(count), None) => Ok(Repetition::Count(count)),
        (None, Some(each)) => Ok(Repetition::ForEach(each)),
        (Some(_), Some(_)) => fail!("use `count` or `for_each`, not both"),
    }
}

fn dependency(json: &Value) -> Result<Expr> {
    let expr = bare_expr(json)?;
    match expr.as_reference().map(|reference| reference.symbol) {
        Some(Symbol::Resource(..) | Symbol::Module(_) | Symbol::Variable(_) | Symbol::Local(_)) => Ok(expr),
        _ => fail!("name a resource or a module, such as local_dir.site"),
    }
}

/// Terraform's JSON syntax allows a block to be wrapped in a list.
fn single_block(json: &Value) -> &Value {
    if let Some([only]) = json.items() { only } else { json }
}

fn lifecycle(json: &Value, mode: Mode) -> Result<Lifecycle> {
    Fields::read(single_block(json), |fields| {
        let conditions = Lifecycle {
            preconditions: fields.list("precondition", condition)?,
            postconditions: fields.list("postcondition", condition)?,
            ..Lifecycle::default()
        };
        if mode == Mode::Data {
            return Ok(conditions);
        }
        Ok(Lifecycle {
            prevent_destroy: fields.flag("prevent_destroy")?,
            create_before_destroy: fields.flag("create_before_destroy")?,
            ignore_changes: fields.list("ignore_changes", ignored_path)?,
            replace_triggered_by: fields.list("replace_triggered_by", trigger)?,
            ..conditions
        })
    })
}

fn ignored_path(json: &Value) -> Result<Vec<PathStep>> {
    let written = bare(json)?;
    if written == "all" {
        return Ok(Vec::new());
    }
    let expr = Parser::default().expression(&format!("self.{written}")).ok();
    let accesses = expr.as_ref().and_then(Expr::as_reference).map(|reference| reference.accesses).unwrap_or_default();
    let path = constant_path(accesses);
    if path.is_empty() || path.len() != accesses.len() {
        fail!("name an argument or a part of one, such as input[\"key\"], or write \"all\"");
    }
    Ok(path)
}

fn trigger(json: &Value) -> Result<Expr> {
    let expr = bare_expr(json)?;
    match expr.as_reference().map(|reference| reference.symbol) {
        Some(Symbol::Resource(Mode::Managed, ..)) => Ok(expr),
        _ => fail!("name a managed resource, an instance of one, or an attribute of an instance"),
    }
}

fn call(json: &Value) -> Result<Call> {
    Fields::read(json, |fields| {
        let source = fields.required("source", text)?;
        if !["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start)) {
            fail!("source: only local modules are supported; start the path with ./ or ../");
        }
        Ok(Call {
            location: Location::default(),
            providers: None,
            source,
            name: fields.required("name", name)?,
            inputs: fields.named("inputs", |name, json| Ok((name, from_json(json)?)))?.into_iter().collect(),
            repetition: repetition(fields)?,
            depends_on: fields.list("depends_on", dependency)?,
        })
    })
}

fn managed_target(json: &Value) -> Result<Target> {
    match bare(json)?.parse()? {
        Target::Resource(address) if address.mode != Mode::Managed => fail!("a data source is not allowed here"),
        target => Ok(target),
    }
}

fn moved(json: &Value) -> Result<Moved> {
    let (from, to) =
        Fields::read(json, |it| Ok((it.required("from", managed_target)?, it.required("to", managed_target)?)))?;
    match (&from, &to) {
        (Target::Resource(a), Target::Resource(b)) if a.type_name != b.type_name => {
            fail!("{from} cannot move to {to}, which has another type")
        }
        (Target::Resource(_), Target::Resource(_)) | (Target::Module(_), Target::Module(_)) => Ok(Moved { from, to }),
        _ => fail!("`from` and `to` are both resources or both modules"),
    }
}

fn removed(json: &Value) -> Result<Removed> {
    Fields::read(json, |fields| {
        let from = fields.required("from", managed_target)?;
        if from != from.without_keys() {
            fail!("from: name a whole resource or module, without keys");
        }
        let destroy = fields.optional("lifecycle", |json| Fields::read(single_block(json), |it| it.flag("destroy")))?;
        Ok(Removed { from, destroy: destroy.unwrap_or(false), provisioners: Vec::new() })
    })
}

fn import(json: &Value) -> Result<Import> {
    Fields::read(json, |fields| match fields.required("to", managed_target)? {
        Target::Resource(to) => Ok(Import {
            location: Location::default(),
            to,
            keys: Vec::new(),
            repetition: Repetition::Single,
            by: ImportBy::Id(fields.required("id", from_json)?),
        }),
        Target::Module(_) => fail!("to: name a resource, not a module"),
    })
}
