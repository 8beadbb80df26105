//! The named values of a module instance, and how each is defined.

use std::collections::BTreeMap;

use super::{Evaluator, Site};
use crate::address::{Key, ModuleStep};
use crate::source::block::BlockId;
use crate::source::expr::Scalar;
use crate::source::term::{Term, TermId, Terms};
use crate::source::tree::Lookup;

type Instance = Vec<ModuleStep>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Variable(Instance, String),
    Local(Instance, String),
    Output(Instance, String),
    /// Every output of every instance of a call.
    Call(Instance, String),
    /// The arguments of a data source.
    Query(Instance, BlockId, Option<Key>),
    /// The `count` or `for_each` of a block.
    Repetition(Instance, BlockId),
    /// All that a module is given.
    Inputs(Instance),
}

impl Evaluator<'_> {
    pub(super) fn define(&mut self, symbol: &Symbol) -> TermId {
        match symbol {
            Symbol::Variable(module, name) => self.variable(module, name),
            Symbol::Local(module, name) => {
                let site = Site { module, block: &BlockId::Local(name.clone()), key: None };
                self.written(site, "value").unwrap_or_else(|| self.hidden_in(module))
            }
            Symbol::Output(module, name) => {
                let site = Site { module, block: &BlockId::Output(name.clone()), key: None };
                let value = self.written(site, "value").unwrap_or(Terms::NULL);
                let value = self.marked_sensitive(site, value);
                match self.origin(module) {
                    Terms::NULL => value,
                    origin => self.terms.derived("output", vec![origin, value]),
                }
            }
            Symbol::Call(module, name) => self.call(module, name),
            Symbol::Query(module, block, key) => self.body(Site { module, block, key: key.as_ref() }),
            Symbol::Repetition(module, block) => {
                let site = Site { module, block, key: None };
                let written = self.written(site, "count").or_else(|| self.written(site, "for_each"));
                written.or_else(|| self.enabled(site)).unwrap_or(Terms::NULL)
            }
            Symbol::Inputs(module) => match module.split_last() {
                Some((step, parent)) if self.is_local(parent) => {
                    self.body(Site { module: parent, block: &BlockId::Call(step.name.clone()), key: step.key.as_ref() })
                }
                Some((_, parent)) => self.need(Symbol::Inputs(parent.to_vec())),
                None => {
                    let mut edited: Vec<_> = self.variables.keys().cloned().collect();
                    edited.sort();
                    let values = edited.into_iter().map(|name| self.need(Symbol::Variable(Vec::new(), name))).collect();
                    self.terms.add(Term::List(values))
                }
            },
        }
    }

    pub(super) fn repetition(&mut self, module: &[ModuleStep], block: &BlockId) -> TermId {
        self.need(Symbol::Repetition(module.to_vec(), block.clone()))
    }

    /// Whether the block is known to have `count` or `for_each`.
    pub(super) fn is_repeated(&self, module: &[ModuleStep], block: &BlockId) -> bool {
        ["count", "for_each"].iter().any(|name| self.expression(module, block, name).is_some())
    }

    pub(super) fn written(&mut self, site: Site<'_>, name: &str) -> Option<TermId> {
        let expr = self.expression(site.module, site.block, name)?;
        Some(self.value_at(site, &expr))
    }

    /// OpenTofu's `lifecycle { enabled = ... }`.
    fn enabled(&mut self, site: Site<'_>) -> Option<TermId> {
        let lifecycle = self.expression(site.module, site.block, "lifecycle")?;
        Some(self.value_at(site, lifecycle.bodies().iter().find_map(|body| body.entry("enabled"))?))
    }

    /// A local of a module without sources may be made from anything the module is given.
    fn hidden_in(&mut self, module: &[ModuleStep]) -> TermId {
        if self.tree.is_none() {
            return Terms::HIDDEN;
        }
        let inputs = self.need(Symbol::Inputs(module.to_vec()));
        self.terms.add(Term::Hidden(vec![inputs]))
    }

    fn variable(&mut self, module: &[ModuleStep], name: &str) -> TermId {
        let own = Site { module, block: &BlockId::Variable(name.to_owned()), key: None };
        let given = match module.split_last() {
            Some((step, parent)) => {
                let call = Site { module: parent, block: &BlockId::Call(step.name.clone()), key: step.key.as_ref() };
                self.written(call, name)
            }
            None if self.tree.is_none() => Some(Terms::NULL),
            None => {
                let value = self.variables.get(name).cloned().or_else(|| self.outline.supplied(name));
                value.map(|value| self.value_at(own, &value))
            }
        };
        let refuses_null = self.expression(module, own.block, "nullable").is_some_and(|e| e.as_text() == Some("false"));
        let given = given.filter(|value| !(refuses_null && *value == Terms::NULL));
        let value = given.or_else(|| self.written(own, "default")).unwrap_or(Terms::NULL);
        let value = self.expression(module, own.block, "type").map_or(value, |kind| self.terms.conform(value, &kind));
        self.marked_sensitive(own, value)
    }

    /// Marking a value sensitive updates what reads it.
    fn marked_sensitive(&mut self, site: Site<'_>, value: TermId) -> TermId {
        let is_sensitive = self.written(site, "sensitive").and_then(|flag| self.terms.parsed(flag)) == Some(true);
        if is_sensitive { self.terms.derived("sensitive", vec![value]) } else { value }
    }

    fn call(&mut self, module: &[ModuleStep], name: &str) -> TermId {
        let block = BlockId::Call(name.to_owned());
        let instance = |key| [module, &[ModuleStep { name: name.to_owned(), key }]].concat();
        let repetition = self.repetition(module, &block);
        if !self.is_repeated(module, &block) {
            // An outline leaves out a `for_each` that has no references.
            return self.outputs(instance((!self.is_local(module)).then_some(Key::Any)));
        }
        if let Some(count) = self.terms.parsed::<u64>(repetition).filter(|count| *count <= MOST_INSTANCES) {
            let all = (0..count).map(|index| self.outputs(instance(Some(Key::Index(index))))).collect();
            return self.terms.add(Term::List(all));
        }
        let keys = self.terms.members(repetition).and_then(|members| {
            members.iter().map(|(key, _)| self.terms.text(*key).map(str::to_owned)).collect::<Option<Vec<_>>>()
        });
        let whole = match keys {
            Some(keys) => {
                let all = keys.into_iter().map(|key| (key.clone(), self.outputs(instance(Some(Key::Name(key))))));
                Term::Map(all.collect())
            }
            None => Term::Each { keys: repetition, member: self.outputs(instance(Some(Key::Any))) },
        };
        self.terms.add(whole)
    }

    fn outputs(&mut self, module: Instance) -> TermId {
        let names = match self.lookup(&module) {
            Lookup::Local(local) => {
                let name = |block: &BlockId| if let BlockId::Output(name) = block { Some(name.clone()) } else { None };
                local.blocks().filter_map(name).collect()
            }
            Lookup::Remote => self.outline.output_names(&module),
            Lookup::Undeclared => Vec::new(),
        };
        let outputs = names.into_iter().map(|name| (name.clone(), self.need(Symbol::Output(module.clone(), name))));
        let outputs: BTreeMap<_, _> = outputs.collect();
        self.terms.add(Term::Map(outputs))
    }

    /// `count.index` or `each.key`.
    pub(super) fn own_key(&mut self, site: Site<'_>) -> TermId {
        self.read_key = true;
        match site.key.and_then(Scalar::from_key) {
            Some(key) => self.terms.add(Term::Scalar(key)),
            None => {
                let repetition = self.repetition(site.module, site.block);
                self.terms.derived("key", vec![repetition])
            }
        }
    }

    /// The instance key that `index` selects of a repeated block.
    pub(super) fn key_of(&self, module: &[ModuleStep], block: &BlockId, index: TermId) -> Option<Key> {
        let Term::Scalar(key) = self.terms.get(index) else { return None };
        Some(match (self.expression(module, block, "count"), self.is_local(module)) {
            (Some(_), _) => Key::Index(key.text.parse().ok()?),
            (None, true) => Key::Name(key.text.clone()),
            (None, false) => key.to_key(),
        })
    }
}

const MOST_INSTANCES: u64 = 100_000;
