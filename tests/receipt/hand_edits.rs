//! A fresh plan with the reviewed values that still does something else.

use serde_json::{Value, json};

use crate::receipt::{Desk, thing};
use crate::support::{UNKNOWN, create, delete, plan, update};

/// An update of a tag, which finds `found` and plans `planned` under `setting`.
fn retag(found: Value, planned: Value) -> Value {
    let side = |team: &str, setting: Value| json!({"id": "1", "tags": {"team": team}, "setting": setting});
    update("acme_thing.a", side("a", found), side("b", planned))
}

#[test]
fn undoing_a_hand_edit_was_not_reviewed() {
    let desk = Desk::new();
    let rule = |port: u32| json!({"port": port});
    let document = |actions: Value| json!(json!({"Action": actions}).to_string());
    // What the review found, what the fresh plan finds, and what both plan.
    for (settled, edited, planned) in [
        (json!(2), json!(20), json!(2)),
        (Value::Null, json!("zone-b"), Value::Null),
        (json!("on"), Value::Null, json!("on")),
        (json!({"a": 1}), json!({"a": 1, "b": 1}), json!({"a": 2})),
        (json!([rule(1), rule(2)]), json!([rule(1)]), json!([rule(1), rule(2)])),
        (json!([rule(1), rule(2)]), json!([rule(1), rule(2), rule(9)]), json!([rule(1), rule(2), rule(3)])),
        (document(json!(["a"])), document(json!(["a", "z"])), document(json!(["a", "b"]))),
        (json!({"block": {}}), json!({"allow": {}}), json!({"block": {}})),
    ] {
        let reviewed = retag(settled, planned.clone());
        desk.replan(reviewed.clone(), reviewed.clone()).exits(0).never_says("setting");
        let run = desk.replan(reviewed, retag(edited, planned)).exits(3);
        run.has_row("acme_thing.a setting").says("overwrites a value").never_says("receipt.volatile");
    }
}

#[test]
fn another_old_value_under_a_reviewed_change_is_listed() {
    let desk = Desk::new();
    let run = desk.replan(retag(json!(2), json!(3)), retag(json!(20), json!(3))).exits(0);
    run.has_row("acme_thing.a setting the same new value, over another old one");
    desk.replan(retag(json!(["a"]), json!(UNKNOWN)), retag(json!(["a", "b"]), json!(UNKNOWN))).exits(0);
    desk.replan(retag(json!(["a"]), json!(UNKNOWN)), retag(json!(["a"]), json!(["b"]))).exits(0);
}

#[test]
fn an_empty_block_counts_and_an_empty_map_does_not() {
    let desk = Desk::new();
    let rules = |first: &str, second: &str| json!({"rules": [{"name": "a", "action": {first: {}}}, {"name": "b", "action": {second: {}}}]});
    for (reviewed, fresh) in [
        (json!({"action": {"block": {}}}), json!({"action": {"allow": {}}})),
        (json!({"action": {"allow": null, "block": {"body": null}}}), json!({"action": {"allow": {}, "block": null}})),
        (json!({"action": null}), json!({"action": {"count": {}}})),
        (json!({"volume": [{"name": "a", "emptyDir": {}}]}), json!({"volume": [{"name": "a", "ephemeral": {}}]})),
        (rules("allow", "block"), rules("block", "allow")),
    ] {
        desk.replan(thing(reviewed.clone()), thing(reviewed.clone())).exits(0);
        desk.replan(thing(reviewed), thing(fresh)).exits(3).says("an empty block");
    }
    let maps =
        |one: Value, other: Value| thing(json!({"options": one, "meta": [{"labels": one, "annotations": other}]}));
    desk.replan(maps(json!({}), Value::Null), maps(Value::Null, json!({}))).exits(0);
    desk.replan(thing(json!({"action": UNKNOWN})), thing(json!({"action": {"allow": {}}}))).exits(0);
}

#[test]
fn an_object_is_known_without_an_id() {
    let desk = Desk::new();
    let manifest =
        |name: &str, data: u32| json!({"manifest": {"kind": "Job", "metadata": {"name": name}, "data": data}});
    let removal = |object: Value| delete("acme_thing.a", object);
    for (reviewed, other) in [
        (manifest("scratch", 1), manifest("live", 1)),
        (json!({"cluster_name": "scratch"}), json!({"cluster_name": "live"})),
        (json!({"title": "scratch"}), json!({"title": "live"})),
        (json!({"id": "logs", "region": "eu-west-1"}), json!({"id": "logs", "region": "us-east-1"})),
    ] {
        desk.replan(removal(reviewed.clone()), removal(reviewed.clone())).exits(0);
        desk.replan(removal(reviewed), removal(other)).exits(3).says("different value");
    }
    desk.replan(removal(manifest("scratch", 1)), removal(manifest("scratch", 2))).exits(0);
    let resize =
        |name: &str| update("acme_thing.a", json!({"name": name, "size": 1}), json!({"name": name, "size": 2}));
    desk.replan(resize("scratch"), resize("live")).exits(3).has_row("acme_thing.a (name) different");
}

#[test]
fn the_refusal_of_a_subset_names_the_flag() {
    let (desk, other) = (Desk::new(), create("acme_thing.b", json!({})));
    desk.review(&plan(&[thing(json!({"size": 1})), other.clone()]), "").exits(0);
    desk.verify(&plan(&[other]), "--replanned").exits(3).says("--allow-subset");
    desk.verify(&plan(&[thing(json!({"size": 2}))]), "--replanned").exits(3).never_says("--allow-subset");
}
