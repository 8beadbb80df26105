//! Choosing among possible causes: by what is unknown, by the state's dependencies, and by the values themselves.

use serde_json::{Value, json};

use crate::rules::analysis::causes::case::field;
use crate::rules::analysis::causes::references::{
    because, configured, forced, planned, reading, resized, root_of, scope_of,
};
use crate::support::{Folder, UNKNOWN, replace, update};

fn edited(address: &str, old: Value, new: Value) -> Value {
    update(address, json!({"on": old}), json!({"on": new}))
}

#[test]
fn a_taint_follows_from_nothing_and_a_replacement_without_paths_from_what_changes() {
    let root =
        |reader| root_of(&planned(&[resized("x_y.a"), reader], &[configured("b", "on", &["x_y.a.id"])], &[]), "x_y.b");
    assert_eq!(root(because(reading("x_y.b", "old"), "replace_because_tainted")), "x_y.b");
    assert_eq!(root(replace("x_y.b", json!({"on": "old"}), json!({"on": UNKNOWN}))), "x_y.a");
}

#[test]
fn of_two_forcing_attributes_the_unknown_one_leads() {
    let mut reader = replace("x_y.b", json!({"known": 1, "on": "old"}), json!({"known": 2, "on": UNKNOWN}));
    reader["change"]["replace_paths"] = json!([["known"], ["on"]]);
    let mut block = configured("b", "on", &["x_y.c.id"]);
    block["expressions"]["known"] = json!({"references": ["x_y.a.size"]});
    assert_eq!(root_of(&planned(&[resized("x_y.a"), resized("x_y.c"), reader], &[block], &[]), "x_y.b"), "x_y.c");
}

#[test]
fn an_unknown_value_follows_from_an_unknown_and_a_known_one_from_a_known() {
    let scope = |new, references: &[&str]| {
        let entries = [resized("x_y.a"), resized("x_y.c"), edited("x_y.b", json!(1), new)];
        scope_of(&planned(&entries, &[configured("b", "on", references)], &[]), "x_y.b")
    };
    assert_eq!(scope(json!(UNKNOWN), &["x_y.a.size", "x_y.c.id"]), "unexplained");
    assert_eq!(scope(json!(UNKNOWN), &["x_y.a.size"]), "downstream");
    assert_eq!(scope(json!(2), &["x_y.a.id"]), "unexplained");
}

#[test]
fn without_an_expression_only_what_may_be_a_dynamic_block_follows_a_dependency() {
    let scope = |reader| scope_of(&planned(&[resized("x_y.a"), reader], &[], &[("x_y.b", &["x_y.a"])]), "x_y.b");
    let block = |key| json!([{"key": key}]);
    assert_eq!(scope(reading("x_y.b", "old")), "downstream");
    assert_eq!(scope(edited("x_y.b", block("old"), block(UNKNOWN))), "downstream");
    assert_eq!(scope(edited("x_y.b", json!([]), block(UNKNOWN))), "downstream");
    assert_eq!(scope(edited("x_y.b", block("old"), json!(UNKNOWN))), "unexplained");
    assert_eq!(scope(edited("x_y.b", json!("old"), json!(UNKNOWN))), "unexplained");
    assert_eq!(scope(edited("x_y.b", json!(["old"]), json!([UNKNOWN]))), "unexplained");
}

#[test]
fn among_dependencies_the_last_in_the_chain_with_an_unknown_is_the_nearest() {
    let entries = [
        resized("x_y.a"),
        resized("x_y.c"),
        resized("x_y.d"),
        edited("x_y.e", json!(1), json!(2)),
        reading("x_y.b", "old"),
    ];
    let parent = |dependencies: &[&str]| {
        let plan = planned(&entries, &[], &[("x_y.b", dependencies), ("x_y.c", &["x_y.a"])]);
        field(&Folder::new().check(&plan, &[]), "caused_by").remove("x_y.b")
    };
    assert_eq!(parent(&["x_y.a", "x_y.c"]).unwrap(), "x_y.c");
    assert_eq!(parent(&["x_y.a", "x_y.c", "x_y.d"]).unwrap(), "x_y.c");
    assert_eq!(parent(&["x_y.e"]), None);
}

fn with_id(address: &str, id: &str) -> Value {
    replace(address, json!({"id": id}), json!({"id": UNKNOWN}))
}

#[test]
fn an_id_inside_a_longer_value_gives_its_owner_away() {
    let root = |count, reader: Value| {
        let mut entries: Vec<_> = (0..count).map(|n| with_id(&format!("x_y.a[{n}]"), &format!("id-{n:03}"))).collect();
        entries.push(reader);
        root_of(&planned(&entries, &[], &[("x_y.b", &["x_y.a"])]), "x_y.b")
    };
    assert_eq!(root(3, reading("x_y.b", "beforeid-002after")), "x_y.a[2]");
    assert_eq!(root(100, reading("x_y.b", "arn:thing/id-042/part")), "x_y.a[42]");
}

#[test]
fn of_instances_with_one_value_that_with_the_readers_key_is_the_cause() {
    let entries = [with_id("x_y.a[0]", "shared"), with_id("x_y.a[1]", "shared"), reading("x_y.b[1]", "shared")];
    assert_eq!(root_of(&planned(&entries, &[], &[("x_y.b[1]", &["x_y.a"])]), "x_y.b[1]"), "x_y.a[1]");
}

#[test]
fn a_new_value_is_evidence_and_an_empty_one_is_not() {
    let scope = |dependency, reader| {
        let plan = planned(&[dependency, reader], &[configured("b", "on", &["x_y.a"])], &[("x_y.b", &["x_y.a"])]);
        scope_of(&plan, "x_y.b")
    };
    let becoming = |address, new| edited(address, json!(address), json!(new));
    assert_eq!(scope(becoming("x_y.a", "new"), becoming("x_y.b", "new")), "downstream");
    assert_eq!(scope(becoming("x_y.a", ""), becoming("x_y.b", "")), "unexplained");
    assert_eq!(scope(becoming("x_y.a", "new"), forced("x_y.b", "on", json!("old"), json!("other"))), "unexplained");
}
