//! Writes the receipt of a review.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use sha2::{Digest as _, Sha256};

use super::attr_value::AttrValue;
use super::attributes::{Describer, conceals};
use super::changes::{Planned, has_secret_key, masked, planned, string_keys};
use super::file_digest::FileHash;
use super::format::{
    ChangeRecord, FORMAT_VERSION, FindingRecord, PlanRecord, Receipt, StateMark, Threshold, WaiverRecord,
};
use super::key::{Key, Purpose};
use super::tree::{Content, Digest, Leaf, Node, delimited};
use super::{empty_blocks, overwrites};
use crate::policy::{Level, Policy};
use crate::review::report::{Finding, PlanReport, Report};
use crate::rules::Context;
use crate::value::{AttrPath, Redactor, Text, Value, inert};

/// What is known about a plan from outside its JSON.
pub struct PlanFacts<'f> {
    pub hash: &'f FileHash,
    pub state: Option<&'f StateMark>,
    pub names_root: bool,
}

/// One plan's record, waiting for its verdict. The default stands for a plan that could not be read.
#[derive(Default)]
pub struct Recorded {
    record: PlanRecord,
    addresses: SafeAddresses,
}

/// What is known about the review as a whole.
pub struct Review<'r> {
    pub report: &'r Report,
    pub policy: &'r Policy,
    pub fail_on: Threshold,
    pub accepted: bool,
    pub commit: Option<String>,
    pub now: Timestamp,
}

/// From addresses in a report to those in a receipt: a report leaves in a secret so short that it may be chance.
#[derive(Default)]
pub struct SafeAddresses(HashMap<Text, Spellings>);

struct Spellings {
    whole: String,
    masked: Text,
    has_secret_key: bool,
}

impl SafeAddresses {
    pub fn new(cx: &Context<'_, '_>) -> Self {
        let addresses = cx.plan.changes.iter().chain(&cx.plan.drift).flat_map(|change| change.addresses());
        let spellings = |address| Spellings {
            whole: inert(address),
            masked: masked(address),
            has_secret_key: has_secret_key(address, &cx.redactor),
        };
        let keyed = addresses.filter(|address| string_keys(address).next().is_some());
        Self(keyed.map(|address| (cx.redactor.text(address), spellings(address))).collect())
    }

    pub fn of(&self, finding: &Finding) -> Option<Text> {
        let shown = finding.address.as_ref()?;
        let secret = self.0.get(shown).filter(|spellings| spellings.has_secret_key);
        Some(secret.map_or(shown, |spellings| &spellings.masked).clone())
    }

    /// How a receipt may have written the finding's address: its review may have taken other keys for secrets.
    pub fn spellings<'s>(&'s self, finding: &'s Finding) -> Vec<Option<&'s str>> {
        match finding.address.as_ref().and_then(|shown| self.0.get(shown)) {
            Some(spellings) => vec![Some(&spellings.whole), Some(&spellings.masked)],
            None => vec![finding.address.as_deref()],
        }
    }
}

impl Recorded {
    pub fn new(cx: &Context<'_, '_>, facts: &PlanFacts<'_>, key: Option<&Key>) -> Self {
        let changes: Vec<_> = planned(cx).map(|change| record(cx, &change, key)).collect();
        let record = PlanRecord {
            names_root: facts.names_root,
            file_digest: Some(facts.hash.publish(holds_secrets(cx, &changes), key)),
            lineage: facts.state.map(|state| state.lineage.clone()),
            serial: facts.state.map(|state| state.serial),
            planned_at: cx.plan.timestamp.as_ref().and_then(|time| time.parse().ok()),
            changes,
            extended: true,
            ..PlanRecord::default()
        };
        Self { record, addresses: SafeAddresses::new(cx) }
    }

    fn conclude(self, report: &PlanReport) -> PlanRecord {
        let Self { record, addresses } = self;
        let open = report.findings.iter().filter(|finding| needs_a_reader(finding));
        let findings = open.map(|found| FindingRecord {
            rule: found.rule.clone(),
            level: found.level,
            code: found.code.clone(),
            address: addresses.of(found),
        });
        let waivers = report.findings.iter().filter(|finding| finding.waived).map(|found| WaiverRecord {
            rule: found.rule.clone(),
            address: addresses.of(found),
            reason: found.waiver_reason.clone().unwrap_or_default(),
        });
        PlanRecord {
            name: report.name.clone(),
            verdict: report.verdict,
            findings: findings.collect(),
            waivers: waivers.collect(),
            ..record
        }
    }
}

pub fn needs_a_reader(finding: &Finding) -> bool {
    !finding.waived && finding.level >= Level::Review
}

impl Receipt {
    /// `plans` are in the report's order.
    pub fn new(review: Review<'_>, plans: Vec<Recorded>) -> Self {
        Self {
            format_version: Text::literal(FORMAT_VERSION),
            reviewed_at: review.now,
            commit: review.commit.map(Redactor::without_plan),
            policy_digest: Redactor::without_plan(&review.policy.digest),
            fail_on: review.fail_on,
            verdict: review.report.verdict,
            accepted: review.accepted,
            plans: plans.into_iter().zip(&review.report.plans).map(|(plan, report)| plan.conclude(report)).collect(),
            signature: None,
        }
    }
}

fn record(cx: &Context<'_, '_>, change: &Planned<'_>, key: Option<&Key>) -> ChangeRecord {
    let address = &change.shown_address();
    let describer =
        Describer { redactor: &cx.redactor, key, address, type_name: change.type_name, volatile: &cx.policy.volatile };
    let strict = Describer { volatile: &[], ..describer };
    let mut context = BTreeMap::new();
    for (&name, value) in &change.context {
        context.insert(name.to_owned(), strict.describe(&context_attr(name, value)));
    }
    let mut references = BTreeMap::new();
    for (&name, value) in &change.references {
        if !value.is_null() && !describer.is_volatile(&AttrPath::attribute(name)) {
            references.insert(name.to_owned(), strict.describe(&reference_attr(value)));
        }
    }
    let values = change.values.as_ref();
    let mut record = ChangeRecord {
        address: address.clone(),
        address_digest: key.filter(|_| change.has_secret_address).map(|key| address_digest(&change.address, key)),
        deposed: change.deposed.clone(),
        action: change.action.clone(),
        fingerprint: Digest::default(),
        context,
        references,
        attributes: values.map(|values| describer.describe(values)),
        identity: (!change.identity.is_empty()).then(|| describer.describe(&identity_attr(&change.identity))),
        overwrites: values.map(|values| overwrites::record(&describer, values)).unwrap_or_default(),
        empty_blocks: values.map(|values| empty_blocks::record(&describer, values)).unwrap_or_default(),
        routine: change.is_routine,
    };
    record.fingerprint = fingerprint(&record);
    record
}

/// Receipts store this, so the recipe must not change.
fn fingerprint(record: &ChangeRecord) -> Digest {
    let mut hash = Sha256::new();
    delimited(&mut hash, &*record.address);
    delimited(&mut hash, record.deposed.as_deref().unwrap_or_default());
    delimited(&mut hash, &*record.action);

    let mut add = |name: &str, digest: Option<Digest>| {
        delimited(&mut hash, name);
        delimited(&mut hash, digest.as_ref().map_or(&[][..], Digest::as_ref));
    };
    for (name, node) in record.context.iter().chain(&record.references) {
        add(name, summary_of_written(node));
    }
    add("", record.address_digest);
    add("", record.attributes.as_ref().and_then(summary_of_written));
    Digest::finish(hash)
}

/// Leaves out what the apply does not touch, and what is volatile.
fn summary_of_written(node: &Node) -> Option<Digest> {
    node.summary(&|leaf: &Leaf| (!leaf.kept && !leaf.volatile).then_some(leaf.content))
}

pub fn context_attr<'v>(name: &str, value: &'v Value<'v>) -> AttrValue<'v> {
    AttrValue::new(AttrPath::attribute(name), None, value)
}

/// Under the attributes' own names, by which they are secret or volatile.
pub fn identity_attr<'v>(identity: &'v Value<'v>) -> AttrValue<'v> {
    AttrValue::new(AttrPath::default(), None, identity)
}

/// Not under the attribute's name: what a password is computed from is no secret.
pub fn reference_attr<'v>(value: &'v Value<'v>) -> AttrValue<'v> {
    context_attr("references", value)
}

pub fn address_digest(address: &str, key: &Key) -> Digest {
    Digest::shorten(key.tag(Purpose::Address, address.as_bytes()))
}

/// Whether anything in the plan file counts as secret, in objects that do not change too.
fn holds_secrets(cx: &Context<'_, '_>, changes: &[ChangeRecord]) -> bool {
    let is_secret = |node: &Node| node.any_leaf(&|leaf| matches!(leaf.content, Content::Secret(_)));
    let in_value = |value: &Value<'_>| conceals(&cx.redactor, &AttrValue::new(AttrPath::default(), None, value));
    cx.redactor.knows_secrets()
        || changes.iter().flat_map(|change| change.context.values().chain(&change.attributes)).any(is_secret)
        || cx.plan.state.iter().any(|object| in_value(&object.values()))
}
