//! How the engine is run.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::drift::stand_in::{Estate, eventually, has_ended};
use crate::drift::*;
use crate::support::create;

const HANG: &str = "sleep 600 & echo $! > child.new; mv child.new child; wait";

fn error_of(run: &Run, root: usize) -> String {
    run.json()["plans"][root]["error"].as_str().unwrap().to_owned()
}

#[test]
fn it_inits_once_then_plans_without_a_lock_and_leaves_nothing() {
    let estate = Estate::new();
    estate.root("a", &plan(&[])).run(&["."]).exits(0).says("[1/1] a: clean");
    estate.run(&[".", "--refresh-only", "--", "-var-file=x y"]).exits(0);
    assert_eq!(estate.steps(), ["init", "plan", "show", "plan", "show"].map(|step| format!("a terraform {step}")));
    let asked = "plan -input=false -no-color -lock=false -refresh=true -refresh-only -var-file=x y -out=";
    assert!(estate.0.read("calls").contains(asked));
    assert!(!estate.has_temporary_files());
}

#[test]
fn a_stale_folder_is_initialised_again() {
    let estate = Estate::new();
    let stale = r#"[ -f fresh ] || { echo 'Error: Module not installed. Run "terraform init".' >&2; exit 1; }"#;
    estate.hooked("a", "plan", stale).hooked("a", "init", "touch fresh").0.write("a/.terraform/old", "");
    estate.run(&["."]).exits(0);
    assert_eq!(estate.steps(), ["plan", "init", "plan", "show"].map(|step| format!("a terraform {step}")));
}

#[test]
fn the_json_decides_and_not_the_exit_status() {
    let estate = Estate::new();
    estate.hooked("a-exits-2", "plan", "trap 'exit 2' EXIT");
    estate.root("b-exits-0", &plan(&[create("a_b.c", json!({}))]));
    estate.hooked("c-swallowed", "plan", "echo 'Error: no credentials' >&2; exit 0");
    estate.hooked("d-errored", "plan", "echo 'Error: precondition' >&2").root("d-errored", &json!({"errored": true}));
    estate.hooked("e-silent", "show", "exit 0");
    let run = estate.run(&["."]).exits(1);
    assert_eq!(rows(&run.json()["plans"], &["verdict"]), ["clean", "drift", "error", "error", "error"]);
    assert_eq!(error_of(&run, 2), "`terraform plan` failed: Error: no credentials");
    assert_eq!(error_of(&run, 3), "`terraform plan` failed: Error: precondition");
    assert!(!estate.has_temporary_files());
}

#[test]
fn a_timeout_ends_the_engines_children_and_spares_the_other_roots() {
    let estate = Estate::new();
    estate.hooked("a", "plan", HANG).root("b", &plan(&[]));
    let run = estate.run(&[".", "--timeout", "3s", "--jobs", "1"]).exits(1).says("timed out after 3s");
    assert_eq!(verdicts(&run), ["a error", "b clean"]);
    eventually(|| has_ended(&estate.0, "a/child"));
    assert!(!estate.has_temporary_files());
}

#[test]
fn cancelling_stops_the_engines_and_still_reports() {
    let estate = Estate::new();
    estate.root("a", &plan(&[])).hooked("b", "plan", HANG).root("c", &plan(&[]));
    let running = estate.command(&[".", "-j", "1"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| estate.0.path().join("b/child").exists());
    kill_process(Pid::from_child(&running), Signal::TERM).unwrap();
    let run = Run::of(&running.wait_with_output().unwrap()).exits(1).says("cancelled");
    assert_eq!(verdicts(&run), ["a clean", "b error", "c error"]);
    eventually(|| has_ended(&estate.0, "b/child"));
    assert!(!estate.has_temporary_files() && !estate.steps().contains(&"c terraform init".into()));
}

#[test]
fn plans_run_side_by_side_but_inits_that_share_a_cache_do_not() {
    let estate = Estate::new();
    for (name, other) in [("a", "b"), ("b", "a")] {
        estate.hooked(name, "init", "mkdir ../busy || exit 1; sleep 0.3; rmdir ../busy");
        estate.hooked(name, "plan", &format!("touch started; until [ -f ../{other}/started ]; do sleep 0.1; done"));
    }
    estate.0.write(".terraformrc", "plugin_cache_dir = \"cache\"");
    estate.run(&[".", "--jobs", "2", "--timeout", "60"]).exits(0);
}

#[test]
fn a_workspace_is_selected_only_once_it_is_known_to_exist() {
    let estate = Estate::new();
    estate.root("a", &plan(&[])).run(&[".", "--workspace", "green"]).exits(1).says("no workspace `green`");
    assert!(!estate.0.read("calls").contains("green"));
    estate.run(&[".", "--workspace", "blue"]).exits(0);
    assert!(estate.0.read("calls").lines().any(|call| call.contains(" plan ") && call.ends_with("workspace=blue")));
}

#[test]
fn an_error_is_shown_without_secrets_or_log_commands() {
    let log = r#"Error: Invalid value

  on main.tf line 2, in provider "a":
   2:   key = "canary-1"
    ├────────────────
    │ var.x is "canary-2"

Rejected canary-3 and (canary-4) at https://user:canary-5@example.invalid/x with token=canary-6&a=b,
{"client_secret": "canary-7"} and canary-8.
::error::injected
##[error]too"#;
    let estate = Estate::new();
    let errored = json!({"errored": true, "variables": {"db_password": {"value": "canary-8"}}});
    estate.hooked("a", "plan", "cat log >&2").root("a", &errored).0.write("a/log", log);
    let mut command = estate.command(&[".", "--", "-var", "api_token=canary-4"]);
    let run = Run::of(&command.env("CLOUD_SECRET_KEY", "canary-3").output().unwrap()).exits(1);
    run.says("Error: Invalid value on main.tf line 2")
        .says("&a=b")
        .never_says("canary")
        .never_says("::")
        .never_says("##[");
}

#[test]
fn the_engine_is_told_from_the_files_unless_it_is_given() {
    let estate = Estate::new();
    for name in ["a", "b", "c", "d"] {
        estate.root(name, &plan(&[]));
    }
    estate.0.write("b/x.tofu", "").write("c/.terraform.lock.hcl", "provider \"registry.opentofu.org/a/b\" {}");
    estate.0.write("d/terragrunt.hcl", "");
    let programs = |arguments: &[&str]| {
        estate.0.write("calls", "");
        estate.run(&[&[".", "-j", "1"], arguments].concat()).exits(0);
        let mut steps = estate.steps();
        steps.retain(|step| step.ends_with("show") || step.ends_with("run"));
        steps.sort();
        steps.dedup();
        steps
    };
    assert_eq!(programs(&[]), ["a terraform show", "b tofu show", "c tofu show", "d terragrunt run"]);
    assert_eq!(programs(&["--engine", ".bin/tofu"])[0], "a tofu show");
}

#[test]
fn the_built_in_engine_needs_no_program_and_writes_nothing() {
    let folder = Folder::new();
    let file = json!({"type": "local_file", "name": "a", "path": "a.txt", "content": "hello"});
    folder.write("site/main.json", json!({"resources": [file]}).to_string());
    let check = || folder.run(&["drift", "--run", ".", "--json"]);
    assert_eq!(items(&check().exits(2)), ["unapplied local_file.a"]);
    assert_eq!(folder.path().join("site").read_dir().unwrap().count(), 1);
    folder.run(&["-chdir=site", "apply", "-auto-approve"]).exits(0);
    check().exits(0);
    folder.write("site/a.txt", "edited");
    assert_eq!(items(&check().exits(2)), ["changed local_file.a"]);
}

#[test]
fn wrong_arguments_are_refused_before_anything_runs() {
    let estate = Estate::new();
    estate.root("a", &plan(&[]));
    let cases: [(&[&str], &str); 8] = [
        (&[".", "--", "-refresh=false"], "no drift can be seen"),
        (&[".", "--", "-out", "x"], "leaves no files"),
        (&[".", "--engine", "nothing"], "cannot find the engine"),
        (&[".", "--shard", "5/4"], "such as 2/4"),
        (&[".", "--timeout", "0"], "above zero"),
        (&[".", "--jobs", "0"], "--jobs"),
        (&["a/main.tf"], "not a folder"),
        (&["missing"], "cannot search missing"),
    ];
    for (arguments, why) in cases {
        estate.run(arguments).exits(1).says(why);
    }
    let mut command = estate.root("b", &plan(&[])).command(&["."]);
    Run::of(&command.env("TF_DATA_DIR", estate.0.path()).output().unwrap()).exits(1).says("TF_DATA_DIR");
    assert_eq!(estate.steps(), NONE);
}

#[test]
fn variables_go_to_every_step_that_needs_them() {
    let needs_them = r#"case "$*" in *"-var key=1 -var-file=prod.tfvars"*) ;; *) exit 1 ;; esac"#;
    let refuses_them = r#"case "$*" in *-var*) exit 1 ;; esac"#;
    let estate = Estate::new();
    for step in ["init", "workspace", "show"] {
        estate.hooked("new", step, needs_them);
    }
    estate.hooked("old", "init", r#"case "$*" in *-parallelism*) exit 1 ;; esac"#).hooked("old", "show", refuses_them);
    let arguments = [".", "--workspace", "blue", "--", "-var", "key=1", "-parallelism=2", "-var-file=prod.tfvars"];
    assert_eq!(verdicts(&estate.run(&arguments)), ["new clean", "old clean"]);
}
