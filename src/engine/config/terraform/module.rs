//! From the blocks of one folder to a [`Module`].

use std::collections::{BTreeMap, HashMap, HashSet};

use super::actions::is_action;
use super::fields::{Fields, attribute, check_labels, check_name, constant, flag, text};
use super::providers::Requirements;
use super::{settings, statements};
use crate::address::Mode;
use crate::config::{self, Block, BlockId, Dialect};
use crate::engine::config::{Call, CheckBlock, Condition, Local, Module, Output, Repetition, Variable};
use crate::lang::error::{Result, fail, suggestion};
use crate::lang::{Access, Edition, Expr, Symbol};

/// The arguments of a `module` block, which no variable can be named after.
const OF_CALL: [&str; 8] = ["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"];

/// Each type of block at the top of a file, with the number of its labels.
const BLOCK_TYPES: [(&str, usize); 14] = [
    ("resource", 2),
    ("data", 2),
    ("ephemeral", 2),
    ("action", 2),
    ("module", 1),
    ("output", 1),
    ("variable", 1),
    ("provider", 1),
    ("check", 1),
    ("locals", 0),
    ("terraform", 0),
    ("moved", 0),
    ("removed", 0),
    ("import", 0),
];

pub struct Reader {
    pub dialect: Dialect,
    pub requirements: Requirements,
    /// The position of the `check` block around each data source that is in one.
    pub scoped: HashMap<Symbol, usize>,
    /// The position of the `check` block that is being read.
    pub in_check: Option<usize>,
    /// By the action's type and name.
    pub action_positions: HashMap<(String, String), usize>,
}

pub fn read(written: &config::Module, dialect: Dialect) -> Result<Module> {
    // A configuration for another version may well have blocks that this one does not know.
    settings::check_version(&written.settings, dialect)?;
    if let Some(mistake) = written.mistakes.first() {
        fail!("{}: {}", mistake.span, mistake.reason);
    }
    written.others.iter().filter(|block| !is_action(block)).try_for_each(refuse_block)?;

    let requirements = Requirements::new(dialect);
    let mut reader = Reader {
        dialect,
        requirements,
        scoped: scoped_data_sources(&written.checks),
        in_check: None,
        action_positions: HashMap::new(),
    };
    let mut module = Module { provider_meta: reader.settings(&written.settings)?, ..Module::default() };
    module.actions = reader.actions(written.others.iter())?;
    for id in written.blocks() {
        if let Some(fields) = Fields::of_declared(written, id) {
            reader.declaration(id, fields, &mut module)?;
        }
    }
    module.checks = reader.checks(&written.checks)?;
    for block in written.statements() {
        refuse_in_override_file(block)?;
        statements::read(&mut reader, block, &mut module)?;
    }
    reader.requirements.add_to(&mut module);
    module.index()?;
    Ok(module)
}

fn refuse_block(block: &Block) -> Result<()> {
    if let Some((_, label_count)) = BLOCK_TYPES.iter().find(|(kind, _)| *kind == block.kind) {
        check_labels(block, *label_count)?;
    }
    let hint = suggestion(&block.kind, BLOCK_TYPES.map(|(kind, _)| kind));
    fail!("{}: there is no block type `{}`{hint}", block.span, block.kind)
}

pub fn refuse_in_override_file(block: &Block) -> Result<()> {
    if block.span.is_override() {
        fail!("{}: a `{}` block cannot be in an override file", block.span, block.kind);
    }
    Ok(())
}

fn scoped_data_sources(checks: &[Block]) -> HashMap<Symbol, usize> {
    let mut scoped = HashMap::new();
    for (position, check) in checks.iter().enumerate() {
        for data_source in check.arguments.get("data").into_iter().flat_map(|data| &data.blocks) {
            if let [type_name, name] = data_source.labels.as_slice() {
                scoped.insert(Symbol::Resource(Mode::Data, type_name.clone(), name.clone()), position);
            }
        }
    }
    scoped
}

impl Reader {
    fn declaration(&mut self, id: &BlockId, mut fields: Fields<'_>, module: &mut Module) -> Result<()> {
        let (BlockId::Resource { name, .. }
        | BlockId::Provider { name, .. }
        | BlockId::Call(name)
        | BlockId::Output(name)
        | BlockId::Variable(name)
        | BlockId::Local(name)) = id;
        check_name(name, fields.span)?;
        fields.refuse("_", "the escaping block `_`")?;
        fields.refuse_overriding(&["depends_on", "validation", "precondition"])?;
        let name = name.clone();
        match id {
            BlockId::Resource { mode, type_name, .. } => {
                module.resources.push(self.resource(*mode, type_name.clone(), name, fields)?);
            }
            BlockId::Provider { .. } => module.providers.push(self.provider(name, fields)?),
            BlockId::Call(_) => module.calls.push(self.call(name, fields)?),
            BlockId::Output(_) => module.outputs.push(self.output(name, fields)?),
            BlockId::Variable(_) => module.variables.push(self.variable(name, fields)?),
            BlockId::Local(_) => {
                let location = fields.location();
                if let Some(value) = fields.take("value") {
                    let value = attribute(&id.to_string(), value, |value| self.expr(value))?;
                    module.locals.push(Local { location, name, value });
                }
            }
        }
        Ok(())
    }

    /// Checks what can be told of an expression from this module's text.
    pub fn expr(&self, expr: &Expr) -> Result<Expr> {
        expr.check_in(Edition::Terraform)?;
        for part in expr.walk() {
            if let Expr::Call(call) = part {
                self.requirements.check_function(&call.name)?;
            }
            let symbol = part.as_reference().map(|reference| reference.symbol);
            if let Some((symbol, check)) = symbol.and_then(|symbol| self.scoped.get_key_value(symbol))
                && self.in_check != Some(*check)
            {
                fail!("{symbol} can be used only inside its `check` block");
            }
        }
        Ok(expr.clone())
    }

    fn variable(&self, name: String, mut fields: Fields<'_>) -> Result<Variable> {
        if OF_CALL.contains(&name.as_str()) {
            fail!("{}: a variable cannot be named `{name}`, which has a meaning in a `module` block", fields.span);
        }
        let kind = fields.optional("type", |kind| kind.to_type(Edition::Terraform))?;
        let nullable = fields.optional("nullable", flag)?.unwrap_or(true);
        let default = fields.optional("default", |default| match constant(default)? {
            default if default.is_null() && !nullable => fail!("it cannot be null while `nullable` is false"),
            default => Edition::Terraform.convert(&default, &kind.clone().unwrap_or_default()),
        })?;
        // Neither changes a plan.
        fields.optional("deprecated", text)?;
        fields.flag("const")?;
        let variable = Variable {
            location: fields.location(),
            ephemeral: fields.flag("ephemeral")?,
            description: description(&mut fields)?,
            sensitive: fields.flag("sensitive")?,
            validations: self.conditions(&mut fields, "validation")?,
            name,
            kind,
            default,
            nullable,
        };
        fields.finish().map(|()| variable)
    }

    fn output(&self, name: String, mut fields: Fields<'_>) -> Result<Output> {
        let mut value = fields.required("value", |value| self.expr(value))?;
        if let Some(kind) = fields.optional("type", |kind| kind.to_type(Edition::Terraform).map(|_| kind))? {
            value = Expr::call("convert", vec![value, kind.clone()]);
        }
        fields.optional("deprecated", text)?;
        let output = Output {
            location: fields.location(),
            ephemeral: fields.flag("ephemeral")?,
            description: description(&mut fields)?,
            sensitive: fields.flag("sensitive")?,
            depends_on: self.depends_on(&mut fields)?,
            preconditions: self.conditions(&mut fields, "precondition")?,
            name,
            value,
        };
        fields.finish().map(|()| output)
    }

    fn call(&mut self, name: String, mut fields: Fields<'_>) -> Result<Call> {
        fields.refuse("lifecycle", "`lifecycle` in a `module` block, and so `enabled`")?;
        let source = fields.required("source", text)?;
        fields.optional("version", text)?;
        let providers = fields.optional("providers", |passed| self.requirements.passed(passed))?;
        let (location, repetition) = (fields.location(), self.repetition(&mut fields)?);
        let depends_on = self.depends_on(&mut fields)?;
        let mut inputs = BTreeMap::new();
        for (name, input) in fields.rest() {
            inputs.insert(name.to_owned(), attribute(name, input, |input| self.expr(input))?);
        }
        Ok(Call { location, providers, name, source, inputs, repetition, depends_on })
    }

    fn checks(&mut self, written: &[Block]) -> Result<Vec<CheckBlock>> {
        let (mut checks, mut names) = (Vec::new(), HashSet::new());
        for (position, block) in written.iter().enumerate() {
            let (name, mut fields) = (block.labels.concat(), Fields::of(block));
            check_name(&name, &block.span)?;
            refuse_in_override_file(block)?;
            if !names.insert(name.clone()) {
                fail!("{}: check.{name} is declared already", block.span);
            }
            fields.single_block("data", 2)?;
            self.in_check = Some(position);
            let assertions = self.conditions(&mut fields, "assert")?;
            self.in_check = None;
            if assertions.is_empty() {
                fail!("{}: a `check` block needs an `assert` block", block.span);
            }
            checks.push(CheckBlock { name, assertions, location: fields.location() });
            fields.finish()?;
        }
        Ok(checks)
    }

    pub fn conditions(&self, fields: &mut Fields<'_>, kind: &'static str) -> Result<Vec<Condition>> {
        let condition = |block| {
            let mut fields = Fields::of(block);
            let holds = fields.required("condition", |holds| self.expr(holds))?;
            let message = fields.required("error_message", |message| self.expr(message))?;
            fields.finish().map(|()| Condition { holds, message })
        };
        fields.blocks(kind, 0)?.iter().map(condition).collect()
    }

    pub fn repetition(&self, fields: &mut Fields<'_>) -> Result<Repetition> {
        let count = fields.optional("count", |count| self.expr(count))?;
        let for_each = fields.optional("for_each", |each| self.expr(each))?;
        match (count, for_each) {
            (None, None) => Ok(Repetition::Single),
            (Some(count), None) => Ok(Repetition::Count(count)),
            (None, Some(each)) => Ok(Repetition::ForEach(each)),
            (Some(_), Some(_)) => fail!("{}: use `count` or `for_each`, not both", fields.span),
        }
    }

    pub fn depends_on(&self, fields: &mut Fields<'_>) -> Result<Vec<Expr>> {
        fields.names("depends_on", |dependency| {
            let reference = dependency.as_reference().filter(|_| dependency.as_address().is_some());
            match reference.map(|reference| (reference.symbol, reference.accesses)) {
                None => fail!("name a resource or a module, with nothing computed"),
                Some((Symbol::Resource(..), [.., Access::Name(_)])) => {
                    fail!("name a resource, not an attribute of one")
                }
                Some(_) => self.expr(&dependency),
            }
        })
    }
}

fn description(fields: &mut Fields<'_>) -> Result<Option<String>> {
    Ok(fields.optional("description", constant)?.and_then(|value| value.as_str().map(str::to_owned)))
}
