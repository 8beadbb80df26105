//! The references that the plan's `configuration` records, in the form that the tracer follows.
//!
//! Only the expression that is asked for is opened.

use serde_json::value::RawValue;

use super::{ConfigModule, Plan, Raw};
use crate::address::{Address, Key, ModulePath, ModuleStep};
use crate::config::BlockId;
use crate::lang::syntax::parse_reference;
use crate::lang::{self, Expr};
use crate::source::{OPAQUE, Outline};
use crate::value::{Entries, Kind, Value};

/// The expressions of a resource or of a module call.
struct Expressions<'a> {
    arguments: Raw<'a>,
    count: Raw<'a>,
    for_each: Raw<'a>,
}

impl<'a> Plan<'a> {
    fn config_module(&self, path: &[ModuleStep]) -> Option<&ConfigModule<'a>> {
        self.configuration.module(path.iter().map(|step| step.name.as_str()))
    }

    fn expressions(&self, path: &[ModuleStep], block: &BlockId) -> Option<Expressions<'a>> {
        let module = self.config_module(path)?;
        let (arguments, count, for_each) = match block {
            BlockId::Resource { mode, type_name, name } => {
                let resource = module.resource(*mode, type_name, name)?;
                let meta_arguments = resource.meta_arguments();
                (resource.expressions, meta_arguments.count, meta_arguments.for_each)
            }
            BlockId::Call(name) => {
                let call = module.module_calls.get(name)?;
                (call.expressions, call.count_expression, call.for_each_expression)
            }
            _ => return None,
        };
        Some(Expressions { arguments, count, for_each })
    }

    /// What `depends_on` names in the block of `address` and in the module calls around it.
    pub fn declared_dependencies(&self, address: &Address) -> Vec<Dependency> {
        let path = address.module.0.as_slice();
        let of_calls = path.iter().enumerate().filter_map(|(depth, step)| {
            Some((&path[..depth], self.config_module(&path[..depth])?.module_calls.get(&step.name)?.depends_on))
        });
        let own = self.configuration.resource(address).map(|resource| (path, resource.meta_arguments().depends_on));
        let mut all = Vec::new();
        for (module, list) in own.into_iter().chain(of_calls) {
            all.extend(list.open().items().iter().filter_map(|named| Dependency::new(module, named.as_str()?)));
        }
        all
    }
}

/// An entry of `depends_on`.
pub enum Dependency {
    Resource(Address),
    /// Every instance of a call.
    Module(ModulePath),
}

impl Dependency {
    fn new(module: &[ModuleStep], named: &str) -> Option<Self> {
        if let Some(call) = named.strip_prefix("module.") {
            let name = call.split(['.', '[']).next()?;
            return Some(Self::Module(ModulePath([module, &[ModuleStep::new(name, Some(Key::Any))]].concat())));
        }
        Some(Self::Resource(Address { module: ModulePath(module.to_vec()), key: None, ..named.parse().ok()? }))
    }
}

impl Outline for Plan<'_> {
    fn argument(&self, module: &[ModuleStep], block: &BlockId, name: &str) -> Option<Expr> {
        let value = match (block, name) {
            (BlockId::Output(output), "value") => self.config_module(module)?.outputs.get(output)?.expression.open(),
            (_, "count") => self.expressions(module, block)?.count.open(),
            (_, "for_each") => self.expressions(module, block)?.for_each.open(),
            _ => Value::open(*entries(self.expressions(module, block)?.arguments).get(name)?).ok()?,
        };
        (!value.is_null()).then(|| expression(&value))
    }

    fn argument_names(&self, module: &[ModuleStep], block: &BlockId) -> Vec<String> {
        let all = self.expressions(module, block).map(|found| entries(found.arguments)).unwrap_or_default();
        all.iter().map(|(name, _)| name.to_owned()).collect()
    }

    fn output_names(&self, module: &[ModuleStep]) -> Vec<String> {
        let outputs = self.config_module(module).into_iter().flat_map(|module| module.outputs.iter());
        outputs.map(|(name, _)| name.to_owned()).collect()
    }

    fn supplied(&self, variable: &str) -> Option<lang::Value> {
        let raw = self.variables.get(variable)?.value;
        raw.map_or(Some(lang::Value::default()), |raw| {
            lang::Value::from_json(serde_json::from_str(raw.get()).ok()?).ok()
        })
    }
}

fn entries(raw: Raw<'_>) -> Entries<'_, &RawValue> {
    raw.json().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// An expression is `{references}`, `{constant_value}` or `{}`; anything else is a nested block or a list of them.
fn expression(recorded: &Value<'_>) -> Expr {
    let references = recorded.get("references").items();
    if references.first().is_some_and(|first| first.as_str().is_some()) {
        return Expr::call(OPAQUE, longest_references(references).filter_map(parse_reference).collect());
    }
    match (recorded.entry("constant_value"), recorded.kind()) {
        (Some(constant), _) => Expr::Literal(literal(constant)),
        (None, Kind::List(bodies)) => Expr::List(bodies.iter().map(expression).collect()),
        _ if recorded.is_empty() => Expr::call(OPAQUE, Vec::new()),
        _ => Expr::Object(recorded.entries().map(|(name, inner)| (Expr::text(name), expression(inner))).collect()),
    }
}

fn literal(recorded: &Value<'_>) -> lang::Value {
    match recorded.kind() {
        Kind::Null | Kind::Unknown => lang::Value::default(),
        Kind::Bool(flag) => (*flag).into(),
        Kind::Number(digits) => lang::Number::parse(digits).map_or_else(|| digits[..].into(), lang::Value::from),
        Kind::String(text) => text[..].into(),
        Kind::List(items) => lang::Value::tuple(items.iter().map(literal).collect()),
        Kind::Map(_) => {
            lang::Value::object(recorded.entries().map(|(key, it)| (key.to_owned(), literal(it))).collect())
        }
    }
}

/// The engine follows each reference with its shorter forms, which would read as references to the whole object.
pub fn longest_references<'v>(references: &'v [Value<'_>]) -> impl Iterator<Item = &'v str> {
    let mut previous = "";
    references.iter().filter_map(Value::as_str).filter(move |reference| {
        let is_shorter_form = previous.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '[']));
        previous = reference;
        !is_shorter_form
    })
}
