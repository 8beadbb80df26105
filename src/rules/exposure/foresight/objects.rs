//! The plan's objects as the tracer reads them, and what the catalogue says that their pending attributes can be.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::OnceLock;

use super::sketch::{ANY_WORD, Sketch};
use crate::address::{Address, Key, Mode};
use crate::plan::{Action, Change, Plan, StateObject};
use crate::policy::catalogue::exposure::{PENDING, Pending};
use crate::rules::exposure::documents::{TEXTS, is_document};
use crate::rules::exposure::identities::gives_any_text;
use crate::rules::exposure::matching::is_listed;
use crate::source::{Objects, Read};
use crate::value::Value;

pub struct PlannedObjects<'p, 'a> {
    pub plan: &'p Plan<'a>,
    /// The data sources that were read while planning, which have no entry among the changes.
    stored: OnceLock<BTreeMap<Address, &'p StateObject<'a>>>,
}

impl<'p, 'a> PlannedObjects<'p, 'a> {
    pub fn new(plan: &'p Plan<'a>) -> Self {
        Self { plan, stored: OnceLock::new() }
    }

    fn stored(&self) -> &BTreeMap<Address, &'p StateObject<'a>> {
        let data_sources = || self.plan.state.iter().filter(|object| !object.is_managed());
        self.stored.get_or_init(|| data_sources().filter_map(|object| Some((object.address()?, object))).collect())
    }
}

fn remains(change: &Change<'_>) -> bool {
    change.deposed.is_none() && !matches!(change.action, Action::Delete | Action::Forget)
}

impl Objects for PlannedObjects<'_, '_> {
    fn keys(&self, resource: &Address) -> Vec<Key> {
        // A plan with targets may lack some instances.
        if self.plan.saved.is_some_and(|saved| !saved.targets.is_empty() || !saved.excludes.is_empty()) {
            return Vec::new();
        }
        let remaining = self.plan.instances(resource).iter().filter(|change| remains(change));
        let planned = remaining.map(|change| &change.address);
        let stored = self.stored().range(resource..).map(|(address, _)| address);
        let stored = stored.take_while(|address| address.resource() == *resource);
        let keys: BTreeSet<_> = planned.chain(stored).filter_map(|address| address.key.clone()).collect();
        keys.into_iter().collect()
    }

    fn attributes(&self, instance: &Address) -> Option<Value<'_>> {
        match self.plan.find(instance) {
            Some(change) => remains(change).then(|| change.glance(|[_, after]| after.clone())),
            None => self.stored().get(instance).map(|object| object.values()),
        }
    }

    fn gives_text(&self, read: &Read) -> bool {
        let path = dotted(read);
        let is_sure = |entry: &Pending| !entry.may_be_empty && entry.attributes.contains(&path);
        is_document_text(read) || entries(&read.resource).any(is_sure)
    }
}

pub fn is_document_text(read: &Read) -> bool {
    is_document(&read.resource) && TEXTS.contains(&dotted(read).as_str())
}

/// The path that is read, without the positions in lists.
fn dotted(read: &Read) -> String {
    let names = read.steps.iter().flatten().filter(|step| step.parse::<usize>().is_err());
    names.map(String::as_str).collect::<Vec<_>>().join(".")
}

fn entries(object: &Address) -> impl Iterator<Item = &'static Pending> {
    PENDING.about(&object.type_name).into_iter().filter(|entry| is_about(entry, object))
}

fn is_about(entry: &Pending, object: &Address) -> bool {
    if gives_any_text(object.mode, &object.type_name) {
        return false;
    }
    match object.mode {
        Mode::Managed => entry.data_sources.is_empty(),
        _ => is_listed(&entry.data_sources, &object.type_name),
    }
}

/// A text that the rules judge as they would any value of a pending attribute.
pub struct StandIn {
    pub text: String,
    pub is_sensitive: bool,
}

/// An attribute that `is_written` in the sources counts only where the catalogue names it without a wildcard.
pub fn stand_in(plan: &Plan<'_>, read: &Read, is_written: bool) -> Option<StandIn> {
    let path = dotted(read);
    let fits_a_pattern = |entry: &Pending| !is_written && !path.contains('.') && is_listed(&entry.attributes, &path);
    let mut fitting = entries(&read.resource).filter(|entry| entry.attributes.contains(&path) || fits_a_pattern(entry));
    let object = plan.find(&read.resource)?.after();
    fitting.find_map(|entry| match &entry.form {
        _ if entry.is_random => Some(StandIn { text: ANY_WORD.into(), is_sensitive: false }),
        Some(form) => in_form(form, &name_of(read), object),
        None => Some(StandIn { text: name_of(read), is_sensitive: false }),
    })
}

/// `None` if the form needs an attribute that is not known.
fn in_form(form: &str, name: &str, object: &Value<'_>) -> Option<StandIn> {
    let mut filled = StandIn { text: String::new(), is_sensitive: false };
    for (position, part) in form.split(['{', '}']).enumerate() {
        let is_placeholder = position % 2 == 1;
        filled.is_sensitive |= is_placeholder && object.get(part).is_sensitive();
        filled.text += match part {
            _ if !is_placeholder => part,
            "" => name,
            attribute => object.get(attribute).as_str()?.trim_start_matches("https://"),
        };
    }
    Some(filled)
}

/// Differs from one read to another, and holds nothing that has a meaning in a policy, a range or JSON.
fn name_of(read: &Read) -> String {
    let steps = read.steps.iter().map(|step| step.as_deref().unwrap_or_default());
    let reference = steps.fold(read.resource.to_string(), |so_far, step| format!("{so_far}.{step}"));
    let mut label = String::new();
    for byte in reference.bytes() {
        if byte.is_ascii_alphanumeric() || b"._".contains(&byte) {
            label.push(byte.into());
        } else {
            let _ = write!(label, "%{byte:02x}");
        }
    }
    Sketch::name(&label)
}
