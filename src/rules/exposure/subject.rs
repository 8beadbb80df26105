//! Names the group, bucket or role that an object applies to.

use super::vocabulary;
use crate::plan::Change;
use crate::policy::catalogue::exposure::Subject;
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
            return Self::new(&subject.kind, subject.named_by.iter().map(|attribute| object.get(attribute)));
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

fn bare(name: &str) -> String {
    let is_link = LINK_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    name.rsplit_once('/').filter(|_| is_link).map_or(name, |(_, last)| last).to_ascii_lowercase()
}
