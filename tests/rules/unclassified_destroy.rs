//! `unclassified-destroy`, and the `classify` entries that settle it.

use serde_json::json;

use crate::policy::with_policy;
use crate::support::samples::NONE;
use crate::support::{Folder, create, delete, findings, plan, replace, update};

fn entry(types: &str, class: &str) -> String {
    format!("[[classify]]\ntypes = [\"{types}\"]\nclass = \"{class}\"\n")
}

fn deleting(address: &str, policy: &str) -> Vec<String> {
    with_policy(policy).check(&plan(&[delete(address, json!({}))]), &[]).findings()
}

#[test]
fn only_destroying_an_unknown_type_needs_a_review() {
    let entries = [
        delete("mycloud_widget.deleted", json!({"name": "old"})),
        replace("mycloud_widget.replaced", json!({}), json!({})),
        create("mycloud_widget.created", json!({"name": "new"})),
        update("mycloud_widget.updated", json!({"size": 1}), json!({"size": 2})),
        delete("data.mycloud_widget.read", json!({})),
        delete("null_resource.known", json!({})),
    ];
    assert_eq!(
        findings(&entries),
        ["review unclassified-destroy mycloud_widget.deleted", "review unclassified-destroy mycloud_widget.replaced"]
    );
}

#[test]
fn the_printed_lines_settle_it() {
    // The second type is one letter from a listed one, which a policy would take for a slip.
    let deleted = plan(&[delete("mycloud_widget.a", json!({})), delete("aws_instances.b", json!({}))]);
    let report = Folder::new().check(&deleted, &[]).json();
    let found = report["plans"][0]["findings"].as_array().unwrap();
    assert_eq!(found.len(), 2);
    let lines = found.iter().flat_map(|finding| finding["snippet"].as_array().unwrap());
    let policy: String = lines.map(|line| format!("{}\n", line.as_str().unwrap())).collect();
    assert_eq!(with_policy(&policy).check(&deleted, &[]).exits(0).findings(), NONE);
}

#[test]
fn each_class_raises_its_rule() {
    assert_eq!(deleting("my_x.a", &entry("my_*", "harmless")), NONE);
    assert_eq!(deleting("my_x.a", &entry("my_*", "disruptive")), ["review disruptive-destroy my_x.a"]);
    assert_eq!(deleting("my_x.a", &entry("my_*", "stateful")), ["block stateful-delete my_x.a"]);
    assert_eq!(deleting("my_x.a", &entry("other_*", "harmless")), ["review unclassified-destroy my_x.a"]);
    assert_eq!(deleting("my_x.a", "[stateful]\nremove = ['my_*']"), NONE);
}

#[test]
fn a_later_entry_wins() {
    let policy = entry("my_*", "disruptive") + &entry("my_x", "harmless");
    assert_eq!(deleting("my_x.a", &policy), NONE);
    assert_eq!(deleting("my_y.a", &policy), ["review disruptive-destroy my_y.a"]);
}

#[test]
fn only_an_exact_name_lowers_a_type_that_holds_data() {
    let broad = entry("aws_*", "harmless");
    assert_eq!(deleting("aws_instance.a", &broad), NONE);
    assert_eq!(deleting("aws_sqs_queue.a", &broad), ["block stateful-delete aws_sqs_queue.a"]);
    let exact = entry("aws_sqs_queue", "disruptive");
    assert_eq!(deleting("aws_sqs_queue.a", &exact), ["review disruptive-destroy aws_sqs_queue.a"]);
}

#[test]
fn a_wrong_class_is_a_mistake() {
    with_policy(&entry("my_x", "harmles")).run(&["policy", "validate"]).exits(1).says("did you mean `harmless`");
}
