//! Rules that refused something, and that the plan takes away while what they protect stays.
//!
//! They are counted for each subject, so a rule that is edited, renamed or moved to another object is no finding.

use std::collections::BTreeMap;

use super::subject::{self, Name};
use super::{Embedded, catalogued, each_block, predecessor, root};
use crate::plan::{Action, Change, ChangeId};
use crate::policy::Level;
use crate::policy::catalogue::Table;
use crate::policy::catalogue::exposure::Denial;
use crate::rules::{Context, Violation};
use crate::value::{AttrPath, Value, counted};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Named(Name),
    Object(ChangeId),
}

/// How many denying rules one object has before and after.
struct Tally<'r, 'a> {
    change: &'r Change<'a>,
    denial: &'static Denial,
    before: usize,
    after: usize,
}

/// `noun` is what a message calls one of the rules.
pub fn removed(cx: &Context<'_, '_>, table: &Table<Denial>, noun: &str) -> Vec<Violation> {
    let live = cx.plan.changed().filter(|change| change.deposed.is_none() && change.action != Action::Forget);
    let holders = catalogued(live, table);
    let protected = holders.iter().map(|(_, denial)| (&denial.subject, &denial.protects));
    let destroyed = subject::destroyed(cx.plan, protected);
    let mut by_subject: BTreeMap<Key, Vec<Tally<'_, '_>>> = BTreeMap::new();
    for (change, denial) in holders {
        let old = predecessor(cx, change);
        let name = Name::of(&denial.subject, change, old.map_or(change.after(), Change::before));
        let goes_whole =
            denial.subject.itself && change.action == Action::Delete && cx.renames.new_self(change).is_none();
        if goes_whole || name.as_ref().is_some_and(|name| destroyed.contains(name)) {
            continue;
        }
        let before = count(denial, change.before()).unwrap_or(0);
        // Rules that are unknown may be the same ones.
        let unchanged = || old.and_then(|old| count(denial, old.before())).unwrap_or(1);
        let after = count(denial, cx.best_known(change)).unwrap_or_else(unchanged);
        let key = name.map_or(Key::Object(old.unwrap_or(change).id), Key::Named);
        by_subject.entry(key).or_default().push(Tally { change, denial, before, after });
    }
    let mut violations = Vec::new();
    for tallies in by_subject.values() {
        let before: usize = tallies.iter().map(|tally| tally.before).sum();
        let after: usize = tallies.iter().map(|tally| tally.after).sum();
        if after < before {
            let reduced = tallies.iter().filter(|tally| tally.after < tally.before);
            violations.extend(reduced.map(|tally| violation(tally, noun)));
        }
    }
    violations
}

/// `None` if some rule is unknown.
fn count(denial: &Denial, object: &Value<'_>) -> Option<usize> {
    let mut denying = 0;
    let mut has_unknown_rule = false;
    each_block(object, denial.within.as_deref(), Embedded::Json, |rule| {
        let is_unknown = |dotted| rule.select(dotted).into_iter().any(Value::is_unknown);
        let denies = denial.when.all_hold(rule) && !denial.unless.any_holds(rule);
        has_unknown_rule = has_unknown_rule || denial.when.paths().any(is_unknown);
        denying += usize::from(denies);
    });
    (!has_unknown_rule).then_some(denying)
}

fn violation(tally: &Tally<'_, '_>, noun: &str) -> Violation {
    let rules = counted(tally.before - tally.after, noun);
    let message = format!("Takes away {rules} and puts none in its place, so what was refused may now be allowed.");
    let violation = Violation::on(tally.change, message).at_most(Level::Review);
    let attribute = tally.denial.within.as_deref().map(|dotted| AttrPath::attribute(root(dotted)));
    Violation { attribute, ..violation.fix("Restore it. If it is no longer needed, add a waiver that says why.") }
}
