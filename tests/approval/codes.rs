//! What a code follows, and what it survives.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{database, text};
use crate::support::{Folder, Run, UNKNOWN, create, delete, entry, plan, replace};

fn code(entries: &[Value], name: &str, key: Option<&str>) -> String {
    let folder = Folder::new();
    let mut command = folder.write("plan.json", plan(entries).to_string()).plangate();
    command.args(["check", "plan.json", "--json", "--name", name]).envs(key.map(|key| ("PLANGATE_RECEIPT_KEY", key)));
    text(&Run::of(&command.output().unwrap()).json()["approval_code"])
}

#[test]
fn a_code_survives_a_refresh_and_an_unrelated_change() {
    let refreshed = |time: &str| delete("aws_db_instance.a", json!({"id": "db-1", "latest_restorable_time": time}));
    let first = code(&[refreshed("10:00")], "prod", None);
    assert_eq!(first.len(), 32);
    assert_eq!(first, code(&[create("aws_sns_topic.news", json!({})), refreshed("11:00")], "prod", None));
}

#[test]
fn a_code_follows_the_plan_the_address_the_object_and_the_values() {
    let address = "aws_db_instance.a";
    let replaced =
        |engine: &str| replace(address, json!({"id": "db-1", "engine": "a"}), json!({"id": UNKNOWN, "engine": engine}));
    let codes = [
        code(&[database(address)], "prod", None),
        code(&[database(address)], "staging", None),
        code(&[database("aws_db_instance.b")], "prod", None),
        code(&[database(address), database("aws_db_instance.b")], "prod", None),
        code(&[delete(address, json!({"id": "db-2"}))], "prod", None),
        code(&[delete(address, json!({"id": "db-1", "skip_final_snapshot": true}))], "prod", None),
        code(&[replaced("b")], "prod", None),
        code(&[replaced("c")], "prod", None),
    ];
    assert_eq!(codes.iter().collect::<HashSet<_>>().len(), codes.len(), "{codes:#?}");
}

#[test]
fn a_code_tells_apart_the_objects_that_a_receipt_does() {
    let of = |before: Value| code(&[delete("acme_thing.a", before)], "prod", None);
    let claim = |name: &str, version: u32| json!({"metadata": [{"name": name, "resource_version": version}]});
    assert_ne!(of(json!({"id": "db", "region": "eu-west-1"})), of(json!({"id": "db", "region": "us-east-1"})));
    assert_ne!(of(json!({"name": "db", "namespace": "test"})), of(json!({"name": "db", "namespace": "live"})));
    assert_ne!(of(json!({"size": 1})), of(json!({"size": 2})));
    assert_ne!(of(claim("old", 1)), of(claim("live", 1)));
    assert_eq!(of(claim("old", 1)), of(claim("old", 2)));
}

#[test]
fn a_code_does_not_give_away_a_name_inside_a_hidden_value() {
    let with = |name: &str| {
        let mut change = delete("acme_thing.a", json!({"manifest": {"metadata": {"name": name}}}));
        change["change"]["before_sensitive"] = json!({"manifest": true});
        code(&[change], "prod", None)
    };
    assert_eq!(with("a"), with("b"));
}

#[test]
fn a_code_follows_a_secret_only_under_the_key() {
    let with = |password: &str, key| {
        let mut change = replace("aws_db_instance.a", json!({"id": "db-1"}), json!({"password": password}));
        change["change"]["after_sensitive"] = json!({"password": true});
        code(&[change], "prod", key)
    };
    let key = Some("a key that is long enough");
    assert_eq!(with("first secret", None), with("other secret", None));
    assert_eq!(with("first secret", key), with("first secret", key));
    assert_ne!(with("first secret", key), with("other secret", key));
}

#[test]
fn a_code_follows_a_policy_document_that_is_read_during_the_apply() {
    let with = |actions: &[&str]| {
        let statement = json!({"effect": "Allow", "actions": actions, "resources": ["*"]});
        let document = json!({"json": UNKNOWN, "statement": [statement]});
        let mut plan = plan(&[
            create("aws_iam_policy.app", json!({"policy": UNKNOWN})),
            entry("data.aws_iam_policy_document.app", &["read"], Value::Null, document),
        ]);
        let references = ["data.aws_iam_policy_document.app.json", "data.aws_iam_policy_document.app"];
        plan["configuration"]["root_module"]["resources"] = json!([
            {"mode": "managed", "type": "aws_iam_policy", "name": "app", "expressions": {"policy": {"references": references}}},
            {"mode": "data", "type": "aws_iam_policy_document", "name": "app", "expressions": {}},
        ]);
        let finding = Folder::new().check(&plan, &[]).json()["plans"][0]["findings"][0].take();
        (text(&finding["rule"]), text(&finding["code"]))
    };
    let (narrow, wide) = (with(&["iam:*"]), with(&["iam:*", "s3:GetObject"]));
    assert!(narrow.0 == wide.0 && narrow.1 != wide.1, "{narrow:?} {wide:?}");
}
