//! Pairing deletes with creates, and the blocks that are suggested.

mod with_edits;
mod with_tofu;

use serde_json::{Value, json};

use crate::support::samples::{real_plan, with};
use crate::support::{Folder, Run, UNKNOWN, create, delete, findings, plan, unchanged};

fn old(address: &str, name: &str) -> Value {
    delete(address, json!({"id": format!("id-{name}"), "name": name, "size": 1, "tags": {}, "flag": false}))
}

fn new(address: &str, name: &str) -> Value {
    create(address, json!({"id": UNKNOWN, "name": name, "size": 1, "tags": null, "flag": null}))
}

fn check(entries: &[Value]) -> Run {
    Folder::new().check(&plan(entries), &[])
}

fn moves(run: &Run) -> Vec<String> {
    let line = |found: &Value| format!("{} > {}", found["from"].as_str().unwrap(), found["to"].as_str().unwrap());
    run.json()["plans"][0]["moves"].as_array().unwrap().iter().map(line).collect()
}

/// The `from` and `to` of each suggested block.
fn blocks(plan: &Value) -> Vec<String> {
    let text = Folder::new().run_with_input(&["check", "-", "--format", "moved"], plan.to_string()).stdout;
    let sides: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" = ")?.1)).collect();
    sides.chunks(2).map(|block| block.join(" > ")).collect()
}

#[test]
fn equal_values_pair_whatever_the_addresses() {
    let run = check(&[
        old("null_resource.x[0]", "p"),
        old("null_resource.x[1]", "q"),
        new(r#"null_resource.x["a"]"#, "q"),
        new("module.m.null_resource.y", "p"),
    ]);
    assert_eq!(
        moves(&run),
        ["null_resource.x[0] > module.m.null_resource.y", r#"null_resource.x[1] > null_resource.x["a"]"#]
    );
    let run = run.says("with the same values").never_says("ambiguous");
    assert_eq!(
        run.findings(),
        ["review rename-destroys null_resource.x[0]", "review rename-destroys null_resource.x[1]"]
    );
    assert_eq!(
        moves(&Folder::new().check(&real_plan("tf012-rename"), &[])),
        ["null_resource.migrate > null_resource.db_migrate"]
    );
}

#[test]
fn a_stateful_finding_points_at_the_move() {
    check(&[old("aws_sqs_queue.a", "p"), new("aws_sqs_queue.b", "p")])
        .says("same object as `aws_sqs_queue.b`: add the suggested `moved`");
}

#[test]
fn unrelated_objects_are_no_pair() {
    let in_region = |region: &str| json!({"name": "p", "region": region});
    let tagged = |name: &str| json!({"size": 1, "tags": {"Name": name}});
    for entries in [
        [old("null_resource.x", "p"), new("null_resource.y", "q")],
        [old("null_resource.x", "p"), new("a_c.x", "p")],
        [delete("null_resource.x", in_region("eu")), create("null_resource.y", in_region("us"))],
        [
            delete("null_resource.x", json!({"name": "p", "vpc_id": "1"})),
            create("null_resource.y", json!({"name": "p", "vpc_id": "2"})),
        ],
        [delete("null_resource.x", tagged("web")), create("null_resource.y", tagged("db"))],
        [
            delete("null_resource.x", json!({"id": "1", "peer": "p", "region": "eu"})),
            create("null_resource.y", json!({"peer": UNKNOWN, "region": "eu"})),
        ],
        [with(old("null_resource.x", "p"), json!({"deposed": "00c0ffee"})), new("null_resource.y", "p")],
    ] {
        assert_eq!(findings(&entries), [""; 0], "{entries:?}");
    }
}

#[test]
fn unknown_values_match_anything_at_any_depth() {
    let run = check(&[
        delete("a_b.x", json!({"meta": [{"label": "p", "uid": "1"}], "rules": [{"to": "a"}, {"to": "b"}]})),
        delete("a_b.y", json!({"meta": [{"label": "q", "uid": "2"}], "rules": [{"to": "a"}, {"to": "b"}]})),
        create("a_b.z", json!({"meta": [{"label": "q", "uid": UNKNOWN}], "rules": [{"to": "b"}, {"to": UNKNOWN}]})),
        delete("module.m.a_c.x", json!({"id": "1", "peer": "p"})),
        create("module.n.a_c.x", json!({"id": UNKNOWN, "peer": UNKNOWN})),
        delete("a_d.x", json!({"id": "2", "input": null})),
        create("a_d.y", json!({"id": UNKNOWN, "input": null})),
    ]);
    assert_eq!(moves(&run), ["a_b.y > a_b.z", "a_d.x > a_d.y", "module.m.a_c.x > module.n.a_c.x"]);
}

#[test]
fn children_pair_only_if_their_parent_does() {
    let family = |name: &str| {
        let settings = |bucket: &str| json!({"id": bucket, "bucket": bucket, "status": "Enabled"});
        let children =
            [delete("module.m.a_child.x", settings("id-p")), create("module.n.a_child.x", settings(UNKNOWN))];
        moves(&check(&[[old("module.m.a_parent.x", "p"), new("module.n.a_parent.x", name)], children].concat())).len()
    };
    assert_eq!((family("p"), family("q")), (2, 0));
}

#[test]
fn a_likely_pair_shows_what_differs() {
    let resized = create("a_b.y", json!({"id": UNKNOWN, "name": "p", "size": 2}));
    check(&[old("a_b.x", "p"), resized])
        .says("likely the same object as `a_b.y`, apart from `size` (`1` → `2`)")
        .never_says("ambiguous");
    let retagged = |team: &str| json!({"size": 1, "tags": {"team": team}});
    check(&[delete("a_b.x", retagged("a")), create("a_b.y", retagged("b"))]).says("apart from `tags`");
}

#[test]
fn equal_candidates_go_by_address_or_are_called_ambiguous() {
    let by_key = check(&[old("a_b.x[0]", "p"), old("a_b.x[1]", "p"), new("a_b.y[1]", "p"), new("a_b.y[0]", "p")]);
    assert_eq!(moves(&by_key.never_says("ambiguous")), ["a_b.x[0] > a_b.y[0]", "a_b.x[1] > a_b.y[1]"]);
    for entries in [
        [old("a_b.v", "p"), old("a_b.w", "p"), new("a_b.y", "p")],
        [old("a_b.v", "p"), new("a_b.y", "p"), new("a_b.z", "p")],
    ] {
        assert_eq!(moves(&check(&entries).says("ambiguous")), ["a_b.v > a_b.y"]);
    }
}

#[test]
fn a_whole_resource_or_module_moves_in_one_block() {
    let pairs = |pairs: &[(&str, &str)]| {
        let entries = pairs.iter().flat_map(|(from, to)| [old(from, from), new(to, from)]);
        blocks(&plan(&entries.collect::<Vec<_>>()))
    };
    assert_eq!(pairs(&[("a_b.x[0]", "a_b.y[0]"), ("a_b.x[1]", "a_b.y[1]")]), ["a_b.x > a_b.y"]);
    assert_eq!(pairs(&[("a_b.x[0]", "a_b.y[0]"), ("a_b.x[1]", "a_b.z[1]")]).len(), 2);
    let nested = [("module.m.a_b.x", "module.n.a_b.x"), ("module.m.module.i.a_b.y[0]", "module.n.module.i.a_b.y[0]")];
    assert_eq!(pairs(&nested), ["module.m > module.n"]);
    let counted = [("module.m[0].a_b.x", "module.n[0].a_b.x"), ("module.m[1].a_b.x", "module.n[1].a_b.x")];
    assert_eq!(pairs(&counted), ["module.m > module.n"]);
    let split = [("module.m.a_b.x", "module.n.a_b.x"), ("module.m.a_b.y", "module.o.a_b.y")];
    assert_eq!(pairs(&split), ["module.m.a_b.x > module.n.a_b.x", "module.m.a_b.y > module.o.a_b.y"]);
}

#[test]
fn nothing_is_moved_from_what_is_still_declared() {
    let declared = json!({"configuration": {"root_module": {
        "resources": [{"mode": "managed", "type": "a_b", "name": "x"}], "module_calls": {"m": {"module": {}}}
    }}});
    let suggest = |entries: &[Value]| blocks(&with(plan(entries), declared.clone()));
    assert_eq!(suggest(&[old("a_b.x[0]", "p"), new("a_b.y[0]", "p")]), ["a_b.x[0] > a_b.y[0]"]);
    assert_eq!(suggest(&[old("module.m.a_b.x", "p"), new("module.n.a_b.x", "p")]), ["module.m.a_b.x > module.n.a_b.x"]);
    assert_eq!(suggest(&[old("a_b.x", "p"), new("a_b.y", "p")]), [""; 0]);
    let occupied = [old("module.o.a_b.x", "p"), new("module.n.a_b.x", "p"), unchanged("module.n.a_b.z", json!({}))];
    assert_eq!(suggest(&occupied), ["module.o.a_b.x > module.n.a_b.x"]);
}

#[test]
fn a_type_change_is_forgotten_and_imported() {
    let namespace = |uid: &str| json!({"id": uid, "metadata": [{"name": "shop", "uid": uid}]});
    let entries =
        [delete("kubernetes_namespace.a", namespace("shop")), create("kubernetes_namespace_v1.a", namespace(UNKNOWN))];
    let folder = Folder::new();
    assert_eq!(
        moves(&folder.check(&plan(&entries), &["--output", "moved=moved.tf"]).says("cannot change this type")),
        [""; 0]
    );
    insta::assert_snapshot!(folder.read("moved.tf"));
}

#[test]
fn an_object_that_changes_root_is_noticed() {
    let folder = Folder::new();
    folder.write("a.json", plan(&[old("null_resource.x", "p"), old("null_resource.y", "q")]).to_string());
    folder.write(
        "b.json",
        plan(&[new("null_resource.z", "p"), create("null_resource.w", json!({"name": "q", "size": 9}))]).to_string(),
    );
    let run = folder
        .run(&["check", "a.json", "b.json", "--json"])
        .says("created as `null_resource.z` in `b.json`")
        .says("id-p");
    assert_eq!(run.findings(), ["review rename-destroys null_resource.x"]);
}

fn pairs(entries: &[Value]) -> Vec<String> {
    moves(&check(entries))
}

#[test]
fn inside_blocks_too_unset_equals_false_and_anything_else_differs() {
    let pair = |old: Value, new: Value| {
        pairs(&[delete("a_b.x", json!({"disk": old})), create("a_b.y", json!({"disk": new}))]).len()
    };
    assert_eq!(pair(json!([{"size": 1, "fast": false}, {"fast": false}]), json!([{"size": 1, "fast": null}])), 1);
    assert_eq!(pair(json!([{"size": 1}]), json!([{"size": 2}])), 0);
    let two = || json!([{"id": UNKNOWN}, {"id": UNKNOWN}]);
    assert_eq!(
        [pair(json!([{"id": 1}, {"id": 2}]), two()), pair(json!([{"id": 1}, {"id": 2}, {"id": 3}]), two())],
        [1, 0]
    );
}

#[test]
fn objects_that_are_unknown_in_different_places_each_find_their_own() {
    for place in [|values| values, |values| json!({"disk": [values]})] {
        let object = |[a, b, c]: [&str; 3]| place(json!({"a": a, "b": b, "c": c}));
        let entries = [
            delete("a_b.old[0]", object(["0"; 3])),
            delete("a_b.old[1]", object(["1"; 3])),
            delete("a_b.old[2]", object(["2"; 3])),
            create("a_b.p", object([UNKNOWN, "0", "0"])),
            create("a_b.q", object(["1", UNKNOWN, "1"])),
            create("a_b.r", object(["2", "2", UNKNOWN])),
        ];
        assert_eq!(pairs(&entries), ["a_b.old[0] > a_b.p", "a_b.old[1] > a_b.q", "a_b.old[2] > a_b.r"]);
    }
}

#[test]
fn many_objects_with_lists_of_different_lengths_all_pair() {
    let object = |length| json!({"ports": vec![1; length]});
    let both = |n| [delete(&format!("a_b.old[{n}]"), object(n)), create(&format!("a_b.new[{n}]"), object(n))];
    assert_eq!(pairs(&(1..=70).flat_map(both).collect::<Vec<_>>()).len(), 70);
}

#[test]
fn a_namesake_on_another_role_is_another_object() {
    let on = |role| json!({"name": "p", "role": role});
    assert_eq!(pairs(&[delete("a_b.x", on("one")), create("a_b.y", on("two"))]), [""; 0]);
}

#[test]
fn when_all_else_is_unknown_only_the_address_can_pair() {
    let entries = |address| {
        [delete("a_b.x", json!({"region": "eu", "to": "a"})), create(address, json!({"region": "eu", "to": UNKNOWN}))]
    };
    assert_eq!(pairs(&entries("a_b.y")), [""; 0]);
    assert_eq!(pairs(&entries("module.m.a_b.x")), ["a_b.x > module.m.a_b.x"]);
}

#[test]
fn the_descendants_of_different_parents_are_no_pairs() {
    let family = |new_name| {
        let child = |id: &str, parent: &str| json!({"id": id, "parent": parent, "size": 1});
        pairs(&[
            old("a_b.x", "p"),
            new("a_b.y", new_name),
            delete("a_child.x", child("id-child", "id-p")),
            create("a_child.y", child(UNKNOWN, UNKNOWN)),
            delete("a_grandchild.x", child("id-grandchild", "id-child")),
            create("a_grandchild.y", child(UNKNOWN, UNKNOWN)),
        ])
    };
    assert_eq!([family("p").len(), family("q").len()], [3, 0]);
}

#[test]
fn a_block_that_gains_a_key_is_moved() {
    assert_eq!(blocks(&plan(&[old("a_b.x", "p"), new("a_b.y[0]", "p")])), ["a_b.x > a_b.y[0]"]);
}

#[test]
fn a_call_whose_instances_part_ways_is_moved_by_instance() {
    for inside in ["a_b.x", "module.n.a_b.x"] {
        let at = |module| format!("module.{module}.{inside}");
        let entries = [old(&at("a[0]"), "p"), old(&at("a[1]"), "q"), new(&at("b[0]"), "p"), new(&at("c[1]"), "q")];
        assert_eq!(blocks(&plan(&entries)), ["module.a[0] > module.b[0]", "module.a[1] > module.c[1]"]);
    }
}

#[test]
fn an_instance_of_a_call_that_stays_moves_whole_only_if_it_is_gone() {
    let moving = |to, reason| {
        let entries = [with(old("module.a[0].a_b.x", "p"), json!({"action_reason": reason})), new(to, "p")];
        let root = json!({"module_calls": {"a": {"module": {}}}});
        blocks(&with(plan(&entries), json!({"configuration": {"root_module": root}})))
    };
    assert_eq!(moving("module.a[1].a_b.x", "delete_because_no_module"), ["module.a[0] > module.a[1]"]);
    assert_eq!(moving("module.b[0].a_b.x", "delete_because_no_module"), ["module.a[0] > module.b[0]"]);
    let block_by_block = moving("module.a[1].a_b.x", "delete_because_no_resource_config");
    assert_eq!(block_by_block, ["module.a[0].a_b.x > module.a[1].a_b.x"]);
}

#[test]
fn an_object_that_is_renamed_in_its_own_root_has_not_moved_to_another() {
    let folder = Folder::new();
    folder.write("a.json", plan(&[old("a_b.x", "p"), new("a_b.y", "p")]).to_string());
    folder.write("b.json", plan(&[new("a_b.z", "p")]).to_string());
    folder.run(&["check", "a.json", "b.json"]).never_says("It is deleted here");
}
