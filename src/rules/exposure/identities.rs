//! Tells an unknown name that can only be that of one new identity from one that may turn out to be anybody's.

use std::collections::HashSet;

use super::matching::is_listed;
use super::references::{Source, sources_of};
use super::{root, vocabulary};
use crate::address::{Address, Mode, ModuleStep};
use crate::plan::{Action, Change};
use crate::policy::catalogue::providers_of;
use crate::rules::Context;

/// The attributes in which a new object gets its name.
const NAMES: [&str; 4] = ["id", "arn", "email", "principal_id"];

pub struct Identities<'c, 'r, 'a> {
    cx: &'c Context<'r, 'a>,
    /// The types of the objects that get their names during the apply.
    pending: HashSet<(Mode, &'r str)>,
    /// The modules that hold an object whose unknown values may be any text.
    with_pending_text: HashSet<&'r [ModuleStep]>,
    /// Those modules and the ones that call them.
    above_pending_text: HashSet<&'r [ModuleStep]>,
}

impl<'c, 'r, 'a> Identities<'c, 'r, 'a> {
    pub fn new(cx: &'c Context<'r, 'a>) -> Self {
        let mut pending = HashSet::new();
        let mut with_pending_text = HashSet::new();
        let acted_on = cx.plan.changes.iter().filter(|change| change.action != Action::NoOp);
        for change in acted_on.filter(|change| change.after().has_unknown()) {
            if change.address.mode == Mode::Data || NAMES.iter().any(|name| change.after().get(name).is_unknown()) {
                pending.insert((change.address.mode, change.type_name()));
            }
            let is_only_trigger = change.type_name() == "terraform_data" && change.after().get("input").is_null();
            if gives_any_text(change.address.mode, change.type_name()) && !is_only_trigger {
                with_pending_text.insert(change.address.module.0.as_slice());
            }
        }
        let above_pending_text = with_pending_text.iter().flat_map(|module| with_callers(module)).collect();
        Self { cx, pending, with_pending_text, above_pending_text }
    }

    /// Whether the unknown principal at a dotted path of `reader` can only come from identities.
    ///
    /// The plan does not record what is in a dynamic block, so a principal in one may be anybody.
    pub fn are_named_at(&self, reader: &Change<'_>, dotted: &str) -> bool {
        let dotted = reader.wrapping_attribute(dotted).unwrap_or(dotted);
        let sources = sources_of(self.cx.plan, &reader.address, dotted);
        sources.is_some_and(|sources| self.give_names(reader, dotted, &sources))
    }

    /// Whether the unknown resources or values at a dotted path of `reader` can only be the names of pending things.
    pub fn are_things_at(&self, reader: &Change<'_>, dotted: &str) -> bool {
        let sources = sources_of(self.cx.plan, &reader.address, dotted).unwrap_or_else(|| vec![Source::Hidden]);
        self.give_names(reader, dotted, &sources)
    }

    fn give_names(&self, reader: &Change<'_>, dotted: &str, sources: &[Source<'_>]) -> bool {
        let mut found = Found::default();
        self.classify(reader, sources, &mut found);
        if found.other {
            return false;
        }
        if !found.untraced {
            return found.identity;
        }
        // Where the trail is lost, all that is pending within the reader's reach has to be harmless.
        !self.may_read_pending_text(reader, root(dotted)) && self.has_pending_identity(reader)
    }

    /// Text from a module beside the reader's own arrives through an output, where the tracing of causes sees it.
    fn may_read_pending_text(&self, reader: &Change<'_>, attribute: &str) -> bool {
        let module = reader.address.module.0.as_slice();
        let awaits_text = || {
            let awaited = self.cx.causes.waits_on_by_plan(reader, attribute);
            awaited.iter().any(|address| gives_any_text(address.mode, &address.type_name))
        };
        self.above_pending_text.contains(module)
            || with_callers(module).any(|caller| self.with_pending_text.contains(caller))
            || !self.with_pending_text.is_empty() && awaits_text()
    }

    fn classify(&self, reader: &Change<'_>, sources: &[Source<'_>], found: &mut Found) {
        for source in sources {
            match source {
                Source::Constant(_) => {}
                Source::Passed { sources, .. } => self.classify(reader, sources, found),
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
        match self.cx.plan.find(address) {
            Some(change) if change.action == Action::NoOp => false,
            Some(change) => attribute.is_empty() || change.after().get(attribute).has_unknown(),
            None => !self.cx.plan.instances(address).is_empty(),
        }
    }

    fn has_pending_identity(&self, reader: &Change<'_>) -> bool {
        let mut others = self.pending.iter().filter(|(_, type_name)| *type_name != reader.address.type_name);
        others.any(|(mode, type_name)| gives_identity(reader, *mode, type_name))
    }
}

/// A module's path, and those of the modules above it.
fn with_callers(module: &[ModuleStep]) -> impl Iterator<Item = &[ModuleStep]> {
    (0..=module.len()).map(|depth| &module[..depth])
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

pub fn gives_any_text(mode: Mode, type_name: &str) -> bool {
    let name = if mode == Mode::Data { format!("data.{type_name}") } else { type_name.to_owned() };
    providers_of(type_name).any(|provider| is_listed(&provider.exposure.vocabulary.text_sources, &name))
}
