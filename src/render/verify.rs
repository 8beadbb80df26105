//! What `verify` prints: the answer, the reasons, and a table of what differs. It shows no values.

use std::collections::{BTreeMap, BTreeSet};

use super::table::page::{DIM, GREEN, Page, RED};
use super::{Options, defuse_log_commands};
use crate::receipt::{Difference, KEY_VARIABLE, Kind, Outcome, Receipt, Refusal, Remark};
use crate::value::{Redactor, Text, counted, toml_string};

pub struct Verified<'v> {
    pub receipt: &'v Receipt,
    pub replanned: bool,
    /// By name; `None` for a plan that could not be read.
    pub plans: Vec<(String, Option<Outcome>)>,
    pub remark: Option<Remark>,
}

pub fn render(verified: &Verified<'_>, options: Options) -> String {
    let mut page = Page::new(options);
    for (name, outcome) in &verified.plans {
        let name = Redactor::without_plan(name);
        match outcome {
            None => page.paragraph(0, format_args!("{}  {name} could not be read", page.paint(RED, "ERROR"))),
            Some(outcome) => plan(&mut page, &name, outcome, verified.replanned),
        }
        page.gap();
    }
    if verified.plans.iter().any(|(_, outcome)| outcome.as_ref().is_some_and(Outcome::is_verified)) {
        let Receipt { reviewed_at, commit, verdict, .. } = verified.receipt;
        let commit = commit.as_ref().map(|commit| format!(" on commit {commit:.12}")).unwrap_or_default();
        page.paragraph(
            0,
            page.paint(DIM, format_args!("Reviewed at {reviewed_at}{commit}; the verdict was {}.", verdict.name())),
        );
        if let Some(remark) = &verified.remark {
            page.paragraph(0, remark);
        }
    }
    let outcomes: Vec<_> = verified.plans.iter().filter_map(|(_, outcome)| outcome.as_ref()).collect();
    volatile_lines(&mut page, &outcomes);
    let mut refusals = outcomes.iter().flat_map(|outcome| &outcome.refusals);
    if refusals.any(|refusal| matches!(refusal, Refusal::Differs | Refusal::GateObjects)) {
        page.gap();
        page.paragraph(0, HOW_TO_GO_ON);
    }
    defuse_log_commands(page.finish())
}

const HOW_TO_GO_ON: &str = "If the change is merged already, open a new pull request that touches this root; a \
    comment is enough. Its plan shows all that is not applied yet, its review writes a new receipt, and merging it \
    applies that plan. By hand: read `plangate check PLAN --details --receipt FILE`, then run `plangate apply PLAN \
    --receipt FILE`.";

fn volatile_lines(page: &mut Page, outcomes: &[&Outcome]) {
    let mut by_type: BTreeMap<&Text, BTreeSet<&Text>> = BTreeMap::new();
    let differences = outcomes.iter().flat_map(|outcome| &outcome.differences);
    for volatile in differences.filter_map(|found| found.volatile.as_ref()) {
        by_type.entry(&volatile.type_name).or_default().insert(&volatile.attribute);
    }
    if by_type.is_empty() {
        return;
    }
    page.gap();
    page.paragraph(
        0,
        "If a value differs in every plan, as a build time does, add its lines to plangate.toml. They count from the \
         next review on, and any value is then accepted there.",
    );
    for (type_name, attributes) in by_type {
        let attributes: Vec<_> = attributes.into_iter().map(|attribute| toml_string(attribute)).collect();
        page.gap();
        page.verbatim(2, "[[receipt.volatile]]");
        page.verbatim(2, format_args!("types = [{}]", toml_string(type_name)));
        page.verbatim(2, format_args!("attributes = [{}]", attributes.join(", ")));
    }
}

fn plan(page: &mut Page, name: &Text, outcome: &Outcome, replanned: bool) {
    let uncompared = outcome.differences.iter().filter(|found| found.kind == Kind::NotCompared).count();
    let headline = if outcome.is_verified() {
        format!("{}  {name} {}", page.paint(GREEN, "VERIFIED"), what_was_verified(replanned, uncompared))
    } else {
        format!("{}  {name}", page.paint(RED, "REFUSED"))
    };
    page.paragraph(0, headline);
    for refusal in &outcome.refusals {
        page.paragraph(0, refusal);
    }

    let (accepted, refused): (Vec<_>, Vec<_>) = outcome.differences.iter().partition(|found| found.kind.is_accepted());
    differences(page, "Not reviewed", refused);
    let objections = outcome.objections.iter().map(|finding| {
        let address = finding.address.as_deref().unwrap_or("(whole plan)").to_owned();
        [address, format!("{} ({})", finding.rule, finding.level.name()), finding.message.to_string()]
    });
    page.gap();
    page.table(["Address", "Rule", "Finding"], objections.collect());
    differences(page, "Accepted", accepted);
    page.gap();
    for remark in &outcome.remarks {
        page.paragraph(0, remark);
    }
    if uncompared > 0 {
        page.paragraph(
            0,
            format_args!("Set {KEY_VARIABLE} for both `check` and `verify` to compare sensitive values."),
        );
    }
}

fn what_was_verified(replanned: bool, uncompared: usize) -> String {
    if !replanned {
        "is the file that was reviewed".to_owned()
    } else if uncompared == 0 {
        "means what was reviewed".to_owned()
    } else {
        format!("means what was reviewed, but {} could not be compared", counted(uncompared, "sensitive value"))
    }
}

fn differences(page: &mut Page, heading: &str, mut differences: Vec<&Difference>) {
    differences.sort_by_key(|found| &found.address);
    let row = |found: &Difference| [found.address.to_string(), found.path.to_string(), found.kind.to_string()];
    page.gap();
    page.table(["Address", "Attribute", heading], differences.into_iter().map(row).collect());
}
