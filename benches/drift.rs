//! Measures plangate's own share of a `drift --run` over 200 roots, with real OpenTofu and the `local` provider.
//!
//! `cargo bench --bench drift [-- ROOTS]` needs `tofu` on PATH, the provider mirror in `PLANGATE_TEST_PLUGINS`, and
//! Linux. It fails when the share reaches the target.
//!
//! The share is of processor time, which the kernel counts apart for a process and for its children. That is the
//! harsh measure: a real engine mostly waits for the network, and these never do.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::print_stdout,
    reason = "a benchmark prints, and stops on errors"
)]

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

const TARGET_PERCENT: f64 = 5.0;
const OBJECTS: usize = 20;
/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;
/// The mirror holds the provider under this name only.
const PROVIDERS: &str = r#"terraform {
  required_providers {
    local = { source = "registry.terraform.io/hashicorp/local" }
  }
}"#;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let roots = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(200);
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    build_estate(dir, roots);

    let mut command = program(env!("CARGO_BIN_EXE_plangate"), dir);
    command.args(["drift", "--run", "roots", "--engine", "tofu", "--json", "--output", "markdown=report.md"]);
    command.stdout(File::create(dir.join("report.json")).unwrap()).stderr(Stdio::null());
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    let (own, engines) = processor_seconds_at_exit(child.id());
    let elapsed = started.elapsed().as_secs_f64();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    let report: serde_json::Value = serde_json::from_slice(&fs::read(dir.join("report.json")).unwrap()).unwrap();
    let drifted = roots.div_ceil(4);
    assert_eq!(report["summary"], serde_json::json!({"drifted": drifted, "clean": roots - drifted, "failed": 0}));

    let percent = own / engines * 100.0;
    println!("{roots} roots of {OBJECTS} objects, {drifted} of them drifted, in {elapsed:.1} s");
    println!("processor time: engines {engines:.2} s, plangate {own:.2} s, {percent:.2}% (target {TARGET_PERCENT}%)");
    if percent < TARGET_PERCENT { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn program(name: &str, dir: &Path) -> Command {
    let mut command = Command::new(name);
    command.current_dir(dir).env("TF_CLI_CONFIG_FILE", dir.join("tofurc")).env("CHECKPOINT_DISABLE", "1");
    command
}

/// Applies one root and copies it, with a file deleted in every fourth copy. No copy is initialised.
fn build_estate(dir: &Path, roots: usize) {
    let plugins = std::env::var("PLANGATE_TEST_PLUGINS").expect("PLANGATE_TEST_PLUGINS names the provider mirror");
    let mirror = format!("provider_installation {{\n filesystem_mirror {{ path = {plugins:?} }}\n}}");
    fs::write(dir.join("tofurc"), mirror).unwrap();
    let model = dir.join("model");
    fs::create_dir(&model).unwrap();
    fs::write(model.join("providers.tf"), PROVIDERS).unwrap();
    let block = |n| format!("resource \"local_file\" \"f{n}\" {{\n filename = \"{n}.txt\"\n content = \"{n}\"\n}}\n");
    fs::write(model.join("main.tf"), (0..OBJECTS).map(block).collect::<String>()).unwrap();
    for step in [&["init"][..], &["apply", "-auto-approve"]] {
        let done = program("tofu", dir).arg("-chdir=model").args(step).output().expect("tofu is on PATH");
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    }
    for index in 0..roots {
        let root = dir.join(format!("roots/{index:03}"));
        fs::create_dir_all(&root).unwrap();
        for file in model.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            fs::copy(file.path(), root.join(file.file_name())).unwrap();
        }
        if index % 4 == 0 {
            fs::remove_file(root.join("0.txt")).unwrap();
        }
    }
}

/// The process's own time and its children's, read once it has ended and before it is reaped.
fn processor_seconds_at_exit(pid: u32) -> (f64, f64) {
    loop {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("this benchmark needs Linux");
        let fields: Vec<_> = stat.rsplit(") ").next().unwrap().split(' ').collect();
        let seconds = |ticks: &[&str]| ticks.iter().map(|n| n.parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND;
        if fields[0] == "Z" {
            return (seconds(&fields[11..13]), seconds(&fields[13..15]));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
