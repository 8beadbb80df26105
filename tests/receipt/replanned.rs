//! What a fresh plan may and may not differ in.

use serde_json::{Value, json};

use crate::receipt::{Desk, small_plan, thing};
use crate::support::{UNKNOWN, create, delete, entry, plan, replace, unchanged, update};

#[test]
fn real_replans_verify_unless_they_do_more() {
    let desk = Desk::new();
    desk.folder.copy("tests/receipt/plans", ".");
    desk.run("check reviewed.json --receipt receipt.json").exits(0);
    desk.run("verify same.json --receipt receipt.json").exits(3);
    desk.run("verify same.json --receipt receipt.json --replanned").exits(0);
    let extra = desk.run("verify extra-change.json --receipt receipt.json --replanned --allow-subset").exits(3);
    extra.has_row("aws_cloudwatch_log_group.jobs new: replace").never_says("aws_sqs_queue");
}

#[test]
fn differences_are_named_by_address_and_path() {
    let reviewed = json!({"disk": [{"size": 1}], "tags": {"a.b": "x", "old": "x"}, "zone": "a", "ports": [1, 2]});
    let fresh = json!({"disk": [{"size": 2}], "tags": {"a.b": "y", "new": ""}, "zone": UNKNOWN, "ports": [2, 3, 1]});
    (Desk::new().replan(thing(reviewed), thing(fresh)).exits(3))
        .has_row("acme_thing.a disk[0].size different value")
        .has_row(r#"acme_thing.a tags["a.b"] different value"#)
        .has_row("acme_thing.a tags.new new")
        .has_row("acme_thing.a tags.old gone")
        .has_row("acme_thing.a ports[1] new")
        .has_row("acme_thing.a zone different: known at review");
}

#[test]
fn fewer_changes_need_allow_subset() {
    let (desk, other) = (Desk::new(), create("acme_thing.b", json!({})));
    desk.review(&plan(&[thing(json!({})), other.clone()]), "").exits(0);
    let rest = plan(&[unchanged("acme_thing.a", json!({})), other]);
    desk.verify(&rest, "--replanned").exits(3).has_row("acme_thing.a gone: create");
    desk.verify(&rest, "--replanned --allow-subset").exits(0).has_row("acme_thing.a gone: create");
    desk.verify(&small_plan(1), "--replanned --allow-subset").exits(3);
    desk.verify(&rest, "--allow-subset").exits(1);
}

#[test]
fn refresh_noise_is_accepted_only_where_neither_plan_writes() {
    let change = |old: &str, new: &str, tags: Value| {
        let side = |size, version| json!({"id": "1", "tags": tags, "meta": [{"size": size, "version": version}]});
        update("acme_thing.a", side(1, old), side(2, new))
    };
    let (desk, reviewed) = (Desk::new(), change("7", "7", Value::Null));
    desk.replan(reviewed.clone(), change("8", "8", json!({})))
        .exits(0)
        .has_row("acme_thing.a meta[0].version changed elsewhere");
    desk.replan(reviewed.clone(), change("7", "8", Value::Null)).exits(3);
    desk.replan(change("7", "8", Value::Null), change("9", "9", Value::Null)).exits(3);

    let removes = update("acme_thing.a", json!({"size": 1, "rule": ["x"]}), json!({"size": 2, "rule": []}));
    let leaves = update("acme_thing.a", json!({"size": 1, "rule": ["x"]}), json!({"size": 2, "rule": ["x"]}));
    desk.replan(removes.clone(), leaves.clone()).exits(3);
    desk.replan(leaves, removes).exits(3);
}

#[test]
fn order_counts_in_a_command_and_inside_json_but_layout_does_not() {
    let desk = Desk::new();
    let pair = |name: &str, old: Value, new: Value| desk.replan(thing(json!({name: old})), thing(json!({name: new})));
    pair("zones", json!(["a", "b"]), json!(["b", "a"])).exits(0).has_row("acme_thing.a zones the same members");
    pair("zones", json!(["a", "a", "b"]), json!(["a", "b", "b"])).exits(3);
    pair("command", json!(["a", "b"]), json!(["b", "a"])).exits(3).has_row("acme_thing.a command[0]");
    pair("body", json!(r#"{"a": [1, 2], "b": 0}"#), json!(r#"{"b":0,"a":[1,2]}"#)).exits(0);
    pair("body", json!(r#"{"a": [1, 2]}"#), json!(r#"{"a": [2, 1]}"#)).exits(3).has_row("acme_thing.a body.a[0]");
    pair("body", json!(r#"{"a": 1, "b": []}"#), json!(r#"{"a": 1}"#)).exits(3);
    pair("body", json!(r#"{"a": 1}"#), json!({"a": 1})).exits(3);
    pair("size", json!(1), json!("1")).exits(3);
}

#[test]
fn what_was_unknown_is_listed_and_accepted() {
    let rule = |port: u32, source: &str| json!({"port": port, "sources": [source]});
    let reviewed = thing(json!({"net": UNKNOWN, "rule": [rule(1, UNKNOWN), rule(2, UNKNOWN), rule(3, "c")]}));
    let fresh = |port| thing(json!({"net": {"a": [{"b": 1}]}, "rule": [rule(3, "c"), rule(port, "b"), rule(1, "a")]}));
    let desk = Desk::new();
    let run = desk.replan(reviewed.clone(), fresh(2)).exits(0);
    run.has_row("acme_thing.a net unknown at review").has_row("acme_thing.a rule[1].sources[0] unknown at review");
    desk.replan(reviewed, fresh(4)).exits(3).has_row("acme_thing.a rule[1].port different");
}

#[test]
fn the_gate_judges_what_has_become_known() {
    let desk = Desk::new();
    let policy = "[[custom]]\nid = 'no-huge'\nlevel = 'review'\non_unknown = 'notice'\ntypes = ['acme_thing']\n\
                  actions = ['create']\nwhen = 'after.size > 8'\nmessage = 'Too large.'\n";
    desk.folder.write("plangate.toml", policy);
    desk.review(&plan(&[thing(json!({"size": UNKNOWN}))]), "").exits(0);
    desk.verify(&small_plan(2), "--replanned").exits(0);
    desk.verify(&small_plan(9), "--replanned").exits(3).has_row("acme_thing.a no-huge (review)");
    desk.review(&small_plan(9), "").exits(0);
    desk.verify(&small_plan(9), "--replanned").exits(0);
}

#[test]
fn the_fresh_plan_must_pass_todays_policy() {
    let (desk, removal) = (Desk::new(), plan(&[delete("acme_thing.a", json!({"id": "1"}))]));
    desk.review(&removal, "").exits(0);
    let mut errored = removal.clone();
    errored["errored"] = true.into();
    desk.verify(&errored, "--replanned").exits(3).says("plan-errored");
    desk.folder.write("plangate.toml", "protect = ['acme_thing.a']");
    desk.verify(&removal, "--replanned").exits(3).says("protected-destroy").says("policy has changed");
}

#[test]
fn volatile_attributes_are_those_of_the_review() {
    let volatile = "[[receipt.volatile]]\ntypes = ['acme_*']\nattributes = ['tags.Commit', 'containers.image']\n";
    let values = |commit: &str, cpu: u32| {
        let containers = json!([{"image": format!("app:{commit}"), "cpu": cpu}]).to_string();
        json!({"tags": {"Commit": commit}, "containers": containers})
    };
    let desk = Desk::new();
    desk.review(&plan(&[thing(values("a1", 1))]), "").exits(0);
    desk.folder.write("plangate.toml", volatile);
    desk.verify(&plan(&[thing(values("b2", 1))]), "--replanned").exits(3).says("policy has changed");

    let run = desk.replan(thing(values("a1", 1)), thing(values("b2", 1))).exits(0);
    run.has_row("acme_thing.a containers[0].image differs").has_row("acme_thing.a tags.Commit differs");
    desk.replan(thing(values("a1", 1)), thing(values("b2", 2))).exits(3).has_row("acme_thing.a containers[0].cpu");
    let (old, new) = (values("a1", 1), values("b2", 1));
    let run = desk.replan(update("acme_thing.a", old.clone(), new.clone()), replace("acme_thing.a", old, new));
    run.exits(3).has_row("acme_thing.a different action: update became replace");
}

#[test]
fn the_object_its_origin_and_the_order_of_a_replacement_count() {
    let (desk, object) = (Desk::new(), json!({"id": "1"}));
    let differs = |reviewed: Value, fresh: Value, row: &str| {
        desk.replan(reviewed.clone(), reviewed.clone()).exits(0);
        desk.replan(reviewed, fresh).exits(3).has_row(row);
    };
    let acting = |actions: &[&str]| entry("acme_thing.a", actions, object.clone(), object.clone());
    let with = |mut entry: Value, at: &str, key: &str, value: Value| {
        entry.pointer_mut(at).unwrap()[key] = value;
        entry
    };
    let removal = |id: &str| delete("acme_thing.a", json!({"id": id}));
    let moved = |from: &str| with(acting(&["no-op"]), "", "previous_address", from.into());
    let imported = |id: &str| with(acting(&["no-op"]), "/change", "importing", json!({"id": id}));
    differs(removal("1"), removal("2"), "acme_thing.a (id) different");
    differs(moved("acme_thing.x"), moved("acme_thing.y"), "acme_thing.a (moved_from) different");
    differs(imported("1"), imported("2"), "acme_thing.a (import.id) different");
    differs(acting(&["create", "delete"]), acting(&["delete", "create"]), "acme_thing.a different action");
    differs(
        entry("acme_thing.a", &["forget"], object.clone(), Value::Null),
        removal("1"),
        "acme_thing.a different action",
    );
    differs(with(removal("1"), "", "deposed", "00000001".into()), removal("1"), "acme_thing.a new: delete");
}

#[test]
fn outputs_actions_provisioners_and_the_sources_of_unknowns_count() {
    let build = |[url, payload, command, source]: [&str; 4]| {
        let mut built = plan(&[thing(json!({"group": UNKNOWN}))]);
        built["output_changes"] = json!({"url": {"actions": ["create"], "after": url}});
        built["action_invocations"] =
            json!([{"address": "action.acme_call.go", "config_values": {"payload": payload}}]);
        built["configuration"]["root_module"]["resources"] = json!([{
            "mode": "managed", "type": "acme_thing", "name": "a", "expressions": {"group": {"references": [source]}},
            "provisioners": [{"type": "local-exec", "expressions": {"command": {"constant_value": command}}}]
        }]);
        built
    };
    let (desk, reviewed) = (Desk::new(), ["u", "p", "c", "acme_group.web.id"]);
    desk.review(&build(reviewed), "").exits(0);
    desk.verify(&build(reviewed), "--replanned").exits(0);
    (desk.verify(&build(["v", "q", "d", "acme_group.admin.id"]), "--replanned").exits(3))
        .has_row("output.url url different")
        .has_row("action.acme_call.go payload different")
        .has_row("acme_thing.a (provisioners[0].expressions.command.constant_value) different")
        .has_row("acme_thing.a group different: computed from other references");
}

#[test]
fn the_deepest_values_and_hostile_keys_are_handled() {
    let desk = Desk::new();
    let nested = |leaf: u32| thing(json!({"deep": (0..100).fold(json!(leaf), |inner, _| json!([inner]))}));
    desk.replan(nested(1), nested(1)).exits(0);
    desk.replan(nested(1), nested(2)).exits(3);
    let keyed = |value: u32| thing(json!({"tags": {"x\n::error::\u{1b}[2J##[group]": value}}));
    desk.replan(keyed(1), keyed(2)).exits(3).never_says("\n::error").never_says("\u{1b}").never_says("##[");
}
