//! `mass-destroy` weighs what is lost, not only how much is destroyed.

use serde_json::{Value, json};

use crate::support::samples::{NONE, with};
use crate::support::{create, delete, findings, replace, unchanged};

const LAYER: &str = "aws_lambda_layer_version";

fn mass_destroy(entries: &[Value]) -> Option<String> {
    findings(entries).into_iter().find(|finding| finding.contains("mass-destroy"))
}

fn named(name: &str, number: usize) -> Value {
    json!({"name": format!("{name}-{number}")})
}

#[test]
fn harmless_replacements_do_not_count() {
    let all_replaced = |type_name: &str| -> Vec<Value> {
        (0..40).map(|n| replace(&format!("{type_name}.it[{n}]"), named("old", n), named("new", n))).collect()
    };
    assert_eq!(mass_destroy(&all_replaced(LAYER)), None);
    assert_eq!(mass_destroy(&all_replaced("aws_instance")).unwrap(), "block mass-destroy -");
}

#[test]
fn a_harmless_delete_counts_unless_its_block_gets_a_new_instance() {
    let rotated = |successors: usize| -> Vec<Value> {
        let deletes = (0..12).map(|n| delete(&format!(r#"{LAYER}.it["old{n}"]"#), named("old", n)));
        let creates = (0..successors).map(|n| create(&format!(r#"{LAYER}.it["new{n}"]"#), named("new", n)));
        deletes.chain(creates).collect()
    };
    assert_eq!(mass_destroy(&rotated(12)), None);
    assert_eq!(mass_destroy(&rotated(1)).unwrap(), "block mass-destroy -");
}

#[test]
fn a_small_state_of_which_nothing_is_declared_is_a_review() {
    let undeclared = |n: usize| {
        let reason = json!({"action_reason": "delete_because_no_resource_config"});
        with(delete(&format!("aws_cloudwatch_metric_alarm.billing{n}"), named("billing", n)), reason)
    };
    let declared = |name: &str, n: usize| create(&format!("aws_cloudwatch_metric_alarm.new{n}"), named(name, n));
    let swapped = |name: &str| -> Vec<Value> { (0..4).flat_map(|n| [undeclared(n), declared(name, n)]).collect() };
    assert_eq!(mass_destroy(&swapped("reports")).unwrap(), "review mass-destroy -");
    assert_eq!(mass_destroy(&swapped("billing")), None, "these are only renamed");

    let beside_one_that_stays = [swapped("reports"), vec![unchanged("aws_sns_topic.alerts", json!({}))]].concat();
    assert_eq!(mass_destroy(&beside_one_that_stays), None);
}

#[test]
fn mass_destroy_has_two_thresholds() {
    let destroying = |destroyed: usize, of: usize| {
        let entry = |n| {
            if n < destroyed {
                delete(&format!("null_resource.n{n}"), json!({}))
            } else {
                unchanged(&format!("null_resource.n{n}"), json!({}))
            }
        };
        findings(&(0..of).map(entry).chain([create("a_c.new", json!({}))]).collect::<Vec<_>>())
    };
    assert_eq!(destroying(10, 19), ["block mass-destroy -"]);
    assert_eq!(destroying(10, 20), NONE);
    assert_eq!(destroying(9, 9), NONE);
    assert_eq!(destroying(50, 200), NONE);
    assert_eq!(destroying(51, 200), ["review mass-destroy -"]);
}
