//! A plan that was made with Terragrunt's `mock_outputs` is a review.

use serde_json::{Value, json};

use crate::support::samples::with;
use crate::support::{Folder, Run, create, plan};

const MOCKED: [&str; 1] = ["review mock-outputs -"];
const REAL: [&str; 0] = [];
const DEPENDENCY: &str = r#"dependency "net" {
  config_path  = "../net"
  mock_outputs = { network = "net-0", zones = ["zone-a"], size = 1 }
}
"#;

/// Checks the plan of the unit `app`, which has these files around it and got this value for `var.network`.
fn check(files: &[(&str, &str)], network: Value, more: Value) -> Run {
    let folder = Folder::new();
    folder.write("app/main.tf", "variable \"network\" {}\nresource \"terraform_data\" \"it\" {}\n");
    for (name, text) in files {
        folder.write(name, text);
    }
    let resources = json!([{"mode": "managed", "type": "terraform_data", "name": "it"}]);
    let made = json!({"variables": {"network": {"value": network}}, "configuration": {"root_module": {"resources": resources}}});
    let plan = with(with(plan(&[create("terraform_data.it", json!({}))]), made), more);
    folder.write("plans/app/tfplan.json", plan.to_string()).run(&["check", "plans", "--json"])
}

fn with_inputs(inputs: &str, network: Value) -> Vec<String> {
    check(&[("app/terragrunt.hcl", &format!("{DEPENDENCY}inputs = {inputs}\n"))], network, json!({})).findings()
}

#[test]
fn a_mock_is_found_however_it_reaches_the_variable() {
    for (inputs, value) in [
        ("{ network = dependency.net.outputs.network }", json!("net-0")),
        (r#"{ network = "id/${dependency.net.outputs["network"]}/a" }"#, json!("id/net-0/a")),
        ("{ network = { zones = [for zone in dependency.net.outputs.zones : zone] } }", json!({"zones": ["zone-a"]})),
        ("{ network = dependency.net.outputs.zones }", json!(r#"["zone-a"]"#)),
        ("merge(dependency.net.outputs, { other = 1 })", json!("net-0")),
    ] {
        assert_eq!(with_inputs(inputs, value), MOCKED, "{inputs}");
    }
}

#[test]
fn a_real_value_is_no_finding() {
    for (inputs, value) in [
        ("{ network = dependency.net.outputs.network }", json!("net-0a1b")),
        (r#"{ network = "net-0" }"#, json!("net-0")),
        ("{ network = dependency.net.outputs.size }", json!(1)),
    ] {
        assert_eq!(with_inputs(inputs, value), REAL, "{inputs}");
    }
    let unit = format!("{DEPENDENCY}inputs = dependency.net.outputs\n");
    let stored = json!([{"address": "terraform_data.old", "mode": "managed", "values": {"input": "net-0"}}]);
    let applied = json!({"prior_state": {"values": {"root_module": {"resources": stored}}}, "complete": true});
    assert_eq!(check(&[("app/terragrunt.hcl", &unit)], json!("net-0"), applied).findings(), REAL);
}

#[test]
fn a_mock_in_an_included_file_or_a_local_counts() {
    let shared = "locals {\n mocks = { network = \"net-0\" }\n}\n\
                  dependency \"net\" {\n mock_outputs = local.mocks\n}\n\
                  inputs = { network = dependency.net.outputs.network }\n";
    for path in [
        r#""../common/app.hcl""#,
        r#""${get_terragrunt_dir()}/../common/app.hcl""#,
        r#"find_in_parent_folders("common/app.hcl")"#,
        r#""${dirname(find_in_parent_folders("root.hcl"))}/common/app.hcl""#,
    ] {
        let unit = format!("include \"common\" {{\n path = {path}\n}}\n");
        let files = [("app/terragrunt.hcl", unit.as_str()), ("common/app.hcl", shared), ("root.hcl", "")];
        let run = check(&files, json!("net-0"), json!({})).says("dependency `net` in `var.network`");
        assert_eq!(run.findings(), MOCKED, "{path}");
    }
}
