//! `partial-plan`.

use serde_json::{Value, json};

use crate::rules::findings_with;
use crate::support::samples::{NONE, with};
use crate::support::{Folder, create, entry, plan, unchanged};

#[test]
fn a_partial_plan_is_noticed_with_or_without_a_flag() {
    let objects = ["a.b", "a.c"].map(|address| json!({"address": address, "mode": "managed"}));
    let state = json!({"prior_state": {"values": {"root_module": {"resources": objects}}}});
    let (b, c) = (unchanged("a.b", json!({})), unchanged("a.c", json!({})));
    assert_eq!(findings_with(&[], json!({"complete": false})), ["review partial-plan -"]);
    let targeted = with(plan(&[b.clone(), create("a.d", json!({})), create("a.e", json!({}))]), state.clone());
    assert_eq!(
        Folder::new().check(&targeted, &[]).says("1 object in the state: `a.c`").findings(),
        ["review partial-plan -"]
    );
    let deferred_action = json!({"deferred_action_invocations": [{"action_invocation": {"address": "action.a.b"}}]});
    assert_eq!(findings_with(&[], deferred_action), ["review partial-plan -"]);

    assert_eq!(findings_with(&[b, c], state.clone()), NONE);
    assert_eq!(findings_with(&[], state), NONE, "a refresh-only plan has no entries");
    assert_eq!(findings_with(&[], json!({"complete": true})), NONE);
}

#[test]
fn data_sources_and_deposed_objects_neither_make_nor_mask_a_partial_plan() {
    let state = |objects: Value| json!({"prior_state": {"values": {"root_module": {"resources": objects}}}});
    let managed = |address| json!({"address": address, "mode": "managed"});
    let kept = || unchanged("null_resource.kept", json!({}));
    let with_data = state(json!([managed("null_resource.kept"), {"address": "data.null_resource.c", "mode": "data"}]));
    assert_eq!(findings_with(&[kept()], with_data), [""; 0]);

    let deposed =
        with(entry("null_resource.kept", &["delete"], json!({}), Value::Null), json!({"deposed": "00000001"}));
    let left_out = state(json!([managed("null_resource.kept"), managed("null_resource.left_out")]));
    assert_eq!(
        findings_with(&[kept(), deposed, create("null_resource.new", json!({}))], left_out),
        ["review partial-plan -"]
    );
}
