//! Providers that fail, crash, quote secrets or do not keep to their plan.

use super::{Root, changes, object};

const SECRET: &str = "hunter2-the-secret";

fn faulty(fault: &str, arguments: &str) -> Root {
    Root::with_object(&format!("fault = \"{fault}\"\n{arguments}"))
}

#[test]
fn an_error_is_one_line_with_its_place_and_a_warning_is_said_once() {
    let line = "main.tf:1: fake_object.a: Bad value: It is not allowed. (at value)";
    faulty("invalid", "").run(&["plan"]).exits(1).says(line);
    faulty("invalid", "").run(&["validate"]).exits(1).says(line);
    let warned = faulty("warn", "count = 3").run(&["plan"]).exits(0);
    assert_eq!(warned.all().matches("fake_object: Outdated argument: Do without it.").count(), 1, "{}", warned.all());
}

#[test]
fn a_create_that_fails_halfway_leaves_a_tainted_object() {
    let root = faulty("partial", "");
    root.apply().exits(1).says("Half made: It exists, but does not work.");
    assert_eq!(root.stored()["attributes"]["id"], "id-a");
    let plan = root.edit(&object("a", "")).plan(&[]);
    assert_eq!(changes(&plan), ["delete,create fake_object.a"]);
    assert_eq!(plan["resource_changes"][0]["action_reason"], "replace_because_tainted");
}

#[test]
fn an_update_that_fails_keeps_what_it_returned_or_else_the_old_object() {
    for (fault, kept) in [("partial", "new"), ("quote", "old"), ("crash", "old")] {
        let root = Root::with_object("value = \"old\"");
        root.apply().exits(0);
        root.edit(&object("a", &format!("value = \"new\"\nfault = \"{fault}\""))).apply().exits(1);
        assert_eq!(root.stored()["attributes"]["value"], kept, "{fault}");
        assert!(root.stored()["status"].is_null(), "{fault}");
    }
}

#[test]
fn a_plan_that_contradicts_the_configuration_is_refused_except_from_the_legacy_sdk() {
    faulty("inconsistent_plan", "value = \"mine\"").run(&["plan"]).exits(1).says("`value`").says("bug in the provider");
    faulty("inconsistent_plan", "").run(&["plan"]).exits(1).says("`value`");
    let legacy = faulty("legacy", "value = \"mine\"");
    legacy.apply().exits(0);
    assert_eq!(legacy.stored()["attributes"]["value"], "invented");
}

#[test]
fn a_write_only_value_that_a_provider_returns_is_never_stored() {
    let root = faulty("returns_password", &format!("password = \"{SECRET}\""));
    root.run(&["plan"]).exits(1).says("`password`").never_says(SECRET);
    let root = faulty("applies_password", &format!("password = \"{SECRET}\""));
    root.apply().exits(0);
    assert!(!root.read("terraform.tfstate").contains(SECRET));
}

#[test]
fn a_result_that_contradicts_the_plan_is_an_error_and_is_still_stored() {
    for (fault, attribute, stored) in
        [("inconsistent_result", "value", Some("invented")), ("unknown_result", "id", None)]
    {
        let root = faulty(fault, "value = \"mine\"");
        root.apply().exits(1).says(&format!("`{attribute}`")).says("bug in the provider");
        assert_eq!(root.stored()["attributes"][attribute].as_str(), stored);
        assert_eq!(root.stored()["attributes"]["name"], "a");
    }
}

#[test]
fn a_secret_that_a_provider_quotes_is_hidden() {
    let secret = format!("secret = \"{SECRET}\"");
    faulty("quote_in_plan", &secret).run(&["plan"]).exits(1).says("Rejected").never_says(SECRET);
    faulty("quote", &secret).apply().exits(1).says("Rejected").never_says(SECRET);
    faulty("quote", &format!("password = \"{SECRET}\"")).apply().exits(1).says("Rejected").never_says(SECRET);
    faulty("quote", "secret = \"12 34\"").apply().exits(1).says("Rejected").never_says("12 34");
    let provider = format!("provider \"fake\" {{\nregion = \"nowhere\"\ntoken = \"{SECRET}\"\n}}\n");
    Root::new(&(provider + &object("a", ""))).run(&["plan"]).exits(1).says("Cannot sign in").never_says(SECRET);
    let call = format!("locals {{ joined = provider::fake::join(\"-\", sensitive(\"bad {SECRET}\")) }}");
    Root::new(&call).run(&["plan"]).exits(1).says("cannot join").never_says(SECRET);
}

#[test]
fn a_secret_of_several_lines_is_hidden_though_the_error_has_only_one() {
    let secret = r#"secret = "north wind\n  and south wind\n""#;
    for fault in ["quote", "crash"] {
        faulty(fault, secret).apply().exits(1).never_says("north wind").never_says("south wind");
    }
    let escaped = r#"password = "north \"wind\"\nand south wind""#;
    faulty("quote", escaped).apply().exits(1).says("Rejected").never_says("north").never_says("south wind");
}

#[test]
fn a_crash_shows_the_start_of_the_panic_and_keeps_what_was_finished() {
    let crashing = format!("fault = \"crash\"\nsecret = \"{SECRET}\"\nvalue = fake_object.a.id");
    let root = Root::new(&(object("a", "") + &object("b", &crashing)));
    let run = root.apply().exits(1).says("fake_object.b").says("crashed").says("panic: cannot handle");
    run.says("fake/object.go:42").never_says(SECRET).never_says("a log entry");
    assert_eq!(root.run(&["state", "list"]).exits(0).stdout, "fake_object.a\n");
}
