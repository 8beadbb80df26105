//! Tells code that nobody applied from changes that the plan makes only because of drift.

use std::collections::HashSet;

use jiff::civil::Date;

use super::hash;
use super::report::{Seen, Unapplied};
use crate::plan::{Action, Change, ChangeId, OutputChange};
use crate::policy::catalogue::is_routine_rebuild;
use crate::review::report::ActionKind;
use crate::rules::Context;
use crate::value::{AttrPath, Difference, Order, Redactor, Text, Value, diff};

/// Why a plan holds a change.
pub enum Origin {
    /// The code is ahead of the state.
    Code,
    /// It only undoes the outside change to this entry's object, or follows from undoing it.
    Drift(ChangeId),
    /// A move, a data read, a routine rebuild, or a difference that is muted or means nothing.
    Noise,
}

pub fn origin<'a>(cx: &Context<'_, 'a>, change: &Change<'a>) -> Origin {
    match change.action {
        _ if change.is_import() || change.deposed.is_some() => return Origin::Code,
        Action::NoOp | Action::Read => return Origin::Noise,
        _ if is_routine_rebuild(cx.plan, change) => return Origin::Noise,
        Action::Create if undoes_drift(cx, change) => return Origin::Drift(change.id),
        Action::Update | Action::Replace(_) => {}
        _ => return Origin::Code,
    }
    let Some(differences) = Differences::of(cx, change) else { return Origin::Code };
    if differences.restored && undoes_drift(cx, change) {
        return Origin::Drift(change.id);
    }
    if differences.unknown
        && let Some(cause) = drift_upstream(cx, change)
    {
        return Origin::Drift(cause);
    }
    let awaits_new_value = differences.unknown && !differences.restored;
    // With equal sides the update is one of sensitivity, which only code brings about.
    let changes_only_marks = || change.before() == change.after();
    // A replacement is never noise, whatever is muted.
    if change.action.replaces() || awaits_new_value || changes_only_marks() { Origin::Code } else { Origin::Noise }
}

fn undoes_drift(cx: &Context<'_, '_>, change: &Change<'_>) -> bool {
    cx.outside.of(&change.address).is_some_and(|found| found.is_reverted())
}

/// The change that undoes drift and so makes this one's arguments unknown, if no change of code does that too.
fn drift_upstream<'a>(cx: &Context<'_, 'a>, change: &Change<'a>) -> Option<ChangeId> {
    let roots: Vec<_> = if change.action.replaces() {
        vec![cx.causes.root_of(change)]
    } else {
        let unknown = change.changed_attributes().filter(|(.., planned)| planned.has_unknown());
        let awaited = unknown.flat_map(|(name, ..)| cx.causes.waits_on(change, name));
        awaited.filter_map(|address| Some(cx.causes.root_of(cx.plan.find(&address)?))).collect()
    };
    let all_are_drift = roots.iter().all(|root| root.id != change.id && only_undoes_drift(cx, root));
    if all_are_drift { roots.first().map(|root| root.id) } else { None }
}

fn only_undoes_drift<'a>(cx: &Context<'_, 'a>, change: &Change<'a>) -> bool {
    undoes_drift(cx, change) && (change.action == Action::Create || Differences::of(cx, change).is_some())
}

/// The differences of an update or a replacement in which no new value comes from the code.
#[derive(Default)]
struct Differences {
    /// Some attribute goes back to its value in the stored state.
    restored: bool,
    /// Some attribute is known only after apply.
    unknown: bool,
}

impl Differences {
    /// `None` if the code asks for a value that the stored state does not have.
    fn of<'a>(cx: &Context<'_, 'a>, change: &Change<'a>) -> Option<Self> {
        let stored = cx.plan.before_refresh(&change.address).unwrap_or(change.before());
        // In a new object every computed attribute differs, so only what forces the replacement tells why.
        let forcing: HashSet<_> = change.forced_by.iter().filter_map(AttrPath::root).collect();
        let telling =
            change.changed_attributes().filter(|(name, ..)| !change.action.replaces() || forcing.contains(name));
        let mut found = Self::default();
        for (name, real, planned) in telling {
            let stored = stored.get(name);
            if planned.means_same(stored, Order::Matters) {
                found.restored = true;
                continue;
            }
            let from_real = differences(real, planned);
            let from_stored = differences(stored, planned);
            // Only the order of a list differs, and the refresh did not bring that about.
            if from_real.is_empty() {
                return None;
            }
            let edited: HashSet<Vec<_>> = from_stored.iter().map(|edit| edit.path.keys().collect()).collect();
            let around_edits: HashSet<_> = edited.iter().flat_map(|names| beginnings(names)).collect();
            for difference in &from_real {
                let names: Vec<_> = difference.path.keys().collect();
                if difference.after.is_unknown() {
                    found.unknown = true;
                } else if around_edits.contains(&*names) || beginnings(&names).any(|start| edited.contains(start)) {
                    return None;
                } else {
                    found.restored = true;
                }
            }
        }
        (found.restored || found.unknown || !change.action.replaces()).then_some(found)
    }
}

fn differences<'a>(before: &Value<'a>, after: &Value<'a>) -> Vec<Difference<'a>> {
    diff(before, after, &|_, _| false)
}

fn beginnings<'n, 's>(names: &'n [&'s str]) -> impl Iterator<Item = &'n [&'s str]> {
    (0..=names.len()).filter_map(|length| names.get(..length))
}

/// The outputs that the code adds, removes or edits, and the changes that the engine put off.
pub fn besides_changes(cx: &Context<'_, '_>, today: Date) -> Vec<Unapplied> {
    let item = |address: Text, action: Action, reason: Option<&str>| Unapplied {
        seen: Seen::new(fingerprint(&address, action), today),
        address,
        action: ActionKind::of(action),
        reason: reason.map(Redactor::without_plan),
        risks: Vec::new(),
    };
    let mut items = Vec::new();
    for change in cx.plan.deferred.iter().map(|deferred| &deferred.change) {
        if !matches!(change.action, Action::NoOp | Action::Read) {
            items.push(item(cx.redactor.text(&change.address), change.action, Some("put off to a later plan")));
        }
    }
    if !cx.plan.lists_every_output_as_new()
        && !cx.plan.is_refresh_only()
        && cx.plan.outputs.iter().any(|output| output.action != Action::NoOp)
    {
        let refreshed = refreshed_values(cx);
        for output in cx.plan.outputs.iter().filter(|output| is_edited(cx, output, &refreshed)) {
            items.push(item(cx.redactor.text(format!("output.{}", output.name)), output.action, None));
        }
    }
    items
}

/// That of an item for which the review has none.
pub fn fingerprint(address: &Text, action: Action) -> Text {
    hash::of(["unapplied", address, action.name()])
}

/// The meanings of the values that the refresh brought in, noise included.
fn refreshed_values(cx: &Context<'_, '_>) -> HashSet<u64> {
    let edits = cx.plan.drift.iter().flat_map(|drifted| differences(drifted.before(), drifted.after()));
    edits.map(|edit| edit.after.meaning(Order::Ignored)).collect()
}

/// A new value may come from an object or a data source instead of from the code, and then does not count.
fn is_edited(cx: &Context<'_, '_>, output: &OutputChange<'_>, refreshed: &HashSet<u64>) -> bool {
    let is_from_code =
        |edit: &Difference<'_>| !edit.after.has_unknown() && !refreshed.contains(&edit.after.meaning(Order::Ignored));
    let reads_data = || {
        let block = cx.plan.configuration.root_module.outputs.get(&output.name);
        block.and_then(|block| block.expression.json()).is_some_and(|expression| expression.contains("\"data."))
    };
    match output.action {
        Action::Create | Action::Delete => true,
        Action::Update if cx.outside.0.is_empty() && !reads_data() => {
            differences(&output.before, &output.after).iter().any(is_from_code)
        }
        _ => false,
    }
}
