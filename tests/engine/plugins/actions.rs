//! Actions, which a change to a resource invokes.

use serde_json::json;

use super::{Root, object};

const STEPS: &[&str] = &["create", "update", "delete", "invoke"];

fn action(name: &str, config: &str) -> String {
    format!("action \"fake_note\" \"{name}\" {{\nconfig {{\n{config}\n}}\n}}\n")
}

/// An action that notes its own name.
fn note(name: &str) -> String {
    action(name, &format!("text = \"{name}\""))
}

/// A `lifecycle` block. Each trigger is its events and the names of its actions.
fn triggers(all: &[(&str, &[&str])]) -> String {
    let trigger = |(events, names): &(&str, &[&str])| {
        let actions: Vec<String> = names.iter().map(|name| format!("action.fake_note.{name}")).collect();
        format!("action_trigger {{\nevents = [{events}]\nactions = [{}]\n}}\n", actions.join(", "))
    };
    format!("lifecycle {{\n{}}}", all.iter().map(trigger).collect::<String>())
}

#[test]
fn actions_run_in_their_order_around_the_changes_that_they_are_for() {
    let actions = [note("one"), note("two"), note("updated"), action("made", "text = fake_object.a.id")].concat();
    let lifecycle = triggers(&[
        ("after_create", &["made"]),
        ("before_create", &["two", "one"]),
        ("after_create", &["one"]),
        ("before_update, after_update", &["updated"]),
    ]);
    let source = |value| actions.clone() + &object("a", &format!("value = {value}\n{lifecycle}"));
    let root = Root::new(&source(1));
    root.run(&["plan"]).says("action.fake_note.two will be invoked before").says("Actions: 4 to invoke.");
    root.apply().exits(0).says("fake_object.a (action.fake_note.made): noting id-a");
    assert_eq!(root.calls(STEPS), ["invoke two", "invoke one", "create a", "invoke id-a", "invoke one"]);
    root.is_settled();

    root.forget_calls();
    root.edit(&source(2)).apply().exits(0);
    assert_eq!(root.calls(STEPS), ["invoke updated", "update a", "invoke updated"]);

    root.forget_calls();
    root.run(&["apply", "-auto-approve", "-replace=fake_object.a", "-target=fake_object.a"]).exits(0);
    root.run(&["destroy", "-auto-approve"]).exits(0);
    let replaced = ["invoke two", "invoke one", "delete a", "create a", "invoke id-a", "invoke one", "delete a"];
    assert_eq!(root.calls(STEPS), replaced);
}

#[test]
fn a_saved_plan_holds_the_invocations_as_terraform_shows_them_and_the_gate_sees_them() {
    let root = Root::new("");
    root.copy("tests/engine/roots/actions/1.tf", "main.tf").copy("tests/engine/roots/actions/notes", "notes");
    let plan = root.plan(&[]);
    let expected = json!({
        "address": "action.fake_note.named[\"y\"]", "type": "fake_note", "name": "named",
        "config_values": {"password": null, "text": "named y"}, "config_sensitive": {"text": true}, "config_unknown": {},
        "provider_name": "registry.terraform.io/plangate/fake",
        "lifecycle_action_trigger": {
            "triggering_resource_address": "fake_object.a", "action_trigger_event": "AfterCreate",
            "action_trigger_block_index": 1, "actions_list_index": 1,
        },
    });
    assert_eq!(plan["action_invocations"][2], expected);
    assert!(!plan["action_invocations"].to_string().contains("action-password"));
    root.run(&["check", "saved.plan"]).says("action.fake_note.numbered[1]").never_says("named y");
    root.run(&["apply", "saved.plan"]).exits(0).never_says("named y");
    let mut invoked = root.calls(&["invoke"]);
    invoked.sort();
    let numbered = ["number 0 of id-a", "number 0 of id-a", "number 1 of id-a", "number 1 of id-a"];
    let notes = ["after id-a", "before", "module made m", "named x", "named y"].into_iter().chain(numbered);
    assert_eq!(invoked, notes.map(|note| format!("invoke {note}")).collect::<Vec<_>>());
}

#[test]
fn a_failed_action_stops_what_comes_after_it_and_undoes_nothing() {
    let failing = action("fail", "text = \"fail\"\npassword = ephemeral.fake_lease.it.token");
    let source = |event| {
        let lease = "ephemeral \"fake_lease\" \"it\" { name = \"it\" }\n";
        [lease, &failing, &note("next"), &object("a", &triggers(&[(event, &["fail", "next"])]))].concat()
    };
    let root = Root::new(&source("after_create"));
    root.apply().exits(1).says("fake_object.a: action.fake_note.fail: The note was lost").never_says("leased-");
    assert_eq!(root.calls(STEPS), ["create a", "invoke fail"]);
    root.is_settled();

    root.forget_calls();
    root.edit(&source("before_create")).run(&["apply", "-auto-approve", "-replace=fake_object.a"]).exits(1);
    assert_eq!(root.calls(STEPS), ["invoke fail"]);
    root.is_settled();
}

#[test]
fn a_create_that_fails_is_followed_by_no_action() {
    let root = Root::new(
        &(note("n") + &object("a", &format!("fault = \"partial\"\n{}", triggers(&[("after_create", &["n"])])))),
    );
    root.apply().exits(1);
    assert_eq!(root.calls(STEPS), ["create a"]);
}

#[test]
fn the_json_syntax_has_actions_too() {
    let trigger = json!({"events": ["after_create"], "actions": ["action.fake_note.n[0]"], "condition": "${1 < 2}"});
    let source = json!({
        "action": {"fake_note": {"n": {"count": 1, "config": {"text": "${fake_object.a.id}"}}}},
        "resource": {"fake_object": {"a": {"name": "a", "lifecycle": {"action_trigger": trigger}}}},
    });
    let root = Root::new("");
    root.write("more.tf.json", source.to_string());
    root.apply().exits(0);
    assert_eq!(root.calls(STEPS), ["create a", "invoke id-a"]);
}

#[test]
fn mistakes_are_refused_when_planning() {
    let after = triggers(&[("after_create", &["n"])]);
    let unknown_condition = after.replace("events", "condition = fake_object.a.id == \"\"\nevents");
    for (actions, lifecycle, why) in [
        (String::new(), after.clone(), "action.fake_note.n is not declared"),
        (note("n") + &note("n"), after.clone(), "is declared already"),
        (note("n"), triggers(&[("after_create", &["n[0]"])]), "has no instance action.fake_note.n[0]"),
        (note("n"), triggers(&[("after_destroy", &["n"])]), "supports before_create"),
        (note("n"), triggers(&[("after_create, after_create", &["n"])]), "listed twice"),
        (note("n"), triggers(&[("", &["n"])]), "needs both"),
        (note("n"), after.replace("action.fake", "fake"), "name an action"),
        (note("n"), unknown_condition, "condition: it must be known"),
        (note("n").replace("fake_note", "fake_nose"), String::new(), "did you mean `fake_note`?"),
        (action("n", ""), String::new(), "action.fake_note.n: `text` is required"),
        (action("n", "text = \"invalid\""), after.clone(), "action.fake_note.n: Cannot plan the note"),
        (action("n", "text = fake_object.a.id"), triggers(&[("before_create", &["n"])]), "a dependency cycle"),
    ] {
        Root::new(&(actions + &object("a", &lifecycle))).run(&["plan"]).exits(1).says(why);
    }
}
