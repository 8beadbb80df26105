//! Reads the grants that an attribute such as an ACL, a member or a role makes.

use super::grants::{Grant, Rights};
use super::matching::text;
use super::origins::{Written, written};
use super::{each_block, joined, leaves, path};
use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::exposure::Setting;
use crate::rules::Context;
use crate::value::{Value, listed};

/// The grants that a setting makes in `object`, one side of `change`. `also` accepts values beyond the setting's own.
pub fn setting_grants(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    setting: &'static Setting,
    object: &Value<'_>,
    also: &dyn Fn(&str) -> bool,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    let other_places = setting.or_within.iter().map(|within| Some(within.as_str()));
    for within in [setting.within.as_deref()].into_iter().chain(other_places) {
        each_block(object, within, |block| {
            if setting.when.all_hold(block) && !setting.unless.any_holds(block) {
                grants.extend(of_block(cx, setting, within, block, also));
            }
        });
    }
    let is_default = || setting.within.is_none() && written(cx, change, &setting.path) == Written::Unset;
    if !grants.is_empty() && change.action == Action::Create && is_default() {
        grants.clear();
    }
    grants
}

/// Values of a setting that make one grant together.
struct Granting<'v, 'a> {
    values: Vec<&'v Value<'a>>,
    rank: usize,
    /// The value, where it is one of several alternatives.
    alternative: Option<&'v str>,
}

fn granting<'v, 'a>(setting: &Setting, block: &'v Value<'a>, also: &dyn Fn(&str) -> bool) -> Vec<Granting<'v, 'a>> {
    let rank_of = |value: &Value<'_>| {
        let is_accepted = (setting.attaches || setting.names_account) && value.as_str().is_some_and(also);
        let is_highest = is_accepted || setting.covered_by.fit(value);
        setting.is.rank(value).or(is_highest.then_some(setting.is.as_slice().len()))
    };
    let values: Vec<_> = leaves(block, &setting.path).filter(|value| rank_of(value).is_some()).collect();
    if setting.alternatives {
        let alternative = |value: &'v Value<'a>| text(value).filter(|_| !setting.covered_by.fit(value));
        let alone = |value| Granting { values: vec![value], rank: 0, alternative: alternative(value) };
        return values.into_iter().map(alone).collect();
    }
    let rank = values.iter().filter_map(|value| rank_of(value)).max();
    rank.map(|rank| Granting { values, rank, alternative: None }).into_iter().collect()
}

fn of_block(
    cx: &Context<'_, '_>,
    setting: &'static Setting,
    within: Option<&str>,
    block: &Value<'_>,
    also: &dyn Fn(&str) -> bool,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    for Granting { values, rank, alternative } in granting(setting, block, also) {
        let full_path = path(&joined(within, &setting.path));
        let shown = listed(values.iter().map(|value| cx.show(&full_path, value)));
        let is_list = block.select(&setting.path).iter().any(|value| !value.items().is_empty());
        let verb = if is_list { "holds" } else { "is" };
        let opening = format!("{} {verb} {shown}, which {}", cx.name(&full_path), setting.says);
        let grant = |sentence| Grant {
            rank,
            rights: alternative.map_or_else(Rights::everything, Rights::only),
            level: setting.at_most.unwrap_or(Level::Block),
            ..Grant::new(&setting.says, setting.within.as_ref().unwrap_or(&setting.path), sentence)
        };
        if setting.each.is_empty() {
            grants.push(grant(format!("{opening}.")));
        }
        for dotted in &setting.each {
            let at = path(dotted);
            for holder in leaves(block, dotted) {
                let sentence = format!("{opening} ({}: {}).", cx.name(&at), cx.show(&at, holder));
                grants.push(Grant { holder: text(holder).map(str::to_ascii_lowercase), ..grant(sentence) });
            }
        }
    }
    grants
}
