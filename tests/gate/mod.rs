//! `plangate check`, driven through the real binary.

mod classifying;
mod destroy_rules;
mod directories;
mod exit_codes;
mod mass_destroy;
mod mock_outputs;
mod overwrites;
mod plan_rules;
mod properties;
mod reading;
mod renames;
mod renames_with_edits;
mod renames_with_tofu;
mod reports;
mod shifts;
mod type_classes;

/// A real plan from `tests/plans`.
fn real_plan(name: &str) -> serde_json::Value {
    serde_json::from_str(&text_of(&format!("tests/plans/{name}.json"))).unwrap()
}

fn text_of(path: &str) -> String {
    std::fs::read_to_string(crate::support::repository(path)).unwrap()
}

/// `base` with the keys of `more` set.
fn with(mut base: serde_json::Value, more: serde_json::Value) -> serde_json::Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// A plan that deletes a database, and one that does no harm.
fn dangerous_and_harmless() -> [String; 2] {
    let name = serde_json::json!({"identifier": "zoë"});
    let plans = [
        crate::support::delete("aws_db_instance.main", name.clone()),
        crate::support::create("aws_db_instance.main", name),
    ];
    plans.map(|entry| crate::support::plan(&[entry]).to_string())
}
