//! The long list at the foot of a page, with the controls that search and filter it.

use std::collections::BTreeSet;

use super::{Html, Tone, badge};
use crate::policy::Level;

/// A browser lays out only the batches that are in view.
const ROWS_PER_BATCH: usize = 100;

pub struct Row<'a> {
    pub plan: &'a str,
    pub action: &'static str,
    /// That of its worst open finding, or `Off`.
    pub level: Level,
    pub address: String,
    /// A few words, in which names stand between backticks.
    pub note: &'a str,
    /// What opening the row shows.
    pub more: Html,
}

pub fn searchable_list(rows: Vec<Row<'_>>) -> Html {
    if rows.is_empty() {
        return Html::default();
    }
    let plans: BTreeSet<_> = rows.iter().map(|row| row.plan).collect();
    let names_plans = plans.len() > 1;
    let controls = [
        Html::literal("<label>Search <input type=\"search\" id=\"search\"></label>"),
        choice("Plan", "plan", plans),
        choice("Action", "action", rows.iter().map(|row| row.action).collect()),
        choice("Level", "level", rows.iter().map(|row| level_name(row.level)).collect()),
        Html::literal("<output id=\"count\" aria-live=\"polite\"></output>"),
    ];
    // The script shows the controls, which do nothing without it.
    let controls = Html::from_iter(controls).with_attributes("search", &[("id", "controls"), ("hidden", "")]);

    let mut list = Html::default();
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let batch: Html = rows.by_ref().take(ROWS_PER_BATCH).map(|row| entry(row, names_plans)).collect();
        list.push(batch.with_class("div", "batch"));
    }
    controls.then(list.with_attributes("div", &[("id", "rows")]))
}

fn level_name(level: Level) -> &'static str {
    if level == Level::Off { "no finding" } else { level.name() }
}

/// Nothing, if there is only one value to choose.
fn choice(label: &'static str, field: &'static str, values: BTreeSet<&str>) -> Html {
    if values.len() < 2 {
        return Html::default();
    }
    let options = values.into_iter().map(|value| Html::text(value).with_attributes("option", &[("value", value)]));
    let options = Html::literal("<option value=\"\">all</option>").then(options.collect());
    Html::text(label).then(options.with_attributes("select", &[("name", field)])).within("label")
}

fn entry(row: Row<'_>, names_plan: bool) -> Html {
    let mut line = Html::text(row.action).with_class("span", "action").then(Html::literal(" "));
    if row.level != Level::Off {
        line.push(badge(Tone::of(row.level), row.level.name()));
    }
    line.push(Html::code(&row.address));
    if names_plan {
        line.push(Html::literal(" in ").then(Html::code(row.plan)));
    }
    line.push(Html::literal(" ").then(Html::prose(row.note).within("small")));

    let fields = [("data-plan", row.plan), ("data-action", row.action), ("data-level", level_name(row.level))];
    let entry = if row.more.is_empty() {
        line.with_attributes("div", &fields)
    } else {
        line.within("summary").then(row.more).with_attributes("details", &fields)
    };
    entry.then(Html::literal("\n"))
}
