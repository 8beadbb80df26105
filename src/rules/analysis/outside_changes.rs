//! What was really changed outside the engine, once the noise of a refresh is taken out of `resource_drift`.

use std::collections::{HashMap, HashSet};

use crate::address::{Address, Mode};
use crate::os::threads;
use crate::plan::{Action, Change, Plan};
use crate::policy::Policy;
use crate::policy::catalogue::Rebuild;
use crate::value::{AttrPath, Difference, Order, Redactor, Value, hash_of};

/// Sorted by address.
pub struct OutsideChanges<'r, 'a>(pub Vec<OutsideChange<'r, 'a>>);

pub struct OutsideChange<'r, 'a> {
    /// Stored state against refreshed state.
    pub drifted: &'r Change<'a>,
    /// What this plan does to the same object.
    pub planned: Option<&'r Change<'a>>,
    /// Empty when the object was deleted.
    pub edits: Vec<OutsideEdit<'a>>,
}

pub struct OutsideEdit<'a> {
    pub difference: Difference<'a>,
    /// Whether applying the plan would undo it.
    pub reverted: bool,
}

impl<'r, 'a> OutsideChanges<'r, 'a> {
    pub fn find(plan: &'r Plan<'a>, policy: &Policy, redactor: &Redactor) -> Self {
        let managed = plan.drift.iter().filter(|drifted| drifted.address.mode == Mode::Managed);
        let found = threads::map(plan.size(), managed.collect(), |drifted| {
            let planned = plan.find(&drifted.address);
            let edits = match drifted.action {
                Action::Delete if Rebuild::of(&drifted.address, drifted.before()).is_some() => return None,
                Action::Delete => return Some(OutsideChange { drifted, planned, edits: Vec::new() }),
                Action::NoOp => return None,
                _ => real_edits(drifted, planned, policy, redactor),
            };
            (!edits.is_empty()).then_some(OutsideChange { drifted, planned, edits })
        });
        Self(found.into_iter().flatten().collect())
    }

    pub fn of(&self, address: &Address) -> Option<&OutsideChange<'r, 'a>> {
        let position = self.0.binary_search_by(|found| found.drifted.address.cmp(address)).ok()?;
        self.0.get(position)
    }
}

impl OutsideChange<'_, '_> {
    pub fn is_deleted(&self) -> bool {
        self.drifted.action == Action::Delete
    }

    /// Whether applying the plan would undo any of it.
    pub fn is_reverted(&self) -> bool {
        let recreated = self.is_deleted() && self.planned.is_some_and(|planned| planned.action == Action::Create);
        recreated || self.edits.iter().any(|edit| edit.reverted)
    }
}

fn real_edits<'a>(
    drifted: &Change<'a>,
    planned: Option<&Change<'a>>,
    policy: &Policy,
    redactor: &Redactor,
) -> Vec<OutsideEdit<'a>> {
    let mut differences = drifted.diff(redactor);
    differences.retain(|difference| !policy.is_noise(drifted.type_name(), &difference.path));
    if differences.is_empty() {
        return Vec::new();
    }
    let edited: HashSet<_> = differences.iter().filter_map(|difference| difference.path.root()).collect();
    let rewritten = planned.filter(|planned| planned.action == Action::Update || planned.action.replaces());
    let contents =
        rewritten.map(|planned| (Contents::of(drifted.after(), &edited), Contents::of(planned.after(), &edited)));
    // Values that were swapped between members are all still there, so counting them would miss this.
    let is_restored = |name: &&str| {
        rewritten
            .is_some_and(|planned| planned.after().get(name).means_same(drifted.before().get(name), Order::Ignored))
    };
    let restored: HashSet<_> = edited.into_iter().filter(is_restored).map(str::to_owned).collect();
    let edits = differences.into_iter().map(|difference| OutsideEdit {
        reverted: difference.path.root().is_some_and(|name| restored.contains(name))
            || contents.as_ref().is_some_and(|(found, planned)| is_reverted(&difference, found, planned)),
        difference,
    });
    edits.filter(|edit| !is_filled_in_default(edit, drifted)).collect()
}

/// Providers swap null for `false` or `0` in arguments that were never given. It is an edit all the same when the
/// plan puts back a value that was removed, or takes one out of a JSON document, where absent need not mean false.
fn is_filled_in_default(OutsideEdit { difference, reverted }: &OutsideEdit<'_>, drifted: &Change<'_>) -> bool {
    let was_removed = difference.after.is_empty();
    let is_inside_document = || drifted.after().at(&difference.path).is_null();
    difference.before.is_zero() && difference.after.is_zero() && !(*reverted && (was_removed || is_inside_document()))
}

/// An edit survives if the planned object still has what the refresh found.
fn is_reverted(edit: &Difference<'_>, found: &Contents, planned: &Contents) -> bool {
    let count = |contents: &Contents, value| contents.count(&edit.path, value);
    match count(planned, &edit.after) {
        None => false,
        Some(_) if edit.after.is_empty() => count(planned, &edit.before) > count(found, &edit.before),
        kept => kept < count(found, &edit.after),
    }
}

/// How often each value stands under each sequence of names. Positions play no part, since those of a set shift.
#[derive(Default)]
struct Contents {
    counts: HashMap<(Names, u64), usize>,
    unknown: HashSet<Names>,
}

/// A hash of the names along a path.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Names(u64);

impl Names {
    fn then(self, name: &str) -> Self {
        Self(hash_of((self.0, name)))
    }
}

impl Contents {
    fn of(object: &Value<'_>, attributes: &HashSet<&str>) -> Self {
        let mut contents = Self::default();
        for name in attributes {
            contents.add(Names::default().then(name), object.get(name), true);
        }
        contents
    }

    /// JSON is opened one string deep, as in the diff.
    fn add(&mut self, names: Names, value: &Value<'_>, open_strings: bool) {
        if open_strings && let Some(document) = value.embedded_json() {
            return self.add(names, &document, false);
        }
        if value.is_unknown() {
            self.unknown.insert(names);
        }
        *self.counts.entry((names, value.meaning(Order::Ignored))).or_default() += 1;
        for item in value.items() {
            self.add(names, item, open_strings);
        }
        for (name, entry) in value.entries() {
            self.add(names.then(name), entry, open_strings);
        }
    }

    /// `None` if that is unknown until apply.
    fn count(&self, path: &AttrPath, value: &Value<'_>) -> Option<usize> {
        let known = |names: Names, name| Some(names.then(name)).filter(|names| !self.unknown.contains(names));
        let names = path.keys().try_fold(Names::default(), known)?;
        Some(self.counts.get(&(names, value.meaning(Order::Ignored))).copied().unwrap_or(0))
    }
}
