//! `mock-outputs`: the plan was made with Terragrunt's stand-ins for the outputs of another unit.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Rule, Violation};
use crate::config::terragrunt::MockedInput;
use crate::plan::{Plan, Raw};
use crate::value::{Value, code, listed};

pub static RULE: Rule = Rule {
    summary: "was made with a value from a Terragrunt dependency's `mock_outputs`",
    detail: "Applying the saved plan would use the made-up value, and a fresh plan will differ from the reviewed one. \
             The rule needs the unit's `terragrunt.hcl`, so run `check` in the folder where Terragrunt ran. It compares \
             the strings in each mock with the inputs that read that output. A value that the state already holds is \
             taken to be real.",
    remedy: "Apply the dependency first, and then plan and review this unit again. Do not apply this plan.",
    question: "Will {} be planned and reviewed again once its dependency is applied?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    if !cx.plan.has_changes() {
        return Vec::new();
    }
    let mut variables: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for input in cx.intent.mocked_inputs.iter().filter(|input| got_the_mock(cx.plan, input)) {
        variables.entry(&input.dependency).or_default().insert(&input.variable);
    }
    variables.iter().map(|(dependency, variables)| violation(dependency, variables)).collect()
}

fn violation(dependency: &str, variables: &BTreeSet<&str>) -> Violation {
    Violation::plan_wide(format!(
        "The plan was made with the `mock_outputs` of the dependency {} in {}, so it holds made-up values.",
        code(dependency),
        listed(variables.iter().map(|name| code(format!("var.{name}"))))
    ))
}

fn got_the_mock(plan: &Plan<'_>, input: &MockedInput) -> bool {
    let Some(value) = plan.variable(&input.variable).map(Raw::open) else { return false };
    let is_in_state =
        |text: &str| plan.state.managed().filter_map(|object| object.values).any(|stored| has_word(stored.get(), text));
    input.texts.iter().any(|text| holds(&value, text) && !is_in_state(text))
}

fn holds(value: &Value<'_>, text: &str) -> bool {
    value.as_str().is_some_and(|found| has_word(found, text)) || value.children().any(|child| holds(child, text))
}

/// The mock `vpc-0` is not in the real `vpc-0a1b`.
fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + word.len()..];
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    })
}
