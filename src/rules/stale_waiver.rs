//! `stale-waiver`: a waiver that has expired, or that no plan of the run needs.

use jiff::civil::Date;

use super::{Rule, Violation};
use crate::policy::Waiver;
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "matches nothing that a waiver names, or the waiver has expired",
    detail: "A forgotten waiver lets the next, unrelated, change through. A waiver whose `plans` name none of this \
             run's plans belongs to another pipeline and is left alone.",
    remedy: "Remove the waiver from the policy.",
    question: "Can the waiver that no longer applies be removed?",
    check: None,
};

/// `named_a_finding` says whether the waiver matched anything, expired or not.
pub fn check(waiver: &Waiver, named_a_finding: bool, today: Date) -> Option<Violation> {
    let subject = waiver.address.as_ref().map(|address| format!(" for {}", code(address))).unwrap_or_default();
    let waiver_at = format!("The waiver of {}{subject} at {}", code(&waiver.rule), code(&waiver.origin));
    match waiver.expires.filter(|_| waiver.has_expired(today)) {
        Some(last_day) => Some(
            Violation::plan_wide(format!("{waiver_at} expired on {last_day}."))
                .fix("Remove it, or renew it if its reason still holds."),
        ),
        None if named_a_finding => None,
        None if waiver.fingerprint.is_some() => {
            Some(Violation::plan_wide(format!("{waiver_at} matches nothing: no such change has its fingerprint.")))
        }
        None => Some(Violation::plan_wide(format!("{waiver_at} matches nothing."))),
    }
}
