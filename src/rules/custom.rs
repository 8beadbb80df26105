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
    let evaluated = with_deep_stack(|| raised(&rules, &changes));
    let raised = evaluated.map_err(|error| format!("a custom rule failed: {error}"))??;
    Ok(raised.iter().map(|raised| (raised.rule.id.as_str(), raised.level(), raised.violation(cx))).collect())
}

/// A rule that is not false for a change.
struct Raised<'r, 'a> {
    rule: &'r CustomRule,
    change: &'r Change<'a>,
    /// The attributes that leave it undecided. Empty if it is true.
    unknown: Vec<AttrPath>,
}

impl Raised<'_, '_> {
    fn level(&self) -> Level {
        if self.unknown.is_empty() { self.rule.level } else { self.rule.level_when_undecided() }
    }

    fn violation(&self, cx: &Context<'_, '_>) -> Violation {
        let message = one_line(&self.rule.message);
        let Some(first) = self.unknown.first() else {
            let fix = self.rule.fix.as_deref().map_or_else(|| default_fix(self.rule), one_line);
            return Violation::on(self.change, message).fix(fix);
        };
        let names =
            listed(self.unknown.iter().map(|path| if path.0.is_empty() { code("after") } else { cx.name(path) }));
        let message = format!("Undecided: the rule depends on {names}, known only after apply. {message}");
        let fix = "Make the value known at plan time, or apply what it depends on first.";
        Violation::on(self.change, message).fix(fix).at(first.clone())
    }
}

fn raised<'r, 'a>(rules: &[&'r CustomRule], changes: &[&'r Change<'a>]) -> Result<Vec<Raised<'r, 'a>>, String> {
    let mut raised = Vec::new();
    for &rule in rules {
        for &change in changes.iter().filter(|change| rule.applies_to(change)) {
            match rule.when.answer(change) {
                Ok(Answer::Known(false)) => {}
                Ok(Answer::Known(true)) => raised.push(Raised { rule, change, unknown: Vec::new() }),
                Ok(Answer::Undecided(unknown)) => raised.push(Raised { rule, change, unknown }),
                Err(why) => {
                    let id = code(&rule.id);
                    let address = code(&change.address);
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
