//! Histories of edits, each step with the plan that Terraform 1.15 made for it.

use serde_json::{Map, Value, json};

use crate::engine::project::Project;

fn describe(entry: &Value) -> Value {
    let change = &entry["change"];
    // Terraform sometimes leaves a replacement's reason on a plain create, so the recording has none there.
    let reason = if change["actions"] == json!(["create"]) { &Value::Null } else { &entry["action_reason"] };
    let fields = [
        ("actions", &change["actions"]),
        ("reason", reason),
        ("replace_paths", &change["replace_paths"]),
        ("from", &entry["previous_address"]),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name, value.clone())).collect()
}

fn replay(project: &Project, step: &Value) -> Value {
    project.configure(step["config"].clone());
    let flags = step["flags"].as_array().unwrap().iter().flat_map(Value::as_str);
    let exit = project
        .run(&["plan", "-detailed-exitcode", "-out=saved.plan"].into_iter().chain(flags).collect::<Vec<_>>())
        .code;
    if exit == 1 {
        return json!({"exit": 1});
    }
    let plan = project.run(&["show", "-json", "saved.plan"]).json();
    let entries = plan["resource_changes"].as_array().into_iter().flatten();
    let mut changes: Map<_, _> =
        entries.map(|entry| (entry["address"].as_str().unwrap().to_owned(), describe(entry))).collect();
    changes.retain(|_, change| *change != json!({"actions": ["no-op"]}));
    let outputs =
        plan["output_changes"].as_object().into_iter().flatten().map(|(name, it)| (name, it["actions"].clone()));
    let outputs: Value = outputs.filter(|(_, actions)| *actions != json!(["no-op"])).collect();
    json!({"exit": exit, "changes": changes, "outputs": outputs, "apply_exit": project.run(&["apply", "saved.plan"]).code})
}

#[test]
fn every_plan_agrees_with_terraforms() {
    for line in include_str!("histories.jsonl").lines() {
        let (history, project): (Value, _) = (serde_json::from_str(line).unwrap(), Project::new(json!([])));
        for (number, step) in history["steps"].as_array().unwrap().iter().enumerate() {
            assert_eq!(replay(&project, step), step["expect"], "{} step {}", history["name"], number + 1);
        }
    }
}
