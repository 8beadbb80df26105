//! What an input is when it is not a plan, and how to get one. No message repeats anything from the input.

use crate::address::AddressError;
use crate::value::ValueError;

const MAKE_ONE: &str = "run `terraform plan -out=tfplan`, then `terraform show -json tfplan` (or the same with `tofu`)";

/// Why an input could not be read as a plan.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error("the input is empty, so the step that writes the plan probably failed; {MAKE_ONE}")]
    Empty,
    #[error("this is a state, not a plan (`show -json` prints the state when it is given no plan file); {MAKE_ONE}")]
    State,
    #[error("this is the event stream of `plan -json`, not a plan; {MAKE_ONE}")]
    EventStream,
    #[error("this is plan text for people, not a JSON plan; {MAKE_ONE}")]
    PlanText,
    #[error("this is a plangate report, not a plan; render it with `plangate report`")]
    Report,
    #[error("the plan is nested under another key; take it out first, as in `jq .KEY FILE | plangate check -`")]
    Nested,
    #[error("this is a JSON array, not a plan; if it holds plans, run `jq -c '.[]' FILE | plangate check -`")]
    Array,
    #[error("this is encrypted by OpenTofu; run `tofu show -json` on it with its key set")]
    Encrypted,
    #[error("this points to a remote run of HCP Terraform; give it as a file of its own, as `plan -out` wrote it")]
    Remote,
    #[error("this JSON is not a plan: it has neither `planned_values` nor `resource_changes`; {MAKE_ONE}")]
    OtherJson,
    #[error("no JSON plan was found in this text; {MAKE_ONE}")]
    OtherText,
    #[error(
        "the plan that starts on line {line} is cut off (truncated); write it again with `terraform show -json tfplan`"
    )]
    Truncated { line: usize },
    #[error("line {line} looks like part of a cut-off plan; write the file again with `terraform show -json tfplan`")]
    Fragment { line: usize },
    #[error("the plan is damaged: {0}; write it again with `terraform show -json tfplan`")]
    Damaged(String),
    #[error(
        "the plan is damaged: {0} but no `resource_changes`, as after a filter; give the saved plan, or the whole \
         output of `terraform show -json tfplan`"
    )]
    LostChanges(&'static str),
    #[error("the plan's format_version is not 0.x or 1.x; a newer plangate may read it")]
    UnknownFormat,
    #[error("{0}")]
    PastLimit(String),
}

impl From<AddressError> for PlanError {
    fn from(error: AddressError) -> Self {
        Self::Damaged(format!("an entry's address is not valid ({error})"))
    }
}

impl From<ValueError> for PlanError {
    fn from(error: ValueError) -> Self {
        match error {
            ValueError::TooDeep => Self::PastLimit(error.to_string()),
            ValueError::Invalid => Self::Damaged(error.to_string()),
        }
    }
}
