//! Takes out of the plan what cannot be planned yet, and all that depends on it. A block is deferred as a whole.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Planner;
use crate::address::{Address, Key, Mode, ModulePath};
use crate::engine::config::ROOT;
use crate::engine::graph::{Node, NodeId};
use crate::engine::plan::{Change, Deferrals, DeferredChange, Goal, OutputChange};
use crate::engine::provider::DeferralReason;
use crate::engine::state::{Object, Slot};
use crate::engine::target::Target;
use crate::plan::Action;

impl Planner<'_> {
    pub(super) fn take_deferrals(&mut self) -> Deferrals {
        let Some(reasons) = self.providers.deferred.as_ref().map(|blocks| blocks.take()) else {
            return Deferrals::default();
        };
        let mut origins: Vec<Target> = reasons.keys().cloned().map(Target::Resource).collect();
        origins.extend(self.unexpanded_modules().map(Target::Module));
        origins.sort_by_cached_key(Target::to_string);
        let (graph, held) = (self.graph, self.graph.held_back_by(&origins));
        let is_held = |address: &Address| graph.node_of(address).is_some_and(|id| held.contains(&id));
        self.postpone_unread_data_sources();
        self.invocations.retain(|invocation| !is_held(&invocation.resource));
        self.imports.retain(|address, _| !is_held(address));

        let still_used = self.dependencies_of(&held);
        let must_wait = |slot: &Slot, change: &mut Change| {
            is_held(&slot.address) || (change.action == Action::Delete && still_used.contains(&slot.address.block()))
        };
        let waiting: BTreeMap<Slot, Change> = self.changes.extract_if(must_wait).collect();
        let changes = waiting.into_values().map(|change| self.defer(change, &reasons)).collect();
        Deferrals { origins, changes }
    }

    /// The module calls whose `count` or `for_each` is unknown.
    fn unexpanded_modules(&self) -> impl Iterator<Item = ModulePath> {
        let is_placeholder = |path: &ModulePath| path.0.last().is_some_and(|step| step.key == Some(Key::Any));
        let modules = self.graph.config.modules.iter().enumerate().filter(|_| self.options.goal == Goal::Normal);
        let unexpanded = modules.filter(move |(id, _)| self.evaluator.module_paths(*id).iter().any(is_placeholder));
        unexpanded.map(|(_, module)| module.path.clone())
    }

    /// What stands in for a deferred read must not reach the state.
    fn postpone_unread_data_sources(&mut self) {
        let is_unread =
            |slot: &Slot, object: &mut Object| slot.address.mode == Mode::Data && object.attrs.has_unknown();
        for (slot, object) in self.prior.objects.extract_if(.., is_unread) {
            let (provider, schema_version) = (object.provider().cloned(), object.schema_version);
            let read = Change::new(slot.clone(), Action::Read);
            self.changes.insert(slot, Change { planned: object.attrs, provider, schema_version, ..read });
        }
    }

    /// The blocks that the existing objects of `blocks` were built on. They are not deleted from under them.
    fn dependencies_of(&self, blocks: &HashSet<NodeId>) -> HashSet<Address> {
        let is_of_blocks = |slot: &Slot| self.graph.node_of(&slot.address).is_some_and(|id| blocks.contains(&id));
        let objects = self.prior.objects.iter().filter(|(slot, _)| is_of_blocks(slot));
        objects.flat_map(|(_, object)| object.dependencies.iter().map(Address::block)).collect()
    }

    fn defer(&mut self, change: Change, reasons: &HashMap<Address, DeferralReason>) -> DeferredChange {
        let object = match change.importing {
            Some(_) => self.prior.objects.remove(&change.slot),
            None => self.prior.objects.get(&change.slot).filter(|_| change.action != Action::Read).cloned(),
        };
        let reason = reasons.get(&change.slot.address.block()).copied().unwrap_or(DeferralReason::DeferredPrereq);
        DeferredChange { reason, before: object.map(|object| object.attrs).unwrap_or_default(), change }
    }

    /// An output that rests on a deferred change keeps its value.
    pub(super) fn drop_deferred_outputs(&self, deferrals: &Deferrals, outputs: &mut BTreeMap<String, OutputChange>) {
        for id in self.graph.held_back_by(&deferrals.origins) {
            if let Node::Output(ROOT, at) = self.graph.dag.node(id) {
                outputs.remove(&self.graph.config.root().outputs[*at].name);
            }
        }
    }
}
