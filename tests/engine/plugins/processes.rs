//! How providers start, stop and end.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{Root, object};
use crate::support::Run;
use crate::support::fake_provider::install_program;

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never came to pass that {what}");
}

impl Root {
    /// An apply that is in the middle of creating a slow object, in a process group of its own as in a terminal.
    pub(super) fn apply_slowly(&self) -> Child {
        let mut command = self.plangate();
        command.args(["apply", "-auto-approve"]).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let child = command.spawn().unwrap();
        wait_until("the create began", || !self.calls(&["create"]).is_empty());
        child
    }

    /// Whether any provider that was started here is still running. One that only waits to be reaped is not.
    fn has_running_provider(&self) -> bool {
        let is_running = |line: &String| {
            let id = line.trim_start_matches("start ");
            match fs::read_to_string(format!("/proc/{id}/stat")) {
                Ok(status) => !status.contains(") Z "),
                Err(_) => rustix::process::test_kill_process(Pid::from_raw(id.parse().unwrap()).unwrap()).is_ok(),
            }
        };
        let started = self.calls(&["start"]);
        assert!(!started.is_empty());
        started.iter().any(is_running)
    }
}

#[test]
fn each_configuration_has_one_process_which_is_told_to_end() {
    let aliased = "provider \"fake\" {\nalias = \"south\"\nregion = \"south\"\n}\n";
    let root = Root::new(&[aliased, &object("a", "count = 25"), &object("b", "provider = fake.south")].concat());
    root.run(&["plan"]).exits(0).says("26 to add");
    assert_eq!(root.calls(&["start"]).len(), 2);
    assert_eq!(root.calls(&["Shutdown"]).len(), 2);
    assert!(!root.has_running_provider());
}

#[test]
fn a_provider_that_will_not_end_is_killed_and_no_socket_is_left_however_long_the_temporary_path() {
    let root = Root::with_object("");
    for name in ["t".to_owned(), "t".repeat(120)] {
        let temporary = root.path().join(name);
        fs::create_dir(&temporary).unwrap();
        let mut command = root.plangate();
        command.arg("plan").env("FAKE_IGNORES_SHUTDOWN", "1").env("TMPDIR", &temporary);
        Run::of(&command.output().unwrap()).exits(0);
        assert!(!root.has_running_provider());
        assert_eq!(temporary.read_dir().unwrap().count(), 0);
    }
}

#[test]
fn no_provider_outlives_a_kill_and_the_next_run_names_the_create() {
    let root = Root::with_object("fault = \"slow\"");
    let mut apply = root.apply_slowly();
    assert!(root.has_running_provider());
    kill_process(Pid::from_child(&apply), Signal::KILL).unwrap();
    apply.wait().unwrap();
    wait_until("the provider ended", || !root.has_running_provider());
    let plan = root.run(&["plan"]).exits(0);
    assert!(plan.stderr.contains("fake_object.a"), "{}", plan.all());
}

#[test]
fn ctrl_c_reaches_the_provider_only_as_a_request_to_stop_and_its_answer_is_saved() {
    let root = Root::new(&(object("a", "fault = \"slow\"") + &object("b", "value = fake_object.a.id")));
    let apply = root.apply_slowly();
    kill_process_group(Pid::from_child(&apply), Signal::INT).unwrap();
    Run::of(&apply.wait_with_output().unwrap()).exits(1).says("Stopped: It was not ready yet.");
    assert_eq!(root.calls(&["create", "Stop"]), ["create a", "Stop"]);
    assert_eq!(root.stored()["status"], "tainted");
    assert!(!root.has_running_provider());
}

#[test]
fn a_second_ctrl_c_ends_a_provider_that_does_not_stop() {
    let root = Root::with_object("fault = \"stuck\"");
    let mut apply = root.apply_slowly();
    kill_process_group(Pid::from_child(&apply), Signal::INT).unwrap();
    wait_until("it was asked to stop", || !root.calls(&["Stop"]).is_empty());
    kill_process_group(Pid::from_child(&apply), Signal::INT).unwrap();
    assert_eq!(apply.wait().unwrap().code(), Some(1));
    wait_until("the provider ended", || !root.has_running_provider());
}

#[test]
fn a_program_that_is_no_working_provider_is_explained() {
    let root = Root::with_object("");
    for (script, why) in [
        ("echo 'missing library' >&2; exit 7", "exit status: 7: missing library"),
        ("echo 'usage: tool'; sleep 600", "not a provider's handshake"),
        ("echo '1|4|unix|socket|netrpc|'; sleep 600", "neither protocol 5 nor 6"),
        ("echo \"1|6|unix|$PLUGIN_UNIX_SOCKET_DIR/none|grpc|\"", "No such file"),
    ] {
        install_program(root.path(), &format!("#!/bin/sh\n{script}\n"));
        root.run(&["plan"]).exits(1).says("cannot start the provider").says(why);
    }
}
