//! The statements of an AWS policy that give a whole service, let their holder gain rights, or let a new account in.

use std::cell::LazyCell;

use super::conditions::EarlierConditions;
use super::{TRUST_POLICY, tokens};
use crate::plan::Change;
use crate::policy::Level;
use crate::policy::catalogue::exposure::{Governs, PolicyAttribute, Vocabulary};
use crate::rules::exposure::accounts::{Accounts, account_in};
use crate::rules::exposure::grants::Grant;
use crate::rules::exposure::statements::{Statement, each_policy, is_everything};
use crate::rules::exposure::{path, vocabulary};
use crate::rules::public_access::policies::is_public;
use crate::rules::{Context, iam_wildcard};
use crate::value::{Value, code};

/// Finding the accounts opens the whole plan, so it waits until a policy names one.
type LazyAccounts<'f, 'k> = &'f dyn Fn() -> &'k Accounts;

const PASS_ROLE: &str = "iam:PassRole";

pub fn grants(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    policy: &'static PolicyAttribute,
    object: &Value<'_>,
    accounts: LazyAccounts<'_, '_>,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    let Some(words) = vocabulary(change) else { return grants };
    let earlier_conditions = LazyCell::new(|| EarlierConditions::of(change.before(), policy, words));
    let earlier_subjects = LazyCell::new(|| tokens::earlier_subjects(change.before(), policy));
    let is_narrowed = LazyCell::new(|| is_public(change.before(), policy, words) && !is_public(object, policy, words));
    each_policy(object, &policy.path, |statements| {
        for statement in statements.iter().filter(|statement| statement.allows) {
            match policy.governs {
                Governs::Identity => {
                    grants.extend(escalations(cx, policy, statement, words));
                    grants.extend(whole_services(cx, policy, statement, words));
                }
                Governs::Resource => {
                    // Naming an account where everyone was let in only takes access away.
                    if !*is_narrowed {
                        grants.extend(new_accounts(cx, change, policy, statement, accounts));
                    }
                    grants.extend(earlier_conditions.lost_in(cx, statement));
                    if tokens::is_trust_in_tokens(statement, words) {
                        grants.extend(tokens::loose_trust(cx, policy, statement, &earlier_subjects));
                    }
                }
            }
        }
    });
    grants
}

pub fn is_new_account(principal: &str, accounts: LazyAccounts<'_, '_>) -> bool {
    account_in(principal).is_some() && accounts().is_new(principal)
}

fn new_accounts(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    policy: &'static PolicyAttribute,
    statement: &Statement<'_>,
    accounts: LazyAccounts<'_, '_>,
) -> Vec<Grant> {
    if statement.conditions.iter().any(|condition| condition.pins_organization()) {
        return Vec::new();
    }
    let at = path(&policy.path);
    let mut grants = Vec::new();
    for principal in statement.principals_of(&["AWS"]) {
        let Some(name) = principal.as_str().filter(|name| is_new_account(name, accounts)) else { continue };
        let (level, caveat) = if accounts().own_is_known(change) {
            (Level::Block, "which is in an account that nothing else in the plan belongs to or trusts")
        } else if policy.path == TRUST_POLICY {
            (Level::Notice, "and the plan does not show whether that is in its own account")
        } else {
            continue;
        };
        let sentence = format!("{} lets in {}, {caveat}.", cx.name(&at), cx.show(&at, principal));
        grants.push(Grant { holder: Some(name.to_owned()), level, ..Grant::new("account", &policy.path, sentence) });
    }
    grants
}

/// Whether the statement is, or on every resource would be, a finding of this rule.
pub fn has_powerful_actions(statement: &Statement<'_>, words: &Vocabulary) -> bool {
    let whole_services = words.core_services.iter().map(|service| format!("{service}:*"));
    let mut powerful = whole_services.chain(words.escalating_actions.iter().cloned());
    powerful.any(|action| statement.names_action(&action))
}

fn escalations(
    cx: &Context<'_, '_>,
    policy: &'static PolicyAttribute,
    statement: &Statement<'_>,
    words: &'static Vocabulary,
) -> Vec<Grant> {
    if !is_on_every_identity(statement, words) || statement.actions.is_inverted {
        return Vec::new();
    }
    // Passing a role to one service is how that service is set up.
    let is_tied_to_service = statement.conditions.iter().any(|condition| !condition.required_values().is_empty());
    let has_wide_actions = iam_wildcard::has_wide_actions(statement, words);
    let mut grants = Vec::new();
    for action in &words.escalating_actions {
        let is_routine = action == PASS_ROLE && is_tied_to_service && !has_wide_actions;
        if statement.names_action(action) && !is_routine {
            let name = cx.name(&path(&policy.path));
            let sentence = format!("{name} allows {} on every identity, which leads to their rights.", code(action));
            grants.push(Grant { holder: Some(action.clone()), ..Grant::new("escalation", &policy.path, sentence) });
        }
    }
    grants
}

fn whole_services(
    cx: &Context<'_, '_>,
    policy: &'static PolicyAttribute,
    statement: &Statement<'_>,
    words: &'static Vocabulary,
) -> Vec<Grant> {
    let is_conditional = statement.conditions.iter().any(|condition| !condition.required_values().is_empty());
    if statement.actions.is_inverted || statement.resources.is_inverted || is_conditional {
        return Vec::new();
    }
    let mut grants: Vec<Grant> = Vec::new();
    let every_action = words.core_services.iter().map(|service| format!("{service}:*"));
    for action in every_action.chain(words.secret_actions.iter().cloned()) {
        let service = action.split(':').next().unwrap_or_default();
        if statement.names_action(&action)
            && statement.resources.texts().any(|resource| is_all_of(service, resource))
            && !grants.iter().any(|grant| grant.holder.as_deref() == Some(service))
        {
            let sentence = format!("{} allows {} on every resource.", cx.name(&path(&policy.path)), code(&action));
            // A whole service includes the reading of its secrets, so to keep only that is no new grant.
            let rank = usize::from(action.ends_with('*'));
            grants.push(Grant { holder: Some(service.into()), rank, ..Grant::new("service", &policy.path, sentence) });
        }
    }
    grants
}

fn is_all_of(service: &str, resource: &str) -> bool {
    let infix = format!(":{service}:");
    is_everything(&resource.replacen(&infix, ":", 1)) || resource.contains(&infix) && resource.ends_with(":secret:*")
}

fn is_on_every_identity(statement: &Statement<'_>, words: &Vocabulary) -> bool {
    let is_all_of_a_kind = |resource: &str| {
        let ends_widely =
            [":*", ":role/*", ":user/*", ":group/*", ":policy/*"].iter().any(|end| resource.ends_with(end));
        resource.contains(":iam:") && ends_widely
    };
    let is_narrowed = statement.conditions.iter().any(|condition| condition.narrows_resources(words));
    statement.is_on_everything(words)
        || !is_narrowed && !statement.resources.is_inverted && statement.resources.texts().any(is_all_of_a_kind)
}
