//! Each case in `cases/` is planned with the real engines, and then read both ways.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use crate::saved_plans::check;
use crate::support::{Folder, mirror, repository};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    about: String,
    /// The one engine that can plan it.
    only: Option<String>,
    /// The files that are applied first.
    before: BTreeMap<String, String>,
    /// The files that are then written over them.
    after: BTreeMap<String, String>,
    /// Whether an apply of those, which fails, comes before the plan.
    failing_apply: bool,
    /// The arguments of `plan`.
    plan: Vec<String>,
    /// Parts of the JSON report, which prove that the plan is what the case is about.
    shows: Vec<String>,
}

impl Case {
    fn compare(&self, engine: &str, mirror: &Folder) {
        let folder = Folder::new();
        let initialise = |files: &BTreeMap<String, String>| {
            for (name, content) in files {
                folder.write(name, content);
            }
            folder.tool(engine, &["init", &format!("-plugin-dir={}", mirror.path().display())]);
        };
        if !self.before.is_empty() {
            initialise(&self.before);
            folder.tool(engine, &["apply", "-auto-approve"]);
        }
        initialise(&self.after);
        if self.failing_apply {
            assert!(!folder.program(engine).args(["apply", "-auto-approve"]).output().unwrap().status.success());
        }
        // A plan that errors is saved too.
        let planned = folder.program(engine).args(["plan", "-out=tfplan"]).args(&self.plan).output().unwrap();
        let saved = fs::read(folder.path().join("tfplan"));
        let saved = saved.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&planned.stderr)));

        folder.read_both_ways(engine, "");
        self.shows.iter().fold(check(saved), |run, text| run.says(text));
    }
}

fn compare_every_case(engine: &str) {
    let (mirror, mut failed) = (mirror(), Vec::new());
    for file in fs::read_dir(repository("tests/saved_plans/cases")).unwrap().map(|entry| entry.unwrap().path()) {
        let case: Case = toml::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
        if case.only.as_ref().is_none_or(|only| only == engine) {
            let outcome = std::panic::catch_unwind(|| case.compare(engine, &mirror));
            failed.extend(outcome.is_err().then_some(case.about));
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

#[test]
#[ignore = "needs terraform"]
fn fresh_terraform_plans_read_alike_both_ways() {
    compare_every_case("terraform");
}

#[test]
#[ignore = "needs tofu"]
fn fresh_opentofu_plans_read_alike_both_ways() {
    compare_every_case("tofu");
}
