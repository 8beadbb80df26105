//! A scratch configuration, and the questions that the tests ask of it.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::{Folder, Run};

pub struct Project(Folder);

impl Deref for Project {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}

impl Project {
    /// `config` is a whole `main.json`, or just its list of resources.
    pub fn new(config: Value) -> Self {
        let project = Self(Folder::new());
        project.configure(config);
        project
    }

    #[track_caller]
    pub fn applied(config: Value) -> Self {
        let project = Self::new(config);
        project.apply().exits(0);
        project
    }

    pub fn configure(&self, config: Value) -> &Self {
        self.write("main.json", if config.is_array() { json!({"resources": config}) } else { config }.to_string());
        self
    }

    pub fn apply(&self) -> Run {
        self.run(&["apply", "-auto-approve"])
    }

    /// Saves a plan as `saved.plan` and returns its JSON.
    #[track_caller]
    pub fn plan(&self, flags: &[&str]) -> Value {
        self.run(&[&["plan", "-out=saved.plan"], flags].concat()).exits(0);
        self.run(&["show", "-json", "saved.plan"]).exits(0).json()
    }

    /// Each change but the no-ops, as "actions address reason".
    #[track_caller]
    pub fn changes(&self, flags: &[&str]) -> Vec<String> {
        let describe = |entry: &Value| {
            let actions: Vec<_> =
                entry["change"]["actions"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
            let (address, reason) = (entry["address"].as_str().unwrap(), entry["action_reason"].as_str().unwrap_or(""));
            (actions != ["no-op"]).then(|| format!("{} {address} {reason}", actions.join(",")).trim().to_owned())
        };
        self.plan(flags)["resource_changes"].as_array().into_iter().flatten().filter_map(describe).collect()
    }

    #[track_caller]
    pub fn is_settled(&self) {
        self.run(&["plan", "-detailed-exitcode"]).exits(0).says("No changes.").never_says("outside of plangate");
    }

    pub fn state(&self) -> Value {
        serde_json::from_str(&self.read("state.json")).unwrap()
    }

    #[track_caller]
    pub fn addresses(&self) -> Vec<String> {
        self.run(&["state", "list"]).exits(0).stdout.lines().map(str::to_owned).collect()
    }

    /// Every path in the folder but the engine's own files, sorted.
    pub fn tree(&self) -> Vec<String> {
        let entries =
            walkdir::WalkDir::new(self.path()).min_depth(1).sort_by_file_name().into_iter().map(Result::unwrap);
        let names = entries.map(|entry| entry.path().strip_prefix(self.path()).unwrap().to_str().unwrap().to_owned());
        names
            .filter(|name| !["main.json", "state.json", "state.json.backup", "saved.plan"].contains(&name.as_str()))
            .collect()
    }
}

pub fn file(name: &str, path: &str, content: &str) -> Value {
    json!({"type": "local_file", "name": name, "path": path, "content": content})
}

pub fn dir(name: &str, path: &str) -> Value {
    json!({"type": "local_dir", "name": name, "path": path})
}

pub fn data(name: &str, fields: Value) -> Value {
    with(json!({"type": "terraform_data", "name": name}), fields)
}

pub fn with(mut block: Value, fields: Value) -> Value {
    block.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    block
}

/// Asserts that the progress lines hold each of `steps`, in this order.
#[track_caller]
pub fn in_order(run: Run, steps: &[&str]) {
    let run = run.exits(0);
    steps.iter().fold(run.stderr.as_str(), |rest, step| {
        rest.split_once(step).unwrap_or_else(|| panic!("{step:?} is missing or too early in:\n{}", run.stderr)).1
    });
}
