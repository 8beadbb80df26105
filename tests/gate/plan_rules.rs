//! The rules about a plan as a whole.

use serde_json::{Value, json};

use crate::gate::{real_plan, with};
use crate::support::{Folder, create, entry, findings, plan, unchanged, update};

const NONE: [&str; 0] = [];

fn findings_with(entries: &[Value], more: Value) -> Vec<String> {
    Folder::new().check(&with(plan(entries), more), &[]).findings()
}

#[test]
fn an_errored_plan_blocks_and_raises_nothing_else() {
    let checks = json!([{"address": {"to_display": "a.b"}, "status": "fail"}]);
    let errored = with(plan(&[]), json!({"errored": true, "complete": false, "checks": checks}));
    assert_eq!(Folder::new().check(&errored, &[]).says("`a.b` fails.").findings(), ["block plan-errored -"]);
}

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
fn only_a_failed_check_is_a_finding() {
    let run = Folder::new().check(&real_plan("failed-check"), &[]).says("Fewer than two replicas.");
    assert_eq!(run.findings(), ["review failed-check -"]);
    let old_form = json!({"condition_results": [{"address": "a.b", "result": false, "error_message": "no"}]});
    assert_eq!(findings_with(&[], old_form), ["review failed-check -"]);
    for status in ["pass", "unknown"] {
        assert_eq!(
            findings_with(&[], json!({"checks": [{"address": {"to_display": "check.a"}, "status": status}]})),
            NONE
        );
    }
}

#[test]
fn provisioners_and_actions_are_notices() {
    let block = json!({"mode": "managed", "type": "a", "name": "b", "provisioners": [{"type": "local-exec"}]});
    let configuration = json!({"configuration": {"root_module": {"resources": [block]}}});
    assert_eq!(findings_with(&[create("a.b[0]", json!({}))], configuration.clone()), ["notice side-effect a.b[0]"]);
    assert_eq!(findings_with(&[update("a.b", json!({"x": 1}), json!({"x": 2}))], configuration), NONE);
    assert_eq!(
        findings_with(&[], json!({"action_invocations": [{"address": "action.a.b"}]})),
        ["notice side-effect -"]
    );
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
