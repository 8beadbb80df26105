//! Reduces arguments to terms, through locals, variables, module calls and data sources.
//!
//! Declarations come from the sources where they are at hand, and otherwise from the plan's [`Outline`] of them.
//! Each named value is evaluated once, and a long chain of them is worked off a list rather than the call stack.

mod expressions;
mod functions;
mod inputs;
mod symbols;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::block::BlockId;
use super::expr::Expr;
use super::files::ChangedFiles;
use super::term::{Term, TermId, Terms};
use super::tree::{Lookup, Tree};
use crate::address::{Address, Key, Mode, ModuleStep};
use crate::value::{AttrPath, Step};
use symbols::Symbol;

/// How many turns of `for` loops one argument may take; after that a loop is treated as one opaque value.
const LOOP_BUDGET: usize = 200_000;

/// What a plan records of its sources: the references of each argument, but no locals and no dynamic blocks.
pub trait Outline: Sync {
    fn argument(&self, module: &[ModuleStep], block: &BlockId, name: &str) -> Option<Expr>;

    fn argument_names(&self, module: &[ModuleStep], block: &BlockId) -> Vec<String>;

    fn output_names(&self, module: &[ModuleStep]) -> Vec<String>;

    /// The value that a root variable had.
    fn supplied(&self, variable: &str) -> Option<Expr>;
}

pub struct Evaluator<'s> {
    pub terms: Terms,
    tree: Option<&'s Tree>,
    outline: &'s dyn Outline,
    /// Root variables whose values are not to be taken from the plan.
    pub(super) variables: HashMap<String, Expr>,
    /// The folder that paths start from, and the files whose readers are to be marked.
    pub(super) changed: Option<(&'s Path, &'s ChangedFiles)>,
    known: HashMap<Symbol, TermId>,
    /// Begun and not finished: meeting one of these again is a cycle.
    open: HashSet<Symbol>,
    /// Met too deep in the call stack; whatever was computed meanwhile is computed again after them.
    postponed: Vec<Symbol>,
    /// The results of loops, by module instance and digest.
    loops: HashMap<(Vec<ModuleStep>, u64), TermId>,
    /// Whether the loop that is running has read the instance's key.
    read_key: bool,
    depth: usize,
    budget: usize,
}

/// The instance that an expression is evaluated for.
#[derive(Clone, Copy)]
struct Site<'e> {
    module: &'e [ModuleStep],
    block: &'e BlockId,
    key: Option<&'e Key>,
}

impl<'s> Evaluator<'s> {
    pub fn new(tree: Option<&'s Tree>, outline: &'s dyn Outline) -> Self {
        Self {
            terms: Terms::default(),
            tree,
            outline,
            variables: HashMap::new(),
            changed: None,
            known: HashMap::new(),
            open: HashSet::new(),
            postponed: Vec::new(),
            loops: HashMap::new(),
            read_key: false,
            depth: 0,
            budget: LOOP_BUDGET,
        }
    }

    /// Whether every expression of the resource is at hand, rather than the plan's outline of them.
    pub fn has_source(&self, address: &Address) -> bool {
        self.is_local(&address.module.0)
    }

    /// What the resource's block gives for `path`, or for as much of it as the block spells out.
    pub fn attribute(&mut self, address: &Address, path: &AttrPath) -> Option<TermId> {
        let name = path.root()?;
        let site = Site { module: &address.module.0, block: &address.into(), key: address.key.as_ref() };
        let expr = self.expression(site.module, site.block, name)?;
        let mut term = self.settle(|this| this.argument_value(site, name, &expr));
        for step in path.0.iter().skip(1) {
            // A position in the plan is not one in the sources when the list is a set, so only a lone block is entered.
            term = match (self.terms.get(term), step) {
                (Term::Map(entries), Step::Key(key)) if let Some(inner) = entries.get(key) => *inner,
                (Term::List(items), Step::Index(_)) if let [only] = items.as_slice() => *only,
                (Term::Map(_), Step::Index(_)) => term,
                _ => break,
            };
        }
        Some(term)
    }

    /// The `count` and `for_each` values that decide whether the instance exists, each with the key it must yield.
    pub fn repetitions<'a>(&mut self, address: &'a Address) -> Vec<(TermId, Option<&'a Key>)> {
        let path = address.module.0.as_slice();
        let calls =
            path.iter().enumerate().map(|(at, step)| (&path[..at], BlockId::Call(step.name.clone()), &step.key));
        let levels = calls.chain([(path, address.into(), &address.key)]);
        levels.map(|(module, block, key)| (self.settle(|this| this.repetition(module, &block)), key.as_ref())).collect()
    }

    /// The entries of the resource's `replace_triggered_by`.
    pub fn triggers(&mut self, address: &Address) -> Vec<TermId> {
        let site = Site { module: &address.module.0, block: &address.into(), key: address.key.as_ref() };
        let Some(lifecycle) = self.expression(site.module, site.block, "lifecycle") else { return Vec::new() };
        let lists = lifecycle.bodies().iter().filter_map(|body| body.entry("replace_triggered_by"));
        lists.flat_map(Expr::bodies).map(|trigger| self.settle(|this| this.value_at(site, trigger))).collect()
    }

    /// All the arguments of one instance of a block but those that say how many there are, as a map.
    pub(super) fn arguments(&mut self, module: &[ModuleStep], block: &BlockId, key: Option<&Key>) -> TermId {
        self.settle(|this| this.body(Site { module, block, key }))
    }

    /// All that a module without sources is given: its version and its arguments.
    pub(super) fn module_inputs(&mut self, module: &[ModuleStep]) -> TermId {
        self.settle(|this| this.need(Symbol::Inputs(module.to_vec())))
    }

    /// Where the remote module that holds `module` comes from; null for a local one.
    fn origin(&mut self, module: &[ModuleStep]) -> TermId {
        if let Some(unit) = self.tree.and_then(|tree| tree.remote_root.as_ref()) {
            return self.terms.bare(unit.source);
        }
        let caller = (0..module.len()).rev().find(|depth| self.is_local(&module[..*depth]));
        let Some(depth) = caller.filter(|_| !self.is_local(module)) else { return Terms::NULL };
        let site = Site { module: &module[..depth], block: &BlockId::Call(module[depth].name.clone()), key: None };
        let written = ["source", "version"].map(|name| self.written(site, name).unwrap_or(Terms::NULL));
        self.terms.add(Term::List(written.to_vec()))
    }

    /// What decides every resource of a module: where a remote one comes from, and the providers it is handed.
    pub(super) fn setting(&mut self, module: &[ModuleStep]) -> (TermId, Vec<(usize, u64)>) {
        let providers = module.iter().enumerate().filter_map(|(depth, step)| {
            let caller = self.tree?.module(&module[..depth])?;
            Some((depth, caller.argument(&BlockId::Call(step.name.clone()), "providers")?.digest()))
        });
        let providers = providers.collect();
        (self.settle(|this| this.origin(module)), providers)
    }

    fn is_local(&self, module: &[ModuleStep]) -> bool {
        self.tree.is_some_and(|tree| tree.module(module).is_some())
    }

    fn lookup(&self, module: &[ModuleStep]) -> Lookup<'s> {
        self.tree.map_or(Lookup::Remote, |tree| tree.lookup(module))
    }

    fn expression(&self, module: &[ModuleStep], block: &BlockId, name: &str) -> Option<Cow<'s, Expr>> {
        match self.lookup(module) {
            Lookup::Local(local) => local.argument(block, name).map(Cow::Borrowed),
            Lookup::Remote => self.outline.argument(module, block, name).map(Cow::Owned),
            Lookup::Undeclared => None,
        }
    }

    fn body(&mut self, site: Site<'_>) -> TermId {
        let names = match self.lookup(site.module) {
            Lookup::Local(local) => {
                local.blocks.get(site.block).into_iter().flat_map(|block| block.arguments.keys().cloned()).collect()
            }
            Lookup::Remote => self.outline.argument_names(site.module, site.block),
            Lookup::Undeclared => Vec::new(),
        };
        let is_data = matches!(site.block, BlockId::Resource { mode: Mode::Data, .. });
        let counts = |name: &String| match name.as_str() {
            "count" | "for_each" | "providers" | "provisioner" | "connection" => false,
            // It postpones the read of a data source, and changes nothing about a resource.
            "depends_on" => is_data,
            _ => true,
        };
        let values = names.into_iter().filter(counts).filter_map(|name| {
            let expr = self.expression(site.module, site.block, &name)?;
            let value = match name.as_str() {
                // These name things instead of reading them.
                "lifecycle" | "provider" | "depends_on" => self.terms.bare(expr.digest()),
                _ => self.argument_value(site, &name, &expr),
            };
            Some((name, value))
        });
        let values = values.collect();
        self.terms.add(Term::Map(values))
    }

    fn argument_value(&mut self, site: Site<'_>, name: &str, expr: &Expr) -> TermId {
        let value = self.value_at(site, expr);
        match site.block {
            BlockId::Resource { mode, .. } => self.with_files_of_argument(name, *mode == Mode::Data, value),
            _ => value,
        }
    }

    /// Runs `compute` until nothing that it needs is postponed.
    fn settle(&mut self, compute: impl Fn(&mut Self) -> TermId) -> TermId {
        loop {
            self.budget = LOOP_BUDGET;
            let term = compute(self);
            // The deepest was postponed first, and is taken first.
            let mut waiting: Vec<_> = self.postponed.drain(..).rev().collect();
            if waiting.is_empty() {
                return term;
            }
            while let Some(symbol) = waiting.pop() {
                if self.known.contains_key(&symbol) {
                    continue;
                }
                self.open.insert(symbol.clone());
                self.budget = LOOP_BUDGET;
                let term = self.define(&symbol);
                if self.postponed.is_empty() {
                    self.open.remove(&symbol);
                    self.known.insert(symbol, term);
                } else {
                    waiting.push(symbol);
                    waiting.extend(self.postponed.drain(..).rev());
                }
            }
        }
    }

    fn need(&mut self, symbol: Symbol) -> TermId {
        const DEEPEST: usize = 32;
        if let Some(term) = self.known.get(&symbol) {
            return *term;
        }
        if self.open.contains(&symbol) {
            return Terms::HIDDEN;
        }
        if self.depth > DEEPEST || !self.postponed.is_empty() {
            self.postponed.push(symbol);
            return Terms::HIDDEN;
        }
        self.open.insert(symbol.clone());
        self.depth += 1;
        let outer_budget = std::mem::replace(&mut self.budget, LOOP_BUDGET);
        let outer_read_key = self.read_key;
        let term = self.define(&symbol);
        (self.budget, self.read_key) = (outer_budget, outer_read_key);
        self.depth -= 1;
        self.open.remove(&symbol);
        if self.postponed.is_empty() {
            self.known.insert(symbol, term);
        }
        term
    }
}
