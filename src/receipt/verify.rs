//! Decides whether a plan is the one that a receipt covers, or means the same.

use std::collections::{HashMap, HashSet};

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use super::compare::{Terms, compare};
use super::difference::{Difference, Kind};
use super::format::{FindingRecord, PlanRecord, Receipt, Stored, Threshold};
use super::key::{KEY_VARIABLE, Key};
use super::record::{PlanFacts, SafeAddresses, needs_a_reader};
use crate::address::PatternSet;
use crate::policy::{Level, RuleId, is_later_rule};
use crate::review::report::{Finding, Verdict};
use crate::review::{conclude, review_in};
use crate::rules::Context;
use crate::value::{Redactor, Text, code, listed};

/// Why a plan is not covered.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("The receipt is unsigned, and {KEY_VARIABLE} is set. Set it for `check --receipt` too, and review again.")]
    Unsigned,
    #[error("The receipt's signature does not match: it was altered, or made with another {KEY_VARIABLE}.")]
    Altered,
    #[error("The review could not read every plan, so its receipt accepts none. Fix that, and review again.")]
    Unread,
    #[error("The review planned no root, so there is nothing to verify or apply.")]
    NothingPlanned,
    #[error(
        "The review was not accepted: its verdict was {}. Fix or waive the findings, and review again. If they are \
         approved, pass `--approvals`.",
        .0.name()
    )]
    NotAccepted(Verdict),
    #[error(
        "The review has findings that are not approved: {0}. Have them approved, and run `plangate approvals` again."
    )]
    NotApproved(String),
    #[error("The receipt is for another root: it covers {reviewed}, not {}. Check `--name` and `--receipt`.", code(.given))]
    OtherRoot { given: Text, reviewed: String },
    #[error("The receipt covers several roots ({0}). Say which this is with `--name`.")]
    WhichRoot(String),
    #[error("The receipt is for another root: this plan was made from a state of another lineage.")]
    OtherLineage,
    #[error("The {what} is {age:#} old, which is older than `--max-age` allows. Plan and review again.")]
    TooOld { what: &'static str, age: SignedDuration },
    #[error("This is not the file that was reviewed: its digest differs. For a fresh plan, pass `--replanned`.")]
    OtherFile,
    #[error(
        "This is not the file that was reviewed: a saved plan and its JSON are two files. Give `check` and `verify` \
         the same one, or pass `--replanned`."
    )]
    OtherForm,
    #[error(
        "The file could not be compared: it holds sensitive values, so the receipt has its digest only under the \
         key. Set {KEY_VARIABLE}."
    )]
    NeedsKey,
    #[error("This plan does not mean what the reviewed one did. Review it again.")]
    Differs,
    #[error(
        "This plan has only some of the reviewed changes, as after a partial apply. To accept that, pass \
         `--allow-subset`."
    )]
    Fewer,
    #[error("The gate has findings on this plan that the review did not accept. Review it again.")]
    GateObjects,
    #[error("This plan could not be reviewed: {0}")]
    Unreviewable(Text),
}

/// What a reader should know, although it refuses nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Remark {
    #[error("The receipt is unsigned and could have been written by anyone. Set {KEY_VARIABLE} to authenticate it.")]
    Unsigned,
    #[error("The receipt's signature was not checked, because {KEY_VARIABLE} is not set.")]
    SignatureUnchecked,
    #[error("The receipt is for {}; pass `--name` to have that checked.", code(.0))]
    RootUnchecked(Text),
    #[error("The policy has changed since the review. Only what was volatile then is volatile now.")]
    OtherPolicy,
}

/// The plan that is to be applied.
pub struct Candidate<'c> {
    pub name: &'c str,
    /// Whether the name was given with `--name`, which a receipt must then bear.
    pub name_is_given: bool,
    pub is_saved: bool,
    pub facts: PlanFacts<'c>,
}

#[derive(Default)]
pub struct Outcome {
    pub refusals: Vec<Refusal>,
    pub differences: Vec<Difference>,
    /// The findings that the review did not accept.
    pub objections: Vec<Finding>,
    pub remarks: Vec<Remark>,
}

impl Outcome {
    pub fn is_verified(&self) -> bool {
        self.refusals.is_empty()
    }
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        Self { refusals: vec![refusal], ..Self::default() }
    }
}

/// Tells whether the finding with this code is approved at this level.
pub type IsApproved<'a> = &'a dyn Fn(&Text, Level) -> bool;

/// A receipt that was accepted or approved, and is authentic as far as can be told.
pub struct Verifier<'v> {
    receipt: &'v Receipt,
    key: Option<&'v Key>,
    max_age: Option<SignedDuration>,
    now: Timestamp,
}

impl<'v> Verifier<'v> {
    pub fn new(
        stored: &'v Stored,
        key: Option<&'v Key>,
        approvals: Option<IsApproved<'_>>,
        max_age: Option<SignedDuration>,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let receipt = &stored.receipt;
        let is_unread = |plan: &PlanRecord| plan.verdict == Verdict::Error;
        match key {
            Some(_) if receipt.signature.is_none() => Err(Refusal::Unsigned),
            Some(key) if !stored.is_signed_with(key) => Err(Refusal::Altered),
            _ if receipt.plans.is_empty() || receipt.plans.iter().any(is_unread) => Err(Refusal::Unread),
            _ if planned(receipt).next().is_none() => Err(Refusal::NothingPlanned),
            _ => acceptance(receipt, approvals).map(|()| Self { receipt, key, max_age, now }),
        }
    }

    /// What cannot be told about the receipt itself.
    pub fn remark(&self) -> Option<Remark> {
        let remark = if self.receipt.signature.is_some() { Remark::SignatureUnchecked } else { Remark::Unsigned };
        self.key.is_none().then_some(remark)
    }

    /// Is this the very file that was reviewed?
    pub fn same_file(&self, candidate: &Candidate<'_>) -> Outcome {
        let records = match self.records_for(candidate) {
            Ok(records) => records,
            Err(refusal) => return refusal.into(),
        };
        let matches = |record: &PlanRecord| candidate.facts.hash.matches(record.file_digest.as_ref()?, self.key);
        if let Some(record) = records.iter().find(|record| matches(record) == Some(true)) {
            return Outcome { refusals: self.too_old(record, None).into_iter().collect(), ..Outcome::default() };
        }
        Outcome::from(if records.iter().all(|record| record.serial.is_some() != candidate.is_saved) {
            Refusal::OtherForm
        } else if records.iter().any(|record| matches(record).is_none()) {
            Refusal::NeedsKey
        } else if records.iter().all(|record| has_other_lineage(record, candidate)) {
            Refusal::OtherLineage
        } else {
            Refusal::OtherFile
        })
    }

    /// Does this fresh plan mean what the reviewed one did, and pass the gate as well?
    pub fn same_meaning(
        &self,
        candidate: &Candidate<'_>,
        cx: &Context<'_, '_>,
        allow_subset: bool,
        today: Date,
    ) -> Outcome {
        let record = match self.record_for(candidate) {
            Ok(record) => record,
            Err(refusal) => return refusal.into(),
        };
        let same_policy = *self.receipt.policy_digest == cx.policy.digest;
        let terms = Terms { key: self.key, allow_subset, same_policy, extended: record.extended };
        let differences = compare(&record.changes, cx, &terms);
        let mut objections = match objections(record, cx, allow_subset, today) {
            Ok(objections) => objections,
            Err(refusal) => return refusal.into(),
        };
        if !record.extended && same_policy {
            excuse_later_rules(&mut objections, &differences, cx);
        }
        let planned_at = cx.plan.timestamp.as_ref().and_then(|time| time.parse().ok());
        let mut refusals = Vec::from_iter(self.too_old(record, planned_at));
        refusals.extend(refusal_for(&differences));
        if !objections.is_empty() {
            refusals.push(Refusal::GateObjects);
        }

        let mut remarks = Vec::new();
        if is_root_unchecked(record, candidate) {
            remarks.push(Remark::RootUnchecked(record.name.clone()));
        }
        if !same_policy {
            remarks.push(Remark::OtherPolicy);
        }
        Outcome { refusals, differences, objections, remarks }
    }

    /// The plans of the receipt that the candidate's name leaves possible.
    fn records_for(&self, candidate: &Candidate<'_>) -> Result<Vec<&'v PlanRecord>, Refusal> {
        let given = Redactor::without_plan(candidate.name);
        let plans = || planned(self.receipt);
        let mut records: Vec<_> = plans().filter(|record| is_named(record, &given)).collect();
        if records.is_empty() && !candidate.name_is_given {
            records = plans().filter(|record| !(record.names_root && candidate.facts.names_root)).collect();
        }
        if records.is_empty() { Err(Refusal::OtherRoot { given, reviewed: names(plans()) }) } else { Ok(records) }
    }

    fn record_for(&self, candidate: &Candidate<'_>) -> Result<&'v PlanRecord, Refusal> {
        let mut records = self.records_for(candidate)?;
        records.retain(|record| !has_other_lineage(record, candidate));
        match records.as_slice() {
            [] => Err(Refusal::OtherLineage),
            [record] => Ok(record),
            several => Err(Refusal::WhichRoot(names(several.iter().copied()))),
        }
    }

    fn too_old(&self, record: &PlanRecord, fresh_at: Option<Timestamp>) -> Option<Refusal> {
        let times =
            [("review", Some(self.receipt.reviewed_at)), ("reviewed plan", record.planned_at), ("plan", fresh_at)];
        let ages = times.into_iter().filter_map(|(what, time)| Some((what, self.now.duration_since(time?))));
        let (what, age) = ages.max_by_key(|(_, age)| *age)?;
        (age > self.max_age?).then_some(Refusal::TooOld { what, age: SignedDuration::from_secs(age.as_secs()) })
    }
}

/// Given approvals, they decide: one that the review itself counted may have been withdrawn since.
fn acceptance(receipt: &Receipt, approvals: Option<IsApproved<'_>>) -> Result<(), Refusal> {
    let Some(is_approved) = approvals else {
        return if receipt.accepted { Ok(()) } else { Err(Refusal::NotAccepted(receipt.verdict)) };
    };
    // `--fail-on never` lets a pipeline go on to read the approvals. It does not approve a block.
    let lowest = if receipt.fail_on == Threshold::Review { Level::Review } else { Level::Block };
    let is_absolute = |found: &FindingRecord| RuleId::from_name(&found.rule).is_some_and(RuleId::is_absolute);
    let findings = receipt.plans.iter().flat_map(|plan| &plan.findings);
    let refusing: Vec<_> = findings.filter(|found| found.level >= lowest || is_absolute(found)).collect();
    let mut open = Vec::new();
    for found in &refusing {
        if is_absolute(found) || !found.code.as_ref().is_some_and(|code| is_approved(code, found.level)) {
            let what = found.address.as_ref().map_or_else(|| "the whole plan".to_owned(), code);
            open.push(format!("{} on {what}", found.rule));
        }
    }
    if !open.is_empty() {
        return Err(Refusal::NotApproved(listed(open)));
    }
    if refusing.is_empty() && !receipt.accepted { Err(Refusal::NotAccepted(receipt.verdict)) } else { Ok(()) }
}

/// A review by the first release could not raise the rules that came later. They judge only what it did not see.
fn excuse_later_rules(objections: &mut Vec<Finding>, differences: &[Difference], cx: &Context<'_, '_>) {
    let addresses = SafeAddresses::new(cx);
    let unseen = differences.iter().filter(|found| !matches!(found.kind, Kind::NotCompared | Kind::Reordered));
    let unseen: HashSet<_> = unseen.map(|found| &*found.address).collect();
    objections.retain(|finding| {
        let has_changed = addresses.spellings(finding).iter().flatten().any(|address| unseen.contains(address));
        has_changed || !is_later_rule(&finding.rule)
    });
}

fn refusal_for(differences: &[Difference]) -> Option<Refusal> {
    let mut refused = differences.iter().filter(|found| !found.kind.is_accepted()).peekable();
    refused.peek()?;
    Some(if refused.all(|found| matches!(found.kind, Kind::Gone(_))) { Refusal::Fewer } else { Refusal::Differs })
}

fn names<'r>(records: impl Iterator<Item = &'r PlanRecord>) -> String {
    listed(records.map(|record| code(&record.name)))
}

/// The plans of one file are called `name#1`, `name#2` and so on.
fn is_named(record: &PlanRecord, name: &str) -> bool {
    let numbered = record.name.rsplit_once('#');
    *record.name == *name || numbered.is_some_and(|(file, number)| file == name && number.parse::<usize>().is_ok())
}

/// Whether neither the name nor the lineage shows that the candidate is for the root that was reviewed.
fn is_root_unchecked(record: &PlanRecord, candidate: &Candidate<'_>) -> bool {
    let both_have_a_lineage =
        candidate.facts.state.is_some() && record.lineage.as_ref().is_some_and(|id| !id.is_empty());
    record.names_root && record.name != Redactor::without_plan(candidate.name) && !both_have_a_lineage
}

/// `check --run` also records entries that have findings and no plan, such as a root that was removed.
fn planned(receipt: &Receipt) -> impl Iterator<Item = &PlanRecord> {
    receipt.plans.iter().filter(|plan| plan.file_digest.is_some())
}

/// A plan that was made before there was a state has no lineage, and fits the one that the first apply began.
fn has_other_lineage(record: &PlanRecord, candidate: &Candidate<'_>) -> bool {
    let reviewed = record.lineage.as_ref().filter(|lineage| !lineage.is_empty());
    reviewed.zip(candidate.facts.state).is_some_and(|(reviewed, state)| *reviewed != state.lineage)
}

/// The findings on the fresh plan that need a reader and had none. Nobody is looking now, whatever `--fail-on` was.
fn objections(
    record: &PlanRecord,
    cx: &Context<'_, '_>,
    allow_subset: bool,
    today: Date,
) -> Result<Vec<Finding>, Refusal> {
    // A Rego package may both deny and warn about one address.
    let mut accepted: HashMap<_, Level> = HashMap::new();
    for found in &record.findings {
        let highest = accepted.entry((&*found.rule, found.address.as_deref())).or_insert(found.level);
        *highest = found.level.max(*highest);
    }
    let addresses = SafeAddresses::new(cx);
    let is_accepted = |finding: &Finding| {
        let rule = RuleId::from_name(&finding.rule);
        let spellings = addresses.spellings(finding).into_iter();
        let mut levels = spellings.filter_map(|address| accepted.get(&(&*finding.rule, address)).copied());
        let was_read = levels.any(|level| finding.level <= level);
        let is_subset = allow_subset && rule == Some(RuleId::PartialPlan) && finding.level == Level::Review;
        (was_read || is_subset) && !rule.is_some_and(RuleId::is_absolute)
    };
    // Under the reviewed name, which is the one that waivers know.
    let report = conclude(vec![review_in(cx, &record.name, false)], cx.policy, &PatternSet::default(), today);
    if let Some(error) = report.plans.iter().find_map(|plan| plan.error.clone()) {
        return Err(Refusal::Unreviewable(error));
    }
    // A waiver that matches nothing here may be for another plan of the same review.
    let is_about_run = |finding: &Finding| RuleId::from_name(&finding.rule) == Some(RuleId::StaleWaiver);
    let findings = report.plans.into_iter().flat_map(|plan| plan.findings);
    Ok(findings.filter(|finding| needs_a_reader(finding) && !is_about_run(finding) && !is_accepted(finding)).collect())
}
