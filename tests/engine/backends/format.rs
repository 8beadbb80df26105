//! Version 4 of the state. The sample has every field that the engines write, and unknown ones at each level.

use serde_json::{Value, json};

use super::{ONE_OBJECT, REMOVE, Root, STATE, sample};

#[test]
fn a_round_trip_changes_nothing_but_the_serial() {
    let root = Root::with_sample();
    for (there, back) in [("terraform_data.a", "module.n.terraform_data.b"), ("module.m[\"eu.west\"]", "module.other")]
    {
        root.ours(&format!("state mv {there} {back}")).exits(0);
        root.ours(&format!("state mv {back} {there}")).exits(0);
    }
    assert_eq!(root.read(STATE), sample().replace("\"serial\": 7", "\"serial\": 11"));
}

#[test]
fn objects_are_listed_and_shown_without_their_secrets() {
    let root = Root::with_sample();
    let in_module = r#"module.m["eu.west"].aws_ssm_parameter.p["a\"b"]"#;
    let listed =
        ["data.local_file.read", "null_resource.flat", "terraform_data.a[2]", "terraform_data.a[10]", in_module];
    assert_eq!(root.addresses(), listed);
    let shown = root.ours("show").exits(0).never_says("secret-in").says("(tainted)").says("deposed object 00c0ffee");
    shown.says("123456789012345678901234567890").says("not wrapped").never_says("\"tuple\"");
    root.ours("state show terraform_data.a[2]").exits(0).says("<a&b>").never_says("secret-in");
}

#[test]
fn what_only_the_provider_calls_sensitive_is_hidden_too() {
    let resource = json!({
        "mode": "managed", "type": "random_password", "name": "old",
        "provider": "provider[\"registry.terraform.io/hashicorp/random\"]",
        "instances": [{"attributes": {"id": "none", "result": "x7!kq"}}],
    });
    let root = Root::new("");
    root.write(STATE, json!({"version": 4, "resources": [resource]}).to_string());
    root.ours("state show random_password.old").exits(0).says("(sensitive value)").never_says("x7!kq");
}

#[test]
fn outputs_keep_their_types_and_digits() {
    let root = Root::with_sample();
    root.ours("output").exits(0).says("token = (sensitive value)").never_says("secret-in");
    assert_eq!(root.ours("output -raw wide").stdout, "123456789012345678901234567890");
    let outputs = root.ours("output -json").exits(0).json();
    assert_eq!(outputs["names"], json!({"sensitive": false, "type": ["set", "string"], "value": ["a", "b"]}));
    assert_eq!(outputs["token"], json!({"sensitive": true, "type": "string", "value": "secret-in-an-output"}));
}

#[test]
fn a_state_that_is_not_understood_is_refused_by_name_and_left_alone() {
    let changed = |from: &str, to: &str| sample().replacen(from, to, 1);
    for (text, said) in [
        (json!({"serial": 1, "encrypted_data": "AAAA", "encryption_version": "v0"}).to_string(), "it is encrypted"),
        (changed("\"version\": 4", "\"version\": 3"), "it has version 3"),
        (changed("\"version\": 4", "\"version\": 5"), "upgrade plangate"),
        (sample()[..500].to_owned(), "it is damaged"),
        ("{}".to_owned(), "it is not a state"),
        (changed("\"tainted\"", "\"secret-in\""), "no `status` but tainted"),
        (changed("\"deposed\": \"00c0ffee\",", ""), "lists terraform_data.a[10] twice"),
        (changed("\"index_key\": 2,", r#""index_key": 2, "provider": "p","#), "a provider with `for_each`"),
        (changed(r#"provider[\"registry.terraform.io/hashicorp/null\"]"#, "provider.null"), "before Terraform 0.13"),
        (changed("\"type\": \"string\",\n      \"sensitive\"", "\"type\": \"bool\", \"sensitive\""), "output.token"),
        (changed("\"id\": \"r\"", &format!("\"id\": {}{}", "[".repeat(500), "]".repeat(500))), "nested more than"),
    ] {
        let root = Root::new("");
        root.write(STATE, &text);
        root.ours(REMOVE).exits(1).says("cannot use the state in terraform.tfstate").says(said).never_says("secret-in");
        assert_eq!(root.read(STATE), text);
    }
}

#[test]
fn the_serial_grows_only_when_the_content_changes() {
    let root = Root::new("resource \"terraform_data\" \"one\" {\n  input = { a = sensitive(\"<\"), b = 1e-7 }\n}\n");
    root.ours("apply -auto-approve").exits(0);
    // As OpenTofu lays it out, and from a later engine.
    let theirs = root.read(STATE).replace("\"1.0.0\"", "\"9.0.0\"").replace(['\n', ' '], "");
    root.write(STATE, &theirs);
    root.ours("apply -auto-approve").exits(0);
    root.ours("apply -refresh-only -auto-approve").exits(0);
    assert_eq!(root.read(STATE), theirs);

    let before = root.state();
    root.write("main.tf", ONE_OBJECT);
    root.ours("apply -auto-approve").exits(0);
    let after = root.state();
    assert!(after["serial"].as_u64() > before["serial"].as_u64());
    assert_eq!([&after["lineage"], &after["terraform_version"]], [&before["lineage"], &json!("9.0.0")]);
}

#[test]
fn an_apply_writes_types_and_sensitive_paths_as_the_engines_do() {
    let input = "{ map = tomap({ k = sensitive(\"a\") }), set = toset([sensitive(\"b\")]), tuple = [1, sensitive(2)] }";
    let root = Root::new(&format!("resource \"terraform_data\" \"one\" {{\n  input = {input}\n}}\n"));
    root.ours("apply -auto-approve").exits(0);
    let instance = &root.state()["resources"][0]["instances"][0];
    let kinds = json!({"map": ["map", "string"], "set": ["set", "string"], "tuple": ["tuple", ["number", "number"]]});
    assert_eq!(instance["attributes"]["input"]["type"], json!(["object", kinds]));
    let attribute = |name: &str| json!({"type": "get_attr", "value": name});
    let index = |key: Value, kind: &str| json!({"type": "index", "value": {"value": key, "type": kind}});
    let paths = json!([
        [attribute("input"), attribute("map"), index(json!("k"), "string")],
        [attribute("input"), attribute("set")],
        [attribute("input"), attribute("tuple"), index(json!(1), "number")],
    ]);
    assert_eq!(instance["sensitive_attributes"], paths);
}

#[test]
fn an_object_that_opentofu_would_never_destroy_is_not_destroyed() {
    let root = Root::new(ONE_OBJECT);
    root.ours("apply -auto-approve").exits(0);
    root.write(STATE, root.read(STATE).replace("\"schema_version\"", "\"skip_destroy\": true, \"schema_version\""));
    root.write("main.tf", "");
    root.ours("apply -auto-approve").exits(1).says("`destroy = false`");
    assert_eq!(root.addresses(), ["terraform_data.one"]);
}

#[test]
fn unknown_fields_outlast_a_refresh_and_an_update() {
    let root = Root::new(ONE_OBJECT);
    root.ours("apply -auto-approve").exits(0);
    let mut state = root.state();
    let levels = ["", "/resources/0", "/resources/0/instances/0"];
    for level in levels {
        state.pointer_mut(level).unwrap()["later"] = json!([level]);
    }
    root.write(STATE, state.to_string()).write("main.tf", "resource \"terraform_data\" \"one\" {\n  input = 1\n}\n");
    root.ours("plan -out=saved.plan").exits(0);
    root.ours("apply saved.plan").exits(0).says("1 changed");
    for level in levels {
        assert_eq!(root.state().pointer(level).unwrap()["later"], json!([level]));
    }
}
