//! Receipts: `check --receipt`, `verify` and `apply --receipt`.

#[cfg(unix)]
mod apply;
mod engines;
mod hand_edits;
mod properties;
mod replanned;
mod same_file;
mod secrets;
mod stored;
mod volatile;

use std::io::{Cursor, Write};

use crate::support::{Folder, Run, create, plan};
use serde_json::{Value, json};

const KEY: &str = "5f0c2b7e9d41a3c86b1e7f20d9a4c5e3";

/// A folder in which plans are reviewed and verified, with or without a key.
struct Desk {
    folder: Folder,
    key: Option<&'static str>,
}

impl Desk {
    fn new() -> Self {
        Self { folder: Folder::new(), key: None }
    }

    fn with_key() -> Self {
        Self { key: Some(KEY), ..Self::new() }
    }

    /// `line` is split at spaces.
    fn run(&self, line: &str) -> Run {
        let key = self.key.map(|key| ("PLANGATE_RECEIPT_KEY", key));
        Run::of(&self.folder.plangate().args(line.split_whitespace()).envs(key).output().unwrap())
    }

    fn review(&self, plan: &Value, flags: &str) -> Run {
        self.folder.write("reviewed.json", plan.to_string());
        self.run(&format!("check reviewed.json --receipt receipt.json {flags}"))
    }

    fn verify(&self, plan: &Value, flags: &str) -> Run {
        self.folder.write("fresh.json", plan.to_string());
        self.run(&format!("verify fresh.json --receipt receipt.json {flags}"))
    }

    /// Reviews a plan of one entry, and verifies a fresh plan of another.
    #[track_caller]
    fn replan(&self, reviewed: Value, fresh: Value) -> Run {
        self.review(&plan(&[reviewed]), "--fail-on never").exits(0);
        self.verify(&plan(&[fresh]), "--replanned")
    }

    fn receipt(&self) -> Value {
        serde_json::from_str(&self.folder.read("receipt.json")).unwrap()
    }
}

impl Run {
    /// Asserts that one line holds these words, however far apart the table sets them.
    #[track_caller]
    fn has_row(self, row: &str) -> Self {
        let mut lines = self.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        assert!(lines.any(|line| line.starts_with(row)), "no row {row:?} in:\n{}", self.all());
        self
    }
}

fn thing(values: Value) -> Value {
    create("acme_thing.a", values)
}

fn small_plan(size: u32) -> Value {
    plan(&[thing(json!({"size": size}))])
}

/// A zip with the members that plangate itself looks at in a saved plan.
fn saved_plan(lineage: &str, serial: u64, empty_members: usize) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("tfstate", options).unwrap();
    zip.write_all(json!({"version": 4, "serial": serial, "lineage": lineage}).to_string().as_bytes()).unwrap();
    (0..empty_members).for_each(|number| zip.start_file(number.to_string(), options).unwrap());
    zip.finish().unwrap().into_inner()
}
