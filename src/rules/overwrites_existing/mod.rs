//! `overwrites-existing`: a resource that owns a whole list wipes the entries that others put there.

mod authority;
mod aws_auth;
mod inline;

use super::analysis::relatives::Relatives;
use super::{Context, Rule, Violation};

pub static RULE: Rule = Rule {
    summary: "uses an authoritative resource that wipes or detaches what others set",
    detail: "The plan shows a plain create, but the provider replaces a whole list on an object that exists: \
             `google_*_iam_policy` and `_binding`, `aws_iam_policy_attachment`, `aws_default_security_group`, \
             `aws_*_exclusive`, an ARM deployment in Complete mode, the `aws-auth` map, and inline rules beside separate \
             ones. The finding names the entries that are lost where the plan shows them. It is quiet when the object \
             is made in the same plan, apart from a notice for inline rules. A setting that a bucket has only one of is \
             a finding only if the state shows one. An update is a finding only if it drops what was imported, added \
             outside the engine or set by another resource; any identity dropped from `aws-auth` counts.",
    remedy: "List what the object has today and add it here, or use a resource that only adds.",
    question: "Have you checked what others have set that {} will overwrite?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let relatives = Relatives::new(cx);
    let mut inline = inline::Mixes::new(&relatives);
    let aws_auth = aws_auth::AwsAuth::new(&relatives);
    let mut violations = Vec::new();
    for (change, facts) in relatives.changed() {
        let as_authority = facts.authority.and_then(|entry| authority::check(&relatives, change, entry));
        violations.extend(as_authority.or_else(|| inline.check(change, &facts)).or_else(|| aws_auth.check(change)));
    }
    violations
}
