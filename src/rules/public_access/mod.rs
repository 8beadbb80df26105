//! `public-access`: the plan newly makes data public.

mod guards;
mod policies;

use std::collections::HashSet;

use super::exposure::catalogued;
use super::exposure::grants::{Source, newly_granted, of_setting};
use super::{Context, Rule, Violation};
use crate::policy::catalogue::exposure::{Governs, PolicyAttribute, Setting};

pub static RULE: Rule = Rule {
    summary: "newly makes data public",
    detail: "This covers public ACLs, `allUsers` and `allAuthenticatedUsers`, anonymous containers, publicly accessible \
             databases, shared snapshots and images, functions without authentication, and resource or trust policies \
             that allow any principal. A condition counts only if it ties the statement to known callers or networks: \
             `aws:PrincipalOrgID` does, `aws:SecureTransport` and a source of `0.0.0.0/0` do not. It also covers \
             switches that keep the public out, such as a public access block, when they are turned off or deleted \
             while what they protect stays. What was public already is no finding, wherever its grant moves, and \
             neither is a provider's default on a new object.",
    remedy: "Grant access to named principals or networks only. If it is meant to be public, add a waiver that says why.",
    check: Some(check),
};

#[derive(Clone, Copy)]
enum Entry {
    Setting(&'static Setting),
    Policy(&'static PolicyAttribute),
}

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let settings = catalogued(cx.plan.managed(), |exposure| &exposure.public).into_iter();
    let policies = catalogued(cx.plan.managed(), |exposure| &exposure.policies).into_iter();
    let sources: Vec<_> = (policies.filter(|(_, policy)| policy.governs == Governs::Resource))
        .map(|(change, policy)| Source { change, subject: &policy.subject, entry: Entry::Policy(policy) })
        .chain(settings.map(|(change, one)| Source { change, subject: &one.subject, entry: Entry::Setting(one) }))
        .collect();
    let mut violations = newly_granted(cx, &sources, |change, entry, object| match entry {
        Entry::Setting(setting) => of_setting(cx, change, setting, object, &|_| false),
        Entry::Policy(policy) => policies::public_grants(cx, change, policy, object),
    });
    violations.extend(guards::lifted(cx));
    // One finding for an object: its gravest.
    violations.sort_by_key(|violation| std::cmp::Reverse(violation.highest_level));
    let mut reported = HashSet::new();
    violations.retain(|violation| reported.insert(violation.change));
    violations
}
