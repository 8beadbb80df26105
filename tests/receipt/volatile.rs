//! Values that differ in every plan: the well-known ones, and the lines that a refusal offers for the rest.

use serde_json::{Value, json};

use crate::receipt::{Desk, thing};
use crate::support::{UNKNOWN, create, delete, plan, replace};

const ARCHIVE: &str = "module.fn.null_resource.archive[0]";
const BUILD_PLAN: &str = "module.fn.local_file.archive_plan[0]";

fn rebuild(address: &str, id: &str, zip: &str, now: &str) -> Value {
    let before = json!({"id": id, "triggers": {"filename": "builds/a.zip", "timestamp": "1"}});
    replace(address, before, json!({"id": UNKNOWN, "triggers": {"filename": zip, "timestamp": now}}))
}

/// The plan of a checkout that lacks the Lambda module's `builds` folder.
fn fresh_checkout(id: &str, now: &str, content: &str) -> Value {
    let file = |content: &str, id: &str| json!({"filename": "builds/a.plan.json", "content": content, "id": id});
    let mut built = plan(&[rebuild(ARCHIVE, id, "builds/a.zip", now), create(BUILD_PLAN, file(content, UNKNOWN))]);
    built["resource_drift"] = json!([delete(BUILD_PLAN, file("zip src", "7"))]);
    built
}

#[test]
fn the_lambda_modules_rebuild_may_differ_come_or_go() {
    let desk = Desk::new();
    desk.review(&fresh_checkout("1", "2", "zip src"), "").exits(0).never_says("drift-reverted");
    desk.verify(&fresh_checkout("5", "6", "zip src"), "--replanned").exits(0).says("builds it again");
    desk.verify(&plan(&[]), "--replanned").exits(0);
    desk.verify(&fresh_checkout("1", "2", "run this"), "--replanned").exits(3);
    desk.review(&plan(&[]), "").exits(0);
    desk.verify(&fresh_checkout("1", "2", "zip src"), "--replanned").exits(0);
    desk.verify(&fresh_checkout("1", "2", "run this"), "--replanned").exits(3);
}

#[test]
fn other_code_another_command_or_a_namesake_is_no_routine_rebuild() {
    let desk = Desk::new();
    let reviewed = rebuild(ARCHIVE, "1", "builds/b.zip", "2");
    desk.replan(reviewed.clone(), rebuild(ARCHIVE, "1", "builds/b.zip", "3")).exits(0);
    desk.replan(reviewed, rebuild(ARCHIVE, "1", "builds/c.zip", "3")).exits(3);
    for address in ["null_resource.archive", "module.fn.null_resource.migrate"] {
        desk.replan(rebuild(address, "1", "builds/a.zip", "2"), rebuild(address, "1", "builds/a.zip", "3")).exits(3);
    }
    let mut other_command = fresh_checkout("1", "2", "zip src");
    let block = json!({"mode": "managed", "type": "null_resource", "name": "archive",
        "provisioners": [{"type": "local-exec", "expressions": {"command": {"constant_value": "make clean"}}}]});
    other_command["configuration"]["root_module"] = json!({"module_calls": {"fn": {"module": {"resources": [block]}}}});
    desk.review(&plan(&[]), "").exits(0);
    desk.verify(&other_command, "--replanned").exits(3);
}

#[test]
fn a_fresh_checkout_has_no_drift() {
    let desk = Desk::new();
    for (planned, exit) in [
        (fresh_checkout("1", "2", "zip src"), 0),
        (fresh_checkout("1", "2", "zip lib"), 2),
        (plan(&[rebuild(ARCHIVE, "1", "builds/b.zip", "2")]), 2),
    ] {
        desk.folder.write("plan.json", planned.to_string());
        desk.run("drift plan.json").exits(exit);
    }
}

#[test]
fn the_lines_that_a_refusal_prints_make_the_next_review_hold() {
    let desk = Desk::new();
    let built = |at: &str| {
        let containers = json!([{"image": at}]).to_string();
        thing(json!({"tags": {"ci.built*": at, "Commit": at}, "containers": containers}))
    };
    let run = desk.replan(built("1"), built("2")).exits(3).says("open a new pull request");
    let lines: Vec<_> = run.stdout.lines().skip_while(|line| line.trim() != "[[receipt.volatile]]").take(3).collect();
    desk.folder.write("plangate.toml", lines.join("\n"));
    desk.replan(built("1"), built("2")).exits(0).never_says("[[receipt.volatile]]");
}
