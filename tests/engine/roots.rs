//! Each folder in `roots/` has steps `1.tf`, `2.tf` and so on, which become its `main.tf` in turn. At each step the
//! built-in engine and a real one must make the same plan, and they take turns to apply to one state.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run, fake_provider, mirror};

const OF_ENTRY: [&str; 6] = ["previous_address", "mode", "type", "index", "action_reason", "provider_name"];
const MASKS: [&str; 3] = ["after_unknown", "before_sensitive", "after_sensitive"];

struct Root {
    folder: Folder,
    steps: Vec<String>,
    mirror: Folder,
    /// `tofu` or `terraform`.
    engine: &'static str,
}

impl Root {
    fn new(name: &str, engine: &'static str) -> Self {
        let folder = Folder::new();
        folder.copy(&format!("tests/engine/roots/{name}"), ".");
        let files = (1..).map(|number| folder.path().join(format!("{number}.tf"))).take_while(|file| file.exists());
        let take = |file| {
            let text = fs::read_to_string(&file).unwrap();
            fs::remove_file(file).map(|()| text).unwrap()
        };
        let mirror = mirror();
        mirror.offer_fake_provider();
        Self { steps: files.map(take).collect(), folder, mirror, engine }
    }

    #[track_caller]
    fn theirs(&self, arguments: &[&str]) -> Run {
        self.folder.tool(self.engine, arguments)
    }

    #[track_caller]
    fn ours(&self, arguments: &[&str]) -> Run {
        self.folder.run(arguments).exits(0)
    }

    fn go_to(&self, step: usize) {
        self.folder.write("main.tf", &self.steps[step]);
        self.theirs(&["init", &format!("-plugin-dir={}", self.mirror.path().display())]);
    }

    /// Saves both plans, which must agree, and returns what they do.
    #[track_caller]
    fn agreed_plan(&self, flags: &[&str]) -> BTreeMap<String, Value> {
        self.theirs(&[&["plan", "-out=theirs.plan"], flags].concat());
        self.ours(&[&["plan", "-out=ours.plan"], flags].concat());
        let theirs = essentials(&self.theirs(&["show", "-json", "theirs.plan"]).json());
        assert_same(&json!(theirs), &json!(essentials(&self.ours(&["show", "-json", "ours.plan"]).json())));
        let [their_review, our_review] = ["theirs.plan", "ours.plan"].map(|file| {
            let line = format!("check {file} --name root --format json --fail-on never");
            let run = match self.has_fake_provider() {
                true => self.folder.run(&line.split(' ').chain(["--engine", self.engine]).collect::<Vec<_>>()),
                false => self.folder.run_without_engines(&line),
            };
            run.exits(0).json()["plans"][0]["findings"].take()
        });
        assert_same(&their_review, &our_review);
        theirs
    }

    /// The gate has no schema for it, so it needs the other engine to read that engine's plan in full.
    fn has_fake_provider(&self) -> bool {
        self.folder.path().join(".terraform/providers").join(fake_provider::SOURCE).exists()
    }

    /// Each applies at every other `turn`.
    #[track_caller]
    fn apply(&self, turn: usize) {
        match turn % 2 {
            0 => self.ours(&["apply", "ours.plan"]),
            _ => self.theirs(&["apply", "theirs.plan"]),
        };
    }

    #[track_caller]
    fn is_settled(&self, flags: &[&str]) {
        for (address, entry) in self.agreed_plan(flags) {
            let actions = &entry["actions"];
            assert!(
                actions.is_null() || *actions == json!(["no-op"]) || *actions == json!(["read"]),
                "{address}: {entry}"
            );
        }
    }

    /// `first_turn` says which engine starts. The one that did not apply last destroys.
    fn replay(&self, first_turn: usize) {
        for step in 0..self.steps.len() {
            self.go_to(step);
            self.agreed_plan(&[]);
            self.apply(first_turn + step);
            self.is_settled(&[]);
        }
        self.agreed_plan(&["-destroy"]);
        self.apply(first_turn + self.steps.len());
        self.theirs(&["show", "-json"]).never_says("\"managed\"");
    }
}

#[track_caller]
fn assert_same(theirs: &Value, ours: &Value) {
    let [theirs, ours] = [theirs, ours].map(|json| format!("{json:#}\n"));
    let difference = similar::TextDiff::from_lines(&theirs, &ours).unified_diff().context_radius(12).to_string();
    assert!(difference.is_empty(), "theirs (-) and ours (+) differ:\n{difference}");
}

/// What a JSON plan says of each object, output and check. The engines spell an empty mask in several ways.
fn essentials(plan: &Value) -> BTreeMap<String, Value> {
    let list = |name: &str| plan[name].as_array().cloned().unwrap_or_default();
    let mut all = BTreeMap::new();
    for entry in list("resource_changes") {
        let mut fields = of_change(&entry["change"]);
        OF_ENTRY.iter().for_each(|name| fields[name] = entry[name].clone());
        all.insert(format!("{} {}", entry["address"], entry["deposed"]), fields);
    }
    // After a move to another type, Terraform lists an update whose two sides are the same.
    let is_empty_update = |change: &Value| change["actions"][0] == "update" && change["before"] == change["after"];
    for entry in list("resource_drift").iter().filter(|entry| !is_empty_update(&entry["change"])) {
        all.insert(format!("drift {}", entry["address"]), json!({"drift": of_change(&entry["change"])}));
    }
    for invocation in list("action_invocations") {
        all.insert(format!("invocation {}", invocation["lifecycle_action_trigger"]), invocation);
    }
    for (name, change) in plan["output_changes"].as_object().into_iter().flatten() {
        let mut fields = of_change(change);
        fields["type"] = plan["planned_values"]["outputs"][name]["type"].clone();
        all.insert(format!("output {name}"), fields);
    }
    for check in list("checks").iter().filter(|check| check["status"] == "fail") {
        all.insert(format!("check {}", check["address"]["to_display"]), check.clone());
    }
    all
}

fn of_change(change: &Value) -> Value {
    let mut fields: Value =
        ["actions", "before", "after", "importing"].map(|it| (it, change[it].clone())).into_iter().collect();
    let mut paths: Vec<_> = change["replace_paths"].as_array().into_iter().flatten().map(Value::to_string).collect();
    paths.sort();
    fields["replace_paths"] = json!(paths);
    MASKS.iter().for_each(|mask| fields[mask] = json!(flagged(&change[mask], "")));
    fields
}

fn flagged(mask: &Value, path: &str) -> Vec<String> {
    match mask {
        Value::Bool(true) => vec![path.to_owned()],
        Value::Array(items) => {
            items.iter().zip(0..).flat_map(|(it, at)| flagged(it, &format!("{path}/{at}"))).collect()
        }
        Value::Object(entries) => entries.iter().flat_map(|(key, it)| flagged(it, &format!("{path}/{key}"))).collect(),
        _ => Vec::new(),
    }
}

macro_rules! replayed {
    ($($name:ident)*) => {$(
        #[test]
        #[ignore = "needs tofu and providers"]
        fn $name() {
            Root::new(stringify!($name), "tofu").replay(0);
        }
    )*};
}

replayed!(blocks checks lifecycle nested_types providers provisioners refactoring syntax variables);

/// Ephemeral resources are compared only here: OpenTofu 1.11 lists each opening as a change, which postpones reads.
#[test]
#[ignore = "needs terraform and providers"]
fn roots_that_terraform_initialised_plan_as_it_does() {
    for name in ["actions", "ephemeral", "protocol_six", "refactoring", "syntax"] {
        Root::new(name, "terraform").replay(1);
    }
}

#[test]
#[ignore = "needs tofu and providers"]
fn targets_and_requested_replacements_plan_alike() {
    let root = Root::new("lifecycle", "tofu");
    root.go_to(0);
    assert!(root.agreed_plan(&["-target=null_resource.follower[1]"]).keys().all(|key| !key.contains("random")));
    root.apply(0);
    root.agreed_plan(&[]);
    root.apply(0);
    let replaced = root.agreed_plan(&["-replace=random_pet.base", "-replace=terraform_data.release[0]"]);
    assert!(replaced.values().any(|entry| entry["action_reason"] == "replace_by_request"));
    root.apply(0);
    root.go_to(1);
    root.agreed_plan(&["-target=random_id.blue", "-refresh=false"]);
    root.agreed_plan(&["-destroy", "-target=random_pet.base"]);
    root.apply(0);
    root.agreed_plan(&[]);
}

#[test]
#[ignore = "needs tofu and providers"]
fn drift_in_a_workspace_plans_alike() {
    let root = Root::new("checks", "tofu");
    root.go_to(0);
    root.theirs(&["workspace", "new", "staging"]);
    root.agreed_plan(&[]);
    root.apply(0);
    assert!(!root.folder.path().join("terraform.tfstate").exists());
    fs::remove_file(root.folder.path().join("copy.txt")).unwrap();
    root.agreed_plan(&[]);
    assert!(root.agreed_plan(&["-refresh-only"]).contains_key("drift \"local_sensitive_file.copy\""));
    root.apply(0);
    root.theirs(&["state", "list"]).says("local_file.note").never_says("local_sensitive_file.copy");
}
