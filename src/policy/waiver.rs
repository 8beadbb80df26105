//! Waivers: findings that a policy accepts, for a reason.

use std::collections::HashMap;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use super::file::{DateText, FingerprintText, GlobText, PatternText, ReasonText};
use crate::address::{Address, NameGlob, Pattern, PatternSet};

/// Accepts the findings of one rule.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// The id of a built-in or custom rule, or "rego/PACKAGE".
    pub rule: String,
    /// An address pattern. Left out, the waiver is for a finding about the whole plan.
    #[serde(default)]
    #[schemars(with = "PatternText")]
    pub address: Option<Pattern>,
    /// Globs over plan names. Every plan when left out.
    #[serde(default)]
    #[schemars(with = "Vec<GlobText>", length(min = 1))]
    plans: Vec<NameGlob>,
    /// Why this is acceptable. Shown in every report that uses the waiver.
    #[schemars(with = "ReasonText")]
    pub reason: String,
    /// The last day, in UTC, on which the waiver holds.
    #[serde(default)]
    #[schemars(with = "DateText")]
    pub expires: Option<Date>,
    /// Ties the waiver to the one exact change that has this fingerprint.
    #[serde(default)]
    #[schemars(with = "FingerprintText")]
    pub fingerprint: Option<String>,
    /// The file and line that it was written on.
    #[serde(skip)]
    pub origin: String,
}

impl Waiver {
    pub fn applies_to_plan(&self, name: &str) -> bool {
        self.plans.is_empty() || NameGlob::any_matches(&self.plans, name)
    }

    pub fn has_expired(&self, today: Date) -> bool {
        self.expires.is_some_and(|last_day| last_day < today)
    }
}

/// All of a policy's waivers, indexed by rule and address.
#[derive(Debug, Clone, Default)]
pub struct Waivers {
    all: Vec<Waiver>,
    by_rule: HashMap<String, RuleWaivers>,
}

/// Positions in [`Waivers::all`].
#[derive(Debug, Clone, Default)]
struct RuleWaivers {
    plan_wide: Vec<usize>,
    addressed: Vec<usize>,
    addresses: PatternSet,
}

impl Waivers {
    pub(super) fn new(all: Vec<Waiver>) -> Self {
        let mut by_rule: HashMap<String, RuleWaivers> = HashMap::new();
        for (position, waiver) in all.iter().enumerate() {
            let rule = by_rule.entry(waiver.rule.clone()).or_default();
            if waiver.address.is_some() {
                rule.addressed.push(position);
            } else {
                rule.plan_wide.push(position);
            }
        }
        for rule in by_rule.values_mut() {
            rule.addresses = PatternSet::new(rule.addressed.iter().filter_map(|&at| all[at].address.clone()).collect());
        }
        Self { all, by_rule }
    }

    pub fn all(&self) -> &[Waiver] {
        &self.all
    }

    /// The positions of the waivers that name this finding, expired ones included.
    pub fn naming(
        &self,
        plan: &str,
        rule: &str,
        address: Option<&Address>,
        is_its_fingerprint: impl Fn(&str) -> bool,
    ) -> Vec<usize> {
        let Some(rule) = self.by_rule.get(rule) else { return Vec::new() };
        let mut found = match address {
            Some(address) => rule.addresses.covering(address).into_iter().map(|at| rule.addressed[at]).collect(),
            None => rule.plan_wide.clone(),
        };
        found.retain(|&position| {
            let waiver = &self.all[position];
            waiver.applies_to_plan(plan) && waiver.fingerprint.as_deref().is_none_or(&is_its_fingerprint)
        });
        found
    }
}
