//! The table of deletes and replacements, with what forces each and what started it.

use std::collections::HashMap;

use super::Inline::Cell;
use super::layout::{Layout, Risk};
use super::verdict::level_icon;
use super::{table_head, table_row};
use crate::plan::ReplaceOrder;
use crate::render::subject::{Changed, Subject};
use crate::review::report::ChangeReport;
use crate::value::{Text, listed};

/// A table longer than the first shows only as many rows as the second unfolded.
const SHORT_TABLE: usize = 12;
const OPEN_ROWS: usize = 6;

pub fn table<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let destroys: Vec<_> = subject.changes.iter().copied().filter(Changed::is_destroy).collect();
    let with_causes = destroys.iter().any(|changed| outside_cause(changed.change).is_some());
    let mut new_names = HashMap::new();
    for origin in &subject.plans {
        for moved in &origin.plan.moves {
            new_names.insert((origin.position, &moved.from), &moved.to);
        }
    }
    let mut columns = vec!["Action", "Resource", "Forced by"];
    if with_causes {
        columns.push("Root cause");
    }
    let head = table_head(&columns);
    let open_rows = if destroys.len() <= SHORT_TABLE { destroys.len() } else { OPEN_ROWS };
    let open = layout.page.section(format!("### Destroys and replacements\n\n{head}"), "");
    let more = layout.page.folded(&format!("{} more", destroys.len() - open_rows), &head, "");
    for (position, changed) in destroys.into_iter().enumerate() {
        let is_open = position < open_rows;
        let risk = Risk::of(changed.level, is_open, Risk::Destroy);
        let renamed_to = new_names.get(&(changed.origin.position, &changed.change.address)).copied();
        layout.offer(if is_open { open } else { more }, risk, move || row(changed, renamed_to, with_causes));
    }
}

/// The root cause, where that is another object's change.
pub fn outside_cause(change: &ChangeReport) -> Option<&Text> {
    change.root_cause.as_ref().filter(|root| **root != change.address)
}

fn row(Changed { origin, change, level }: Changed<'_>, renamed_to: Option<&Text>, with_causes: bool) -> String {
    let order = match change.order {
        Some(ReplaceOrder::CreateThenDelete) => " (new one first)",
        Some(ReplaceOrder::CreateThenForget | ReplaceOrder::ForgetThenCreate) => " (old one kept)",
        Some(ReplaceOrder::DeleteThenCreate) | None => "",
    };
    let action = format!("{}\u{a0}{}{order}", level_icon(level), change.verb());
    let mut resource = origin.address(Cell, &change.address);
    if change.deposed.is_some() {
        resource.push_str(" (deposed)");
    }
    if let Some(previous) = &change.previous_address {
        resource += &format!(" (moved from {})", Cell.code(previous));
    }
    if change.import {
        resource.push_str(" (imported first)");
    }
    let forced_by = match (change.forced_by.as_slice(), renamed_to) {
        ([], Some(address)) => format!("a rename to {}", Cell.code(address)),
        ([], None) => Cell.prose(change.reason.as_deref().unwrap_or_default()),
        (attributes, _) => listed(attributes.iter().map(|attribute| Cell.code(attribute))),
    };
    let mut cells = vec![action.trim_start().to_owned(), resource, forced_by];
    if with_causes {
        cells.push(outside_cause(change).map_or_else(|| "itself".into(), |root| Cell.code(root)));
    }
    table_row(&cells)
}
