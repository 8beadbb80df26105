//! Trust in the tokens of an OIDC provider that is not tied to particular subjects.

use crate::policy::catalogue::exposure::{PolicyAttribute, Vocabulary};
use crate::policy::catalogue::wildcard_matches;
use crate::rules::Context;
use crate::rules::exposure::conditions::Condition;
use crate::rules::exposure::grants::Grant;
use crate::rules::exposure::path;
use crate::rules::exposure::statements::{Statement, each_policy};
use crate::rules::public_access::policies::audience;
use crate::value::Value;

const WEB_IDENTITY: &str = "sts:AssumeRoleWithWebIdentity";
/// Every token for AWS has this audience, so it picks out nobody.
const COMMON_AUDIENCE: &str = "sts.amazonaws.com";
/// How the subjects of CI systems start whose next part is one repository or project.
const REPOSITORY_PREFIXES: [&str; 2] = ["repo:", "project_path:"];
const MOST_EARLIER_SUBJECTS: usize = 200;

/// Trust in anyone who signs up with the provider is left to `public-access`.
pub fn is_trust_in_tokens(statement: &Statement<'_>, words: &Vocabulary) -> bool {
    statement.has_federated_principal() && takes_tokens(statement) && audience(statement, words).is_none()
}

pub fn takes_tokens(statement: &Statement<'_>) -> bool {
    statement.actions.texts().any(|action| action.eq_ignore_ascii_case(WEB_IDENTITY))
}

pub fn loose_trust(
    cx: &Context<'_, '_>,
    policy: &'static PolicyAttribute,
    statement: &Statement<'_>,
    earlier: &[String],
) -> Vec<Grant> {
    let at = path(&policy.path);
    let grant = |holder: &str, sentence| Grant {
        holder: Some(holder.to_owned()),
        ..Grant::new("token", &policy.path, sentence)
    };
    let narrowing: Vec<_> = statement.conditions.iter().filter(|condition| picks_out_callers(condition)).collect();
    if narrowing.is_empty() {
        let sentence =
            format!("{} accepts every token of its OIDC provider: no condition names a subject.", cx.name(&at));
        return vec![grant("", sentence)];
    }
    let loose: Vec<_> = narrowing.iter().map(|condition| loose_subjects(condition, earlier)).collect();
    // A token has to meet every condition, so one strict condition is enough.
    if loose.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut grants = Vec::new();
    for subject in loose.into_iter().flatten() {
        let sentence =
            format!("{} accepts the token of every subject that matches {}.", cx.name(&at), cx.show(&at, subject));
        grants.push(grant(subject.as_str().unwrap_or_default(), sentence));
    }
    grants
}

fn picks_out_callers(condition: &Condition<'_>) -> bool {
    let is_about_issuer = condition.claim().is_some_and(|(_, claim)| claim == "iss");
    !is_about_issuer && condition.required_values().iter().any(|value| value.as_str() != Some(COMMON_AUDIENCE))
}

/// The patterns of a condition that span many identities, or that take the place of a stricter subject.
fn loose_subjects<'v>(condition: &Condition<'v>, earlier: &[String]) -> Vec<&'v Value<'v>> {
    let is_loose = |pattern: &str| {
        let is_stricter = |old: &String| old != pattern && wildcard_matches(pattern, old);
        pattern.contains('*') && (!is_within_one_project(pattern) || earlier.iter().any(is_stricter))
    };
    let patterns = condition.required_values().iter().filter(|_| condition.allows_wildcards());
    patterns.filter(|pattern| pattern.as_str().is_some_and(is_loose)).collect()
}

/// Whether the wildcards stand only for branches, environments or the phases of a run.
fn is_within_one_project(pattern: &str) -> bool {
    let before_wildcard = pattern.split('*').next().unwrap_or_default();
    let repository = REPOSITORY_PREFIXES.iter().find_map(|prefix| before_wildcard.strip_prefix(prefix));
    repository.is_some_and(|rest| rest.contains(':')) || before_wildcard.ends_with(":run_phase:")
}

/// The subjects that the policy named before, but for those that a wider one beside them covered.
pub fn earlier_subjects(before: &Value<'_>, policy: &PolicyAttribute) -> Vec<String> {
    let mut subjects = Vec::new();
    each_policy(before, &policy.path, |statements| {
        let conditions = statements.iter().flat_map(|statement| &statement.conditions);
        let values = conditions.flat_map(Condition::required_values).filter_map(Value::as_str);
        subjects.extend(values.take(MOST_EARLIER_SUBJECTS).map(str::to_owned));
    });
    let is_covered =
        |subject: &String| subjects.iter().any(|other| other != subject && wildcard_matches(other, subject));
    subjects.iter().filter(|subject| !is_covered(subject)).cloned().collect()
}
