//! Every kind of entry gets its action, its count and its reason.

use serde_json::{Value, json};

use crate::support::samples::with;
use crate::support::{Folder, UNKNOWN, create, delete, entry, plan, replace, unchanged, update};

fn because(entry: Value, reason: &str) -> Value {
    with(entry, json!({"action_reason": reason}))
}

fn changed(mut entry: Value, more: Value) -> Value {
    entry["change"] = with(entry["change"].take(), more);
    entry
}

#[test]
fn every_kind_of_entry_is_classified_and_explained() {
    let (old, new) = (|| json!({"size": 1, "tags": {"a.b": "x"}}), || json!({"size": 2, "tags": {"a.b": "y"}}));
    let entries = [
        create("t_a.create", new()),
        update("t_b.update", old(), new()),
        update("t_b.marks_only", old(), old()),
        changed(replace("t_c.forced", old(), new()), json!({"replace_paths": [["tags", "a.b"], ["size"]]})),
        because(entry("t_c.create_first", &["create", "delete"], old(), old()), "replace_because_tainted"),
        because(replace("t_c.requested", old(), old()), "replace_by_request"),
        because(replace("t_c.triggered", old(), old()), "replace_by_triggers"),
        entry("t_d.terraform", &["create", "forget"], old(), new()),
        entry("t_d.tofu", &["forget", "create"], old(), new()),
        entry("t_d.forget", &["forget"], old(), Value::Null),
        because(delete("t_e.removed", old()), "delete_because_no_resource_config"),
        because(delete("t_e.counted[3]", old()), "delete_because_count_index"),
        with(delete("t_e.leftover", old()), json!({"deposed": "00c0ffee"})),
        unchanged("t_e.leftover", old()),
        with(unchanged("t_f.moved", old()), json!({"previous_address": "t_f.before"})),
        changed(unchanged("t_f.imported", old()), json!({"importing": {"id": "x"}})),
        because(entry("data.t_g.read", &["read"], Value::Null, json!({"id": UNKNOWN})), "read_because_config_unknown"),
        entry("ephemeral.t_h.opened", &["open"], Value::Null, Value::Null),
    ];
    let rest = json!({
        "output_changes": {"url": {"actions": ["update"], "before": "a", "after": "b"}, "same": {"actions": ["no-op"]}},
        "deferred_changes": [{"reason": "instance_count_unknown", "resource_change": create("t_i.later[*]", json!({}))}],
        "action_invocations": [{"address": "action.t_j.notify", "lifecycle_action_trigger":
            {"triggering_resource_address": "t_a.create", "action_trigger_event": "AfterCreate"}}],
    });
    let folder = Folder::new();
    folder.write("plangate.toml", "[[classify]]\ntypes = ['t_*']\nclass = 'harmless'");
    let report = folder.check(&with(plan(&entries), rest), &[]).exits(0).json();
    let counts =
        json!({"create": 1, "update": 2, "replace": 6, "delete": 3, "forget": 1, "read": 1, "move": 1, "import": 1});
    assert_eq!(report["plans"][0]["summary"], counts);
    let forced =
        report["plans"][0]["changes"].as_array().unwrap().iter().find(|change| change["address"] == "t_c.forced");
    assert_eq!(forced.unwrap()["forced_by"], json!(["size", r#"tags["a.b"]"#]));
    insta::assert_snapshot!(folder.run(&["check", "plan.json"]).stdout);
}
