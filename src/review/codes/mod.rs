//! The codes that people approve: one for each finding, and one for all the open findings of a report.
//!
//! A code is public, so it must not let anyone test a guess at a secret. What a change hides is therefore digested
//! apart from the rest, and counts only once a key has sealed it.

mod change;
mod recorder;

use std::collections::HashMap;

use sha2::{Digest as _, Sha256};

use super::findings::Draft;
use super::report::Finding;
use crate::os::threads;
use crate::plan::ChangeId;
use crate::policy::RuleId;
use crate::policy::rego::RULE_PREFIX;
use crate::rules::Context;
use crate::value::Text;

/// 128 bits, since an author could search for two changes with one code.
const CODE_BYTES: usize = 16;
pub const CODE_DIGITS: usize = 2 * CODE_BYTES;

/// What an approver writes before the code.
pub const COMMAND: &str = "/plangate approve";
/// Stands for the reason in the line to paste, and is not one.
pub const REASON_PLACEHOLDER: &str = "REASON";

pub type Digest = [u8; 32];

/// What a finding is about. It has no `Debug`, as `hidden` would give a weak secret away.
#[derive(Clone, Copy, Default)]
pub struct Subject {
    shown: Digest,
    /// Set when the change involves values that a report hides.
    hidden: Option<Digest>,
}

impl Subject {
    /// For a finding that these words describe in full. They must hold no secret.
    pub fn of_words(words: &[&str]) -> Self {
        Self { shown: digest(words), hidden: None }
    }

    /// Makes the hidden values count, through a keyed `tag`.
    pub fn seal(&mut self, tag: impl Fn(&[u8]) -> Digest) {
        if let Some(hidden) = self.hidden.take() {
            self.shown = tag(&[self.shown, hidden].concat());
        }
    }

    pub fn code(&self, plan: &str, finding: &Finding) -> Text {
        let address = finding.address.as_deref().unwrap_or_default();
        shorten(digest([b"finding", plan.as_bytes(), finding.rule.as_bytes(), address.as_bytes(), &self.shown]))
    }

    fn with_message(self, message: &str) -> Self {
        Self { shown: digest([&self.shown, message.as_bytes()]), ..self }
    }
}

/// Gives each draft its subject: its change, or for a finding about the whole plan every change.
///
/// Returns the subjects of the changes in `also`, which may get a finding later. No change is described twice.
pub(super) fn describe(cx: &Context<'_, '_>, drafts: &mut [Draft], also: &[ChangeId]) -> HashMap<ChangeId, Subject> {
    let has_plan_wide_finding = drafts.iter().any(|draft| draft.change.is_none());
    let mut wanted: Vec<_> = drafts.iter().filter_map(|draft| draft.change).chain(also.iter().copied()).collect();
    if has_plan_wide_finding {
        wanted.extend(change::listed(cx));
    }
    wanted.sort_unstable();
    wanted.dedup();
    let described = threads::map(wanted.len(), wanted, |id| (id, change::of_change(cx, cx.plan.change(id))));
    let subjects: HashMap<_, _> = described.into_iter().collect();
    let whole_plan = has_plan_wide_finding.then(|| change::of_plan(cx, &subjects));
    for draft in drafts {
        let subject = draft.change.map_or(whole_plan.as_ref(), |id| subjects.get(&id));
        let Some(subject) = subject else { continue };
        // The message tells apart the findings about one plan, and says all that may be said of a hidden value.
        // One Rego package may also say several things about one change.
        let needs_message =
            draft.change.is_none() || subject.hidden.is_some() || draft.finding.rule.starts_with(RULE_PREFIX);
        // This one counts the objects in the state, which other pull requests change.
        let is_steady = *draft.finding.rule != *RuleId::MassDestroy.name();
        draft.subject = match needs_message && is_steady {
            true => subject.with_message(&draft.finding.message),
            false => *subject,
        };
    }
    also.iter().filter_map(|id| Some((*id, *subjects.get(id)?))).collect()
}

/// The one code for exactly these findings' codes, which must be sorted and distinct. `None` without any.
pub fn of_all<'c>(codes: impl IntoIterator<Item = &'c Text>) -> Option<Text> {
    let mut codes = codes.into_iter().map(|code| &**code).peekable();
    codes.peek()?;
    Some(shorten(digest(std::iter::once("all").chain(codes))))
}

fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Digest {
    let mut hash = Sha256::new();
    for part in parts {
        add(&mut hash, part.as_ref());
    }
    hash.finalize().into()
}

/// With its length, so that no two lists of parts give the same bytes.
fn add(hash: &mut Sha256, part: &[u8]) {
    hash.update((part.len() as u64).to_le_bytes());
    hash.update(part);
}

fn shorten(digest: Digest) -> Text {
    Text::of_digest(&digest[..CODE_BYTES])
}
