//! The report shows the default blocks that a policy silences.

use serde_json::{Value, json};

use crate::support::{Folder, create, delete, plan};

fn silenced(policy: &str, entries: &[Value]) -> Value {
    let folder = Folder::new();
    folder.write("plangate.toml", policy).check(&plan(entries), &[]).json()["plans"][0]["silenced"].clone()
}

#[test]
fn a_default_block_that_the_policy_silences_is_shown() {
    let database = [delete("aws_db_instance.main", json!({}))];
    for policy in
        ["rules.stateful-delete = 'off'", "rules.stateful-delete = 'review'", "stateful.remove = ['aws_db_instance']"]
    {
        let found = silenced(policy, &database);
        assert_eq!(
            (&found[0]["rule"], &found[0]["address"]),
            (&json!("stateful-delete"), &json!("aws_db_instance.main"))
        );
        assert_eq!(silenced(policy, &[create("aws_db_instance.main", json!({}))]), Value::Null);
    }
    assert_eq!(silenced("rules.disruptive-destroy = 'off'", &database), Value::Null);

    let folder = Folder::new();
    folder.write("plangate.toml", "rules.stateful-delete = 'off'").write("plan.json", plan(&database).to_string());
    for format in ["table", "markdown"] {
        folder.run(&["check", "plan.json", "--format", format]).exits(0).says("`stateful-delete` would block");
    }
}
