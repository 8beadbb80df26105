//! The `local` backend.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::Signal;
use serde_json::json;

use super::{ONE_OBJECT, REMOVE, Root, STATE, lock_id, sample};

const RECORD: &str = ".terraform.tfstate.lock.info";

#[test]
fn the_settings_and_the_workspace_choose_the_file() {
    let settings = json!({"path": "states/main.tfstate", "workspace_dir": "others"});
    let root = Root::new("").with_backend("local", &settings);
    let files = ["states/main.tfstate", "others/selected/terraform.tfstate", "others/named/terraform.tfstate"];
    for file in files {
        root.write(file, sample());
    }
    root.ours(REMOVE).exits(0);
    root.write(".terraform/environment", "selected\n");
    root.ours(REMOVE).exits(0);
    let root = root.with_variable("TF_WORKSPACE", "named");
    root.ours(REMOVE).exits(0);
    for file in files {
        let backup = format!("{file}.backup");
        assert!(!root.read(file).contains("attributes_flat"));
        assert_eq!(root.read(&backup), sample());
        assert_eq!(root.path().join(backup).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    root.with_variable("TF_WORKSPACE", "../x").ours("state list").exits(1).says("the name of a workspace");
}

#[test]
fn a_run_that_changes_nothing_leaves_no_file() {
    let root = Root::new(ONE_OBJECT);
    root.ours("plan").exits(0);
    root.asking("plangate").answer("no").exits(1);
    root.asking("plangate").signal(Signal::TERM).exits(1);
    assert_eq!(root.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_lock_of_the_engines_kind_keeps_writers_out_and_lets_readers_in() {
    let root = Root::with_sample();
    let file = File::options().write(true).open(root.path().join(STATE)).unwrap();
    fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).unwrap();
    root.write(RECORD, json!({"ID": "theirs", "Who": "dana@laptop"}).to_string());
    root.ours(REMOVE).exits(1).says("locked by dana@laptop").says("lock id theirs");
    root.ours("force-unlock theirs").exits(1).says("still running");
    assert_eq!(root.addresses().len(), 5);

    let mut waiting =
        root.command(&format!("plangate {REMOVE} -lock-timeout=5m")).stdout(Stdio::null()).spawn().unwrap();
    drop(file);
    assert!(waiting.wait().unwrap().success());
    assert!(!root.has(RECORD));
}

#[test]
fn the_lock_of_a_killed_run_blocks_nobody() {
    let root = Root::new(ONE_OBJECT);
    let holder = root.asking("plangate");
    let refused = root.ours("plan").exits(1);
    holder.signal(Signal::KILL);
    root.ours("force-unlock another").exits(1).says("not the lock's id");
    root.ours(&format!("force-unlock {}", lock_id(&refused))).exits(0);
    root.ours("force-unlock another").exits(1).says("not locked");
    root.asking("plangate").signal(Signal::KILL);
    root.ours("apply -auto-approve").exits(0);
}

#[test]
fn a_state_that_was_cut_short_while_it_was_written_is_completed() {
    const NEXT: &str = ".terraform.tfstate.next";
    let root = Root::new("");
    root.write(STATE, &sample()[..1]).write(NEXT, sample());
    assert_eq!(root.addresses().len(), 5);
    root.ours(&format!("{REMOVE} -dry-run")).exits(0);
    assert_eq!(root.read(STATE), sample());
    assert!(!root.has(NEXT));

    // A write that never began does not replace what another engine has written since.
    root.write(NEXT, sample().replace("\"serial\": 7", "\"serial\": 6"));
    root.ours(&format!("{REMOVE} -dry-run")).exits(0);
    assert_eq!(root.read(STATE), sample());
}

#[test]
fn a_plan_is_not_saved_over_the_state() {
    let root = Root::new(ONE_OBJECT).with_backend("local", &json!({"path": "kept"}));
    root.ours("apply -auto-approve").exits(0);
    root.ours("plan -out=kept").exits(1).says("would overwrite");
    assert_eq!(root.addresses(), ["terraform_data.one"]);
}
