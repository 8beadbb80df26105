//! `privilege-granted`: the plan gives administrative rights, or trusts a new outside party.

mod statements;
mod tokens;

use std::cell::LazyCell;
use std::collections::HashSet;

use super::exposure::accounts::Accounts;
use super::exposure::grants::{Entry, newly_granted};
use super::exposure::settings::setting_grants;
use super::exposure::subject::{self, Name};
use super::exposure::{catalogued, denials, gravest_of_each_change, guards};
use super::{Context, Rule, Violation, iam_wildcard};
use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::exposure::{DENY_STATEMENTS, LIMITS, POLICIES, PRIVILEGES, Setting};
use crate::value::AttrPath;

const TRUST_POLICY: &str = "assume_role_policy";

pub static RULE: Rule = Rule {
    summary: "gives administrative rights, or trusts a new outside party",
    detail: "This covers owner and administrator roles, `cluster-admin`, the right to act as any identity or to grant \
             rights, privileged containers and those that share their node's namespaces, trust in an AWS account that \
             is new to the plan, and OIDC trust with a wildcard subject or none. It also covers a limit that is \
             lifted, such as a permissions boundary, a Deny statement or the condition of a trust. \
             An account is not new if an object of \
             the plan lives in it or trusts it already; where the plan does not show its own account, the finding is a \
             notice. A narrow role, a right over one named identity and a grant that its holder had before are no \
             finding. What `iam-wildcard` reports is not repeated.",
    remedy: "Grant a narrower role, or name the one identity, account or subject that needs it. If it is meant, add a \
             waiver that says why.",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let settings = settings_of_standing_subjects(cx);
    let policies = catalogued(cx.plan.managed(), &POLICIES);
    let known_accounts = LazyCell::new(|| Accounts::of(cx.plan));
    let accounts = || &*known_accounts;
    let mut violations = newly_granted(cx, &policies, &settings, |change, entry, object| match entry {
        Entry::Policy(policy) => statements::grants(cx, change, policy, object, &accounts),
        Entry::Setting(setting) => {
            let is_new_account = |name: &str| statements::is_new_account(name, &accounts);
            let mut grants = setting_grants(cx, change, setting, object, &is_new_account);
            for grant in grants.iter_mut().filter(|_| setting.names_account && !accounts().own_is_known()) {
                grant.level = Level::Notice;
            }
            grants
        }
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

/// Leaves out the grants that come with a new cluster or repository.
fn settings_of_standing_subjects<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<(&'r Change<'a>, &'static Setting)> {
    let mut settings = catalogued(cx.plan.managed(), &PRIVILEGES);
    let is_set_up = |change: &Change<'_>, setting: &Setting| {
        change.action == Action::Create && !setting.routine_on_new.types.is_empty()
    };
    let setting_up = settings.iter().filter(|(change, setting)| is_set_up(change, setting));
    let created = subject::created(cx.plan, setting_up.map(|(_, setting)| (&setting.subject, &setting.routine_on_new)));
    settings.retain(|(change, setting)| {
        let name = || Name::of(&setting.subject, change, change.after());
        !is_set_up(change, setting) || name().is_some_and(|name| !created.contains(&name))
    });
    settings
}
