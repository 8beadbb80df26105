//! `privilege-granted`: the plan gives administrative rights, or trusts a new outside party.

mod conditions;
mod statements;
mod tokens;

use std::cell::LazyCell;
use std::collections::HashSet;

use super::exposure::accounts::Accounts;
use super::exposure::grants::{Entry, newly_granted};
use super::exposure::settings::{setting_grants, standing};
use super::exposure::{all_catalogued, denials, gravest_of_each_change, guards, leaves};
use super::{Context, Rule, Violation, iam_wildcard};
use crate::policy::catalogue::exposure::{ADMIN, DENY_STATEMENTS, LIMITS, POLICIES, PRIVILEGES};
use crate::value::{AttrPath, Value};
pub(super) use statements::has_powerful_actions;
pub(super) use tokens::takes_tokens;

const TRUST_POLICY: &str = "assume_role_policy";

pub static RULE: Rule = Rule {
    summary: "gives administrative rights, or trusts a new outside party",
    detail: "This covers owner and administrator roles, every action of a core service such as S3 on every resource, \
             reading every secret, a whole Vault mount or data catalogue, `cluster-admin` and `system:masters`, the \
             right to act as another identity or to grant rights, and privileged containers and those that share their \
             node's namespaces. A role, group or permission set of the plan that has such rights counts when it is \
             given to someone new. It covers trust in an AWS account or a Google domain that is new to the plan, and \
             OIDC trust with no subject or with a wildcard that spans projects or replaces a stricter subject. An \
             account is not new if an object of the plan lives in it or trusts it already; where the plan does not \
             show its own account, a role's trust is a notice. It also covers a limit that is lifted, such as a \
             permissions boundary, a Deny statement or the condition of a trust. A narrow role, a grant that its \
             holder had before and the first administrator of a new cluster, server or repository are no finding. What \
             `iam-wildcard` reports is not repeated.",
    remedy: "Grant a narrower role, or name the one identity, account or subject that needs it. If it is meant, add a \
             waiver that says why.",
    question: "Who gains rights through {}, and would narrower ones do?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let settings = standing(cx, &PRIVILEGES);
    let policies = all_catalogued(cx.plan, &POLICIES);
    let known_accounts = LazyCell::new(|| Accounts::of(cx.plan));
    let accounts = || &*known_accounts;
    let administrative = LazyCell::new(|| administrative_names(cx));
    let mut violations = newly_granted(cx, &policies, &settings, |change, entry, object| match entry {
        Entry::Policy(policy) => statements::grants(cx, change, policy, object, &accounts),
        Entry::Setting(setting) if setting.names_account => {
            let is_new = |name: &str| statements::is_new_account(name, &accounts) && accounts().own_is_known(change);
            setting_grants(cx, change, setting, object, &is_new)
        }
        Entry::Setting(setting) => setting_grants(cx, change, setting, object, &|name| administrative.contains(name)),
    });
    if !violations.is_empty() {
        let wildcards: HashSet<_> = iam_wildcard::check(cx).into_iter().map(|violation| violation.change).collect();
        // A role may gain both a wide policy and a new trusted party, and those are two grants.
        let is_about_trust = |violation: &Violation| violation.attribute == Some(AttrPath::attribute(TRUST_POLICY));
        violations.retain(|violation| is_about_trust(violation) || !wildcards.contains(&violation.change));
    }
    violations.extend(guards::lifted(cx, &LIMITS));
    violations.extend(denials::removed(cx, &DENY_STATEMENTS, "denying statement"));
    gravest_of_each_change(violations)
}

/// The names of the roles, groups and permission sets that have administrative rights and had them before. One that
/// gains them is a finding itself.
fn administrative_names(cx: &Context<'_, '_>) -> HashSet<String> {
    let mut settings = all_catalogued(cx.plan, &ADMIN);
    settings.extend(all_catalogued(cx.plan, &PRIVILEGES));
    let mut names = HashSet::new();
    for (change, setting) in settings.into_iter().filter(|(_, setting)| !setting.attached_by.is_empty()) {
        let grants = |side| !setting_grants(cx, change, setting, side, &|_| false).is_empty();
        if grants(change.before()) && grants(cx.best_known(change)) {
            let values = setting.attached_by.iter().flat_map(|dotted| leaves(change.before(), dotted));
            names.extend(values.filter_map(Value::as_str).map(str::to_owned));
        }
    }
    names
}
