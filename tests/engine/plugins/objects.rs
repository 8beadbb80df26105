//! The calls about objects, functions and ephemeral resources.

use serde_json::{Value, json};

use super::processes::wait_until;
use super::{Root, changes, object};
use crate::support::Run;
use crate::support::fake_provider::SOURCE;

const LEASE: &str = "ephemeral \"fake_lease\" \"login\" { name = \"login\" }\n";

impl Root {
    /// Makes the object `name` behind the engine's back.
    fn make(&self, name: &str, value: &str) {
        let object = json!({
            "id": format!("id-{name}"), "name": name, "value": value, "secret": null, "password": null,
            "password_length": 0, "fault": null,
        });
        self.write(&format!(".fake/{name}.json"), object.to_string());
    }

    fn store(&self, instance: Value) {
        let provider = format!("provider[\"{SOURCE}\"]");
        let resource = json!({"mode": "managed", "type": "fake_object", "name": "a", "provider": provider, "instances": [instance]});
        let state =
            json!({"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "l", "resources": [resource]});
        self.write("terraform.tfstate", state.to_string());
    }

    fn output(expression: &str) -> Run {
        Self::new(&format!("{}output \"it\" {{ value = {expression} }}", object("a", ""))).run(&["plan"])
    }
}

#[test]
fn an_object_is_created_updated_replaced_and_deleted() {
    let root = Root::with_object("value = \"one\"");
    root.apply().exits(0);
    root.is_settled();
    let stored = root.stored();
    assert_eq!([&stored["private"], &stored["identity"]], [&json!("YXBwbGllZA=="), &json!({"name": "a"})]);
    root.make("a", "drifted");
    assert_eq!(changes(&root.plan(&[])), ["update fake_object.a"]);
    root.apply().exits(0);
    let plan = root.edit("resource \"fake_object\" \"a\" { name = \"b\" }").plan(&[]);
    assert_eq!(plan["resource_changes"][0]["change"]["replace_paths"], json!([["name"]]));
    root.run(&["apply", "saved.plan"]).exits(0);
    root.edit("").apply().exits(0);
    assert_eq!(
        root.calls(&["create", "update", "delete"]),
        ["create a", "update a", "delete a", "create b", "delete b"]
    );
    assert!(!root.calls(&["plan to delete b"]).is_empty());
}

#[test]
fn nested_types_settle_after_each_step() {
    let root = Root::new("");
    for step in 1..=3 {
        root.copy(&format!("tests/engine/roots/nested_types/{step}.tf"), "main.tf");
        root.apply().exits(0).never_says("-secret");
        root.is_settled();
    }
    let attributes = &root.stored()["attributes"];
    assert_eq!(attributes["single"], json!({"id": "id-a", "key": "b", "secret": null, "size": 5}));
    assert_eq!(attributes["map"]["two"]["key"], "c");
}

#[test]
fn an_old_state_is_upgraded_with_its_identity_and_a_newer_one_is_refused() {
    let old = [
        json!({"schema_version": 0, "attributes_flat": {"title": "a"}}),
        json!({"schema_version": 0, "attributes": {"title": "a"}, "identity": {"title": "a"}, "identity_schema_version": 0}),
    ];
    let root = Root::with_object("value = \"new\"");
    for instance in old {
        root.make("a", "old");
        root.store(instance);
        root.apply().exits(0).says("1 changed");
        let stored = root.stored();
        assert_eq!([&stored["schema_version"], &stored["identity_schema_version"]], [1, 1]);
    }
    assert_eq!(root.calls(&["upgrade"]), ["upgrade the identity of a"]);
    root.store(json!({"schema_version": 2, "attributes": {}}));
    root.run(&["plan"]).exits(1).says("newer version");
}

#[test]
fn an_object_moves_to_another_type_if_the_provider_can_take_it() {
    let root = Root::new("resource \"fake_old\" \"a\" { title = \"a\" }");
    root.apply().exits(0);
    let moved = |to: &str| format!("moved {{\nfrom = fake_old.a\nto = {to}\n}}\n");
    root.edit(&(moved("fake_shapes.a") + "resource \"fake_shapes\" \"a\" {}"));
    root.run(&["plan"]).exits(1).says("Cannot move that");
    root.make("a", "kept");
    root.edit(&(moved("fake_object.a") + &object("a", "value = \"kept\"")));
    assert_eq!(changes(&root.plan(&[])), ["no-op fake_object.a"]);
    root.apply().exits(0);
    assert_eq!(root.state()["resources"][0]["type"], "fake_object");
}

#[test]
fn an_object_is_imported_by_its_id_or_its_identity() {
    for key in ["id = \"a\"", "identity = { name = \"a\" }"] {
        let root =
            Root::new(&format!("import {{\nto = fake_object.a\n{key}\n}}\n{}", object("a", "value = \"found\"")));
        root.run(&["plan"]).exits(1).says("there is no object");
        root.make("a", "found");
        root.apply().exits(0).says("1 imported, 0 added, 0 changed");
        assert_eq!(root.stored()["identity"], json!({"name": "a"}));
    }
}

#[test]
fn an_ephemeral_value_reaches_a_write_only_attribute_and_no_file() {
    let root = Root::new(&format!("{LEASE}{}", object("a", "password = ephemeral.fake_lease.login.token")));
    assert!(!root.plan(&[]).to_string().contains("leased-"));
    root.run(&["apply", "saved.plan"]).exits(0).never_says("leased-");
    assert_eq!(root.stored()["attributes"]["password_length"], "leased-login-token".len());
    assert!(!root.read("terraform.tfstate").contains("leased-"));
    assert!(!String::from_utf8_lossy(&std::fs::read(root.path().join("saved.plan")).unwrap()).contains("leased-"));
    let calls: Vec<String> = root.calls(&["open", "close", "create"]).iter().map(|it| it.replace('+', "")).collect();
    assert_eq!(calls, ["open login", "close login", "open login", "create a", "close login"]);
    root.edit(&format!("{LEASE}{}", object("a", "value = ephemeral.fake_lease.login.token")));
    root.run(&["plan"]).exits(1).says("cannot take an ephemeral value");
}

#[test]
fn a_lease_is_renewed_while_a_create_takes_its_time() {
    let slow = object("a", "password = ephemeral.fake_lease.login.token\nfault = \"slow\"");
    let root = Root::new(&format!("{LEASE}{slow}"));
    let apply = root.apply_slowly();
    root.forget_calls();
    wait_until("it was renewed twice", || root.calls(&["renew"]).len() >= 2);
    root.write(".fake/go", "");
    Run::of(&apply.wait_with_output().unwrap()).exits(0);
    assert_eq!(root.calls(&["close login++"]).len(), 1);
}

#[test]
fn a_function_gets_its_arguments_by_its_signature() {
    for (call, result) in [
        (r#"provider::fake::join("-", 1, true, "x")"#, r#"it = "1-true-x""#),
        (r#"provider::fake::join("-", ["a", "b"]...)"#, r#"it = "a-b""#),
        (r#"provider::fake::join("-", fake_object.a.id)"#, "it = (known after apply)"),
        (r#"provider::fake::echo([fake_object.a.id, 0.1])[1]"#, "it = 0.1"),
        (r#"provider::fake::echo(null) == null"#, "it = true"),
    ] {
        Root::output(call).exits(0).says(result);
    }
    for (call, why) in [
        ("provider::fake::join()", "at least 1 argument, not 0"),
        ("provider::fake::echo(1, 2)", "1 argument, not 2"),
        ("provider::fake::join(null)", "`separator`: it must not be null"),
        (r#"provider::fake::join("-", [])"#, "`parts`: a string is needed"),
        (r#"provider::fake::join("-", "a", "bad")"#, "`parts`: cannot join bad"),
        (r#"provider::fake::joint("-")"#, "did you mean `join`?"),
        (r#"provider::fake::join("-", sensitive("a"))"#, "sensitive = true"),
    ] {
        Root::output(call).exits(1).says(why);
    }
}

#[test]
fn a_modules_provider_meta_goes_with_its_calls() {
    let root =
        Root::new(&format!("terraform {{\nprovider_meta \"fake\" {{ label = \"shop\" }}\n}}\n{}", object("a", "")));
    root.run(&["plan"]).exits(0);
    assert_eq!(root.calls(&["meta"]), ["meta shop"]);
}
