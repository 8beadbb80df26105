//! Roots that the edit takes away.

use crate::cli::roots::{NONE, call, names, repository, resource, skipped};
use crate::drift::stand_in::Estate;

fn estate() -> Estate {
    repository(&[
        ("envs/a/main.tf", &call("./part")),
        ("envs/a/part/main.tf", &resource("1")),
        ("envs/b/main.tf", &resource("1")),
        ("envs/modules/unused/main.tf", &resource("1")),
    ])
}

#[test]
fn a_deleted_root_is_a_finding_and_its_modules_are_not() {
    let estate = estate();
    let run = estate.after("git rm -rq envs/a envs/modules", &["--fail-on", "review"]).exits(3);
    assert_eq!(names(&run), ["a"]);
    assert_eq!(run.findings(), ["review root-removed -"]);
    assert_eq!(skipped(&run, "not-reached"), ["b"]);
    assert_eq!(estate.planned(), NONE);
    estate.after("git rm -rq envs/a", &["--policy", "strict"]).exits(3);
    assert_eq!(names(&estate.after("git rm -rq envs/a", &["--exclude", "a"]).exits(0)), ["no root reached"]);
}

#[test]
fn a_moved_root_is_planned_in_its_new_place() {
    let estate = estate();
    assert_eq!(names(&estate.after("git mv envs/b envs/c", &[]).exits(0).says("root-removed")), ["c", "b"]);
    assert_eq!(estate.planned(), ["c"]);
}

#[test]
fn the_last_root_may_go_and_a_waiver_accepts_that() {
    let waiver = "[[waivers]]\nrule = 'root-removed'\nplans = ['a']\nreason = 'It was emptied first.'\n";
    let estate = repository(&[("envs/a/main.tf", ""), ("envs/README.md", ""), ("plangate.toml", waiver)]);
    let run = estate.after("git rm -rq envs/a", &["--fail-on", "review"]).exits(0);
    assert_eq!(run.json()["plans"][0]["findings"][0]["waived"], true);
}

#[test]
fn a_unit_that_leaves_a_stack_is_a_removed_root() {
    let unit = |name: &str| format!("unit \"{name}\" {{\n  source = \"../../units/it\"\n  path = \"{name}\"\n}}\n");
    let estate = repository(&[("envs/a/main.tf", ""), ("envs/s/terragrunt.stack.hcl", &(unit("one") + &unit("two")))]);
    estate.0.write("envs/s/terragrunt.stack.hcl", unit("one"));
    assert_eq!(names(&estate.check(&["--since", "HEAD"]).says("root-removed")), ["s/.terragrunt-stack/two"]);
}

#[test]
fn a_removed_root_does_not_keep_the_others_from_being_verified() {
    let with_receipt = |plans| ["--keep-plans", plans, "--receipt", "receipt.json"];
    let moved = estate();
    moved.after("git mv envs/b envs/c", &with_receipt("kept")).exits(0).says("root-removed");
    moved.0.run(&["verify", "kept", "--receipt", "receipt.json"]).exits(0);
    moved.0.run(&["verify", "kept/c/tfplan", "--name", "b", "--receipt", "receipt.json"]).exits(3);

    let deleted = estate();
    deleted.after("git rm -rq envs/b", &with_receipt("none")).exits(0);
    deleted.0.run(&["verify", "none", "--receipt", "receipt.json"]).exits(3).says("planned no root");
}
