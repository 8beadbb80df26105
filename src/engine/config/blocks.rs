//! What one `main.json` declares.

use std::collections::{BTreeMap, HashMap};

use crate::address::{Address, Key, Mode, ModulePath};
use crate::engine::target::Target;
use crate::lang::syntax::{Expr, Symbol};
use crate::lang::value::{PathStep, Type, Value};

#[derive(Debug, Default)]
pub struct Module {
    pub variables: Vec<Variable>,
    pub locals: Vec<Local>,
    /// Data sources too.
    pub resources: Vec<Resource>,
    pub calls: Vec<Call>,
    /// Sorted by name.
    pub outputs: Vec<Output>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<Import>,
    /// Where each variable, local, resource and call is in its list.
    pub positions: HashMap<Symbol, usize>,
}

impl Module {
    pub fn block_count(&self) -> usize {
        1 + self.positions.len() + self.outputs.len() + self.moved.len() + self.removed.len()
    }

    pub fn position_of(&self, address: &Address) -> Option<usize> {
        self.positions.get(&Symbol::Resource(address.mode, address.type_name.clone(), address.name.clone())).copied()
    }

    pub fn output_position(&self, name: &str) -> Option<usize> {
        self.outputs.binary_search_by(|output| output.name.as_str().cmp(name)).ok()
    }
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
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
    pub name: String,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Output {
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
    pub arguments: Vec<(String, Expr)>,
    pub repetition: Repetition,
    pub depends_on: Vec<Expr>,
    pub lifecycle: Lifecycle,
}

impl Resource {
    pub fn address(&self, module: ModulePath, key: Option<Key>) -> Address {
        Address { module, mode: self.mode, type_name: self.type_name.clone(), name: self.name.clone(), key }
    }

    pub fn symbol(&self) -> Symbol {
        Symbol::Resource(self.mode, self.type_name.clone(), self.name.clone())
    }

    pub fn argument(&self, name: &str) -> Option<&Expr> {
        self.arguments.iter().find(|(given, _)| given == name).map(|(_, expr)| expr)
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
}

#[derive(Debug)]
pub struct Import {
    pub to: Address,
    pub id: Expr,
}
