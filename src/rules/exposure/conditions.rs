//! Tells the conditions that really narrow a policy statement from those that anyone can meet.

use super::addresses::{AddressRange, Reach};
use super::matching::{is_listed, text};
use crate::policy::catalogue::exposure::Vocabulary;
use crate::value::Value;

/// Text before a wildcard that is no longer than this, such as `vpce-` or `repo:`, only says what kind of thing follows.
const LONGEST_KIND_PREFIX: usize = 5;

/// One key under one operator. Its values are alternatives.
pub struct Condition<'v> {
    operator: String,
    key: &'v str,
    values: &'v [Value<'v>],
}

impl<'v> Condition<'v> {
    pub fn new(operator: &str, key: &'v str, values: &'v Value<'v>) -> Self {
        Self { operator: operator.to_ascii_lowercase(), key, values: values.one_or_many() }
    }

    pub fn lower_case_key(&self) -> String {
        self.key.to_ascii_lowercase()
    }

    /// An unknown condition may be anything, so nothing is concluded from its statement.
    pub fn is_undecided(&self) -> bool {
        self.operator.is_empty() || self.key.is_empty()
    }

    /// Whether it is unknown, or has an unknown value that may be a wildcard, every address or either flag.
    pub fn may_admit_anyone(&self) -> bool {
        let may_be_wide =
            self.allows_wildcards() || self.operator.contains("ipaddress") || self.operator.contains("bool");
        self.is_undecided() || may_be_wide && self.values.iter().any(Value::is_unknown)
    }

    /// Whether it ties callers to an organization, and so to its accounts.
    pub fn pins_organization(&self) -> bool {
        self.key.to_ascii_lowercase().starts_with("aws:principalorg") && self.pins()
    }

    /// The issuer and the claim, if the key is one of a token's.
    pub fn claim(&self) -> Option<(&'v str, &'v str)> {
        let (issuer, claim) = self.key.rsplit_once(':')?;
        issuer.contains('.').then_some((issuer, claim))
    }

    /// The values of which a request must have one.
    pub fn required_values(&self) -> &'v [Value<'v>] {
        if self.is_negated() || self.operator == "null" { &[] } else { self.values }
    }

    pub fn allows_wildcards(&self) -> bool {
        self.operator.contains("like") || self.operator.contains("arn")
    }

    fn is_negated(&self) -> bool {
        self.operator.contains("not")
    }

    /// Whether only requests that carry one of a few known values pass.
    fn pins(&self) -> bool {
        // `...IfExists` and `ForAllValues:...` pass every request that lacks the key.
        let passes_without_key = self.operator.ends_with("ifexists") || self.operator.starts_with("forallvalues");
        !self.is_negated() && !passes_without_key && self.operator != "null" && self.names_few("true")
    }

    /// `flag` is the value of a yes-or-no key that picks out the few.
    fn names_few(&self, flag: &str) -> bool {
        let mut known = self.values.iter().filter_map(text);
        if self.operator.contains("ipaddress") {
            Reach::of(known.flat_map(AddressRange::read)).world().is_empty()
        } else if self.operator.starts_with("bool") {
            known.all(|value| value.eq_ignore_ascii_case(flag))
        } else {
            !self.allows_wildcards() || known.all(is_particular)
        }
    }

    /// In an Allow: only known callers get in.
    pub fn admits_few(&self, words: &Vocabulary) -> bool {
        is_listed(&words.caller_keys, self.key) && self.pins()
    }

    /// In a Deny: only known callers are spared.
    pub fn spares_few(&self, words: &Vocabulary) -> bool {
        let is_inverse = self.is_negated() || self.operator.starts_with("bool");
        is_listed(&words.caller_keys, self.key) && is_inverse && self.names_few("false")
    }

    pub fn narrows_resources(&self, words: &Vocabulary) -> bool {
        is_listed(&words.resource_keys, self.key) && self.pins()
    }

    /// Whether it pins a claim of this issuer's tokens. The audience and the issuer do not count: anyone has those.
    pub fn pins_claim_of(&self, issuer: &str) -> bool {
        let claim = self.key.rsplit_once(':').filter(|(owner, _)| owner.eq_ignore_ascii_case(issuer));
        // A token always has a subject, so the operators that pass without the key are as good as the others.
        claim.is_some_and(|(_, claim)| !matches!(claim, "aud" | "iss")) && !self.is_negated() && self.names_few("true")
    }
}

/// Whether a pattern stays within one owner's things.
pub fn is_particular(pattern: &str) -> bool {
    let Some(wildcard) = pattern.find(['*', '?']) else { return true };
    let is_fixed = |part: &str| !part.is_empty() && !part.starts_with(['*', '?']);
    match pattern.splitn(6, ':').collect::<Vec<_>>()[..] {
        // Bucket names are global, so one needs no account.
        ["arn", _, "s3", _, account, bucket] => is_fixed(account) || is_fixed(bucket),
        ["arn", _, _, _, account, ..] => is_fixed(account),
        ["arn", ..] => false,
        _ => wildcard > LONGEST_KIND_PREFIX,
    }
}
