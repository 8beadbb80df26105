//! Refresh: asks the providers what really exists, and notes where that differs from the state.

use std::sync::Arc;

use super::Planner;
use super::tasks::{Answer, Refreshed, Task};
use crate::address::Mode;
use crate::engine::graph::NodeId;
use crate::engine::plan::{Drift, Goal};
use crate::engine::provider::{ProviderAddress, Providers};
use crate::engine::state::{Slot, State};
use crate::lang::Edition;
use crate::lang::error::{At, Result};
use crate::plan::Action;

/// A state that the other engine wrote names the same providers on its own registry's host.
pub fn adopt_providers(state: &mut State, providers: &Providers) {
    let mut twins = std::collections::HashMap::new();
    for details in state.objects.values_mut().filter_map(|object| object.terraform.as_mut()) {
        let stored = Arc::clone(&details.provider);
        let twin = twins.entry(Arc::clone(&stored)).or_insert_with(|| {
            Arc::new(ProviderAddress { source: providers.installed_twin(&stored.source), ..(*stored).clone() })
        });
        if *twin != stored {
            Arc::make_mut(details).provider = Arc::clone(twin);
        }
    }
}

impl<'a> Planner<'a> {
    /// Lists the selected objects by their block, and returns the blocks that have any to ask a provider about.
    pub(super) fn list_stored(&mut self) -> Result<Vec<NodeId>> {
        let is_main_json = self.graph.config.edition() == Edition::MainJson;
        for (slot, object) in &mut self.prior.objects {
            let Some(id) = self.graph.node_of(&slot.address) else { continue };
            let is_covered = self.selection.covers(id, &slot.address);
            if is_covered {
                self.stored.entry(id).or_default().push(slot.clone());
            }
            let mut asks = slot.address.mode == Mode::Managed && self.selection.evaluates(id);
            if is_main_json {
                // What is only to be forgotten need not be readable, or even of a type that we know.
                let forgotten = self.options.goal != Goal::Destroy && self.forgotten.covers(&slot.address);
                if !asks || !is_covered || forgotten {
                    continue;
                }
                let kind = self.providers.type_of(&slot.address, None).at(slot)?;
                kind.upgrade_in_place(object).at(slot)?;
                asks = self.options.refresh && !kind.schema.built_in.state_only;
            }
            if asks {
                self.to_refresh.entry(id).or_default().push(slot.clone());
            }
        }
        Ok(self.to_refresh.keys().copied().collect())
    }

    pub(super) fn start_refresh(&mut self, id: NodeId) -> Result<Vec<Task<'a>>> {
        let mut tasks = Vec::new();
        for slot in self.to_refresh.remove(&id).unwrap_or_default() {
            let Some(object) = self.prior.objects.get(&slot).cloned() else { continue };
            let kind = self.evaluator.type_of_object(id, &slot.address, &object).at(&slot)?;
            let old_type = self.moved_from.get(&slot.address).unwrap_or(&slot.address).type_name.clone();
            let is_quick = kind.schema.built_in.state_only;
            let reads = self.options.refresh && !is_quick && self.selection.covers(id, &slot.address);
            let progress = self.options.progress.filter(|_| reads && kind.edition() == Edition::Terraform);
            tasks.push(self.task(slot.clone(), is_quick, move || {
                progress.inspect(|report| report(&slot));
                let stored = kind.upgrade(&object, &old_type)?;
                let found = match reads {
                    true => kind.read(&stored.remote())?.map(|found| kind.object(found, stored.clone())),
                    false => Some(stored.clone()),
                };
                Ok(Answer::Refreshed(Box::new(Refreshed { stored, found })))
            }));
        }
        Ok(tasks)
    }

    pub(super) fn take_refreshed(&mut self, slot: &Slot, Refreshed { stored, found }: Refreshed) {
        let action = match &found {
            None => Action::Delete,
            Some(found) if found.attrs.same(&stored.attrs) => Action::NoOp,
            Some(_) => Action::Update,
        };
        match found {
            // The marks of a `main.json` change only with the values.
            Some(found) if action == Action::NoOp && found.terraform.is_none() => None,
            Some(found) => self.prior.objects.insert(slot.clone(), found),
            None => self.prior.objects.remove(slot),
        };
        if action != Action::NoOp && slot.deposed.is_none() {
            let moved_from = self.moved_from.get(&slot.address).cloned();
            self.drift.push(Drift { address: slot.address.clone(), action, stored: stored.attrs, moved_from });
        }
    }

    /// Sorts the drift. A refresh-only plan has no changes to show its moves on, so they are listed here.
    pub(super) fn complete_drift(&mut self) {
        let by_address = |one: &Drift, other: &Drift| one.address.cmp(&other.address);
        self.drift.sort_by(by_address);
        if self.options.goal != Goal::RefreshOnly {
            return;
        }
        let has_drifted = |address| self.drift.binary_search_by(|drift| drift.address.cmp(address)).is_ok();
        let moves = self.moved_from.iter().filter(|(new, _)| !has_drifted(new)).filter_map(|(new, old)| {
            let stored = self.prior.live(new)?.attrs.clone();
            Some(Drift { address: new.clone(), action: Action::NoOp, stored, moved_from: Some(old.clone()) })
        });
        let moves: Vec<Drift> = moves.collect();
        self.drift.extend(moves);
        self.drift.sort_by(by_address);
    }
}
