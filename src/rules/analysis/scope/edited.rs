//! Which changes the edits to the sources explain directly.

use super::Intent;
use crate::plan::{Action, Change, Configuration, Plan, Reason};
use crate::rules::analysis::causes::holds_blocks;
use crate::rules::analysis::outside_changes::OutsideChanges;
use crate::source::Edits;
use crate::value::{code, listed};

/// A provider's arguments that tag everything it manages, and the attributes where those tags show.
const DEFAULT_TAGS: [&str; 3] = ["default_tags", "ignore_tags", "default_labels"];
const MERGED_TAGS: [&str; 3] = ["tags_all", "terraform_labels", "effective_labels"];

pub struct Explainer<'e, 'r, 'a> {
    configuration: &'e Configuration<'e>,
    edits: Edits<'e>,
    outside: &'e OutsideChanges<'r, 'a>,
}

impl<'e, 'r, 'a> Explainer<'e, 'r, 'a> {
    /// `None` without `--since`.
    pub fn new(plan: &'e Plan<'_>, intent: &'e Intent, outside: &'e OutsideChanges<'r, 'a>) -> Option<Self> {
        let edits = Edits::new(intent.base.as_ref()?, intent.sources()?, plan);
        Some(Self { configuration: &plan.configuration, edits, outside })
    }

    pub fn explains(&self, change: &Change<'_>) -> bool {
        let address = &change.address;
        match change.action {
            _ if is_by_hand(change) => false,
            _ if self.edits.changes_origin(address) => true,
            Action::Delete | Action::Forget => change.addresses().any(|at| self.edits.changes_presence(at, false)),
            Action::NoOp => self.edits.changes_presence(address, true),
            Action::Create | Action::Read => self.edits.changes_presence(address, true) || self.is_edited(change),
            _ => self.is_edited(change) || self.follows_hidden_inputs(change) || self.follows_default_tags(change),
        }
    }

    /// An edit that has no effect on the plan does not excuse the undoing of an outside change.
    fn is_edited(&self, change: &Change<'_>) -> bool {
        let edited = self.edits.edited_arguments(&change.address, change.previous_address.as_deref());
        let undoes_drift = self.outside.of(&change.address).is_some_and(|outside| outside.is_reverted());
        let has_effect =
            || edited.contains("lifecycle") || change.changed_attributes().any(|(name, ..)| edited.contains(name));
        !edited.is_empty() && (!undoes_drift || has_effect())
    }

    /// The plan leaves out the dynamic blocks of a module without sources, so any of its arguments may feed them.
    fn follows_hidden_inputs(&self, change: &Change<'_>) -> bool {
        change.changed_attributes().any(|(name, _, new)| !new.is_unknown() && holds_blocks(change, name))
            && self.edits.changes_hidden_inputs(&change.address)
    }

    fn follows_default_tags(&self, change: &Change<'_>) -> bool {
        let known = || change.changed_attributes().filter(|(.., new)| !new.is_unknown()).map(|(name, ..)| name);
        let is_only_tagged =
            known().next().is_some() && known().all(|name| name == "tags" || MERGED_TAGS.contains(&name));
        if change.action != Action::Update || !is_only_tagged {
            return false;
        }
        let edited = self.edits.edited_provider_arguments(self.provider(change), &change.address);
        DEFAULT_TAGS.iter().any(|name| edited.contains(*name))
    }

    /// An edit to the change's provider, as a clause. It explains nothing, but it is the first thing to look at.
    pub fn suspect(&self, change: &Change<'_>) -> Option<String> {
        if is_by_hand(change) || matches!(change.action, Action::Create | Action::Delete | Action::Forget) {
            return None;
        }
        let provider = self.provider(change);
        if let Some(bump) = self.edits.bump(provider) {
            return Some(bump.to_owned());
        }
        let edited = self.edits.edited_provider_arguments(provider, &change.address);
        if edited.is_empty() {
            return None;
        }
        Some(format!("the edit to {} of provider {provider}", listed(edited.iter().map(code))))
    }

    /// The local name of the provider, from a key such as `module.app:aws.east`, or else from the type.
    fn provider<'c>(&self, change: &'c Change<'_>) -> &'c str
    where
        'e: 'c,
    {
        let key = self.configuration.resource(&change.address).map(|block| block.provider_config_key.as_ref());
        let named = key.and_then(|key| key.rsplit(':').next()?.split('.').next()).filter(|name| !name.is_empty());
        named.or_else(|| change.type_name().split('_').next()).unwrap_or_default()
    }
}

/// No edit excuses a taint or a `-replace`.
fn is_by_hand(change: &Change<'_>) -> bool {
    change.action.replaces() && matches!(change.reason, Some(Reason::Tainted | Reason::Requested))
}
