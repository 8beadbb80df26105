//! Runs the scripts of `action.yml` as a runner would, against the GitHub stand-in.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::forge::posting::Job;
use crate::forge::stand_in::{Fault, Kind, TOKEN, answer};
use crate::pipeline::runner::Runner;
use crate::support::{Run, create, delete, plan};

const TARGET_BRANCH: &str = "github.event.pull_request.base.ref";

/// Runs the action on `plan`, and returns what it printed and its outputs. A name with a dot is no input, but the event's.
pub fn run_action(job: &Job, plan: &Value, given: &[(&str, &str)]) -> (Run, HashMap<String, String>) {
    job.folder.write("my plan.json", plan.to_string());
    let usual = [("plan", "my plan.json"), ("policy-ref", ""), ("comment", "true"), ("token", TOKEN)];
    let mut runner = Runner::new(&job.folder, |bash| {
        let mut bash = job.with_variables(bash);
        bash.env_remove("GITHUB_TOKEN");
        bash
    });
    for (name, value) in usual.iter().chain(given) {
        runner.set(&if name.contains('.') { (*name).to_owned() } else { format!("inputs.{name}") }, value);
    }
    let (run, outputs) = runner.action();
    (run.never_says(TOKEN), outputs)
}

fn blocked() -> Value {
    plan(&[delete("aws_db_instance.main", json!({}))])
}

#[test]
#[ignore = "needs bash"]
fn a_block_fails_the_step_after_commenting_annotating_and_setting_outputs() {
    let job = Job::on(Kind::Github);
    let (run, outputs) = run_action(&job, &blocked(), &[]);
    run.exits(3).says("\n::error ");
    assert!(outputs.values().all(|value| !value.is_empty()), "{outputs:?}");
    assert_eq!(["verdict", "has-changes", "delete", "create"].map(|name| &outputs[name]), ["block", "true", "1", "0"]);
    assert!(job.server.bodies()[0].contains("aws_db_instance.main"));
    assert!(job.folder.read("temp/summary").contains("aws_db_instance.main"));

    let (run, outputs) = run_action(&job, &plan(&[]), &[]);
    run.exits(0);
    assert_eq!([&outputs["verdict"], &outputs["has-changes"]], ["pass", "false"]);
    assert_eq!(job.server.bodies().len(), 1);
}

#[test]
#[ignore = "needs bash"]
fn a_comment_that_cannot_be_posted_does_not_change_the_outcome() {
    let job = Job::on(Kind::Github);
    job.opened_from("someone/infra");
    for (plan, exit) in [(plan(&[create("aws_sns_topic.news", json!({}))]), 0), (blocked(), 3)] {
        job.server.fail("POST", Fault::Refuse(answer(403, json!({}))));
        run_action(&job, &plan, &[]).0.exits(exit).says("from a fork").says("::warning ");
    }
}

#[test]
#[ignore = "needs bash"]
fn a_pull_request_cannot_loosen_its_own_gate_even_in_a_shallow_clone() {
    let job = Job::on(Kind::Github);
    let origin = crate::support::Folder::new();
    origin.write("plangate.toml", "version = 1\n").commit();
    let base = origin.tool("git", &["rev-parse", "HEAD"]).stdout;
    job.folder.write("plangate.toml", "[rules]\nstateful-delete = \"off\"\n").commit();
    job.folder.tool("git", &["remote", "add", "origin", origin.path().to_str().unwrap()]);
    run_action(&job, &blocked(), &[]).0.exits(0);
    run_action(&job, &blocked(), &[("policy-ref", base.trim())]).0.exits(3);
}

#[test]
#[ignore = "needs bash"]
fn by_default_the_policy_is_the_target_branchs_whatever_is_checked_out() {
    let lax = "[rules]\nstateful-delete = \"off\"\n";
    let origin = crate::support::Folder::new();
    origin.write("plangate.toml", lax).commit();
    origin.tool("git", &["branch", "-M", "trunk"]);
    origin.tool("git", &["branch", "old"]);
    origin.write("plangate.toml", "version = 1\n").commit();

    let job = Job::on(Kind::Github);
    let git = |arguments: &[&str]| job.folder.tool("git", arguments).stdout.trim().to_owned();
    git(&["init", "--quiet"]);
    git(&["remote", "add", "origin", origin.path().to_str().unwrap()]);
    git(&["fetch", "--quiet", "origin"]);
    git(&["checkout", "--quiet", "--detach", "origin/old"]);
    let head = git(&["rev-parse", "HEAD"]);
    let target = ("policy-ref", ":target");
    let pull_request = [target, (TARGET_BRANCH, "trunk"), ("github.event.pull_request.head.sha", &head)];
    run_action(&job, &blocked(), &pull_request).0.exits(3);
    run_action(&job, &blocked(), &[target, (TARGET_BRANCH, "refs/heads/trunk")]).0.exits(3);
    run_action(&job, &blocked(), &[target, (TARGET_BRANCH, "missing")]).0.exits(128);
    // A push has no target branch, and its checkout is trusted.
    run_action(&job, &blocked(), &[target]).0.exits(0);

    let identity = ["-c", "user.name=forge", "-c", "user.email=forge@localhost"];
    let merge = ["commit-tree", "-m", "merge", "-p", "origin/trunk", "-p", "HEAD", "HEAD^{tree}"];
    let merged = git(&[&identity[..], &merge[..]].concat());
    git(&["checkout", "--quiet", &merged]);
    git(&["remote", "remove", "origin"]);
    run_action(&job, &blocked(), &pull_request).0.exits(3);
}

#[test]
#[ignore = "needs bash"]
fn inputs_reach_plangate_as_they_were_typed() {
    let job = Job::on(Kind::Github);
    let given = [("arguments", "--name=a b $(pwd) *\n\n--details\n"), ("fail-on", "never"), ("comment", "false")];
    run_action(&job, &blocked(), &given).0.exits(0).says("a b $(pwd) *");
    assert!(job.server.state().requests.is_empty());
}

#[test]
#[ignore = "needs bash"]
fn what_could_not_be_reviewed_is_an_error() {
    let job = Job::on(Kind::Github);
    for (plan, arguments) in [(json!({}), ""), (blocked(), "--no-such-flag")] {
        let (run, outputs) = run_action(&job, &plan, &[("arguments", arguments)]);
        run.exits(1);
        assert_eq!(outputs["verdict"], "error");
    }
}
