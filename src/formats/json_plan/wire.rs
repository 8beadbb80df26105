//! The plan as the engine writes it. Unknown keys are skipped, and attribute values stay raw.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_with::{As, DefaultOnNull};

use super::PlanError;
use super::configuration::Configuration;
use super::sides::Sides;
use super::state::{PlannedValues, State};
use crate::value::{Borrowed, Entries, RawJson};

/// Go writes an empty list as `null` in places.
pub type OrDefault = As<DefaultOnNull>;

/// A part that is seldom looked at, and whose shape is wrong only for those who do.
#[derive(Default)]
pub enum Tolerant<T> {
    #[default]
    Absent,
    Read(T),
    Misshapen(String),
}

impl<T: Default> Tolerant<T> {
    pub fn into_result(self) -> Result<T, PlanError> {
        match self {
            Self::Absent => Ok(T::default()),
            Self::Read(part) => Ok(part),
            Self::Misshapen(why) => Err(PlanError::Damaged(why)),
        }
    }
}

/// The parser skips what is left of the part after an error, and so still finds any fault in its syntax.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Tolerant<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(T::deserialize(deserializer).map_or_else(|error| Self::Misshapen(error.to_string()), Self::Read))
    }
}

/// Any JSON object in the input: a plan, or one of the things that people take for one.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Document<'a> {
    /// The whole object, as it was written, unless it was read from a stream.
    #[serde(skip)]
    pub json: Option<&'a str>,
    pub format_version: Option<Borrowed<'a>>,
    pub terraform_version: Option<Borrowed<'a>>,
    pub timestamp: Option<RawJson<'a>>,
    #[serde(default)]
    pub variables: Entries<'a, Variable<'a>>,
    /// Absent once the plan has turned out to have changes.
    #[serde(skip)]
    pub planned_values: Tolerant<PlannedValues<'a>>,
    // `long_parts` reads these three, and says here whether they were there.
    #[serde(default, rename = "planned_values")]
    pub has_planned_values: bool,
    #[serde(default, rename = "resource_changes")]
    pub has_changes_list: bool,
    #[serde(default, rename = "resource_drift")]
    _has_drift_list: bool,
    pub deferred_changes: Option<Vec<DeferredChange<'a>>>,
    #[serde(default)]
    pub output_changes: Entries<'a, Transition<'a>>,
    pub action_invocations: Option<Vec<Invocation<'a>>>,
    pub deferred_action_invocations: Option<Vec<DeferredInvocation<'a>>>,
    pub checks: Option<Vec<Check<'a>>>,
    pub condition_results: Option<Vec<Condition<'a>>>,
    pub prior_state: Option<State<'a>>,
    pub configuration: Option<Configuration<'a>>,
    pub errored: Option<bool>,
    pub complete: Option<bool>,
    pub applyable: Option<bool>,
    // The marks of look-alikes.
    pub values: Option<IgnoredAny>,
    pub lineage: Option<IgnoredAny>,
    pub encrypted_data: Option<IgnoredAny>,
    pub remote_plan_format: Option<IgnoredAny>,
    pub verdict: Option<IgnoredAny>,
    #[serde(rename = "@module")]
    pub log_module: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Variable<'a> {
    #[serde(borrow)]
    pub value: Option<RawJson<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub previous_address: Option<Borrowed<'a>>,
    #[serde(rename = "type")]
    pub type_name: Option<Borrowed<'a>>,
    pub deposed: Option<Borrowed<'a>>,
    pub action_reason: Option<Borrowed<'a>>,
    pub change: Transition<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Transition<'a> {
    pub actions: RawJson<'a>,
    before: Option<RawJson<'a>>,
    after: Option<RawJson<'a>>,
    after_unknown: Option<RawJson<'a>>,
    before_sensitive: Option<RawJson<'a>>,
    after_sensitive: Option<RawJson<'a>>,
    pub replace_paths: Option<RawJson<'a>>,
    pub importing: Option<RawJson<'a>>,
}

impl<'a> Transition<'a> {
    pub fn sides(&self) -> Sides<'a> {
        let Self { before, after, after_unknown, before_sensitive, after_sensitive, .. } = *self;
        Sides { before, after, after_unknown, before_sensitive, after_sensitive }
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct DeferredChange<'a> {
    pub reason: Option<Borrowed<'a>>,
    pub resource_change: Entry<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Invocation<'a> {
    pub address: Cow<'a, str>,
    pub config_values: Option<RawJson<'a>>,
    pub config_unknown: Option<RawJson<'a>>,
    pub config_sensitive: Option<RawJson<'a>>,
    pub lifecycle_action_trigger: Option<Trigger<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Trigger<'a> {
    pub triggering_resource_address: Option<Cow<'a, str>>,
    pub action_trigger_event: Option<Cow<'a, str>>,
}

#[derive(Deserialize)]
pub struct DeferredInvocation<'a> {
    #[serde(borrow)]
    pub action_invocation: Invocation<'a>,
}

/// A checkable object, or one of its instances.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Check<'a> {
    pub address: CheckAddress<'a>,
    pub status: Cow<'a, str>,
    pub instances: Option<Vec<Check<'a>>>,
    pub problems: Option<Vec<Problem<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CheckAddress<'a> {
    pub to_display: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Problem<'a> {
    pub message: Cow<'a, str>,
}

/// The forerunner of `checks` in Terraform 1.2 and 1.3.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Condition<'a> {
    pub address: Cow<'a, str>,
    pub result: Option<bool>,
    pub unknown: bool,
    pub error_message: Option<Cow<'a, str>>,
}
