//! Causes that need what the providers in `cases/` lack: nested blocks, tags and drift of single attributes.

use serde_json::{Value, json};

use crate::rules::analysis::causes::case::field;
use crate::support::{Folder, UNKNOWN, plan, replace, unchanged, update};

/// An entry of the plan's configuration.
pub fn configured(name: &str, attribute: &str, references: &[&str]) -> Value {
    json!({"mode": "managed", "type": "x_y", "name": name, "expressions": {attribute: {"references": references}}})
}

pub fn forced(address: &str, attribute: &str, old: Value, new: Value) -> Value {
    let before = json!({"id": format!("id-of-{address}"), attribute: old});
    let mut entry = replace(address, before, json!({"id": UNKNOWN, attribute: new}));
    entry["change"]["replace_paths"] = json!([[attribute]]);
    entry
}

/// A replacement that follows from nothing, with a known new `size` and an unknown `id`.
pub fn resized(address: &str) -> Value {
    forced(address, "size", json!(1), json!(2))
}

/// A replacement that is forced by `on` becoming unknown.
pub fn reading(address: &str, old: &str) -> Value {
    forced(address, "on", json!(old), json!(UNKNOWN))
}

pub fn because(mut entry: Value, reason: &str) -> Value {
    entry["action_reason"] = json!(reason);
    entry
}

pub fn root_of(plan: &Value, address: &str) -> String {
    field(&Folder::new().check(plan, &[]), "root_cause")[address].clone()
}

/// The scope of a change when `x_y.a` is the target.
pub fn scope_of(plan: &Value, address: &str) -> String {
    field(&Folder::new().check(plan, &["--target", "x_y.a"]), "scope")[address].clone()
}

pub fn planned(entries: &[Value], resources: &[Value], dependencies: &[(&str, &[&str])]) -> Value {
    let object =
        |(address, on): &(&str, _)| json!({"address": address, "mode": "managed", "type": "x_y", "depends_on": on});
    let mut plan = plan(entries);
    plan["configuration"]["root_module"] = json!({"resources": resources});
    plan["prior_state"] =
        json!({"values": {"root_module": {"resources": dependencies.iter().map(object).collect::<Value>()}}});
    plan
}

#[test]
fn a_dynamic_block_is_followed_with_and_without_the_sources() {
    let entries = [
        forced("x_y.key", "size", json!(1), json!(2)),
        forced("x_y.other", "size", json!(1), json!(2)),
        forced("x_y.vm", "disk", json!([{"key": "id-of-x_y.key"}]), json!([{"key": UNKNOWN}])),
    ];
    let resources = ["key", "other", "vm"].map(|name| configured(name, "size", &[]));
    let plan = planned(&entries, &resources, &[("x_y.vm", &["x_y.other", "x_y.key"])]);
    let folder = Folder::new();
    assert_eq!(field(&folder.check(&plan, &[]), "root_cause")["x_y.vm"], "x_y.key");

    folder.write(
        "main.tf",
        r#"resource "x_y" "key" {}
           resource "x_y" "other" {}
           resource "x_y" "vm" {
             dynamic "disk" {
               for_each = { a = { key = x_y.key.id, unread = x_y.other.id } }
               content { key = disk.value.key }
             }
           }"#,
    );
    assert_eq!(field(&folder.check(&planned(&entries, &resources, &[]), &[]), "root_cause")["x_y.vm"], "x_y.key");
}

#[test]
fn tags_shared_through_a_local_are_not_downstream_of_each_other() {
    let tagged = |address| update(address, json!({"tags": {}}), json!({"tags": {"team": "shop"}}));
    let resources = ["net", "vm"].map(|name| configured(name, "tags", &["local.tags"]));
    let plan = planned(&[tagged("x_y.net"), tagged("x_y.vm")], &resources, &[("x_y.vm", &["x_y.net"])]);
    assert_eq!(field(&Folder::new().check(&plan, &["--target", "x_y.net"]), "scope")["x_y.vm"], "unexplained");
}

#[test]
fn drift_that_the_plan_leaves_in_place_is_the_cause_of_what_reads_it() {
    let (old, new) = (json!({"zone": "a"}), json!({"zone": "b"}));
    let entries = [unchanged("x_y.vm", new.clone()), forced("x_y.disk", "zone", json!("a"), json!("b"))];
    let mut plan = planned(&entries, &[configured("disk", "zone", &["x_y.vm.zone", "x_y.vm"])], &[]);
    plan["resource_drift"] = json!([update("x_y.vm", old, new)]);
    let run = Folder::new().check(&plan, &["--target", "x_y.vm"]);
    assert_eq!(field(&run, "scope")["x_y.disk"], "drift");
    assert_eq!(field(&run, "chain")["x_y.disk"], "`x_y.vm` zone changed outside the engine → `x_y.disk` zone");
}

#[test]
fn references_in_a_circle_end() {
    let entries = ["x_y.a", "x_y.b"].map(|address| forced(address, "on", json!("x"), json!(UNKNOWN)));
    let plan = planned(&entries, &[configured("a", "on", &["x_y.b.id"]), configured("b", "on", &["x_y.a.id"])], &[]);
    let folder = Folder::new();
    assert_eq!(field(&folder.check(&plan, &[]), "root_cause").len(), 2);
    let blocks = "resource \"x_y\" \"a\" { on = local.a }\nresource \"x_y\" \"b\" { on = local.b }\n";
    folder.write("main.tf", format!("{blocks}locals {{\n a = local.b\n b = local.a\n}}\n"));
    assert_eq!(field(&folder.check(&plan, &[]), "root_cause").len(), 2);
}
