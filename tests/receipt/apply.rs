//! `apply --receipt` and saved plans, with the built-in engine and with a script that stands in for Terraform.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::receipt::{Desk, saved_plan, small_plan};

const APPLY: &str = "apply tfplan --receipt receipt.json --engine ./engine";

/// A reviewed saved plan, and an engine that runs `on_apply` with the plan's path in `$plan`.
fn reviewed(on_apply: &str) -> Desk {
    let desk = Desk::with_key();
    let script = format!("#!/bin/sh\nfor plan; do :; done\n[ \"$1\" = show ] && exec cat shown.json\n{on_apply}\n");
    desk.folder.write("script", script).write("shown.json", small_plan(1).to_string());
    // Copied by another process: a file that this one has had open for writing may be busy in a sibling's fork.
    desk.folder.tool("cp", &["script", "engine"]);
    fs::set_permissions(desk.folder.path().join("engine"), fs::Permissions::from_mode(0o755)).unwrap();
    desk.folder.write("tfplan", saved_plan("first", 4, 0));
    desk.run("check tfplan --receipt receipt.json --engine ./engine").exits(0);
    desk
}

#[test]
fn the_engine_gets_a_private_copy_of_the_verified_bytes() {
    let desk = reviewed(r#"echo swapped > tfplan; cp "$plan" applied; ls -l "$plan"; echo "$plan" > path; echo "$@""#);
    let run = desk.run(&format!("{APPLY} -lock-timeout=2s -no-color")).exits(0);
    run.says("VERIFIED").says("-rw-------").says("apply -input=false -lock-timeout=2000ms -no-color");
    assert_eq!(fs::read(desk.folder.path().join("applied")).unwrap(), saved_plan("first", 4, 0));
    assert!(!Path::new(desk.folder.read("path").trim()).exists());
}

#[test]
fn what_does_not_verify_is_not_applied() {
    let desk = reviewed("echo engine ran");
    let record = &desk.receipt()["plans"][0];
    assert_eq!((&record["lineage"], &record["serial"]), (&json!("first"), &json!(4)));
    let replanned = format!("{APPLY} --replanned");
    desk.folder.write("tfplan", saved_plan("first", 5, 0));
    desk.run(APPLY).exits(3).says("Nothing was applied").never_says("engine ran");
    desk.run(&replanned).exits(0).says("engine ran");
    desk.folder.write("shown.json", small_plan(2).to_string());
    desk.run(&replanned).exits(3).never_says("engine ran");
    desk.folder.write("shown.json", "{");
    desk.run(&replanned).exits(1).says("cut off").never_says("engine ran");
    desk.folder.write("shown.json", small_plan(1).to_string()).write("tfplan", saved_plan("second", 4, 0));
    desk.run(&replanned).exits(3).says("another lineage").never_says("engine ran");
    desk.run("verify shown.json --receipt receipt.json").exits(3).says("two files");
    desk.run("apply shown.json --receipt receipt.json").exits(1).says("cannot be applied");
    desk.run("apply --receipt receipt.json -auto-approve").exits(1).says("needs the saved plan");
    desk.run("apply tfplan --replanned").exits(1).says("--receipt");
}

#[test]
fn the_engines_failure_is_passed_on() {
    let run = reviewed("echo no such luck >&2; exit 2").run(APPLY).exits(1).says("`engine apply` failed");
    assert!(run.stderr.contains("no such luck"));
}

#[test]
fn a_signal_reaches_the_engine_once() {
    let desk = reviewed(
        "trap 'echo INT' INT; trap 'echo TERM; exit 1' TERM; echo ready\n\
         n=0; while [ $n -lt 600 ]; do sleep 0.05; n=$((n+1)); done",
    );
    let mut command = desk.folder.plangate();
    command.args(APPLY.split(' ')).process_group(0).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.env("PLANGATE_RECEIPT_KEY", crate::receipt::KEY).spawn().unwrap();
    let pid = Pid::from_child(&child);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "ready"));

    // As a terminal sends Ctrl-C. While plangate is stopped, only a signal that bypassed it could arrive.
    kill_process(pid, Signal::STOP).unwrap();
    kill_process_group(pid, Signal::INT).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    kill_process(pid, Signal::CONT).unwrap();
    assert_eq!(lines.next().unwrap(), "INT");
    std::thread::sleep(std::time::Duration::from_millis(300));
    kill_process(pid, Signal::TERM).unwrap();
    assert_eq!(lines.collect::<Vec<_>>(), ["TERM"]);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_zip_past_the_limits_never_reaches_the_engine() {
    let desk = reviewed("");
    let check = "check tfplan --engine ./engine";
    desk.folder.write("tfplan", saved_plan("first", 4, 50_000));
    desk.run(check).exits(1).says("limit of 50000 files");

    let mut huge = saved_plan("first", 4, 0);
    let directory = memchr::memmem::find(&huge, b"PK\x01\x02").unwrap();
    huge[directory + 24..directory + 28].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    desk.folder.write("tfplan", huge);
    desk.run(check).exits(1).says("limit of 1024 MiB");

    desk.folder.write("tfplan", &saved_plan("first", 4, 0)[..40]);
    desk.run(&format!("{check} --receipt receipt.json")).exits(1).says("no readable `tfstate`");
}

#[test]
fn the_built_in_engine_applies_what_was_reviewed() {
    let desk = Desk::with_key();
    let configure = |content: &str| {
        let file =
            |name: &str, content: &str| json!({"type": "local_file", "name": name, "path": name, "content": content});
        desk.folder
            .write("site/main.json", json!({"resources": [file("page", content), file("other", "x")]}).to_string());
    };
    configure("one");
    desk.run("apply -chdir=site -auto-approve").exits(0);
    configure("two");
    desk.run("plan -chdir=site -out=tfplan").exits(0);
    desk.run("check site/tfplan --receipt receipt.json").exits(0).says("local_file.page");
    let state: serde_json::Value = serde_json::from_str(&desk.folder.read("site/state.json")).unwrap();
    assert_eq!(desk.receipt()["plans"][0]["lineage"], state["lineage"]);

    let apply = "apply -chdir=site tfplan --receipt receipt.json";
    desk.run("apply -chdir=site -auto-approve -target=local_file.other -replace=local_file.other").exits(0);
    desk.run(apply).exits(1).says("stale");
    configure("three");
    desk.run("plan -chdir=site -out=tfplan").exits(0);
    desk.run(&format!("{apply} --replanned")).exits(3).has_row("local_file.page content different");
    assert_eq!(desk.folder.read("site/page"), "one");
    configure("two");
    desk.run("plan -chdir=site -out=tfplan").exits(0);
    desk.run(apply).exits(3);
    desk.run(&format!("{apply} --replanned")).exits(0).says("Apply complete");
    assert_eq!(desk.folder.read("site/page"), "two");
}
