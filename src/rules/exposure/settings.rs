//! Reads the grants that an attribute such as an ACL, a member or a role makes.

use super::grants::{Grant, Rights};
use super::matching::text;
use super::origins::{Written, written};
use super::subject::{self, Name};
use super::{Embedded, all_catalogued, each_block, joined, leaves, path, predecessor};
use crate::plan::{Action, Change};
use crate::policy::Level;
use crate::policy::catalogue::Table;
use crate::policy::catalogue::exposure::Setting;
use crate::rules::Context;
use crate::value::{Value, listed};

/// The settings of one table of the catalogue, without those that are a part of setting up something new.
pub fn standing<'r, 'a>(cx: &Context<'r, 'a>, table: &Table<Setting>) -> Vec<(&'r Change<'a>, &'static Setting)> {
    let mut settings = all_catalogued(cx.plan, table);
    settings.retain(|(change, setting)| !setting.unless_new || predecessor(cx, change).is_some());
    let is_set_up = |change: &Change<'_>, setting: &Setting| {
        change.action == Action::Create && !setting.routine_on_new.types.is_empty()
    };
    let setting_up = settings.iter().filter(|(change, setting)| is_set_up(change, setting));
    let created = subject::created(cx.plan, setting_up.map(|(_, setting)| (&setting.subject, &setting.routine_on_new)));
    settings.retain(|(change, setting)| {
        let name = || Name::of(&setting.subject, change, change.after());
        !is_set_up(change, setting) || name().is_some_and(|name| !created.contains(&name))
    });
    settings
}

/// The grants that a setting makes in `object`, one side of `change`. `also` accepts values beyond the setting's own.
pub fn setting_grants(
    cx: &Context<'_, '_>,
    change: &Change<'_>,
    setting: &'static Setting,
    object: &Value<'_>,
    also: &dyn Fn(&str) -> bool,
) -> Vec<Grant> {
    let mut grants = Vec::new();
    if setting.unless_object.any_holds(object) {
        return grants;
    }
    let embedded = if setting.is_yaml { Embedded::Yaml } else { Embedded::Json };
    let other_places = setting.or_within.iter().map(|within| Some(within.as_str()));
    for within in [setting.within.as_deref()].into_iter().chain(other_places) {
        each_block(object, within, embedded, |block| {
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
    let Some(rank) = values.iter().filter_map(|value| rank_of(value)).max() else { return Vec::new() };
    vec![Granting { values, rank, alternative: None }]
}

fn is_exempt(setting: &Setting, block: &Value<'_>, holder: &Value<'_>) -> bool {
    let identity = setting.identity.as_ref().and_then(|name| block.get(name).as_str()?.rsplit('/').next());
    let holder_name = holder.as_str().and_then(|name| name.rsplit(':').next());
    setting.unless_holder.fit(holder) || identity.is_some() && identity == holder_name
}

fn of_block(
    cx: &Context<'_, '_>,
    setting: &'static Setting,
    within: Option<&str>,
    block: &Value<'_>,
    also: &dyn Fn(&str) -> bool,
) -> Vec<Grant> {
    let is_list = block.select(&setting.path).iter().any(|value| !value.items().is_empty());
    let verb = if is_list { "holds" } else { "is" };
    let mut grants = Vec::new();
    for Granting { values, rank, alternative } in granting(setting, block, also) {
        let full_path = path(&joined(within, &setting.path));
        let shown = listed(values.iter().map(|value| cx.show(&full_path, value)));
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
            for holder in leaves(block, dotted).filter(|holder| !is_exempt(setting, block, holder)) {
                let sentence = format!("{opening} ({}: {}).", cx.name(&at), cx.show(&at, holder));
                grants.push(Grant { holder: text(holder).map(str::to_ascii_lowercase), ..grant(sentence) });
            }
        }
    }
    grants
}
