//! Which Terragrunt units an edit reaches.

use crate::cli::roots::{NONE, call, repository};
use crate::drift::stand_in::Estate;

const INCLUDE: &str = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n";
const ROOT: &str = r#"locals {
  stage = read_terragrunt_config(find_in_parent_folders("stage.hcl"))
}
remote_state {
  backend = "s3"
  config  = { key = "${path_relative_to_include()}/terraform.tfstate" }
}
"#;
const COMMON: &str = r#"include "common" {
  path = "${dirname(find_in_parent_folders("root.hcl"))}/common/db.hcl"
}
"#;

fn source(text: &str) -> String {
    format!("terraform {{\n  source = \"{text}\"\n}}\n")
}

fn dependency(path: &str) -> String {
    format!("dependency \"it\" {{\n  config_path = \"{path}\"\n}}\n")
}

fn live() -> Estate {
    let remote = source(r#"git::https://example.invalid/app.git?ref=${trimspace(file("${get_repo_root()}/VERSION"))}"#);
    repository(&[
        ("root.hcl", ROOT),
        ("VERSION", "v1"),
        ("common/db.hcl", &source("${get_repo_root()}/modules//db")),
        ("envs/prod/stage.hcl", "locals {\n  sizes = yamldecode(file(\"../../sizes.yaml\"))\n}\n"),
        ("envs/test/stage.hcl", ""),
        ("envs/prod/net/terragrunt.hcl", &format!("{INCLUDE}{}", source("../../../modules//net"))),
        ("envs/prod/db/terragrunt.hcl", &format!("{INCLUDE}{COMMON}{}", dependency("../net"))),
        ("envs/prod/app/terragrunt.hcl", &format!("{INCLUDE}{remote}{}", dependency("../db"))),
        ("envs/test/lab/terragrunt.hcl", &format!("{INCLUDE}{COMMON}")),
        ("modules/net/main.tf", ""),
        ("modules/db/main.tf", &call("../tags")),
        ("modules/tags/main.tf", ""),
    ])
}

#[test]
fn an_edit_reaches_a_unit_through_its_module_its_includes_and_its_dependencies() {
    let estate = live();
    for (file, reached) in [
        ("root.hcl", &["app", "db", "lab", "net"][..]),
        ("envs/test/stage.hcl", &["lab"]),
        ("envs/test/root.hcl", &["lab"]),
        ("sizes.yaml", &["app", "db", "net"]),
        ("common/db.hcl", &["app", "db", "lab"]),
        ("modules/tags/main.tf", &["app", "db", "lab"]),
        ("modules/net/main.tf", &["app", "db", "net"]),
        ("envs/prod/app/terragrunt.hcl", &["app"]),
        ("VERSION", &["app"]),
        ("common/other.hcl", &[]),
        ("modules/other/main.tf", &[]),
    ] {
        assert_eq!(estate.reached_by_edit_of(file), reached, "{file}");
    }
    assert_eq!(estate.reached_by("git rm -q envs/test/stage.hcl"), ["lab"]);
    assert_eq!(estate.reached_by("git rm -q common/db.hcl"), ["app", "db", "lab"]);
    estate.after("git rm -rq envs/prod/net", &[]).says("prod/app: it depends on envs/prod/net");
    assert_eq!(estate.planned(), ["app", "db"]);
}

#[test]
fn units_that_depend_on_each_other_come_to_an_end() {
    let estate = repository(&[
        ("envs/a/terragrunt.hcl", &dependency("../b/terragrunt.hcl")),
        ("envs/b/terragrunt.hcl", "dependencies {\n  paths = [\"../a\"]\n}\n"),
    ]);
    assert_eq!(estate.reached_by_edit_of("notes.txt"), NONE);
    assert_eq!(estate.reached_by_edit_of("envs/a/main.tf"), ["a", "b"]);
    assert_eq!(estate.reached_by_edit_of("envs/b/main.tf"), ["a", "b"]);
}

#[test]
fn a_unit_that_only_terragrunt_can_work_out_is_planned() {
    for unit in [
        source("${get_env(\"MODULES\")}//db"),
        dependency("../${get_env(\"STAGE\")}"),
        "include {\n  path = \"../${get_env(\"STAGE\")}.hcl\"\n}\n".to_owned(),
        "inputs = read_terragrunt_config(\"../${get_env(\"STAGE\")}.hcl\").inputs\n".to_owned(),
        "inputs = { x = run_cmd(\"make\", \"x\") }\n".to_owned(),
        "terraform {\n  before_hook \"it\" {\n    execute = [\"make\"]\n  }\n}\n".to_owned(),
    ] {
        let estate = repository(&[("envs/a/terragrunt.hcl", &unit), ("envs/b/terragrunt.hcl", "")]);
        estate.after("echo > notes.txt", &[]).says("a: it cannot be ruled out");
        assert_eq!(estate.planned(), ["a"], "{unit}");
    }
}
