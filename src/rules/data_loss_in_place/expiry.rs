//! Expiry rules that delete data which the earlier rules kept.

use std::collections::HashSet;

use super::deletion::Deletion;
use crate::plan::Change;
use crate::policy::catalogue::losses::Expiry;
use crate::rules::Context;
use crate::rules::analysis::relatives::Relatives;
use crate::rules::analysis::settings::{Worsening, leaves};
use crate::value::{AttrPath, Order, Value, listed};

/// No service allows more rules on one bucket. Earlier ones past it excuse nothing, which bounds the comparison.
const MOST_RULES: usize = 1000;

pub fn worsenings<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    dialect: &'static Expiry,
) -> Vec<Worsening> {
    let is_setting = relatives.link(change, change.after()).is_some();
    if change.after().is_null() || change.action.creates() && (!is_setting || relatives.parent_is_new(change)) {
        return Vec::new();
    }
    let rules_of = |side: &Value<'_>| match dialect.paused.any_holds(side) {
        true => Vec::new(),
        false => leaves(side, &dialect.rules),
    };
    let mut new_rules = rules_of(change.after());
    let mut old_rules = match relatives.former(change) {
        Some(before) => rules_of(before),
        // A bucket's state shows its rules, wherever they were set. The empty path would take it for a rule.
        None if dialect.rules.iter().any(String::is_empty) => Vec::new(),
        None => relatives.existing_parent(change).map(|parent| rules_of(parent.values())).unwrap_or_default(),
    };
    let was_intersection = is_intersection(change.before(), dialect);
    let becomes_intersection = is_intersection(change.after(), dialect) && !was_intersection;
    let stops_being_intersection = was_intersection && !is_intersection(change.after(), dialect);
    // No rule of an intersection deleted anything on its own.
    if stops_being_intersection && old_rules.iter().flat_map(|old| Deletion::all_in(old, dialect)).count() > 1 {
        old_rules.clear();
    }
    let earlier: Vec<_> = old_rules.iter().take(MOST_RULES).flat_map(|old| Deletion::all_in(old, dialect)).collect();
    // An intersection deletes no more than any one of its rules.
    if becomes_intersection {
        let mut deletions = new_rules.iter().flat_map(|new| Deletion::all_in(new, dialect));
        if deletions.any(|deletion| deletion.is_covered_by(&earlier)) {
            return Vec::new();
        }
    }
    let unchanged: HashSet<_> = old_rules.iter().map(|rule| rule.meaning(Order::Ignored)).collect();
    new_rules.retain(|rule| !unchanged.contains(&rule.meaning(Order::Ignored)));

    let mut roots = dialect.rules.iter().filter_map(|path| AttrPath::first_name(path));
    let root = roots.find(|root| !change.after().get(root).is_empty()).unwrap_or_default();
    let path = if root.is_empty() { AttrPath::default() } else { AttrPath::attribute(root) };
    let worsening = |says: &str, evidence| Worsening { says: says.into(), evidence, path: path.clone(), notice: false };
    if new_rules.iter().any(Value::is_unknown) && relatives.is_configured(change, root) {
        return vec![worsening("What expires is known only after apply", relatives.cx.name(&path))];
    }
    let mut is_configured = std::collections::HashMap::new();
    let mut is_meant = |deletion: &Deletion<'_>| {
        let reads =
            || deletion.deletes.after.iter().any(|age| relatives.is_configured(change, &format!("{root}.{age}")));
        !deletion.age.is_unknown() || *is_configured.entry(std::ptr::from_ref(deletion.deletes)).or_insert_with(reads)
    };
    let deletions = new_rules.iter().filter(|rule| !rule.is_unknown()).flat_map(|new| Deletion::all_in(new, dialect));
    (deletions.filter(|deletion| is_meant(deletion) && !deletion.is_covered_by(&earlier)))
        .map(|new| worsening("Data that is kept today will expire", describe(relatives.cx, dialect, &new, &earlier)))
        .collect()
}

fn is_intersection(side: &Value<'_>, dialect: &Expiry) -> bool {
    leaves(side, &dialect.mode).iter().filter_map(Value::as_str).any(|mode| mode.eq_ignore_ascii_case("intersection"))
}

/// "rule `"logs"` deletes objects after `7` (was `30`) under `"logs/"`".
fn describe(cx: &Context<'_, '_>, dialect: &Expiry, new: &Deletion<'_>, earlier: &[Deletion<'_>]) -> String {
    let show = |value: &Value<'_>| cx.show(&AttrPath::default(), value);
    let name = |deletion: &Deletion<'_>| {
        dialect.name.as_ref().map(|path| deletion.rule.get(path).clone()).filter(|name| name.as_text().is_some())
    };
    let is_namesake = |old: &&Deletion<'_>| std::ptr::eq(old.deletes, new.deletes) && name(old) == name(new);
    let old = earlier.iter().find(is_namesake);
    let subject = name(new).map_or("a rule".into(), |name| format!("rule {}", show(&name)));
    let was = old.filter(|old| old.age != new.age).map(|old| format!(" (was {})", show(&old.age)));
    let what = new.deletes.what.replace("{}", &show(&new.age)) + &was.unwrap_or_default();
    let prefixes = |deletion: &Deletion<'_>| listed(deletion.prefixes.iter().flatten().map(show));
    let (under, was_under) = (prefixes(new), old.map(prefixes).unwrap_or_default());
    let reach = match (under.is_empty(), was_under.is_empty() || was_under == under) {
        (true, false) => format!(", no longer only under {was_under}"),
        (false, false) => format!(" under {under} (was {was_under})"),
        (_, true) if old.is_some_and(|old| new.is_as_late_as(old)) => " with a wider filter".into(),
        (false, true) => format!(" under {under}"),
        (true, true) => String::new(),
    };
    let limits = dialect.at_least.iter().chain([&new.deletes.keeping]).flatten().filter_map(|path| {
        let value = new.rule.select(path).into_iter().find(|value| !value.is_zero() && !value.is_unknown())?;
        Some(format!("{} is {}", cx.name(&AttrPath::attribute(AttrPath::names(path).last()?)), show(value)))
    });
    let limits = Some(listed(limits)).filter(|limits| !limits.is_empty()).map(|limits| format!(" where {limits}"));
    format!("{subject} deletes {what}{reach}{}", limits.unwrap_or_default())
}
