//! `public-access`: the plan newly makes data public.

pub(super) mod policies;

use super::exposure::grants::{Entry, newly_granted};
use super::exposure::settings::{setting_grants, standing};
use super::exposure::{all_catalogued, gravest_of_each_change, guards};
use super::{Context, Rule, Violation};
use crate::policy::catalogue::exposure::{GUARDS, Governs, POLICIES, PUBLIC};

pub static RULE: Rule = Rule {
    summary: "newly makes data or a service public",
    detail: "This covers public ACLs, `allUsers` and `allAuthenticatedUsers`, anonymous containers, publicly \
             accessible databases, shared snapshots and images, functions without authentication, and resource or \
             trust policies that allow any principal. A condition counts only if it ties the statement to known \
             callers or networks: `aws:PrincipalOrgID` does, `aws:SecureTransport` and a source of `0.0.0.0/0` do \
             not. It also covers switches that keep the public out, such as a public access block, when they are \
             turned off or deleted while what they protect stays: a repository or registry made public, a private \
             endpoint or load balancer turned to face the internet, an allow-list emptied, a network policy opened, a \
             firewall or security group detached, or a sign-in switched off. Those that leave another barrier \
             standing are a review, and so is Azure's rule for `0.0.0.0`, which admits every Azure customer. For \
             providers other than AWS, Google, Azure and Kubernetes, only the most common types are covered. What was \
             public already is no finding, wherever its grant moves, and neither is a provider's default on a new \
             object.",
    remedy: "Grant access to named principals or networks only. If it is meant to be public, add a waiver that says why.",
    question: "Is everything in {} meant for anyone on the internet?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let settings = standing(cx, &PUBLIC);
    let mut policies = all_catalogued(cx.plan, &POLICIES);
    policies.retain(|(_, policy)| policy.governs == Governs::Resource);
    let mut violations = newly_granted(cx, &policies, &settings, |change, entry, object| match entry {
        Entry::Setting(setting) => setting_grants(cx, change, setting, object, &|_| false),
        Entry::Policy(policy) => policies::public_grants(cx, change, policy, object),
    });
    violations.extend(guards::lifted(cx, &GUARDS));
    gravest_of_each_change(violations)
}
