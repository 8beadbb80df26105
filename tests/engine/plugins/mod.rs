//! Provider plugins, through the fake one in `fake/`. These tests need no other engine.

mod actions;
mod deferral;
mod faults;
mod installation;
mod objects;
mod processes;

use std::ops::Deref;

use serde_json::Value;

use crate::support::{Folder, Run};

/// A root module in which the fake provider is installed.
struct Root(Folder);

impl Deref for Root {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}

impl Root {
    fn new(source: &str) -> Self {
        let folder = Folder::new();
        folder.install_fake_provider(".").write("main.tf", source);
        Self(folder)
    }

    /// With one `fake_object`, `a`, which also has these arguments.
    fn with_object(arguments: &str) -> Self {
        Self::new(&object("a", arguments))
    }

    fn edit(&self, source: &str) -> &Self {
        self.write("main.tf", source);
        self
    }

    fn apply(&self) -> Run {
        self.run(&["apply", "-auto-approve"])
    }

    /// Saves a plan as `saved.plan` and returns its JSON.
    #[track_caller]
    fn plan(&self, flags: &[&str]) -> Value {
        self.run(&[&["plan", "-out=saved.plan"], flags].concat()).exits(0);
        self.run(&["show", "-json", "saved.plan"]).exits(0).json()
    }

    #[track_caller]
    fn is_settled(&self) {
        self.run(&["plan", "-detailed-exitcode"]).exits(0);
    }

    fn state(&self) -> Value {
        serde_json::from_str(&self.read("terraform.tfstate")).unwrap()
    }

    /// The first instance of the state's first resource.
    fn stored(&self) -> Value {
        self.state()["resources"][0]["instances"][0].take()
    }

    /// The lines of the provider's log that start with one of `words`.
    fn calls(&self, words: &[&str]) -> Vec<String> {
        let log = std::fs::read_to_string(self.path().join(".fake/calls")).unwrap_or_default();
        log.lines().filter(|line| words.iter().any(|word| line.starts_with(word))).map(str::to_owned).collect()
    }

    fn forget_calls(&self) {
        self.write(".fake/calls", "");
    }
}

fn object(name: &str, arguments: &str) -> String {
    format!("resource \"fake_object\" \"{name}\" {{\nname = \"{name}\"\n{arguments}\n}}\n")
}

/// Each of a JSON plan's `entries` as "actions address".
fn summary<'a>(entries: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let line = |entry: &Value| {
        let actions: Vec<&str> =
            entry["change"]["actions"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        format!("{} {}", actions.join(","), entry["address"].as_str().unwrap())
    };
    entries.into_iter().map(line).collect()
}

fn changes(plan: &Value) -> Vec<String> {
    summary(plan["resource_changes"].as_array().into_iter().flatten())
}
