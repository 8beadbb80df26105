//! The best known value of each attribute that the access rules judge.
//!
//! The rules read planned objects through [`Context::best_known`] alone, so whatever is found out here about a value
//! that is "known after apply" reaches all of them. A policy is put in its attribute as the opened JSON, any part of
//! which may be unknown. An unknown member of `Statement` stands for statements that cannot be seen, an empty key for
//! an unknown operator or condition key, and a text from [`NAME_START`] to [`NAME_END`] for the name of one thing.
//!
//! The sources in a saved plan are the ones that it was made from. Nothing proves that of files on disk, since a plan
//! does not record the constants in an expression. So those can add to the findings, and never take one away.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::documents::Documents;
use super::firewall::denies;
use super::foresight::{Foresight, Gaps, PlannedObjects};
use super::{catalogued, is_written, root};
use crate::plan::{Change, ChangeId};
use crate::policy::catalogue::exposure::{ADMIN, FIREWALLS, POLICIES, PRIVILEGES, PUBLIC, WATCHED};
use crate::rules::Context;
use crate::source::Tracer;
use crate::value::{Kind, Value};

pub const NAME_START: char = '‹';
pub const NAME_END: char = '›';
/// The name of something that the apply makes, where the plan does not show which.
pub const NEW_NAME: &str = "‹a name given during the apply›";

/// A top-level attribute of a planned object.
type Attribute<'r, 'a> = (&'r Change<'a>, &'static str);

#[derive(Default)]
pub struct Known<'a> {
    /// The objects of which more is known than the plan's entry says.
    objects: HashMap<ChangeId, Value<'a>>,
    /// The dotted paths at which a saved plan's sources give a value that may be anything.
    gaps: HashMap<ChangeId, BTreeSet<String>>,
}

impl<'a> Known<'a> {
    pub fn gather(cx: &Context<'_, 'a>) -> Self {
        let mut known = Self::default();
        let unknown = unknown_documents(cx);
        let documents = Documents::new(cx, &unknown);
        for &(change, attribute) in &unknown {
            if let Some(document) = documents.read_by(change, attribute) {
                known.set(change, attribute, document);
            }
        }
        let objects = PlannedObjects::new(cx.plan);
        let saved = cx.plan.saved.map(|saved| &saved.sources);
        if let Some(sources) = saved {
            let foresight = Foresight::new(Tracer::new(Some(sources), cx.plan), &objects);
            for (change, attributes) in open_attributes(cx).into_values() {
                known.see_through(&foresight, change, &attributes);
            }
        }
        if let Some((checkout, on_disk)) = cx.intent.checkout.as_ref().zip(cx.intent.sources()) {
            let tracer = Tracer::new(saved.or(Some(on_disk)), cx.plan).with_files(checkout, on_disk.folder());
            known.add_from_disk(cx, &Foresight::new(tracer, &objects), &unknown);
        }
        known
    }

    pub fn object<'k>(&'k self, change: &'k Change<'a>) -> &'k Value<'a> {
        self.objects.get(&change.id).unwrap_or_else(|| change.after())
    }

    /// The dotted paths of the object at which the sources give a value that may be anything.
    pub fn gaps(&self, change: &Change<'_>) -> impl Iterator<Item = &str> {
        self.gaps.get(&change.id).into_iter().flatten().map(String::as_str)
    }

    fn set(&mut self, change: &Change<'a>, attribute: &str, value: Value<'a>) {
        let entries = self.object(change).entries().map(|(name, old)| (name.to_owned(), old.clone()));
        let object = Value::object(entries.chain([(attribute.to_owned(), value)]));
        self.objects.insert(change.id, object);
    }

    fn see_through(&mut self, foresight: &Foresight<'_, 'a>, change: &Change<'a>, attributes: &BTreeSet<&str>) {
        for attribute in attributes {
            let Some((value, Gaps(gaps))) = foresight.attribute(change, attribute) else { continue };
            let by_references = self.object(change).get(attribute);
            if value != *change.after().get(attribute) {
                self.set(change, attribute, value);
            } else if !gaps.is_empty() && by_references != &value {
                // The documents that it names still count, but they may not be all of it.
                self.set(change, attribute, with_unseen_rest(by_references, attribute));
            }
            self.gaps.entry(change.id).or_default().extend(gaps);
        }
        if Foresight::has_open_range(change, self.object(change)) {
            self.objects.remove(&change.id);
            self.gaps.entry(change.id).or_default().extend(attributes.iter().map(|name| (*name).to_owned()));
        }
    }

    /// Adds the statements and the allowing rules that the files give, beside the unknown value.
    fn add_from_disk(&mut self, cx: &Context<'_, 'a>, foresight: &Foresight<'_, 'a>, policies: &[Attribute<'_, 'a>]) {
        for &(change, attribute) in policies {
            let Some(text) = self.newly_traced(foresight, change, attribute) else { continue };
            let opened = text.embedded_json();
            self.set(change, attribute, with_unseen_rest(opened.as_ref().unwrap_or(&text), attribute));
        }
        for (change, firewall) in catalogued(written(cx), &FIREWALLS) {
            let within = firewall.within.as_deref().filter(|dotted| root(dotted) == *dotted);
            let Some(attribute) = within.filter(|_| can_be_traced(change, false)) else { continue };
            let Some(traced) = self.newly_traced(foresight, change, attribute) else { continue };
            let allowing = traced.one_or_many().iter().filter(|rule| !rule.is_unknown() && !denies(firewall, rule));
            let mut rules: Vec<_> = allowing.cloned().collect();
            rules.push(Kind::Unknown.into());
            self.set(change, attribute, Kind::List(rules).into());
        }
    }

    /// What the sources give for an attribute that is still unknown as a whole, if they give anything.
    fn newly_traced(&self, foresight: &Foresight<'_, 'a>, change: &Change<'a>, attribute: &str) -> Option<Value<'a>> {
        if !self.object(change).get(attribute).is_unknown() || !can_be_traced(change, true) {
            return None;
        }
        let (value, _) = foresight.attribute(change, attribute)?;
        (!value.is_unknown()).then_some(value)
    }
}

/// A policy with its own statements, and others that cannot be seen.
fn with_unseen_rest(policy: &Value<'_>, attribute: &str) -> Value<'static> {
    let key = statements_key(attribute);
    let statements = policy.get(key).one_or_many().iter().map(|statement| statement.clone().into_owned());
    Value::object([(key, Kind::List(statements.chain([Kind::Unknown.into()]).collect()).into())])
}

/// Whether some part of a best known value is unknown, or known only to be a name.
pub fn has_pending_part(value: &Value<'_>) -> bool {
    value.is_unknown()
        || value.as_str().is_some_and(|text| text.contains(NAME_START))
        || value.children().any(has_pending_part)
}

fn written<'r, 'a>(cx: &Context<'r, 'a>) -> impl Iterator<Item = &'r Change<'a>> + use<'r, 'a> {
    cx.plan.changed().filter(|change| is_written(change))
}

/// A wrapper spells its contents otherwise than the type that it is judged as, except for the policies of `awscc`.
fn can_be_traced(change: &Change<'_>, is_policy: bool) -> bool {
    change.wrapping_attribute("").is_none() || is_policy && change.computes_all_unset()
}

/// The top-level attributes that the access rules judge and that have unknown parts, for each object.
fn open_attributes<'r, 'a>(cx: &Context<'r, 'a>) -> BTreeMap<ChangeId, (&'r Change<'a>, BTreeSet<&'static str>)> {
    let mut found: BTreeMap<_, (_, BTreeSet<_>)> = BTreeMap::new();
    let mut add = |change: &'r Change<'a>, dotted: &'static str, is_policy: bool| {
        if can_be_traced(change, is_policy) && change.after().get(root(dotted)).has_unknown() {
            let (_, attributes) = found.entry(change.id).or_insert_with(|| (change, BTreeSet::new()));
            attributes.insert(root(dotted));
        }
    };
    for (change, policy) in catalogued(written(cx), &POLICIES) {
        add(change, &policy.path, true);
    }
    for (change, firewall) in catalogued(written(cx), &FIREWALLS) {
        if let Some(block) = &firewall.within {
            add(change, block, false);
            continue;
        }
        for dotted in firewall.sources.iter().chain(firewall.source_range.iter().flatten()).chain(&firewall.services) {
            add(change, dotted, false);
        }
    }
    let settings = [&PUBLIC, &ADMIN, &PRIVILEGES].into_iter().flat_map(|table| catalogued(written(cx), table));
    for (change, setting) in settings {
        for block in setting.within.iter().chain(&setting.or_within) {
            add(change, block, false);
        }
        if setting.within.is_none() {
            add(change, &setting.path, false);
            for dotted in setting.when.paths() {
                add(change, dotted, false);
            }
        }
    }
    for (change, watched) in catalogued(written(cx), &WATCHED) {
        add(change, &watched.path, false);
    }
    found
}

/// The top-level attributes that hold a policy and are unknown.
fn unknown_documents<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<Attribute<'r, 'a>> {
    let policies = catalogued(written(cx), &POLICIES).into_iter();
    let mut found: Vec<_> = policies.map(|(change, policy)| (change, policy.path.as_str())).collect();
    for (change, setting) in catalogued(written(cx), &PUBLIC) {
        if let Some(within) = &setting.within
            && is_in_document(within)
        {
            found.push((change, root(within)));
        }
    }
    found.retain(|(change, attribute)| change.after().get(attribute).is_unknown());
    found
}

/// Whether a setting's `within` leads into one of Google's policies.
pub fn is_in_document(within: &str) -> bool {
    root(within) == "policy_data"
}

/// The key under which the policy in an attribute has its statements.
pub fn statements_key(attribute: &str) -> &'static str {
    if is_in_document(attribute) { "bindings" } else { "Statement" }
}
