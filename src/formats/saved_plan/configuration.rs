//! The JSON plan's `configuration`, which a saved plan does not store: the engine makes it from the sources, as this does.
//!
//! Receipts hold digests of its references and provisioners, so it leaves out all that the engine leaves out.

use std::collections::BTreeMap;

use serde::Serialize;

use super::SavedPlanError;
use super::bodies::{Body, Provisioner, body, provisioners};
use super::expressions::{Constant, Expression, constant, spelled};
use super::schema::{Shape, Table};
use crate::address::{Mode, ModuleStep};
use crate::config::{BlockId, Module, Tree, implied_provider, provider_name};
use crate::lang::{Edition, Expr};
use crate::value::Value;

const DEEPEST_CALL: usize = 40;
/// The arguments that belong to the engine, and not to the provider or the module.
const OF_RESOURCE: &[&str] = &["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];
const OF_CALL: &[&str] = &["source", "version", "count", "for_each", "providers", "depends_on", "lifecycle"];
const OF_PROVIDER: &[&str] = &["alias", "version", "for_each"];

#[derive(Serialize)]
pub struct Configuration {
    provider_config: BTreeMap<String, Provider>,
    root_module: Blocks,
}

#[derive(Serialize)]
struct Provider {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    expressions: Body,
}

#[derive(Default, Serialize)]
struct Blocks {
    resources: Vec<Resource>,
    outputs: BTreeMap<String, Output>,
    variables: BTreeMap<String, Variable>,
    module_calls: BTreeMap<String, Call>,
}

#[derive(Serialize)]
struct Resource {
    mode: &'static str,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider_config_key: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    provisioners: Vec<Provisioner>,
    #[serde(flatten)]
    arguments: Arguments,
}

#[derive(Serialize)]
struct Call {
    source: String,
    #[serde(flatten)]
    arguments: Arguments,
    module: Blocks,
}

/// What resources and module calls have in common.
#[derive(Serialize)]
struct Arguments {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    expressions: Body,
    #[serde(skip_serializing_if = "Expression::is_empty")]
    count_expression: Expression,
    #[serde(skip_serializing_if = "Expression::is_empty")]
    for_each_expression: Expression,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<String>,
}

#[derive(Serialize)]
struct Output {
    expression: Expression,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depends_on: Vec<String>,
}

#[derive(Serialize)]
struct Variable {
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Constant>,
    sensitive: bool,
}

impl Configuration {
    /// The root module's variables that have a default.
    pub fn defaults(&self) -> impl Iterator<Item = (&str, &Value<'static>)> {
        let variables = self.root_module.variables.iter();
        variables.filter_map(|(name, variable)| Some((name.as_str(), &variable.default.as_ref()?.0)))
    }
}

pub fn build(tree: &Tree) -> Result<Configuration, SavedPlanError> {
    let mut builder = Builder { tree, provider_config: BTreeMap::new() };
    let root_module = builder.blocks(&[], &ProviderKeys::new(), ProviderKeys::new())?;
    Ok(Configuration { provider_config: builder.provider_config, root_module })
}

/// For each provider that a module knows, such as `aws.east`, the key of the configuration that it stands for.
type ProviderKeys = BTreeMap<String, String>;

struct Builder<'s> {
    tree: &'s Tree,
    provider_config: BTreeMap<String, Provider>,
}

impl<'s> Builder<'s> {
    fn load(&self, calls: &[&str]) -> Result<&'s Module, SavedPlanError> {
        if calls.len() > DEEPEST_CALL {
            return Err(SavedPlanError::PastLimit("modules nested deeper than 40 levels"));
        }
        let path: Vec<_> = calls.iter().map(|&name| ModuleStep::new(name, None)).collect();
        self.tree.module(&path).ok_or_else(|| SavedPlanError::Sources("a module is missing".into()))
    }

    /// `passed` comes from the call's `providers`.
    fn blocks(
        &mut self,
        calls: &[&str],
        of_caller: &ProviderKeys,
        passed: ProviderKeys,
    ) -> Result<Blocks, SavedPlanError> {
        let module = self.load(calls)?;
        let keys = self.provider_keys(module, calls, of_caller, passed);
        let mut blocks = Blocks::default();
        for id in module.blocks() {
            let block = Declared { module, id };
            match id {
                BlockId::Resource { mode: Mode::Ephemeral, .. } | BlockId::Local(_) | BlockId::Provider { .. } => {}
                BlockId::Resource { mode, type_name, name } => {
                    blocks.resources.push(block.resource(*mode, type_name, name, &keys));
                }
                BlockId::Output(name) => drop(blocks.outputs.insert(name.clone(), block.output())),
                BlockId::Variable(name) => drop(blocks.variables.insert(name.clone(), block.variable())),
                BlockId::Call(name) => {
                    let called = self.blocks(&[calls, &[name]].concat(), &keys, block.passed_providers(&keys))?;
                    blocks.module_calls.insert(name.clone(), block.call(called));
                }
            }
        }
        Ok(blocks)
    }

    /// A provider is passed in, or else configured here, or else inherited if the caller knows it.
    fn provider_keys(
        &mut self,
        module: &Module,
        calls: &[&str],
        of_caller: &ProviderKeys,
        passed: ProviderKeys,
    ) -> ProviderKeys {
        let module_address = calls.iter().map(|call| format!("module.{call}")).collect::<Vec<_>>().join(".");
        let own_key = |name: &str| if calls.is_empty() { name.to_owned() } else { format!("{module_address}:{name}") };
        let mut keys = passed;
        let mut used: Vec<_> = module.requirements.keys().cloned().collect();
        for id in module.blocks() {
            let block = Declared { module, id };
            match id {
                BlockId::Provider { name, alias } => {
                    let whole_name = alias.as_ref().map_or_else(|| name.clone(), |alias| format!("{name}.{alias}"));
                    let key = own_key(&whole_name);
                    let shape = Table::of(name).and_then(Table::provider_block).unwrap_or_default();
                    let expressions = body(module.arguments(id), OF_PROVIDER, shape);
                    self.provider_config.insert(key.clone(), Provider { expressions });
                    keys.entry(whole_name).or_insert(key);
                    used.push(name.clone());
                }
                BlockId::Resource { type_name, .. } => used.push(block.provider(type_name)),
                _ => {}
            }
        }
        for name in used {
            keys.entry(name).or_insert_with_key(|name| of_caller.get(name).cloned().unwrap_or_else(|| own_key(name)));
        }
        keys
    }
}

/// One block of a module, after any overrides.
struct Declared<'m> {
    module: &'m Module,
    id: &'m BlockId,
}

impl Declared<'_> {
    fn argument(&self, name: &str) -> Option<&Expr> {
        self.module.argument(self.id, name)
    }

    fn expression(&self, name: &str) -> Expression {
        self.module.written(self.id, name).map(Expression::of_argument).unwrap_or_default()
    }

    fn depends_on(&self) -> Vec<String> {
        self.argument("depends_on").into_iter().flat_map(Expr::bodies).filter_map(spelled).collect()
    }

    fn arguments(&self, of_engine: &[&str], shape: Shape) -> Arguments {
        Arguments {
            expressions: body(self.module.arguments(self.id), of_engine, shape),
            count_expression: self.expression("count"),
            for_each_expression: self.expression("for_each"),
            depends_on: self.depends_on(),
        }
    }

    fn provider(&self, type_name: &str) -> String {
        self.argument("provider").and_then(provider_name).unwrap_or_else(|| implied_provider(type_name).to_owned())
    }

    fn resource(&self, mode: Mode, type_name: &str, name: &str, keys: &ProviderKeys) -> Resource {
        let shape = Table::of(implied_provider(type_name)).and_then(|table| table.resource(mode, type_name));
        Resource {
            mode: if mode == Mode::Data { "data" } else { "managed" },
            type_name: type_name.to_owned(),
            name: name.to_owned(),
            provider_config_key: keys.get(&self.provider(type_name)).cloned().unwrap_or_default(),
            provisioners: self.module.written(self.id, "provisioner").map(provisioners).unwrap_or_default(),
            arguments: self.arguments(OF_RESOURCE, shape.unwrap_or_default()),
        }
    }

    fn passed_providers(&self, keys: &ProviderKeys) -> ProviderKeys {
        let Some(Expr::Object(pairs)) = self.argument("providers") else { return ProviderKeys::new() };
        let mut passed = ProviderKeys::new();
        for (inside, here) in pairs {
            let Some(name) = provider_name(inside) else { continue };
            if let Some(key) = provider_name(here).and_then(|here| keys.get(&here)) {
                passed.insert(name, key.clone());
            }
        }
        passed
    }

    fn call(&self, module: Blocks) -> Call {
        let source = self.argument("source").and_then(Expr::as_str).unwrap_or_default().to_owned();
        Call { source, arguments: self.arguments(OF_CALL, Shape::default()), module }
    }

    fn output(&self) -> Output {
        Output { expression: self.expression("value"), depends_on: self.depends_on() }
    }

    /// A flag that is not plainly false may be true.
    fn variable(&self) -> Variable {
        let is_false = |flag: &Expr| flag.as_literal().is_some_and(|value| value.to_bool() == Ok(false));
        let sensitive = self.argument("sensitive").is_some_and(|flag| !is_false(flag));
        Variable { default: self.default(), sensitive }
    }

    /// Converted to the variable's type.
    fn default(&self) -> Option<Constant> {
        let edition = Edition::Terraform;
        let written = constant(self.argument("default")?)?;
        let wanted = self.argument("type").and_then(|constraint| constraint.to_type(edition).ok());
        let converted = wanted.and_then(|wanted| edition.convert(&written, &wanted).ok());
        Constant::of(&converted.unwrap_or(written))
    }
}
