//! Expiry rules that delete data which the earlier rules kept.

use std::collections::{HashMap, HashSet};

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
    let starts_empty = || change.action.creates() && (!is_setting || relatives.parent_is_new(change));
    if change.after().is_null() || starts_empty() {
        return Vec::new();
    }
    let mut new_rules = active_rules(change.after(), dialect);
    let mut old_rules = earlier_rules(relatives, change, dialect);

    // No rule of an intersection deletes anything on its own, and all of them delete no more than any one.
    let was_intersection = is_intersection(change.before(), dialect);
    let will_be_intersection = is_intersection(change.after(), dialect);
    if was_intersection && !will_be_intersection && deletions(&old_rules, dialect).count() > 1 {
        old_rules.clear();
    }
    let earlier: Vec<_> = deletions(old_rules.iter().take(MOST_RULES), dialect).collect();
    let becomes_intersection = will_be_intersection && !was_intersection;
    if becomes_intersection && deletions(&new_rules, dialect).any(|new| new.is_covered_by(&earlier)) {
        return Vec::new();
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
    new_rules.retain(|rule| !rule.is_unknown());

    let mut found = Vec::new();
    let mut configured_ages = HashMap::new();
    for new in deletions(&new_rules, dialect) {
        // An unknown age counts only if the configuration sets it. Otherwise the provider merely computes it.
        if new.age.is_unknown() {
            let ask = || new.deletes.after.iter().any(|age| relatives.is_configured(change, &format!("{root}.{age}")));
            let is_configured = *configured_ages.entry(std::ptr::from_ref(new.deletes)).or_insert_with(ask);
            if !is_configured {
                continue;
            }
        }
        if !new.is_covered_by(&earlier) {
            let evidence = describe(relatives.cx, dialect, &new, &earlier);
            found.push(worsening("Data that is kept today will expire", evidence));
        }
    }
    found
}

fn active_rules(object: &Value<'_>, dialect: &Expiry) -> Vec<Value<'static>> {
    if dialect.paused.any_holds(object) { Vec::new() } else { leaves(object, &dialect.rules) }
}

fn earlier_rules<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    dialect: &Expiry,
) -> Vec<Value<'static>> {
    if let Some(before) = relatives.former(change) {
        return active_rules(before, dialect);
    }
    // A bucket's state shows its rules, wherever they were set. The empty path would take it for a rule.
    if dialect.rules.iter().any(String::is_empty) {
        return Vec::new();
    }
    let parent = relatives.existing_parent(change);
    parent.map(|parent| active_rules(parent.values(), dialect)).unwrap_or_default()
}

fn deletions<'v>(
    rules: impl IntoIterator<Item = &'v Value<'static>>,
    dialect: &'static Expiry,
) -> impl Iterator<Item = Deletion<'v>> {
    rules.into_iter().flat_map(move |rule| Deletion::all_in(rule, dialect))
}

fn is_intersection(side: &Value<'_>, dialect: &Expiry) -> bool {
    leaves(side, &dialect.mode).iter().filter_map(Value::as_str).any(|mode| mode.eq_ignore_ascii_case("intersection"))
}

/// "rule `"logs"` deletes objects after `7` (was `30`) under `"logs/"`".
fn describe(cx: &Context<'_, '_>, dialect: &Expiry, new: &Deletion<'_>, earlier: &[Deletion<'_>]) -> String {
    let name = rule_name(new, dialect);
    let old = earlier.iter().find(|old| std::ptr::eq(old.deletes, new.deletes) && rule_name(old, dialect) == name);
    let subject = match name {
        Some(name) => format!("rule {}", show(cx, name)),
        None => "a rule".into(),
    };
    let mut what = new.deletes.what.replace("{}", &show(cx, &new.age));
    if let Some(old) = old.filter(|old| old.age != new.age) {
        what += &format!(" (was {})", show(cx, &old.age));
    }
    format!("{subject} deletes {what}{}{}", filter_clause(cx, new, old), limits_clause(cx, dialect, new))
}

fn show(cx: &Context<'_, '_>, value: &Value<'_>) -> String {
    cx.show(&AttrPath::default(), value)
}

fn rule_name<'v>(deletion: &Deletion<'v>, dialect: &Expiry) -> Option<&'v Value<'static>> {
    let name = deletion.rule.get(dialect.name.as_ref()?);
    name.as_text().is_some().then_some(name)
}

/// " under `"logs/"` (was `"logs/old/"`)", or nothing.
fn filter_clause(cx: &Context<'_, '_>, new: &Deletion<'_>, old: Option<&Deletion<'_>>) -> String {
    let prefixes = |deletion: &Deletion<'_>| listed(deletion.prefixes.iter().flatten().map(|prefix| show(cx, prefix)));
    let under = prefixes(new);
    let was_under = old.map(prefixes).unwrap_or_default();
    let prefixes_changed = !was_under.is_empty() && was_under != under;
    if prefixes_changed && under.is_empty() {
        format!(", no longer only under {was_under}")
    } else if prefixes_changed {
        format!(" under {under} (was {was_under})")
    } else if old.is_some_and(|old| new.is_as_late_as(old)) {
        " with a wider filter".into()
    } else if under.is_empty() {
        String::new()
    } else {
        format!(" under {under}")
    }
}

/// " where `num_newer_versions` is `3`", or nothing.
fn limits_clause(cx: &Context<'_, '_>, dialect: &Expiry, new: &Deletion<'_>) -> String {
    let mut limits = Vec::new();
    for path in dialect.at_least.iter().flatten().chain(&new.deletes.keeping) {
        let value = new.rule.select(path).into_iter().find(|value| !value.is_zero() && !value.is_unknown());
        if let Some(value) = value
            && let Some(name) = AttrPath::names(path).last()
        {
            limits.push(format!("{} is {}", cx.name(&AttrPath::attribute(name)), show(cx, value)));
        }
    }
    if limits.is_empty() { String::new() } else { format!(" where {}", listed(limits)) }
}
