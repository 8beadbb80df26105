//! The order and the words that all the drift formats share. In sentences, names stand between backticks.

use std::cmp::Reverse;

use crate::drift::report::{
    Conflict, DriftReport, Edit, Outside, OutsideKind, Past, Risk, RiskSource, RootAddress, RootReport, Seen,
    Unapplied, Verdict,
};
use crate::policy::Level;
use crate::review::report::{ActionKind, Skipped};
use crate::value::{Text, code, counted, listed};

pub const CONFLICT_FIX: &str =
    "Each apply undoes the other's. Keep one owner, and give the others a `removed` block with `destroy = false`.";

/// A root with its items, worst first.
pub struct Root<'r> {
    pub report: &'r RootReport,
    pub items: Vec<Item<'r>>,
}

/// An outside change or an unapplied one.
pub struct Item<'r> {
    pub label: &'static str,
    pub address: &'r Text,
    /// What the next apply does about it, and since when it is known.
    pub note: String,
    pub edits: &'r [Edit],
    pub risks: &'r [Risk],
    pub seen: &'r Seen,
    pub is_tolerated: bool,
}

impl Item<'_> {
    pub fn level(&self) -> Option<Level> {
        Risk::worst(self.risks)
    }

    /// Greater is worse.
    pub fn weight(&self) -> (Option<Level>, bool, bool) {
        (self.level(), !self.is_tolerated, self.seen.is_new())
    }
}

impl<'r> Root<'r> {
    pub fn of(report: &'r RootReport) -> Self {
        let mut items: Vec<_> =
            report.drift.iter().map(outside).chain(report.unapplied.iter().map(unapplied)).collect();
        items.sort_by_key(|item| Reverse(item.weight()));
        Self { report, items }
    }

    pub fn level(&self) -> Option<Level> {
        self.items.first().and_then(Item::level)
    }

    /// "2 changed outside, 1 not yet applied".
    pub fn counts(&self) -> String {
        let mut counts = Vec::new();
        for label in [DELETED, CHANGED, UNAPPLIED, TOLERATED] {
            let count = self.items.iter().filter(|item| item.label == label).count();
            if count > 0 {
                counts.push(format!("{count} {label}"));
            }
        }
        match self.report.verdict {
            Verdict::Error => "not checked".into(),
            _ if counts.is_empty() => "no drift".into(),
            _ => counts.join(", "),
        }
    }
}

/// The roots about which there is something to say: risks first, then failures, then new drift.
pub fn worst_first(report: &DriftReport) -> Vec<Root<'_>> {
    let mut roots: Vec<_> = report.plans.iter().map(Root::of).collect();
    roots.retain(|root| {
        root.report.verdict != Verdict::Clean || !root.items.is_empty() || !root.report.warnings.is_empty()
    });
    roots.sort_by_cached_key(|root| {
        let is_in_doubt = !root.report.warnings.is_empty();
        Reverse((root.level(), root.report.verdict, is_in_doubt, root.items.first().map(Item::weight)))
    });
    roots
}

/// The verdict in a few words.
pub fn meaning(report: &DriftReport) -> &'static str {
    match report.verdict {
        Verdict::Clean => "No drift",
        Verdict::Drift if report.has_new_drift() => "Drift found",
        Verdict::Drift => "Drift remains, none of it new",
        Verdict::Error => "The drift check is incomplete",
    }
}

/// "5 roots: 2 drifted, 2 clean, 1 failed", and whatever else there is to count.
pub fn counts(report: &DriftReport) -> String {
    let roots = report.summary;
    let shard = report.shard.as_ref().map(|shard| format!(" in shard {}/{}", shard.index, shard.count));
    let mut parts = vec![format!(
        "{}{}: {} drifted, {} clean, {} failed",
        counted(report.plans.len(), "root"),
        shard.unwrap_or_default(),
        roots.drifted,
        roots.clean,
        roots.failed
    )];
    if !report.conflicts.is_empty() {
        parts.push(counted(report.conflicts.len(), "conflict"));
    }
    let new = report.counted().filter(|seen| seen.is_new()).count();
    let known = report.counted().count() - new;
    let resolved = report.resolved.len();
    if known + resolved > 0 {
        parts.push(format!("items: {new} new, {known} known, {resolved} resolved"));
    }
    parts.extend(Skipped::summary(&report.skipped));
    parts.join("; ")
}

const DELETED: &str = "deleted outside";
const CHANGED: &str = "changed outside";
const UNAPPLIED: &str = "not yet applied";
const TOLERATED: &str = "tolerated";

fn outside(item: &Outside) -> Item<'_> {
    let is_tolerated = item.kind == OutsideKind::Tolerated;
    let next_apply = match item.next_apply {
        _ if is_tolerated && item.deleted => Some("deleted outside, and no longer in the code"),
        _ if is_tolerated => Some("changed outside, and the plan keeps it"),
        Some(ActionKind::Create) => Some("the next apply creates it again"),
        Some(ActionKind::Replace) => Some("the next apply replaces the object"),
        Some(ActionKind::Delete) => Some("the next apply deletes the object"),
        Some(_) => Some("the next apply undoes it"),
        None => None,
    };
    let downstream = (!item.downstream.is_empty())
        .then(|| format!("that also changes {}", listed(item.downstream.iter().map(code))));
    Item {
        label: match item.kind {
            OutsideKind::Deleted => DELETED,
            OutsideKind::Changed => CHANGED,
            OutsideKind::Tolerated => TOLERATED,
        },
        address: &item.address,
        note: clauses([next_apply.map(str::to_owned), downstream, since(&item.seen)]),
        edits: &item.attributes,
        risks: &item.risks,
        seen: &item.seen,
        is_tolerated,
    }
}

fn unapplied(item: &Unapplied) -> Item<'_> {
    let action = if item.action == ActionKind::NoOp { "import" } else { item.action.name() };
    let reason = item.reason.as_deref().filter(|reason| *reason != "imported").map(str::to_owned);
    Item {
        label: UNAPPLIED,
        address: &item.address,
        note: clauses([Some(format!("to {action}")), reason, since(&item.seen)]),
        edits: &[],
        risks: &item.risks,
        seen: &item.seen,
        is_tolerated: false,
    }
}

fn since(seen: &Seen) -> Option<String> {
    (!seen.is_new()).then(|| format!("known since {}", seen.first_seen))
}

fn clauses(clauses: impl IntoIterator<Item = Option<String>>) -> String {
    clauses.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// "`size`: `100` → `50`". The changed lines of a long text are for the format to add.
pub fn edit(edit: &Edit, item: &Item<'_>) -> String {
    let values = match (&edit.before, &edit.after) {
        (Some(before), Some(after)) => format!("{} → {}", code(before), code(after)),
        (None, Some(after)) => format!("added {}", code(after)),
        (Some(before), None) => format!("removed {}", code(before)),
        (None, None) => "lines changed".into(),
    };
    let kept = if edit.reverted == Some(false) && !item.is_tolerated { " (not undone)" } else { "" };
    format!("{}: {values}{kept}", code(&edit.path))
}

/// The rule's message, after whose doing it is.
pub fn risk(risk: &Risk, item: &Item<'_>) -> String {
    let elsewhere = if risk.address == *item.address { String::new() } else { format!(", to {}", code(&risk.address)) };
    match risk.source {
        RiskSource::OutsideChange => format!("Done outside: {}", risk.message),
        RiskSource::NextApply => format!("On the next apply{elsewhere}: {}", risk.message),
    }
}

pub fn conflict(conflict: &Conflict) -> String {
    let id = conflict.id.as_ref().map(|id| format!(" {}", code(id))).unwrap_or_default();
    let owned = format!("One {}{id} is managed as {}", code(&conflict.type_name), places(&conflict.owners));
    clauses([Some(owned), since(&conflict.seen)]) + "."
}

pub fn resolved(past: &Past) -> String {
    let conflict = if past.places.len() > 1 { "the conflict between " } else { "" };
    format!("{conflict}{}, first seen {}", places(&past.places), past.first_seen)
}

fn places(places: &[RootAddress]) -> String {
    listed(places.iter().map(|place| format!("{} in {}", code(&place.address), code(&place.plan))))
}

/// All that is said under an item's address, as plain lines.
pub fn details(item: &Item<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for found in item.edits {
        lines.push(edit(found, item));
        lines.extend(found.lines.iter().map(|line| format!("  {line}")));
    }
    for found in item.risks {
        lines.push(format!("{}[{}] {}", found.level.name(), found.rule, risk(found, item)));
    }
    lines
}
