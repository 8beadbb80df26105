//! Refresh: asks the providers what really exists, and notes where that differs from the state.

use rayon::prelude::*;

use super::Planner;
use crate::address::Mode;
use crate::engine::old::ResourceType;
use crate::engine::plan::{Drift, Goal};
use crate::engine::state::Slot;
use crate::engine::worker_pool;
use crate::lang::error::{At, Result};
use crate::lang::value::Value;
use crate::plan::Action;

impl Planner<'_> {
    /// Updates the selected objects in the prior state, and lists those that are left by their block.
    pub(super) fn refresh(&mut self) -> Result<Vec<Drift>> {
        let mut to_read: Vec<(Slot, ResourceType<'_>, Value)> = Vec::new();
        let mut drift = Vec::new();
        for (slot, object) in &mut self.prior.objects {
            let selected = self.graph.node_of(&slot.address).filter(|id| self.selection.covers(*id, &slot.address));
            let Some(id) = selected else { continue };
            self.stored.entry(id).or_default().push(slot.clone());
            // What is only to be forgotten need not be readable, or even of a type that we know.
            let forgotten = self.options.goal != Goal::Destroy && self.forgotten.covers(&slot.address);
            if slot.address.mode != Mode::Managed || forgotten {
                continue;
            }
            let kind = self.providers.type_of(&slot.address).at(slot)?;
            object.attrs = kind.provider.upgrade_state(kind.schema, object.schema_version, &object.attrs).at(slot)?;
            object.schema_version = kind.schema.version;
            if self.options.refresh && !kind.schema.state_only {
                to_read.push((slot.clone(), kind, object.attrs.clone()));
            }
        }
        let read_all = || to_read.par_iter().map(|(slot, kind, stored)| kind.read(stored).at(slot)).collect::<Vec<_>>();
        let found = if to_read.is_empty() {
            Vec::new()
        } else {
            worker_pool(self.options.parallelism.min(to_read.len()))?.install(read_all)
        };
        for ((slot, _, stored), found) in to_read.into_iter().zip(found) {
            let action = match (found?, self.prior.objects.get_mut(&slot)) {
                (Some(found), _) if found.same(&stored) => continue,
                (Some(found), Some(object)) => {
                    object.attrs = found;
                    Action::Update
                }
                _ => {
                    self.prior.objects.remove(&slot);
                    Action::Delete
                }
            };
            if slot.deposed.is_none() {
                let moved_from = self.moved_from.get(&slot.address).cloned();
                drift.push(Drift { address: slot.address, action, stored, moved_from });
            }
        }
        if self.options.goal == Goal::RefreshOnly {
            self.add_moves(&mut drift);
        }
        Ok(drift)
    }

    /// A refresh-only plan has no changes to show its moves on. `drift` is sorted, and stays so.
    fn add_moves(&self, drift: &mut Vec<Drift>) {
        let unchanged =
            self.moved_from.iter().filter(|(new, _)| drift.binary_search_by(|it| it.address.cmp(new)).is_err());
        let moves = unchanged.filter_map(|(new, old)| {
            let stored = self.prior.live(new)?.attrs.clone();
            Some(Drift { address: new.clone(), action: Action::NoOp, stored, moved_from: Some(old.clone()) })
        });
        drift.extend(moves.collect::<Vec<_>>());
        drift.sort_by(|a, b| a.address.cmp(&b.address));
    }
}
