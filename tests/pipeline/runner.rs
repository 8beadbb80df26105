//! Runs the steps of `action.yml` or of a workflow's job, as far as they use what an Actions runner offers.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use crate::pipeline::scripts::{blocks_under, path_with_plangate};
use crate::support::{Folder, Run, repository};

pub struct Runner<'a> {
    folder: &'a Folder,
    /// Gives a shell the variables of the forge's runner.
    prepare: Box<dyn Fn(Command) -> Command + 'a>,
    /// Such as `inputs.plan`. What is not here is empty, as on a runner.
    context: HashMap<String, String>,
    has_failed: bool,
}

impl<'a> Runner<'a> {
    pub fn new(folder: &'a Folder, prepare: impl Fn(Command) -> Command + 'a) -> Self {
        Self { folder, prepare: Box::new(prepare), context: HashMap::new(), has_failed: false }
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.context.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Runs the action, and returns its outputs too. Artifacts are kept in the folder, under `artifacts`.
    pub fn action(&mut self) -> (Run, HashMap<String, String>) {
        let yaml = fs::read_to_string(repository("action.yml")).unwrap();
        let inputs = entries(&yaml, "inputs:");
        for name in self.context.keys().filter_map(|name| name.strip_prefix("inputs.")) {
            assert!(inputs.iter().any(|(input, _)| input == name), "the action has no input {name}");
        }
        for (name, fields) in inputs {
            let default = self.value(field(&fields, "default").unwrap().trim_matches('"'));
            self.context.entry(format!("inputs.{name}")).or_insert(default);
        }
        let run = self.steps(&yaml, "\n    - ");
        let output = |(name, fields): (String, String)| (name, self.value(field(&fields, "value").unwrap()));
        (run, entries(&yaml, "outputs:").into_iter().map(output).collect())
    }

    /// Runs the scripts of one job of a workflow. The folder is its checkout.
    pub fn job(&mut self, workflow: &str, name: &str) -> Run {
        let jobs = entries(&fs::read_to_string(repository(workflow)).unwrap(), "jobs:");
        self.steps(&jobs.into_iter().find(|(job, _)| job == name).unwrap().1, "\n      - ")
    }

    fn steps(&mut self, yaml: &str, separator: &str) -> Run {
        self.folder.write("temp/summary", "");
        let mut all = Run { code: 0, stdout: String::new(), stderr: String::new() };
        for step in yaml.split(separator).skip(1) {
            let condition = field(step, "if").unwrap_or("success()").trim_start_matches("${{").trim_end_matches("}}");
            let checks_status = condition.contains("()");
            if self.evaluate(condition).is_empty() || (self.has_failed && !checks_status) {
                continue;
            }
            if let Some(action) = field(step, "uses") {
                self.stand_in_for(action, step);
                continue;
            }
            let run = self.script(step);
            all.stdout += &run.stdout;
            all.stderr += &run.stderr;
            if run.code != 0 {
                (all.code, self.has_failed) = (run.code, true);
            }
        }
        all
    }

    fn script(&mut self, step: &str) -> Run {
        let temp = self.folder.write("temp/outputs", "").path().join("temp");
        let mut bash = (self.prepare)(self.folder.program("bash"));
        bash.env("PATH", path_with_plangate()).env("RUNNER_TEMP", &temp).env("TMPDIR", &temp);
        bash.env("GITHUB_OUTPUT", temp.join("outputs")).env("GITHUB_STEP_SUMMARY", temp.join("summary"));
        for (variable, name) in [("GITHUB_SHA", "github.sha"), ("GITHUB_REF", "github.ref")] {
            bash.env(variable, self.evaluate(name));
        }
        for (variable, value) in blocks_under("env:", step).concat().lines().filter_map(|line| line.split_once(": ")) {
            bash.env(variable, self.value(value));
        }
        let script = &blocks_under("run:", step)[0];
        let run = Run::of(&bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).output().unwrap());
        let id = field(step, "id").unwrap_or_default();
        for (name, value) in self.folder.read("temp/outputs").lines().filter_map(|line| line.split_once('=')) {
            self.set(&format!("steps.{id}.outputs.{name}"), value);
        }
        run
    }

    fn stand_in_for(&self, action: &str, step: &str) {
        let inputs = blocks_under("with:", step).concat();
        let input = |name| self.value(field(&inputs, name).unwrap());
        if action.starts_with("actions/upload-artifact@") {
            let run = self.evaluate("github.run_id");
            self.folder.write(&format!("artifacts/{run}/{}", input("name")), fs::read(input("path")).unwrap());
        } else if action.starts_with("actions/download-artifact@") {
            let report = self.folder.read(&format!("artifacts/{}/{}", input("run-id"), input("name")));
            fs::write(format!("{}/report.json", input("path")), report).unwrap();
        }
    }

    fn value(&self, text: &str) -> String {
        let expression = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
        expression.map_or_else(|| text.to_owned(), |expression| self.evaluate(expression))
    }

    /// Knows `||`, `&&`, `==` and `!=`, without brackets. False is the empty string.
    fn evaluate(&self, expression: &str) -> String {
        let truth = |holds: bool| if holds { "true".to_owned() } else { String::new() };
        if let Some((left, right)) = expression.split_once(" || ") {
            return Some(self.evaluate(left)).filter(|left| !left.is_empty()).unwrap_or_else(|| self.evaluate(right));
        }
        if let Some((left, right)) = expression.split_once(" && ") {
            return truth(!self.evaluate(left).is_empty() && !self.evaluate(right).is_empty());
        }
        for (operator, wanted) in [(" == ", true), (" != ", false)] {
            if let Some((left, right)) = expression.split_once(operator) {
                return truth((self.evaluate(left) == self.evaluate(right)) == wanted);
            }
        }
        match expression.trim() {
            "!cancelled()" => truth(true),
            "success()" => truth(!self.has_failed),
            literal if literal.starts_with('\'') => literal.trim_matches('\'').to_owned(),
            name => self.context.get(name).cloned().unwrap_or_default(),
        }
    }
}

/// The entries of a top-level mapping, each with the lines below it.
fn entries(yaml: &str, key: &str) -> Vec<(String, String)> {
    let lines = yaml.lines().skip_while(|line| *line != key).skip(1);
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in lines.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        match line.strip_prefix("  ").and_then(|rest| rest.strip_suffix(':')).filter(|name| !name.contains(' ')) {
            Some(name) => entries.push((name.to_owned(), String::new())),
            None => entries.last_mut().unwrap().1 += &format!("{line}\n"),
        }
    }
    entries
}

/// The first value that stands on one line after `name:`.
fn field<'y>(yaml: &'y str, name: &str) -> Option<&'y str> {
    yaml.lines().find_map(|line| line.trim_start().strip_prefix(name)?.strip_prefix(": "))
}
