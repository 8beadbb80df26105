//! What one module declares. Where a field says nothing of `main.json`, it is empty for one.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::{Constraints, Trigger};
use crate::address::{Address, Key, Mode, ModulePath, Name};
use crate::config::{Arguments, Span};
use crate::engine::provider::ProviderSource;
use crate::engine::target::Target;
use crate::lang::error::{Result, fail};
use crate::lang::syntax::{Expr, Symbol};
use crate::lang::value::{PathStep, Type, Value};

#[derive(Debug, Default)]
pub struct Module {
    pub variables: Vec<Variable>,
    pub locals: Vec<Local>,
    /// Data sources and ephemeral resources too.
    pub resources: Vec<Resource>,
    /// An action is declared as a resource is, with its `config` block for a body.
    pub actions: Vec<Resource>,
    pub calls: Vec<Call>,
    /// Sorted by name.
    pub outputs: Vec<Output>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<Import>,
    pub providers: Vec<ProviderBlock>,
    /// The source of every local name of a provider that the module uses, implied ones included.
    pub requirements: BTreeMap<String, ProviderSource>,
    /// The versions that the module accepts, by the provider's local name.
    pub provider_versions: Vec<(String, Constraints)>,
    /// Its `configuration_aliases`.
    pub expected_providers: Vec<ProviderName>,
    /// The `provider_meta` blocks, by the provider's local name.
    pub provider_meta: BTreeMap<String, Body>,
    pub checks: Vec<CheckBlock>,
    /// Where each variable, local, resource and call is in its list.
    pub positions: HashMap<Symbol, usize>,
}

impl Module {
    /// Fills in [`Self::positions`].
    pub fn index(&mut self) -> Result<()> {
        let symbols = (self.variables.iter().map(|it| Symbol::Variable(it.name.clone())).enumerate())
            .chain(self.locals.iter().map(|it| Symbol::Local(it.name.clone())).enumerate())
            .chain(self.resources.iter().map(Resource::symbol).enumerate())
            .chain(self.calls.iter().map(|it| Symbol::Module(it.name.clone())).enumerate());
        for (position, symbol) in symbols {
            if self.positions.contains_key(&symbol) {
                fail!("{symbol} is declared twice");
            }
            self.positions.insert(symbol, position);
        }
        Ok(())
    }

    pub fn block_count(&self) -> usize {
        1 + self.positions.len() + self.actions.len() + self.outputs.len() + self.moved.len() + self.removed.len()
    }

    pub fn position_of(&self, address: &Address) -> Option<usize> {
        self.positions
            .get(&Symbol::Resource(address.mode, address.type_name.to_string(), address.name.to_string()))
            .copied()
    }

    pub fn output_position(&self, name: &str) -> Option<usize> {
        self.outputs.binary_search_by(|output| output.name.as_str().cmp(name)).ok()
    }
}

/// Where a block or an argument is written. A `main.json` records no lines.
#[derive(Clone, Default)]
pub struct Location(pub Option<Span>);

impl Location {
    /// `subject`, after the file and the line if there are any.
    pub fn label(&self, subject: impl fmt::Display) -> String {
        match &self.0 {
            Some(span) => format!("{span}: {subject}"),
            None => subject.to_string(),
        }
    }

    /// `subject` with the line alone, for a message that already names the file.
    pub fn beside(&self, subject: &str) -> String {
        self.0.as_ref().map_or_else(|| subject.to_owned(), |span| format!("{subject} (line {})", span.line()))
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label(""))
    }
}

/// The part of a block that a schema describes: all but the meta-arguments.
#[derive(Clone, Default)]
pub struct Body {
    /// The nested blocks of one name, `dynamic` ones too, are one expression that gives a list of objects.
    pub arguments: Vec<(String, Expr)>,
    /// The same as the loader read them, with their lines and nested blocks.
    pub written: Arguments,
}

impl Body {
    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.arguments.iter().find(|(given, _)| given == name).map(|(_, expr)| expr)
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.arguments.iter().map(|(_, expr)| expr)
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.arguments.iter().map(|(name, _)| name)).finish()
    }
}

/// A provider configuration as a module names it: `aws` or `aws.west`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderName {
    pub local: String,
    pub alias: Option<String>,
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.local)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}

#[derive(Debug)]
pub struct ProviderBlock {
    pub name: ProviderName,
    pub body: Body,
    pub location: Location,
}

/// A `check` block. Its data source is among the module's resources, with [`Resource::in_check`] set.
#[derive(Debug)]
pub struct CheckBlock {
    pub name: String,
    pub assertions: Vec<Condition>,
    pub location: Location,
}

/// A `local-exec` provisioner.
#[derive(Debug, Clone)]
pub struct Provisioner {
    pub at_destroy: bool,
    /// `on_failure = continue`.
    pub may_fail: bool,
    /// `command`, `interpreter`, `working_dir`, `environment` and `quiet`.
    pub body: Body,
    pub location: Location,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub location: Location,
    pub ephemeral: bool,
    /// `None` when no type is declared.
    pub kind: Option<Type>,
    pub default: Option<Value>,
    pub description: Option<String>,
    pub sensitive: bool,
    pub nullable: bool,
    pub validations: Vec<Condition>,
}

#[derive(Debug)]
pub struct Local {
    pub location: Location,
    pub name: String,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Output {
    pub location: Location,
    pub ephemeral: bool,
    pub name: String,
    pub value: Expr,
    pub description: Option<String>,
    pub sensitive: bool,
    pub depends_on: Vec<Expr>,
    pub preconditions: Vec<Condition>,
}

#[derive(Debug)]
pub struct Resource {
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
    pub location: Location,
    pub body: Body,
    /// The `provider` argument, or else what the type implies. `None` only in a `main.json`.
    pub provider: Option<ProviderName>,
    pub provisioners: Vec<Provisioner>,
    /// The position in [`Module::checks`] of the block that holds this data source.
    pub in_check: Option<usize>,
    pub repetition: Repetition,
    pub depends_on: Vec<Expr>,
    pub lifecycle: Lifecycle,
}

impl Resource {
    pub fn address(&self, module: ModulePath, key: Option<Key>) -> Address {
        Address { module, mode: self.mode, type_name: Name::new(&self.type_name), name: Name::new(&self.name), key }
    }

    pub fn symbol(&self) -> Symbol {
        Symbol::Resource(self.mode, self.type_name.clone(), self.name.clone())
    }
}

#[derive(Debug)]
pub enum Repetition {
    Single,
    Count(Expr),
    ForEach(Expr),
}

impl Repetition {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) => Some(expr),
        }
    }

    pub fn is_repeated(&self) -> bool {
        self.expr().is_some()
    }
}

#[derive(Debug, Default)]
pub struct Lifecycle {
    pub prevent_destroy: bool,
    pub create_before_destroy: bool,
    /// Paths into the arguments; the empty path stands for `all`.
    pub ignore_changes: Vec<Vec<PathStep>>,
    pub replace_triggered_by: Vec<Expr>,
    pub action_triggers: Vec<Trigger>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
}

#[derive(Debug)]
pub struct Condition {
    pub holds: Expr,
    pub message: Expr,
}

impl Condition {
    pub fn exprs(conditions: &[Self]) -> impl Iterator<Item = &Expr> {
        conditions.iter().flat_map(|condition| [&condition.holds, &condition.message])
    }
}

#[derive(Debug)]
pub struct Call {
    pub location: Location,
    /// The `providers` argument: for each name inside the module, the caller's. `None` where it is not written.
    pub providers: Option<BTreeMap<ProviderName, ProviderName>>,
    pub name: String,
    pub source: String,
    pub inputs: BTreeMap<String, Expr>,
    pub repetition: Repetition,
    pub depends_on: Vec<Expr>,
}

#[derive(Debug)]
pub struct Moved {
    pub from: Target,
    pub to: Target,
}

#[derive(Debug)]
pub struct Removed {
    pub from: Target,
    pub destroy: bool,
    /// They run when the objects are destroyed.
    pub provisioners: Vec<Provisioner>,
}

#[derive(Debug)]
pub struct Import {
    pub location: Location,
    /// With [`Key::Any`] for each key that is computed.
    pub to: Address,
    /// The expressions of those keys, in their order.
    pub keys: Vec<Expr>,
    /// Never [`Repetition::Count`].
    pub repetition: Repetition,
    pub by: ImportBy,
}

#[derive(Debug)]
pub enum ImportBy {
    Id(Expr),
    Identity(Expr),
}

impl Import {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let (ImportBy::Id(key) | ImportBy::Identity(key)) = &self.by;
        self.keys.iter().chain(self.repetition.expr()).chain([key])
    }
}
