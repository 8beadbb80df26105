//! Tells an unknown name that can only be that of one new identity from one that may turn out to be anybody's.

use std::collections::HashSet;

use super::matching::is_listed;
use super::references::{Source, sources_of};
use super::vocabulary;
use crate::address::{Address, Mode};
use crate::plan::{Action, Change, Plan};
use crate::policy::catalogue::providers_of;

pub struct Identities<'r, 'a> {
    plan: &'r Plan<'a>,
    /// The types of the objects that have values that are unknown until apply.
    pending: HashSet<(Mode, &'r str)>,
    has_pending_text: bool,
}

impl<'r, 'a> Identities<'r, 'a> {
    pub fn new(plan: &'r Plan<'a>) -> Self {
        let mut pending = HashSet::new();
        let acted_on = plan.changes.iter().filter(|change| change.action != Action::NoOp);
        for change in acted_on.filter(|change| change.after().has_unknown()) {
            pending.insert((change.address.mode, change.type_name()));
        }
        let has_pending_text = pending.iter().any(|(mode, type_name)| gives_any_text(*mode, type_name));
        Self { plan, pending, has_pending_text }
    }

    /// Whether what is unknown at a dotted path of `reader` can only come from identities.
    pub fn are_named_at(&self, reader: &Change<'_>, dotted: &str) -> bool {
        let dotted = reader.wrapping_attribute(dotted).unwrap_or(dotted);
        let sources = sources_of(self.plan, &reader.address, dotted).unwrap_or_else(|| vec![Source::Hidden]);
        let mut found = Found::default();
        self.sort(reader, &sources, &mut found);
        if found.other {
            return false;
        }
        // Where the trail is lost, all that is pending in the plan has to be harmless.
        if found.untraced { !self.has_pending_text && self.has_pending_identity(reader) } else { found.identity }
    }

    fn sort(&self, reader: &Change<'_>, sources: &[Source<'_>], found: &mut Found) {
        for source in sources {
            match source {
                Source::Constant(_) => {}
                Source::Passed { sources, .. } => self.sort(reader, sources, found),
                Source::Local { .. } | Source::Hidden => found.untraced = true,
                Source::Attribute { address, name } if !self.may_be_unknown(address, name) => {}
                Source::Attribute { address, .. } if gives_identity(reader, address.mode, &address.type_name) => {
                    found.identity = true;
                }
                Source::Attribute { .. } => found.other = true,
            }
        }
    }

    fn may_be_unknown(&self, address: &Address, attribute: &str) -> bool {
        match self.plan.find(address) {
            Some(change) if change.action == Action::NoOp => false,
            Some(change) => attribute.is_empty() || change.after().get(attribute).has_unknown(),
            None => !self.plan.instances(address).is_empty(),
        }
    }

    fn has_pending_identity(&self, reader: &Change<'_>) -> bool {
        let mut others = self.pending.iter().filter(|(_, type_name)| *type_name != reader.address.type_name);
        others.any(|(mode, type_name)| gives_identity(reader, *mode, type_name))
    }
}

/// The kinds of unknown source that an expression has.
#[derive(Default)]
struct Found {
    identity: bool,
    untraced: bool,
    other: bool,
}

/// Whether an object of this type can give `reader` only the name of one identity or resource.
pub fn gives_identity(reader: &Change<'_>, mode: Mode, type_name: &str) -> bool {
    let is_same_provider = type_name.split('_').next() == reader.type_name().split('_').next();
    let is_listed_source = vocabulary(reader).is_some_and(|words| is_listed(&words.identity_sources, type_name));
    !gives_any_text(mode, type_name) && (mode == Mode::Managed && is_same_provider || is_listed_source)
}

fn gives_any_text(mode: Mode, type_name: &str) -> bool {
    let name = if mode == Mode::Data { format!("data.{type_name}") } else { type_name.to_owned() };
    providers_of(type_name).any(|provider| is_listed(&provider.exposure.vocabulary.text_sources, &name))
}
