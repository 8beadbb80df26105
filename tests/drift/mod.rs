//! `plangate drift`.

mod baseline;
mod classify;
mod conflicts;
#[cfg(unix)]
mod engines;
#[cfg(unix)]
mod roots;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod shards;
#[cfg(unix)]
pub mod stand_in;

use crate::support::{Folder, Run, plan, unchanged, update};
use serde_json::{Value, json};

/// A plan with these `resource_drift` and `resource_changes`.
pub fn drifted(drift: &[Value], changes: &[Value]) -> Value {
    let mut plan = plan(changes);
    plan["resource_drift"] = json!(drift);
    plan
}

/// A plan for one object, from its values in the stored state, in reality and in the code.
pub fn three_ways(address: &str, stored: Value, real: Value, wanted: Value) -> Value {
    let change = if real == wanted { unchanged(address, wanted) } else { update(address, real.clone(), wanted) };
    drifted(&[update(address, stored, real)], &[change])
}

/// A plan that undoes an outside edit.
pub fn undoing(address: &str, stored: Value, real: Value) -> Value {
    three_ways(address, stored.clone(), real, stored)
}

pub fn drift_in(folder: &Folder, plan: &Value, arguments: &[&str]) -> Run {
    folder.write("plan.json", plan.to_string()).run(&[&["drift", "plan.json", "--json"], arguments].concat())
}

pub fn drift(plan: &Value) -> Run {
    drift_in(&Folder::new(), plan, &[])
}

/// These fields of each member of a list, joined by spaces.
pub fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |member: &Value| fields.iter().map(|field| text(&member[field])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

/// The first root's items, each as "kind address".
pub fn items(run: &Run) -> Vec<String> {
    let root = &run.json()["plans"][0];
    let unapplied = rows(&root["unapplied"], &["address"]).into_iter().map(|address| format!("unapplied {address}"));
    rows(&root["drift"], &["kind", "address"]).into_iter().chain(unapplied).collect()
}

pub fn verdicts(run: &Run) -> Vec<String> {
    rows(&run.json()["plans"], &["name", "verdict"])
}

pub fn ssh_from(cidr: &str) -> Value {
    json!({"ingress": [{"from_port": 22, "to_port": 22, "protocol": "tcp", "cidr_blocks": [cidr]}]})
}

pub const NONE: [&str; 0] = [];
