//! A case in `cases/`: sources, what was merged but never applied, the edit under review, and what should be said.
//!
//! The expectations are model-labelled. Each `NAME.json` is what OpenTofu planned for `NAME.toml`.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use crate::support::{Folder, Run, repository};

/// A file, the text to replace in it (none for a new file), and the new text.
type Edit = [String; 3];
type ByAddress = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    name: String,
    about: String,
    /// Where the root module is.
    folder: String,
    files: BTreeMap<String, String>,
    merged: Vec<Edit>,
    edits: Vec<Edit>,
    /// Changes to real objects.
    outside: Vec<Edit>,
    /// Engine commands to run before planning.
    prepare: Vec<Vec<String>>,
    plan_arguments: Vec<String>,
    /// The scope of every change under `--since`.
    since: ByAddress,
    target: Option<String>,
    /// The scope of every change under `--target`.
    scopes: ByAddress,
    root_causes: ByAddress,
    /// What the report says under `--target`.
    says: Vec<String>,
}

impl Case {
    pub fn named(name: &str) -> Self {
        let text = fs::read_to_string(repository(&format!("tests/rules/analysis/causes/cases/{name}.toml"))).unwrap();
        Self { name: name.to_owned(), ..toml::from_str(&text).unwrap() }
    }

    pub fn all() -> Vec<Self> {
        let paths =
            fs::read_dir(repository("tests/rules/analysis/causes/cases")).unwrap().map(|entry| entry.unwrap().path());
        let cases = paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml"));
        cases.map(|path| Self::named(path.file_stem().unwrap().to_str().unwrap())).collect()
    }

    fn recording(&self) -> std::path::PathBuf {
        repository(&format!("tests/rules/analysis/causes/cases/{}.json", self.name))
    }

    pub fn recorded_plan(&self) -> String {
        fs::read_to_string(self.recording()).unwrap()
    }

    pub fn record(&self, plan: &str) {
        fs::write(self.recording(), plan).unwrap();
    }

    fn sources(&self) -> Folder {
        let folder = Folder::new();
        for (name, content) in &self.files {
            folder.write(name, content);
        }
        folder
    }

    /// A repository with the base committed and the edit in its working tree.
    pub fn checkout(&self, plan: &str) -> Folder {
        let folder = self.sources();
        apply(&folder, &self.merged);
        folder.commit();
        apply(&folder, &self.edits);
        folder.write("plan.json", plan);
        folder
    }

    pub fn plan_with(&self, engine: &str) -> String {
        let folder = self.sources();
        let run =
            |arguments: &[&str]| folder.tool(engine, &[&[&*format!("-chdir=./{}", self.folder)], arguments].concat());
        let plugins = std::env::var("PLANGATE_TEST_PLUGINS").expect("PLANGATE_TEST_PLUGINS names the provider mirror");
        let settings = format!("provider_installation {{\n  filesystem_mirror {{ path = {plugins:?} }}\n}}\n");
        folder.write(".terraformrc", settings);
        let arguments: Vec<_> = self.plan_arguments.iter().map(String::as_str).collect();
        run(&["init"]);
        run(&[&["apply", "-auto-approve"], &arguments[..]].concat());
        [&self.merged, &self.edits, &self.outside].into_iter().for_each(|edits| apply(&folder, edits));
        for command in &self.prepare {
            run(&command.iter().map(String::as_str).collect::<Vec<_>>());
        }
        run(&[&["plan", "-out=tfplan"], &arguments[..]].concat());
        folder.read_both_ways(engine, &self.folder)
    }

    /// Every way in which the reports on `plan` differ from the expectations.
    pub fn faults(&self, plan: &str) -> Vec<String> {
        let (with_sources, without_sources) = (self.checkout(plan), Folder::new());
        without_sources.write("plan.json", plan);
        let mut faults = Vec::new();
        let mut compare = |what: &str, got: ByAddress, wanted: &ByAddress| {
            if got != *wanted {
                faults.push(format!("{} ({}), {what}:\n     got {got:?}\n  wanted {wanted:?}", self.name, self.about));
            }
        };
        let chdir = format!("./{}", self.folder);
        let since = check(&with_sources, &["--chdir", &chdir, "--since", "HEAD"]);
        compare("--since", field(&since, "scope"), &self.since);
        compare("flagged by --since", flagged(&since), &keeping(&self.since, &["drift", "unexplained"]));
        for (folder, how, place) in [(&with_sources, "with", &*chdir), (&without_sources, "without", ".")] {
            let target = self.target.iter().flat_map(|target| ["--target", target]);
            let run = check(folder, &target.chain(["--chdir", place]).collect::<Vec<_>>());
            let mut roots = field(&run, "root_cause");
            roots.retain(|address, _| self.root_causes.contains_key(address));
            compare(&format!("root causes {how} sources"), roots, &self.root_causes);
            compare(&format!("--target {how} sources"), field(&run, "scope"), &self.scopes);
            let outside = keeping(&self.scopes, &["downstream", "drift", "unexplained"]);
            compare(&format!("flagged by --target {how} sources"), flagged(&run), &outside);
            let unsaid = self.says.iter().filter(|text| !run.stdout.contains(*text));
            compare("unsaid", unsaid.map(|text| (text.clone(), run.stdout.clone())).collect(), &ByAddress::new());
        }
        faults
    }
}

fn apply(folder: &Folder, edits: &[Edit]) {
    for [file, old, new] in edits {
        let text = if old.is_empty() { String::new() } else { folder.read(file) };
        assert!(text.contains(old), "no {old:?} in {file}");
        folder.write(file, text.replacen(old, new, 1));
    }
}

pub fn check(folder: &Folder, arguments: &[&str]) -> Run {
    folder.run(&[&["check", "plan.json", "--format", "json"], arguments].concat())
}

/// One field of each managed change of the first plan that has it.
pub fn field(run: &Run, name: &str) -> ByAddress {
    let report = run.json();
    let changes = report["plans"][0]["changes"].as_array().unwrap_or_else(|| panic!("{}", run.all())).iter();
    let managed = changes.filter(|change| change["action"] != "read");
    managed.filter_map(|change| Some((change["address"].as_str()?.into(), change[name].as_str()?.into()))).collect()
}

/// The scope of each change that has an `out-of-scope` finding.
pub fn flagged(run: &Run) -> ByAddress {
    let (findings, mut scopes) = (run.findings(), field(run, "scope"));
    scopes.retain(|address, _| findings.contains(&format!("review out-of-scope {address}")));
    scopes
}

fn keeping(scopes: &ByAddress, kept: &[&str]) -> ByAddress {
    scopes.clone().into_iter().filter(|(_, scope)| kept.contains(&scope.as_str())).collect()
}
