//! What the planner checks about the file system: the root, and who is to have each path.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Planner;
use crate::engine::plan::Goal;
use crate::engine::provider::{Root, schema_of};
use crate::engine::state::State;
use crate::lang::error::{Error, Result, fail};
use crate::plan::Action;

/// The root to record in the state. Objects under one root must not be looked for, or deleted, under another.
pub fn choose_root(dir: &Path, state: &State, given: Option<&Path>) -> Result<Option<PathBuf>> {
    let has_paths =
        state.objects.keys().any(|slot| schema_of(&slot.address).is_some_and(|it| it.built_in.occupies.is_some()));
    let Some(given) = given else { return Ok(state.root.clone().filter(|_| has_paths)) };
    let wanted = Root::new(dir, Some(given))?;
    match Root::new(dir, state.root.as_deref()) {
        Ok(recorded) if recorded.folder() == wanted.folder() => Ok(state.root.clone()),
        // A state that the engine has not written says nothing about its root.
        Ok(recorded) if has_paths && !state.lineage.is_empty() => fail!(
            "the state's files are under {}, not {}; leave out --root, or destroy them first",
            recorded.folder().display(),
            wanted.folder().display()
        ),
        _ => Ok((wanted.folder() != wanted.home()).then(|| given.to_owned())),
    }
}

impl Planner<'_> {
    /// Refuses two objects on one path, and warns of a create that will find its path taken.
    pub(super) fn check_paths(&mut self) {
        if self.options.goal != Goal::Normal {
            return;
        }
        let (mut wanted, mut owned) = (Vec::new(), HashSet::new());
        for (slot, object) in &self.prior.objects {
            let Some(place) = self.providers.place_of(&slot.address, &object.attrs) else { continue };
            let action = self.changes.get(slot).map(|change| change.action);
            let stays = match action {
                Some(action) => !action.destroys() && !action.vacates(),
                // After an error, an object without a change may be one that was never reached.
                None => self.errors.is_empty() && slot.deposed.is_none(),
            };
            if stays {
                wanted.push((&slot.address, place.clone(), false));
            }
            owned.extend((action != Some(Action::Forget)).then_some(place));
        }
        for change in self.changes.values().filter(|change| change.action.creates()) {
            let address = &change.slot.address;
            wanted.extend(self.providers.place_of(address, &change.planned).map(|place| (address, place, true)));
        }
        wanted.sort();
        let (mut holders, mut errors) = (HashMap::new(), Vec::new());
        for (address, place, is_new) in &wanted {
            if let Some(other) = holders.insert(place, address) {
                errors.push(format!("{other} and {address} have the same path; give each its own"));
            }
            let is_ours = owned.contains(place) || self.prior.made_directories.contains(place);
            if *is_new && !is_ours && self.providers.root.look(place).is_ok_and(|found| found.is_some()) {
                self.warnings
                    .push(format!("{address}: its path already exists, so the apply will fail unless you import it"));
            }
        }
        for (address, place, _) in &wanted {
            let mut around = place.parents().filter_map(|parent| holders.get(&parent));
            if let Some(file) = around.find(|other| schema_of(other).is_some_and(|it| !it.built_in.is_container)) {
                errors.push(format!("{address} has a path inside that of {file}, which is a file"));
            }
        }
        errors.into_iter().for_each(|message| self.report(Error(message)));
    }
}
