//! Terragrunt units whose source and inputs are in the files that they include.

use serde_json::json;

use crate::rules::analysis::causes::references::configured;
use crate::rules::analysis::causes::since::{resized, scope};
use crate::support::{Folder, Run};

const UNIT: &str = r#"include "root" {
  path = find_in_parent_folders("root.hcl")
}
include "app" {
  path   = "${dirname(find_in_parent_folders("root.hcl"))}/common/app.hcl"
  expose = true
}
inputs = { name = include.app.locals.name }
"#;
const ROOT: &str = r#"locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl"))
}
inputs = merge(local.env.locals, { token = get_env("TOKEN") })
"#;
const COMMON: &str = r#"locals { name = "app" }
terraform {
  source = "${get_parent_terragrunt_dir()}/../../modules//${local.name}"
}
"#;
const MODULE: &str = "variable \"size\" {}\nresource \"x_y\" \"a\" {\n  size = var.size\n}\n";

fn repository(size: u32) -> Folder {
    let folder = Folder::new();
    folder.write("live/root.hcl", ROOT).write("live/common/app.hcl", COMMON).write("modules/app/main.tf", MODULE);
    folder.write("live/prod/app/terragrunt.hcl", UNIT).write("live/prod/env.hcl", environment(size, "eu")).commit();
    folder
}

fn environment(size: u32, region: &str) -> String {
    format!("locals {{\n  size = {size}\n  region = \"{region}\"\n}}\n")
}

fn review(folder: &Folder) -> Run {
    let mut plan = resized();
    plan["variables"] = json!({"size": {"value": "2"}});
    plan["configuration"]["root_module"] = json!({"resources": [configured("a", "size", &["var.size"])]});
    folder.check(&plan, &["--since", "HEAD", "--chdir", "live/prod/app"])
}

#[test]
fn an_edit_to_an_input_that_a_unit_inherits_explains_its_readers() {
    assert_eq!(scope(&review(repository(1).write("live/prod/env.hcl", environment(2, "eu")))), "target");
    assert_eq!(scope(&review(repository(2).write("live/prod/env.hcl", environment(2, "us")))), "unexplained");
}

#[test]
fn a_module_that_an_included_file_names_is_read() {
    let folder = repository(2);
    assert_eq!(review(&folder).json()["plans"][0]["findings"][0]["location"]["file"], "modules/app/main.tf");
    assert_eq!(scope(&review(folder.write("modules/app/main.tf", MODULE.replace("var.size", "3")))), "target");
}

#[test]
fn files_that_read_one_another_come_to_an_end() {
    let folder = repository(2);
    let again = "read_terragrunt_config(\"env.hcl\")";
    folder.write("live/prod/env.hcl", format!("locals {{\n  size = 2\n  a = {again}\n  b = {again}\n}}\n")).commit();
    assert_eq!(scope(&review(&folder)), "unexplained");
}
