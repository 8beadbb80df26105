//! A cause in words: "`a.subnet` cidr_block changed → `a.instance` subnet_id → `a.volume` availability_zone".

use super::Causes;
use super::links::Through;
use crate::plan::{Action, Change, ChangeId, Reason};
use crate::value::{AttrPath, Redactor, code, listed};

/// A longer chain keeps its first step and its last two.
const LONGEST_IN_FULL: usize = 4;

impl Causes<'_, '_> {
    /// The way from the root to this change in a few words, where that says more than the change's own reason.
    pub fn chain(&self, change: &Change<'_>, redactor: &Redactor) -> Option<String> {
        let cause = self.of(change)?;
        if cause.parent.is_none() && !self.drifted.contains_key(&change.id) {
            return None;
        }
        let shown = if cause.distance <= LONGEST_IN_FULL { cause.distance } else { 2 };
        let way_up = std::iter::successors(Some(change.id), |at| self.causes.get(at)?.parent);
        let mut steps: Vec<_> = way_up.take(shown).map(|at| self.step(at, redactor)).collect();
        if shown < cause.distance {
            steps.push(format!("… {} more", cause.distance - shown - 1));
            steps.push(self.step(cause.after_root, redactor));
        }
        steps.push(self.origin(self.plan.change(cause.root), redactor));
        steps.reverse();
        Some(steps.join(" → "))
    }

    fn step(&self, id: ChangeId, redactor: &Redactor) -> String {
        let change = self.plan.change(id);
        let how = match self.causes.get(&id).and_then(|cause| cause.through.as_ref()) {
            Some(Through::Attribute(path)) => redactor.path(path).to_string(),
            Some(Through::Trigger) => "replace_triggered_by".to_owned(),
            Some(Through::Repetition) => "count or for_each".to_owned(),
            Some(Through::Postponement) | None => "is read only during the apply".to_owned(),
        };
        format!("{} {how}", code(&change.address))
    }

    fn origin(&self, root: &Change<'_>, redactor: &Redactor) -> String {
        let names = |paths: &[AttrPath]| listed(paths.iter().map(|path| redactor.path(path)));
        let forces = |edit: &AttrPath| root.is_forced_by(edit.root());
        let outside = self.drifted.get(&root.id).filter(|edits| !root.action.replaces() || edits.iter().any(forces));
        let what = match (root.action, root.reason, outside) {
            (Action::Replace(_), Some(Reason::Tainted), _) => "is tainted".to_owned(),
            (_, Some(Reason::Requested), _) => "is replaced on request (-replace)".to_owned(),
            (_, Some(Reason::Triggered), _) => "is replaced by its replace_triggered_by".to_owned(),
            (Action::Read, ..) => format!("is read only during the apply{}", self.why_postponed(root)),
            (_, _, Some(edits)) if edits.is_empty() => "was deleted outside the engine".to_owned(),
            (_, _, Some(edits)) => format!("{} changed outside the engine", names(edits)),
            (Action::Create, ..) => "is created".to_owned(),
            (Action::Delete | Action::Forget, ..) => "is removed".to_owned(),
            _ if !root.forced_by.is_empty() => format!("{} changed", names(&root.forced_by)),
            _ => {
                let known = root.changed_attributes().filter(|(.., new)| !new.is_unknown());
                let edited: Vec<_> = known.map(|(name, ..)| AttrPath::attribute(name)).collect();
                format!("{} changed", names(&edited)).trim_start().to_owned()
            }
        };
        format!("{} {what}", code(&root.address))
    }

    fn why_postponed(&self, read: &Change<'_>) -> String {
        match self.causes.get(&read.id).and_then(|cause| cause.postponed_by) {
            Some(other) => format!(", after the change to {}", code(&self.plan.change(other).address)),
            None => read.reason.and_then(Reason::in_words).map(|why| format!(", as {why}")).unwrap_or_default(),
        }
    }
}
