//! A script that stands in for an engine, so that running roots can be tested without one.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::drift::*;

/// Logs each call, runs the root's `on-STEP` hook if it has one, and gives the root's `answer` as its plan.
const ENGINE: &str = r#"#!/bin/sh
echo "${PWD##*/} $* ${TF_WORKSPACE:+workspace=$TF_WORKSPACE}" >> "$HOME/calls"
[ "$1" = run ] && shift 2
for last; do :; done
[ -f "on-$1" ] && . "./on-$1"
case $1 in
  init) mkdir -p .terraform ;;
  workspace) printf '* default\n  blue\n' ;;
  plan) cat answer > "${last#-out=}" ;;
  find) echo "[]" ;;
  show) cat "$last" ;;
esac
"#;

pub struct Estate(pub Folder);

impl Estate {
    /// With `terraform`, `tofu` and `terragrunt` on its PATH.
    pub fn new() -> Self {
        let folder = Folder::new();
        for name in ["terraform", "tofu", "terragrunt"] {
            script(&folder, &format!(".bin/{name}"), &ENGINE.replace("${PWD##*/}", &format!("${{PWD##*/}} {name}")));
        }
        folder.write(".tmp/.keep", "").write("calls", "");
        Self(folder)
    }

    pub fn root(&self, name: &str, plan: &Value) -> &Self {
        self.0.write(&format!("{name}/main.tf"), "").write(&format!("{name}/answer"), plan.to_string());
        self
    }

    /// Adds a root whose `step` first runs these shell commands.
    pub fn hooked(&self, name: &str, step: &str, commands: &str) -> &Self {
        self.root(name, &plan(&[])).0.write(&format!("{name}/on-{step}"), commands);
        self
    }

    pub fn plangate(&self) -> Command {
        let mut command = self.0.plangate();
        let path = format!("{}/.bin:{}", self.0.path().display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("TMPDIR", self.0.path().join(".tmp"));
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.plangate();
        command.args(["drift", "--json", "--run"]).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&self.command(arguments).output().unwrap())
    }

    /// Each call so far, as "root program step".
    pub fn steps(&self) -> Vec<String> {
        self.0.read("calls").lines().map(|call| call.split(' ').take(3).collect::<Vec<_>>().join(" ")).collect()
    }

    pub fn has_temporary_files(&self) -> bool {
        self.0.path().join(".tmp").read_dir().unwrap().count() > 1
    }
}

/// Written by another process: a file that this one had open for writing may be "busy" when a test runs it.
pub fn script(folder: &Folder, name: &str, text: &str) {
    folder.write(&format!("{name}.txt"), text).tool("cp", &[&format!("{name}.txt"), name]);
    std::fs::set_permissions(folder.path().join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// Waits for something that is about to happen.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let nap = |_: &u32| std::thread::sleep(std::time::Duration::from_millis(50));
    assert!((0..1200).inspect(nap).any(|_| holds()));
}

/// Whether the process whose id is in this file has ended. One that nobody has reaped yet has.
pub fn has_ended(folder: &Folder, pid_file: &str) -> bool {
    let pid = folder.read(pid_file).trim().parse().unwrap();
    let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    is_zombie || rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_err()
}
