//! Compares the members of a list before and after.

use std::collections::{HashMap, HashSet};

use super::paths::{Located, leaves};
use crate::policy::catalogue::losses::Setting;
use crate::rules::exposure::known::has_pending_part;
use crate::value::Value;

/// The members that both lists have, by their `key`.
pub fn paired<'v>(old: &Located<'v>, new: &Located<'v>, key: &str) -> Vec<(Located<'v>, Located<'v>)> {
    let mut before = HashMap::new();
    for member in old.members() {
        if let Some(name) = member.value.get(key).as_text() {
            before.insert(name, member);
        }
    }
    let mut pairs = Vec::new();
    for member in new.members() {
        if let Some(namesake) = member.value.get(key).as_text().and_then(|name| before.remove(name)) {
            pairs.push((namesake, member));
        }
    }
    pairs
}

/// The `key` of each member that only the old list has. None if a new member's is unknown or a wildcard.
pub fn dropped(setting: &Setting, before: &Value<'_>, after: &Value<'_>) -> Vec<Value<'static>> {
    let key = [setting.key.clone().unwrap_or_default()];
    let kept: Option<HashSet<_>> = leaves(after, &key).iter().map(spelling).collect();
    let Some(kept) = kept.filter(|kept| !kept.iter().any(|name| name.contains('*'))) else { return Vec::new() };
    let mut lost = leaves(before, &key);
    lost.retain(|name| spelling(name).is_some_and(|name| !kept.contains(&name)));
    lost.retain(|name| setting.from.as_ref().is_none_or(|from| from.fit(name)));

    if let Some(nested) = &setting.nested {
        let name_of = |member: &Value<'_>| spelling(member.get(&key[0]));
        let [old, new] = [before, after].map(|list| leaves(list, &[String::new()]));
        let new: HashMap<_, _> = new.iter().map(|member| (name_of(member), member)).collect();
        for member in old.iter().filter(|member| !member.get(nested).items().is_empty()) {
            if let Some(namesake) = new.get(&name_of(member)) {
                lost.extend(dropped(setting, member.get(nested), namesake.get(nested)));
            }
        }
    }
    lost
}

/// Azure writes one region as "West Europe" and as "westeurope"; column names ignore case.
fn spelling(name: &Value<'_>) -> Option<String> {
    name.as_text().map(|text| text.replace(' ', "").to_lowercase())
}

/// How many members at `path` meet the setting's conditions. `None` if that is known only after apply.
pub fn counted_members(setting: &Setting, object: &Value<'_>, path: &str) -> Option<usize> {
    let members = leaves(object, &[path.to_owned()]);
    let is_undecided = |member: &Value<'_>| {
        setting.member.paths().flat_map(|path| member.select(path)).any(has_pending_part) || member.is_unknown()
    };
    let counts = |member: &&Value<'_>| setting.member.all_hold(member) && !setting.member_unless.any_holds(member);
    (!members.iter().any(is_undecided)).then(|| members.iter().filter(counts).count())
}
