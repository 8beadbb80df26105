//! The rules' own documentation, for `plangate rules` and for `docs/rules.md`.

use super::table::page::{BOLD, Page};
use super::{Options, defuse_log_commands};
use crate::policy::custom::CustomRule;
use crate::policy::rego::{Check, RULE_PREFIX};
use crate::policy::{Level, Policy, RuleId};
use crate::rules::{Rule, rule};
use crate::value;

pub fn list(policy: &Policy, options: Options) -> String {
    let row = |&id: &RuleId| [id.name().to_owned(), policy.level(id).name().to_owned(), rule(id).summary.to_owned()];
    let custom_row = |rule: &CustomRule| [rule.id.clone(), rule.level.name().to_owned(), inert(&rule.message)];
    let mut page = Page::new(options);
    page.table(["Rule", "Level", "Raised when the plan"], RuleId::ALL.iter().map(row).collect());
    page.gap();
    page.table(["Custom rule", "Level", "Message"], policy.custom.iter().map(custom_row).collect());
    if policy.rego.is_some() {
        let rego_row = |check: &Check| [inert(&check.id), check.level.name().to_owned(), check.name.clone()];
        page.gap();
        page.table(["Rego package", "Level", "Rule"], policy.rego_checks().map(rego_row).collect());
    }
    defuse_log_commands(page.finish())
}

pub fn explain(id: &str, policy: &Policy, options: Options) -> Option<String> {
    let (level, paragraphs) = match policy.built_in_rule(id) {
        Some(id) => {
            let Rule { summary, detail, remedy, .. } = rule(id);
            let paragraphs =
                vec![format!("Raised when the plan {summary}."), (*detail).to_owned(), format!("Fix: {remedy}")];
            (policy.level(id), paragraphs)
        }
        None if id.starts_with(RULE_PREFIX) => describe_package(id, policy)?,
        None => policy.custom.iter().find(|rule| rule.id == id).map(|rule| (rule.level, describe(rule)))?,
    };
    let mut page = Page::new(Options { width: options.width.or(Some(100)), ..options });
    page.paragraph(0, format_args!("{} ({})", page.paint(BOLD, id), level.name()));
    for paragraph in paragraphs {
        page.gap();
        page.paragraph(2, inert(&paragraph));
    }
    Some(defuse_log_commands(page.finish()))
}

/// With the highest level that it gives.
fn describe_package(id: &str, policy: &Policy) -> Option<(Level, Vec<String>)> {
    let checks = || policy.rego_checks().filter(|check| check.id == id);
    let paragraphs =
        checks().map(|check| format!("Each result of `{}` is a finding at level {}.", check.name, check.level.name()));
    Some((checks().map(|check| check.level).max()?, paragraphs.collect()))
}

fn describe(rule: &CustomRule) -> Vec<String> {
    let named_types = Vec::from_iter(rule.types()).join(", ");
    let types = if named_types.is_empty() { "every type" } else { &named_types };
    let actions = Vec::from_iter(rule.actions()).join(", ");
    let paragraphs = [
        rule.message.clone(),
        format!("A custom rule at {}, for {types} on {actions}.", rule.origin),
        format!("Raised when: {}", rule.when.text()),
        format!("Level when that depends on a value known only after apply: {}.", rule.level_when_undecided().name()),
    ];
    paragraphs.into_iter().chain(rule.fix.iter().map(|fix| format!("Fix: {fix}"))).collect()
}

/// A policy's own words, on one line and without control characters.
fn inert(text: &str) -> String {
    value::inert(Vec::from_iter(text.lines().map(str::trim)).join(" ").trim())
}

pub fn markdown(policy: &Policy) -> String {
    let mut text = String::from("| Rule | Default | Raised when the plan... |\n|---|---|---|\n");
    for &id in RuleId::ALL {
        text += &format!("| [`{0}`](#{0}) | {1} | {2} |\n", id.name(), policy.level(id).name(), rule(id).summary);
    }
    for &id in RuleId::ALL {
        let rule = rule(id);
        text +=
            &format!("\n## {}\n\nThe plan {}. {}\n\n**Fix:** {}\n", id.name(), rule.summary, rule.detail, rule.remedy);
    }
    text
}
