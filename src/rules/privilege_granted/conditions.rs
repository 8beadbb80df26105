//! Callers that a policy let in under a condition, such as an external id or a source, and now lets in without it.

use std::collections::{BTreeSet, HashMap};

use super::TRUST_POLICY;
use crate::policy::catalogue::exposure::{PolicyAttribute, Vocabulary};
use crate::rules::Context;
use crate::rules::exposure::conditions::Condition;
use crate::rules::exposure::grants::{Grant, MOST_COMPARED};
use crate::rules::exposure::path;
use crate::rules::exposure::statements::{Statement, each_policy};
use crate::value::{Value, hash_of};

const ASSUME_ROLE: &str = "sts:AssumeRole";
const MOST_KEYS: usize = 32;

/// The keys of the conditions that hold one caller back.
type Keys = BTreeSet<String>;

/// A principal, with the hash of the actions that a statement gives it.
#[derive(PartialEq, Eq, Hash)]
struct Access {
    principal: String,
    actions: u64,
}

/// The conditions of each statement that gave an access before the plan.
pub struct EarlierConditions {
    policy: &'static PolicyAttribute,
    words: &'static Vocabulary,
    by_access: HashMap<Access, Vec<Keys>>,
}

impl EarlierConditions {
    pub fn of(before: &Value<'_>, policy: &'static PolicyAttribute, words: &'static Vocabulary) -> Self {
        let mut earlier = Self { policy, words, by_access: HashMap::new() };
        each_policy(before, &policy.path, |statements| {
            for statement in statements.iter().filter(|statement| statement.allows) {
                for (_, access, keys) in earlier.accesses(statement) {
                    earlier.by_access.entry(access).or_default().push(keys);
                }
            }
        });
        earlier
    }

    pub fn lost_in(&self, cx: &Context<'_, '_>, statement: &Statement<'_>) -> Vec<Grant> {
        let at = path(&self.policy.path);
        let mut grants = Vec::new();
        for (principal, access, keys) in self.accesses(statement) {
            let Some(earlier) = self.by_access.get(&access) else { continue };
            if earlier.iter().take(MOST_COMPARED).all(|old| old.len() > keys.len() && old.is_superset(&keys)) {
                let sentence =
                    format!("{} lets in {} without a former condition.", cx.name(&at), cx.show(&at, principal));
                let grant = Grant::new("unconditional", &self.policy.path, sentence);
                grants.push(Grant { holder: Some(access.principal), ..grant });
            }
        }
        grants
    }

    fn accesses<'v>(&self, statement: &Statement<'v>) -> Vec<(&'v Value<'v>, Access, Keys)> {
        let is_trust = self.policy.path == TRUST_POLICY;
        let assumes_role = || statement.names_action(ASSUME_ROLE);
        // What is open to everyone is left to `public-access`.
        if statement.names_everyone() || statement.has_undecided_condition() || is_trust && !assumes_role() {
            return Vec::new();
        }
        let actions: BTreeSet<_> = statement.actions.texts().filter(|_| !is_trust).collect();
        let actions = hash_of(&actions);
        let every_key: Keys = statement.conditions.iter().take(MOST_KEYS).map(Condition::lower_case_key).collect();
        // Elsewhere any one condition that ties the caller down is enough, and others are no barrier.
        let is_tied = statement.conditions.iter().any(|condition| condition.admits_few(self.words));
        let tie: Keys = is_tied.then(|| "caller".to_owned()).into_iter().collect();
        let mut accesses = Vec::new();
        for (kind, principal) in statement.principals.iter().filter(|(kind, _)| ["AWS", "Service"].contains(kind)) {
            let Some(name) = principal.as_str() else { continue };
            let keys = if is_trust && *kind == "AWS" { &every_key } else { &tie };
            accesses.push((*principal, Access { principal: name.to_owned(), actions }, keys.clone()));
        }
        accesses
    }
}
