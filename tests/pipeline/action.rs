//! Runs the scripts of `action.yml` as a runner would, against the GitHub stand-in.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use crate::posting::Job;
use crate::scripts::{blocks_under, path_with_plangate};
use crate::stand_in::{Fault, Kind, TOKEN, answer};
use crate::support::{Run, create, delete, plan, repository};

/// Runs every step with these inputs on `plan`, and returns the last step's run and the action's outputs.
///
/// What the runner takes from the event is given under the name of its `GATE_` variable.
fn run_action(job: &Job, plan: &Value, given: &[(&str, &str)]) -> (Run, HashMap<String, String>) {
    let action = fs::read_to_string(repository("action.yml")).unwrap();
    let usual =
        [("plan", "my plan.json"), ("fail-on", "block"), ("comment", "true"), ("key", "review"), ("token", TOKEN)];
    let inputs: HashMap<_, _> = usual.iter().chain(given).copied().collect();
    job.folder.write("my plan.json", plan.to_string()).write("temp/outputs", "").write("temp/summary", "");
    let temp = job.folder.path().join("temp");
    let step = |script: &String| {
        let mut bash = job.with_variables(job.folder.program("bash"));
        bash.env_remove("GITHUB_TOKEN").env("PATH", path_with_plangate()).env("RUNNER_TEMP", &temp);
        bash.env("GITHUB_OUTPUT", temp.join("outputs")).env("GITHUB_STEP_SUMMARY", temp.join("summary"));
        for (variable, input) in expressions(&blocks_under("env:", &action).concat(), "inputs.") {
            assert!(action.contains(&format!("\n  {input}:\n")), "the action has no input {input}");
            bash.env(variable, inputs.get(input.as_str()).unwrap_or(&""));
        }
        bash.envs(given.iter().copied().filter(|(name, _)| name.starts_with("GATE_")));
        Run::of(&bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).output().unwrap())
    };
    let [install, gate] = &blocks_under("run:", &action)[..] else { panic!("not two scripts") };
    step(install).exits(0);
    let run = step(gate).never_says(TOKEN);
    let written = job.folder.read("temp/outputs");
    let written: HashMap<_, _> = written.lines().filter_map(|line| line.split_once('=')).collect();
    let declared = expressions(&action, "steps.gate.outputs.").into_iter();
    (run, declared.map(|(_, name)| (name.clone(), written.get(name.as_str()).unwrap_or(&"").to_string())).collect())
}

/// The key and the name of each line such as `key: ${{ context.name }}`.
fn expressions(yaml: &str, context: &str) -> Vec<(String, String)> {
    let pairs = yaml.lines().filter_map(|line| line.trim().strip_suffix(" }}")?.split_once(": ${{ "));
    pairs.filter_map(|(key, value)| Some((key.to_owned(), value.strip_prefix(context)?.to_owned()))).collect()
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
    let pull_request = [target, ("GATE_TARGET_BRANCH", "trunk"), ("GATE_HEAD", &head)];
    run_action(&job, &blocked(), &pull_request).0.exits(3);
    run_action(&job, &blocked(), &[target, ("GATE_TARGET_BRANCH", "refs/heads/trunk")]).0.exits(3);
    run_action(&job, &blocked(), &[target, ("GATE_TARGET_BRANCH", "missing")]).0.exits(128);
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
