//! Runs a policy's own rules.

use super::{Context, Violation};
use crate::plan::Change;
use crate::policy::Level;
use crate::policy::condition::{Answer, with_deep_stack};
use crate::policy::custom::CustomRule;
use crate::value::{AttrPath, code, listed, one_line};

/// The violations of each custom rule, under its id and with its level. An error fails the review.
pub fn check<'r>(cx: &Context<'r, '_>) -> Result<Vec<(&'r str, Level, Violation)>, String> {
    let rules: Vec<_> = cx.policy.custom.iter().filter(|rule| rule.level != Level::Off).collect();
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let changes: Vec<_> = cx.plan.changes.iter().filter(|change| change.does_something()).collect();
    let raised = with_deep_stack(|| raised(&rules, &changes)).map_err(|error| format!("a custom rule failed: {error}"));
    let violation = |(rule, change, unknown): Raised<'r, '_>| {
        let Some(first) = unknown.first() else {
            let fix = rule.fix.as_deref().map_or_else(|| default_fix(rule), one_line);
            return (rule.id.as_str(), rule.level, Violation::on(change, one_line(&rule.message)).fix(fix));
        };
        let name = |path: &AttrPath| if path.0.is_empty() { code("after") } else { cx.name(path) };
        let message = format!(
            "Undecided: the rule depends on {}, known only after apply. {}",
            listed(unknown.iter().map(name)),
            one_line(&rule.message)
        );
        let fix = "Make the value known at plan time, or apply what it depends on first.";
        (rule.id.as_str(), rule.level_when_undecided(), Violation::on(change, message).fix(fix).at(first.clone()))
    };
    Ok(raised??.into_iter().map(violation).collect())
}

/// A rule that is not false for a change, with the unknown attributes that leave it undecided, if it is.
type Raised<'r, 'a> = (&'r CustomRule, &'r Change<'a>, Vec<AttrPath>);

fn raised<'r, 'a>(rules: &[&'r CustomRule], changes: &[&'r Change<'a>]) -> Result<Vec<Raised<'r, 'a>>, String> {
    let mut raised = Vec::new();
    for &rule in rules {
        for &change in changes.iter().filter(|change| rule.applies_to(change)) {
            match rule.when.answer(change) {
                Ok(Answer::Known(false)) => {}
                Ok(Answer::Known(true)) => raised.push((rule, change, Vec::new())),
                Ok(Answer::Undecided(unknown)) => raised.push((rule, change, unknown)),
                Err(why) => {
                    let (id, address) = (code(&rule.id), code(&change.address));
                    return Err(format!("the rule {id} ({}) cannot be evaluated on {address}: {why}", rule.origin));
                }
            }
        }
    }
    Ok(raised)
}

fn default_fix(rule: &CustomRule) -> String {
    format!("Change the configuration so that the rule at {} no longer holds.", code(&rule.origin))
}
