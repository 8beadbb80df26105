//! What a rule found, before the policy gives it a level and the redactor has seen its words.

use crate::plan::{Change, ChangeId};
use crate::policy::Level;
use crate::value::AttrPath;

/// Write values into the texts only through [`super::Context::show`], and addresses and names through `code`.
pub struct Violation {
    /// `None` when it is about the whole plan.
    pub change: Option<ChangeId>,
    /// Whole sentences that do not repeat the change's own address.
    pub message: String,
    /// What to do here, where that is more than the rule's general remedy.
    pub fix: Option<String>,
    pub snippet: Option<Snippet>,
    /// The attribute whose line in the sources the finding points at.
    pub attribute: Option<AttrPath>,
    /// The policy's level applies up to this one.
    pub highest_level: Level,
}

/// HCL to paste into the configuration.
pub type Snippet = Vec<String>;

impl Violation {
    pub fn plan_wide(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { change: None, message, fix: None, snippet: None, attribute: None, highest_level: Level::Block }
    }

    pub fn on(change: &Change<'_>, message: impl Into<String>) -> Self {
        Self { change: Some(change.id), attribute: change.forced_by.first().cloned(), ..Self::plan_wide(message) }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn snippet(self, snippet: Snippet) -> Self {
        Self { snippet: Some(snippet), ..self }
    }

    pub fn at(self, attribute: AttrPath) -> Self {
        Self { attribute: Some(attribute), ..self }
    }

    pub fn at_most(self, highest_level: Level) -> Self {
        Self { highest_level, ..self }
    }
}
