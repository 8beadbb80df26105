//! What the tests share: a scratch folder in which the real binary runs, and small plans made to order.

pub mod both_ways;
#[cfg(all(unix, feature = "plugins"))]
pub mod fake_provider;
pub mod request;
pub mod samples;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A mirror with the providers under both registries' names.
#[cfg(unix)]
pub fn mirror() -> Folder {
    let plugins = std::env::var_os("PLANGATE_TEST_PLUGINS").expect("PLANGATE_TEST_PLUGINS names the provider mirror");
    let (plugins, mirror) = (PathBuf::from(plugins).join("registry.terraform.io"), Folder::new());
    for package in walkdir::WalkDir::new(&plugins).min_depth(4).max_depth(4).into_iter().map(Result::unwrap) {
        for registry in ["registry.terraform.io", "registry.opentofu.org"] {
            let link = mirror.path().join(registry).join(package.path().strip_prefix(&plugins).unwrap());
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(package.path(), link).unwrap();
        }
    }
    mirror
}

/// A finished run of the binary.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(output: &std::process::Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}", self.all()))
    }

    /// The first plan's open findings in a JSON report, each as "level rule address".
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        let report = self.json();
        assert_ne!(report["verdict"], "error", "{}", self.all());
        let open = report["plans"][0]["findings"].as_array().unwrap().iter().filter(|f| f["waived"] == false);
        open.map(|f| format!("{} {} {}", text(&f["level"]), text(&f["rule"]), text(&f["address"]))).collect()
    }
}

/// A scratch folder that is removed with this value.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Copies a file or a tree of the repository to `name`.
    pub fn copy(&self, from: &str, name: &str) -> &Self {
        let from = repository(from);
        for entry in walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap).filter(|e| e.file_type().is_file()) {
            let inside = entry.path().strip_prefix(&from).unwrap().to_str().unwrap();
            let to = if inside.is_empty() { name.to_owned() } else { format!("{name}/{inside}") };
            self.write(&to, fs::read(entry.path()).unwrap());
        }
        self
    }

    /// A program set to run in this folder, with `PATH` and little else from the environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let kept = ["PATH", "TMPDIR", "SYSTEMROOT"].map(|name| std::env::var_os(name).map(|value| (name, value)));
        command.current_dir(self.path()).env_clear().envs(kept.into_iter().flatten());
        command.env("HOME", self.path()).env("CHECKPOINT_DISABLE", "1");
        // The fake provider has no TLS.
        command.env("TF_DISABLE_PLUGIN_TLS", "1");
        command
    }

    pub fn plangate(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_plangate"))
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&self.plangate().args(arguments).output().unwrap())
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> Run {
        let mut command = self.plangate();
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut pipe, input) = (child.stdin.take().unwrap(), input.into());
        // A run that fails early does not read all of its input.
        std::thread::spawn(move || drop(pipe.write_all(&input)));
        Run::of(&child.wait_with_output().unwrap())
    }

    /// Runs another program, which must succeed.
    #[track_caller]
    pub fn tool(&self, program: &str, arguments: &[&str]) -> Run {
        let output = self.program(program).args(arguments).output();
        Run::of(&output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"))).exits(0)
    }

    /// Commits everything in the folder, making it a repository first if need be.
    pub fn commit(&self) -> &Self {
        self.tool("git", &["init", "-q", "-b", "main"]);
        self.tool("git", &["add", "-A"]);
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        self.tool("git", &[&author[..], &["commit", "-q", "--allow-empty", "-m", "step"]].concat());
        self
    }

    /// Runs `check` on `plan`, with a JSON report.
    pub fn check(&self, plan: &Value, arguments: &[&str]) -> Run {
        self.write("plan.json", plan.to_string());
        self.run(&[&["check", "plan.json", "--format", "json"], arguments].concat())
    }
}

/// The open findings on a plan with these entries under the default policy, each as "level rule address".
#[track_caller]
pub fn findings(entries: &[Value]) -> Vec<String> {
    Folder::new().check(&plan(entries), &[]).findings()
}

/// A plan with these `resource_changes`.
pub fn plan(entries: &[Value]) -> Value {
    json!({
        "format_version": "1.2", "terraform_version": "1.15.5", "planned_values": {"root_module": {}},
        "resource_changes": entries, "configuration": {"root_module": {}}, "errored": false
    })
}

/// Stands for a value that is known only after apply, anywhere in the `after` given to [`entry`].
pub const UNKNOWN: &str = "(unknown)";

/// An entry of `resource_changes`.
pub fn entry(address: &str, actions: &[&str], before: Value, mut after: Value) -> Value {
    let unknown = take_unknowns(&mut after);
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after, "after_unknown": unknown}})
}

fn take_unknowns(value: &mut Value) -> Value {
    match value {
        Value::Array(items) => items.iter_mut().map(take_unknowns).collect(),
        Value::Object(entries) => {
            let mask: Value = entries.iter_mut().map(|(key, value)| (key.clone(), take_unknowns(value))).collect();
            entries.retain(|key, _| mask[key] != true);
            mask
        }
        _ if value == UNKNOWN => {
            *value = Value::Null;
            true.into()
        }
        _ => false.into(),
    }
}

pub fn create(address: &str, after: Value) -> Value {
    entry(address, &["create"], Value::Null, after)
}

pub fn update(address: &str, before: Value, after: Value) -> Value {
    entry(address, &["update"], before, after)
}

pub fn replace(address: &str, before: Value, after: Value) -> Value {
    entry(address, &["delete", "create"], before, after)
}

pub fn delete(address: &str, before: Value) -> Value {
    entry(address, &["delete"], before, Value::Null)
}

pub fn unchanged(address: &str, values: Value) -> Value {
    entry(address, &["no-op"], values.clone(), values)
}
