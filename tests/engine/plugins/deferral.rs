//! `-allow-deferral`: what cannot be planned yet waits for a later plan.

use serde_json::{Value, json};

use super::{Root, changes, object, summary};

const FLAG: &str = "-allow-deferral";

/// Each as "actions address reason".
fn deferred(plan: &Value) -> Vec<String> {
    let entries = plan["deferred_changes"].as_array().into_iter().flatten();
    let line =
        |entry: &Value| format!("{} {}", summary([&entry["resource_change"]])[0], entry["reason"].as_str().unwrap());
    entries.map(line).collect()
}

impl Root {
    /// Applies a plan that defers these, and returns its JSON.
    #[track_caller]
    fn apply_deferring(&self, expected: &[&str]) -> Value {
        let plan = self.plan(&[FLAG]);
        assert_eq!(deferred(&plan), expected);
        assert_eq!(plan["complete"], expected.is_empty());
        self.run(&["apply", "saved.plan"]).exits(0);
        plan
    }

    fn addresses(&self) -> Vec<String> {
        self.run(&["state", "list"]).exits(0).stdout.lines().map(str::to_owned).collect()
    }
}

fn named_after(seed: &str) -> String {
    format!(
        r#"resource "fake_object" "seed" {{ name = "{seed}" }}
        resource "fake_object" "each" {{
          for_each = toset([fake_object.seed.id])
          name     = "of-${{each.key}}"
        }}
        resource "fake_object" "later" {{
          name       = "later"
          depends_on = [fake_object.each]
        }}
        output "seed" {{ value = fake_object.seed.id }}
        output "keys" {{ value = keys(fake_object.each) }}
        "#
    )
}

#[test]
fn an_unknown_for_each_is_an_error_unless_it_may_wait_with_what_depends_on_it() {
    let root = Root::new(&named_after("a"));
    root.run(&["plan"]).exits(1).says("known only after apply");
    root.run(&["plan", FLAG]).exits(0).says("fake_object.each[*], because a count or a for_each is not yet known");
    let plan = root.apply_deferring(&[
        "create fake_object.each[*] instance_count_unknown",
        "create fake_object.later deferred_prereq",
    ]);
    assert_eq!(changes(&plan), ["create fake_object.seed"]);
    root.run(&["check", "saved.plan"]).says("partial-plan");
    assert_eq!(root.addresses(), ["fake_object.seed"]);
    assert_eq!(root.state()["outputs"], json!({"seed": {"type": "string", "value": "id-a"}}));
    root.apply_deferring(&[]);
    root.is_settled();

    // While the keys are unknown, the instances that exist are left alone, and so is the output.
    root.edit(&named_after("b"));
    root.apply_deferring(&[
        "create fake_object.each[*] instance_count_unknown",
        "no-op fake_object.later deferred_prereq",
    ]);
    assert_eq!(root.addresses(), ["fake_object.each[\"id-a\"]", "fake_object.later", "fake_object.seed"]);
    assert_eq!(root.state()["outputs"]["keys"]["value"], json!(["id-a"]));
    root.apply_deferring(&[]);
    assert_eq!(root.addresses(), ["fake_object.each[\"id-b\"]", "fake_object.later", "fake_object.seed"]);
}

#[test]
fn a_module_with_an_unknown_count_waits_as_a_whole() {
    let call = "module \"m\" {\nsource = \"./m\"\ncount = fake_object.a.password_length + 1\n}\n";
    let root = Root::new(&(object("a", "") + call));
    root.write("m/main.tf", "resource \"terraform_data\" \"inner\" {}");
    root.apply_deferring(&["create module.m[*].terraform_data.inner instance_count_unknown"]);
    root.apply_deferring(&[]);
    assert_eq!(root.addresses(), ["fake_object.a", "module.m[0].terraform_data.inner"]);
}

#[test]
fn a_provider_whose_configuration_is_unknown_defers_reads_plans_and_imports() {
    let source = |region: &str| {
        format!(
            r#"resource "terraform_data" "region" {{ input = "{region}" }}
            provider "fake" {{ region = terraform_data.region.output }}
            data "fake_lookup" "a" {{ name = "a" }}
            ephemeral "fake_lease" "a" {{ name = "a" }}
            {}"#,
            object("a", "password = ephemeral.fake_lease.a.token")
        )
    };
    let root = Root::new(&source("north"));
    let read = "read data.fake_lookup.a provider_config_unknown";
    root.apply_deferring(&[read, "create fake_object.a provider_config_unknown"]);
    assert_eq!(root.addresses(), ["terraform_data.region"]);
    root.apply_deferring(&[]);

    let import = "import {\nto = fake_object.b\nid = \"b\"\n}\n";
    root.edit(&[&source("south"), import, &object("b", "")].concat());
    let [kept, imported] =
        ["no-op fake_object.a provider_config_unknown", "update fake_object.b provider_config_unknown"];
    root.apply_deferring(&[read, kept, imported]);
    assert_eq!(root.addresses(), ["fake_object.a", "terraform_data.region"]);
}

#[test]
fn nothing_is_deleted_from_under_a_deferred_object() {
    let root =
        Root::new(&[object("base", ""), object("other", ""), object("user", "value = fake_object.base.id")].concat());
    root.apply().exits(0);
    root.edit(&object("user", "fault = \"defer\""));
    root.apply_deferring(&["delete fake_object.base deferred_prereq", "update fake_object.user absent_prereq"]);
    assert_eq!(root.addresses(), ["fake_object.base", "fake_object.user"]);
    root.run(&["plan", FLAG, "-detailed-exitcode"]).exits(2).says("The plan is not complete.").never_says("No changes");
}

#[test]
fn a_resource_waits_for_an_action_that_must_wait() {
    let action = "action \"fake_note\" \"n\" {\nconfig { text = fake_object.a.id }\n}\n";
    let trigger = "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.fake_note.n]\n}\n}";
    let root = Root::new(&[action, &object("a", "fault = \"defer\""), &object("b", trigger)].concat());
    let plan = root.apply_deferring(&["create fake_object.a absent_prereq", "create fake_object.b deferred_prereq"]);
    assert!(plan["action_invocations"].is_null());
    assert_eq!(root.calls(&["create", "invoke"]), [""; 0]);
}

#[test]
fn a_saved_plan_of_version_2_with_an_action_and_a_deferred_change_still_applies() {
    let root = Root::new("");
    root.copy("tests/formats/engine-plan-v2-deferring.plan", "saved.plan");
    let plan = root.run(&["show", "-json", "saved.plan"]).exits(0).json();
    assert_eq!(deferred(&plan), ["create fake_object.each[*] instance_count_unknown"]);
    root.run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(root.calls(&["create", "invoke"]), ["create seed", "invoke id-seed"]);
}
