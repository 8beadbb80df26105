//! Whether some value of a policy's unknown parts would make it a finding of another rule.

use crate::policy::catalogue::exposure::{Governs, PolicyAttribute, Vocabulary};
use crate::rules::exposure::conditions::Condition;
use crate::rules::exposure::grants::{MOST_COMPARED, Rights};
use crate::rules::exposure::statements::{Selection, Statement, each_policy};
use crate::rules::iam_wildcard::has_wide_actions;
use crate::rules::privilege_granted::{has_powerful_actions, takes_tokens};
use crate::rules::public_access::policies::{audience, denies_outsiders, is_public};
use crate::value::Value;

/// What else decides whether a statement of a resource or trust policy is a finding.
struct Surroundings<'f> {
    existed: bool,
    was_public: bool,
    /// What is denied to all but a known few.
    denied_to_outsiders: Vec<&'f Rights>,
    /// One of those statements has an unknown part.
    has_unsure_denial: bool,
}

/// `before` is the object as it stands today, if there is one.
pub fn is_undecided(
    before: Option<&Value<'_>>,
    after: &Value<'_>,
    policy: &PolicyAttribute,
    words: &Vocabulary,
) -> bool {
    let was_public = before.is_some_and(|before| is_public(before, policy, words));
    let mut is_undecided = false;
    each_policy(after, &policy.path, |statements| {
        let denials = || statements.iter().filter(|statement| denies_outsiders(statement, words));
        let denied: Vec<_> = denials().take(MOST_COMPARED).map(Statement::rights).collect();
        let around = Surroundings {
            existed: before.is_some(),
            was_public,
            denied_to_outsiders: denied.iter().collect(),
            has_unsure_denial: denials().any(has_unknown_reach),
        };
        is_undecided |= statements.iter().any(|statement| match policy.governs {
            _ if !statement.allows => !statement.denies,
            Governs::Identity => may_give_much(statement, words),
            Governs::Resource => may_let_others_in(statement, &around, words),
        });
    });
    is_undecided
}

fn has_unknown(selection: &Selection<'_>) -> bool {
    selection.patterns.iter().any(Value::is_unknown)
}

fn has_unknown_reach(statement: &Statement<'_>) -> bool {
    has_unknown(&statement.actions)
        || has_unknown(&statement.resources)
        || statement.conditions.iter().any(Condition::may_admit_anyone)
}

fn may_give_much(statement: &Statement<'_>, words: &Vocabulary) -> bool {
    let is_powerful = has_wide_actions(statement, words) || has_powerful_actions(statement, words);
    has_unknown(&statement.actions) || is_powerful && has_unknown_reach(statement)
}

fn may_let_others_in(statement: &Statement<'_>, around: &Surroundings<'_>, words: &Vocabulary) -> bool {
    let sure_conditions = || statement.conditions.iter().filter(|condition| !condition.may_admit_anyone());
    let has_unsure_condition = sure_conditions().count() < statement.conditions.len();
    // A service cannot turn out to be everyone, and any other principal may be an outside account.
    let has_unknown_caller = statement.principals.iter().any(|(kind, name)| name.is_unknown() && *kind != "Service");
    if has_unknown_caller && !sure_conditions().any(Condition::pins_organization) {
        return true;
    }
    let may_take_any_token = has_unknown(&statement.actions) || takes_tokens(statement) && has_unsure_condition;
    if statement.has_federated_principal() && may_take_any_token {
        return true;
    }
    if sure_conditions().any(|condition| condition.admits_few(words)) {
        return false;
    }
    // An unknown condition may be one that lets in everyone, or that a named caller no longer has to meet.
    let is_open = statement.names_everyone() || statement.has_not_principal;
    let is_public = audience(statement, words).is_some();
    if statement.has_undecided_condition() && (is_public || around.existed) {
        return true;
    }
    if !is_public {
        return has_unsure_condition && is_open;
    }
    // `public-access` gives an unknown pattern the benefit of the doubt when it compares it with another.
    let is_denied_to_outsiders = statement.rights().are_within(&around.denied_to_outsiders);
    has_unknown(&statement.actions)
        || is_denied_to_outsiders && around.has_unsure_denial
        || (is_denied_to_outsiders || around.was_public) && has_unknown(&statement.resources)
}
