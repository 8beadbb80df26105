//! No secret leaves, and what a reviewer needs stays readable.

mod planted;
mod readable;
mod stored;
mod unmarked;
mod values;

use crate::support::{Folder, Run, plan, update};
use serde_json::{Value, json};

const SECRET: &str = "CANARY-5f2e";

fn details(plan: &Value) -> Run {
    Folder::new().check(plan, &["--details"])
}

/// An update from nothing to `after`.
fn setting(after: Value) -> Value {
    update("a_b.c", json!({}), after)
}

fn masked(mut entry: Value, side: &str, mask: Value) -> Value {
    entry["change"][side] = mask;
    entry
}

/// `base` with the keys of `more` set.
fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// The old values, new values and changed lines that a report shows for the first of these entries.
fn shown(entries: &[Value]) -> Vec<String> {
    let report = details(&plan(entries)).json();
    let changes = report["plans"][0]["changes"].as_array().unwrap();
    let change = changes.iter().find(|change| change["address"] == entries[0]["address"]).unwrap();
    let mut texts = Vec::new();
    for detail in change["details"].as_array().unwrap() {
        let lines = detail["lines"].as_array().into_iter().flatten();
        let parts = [&detail["before"], &detail["after"]].into_iter().chain(lines);
        texts.extend(parts.filter_map(Value::as_str).map(str::to_owned));
    }
    texts
}
