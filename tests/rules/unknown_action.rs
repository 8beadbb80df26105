//! `unknown-action`.

use serde_json::json;

use crate::rules::findings_with;
use crate::support::{entry, findings};

#[test]
fn an_unknown_action_blocks_wherever_it_stands() {
    for actions in [&["shred"][..], &[], &["update", "delete"], &["create", "delete", "create"]] {
        assert_eq!(findings(&[entry("a.b", actions, json!({}), json!({}))]), ["block unknown-action a.b"]);
    }
    assert_eq!(
        findings_with(&[], json!({"output_changes": {"x": {"actions": ["shred"]}}})),
        ["block unknown-action -"]
    );
    let deferred = json!({"deferred_changes": [{"resource_change": entry("a.b", &["shred"], json!({}), json!({}))}]});
    assert_eq!(findings_with(&[], deferred), ["block unknown-action -", "review partial-plan -"]);
}
