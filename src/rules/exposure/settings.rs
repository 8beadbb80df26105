//! Reads the grants that an attribute such as an ACL, a member or a role makes.

use super::grants::Grant;
use super::matching::text;
use super::origins::{Written, pending_document, written};
use super::{blocks, joined, leaves, path, root};
use crate::plan::{Action, Change};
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
    let within = setting.within.as_deref();
    let top = within.map_or(object, |dotted| object.get(root(dotted)));
    let json = top.embedded_json();
    let found = match (&json, within.and_then(|dotted| dotted.split_once('.')), &setting.within_source) {
        (Some(json), Some((_, inside)), _) => blocks(json, Some(inside)),
        (_, _, Some(inside)) if top.is_unknown() => {
            let document = within.and_then(|dotted| pending_document(cx, change, root(dotted)));
            document.map(|document| blocks(document, Some(inside))).unwrap_or_default()
        }
        _ => blocks(object, within),
    };
    let applies = |block: &&Value<'_>| setting.when.all_hold(block) && !setting.unless.any_holds(block);
    let mut grants: Vec<_> =
        found.into_iter().filter(applies).flat_map(|block| of_block(cx, setting, block, also)).collect();
    let is_default = || within.is_none() && written(cx, change, &setting.path) == Written::Unset;
    if !grants.is_empty() && change.action == Action::Create && is_default() {
        grants.clear();
    }
    grants
}

fn of_block(
    cx: &Context<'_, '_>,
    setting: &'static Setting,
    block: &Value<'_>,
    also: &dyn Fn(&str) -> bool,
) -> Vec<Grant> {
    let attribute = setting.within.as_ref().unwrap_or(&setting.path);
    let ranked = leaves(block, &setting.path).filter_map(|value| {
        let attached = || (setting.attaches && value.as_str().is_some_and(also)).then_some(setting.is.as_slice().len());
        Some((setting.is.rank(value).or_else(attached)?, value))
    });
    let ranked: Vec<_> = ranked.collect();
    let Some(rank) = ranked.iter().map(|(rank, _)| *rank).max() else { return Vec::new() };
    let full_path = path(&joined(setting.within.as_deref(), &setting.path));
    let values = listed(ranked.iter().map(|(_, value)| cx.show(&full_path, value)));
    let verb = if block.get(&setting.path).items().is_empty() { "is" } else { "holds" };
    let opening = format!("{} {verb} {values}, which {}", cx.name(&full_path), setting.says);
    let holders = setting.each.iter().flat_map(|dotted| leaves(block, dotted).map(move |value| (path(dotted), value)));
    let mut grants: Vec<_> = holders
        .map(|(at, value)| {
            let sentence = format!("{opening} ({}: {}).", cx.name(&at), cx.show(&at, value));
            Grant {
                holder: text(value).map(str::to_ascii_lowercase),
                rank,
                ..Grant::new(&setting.says, attribute, sentence)
            }
        })
        .collect();
    if setting.each.is_empty() {
        grants.push(Grant { rank, ..Grant::new(&setting.says, attribute, format!("{opening}.")) });
    }
    grants
}
