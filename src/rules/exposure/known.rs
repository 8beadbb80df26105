//! The best known value of each attribute that the access rules judge.
//!
//! The rules read planned objects through [`Context::best_known`] alone, so whatever is found out here about a value
//! that is "known after apply" reaches all of them. A policy is put in its attribute as the opened JSON, any part of
//! which may be unknown. An unknown member of `Statement` stands for statements that cannot be seen, an empty key for
//! an unknown operator or condition key, and [`NEW_IDENTITY`] for the name of an identity that the apply makes.

use std::collections::HashMap;

use super::documents::Documents;
use super::{catalogued, is_written, root};
use crate::plan::{Change, ChangeId};
use crate::policy::catalogue::exposure::{POLICIES, PUBLIC};
use crate::rules::Context;
use crate::value::Value;

pub const NEW_IDENTITY: &str = "(an identity made by this plan)";

/// The objects of which more is known than the plan's entry says.
pub struct Known<'a>(HashMap<ChangeId, Value<'a>>);

impl<'a> Known<'a> {
    pub fn gather(cx: &Context<'_, 'a>) -> Self {
        let mut known = Self(HashMap::new());
        let unknown = unknown_documents(cx);
        let documents = Documents::new(cx, &unknown);
        for &(change, attribute) in &unknown {
            if let Some(document) = documents.read_by(change, attribute) {
                known.set(change, attribute, document);
            }
        }
        known
    }

    pub fn object<'k>(&'k self, change: &'k Change<'a>) -> &'k Value<'a> {
        self.0.get(&change.id).unwrap_or_else(|| change.after())
    }

    fn set(&mut self, change: &Change<'a>, attribute: &str, value: Value<'a>) {
        let entries = self.object(change).entries().map(|(name, old)| (name.to_owned(), old.clone()));
        let object = Value::object(entries.chain([(attribute.to_owned(), value)]));
        self.0.insert(change.id, object);
    }
}

/// Whether some part of a best known value is unknown, or known only to be the name of an identity.
pub fn has_pending_part(value: &Value<'_>) -> bool {
    value.is_unknown() || value.as_str() == Some(NEW_IDENTITY) || value.children().any(has_pending_part)
}

/// The top-level attributes that hold a policy and are unknown.
fn unknown_documents<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<(&'r Change<'a>, &'static str)> {
    let written = || cx.plan.changed().filter(|change| is_written(change));
    let policies = catalogued(written(), &POLICIES).into_iter();
    let mut found: Vec<_> = policies.map(|(change, policy)| (change, policy.path.as_str())).collect();
    for (change, setting) in catalogued(written(), &PUBLIC) {
        found.extend(
            setting.within.as_deref().filter(|dotted| is_in_document(dotted)).map(|dotted| (change, root(dotted))),
        );
    }
    found.retain(|(change, attribute)| change.after().get(attribute).is_unknown());
    found
}

/// Whether a setting's `within` leads into one of Google's policies.
pub fn is_in_document(within: &str) -> bool {
    root(within) == "policy_data"
}
