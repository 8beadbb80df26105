//! The old and new values behind the findings that decide a verdict, and behind their root causes.

use std::collections::BTreeMap;

use super::details::details;
use super::findings::{Draft, locate};
use super::report::{Detail, Location};
use crate::os::threads;
use crate::plan::{Action, Change, ChangeId};
use crate::policy::Level;
use crate::rules::Context;
use crate::value::AttrPath;

const MOST_VALUES: usize = 8;

pub struct Evidence {
    pub change: ChangeId,
    pub values: Vec<Detail>,
    pub location: Option<Location>,
}

pub fn gather(cx: &Context<'_, '_>, drafts: &[Draft]) -> Vec<Evidence> {
    let mut wanted: BTreeMap<ChangeId, Vec<&AttrPath>> = BTreeMap::new();
    for draft in drafts.iter().filter(|draft| draft.finding.level >= Level::Review) {
        let Some(id) = draft.change else { continue };
        wanted.entry(id).or_default().extend(&draft.attribute);
        if let Some(cause) = cx.causes.of(cx.plan.change(id)) {
            wanted.entry(cause.root).or_default();
        }
    }
    threads::map(wanted.len(), wanted.into_iter().collect(), |(id, named)| of_change(cx, cx.plan.change(id), &named))
}

fn of_change(cx: &Context<'_, '_>, change: &Change<'_>, named: &[&AttrPath]) -> Evidence {
    let attributes = deciding_attributes(change, named);
    let mut values = Vec::new();
    if !attributes.is_empty() {
        // The whole object is compared, as one attribute can be what makes another a secret.
        values = details(change.before(), change.after(), &change.forced_by, &cx.redactor);
    }
    values.retain(|detail| attributes.contains(&AttrPath::first_name(&detail.path).unwrap_or_default()));
    values.sort_by_key(|detail| !detail.forces_replacement);
    values.truncate(MOST_VALUES);
    let attribute = attributes.first().map(|name| AttrPath::attribute(name));
    Evidence { change: change.id, values, location: locate(cx, change, attribute.as_ref()) }
}

/// Those that the findings name or that force a replacement; failing that, all that an update changes.
fn deciding_attributes<'c>(change: &'c Change<'_>, named: &[&'c AttrPath]) -> Vec<&'c str> {
    if change.after().is_null() {
        return Vec::new();
    }
    let paths = named.iter().copied().chain(&change.forced_by);
    let mut attributes: Vec<&str> = paths.filter_map(AttrPath::root).collect();
    attributes.retain(|name| change.before().get(name) != change.after().get(name));
    attributes.dedup();
    if attributes.is_empty() && change.action == Action::Update {
        attributes.extend(change.changed_attributes().map(|(name, ..)| name));
    }
    attributes.truncate(MOST_VALUES);
    attributes
}
