//! The statements of a resource or trust policy that let anyone in.

use crate::plan::Change;
use crate::policy::Level;
use crate::policy::catalogue::exposure::{PolicyAttribute, Vocabulary};
use crate::rules::Context;
use crate::rules::exposure::grants::{Grant, MOST_COMPARED};
use crate::rules::exposure::statements::{Statement, each_policy};
use crate::rules::exposure::{path, vocabulary};
use crate::value::{Value, code};

pub fn public_grants(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    policy: &'static PolicyAttribute,
    object: &Value<'_>,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    let Some(words) = vocabulary(change).filter(|_| !policy.unless.any_holds(object)) else { return grants };
    each_policy(object, &policy.path, |statements| {
        let denials = statements.iter().filter(|statement| denies_outsiders(statement, words));
        let denied: Vec<_> = denials.take(MOST_COMPARED).map(Statement::rights).collect();
        let denied: Vec<_> = denied.iter().collect();
        for statement in statements.iter().filter(|statement| statement.allows && !statement.has_undecided_condition())
        {
            let Some((who, rank)) = audience(statement, words) else { continue };
            let rights = statement.rights();
            if rights.are_within(&denied) {
                continue;
            }
            let actions = statement.actions.shown(cx, &policy.path);
            let what = if statement.actions.is_inverted { format!("every action but {actions}") } else { actions };
            let caveat =
                if statement.conditions.is_empty() { "" } else { ", and its conditions do not limit who calls" };
            let sentence = format!("{} allows {what} to {who}{caveat}.", cx.name(&path(&policy.path)));
            let level = policy.at_most.unwrap_or(Level::Block);
            grants.push(Grant { rights, rank, level, ..Grant::new("policy", &policy.path, sentence) });
        }
    });
    grants
}

pub fn is_public(object: &Value<'_>, policy: &PolicyAttribute, words: &Vocabulary) -> bool {
    let mut is_public = false;
    each_policy(object, &policy.path, |statements| {
        is_public |= statements.iter().any(|statement| statement.allows && audience(statement, words).is_some());
    });
    is_public
}

/// Whom an Allow lets in and how wide that is, unless they are a known few.
pub fn audience(statement: &Statement<'_>, words: &Vocabulary) -> Option<(String, usize)> {
    if statement.conditions.iter().any(|condition| condition.admits_few(words)) {
        return None;
    }
    if statement.names_everyone() {
        return Some(("anyone".into(), 1));
    }
    if statement.has_not_principal {
        return Some(("anyone but those under `NotPrincipal`".into(), 1));
    }
    let mut issuers = words.open_issuers.iter().filter(|issuer| trusts_issuer(statement, issuer));
    let issuer =
        issuers.find(|issuer| !statement.conditions.iter().any(|condition| condition.pins_claim_of(issuer)))?;
    Some((format!("anyone with a token from {}", code(issuer)), 0))
}

/// The ARN of a new identity provider is unknown, but the statement's conditions name its issuer too.
fn trusts_issuer(statement: &Statement<'_>, issuer: &str) -> bool {
    let mut providers = statement.principals_of(&["Federated"]).filter_map(Value::as_str);
    let mut claims = statement.conditions.iter().filter_map(|condition| condition.claim());
    providers.any(|name| name.rsplit('/').next() == Some(issuer)) || claims.any(|(owner, _)| owner == issuer)
}

/// Whether a statement denies its actions to all but a known few, which makes an open Allow beside it private.
pub fn denies_outsiders(statement: &Statement<'_>, words: &Vocabulary) -> bool {
    statement.denies
        && (statement.names_everyone() || statement.has_not_principal)
        && !statement.actions.is_inverted
        && !statement.resources.is_inverted
        && statement.conditions.iter().all(|condition| condition.spares_few(words))
}
