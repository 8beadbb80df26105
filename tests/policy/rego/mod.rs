//! conftest's policies under `--rego` and `[[rego]]`.

mod findings;
mod loading;
mod testing;

use serde_json::{Value, json};

use crate::support::{Folder, Run, create, plan};

const REGO: &[&str] = &["--rego", "policy"];

/// Denies each new object.
const DENY_EACH: &str =
    r#"deny contains sprintf("%s is new", [change.address]) if some change in input.resource_changes"#;

/// A folder with these rules in `policy/main.rego`, from its second line on.
fn with_rules(rules: &str) -> Folder {
    let folder = Folder::new();
    folder.write("policy/main.rego", format!("package main\n{rules}\n"));
    folder
}

fn one_network() -> Value {
    plan(&[create("aws_vpc.main", json!({"cidr_block": "10.0.0.0/16"}))])
}

/// The open Rego findings, each as "level rule: message".
#[track_caller]
fn messages(run: &Run) -> Vec<String> {
    let report = run.json();
    assert_ne!(report["verdict"], "error", "{}", run.all());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let findings = report["plans"][0]["findings"].as_array().unwrap().iter();
    let of_rego = findings.filter(|found| text(&found["rule"]).starts_with("rego/") && found["waived"] == false);
    of_rego
        .map(|found| format!("{} {}: {}", text(&found["level"]), text(&found["rule"]), text(&found["message"])))
        .collect()
}
