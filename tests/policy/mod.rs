//! The policy as its authors use it: mistakes, merging, conditions and `policy test`.

mod catalogue;
mod chdir;
mod conditions;
mod formats;
mod git_ref;
mod later_rules;
mod layers;
mod mistakes;
mod policy_test;
#[cfg(feature = "rego")]
mod rego;

use crate::support::{Folder, delete, plan};
use serde_json::{Value, json};

pub fn with_policy(policy: &str) -> Folder {
    let folder = Folder::new();
    folder.write("plangate.toml", policy);
    folder
}

/// A plan that the default policy blocks with `stateful-delete` on `aws_db_instance.main`.
pub fn database_deleted() -> Value {
    plan(&[delete("aws_db_instance.main", json!({"id": "db-1"}))])
}

/// A policy that gives `stateful-delete` this level.
fn deletes_are(level: &str) -> String {
    format!("[rules]\nstateful-delete = \"{level}\"\n")
}

/// The verdict on [`database_deleted`] when `check` runs in `dir`.
#[track_caller]
fn verdict_in(folder: &Folder, dir: &str, arguments: &[&str]) -> String {
    check_in(folder, dir, arguments).json()["verdict"].as_str().unwrap().to_owned()
}

fn check_in(folder: &Folder, dir: &str, arguments: &[&str]) -> crate::support::Run {
    folder.write(&format!("{dir}/plan.json"), database_deleted().to_string());
    let mut command = folder.plangate();
    command.current_dir(folder.path().join(dir)).args(["check", "plan.json", "--format", "json"]).args(arguments);
    crate::support::Run::of(&command.output().unwrap())
}

#[cfg(not(feature = "rego"))]
#[test]
fn a_build_without_rego_refuses_a_policy_that_has_some() {
    let folder = with_policy("[[rego]]\npath = 'policy'\n");
    folder.write("policy/main.rego", "package main\n");
    folder.check(&database_deleted(), &[]).exits(1).says("built without its `rego` feature");
}
