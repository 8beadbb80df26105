//! Applies that race, are interrupted or are killed.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStderr, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::engine::project::{Project, file, with};
use crate::support::Run;

struct Running {
    child: Child,
    progress: Lines<BufReader<ChildStderr>>,
}

impl Running {
    fn start(project: &Project, arguments: &[&str]) -> Self {
        let mut command = project.plangate();
        let mut child =
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        Self { progress: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    /// An apply that waits for its confirmation, and so holds the lock.
    fn asking(project: &Project) -> Self {
        let mut running = Self::start(project, &["apply"]);
        assert!(running.progress.any(|line| line.unwrap().contains("Only `yes`")));
        running
    }

    fn signal(mut self, signal: Signal) -> (Option<i32>, String) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        let said = self.progress.map_while(Result::ok).collect();
        (self.child.wait().unwrap().code(), said)
    }
}

fn files(count: usize, folder: &str, create_first: bool) -> Value {
    let more = json!({"count": count, "lifecycle": {"create_before_destroy": create_first}});
    json!([with(file("f", &format!("{folder}/${{count.index}}"), "x"), more)])
}

/// Asserts that the files on disk are exactly those in the state, as the next plan finds it.
#[track_caller]
fn assert_owns_everything(project: &Project) {
    let plan = project.plan(&["-refresh=false"]);
    let objects = plan["prior_state"]["values"]["root_module"]["resources"].as_array().into_iter().flatten();
    let mut owned: Vec<&str> = objects.map(|object| object["values"]["path"].as_str().unwrap()).collect();
    let mut on_disk: Vec<String> =
        project.tree().into_iter().filter(|path| project.path().join(path).is_file()).collect();
    owned.sort_unstable();
    on_disk.sort_unstable();
    assert_eq!(owned, on_disk);
}

#[test]
fn a_kill_at_any_point_loses_and_orphans_nothing() {
    const COUNT: usize = 30;
    let (mut seed, mut recoveries) = (1_usize, 0);
    for round in 0..8 {
        let project = Project::new(json!([]));
        for config in [files(COUNT, "a/deep", round % 2 == 0), files(COUNT, "b", round % 2 == 0), json!([])] {
            let mut running = Running::start(project.configure(config), &["apply", "-auto-approve"]);
            seed = (seed * 75 + 74) % 65537;
            running.progress.nth(seed % (2 * COUNT));
            running.signal(Signal::KILL);
            recoveries += usize::from(project.path().join("state.journal").exists());
            assert_owns_everything(&project);
            project.apply().exits(0);
            project.is_settled();
        }
        assert_eq!(project.tree(), [""; 0]);
    }
    assert!(recoveries > 0, "no kill came before the apply's end");
}

#[test]
fn an_interrupt_finishes_the_running_steps_and_saves() {
    for signal in [Signal::INT, Signal::TERM] {
        // More progress than a pipe holds, so the apply cannot end before the signal.
        let project = Project::new(files(3000, "a", false));
        let mut running = Running::start(&project, &["apply", "-auto-approve"]);
        running.progress.next();
        let (code, said) = running.signal(signal);
        assert!(code == Some(1) && said.contains("interrupted") && said.contains("plan again"), "{said}");
        let made = project.state()["resources"].as_object().unwrap().len();
        assert!((1..3000).contains(&made));
        assert_eq!(project.tree().len(), made + 1);
    }
}

#[test]
fn of_two_racing_applies_one_does_the_work() {
    let project = Project::new(files(50, "a", false));
    let mut command = project.plangate();
    command.args(["apply", "-auto-approve", "-lock-timeout=5m"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let racers = [command.spawn().unwrap(), command.spawn().unwrap()];
    let runs = racers.map(|child| Run::of(&child.wait_with_output().unwrap()).exits(0));
    assert_eq!(runs.iter().filter(|run| run.stdout.contains("50 added")).count(), 1);
    assert_eq!(project.state()["serial"], 1);
    assert_owns_everything(&project);
}

#[test]
fn a_living_holder_is_named_and_cannot_be_forced() {
    let project = Project::new(files(1, "a", false));
    let mut holder = Running::asking(&project);
    let lock: Value = serde_json::from_str(&project.read("state.lock")).unwrap();
    let id = lock["id"].as_str().unwrap();
    project.apply().exits(1).says(&format!("locked by pid {}", holder.child.id())).says(id);
    project.run(&["plan", "-lock-timeout=50ms"]).exits(1).says("locked");
    project.run(&["plan", "-lock=false"]).exits(0);
    project.run(&["force-unlock", id]).exits(1).says("still running");
    holder.child.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    assert!(holder.child.wait().unwrap().success());
    assert_eq!(project.tree(), ["a", "a/0"]);
}

#[test]
fn a_killed_holder_blocks_nobody() {
    let project = Project::new(files(1, "a", false));
    Running::asking(&project).signal(Signal::KILL);
    let lock: Value = serde_json::from_str(&project.read("state.lock")).unwrap();
    project.run(&["force-unlock", "other"]).exits(1).says("not the lock's id");
    project.run(&["force-unlock", lock["id"].as_str().unwrap()]).exits(0);
    Running::asking(&project).signal(Signal::KILL);
    project.apply().exits(0);
}
