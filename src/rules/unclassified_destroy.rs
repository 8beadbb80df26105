//! `unclassified-destroy`: the plan destroys something about which nothing is known.

use super::violation::Snippet;
use super::{Context, Rule, Violation};
use crate::plan::Change;
use crate::policy::catalogue::has_recovery_attribute;
use crate::policy::type_as_written;
use crate::value::code;

pub static RULE: Rule = Rule {
    summary: "deletes or replaces an object of a type that neither the catalogue nor the policy classifies",
    detail: "Such an object may hold data or carry traffic, so it does not pass unseen. The finding gives the lines \
             that classify its type. Where its attributes suggest data, `stateful-delete` or `stateful-replace` is \
             raised instead.",
    remedy: "Find out what destroying it costs, and say so in a `[[classify]]` entry of the policy.",
    question: "What does {} hold, and what depends on it?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let destroyed = cx.plan.changed().filter(|change| change.action.destroys());
    let unclassified = destroyed.filter(|change| cx.class_of(change).is_none());
    let without_hint = unclassified.filter(|change| has_recovery_attribute(change.before()).is_none());
    without_hint.map(|change| violation(cx, change)).collect()
}

fn violation(cx: &Context<'_, '_>, change: &Change<'_>) -> Violation {
    let type_name = change.type_name();
    let message = format!(
        "{} Nothing is known about the type {}, so it may hold data or carry traffic.",
        cx.destruction(change),
        code(type_name)
    );
    let fix = "Find out what destroying it costs, and add these lines to plangate.toml with the class that fits.";
    Violation::on(change, message).fix(fix).snippet(policy_entry(type_name))
}

fn policy_entry(type_name: &str) -> Snippet {
    vec![
        "[[classify]]".to_owned(),
        format!("types = [{}]", toml::Value::from(type_as_written(type_name))),
        r#"class = "harmless" # or "disruptive" for an outage, or "stateful" for lost data"#.to_owned(),
    ]
}
