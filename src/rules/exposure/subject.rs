//! Names the group, bucket or role that an object applies to.

use std::collections::HashSet;

use super::vocabulary;
use crate::address::NameGlob;
use crate::plan::{Action, Change, Plan};
use crate::policy::catalogue::exposure::{Protected, Subject};
use crate::value::Value;

/// Google accepts a link or a bare name for the same thing.
const LINK_PREFIXES: [&str; 3] = ["https://www.googleapis.com/", "projects/", "b/"];

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    kind: String,
    parts: Vec<String>,
}

impl Name {
    /// `None` if any part of the name is unknown, or none is given.
    pub fn of(subject: &Subject, change: &Change<'_>, object: &Value<'_>) -> Option<Self> {
        if subject.named_by != ["*"] {
            return Self::new(&subject.kind, subject.named_by.iter().map(|dotted| first_at(object, dotted)));
        }
        let granting = &vocabulary(change)?.grant_attributes;
        let naming = object.entries().filter(|(key, _)| !granting.iter().any(|name| name == key));
        // `x_iam_member`, `x_iam_binding` and `x_iam_policy` are all about an `x`.
        let (family, _) = change.type_name().rsplit_once('_')?;
        Self::new(family, naming.map(|(_, value)| value).filter(|value| !value.is_empty()))
    }

    pub fn new<'v, 'a: 'v>(kind: &str, values: impl IntoIterator<Item = &'v Value<'a>>) -> Option<Self> {
        let part = |value: &Value<'_>| (!value.is_unknown()).then(|| bare(value.as_text().unwrap_or_default()));
        let parts: Vec<_> = values.into_iter().map(part).collect::<Option<_>>()?;
        parts.iter().any(|part| !part.is_empty()).then(|| Self { kind: kind.to_owned(), parts })
    }
}

pub fn first_at<'v, 'a>(object: &'v Value<'a>, dotted: &str) -> &'v Value<'a> {
    object.select(dotted).first().copied().unwrap_or_else(|| object.get(dotted))
}

/// The names of the subjects of these kinds that the plan destroys.
pub fn destroyed<'e>(plan: &Plan<'_>, kinds: impl Iterator<Item = (&'e Subject, &'e Protected)>) -> HashSet<Name> {
    let objects = plan.changed().filter(|change| change.action.destroys());
    names_among(&objects.map(|change| (change.type_name(), change.before())).collect::<Vec<_>>(), kinds)
}

/// The names of the subjects of these kinds that did not exist before the plan.
pub fn created<'e>(plan: &Plan<'_>, kinds: impl Iterator<Item = (&'e Subject, &'e Protected)>) -> HashSet<Name> {
    let objects = plan.changed().filter(|change| change.action == Action::Create);
    names_among(&objects.map(|change| (change.type_name(), change.after())).collect::<Vec<_>>(), kinds)
}

fn names_among<'e>(
    objects: &[(&str, &Value<'_>)],
    kinds: impl Iterator<Item = (&'e Subject, &'e Protected)>,
) -> HashSet<Name> {
    // Entries of two providers may share a kind, so each entry is taken once.
    let mut seen = HashSet::new();
    let mut names = HashSet::new();
    for (subject, protected) in kinds.filter(|(_, protected)| seen.insert(std::ptr::from_ref(*protected))) {
        for (_, object) in objects.iter().filter(|(name, _)| NameGlob::any_matches(&protected.types, name)) {
            names.extend(Name::new(&subject.kind, protected.named_by.iter().map(|dotted| first_at(object, dotted))));
        }
    }
    names
}

fn bare(name: &str) -> String {
    let is_link = LINK_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    match name.rsplit_once('/') {
        Some((_, last)) if is_link => last.to_ascii_lowercase(),
        _ => name.to_ascii_lowercase(),
    }
}
