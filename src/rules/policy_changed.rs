//! `policy-changed`: the pull request brings a policy other than the one that judges it.

use super::{Rule, Violation};
use crate::policy::Level;
use crate::policy::compare::{Amendment, Effect};
use crate::value::{counted, one_line};

const MOST_NAMED: usize = 12;

pub static RULE: Rule = Rule {
    summary: "comes with a policy that differs from the one at `--policy-ref`; a notice if it is no looser",
    detail: "The edit has no effect on this review, but it counts for every pull request once it is merged. A lowered \
             rule, a new waiver or approver and a dropped protection are looser, and so is whatever cannot be shown to \
             be stricter, such as an edited condition. A branch that is only behind its base raises nothing.",
    remedy: "Check that the policy is meant to let more through from now on.",
    question: "Why does the policy need this edit, and who owns the gate and agrees?",
    check: None,
};

/// What the pull request does to the policy.
pub enum Proposal {
    Amends(Vec<Amendment>),
    /// Its policy cannot be loaded, for this reason.
    Breaks(String),
}

impl Proposal {
    /// Differs between any two proposals, also where the message does not.
    pub fn in_full(&self) -> Vec<&str> {
        match self {
            Self::Amends(amendments) => amendments.iter().flat_map(|found| [&*found.words, &*found.written]).collect(),
            Self::Breaks(error) => vec![error],
        }
    }
}

pub fn check(proposal: &Proposal) -> Option<Violation> {
    match proposal {
        Proposal::Amends(amendments) => amended(amendments),
        Proposal::Breaks(error) => {
            let message = format!(
                "This pull request's policy cannot be loaded, so every check fails once it is merged: {}",
                one_line(error)
            );
            Some(Violation::plan_wide(message).fix("Run `plangate policy validate`, and mend what it lists."))
        }
    }
}

fn amended(amendments: &[Amendment]) -> Option<Violation> {
    let is_looser = amendments.first()?.effect == Effect::Looser;
    let mut sentences = vec![format!("This pull request {} the policy.", if is_looser { "loosens" } else { "edits" })];
    sentences.extend(amendments.iter().take(MOST_NAMED).map(|amendment| format!("It {}.", amendment.words)));
    if amendments.len() > MOST_NAMED {
        sentences.push(format!("It makes {}.", counted(amendments.len() - MOST_NAMED, "more edit")));
    }
    sentences.push("That counts once it is merged, and not for this review.".to_owned());
    let violation = Violation::plan_wide(sentences.join(" "));
    Some(if is_looser { violation } else { violation.at_most(Level::Notice).fix("") })
}
