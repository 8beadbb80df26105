//! `plangate check --run`: which roots are planned, and how they are reviewed as one run.
#![cfg(unix)]

mod engines;
mod review;

use crate::drift::stand_in::Estate;
use crate::support::{Folder, Run, plan};
use serde_json::json;

pub const NONE: [&str; 0] = [];

/// A committed repository of these files, with an engine that plans no change in any folder under `envs`.
pub fn repository(files: &[(&str, &str)]) -> Estate {
    let estate = Estate::new();
    estate.0.write(".gitignore", "/calls\n/.tmp\n/.bin\n.terraform\n/build\n");
    for (name, text) in files {
        estate.0.write(name, text);
        if let Some((folder, _)) = name.rsplit_once('/').filter(|_| name.starts_with("envs/")) {
            estate.0.write(&format!("{folder}/answer"), plan(&[]).to_string());
        }
    }
    estate.0.commit();
    estate
}

pub fn call(source: &str) -> String {
    format!("module \"it\" {{\n  source = \"{source}\"\n}}\n")
}

pub fn resource(input: &str) -> String {
    format!("resource \"terraform_data\" \"it\" {{\n  input = {input}\n}}\n")
}

pub fn names(run: &Run) -> Vec<String> {
    let report = run.json();
    report["plans"].as_array().unwrap().iter().map(|plan| plan["name"].as_str().unwrap().to_owned()).collect()
}

pub fn skipped(run: &Run, reason: &str) -> Vec<String> {
    let report = run.json();
    let listed = report["skipped"].as_array().into_iter().flatten().filter(|skipped| skipped["reason"] == reason);
    listed.map(|skipped| skipped["path"].as_str().unwrap().to_owned()).collect()
}

impl Estate {
    pub fn check(&self, arguments: &[&str]) -> Run {
        self.0.write("calls", "").write(".tmp/.keep", "");
        Run::of(&self.plangate().args(["check", "--json", "--run", "envs"]).args(arguments).output().unwrap())
    }

    /// The folders in which the last run called `plan`.
    pub fn planned(&self) -> Vec<String> {
        let calls = self.0.read("calls");
        let plans = calls.lines().filter(|call| call.contains(" plan "));
        let mut folders: Vec<_> = plans.map(|call| call.split(' ').next().unwrap().to_owned()).collect();
        folders.sort();
        // An engine that asks for `init` is called twice.
        folders.dedup();
        folders
    }

    /// Runs on the edit that these shell commands make, and then takes the edit back.
    pub fn after(&self, commands: &str, arguments: &[&str]) -> Run {
        self.0.tool("sh", &["-ec", commands]);
        self.0.commit();
        let run = self.check(&[&["--since", "HEAD~"], arguments].concat());
        self.0.tool("git", &["reset", "-q", "--hard", "HEAD~"]);
        run
    }

    pub fn reached_by(&self, commands: &str) -> Vec<String> {
        self.after(commands, &[]);
        self.planned()
    }

    pub fn reached_by_edit_of(&self, file: &str) -> Vec<String> {
        self.reached_by(&format!("mkdir -p \"$(dirname '{file}')\"; echo >> '{file}'"))
    }
}
