//! Terraform's state, its backends, their locks and the journal.

mod engines;
mod format;
mod http;
mod initialising;
mod journal;
mod local;
mod remote_state;
mod s3;
mod server;

use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Deref;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Folder, Run, repository};

const STATE: &str = "terraform.tfstate";
const ONE_OBJECT: &str = "resource \"terraform_data\" \"one\" {}\n";
/// Changes the sample state.
const REMOVE: &str = "state rm null_resource.flat";

fn sample() -> String {
    std::fs::read_to_string(repository("tests/formats/terraform-state-v4.json")).unwrap()
}

/// A folder of `.tf` files, and the environment that programs get in it.
struct Root {
    folder: Folder,
    variables: Vec<(&'static str, String)>,
}

impl Deref for Root {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Root {
    fn new(main: &str) -> Self {
        let folder = Folder::new();
        folder.write("main.tf", main);
        Self { folder, variables: vec![("AWS_EC2_METADATA_DISABLED", "true".to_owned())] }
    }

    fn with_sample() -> Self {
        let root = Self::new("");
        root.write(STATE, sample());
        root
    }

    fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.to_owned()));
        self
    }

    fn with_block(self, kind: &str, settings: &Value) -> Self {
        self.write("backend.tf.json", json!({"terraform": {"backend": {kind: settings}}}).to_string());
        self
    }

    /// As if `init` had run.
    fn with_backend(self, kind: &str, settings: &Value) -> Self {
        let saved = json!({"version": 3, "backend": {"type": kind, "config": settings, "hash": 0}});
        self.write(".terraform/terraform.tfstate", saved.to_string());
        self.with_block(kind, settings)
    }

    /// `line` is a program and its arguments.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = match words.next().unwrap() {
            "plangate" => self.plangate(),
            other => self.program(other),
        };
        command.args(words).envs(self.variables.iter().cloned());
        command
    }

    fn call(&self, line: &str) -> Run {
        Run::of(&self.command(line).output().unwrap())
    }

    fn ours(&self, arguments: &str) -> Run {
        self.call(&format!("plangate {arguments}"))
    }

    fn state(&self) -> Value {
        serde_json::from_str(&self.read(STATE)).unwrap()
    }

    #[track_caller]
    fn addresses(&self) -> Vec<String> {
        self.ours("state list").exits(0).stdout.lines().map(str::to_owned).collect()
    }

    fn has(&self, name: &str) -> bool {
        self.path().join(name).exists()
    }

    /// An apply that waits for its confirmation, and so holds the lock.
    #[track_caller]
    fn asking(&self, program: &str) -> Asking {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = self.command(&format!("{program} apply -no-color"));
        let child = command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        drop(command);
        let (mut output, mut said) = (BufReader::new(reader), String::new());
        while !said.contains("Only `yes`") && !said.contains("Only 'yes'") {
            assert!(output.read_line(&mut said).unwrap() > 0, "it did not ask:\n{said}");
        }
        Asking { child, output }
    }
}

struct Asking {
    child: Child,
    output: BufReader<std::io::PipeReader>,
}

impl Asking {
    fn answer(mut self, answer: &str) -> Run {
        writeln!(self.child.stdin.as_mut().unwrap(), "{answer}").unwrap();
        self.wait()
    }

    fn signal(mut self, signal: Signal) -> Run {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.wait()
    }

    fn wait(&mut self) -> Run {
        let mut stdout = String::new();
        self.output.read_to_string(&mut stdout).unwrap();
        Run { code: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr: String::new() }
    }
}

/// A failed test leaves no process behind.
impl Drop for Asking {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

/// The id in our error about a held lock.
#[track_caller]
fn lock_id(refused: &Run) -> &str {
    refused.stderr.split_once("(lock id ").unwrap().1.split(')').next().unwrap()
}
