//! `sensitive_attributes`: the paths to the parts of an object that are sensitive.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::lang::value::PathStep;
use crate::lang::{Data, Mark, Value};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
pub enum Step {
    GetAttr(String),
    Index(Key),
}

/// A position in a list, a key of a map, or a member of a set.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    value: Json,
    #[serde(rename = "type")]
    kind: Json,
}

impl Step {
    fn index(value: impl Into<Json>, kind: &str) -> Self {
        Self::Index(Key { value: value.into(), kind: kind.into() })
    }

    /// `None` for a key that only a set can have.
    fn plain(&self) -> Option<PathStep> {
        match self {
            Self::GetAttr(name) | Self::Index(Key { value: Json::String(name), .. }) => {
                Some(PathStep::Name(name.clone()))
            }
            Self::Index(key) => key.value.as_u64()?.try_into().ok().map(PathStep::Index),
        }
    }
}

/// A step into a set ends the path at the set.
pub fn plain_path(steps: &[Step]) -> Vec<PathStep> {
    steps.iter().map_while(Step::plain).collect()
}

/// The paths to all that is sensitive in `value`, in order.
pub fn sensitive_paths(value: &Value) -> Vec<Vec<Step>> {
    let mut found = Vec::new();
    collect(value, &mut Vec::new(), &mut found);
    found
}

fn collect(value: &Value, path: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
    if value.deep_mark() < Mark::Sensitive {
        return;
    }
    if value.mark >= Mark::Sensitive {
        found.push(path.clone());
    }
    let steps: Vec<Step> = match &value.data {
        Data::List(items) | Data::Tuple(items) => (0..items.len()).map(|at| Step::index(at, "number")).collect(),
        Data::Map(entries) => entries.keys().map(|key| Step::index(key.as_str(), "string")).collect(),
        Data::Object(entries) => entries.keys().cloned().map(Step::GetAttr).collect(),
        _ => Vec::new(),
    };
    for (step, member) in steps.into_iter().zip(value.members()) {
        path.push(step);
        collect(member, path, found);
        path.pop();
    }
}
