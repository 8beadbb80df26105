//! Evaluates arguments through locals, variables, module calls and data sources, with holes for the rest.
//!
//! Declarations come from the sources where they are at hand, and otherwise from the plan's [`Outline`] of them.

mod files;
mod objects;
mod progress;
mod scope;
mod symbols;

use std::borrow::Cow;
use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub(super) use files::EditedFiles;
pub use objects::Objects;
use progress::Progress;
use symbols::Named;

use super::term::{Term, Terms};
use crate::address::{Address, Key, Mode, ModuleStep};
use crate::config::{BlockId, Checkout, Lookup, Tree};
use crate::lang::{Expr, Value};
use crate::value::{AttrPath, Step, hash_of};

/// The function that an [`Outline`] wraps references in, where it does not know what is made of them.
pub const OPAQUE: &str = "?";

/// What a plan records of its sources: the references of each argument, but no locals and no dynamic blocks.
pub trait Outline: Sync {
    fn argument(&self, module: &[ModuleStep], block: &BlockId, name: &str) -> Option<Expr>;

    fn argument_names(&self, module: &[ModuleStep], block: &BlockId) -> Vec<String>;

    fn output_names(&self, module: &[ModuleStep]) -> Vec<String>;

    /// The value that a root variable had.
    fn supplied(&self, variable: &str) -> Option<Value>;
}

pub struct Tracer<'s> {
    tree: Option<&'s Tree>,
    outline: &'s dyn Outline,
    /// Root variables whose values are not to be taken from the plan.
    pub(super) variables: HashMap<String, Value>,
    pub(super) edited_files: Option<EditedFiles<'s>>,
    objects: Option<&'s dyn Objects>,
    /// The files that may be read, and the root module's folder among them.
    disk: Option<(&'s Checkout, &'s Path)>,
    terms: RefCell<Terms>,
    progress: RefCell<Progress>,
}

/// The instance that an expression is evaluated for.
#[derive(Clone, Copy)]
pub(super) struct Site<'e> {
    pub module: &'e [ModuleStep],
    pub block: &'e BlockId,
    pub key: Option<&'e Key>,
}

impl<'s> Tracer<'s> {
    pub fn new(tree: Option<&'s Tree>, outline: &'s dyn Outline) -> Self {
        Self {
            tree,
            outline,
            variables: HashMap::new(),
            edited_files: None,
            objects: None,
            disk: None,
            terms: RefCell::default(),
            progress: RefCell::default(),
        }
    }

    pub fn terms(&self) -> Ref<'_, Terms> {
        self.terms.borrow()
    }

    /// Whether every expression of the resource is at hand, rather than the plan's outline of them.
    pub fn has_source(&self, address: &Address) -> bool {
        self.has_sources(&address.module.0)
    }

    /// What the resource's block gives for `path`, or for as much of it as the block spells out.
    pub fn attribute(&self, address: &Address, path: &AttrPath) -> Option<Value> {
        let site = Site { module: &address.module.0, block: &address.into(), key: address.key.as_ref() };
        let whole = self.argument(site, path.root()?)?;
        let mut value = &whole;
        for step in path.0.iter().skip(1) {
            // A position in the plan is not one in the sources when the list is a set, so only a lone block is entered.
            value = match (step, value.entries(), value.items()) {
                (Step::Key(key), Some(entries), _) if let Some(inner) = entries.get(key) => inner,
                (Step::Index(_), _, Some([only])) => only,
                (Step::Index(_), Some(_), _) => value,
                _ => break,
            };
        }
        Some(value.clone())
    }

    /// The `count` and `for_each` values that decide whether the instance exists, each with the key it must yield.
    pub fn repetitions<'a>(&self, address: &'a Address) -> Vec<(Value, Option<&'a Key>)> {
        let path = address.module.0.as_slice();
        let mut levels = Vec::new();
        for (depth, step) in path.iter().enumerate() {
            let call = BlockId::from(step);
            levels.push((self.settle(|| self.repetition(&path[..depth], &call)), step.key.as_ref()));
        }
        let resource = BlockId::from(address);
        levels.push((self.settle(|| self.repetition(path, &resource)), address.key.as_ref()));
        levels
    }

    /// The entries of the resource's `replace_triggered_by`.
    pub fn triggers(&self, address: &Address) -> Vec<Value> {
        let site = Site { module: &address.module.0, block: &address.into(), key: address.key.as_ref() };
        let Some(lifecycle) = self.expression(site.module, site.block, "lifecycle") else { return Vec::new() };
        let lists = lifecycle.bodies().iter().filter_map(|body| body.entry("replace_triggered_by"));
        lists.flat_map(Expr::bodies).map(|trigger| self.value(site, trigger)).collect()
    }

    pub(super) fn value(&self, site: Site<'_>, expr: &Expr) -> Value {
        self.settle(|| self.evaluate(site, expr))
    }

    pub(super) fn argument(&self, site: Site<'_>, name: &str) -> Option<Value> {
        let expr = self.expression(site.module, site.block, name)?;
        Some(self.settle(|| self.argument_value(site, name, &expr)))
    }

    /// All the arguments of one instance of a block but those that say how many there are, as an object.
    pub(super) fn arguments(&self, site: Site<'_>) -> Value {
        self.settle(|| self.body(site))
    }

    /// All that a module without sources is given: its version and its arguments.
    pub(super) fn module_inputs(&self, module: &[ModuleStep]) -> Value {
        self.settle(|| self.need(Named::Inputs(module.to_vec())))
    }

    /// A digest of what decides every resource of a module: where a remote one comes from, and its providers.
    pub(super) fn setting(&self, module: &[ModuleStep]) -> u64 {
        let providers = module.iter().enumerate().filter_map(|(depth, step)| {
            let caller = self.tree?.own_module(&module[..depth])?;
            Some((depth, caller.argument(&BlockId::from(step), "providers")?.digest()))
        });
        let origin = self.settle(|| self.origin(module).unwrap_or_default());
        hash_of((origin.digest(), providers.collect::<Vec<_>>()))
    }

    /// Where the remote module that holds `module` comes from.
    fn origin(&self, module: &[ModuleStep]) -> Option<Value> {
        let tree = self.tree?;
        if let Some(unit) = &tree.remote_root {
            return Some(unit.source.clone());
        }
        let (caller, rest) = module.split_at(tree.own_steps(module));
        let site = Site { module: caller, block: &BlockId::from(rest.first()?), key: None };
        let source = self.written(site, "source").unwrap_or_default();
        let version = self.written(site, "version").unwrap_or_default();
        Some(Value::tuple(vec![source, version]))
    }

    fn has_sources(&self, module: &[ModuleStep]) -> bool {
        matches!(self.lookup(module), Lookup::Sources(_))
    }

    fn lookup(&self, module: &[ModuleStep]) -> Lookup<'s> {
        self.tree.map_or(Lookup::Remote, |tree| tree.lookup(module))
    }

    pub(super) fn expression(&self, module: &[ModuleStep], block: &BlockId, name: &str) -> Option<Cow<'s, Expr>> {
        match self.lookup(module) {
            Lookup::Sources(sources) => sources.argument(block, name).map(Cow::Borrowed),
            Lookup::Remote => self.outline.argument(module, block, name).map(Cow::Owned),
            Lookup::Undeclared => None,
        }
    }

    fn written(&self, site: Site<'_>, name: &str) -> Option<Value> {
        self.expression(site.module, site.block, name).map(|expr| self.evaluate(site, &expr))
    }

    fn body(&self, site: Site<'_>) -> Value {
        let names = match self.lookup(site.module) {
            Lookup::Sources(sources) => sources.arguments(site.block).map(|(name, _)| name.to_owned()).collect(),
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
            let value = self.argument_value(site, &name, &expr);
            Some((name, value))
        });
        Value::object(values.collect())
    }

    fn argument_value(&self, site: Site<'_>, name: &str, expr: &Expr) -> Value {
        match name {
            // These name things instead of reading them.
            "lifecycle" | "provider" | "depends_on" => self.add(Term::Digest(expr.digest())),
            _ => self.with_files_of_argument(site, name, self.evaluate(site, expr)),
        }
    }

    fn add(&self, term: Term) -> Value {
        self.terms.borrow_mut().add(term)
    }

    /// What `value` stands for, if it is a hole.
    pub fn term(&self, value: &Value) -> Option<Arc<Term>> {
        self.terms.borrow().get(value).cloned()
    }
}
