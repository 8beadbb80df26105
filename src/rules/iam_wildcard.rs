//! `iam-wildcard`: the plan newly grants everything on everything.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::exposure::grants::{Entry, Grant, newly_granted};
use super::exposure::settings::setting_grants;
use super::exposure::statements::{Statement, each_policy, is_everything};
use super::exposure::{all_catalogued, path, vocabulary};
use super::{Context, Rule, Violation};
use crate::plan::Change;
use crate::policy::catalogue::exposure::{ADMIN, Governs, POLICIES, PolicyAttribute, Vocabulary};
use crate::value::Value;

pub static RULE: Rule = Rule {
    summary: "newly grants everything on everything",
    detail: "This covers policies that allow `*`, or all but a `NotAction` list, on every resource; custom roles with \
             `*`; `AdministratorAccess` and any such policy of the plan when it is attached; and the owner and editor \
             roles on a whole project, subscription or more. The right to edit every permission counts too, since it \
             leads to all the others. A wildcard within one other service, on named resources or in a Deny is no \
             finding, nor is a grant that its holder had already.",
    remedy: "List the actions and resources that are needed, or use a narrower role or scope.",
    question: "Which actions and resources does {} really need?",
    check: Some(check),
};

/// How much a statement allows, from the least to the most.
#[derive(Clone, Copy)]
enum Breadth {
    Permissions,
    AllButSome,
    All,
}

pub(super) fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let settings = all_catalogued(cx.plan, &ADMIN);
    let mut policies = all_catalogued(cx.plan, &POLICIES);
    policies.retain(|(_, policy)| policy.governs == Governs::Identity);
    let attachable = LazyCell::new(|| standing_wildcards(cx, &policies));
    newly_granted(cx, &policies, &settings, |change, entry, object| match entry {
        Entry::Setting(setting) => setting_grants(cx, change, setting, object, &|name| attachable.contains(name)),
        Entry::Policy(policy) => wildcard_grants(cx, change, policy, object),
    })
}

/// The names of the policies that allow everything and did so before. One that starts to is a finding itself.
fn standing_wildcards<'a>(
    cx: &Context<'_, 'a>,
    policies: &[(&Change<'a>, &'static PolicyAttribute)],
) -> HashSet<String> {
    let mut names = HashSet::new();
    for &(change, policy) in policies {
        let Some(name_attribute) = &policy.attached_by else { continue };
        let Some(name) = change.before().get(name_attribute).as_str() else { continue };
        let allows_all = |side| !wildcard_grants(cx, change, policy, side).is_empty();
        if allows_all(change.before()) && allows_all(cx.best_known(change)) {
            names.insert(name.to_owned());
        }
    }
    names
}

fn wildcard_grants(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    policy: &'static PolicyAttribute,
    object: &Value<'_>,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    let Some(words) = vocabulary(change) else { return grants };
    each_policy(object, &policy.path, |statements| {
        for statement in statements.iter().filter(|statement| statement.allows && statement.is_on_everything(words)) {
            let Some(breadth) = breadth_of_actions(statement, words) else { continue };
            let actions = statement.actions.shown(cx, &policy.path);
            let (what, note) = match breadth {
                Breadth::All => ("every action".into(), ""),
                Breadth::AllButSome => (format!("every action but {actions}"), ""),
                Breadth::Permissions => (actions, ", with which its holder can grant itself anything"),
            };
            let mut resources = "every resource".to_owned();
            if statement.resources.is_inverted {
                resources += &format!(" but {}", statement.resources.shown(cx, &policy.path));
            }
            let name = cx.name(&path(&policy.path));
            let sentence = format!("{name} allows {what} on {resources}{note}.");
            grants.push(Grant { rank: breadth as usize, ..Grant::new("policy", &policy.path, sentence) });
        }
    });
    grants
}

/// Whether the statement is, or on every resource would be, a finding of this rule.
pub(super) fn has_wide_actions(statement: &Statement<'_>, words: &Vocabulary) -> bool {
    breadth_of_actions(statement, words).is_some()
}

fn breadth_of_actions(statement: &Statement<'_>, words: &Vocabulary) -> Option<Breadth> {
    let actions = &statement.actions;
    let is_admin = |pattern: &str| words.admin_actions.iter().any(|admin| admin.eq_ignore_ascii_case(pattern));
    let names_everything = actions.texts().any(is_everything);
    if actions.is_inverted {
        (!names_everything).then_some(Breadth::AllButSome)
    } else if names_everything {
        Some(Breadth::All)
    } else {
        actions.texts().any(is_admin).then_some(Breadth::Permissions)
    }
}
