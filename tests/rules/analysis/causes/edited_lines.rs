//! A finding points at the line that was edited, however far that is from the resource.

use serde_json::{Value, json};

use crate::rules::analysis::causes::modules::{CALL, in_module};
use crate::rules::analysis::causes::since::{both_resized, resized};
use crate::support::{Folder, delete, plan, unchanged};

/// The places of all findings. The target that covers nothing makes every change one.
fn places(folder: &Folder, plan: &Value, flags: &[&str]) -> Vec<String> {
    let report = folder.check(plan, &[flags, &["--target", "x_y.none"]].concat()).json();
    let findings = report["plans"][0]["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "out-of-scope");
    findings.map(|it| format!("{}:{}", it["location"]["file"].as_str().unwrap(), it["location"]["line"])).collect()
}

fn after_edit(before: &str, after: &str, plan: &Value) -> Vec<String> {
    places(Folder::new().write("main.tf", before).commit().write("main.tf", after), plan, &["--since", "HEAD"])
}

#[test]
fn without_a_base_it_is_the_argument_of_the_call_that_the_attribute_reads() {
    let found = places(Folder::new().write("main.tf", CALL), &in_module(["var.name", "local.other"]), &[]);
    assert_eq!(found, ["main.tf:5", "main.tf:1"]);
}

#[test]
fn an_edit_is_followed_out_of_a_remote_module() {
    let plan = in_module(["var.size", "local.other"]);
    assert_eq!(after_edit(CALL, &CALL.replace('5', "6"), &plan), ["main.tf:4", "main.tf:4"]);
    assert_eq!(after_edit(CALL, &CALL.replace("1.0", "1.1"), &plan), ["main.tf:3", "main.tf:3"]);
    let through_local = CALL.replace('5', "local.size") + "locals {\n  size = 5\n}\n";
    assert_eq!(after_edit(&through_local, &through_local.replace('5', "6"), &plan), ["main.tf:8", "main.tf:8"]);
}

const KEYED: &str = r#"locals {
  servers = {
    a = {
      zone = "x"
      size = 1
    }
    b = {
      zone = "y"
      size = 1
    }
  }
}
resource "x_y" "a" {
  for_each = local.servers
  size     = each.value.size
}
"#;

#[test]
fn each_instance_gets_the_line_of_its_own_entry() {
    assert_eq!(after_edit(KEYED, &KEYED.replace('1', "2"), &both_resized()), ["main.tf:5", "main.tf:9"]);
    let gone = plan(&[delete("x_y.a[\"b\"]", json!({})), unchanged("x_y.a[\"a\"]", json!({}))]);
    assert_eq!(after_edit(KEYED, &KEYED.replace("b = {", "c = {"), &gone), ["main.tf:7"]);
}

#[test]
fn an_edited_variable_is_found_in_its_file_of_values() {
    let mut plan = resized();
    plan["variables"] = json!({"size": {"value": 2}});
    let folder = Folder::new();
    folder.write("main.tf", "variable \"size\" {}\nresource \"x_y\" \"a\" { size = var.size }\n");
    folder.write("terraform.tfvars", "\nsize = 1\n").commit().write("terraform.tfvars", "\nsize = 2\n");
    assert_eq!(places(&folder, &plan, &["--since", "HEAD"]), ["terraform.tfvars:2"]);
}
