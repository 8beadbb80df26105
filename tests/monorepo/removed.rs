//! Roots that the edit takes away.

use crate::monorepo::*;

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
