//! `data-loss-in-place`: expiry rules.

use serde_json::{Value, json};

use crate::rules::data_loss_in_place::RULE;
use crate::rules::{configured, imported};
use crate::support::{UNKNOWN, create, delete, unchanged, update};

const LIFECYCLE: &str = "aws_s3_bucket_lifecycle_configuration";

fn rule(prefix: &str, days: u32) -> Value {
    json!({"id": "old", "status": "Enabled", "filter": [{"prefix": prefix}], "expiration": [{"days": days}]})
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn lifecycle(bucket: &str, rules: &[Value]) -> Value {
    json!({"bucket": bucket, "rule": rules})
}

fn edited(before: &[Value], after: &[Value]) -> [Value; 1] {
    [update(&format!("{LIFECYCLE}.a"), lifecycle("b", before), lifecycle("b", after))]
}

#[test]
fn s3_rules_that_delete_more() {
    let tagged = with(rule("", 30), "filter", json!([{"tag": [{"key": "temp", "value": "yes"}]}]));
    let versions =
        |kept| json!([{"noncurrent_version_expiration": [{"noncurrent_days": 30, "newer_noncurrent_versions": kept}]}]);
    RULE.ranks(json!([
        [LIFECYCLE, "rule", [], [rule("tmp/", 30)]],
        [LIFECYCLE, "rule", [rule("tmp/", 30)], [rule("tmp/", 7)]],
        [LIFECYCLE, "rule", [rule("tmp/a/", 30)], [rule("tmp/", 30)]],
        [LIFECYCLE, "rule", [with(rule("", 30), "status", json!("Disabled"))], [rule("", 30)]],
        [LIFECYCLE, "rule", [tagged], [rule("", 30)]],
        [LIFECYCLE, "rule", versions(5), versions(1)],
        [LIFECYCLE, "rule.expiration.date", "2031-01-01T00:00:00Z", "2030-01-01T00:00:00Z"],
        ["aws_s3_bucket", "lifecycle_rule", [], [{"enabled": true, "expiration": [{"days": 1}]}]]
    ]));
    RULE.says(&edited(&[rule("", 30)], &[rule("", 7)]), r#"rule `"old"` deletes objects after `7` days (was `30`)"#);
    RULE.says(&edited(&[rule("tmp/", 7)], &[rule("", 7)]), r#"no longer only under `"tmp/"`"#);
}

#[test]
fn s3_rules_that_delete_nothing_new() {
    let harmless = json!({
        "id": "tidy", "status": "Enabled", "transition": [{"days": 30, "storage_class": "GLACIER"}],
        "abort_incomplete_multipart_upload": [{"days_after_initiation": 1}],
        "expiration": [{"days": 0, "expired_object_delete_marker": true}]
    });
    RULE.is_quiet(&edited(&[], &[harmless.clone(), with(harmless, "expiration", json!([{"days": UNKNOWN}]))]));
    RULE.is_quiet(&edited(&[rule("a/", 30)], &[with(rule("a/", 30), "id", json!("renamed"))]));
    RULE.is_quiet(&edited(&[rule("", 30)], &[rule("", 30), rule("a/", 90)]));
    RULE.is_quiet(&edited(&[rule("a/", 30)], &[with(rule("a/", 30), "prefix", json!(UNKNOWN))]));
}

#[test]
fn a_new_configuration_counts_on_a_bucket_that_exists() {
    let added = |bucket| create(&format!("{LIFECYCLE}.a"), lifecycle(bucket, &[rule("", 30)]));
    let bucket = json!({"bucket": "b"});
    RULE.says(&[added("b")], "will expire");
    RULE.says(&[added("b"), imported(unchanged("aws_s3_bucket.a", bucket.clone()))], "will expire");
    RULE.says(&[added("b"), create("aws_s3_bucket.other", json!({"bucket": "c"}))], "will expire");
    RULE.is_quiet(&[added("b"), create("aws_s3_bucket.a", bucket)]);
    let reading = |source| json!({format!("{LIFECYCLE}.a"): {"bucket": {"references": [source]}}});
    RULE.is_quiet_on(&configured(&[added(UNKNOWN)], reading("aws_s3_bucket.a.id")));
    RULE.says_of(&configured(&[added(UNKNOWN)], reading("data.aws_s3_bucket.a.id")), "will expire");
}

#[test]
fn rules_that_only_move_to_another_resource_are_not_new() {
    let values = lifecycle("b", &[rule("a/", 30)]);
    let added = || create(&format!("{LIFECYCLE}.a"), values.clone());
    let inline =
        json!({"bucket": "b", "lifecycle_rule": [{"enabled": true, "prefix": "a/", "expiration": [{"days": 30}]}]});
    RULE.is_quiet(&[added(), unchanged("aws_s3_bucket.a", inline)]);
    RULE.is_quiet(&[added(), delete(&format!("{LIFECYCLE}.old"), values.clone())]);
}

#[test]
fn other_providers_rules() {
    let gcs = |action, condition| json!([{"action": [{"type": action}], "condition": [condition]}]);
    let deleting = |condition| gcs("Delete", condition);
    let azure = |days, prefixes| {
        let blob = json!({"delete_after_days_since_modification_greater_than": days, "tier_to_cool_after_days_since_modification_greater_than": 1});
        json!([{"name": "r", "enabled": true, "filters": [{"prefix_match": prefixes}], "actions": [{"base_blob": [blob]}]}])
    };
    let ecr = |status, count| {
        json!({"rules": [{"action": {"type": "expire"}, "selection": {"tagStatus": status, "countNumber": count}}]})
            .to_string()
    };
    let cleanup = |dry| json!({"cleanup_policy_dry_run": dry, "cleanup_policies": [{"id": "c", "action": "DELETE"}]});
    let (bucket, rules) = ("google_storage_bucket", "lifecycle_rule");
    RULE.ranks(json!([
        [bucket, rules, gcs("SetStorageClass", json!({"age": 30})), deleting(json!({"age": 30}))],
        [bucket, rules, deleting(json!({"age": 365})), deleting(json!({"age": 30}))],
        [bucket, rules, deleting(json!({"matches_prefix": ["a"]})), deleting(json!({"matches_prefix": ["a", "b"]}))],
        [bucket, rules, deleting(json!({"matches_suffix": [".tmp"]})), deleting(json!({"matches_suffix": []}))],
        [bucket, rules, deleting(json!({"with_state": "ARCHIVED"})), deleting(json!({"with_state": "ANY"}))],
        ["google_artifact_registry_repository", "", cleanup(true), cleanup(false)],
        [
            "google_bigtable_gc_policy",
            "gc_rules",
            r#"{"rules":[{"max_age":"720h"}]}"#,
            r#"{"rules":[{"max_age":"1h"}]}"#
        ],
        ["azurerm_storage_management_policy", "rule", azure(-1, json!([])), azure(0, json!([]))],
        ["azurerm_storage_management_policy", "rule", azure(90, json!([])), azure(30, json!([]))],
        ["azurerm_storage_management_policy", "rule", azure(30, json!(["tmp/"])), azure(30, json!([]))],
        ["aws_ecr_lifecycle_policy", "policy", ecr("any", 100), ecr("any", 10)],
        ["aws_ecr_lifecycle_policy", "policy", ecr("untagged", 10), ecr("any", 10)]
    ]));
    let policy = |account| json!({"storage_account_id": account, "rule": azure(30, json!([]))});
    RULE.says(
        &[create("azurerm_storage_management_policy.a", policy("/subscriptions/s/a"))],
        "deletes blobs `30` days",
    );
    RULE.is_quiet(&[
        create("azurerm_storage_management_policy.a", policy(UNKNOWN)),
        create("google_storage_bucket.a", json!({rules: deleting(json!({"age": 1}))})),
    ]);
}

#[test]
fn a_new_column_family_has_nothing_to_lose() {
    let policy = |family| {
        let values = json!({"table": "t", "column_family": family, "max_version": [{"number": 1}]});
        create("google_bigtable_gc_policy.a", values)
    };
    let table = || unchanged("google_bigtable_table.a", json!({"name": "t", "column_family": [{"family": "old"}]}));
    RULE.says(&[policy("old"), table()], "all but `1` versions");
    RULE.is_quiet(&[policy("new"), table()]);
}

#[test]
fn a_tag_or_a_suffix_narrows_a_rule_however_it_is_written() {
    let filtered = |filter| json!([with(rule("", 30), "filter", json!([filter]))]);
    let one = |value| filtered(json!({"tag": [{"key": "temp", "value": value}]}));
    let two = filtered(json!({"and": [{"tags": {"temp": "yes", "team": "a"}}]}));
    let ending = |suffix| json!([{"action": [{"type": "Delete"}], "condition": [{"matches_suffix": [suffix]}]}]);
    RULE.ranks(json!([
        [LIFECYCLE, "rule", two, one("yes")],
        ["google_storage_bucket", "lifecycle_rule", ending(".tmp.gz"), ending(".gz")]
    ]));
    let address = format!("{LIFECYCLE}.a");
    RULE.says(&[update(&address, json!({"rule": one("yes")}), json!({"rule": one("no")}))], "with a wider filter");
}

#[test]
fn a_finding_tells_what_the_rule_reaches_and_what_it_did_before() {
    let said = |before: &[Value], after: Value| {
        let found = RULE.says(&edited(before, &[after]), "");
        found.split_once("deletes objects after ").unwrap().1.to_owned()
    };
    assert_eq!(said(&[rule("a/", 30)], rule("a/", 7)), r#"`7` days (was `30`) under `"a/"`."#);
    assert_eq!(said(&[rule("a/", 30)], rule("b/", 30)), r#"`30` days under `"b/"` (was `"a/"`)."#);
    assert_eq!(said(&[with(rule("", 30), "id", json!("other"))], rule("", 7)), "`7` days.");
    let larger_than = |size| with(rule("", 7), "filter", json!([{"object_size_greater_than": size}]));
    assert_eq!(said(&[], larger_than(json!(100))), "`7` days where `object_size_greater_than` is `100`.");
    assert_eq!([said(&[], larger_than(json!(0))), said(&[], larger_than(json!(UNKNOWN)))], ["`7` days."; 2]);
}

#[test]
fn unknown_rules_count_only_if_the_configuration_sets_them() {
    let address = "aws_s3_bucket.a";
    let bucket = |rules| [update(address, json!({"bucket": "b"}), json!({"bucket": "b", "lifecycle_rule": rules}))];
    let reading = || json!({address: {"lifecycle_rule": {"references": ["var.rules"]}}});
    RULE.says_of(&configured(&bucket(json!(UNKNOWN)), reading()), "known only after apply: `lifecycle_rule`");
    RULE.is_quiet_on(&configured(&bucket(json!(UNKNOWN)), json!({address: {}})));
    RULE.is_quiet_on(&configured(&bucket(json!([{"enabled": true}])), reading()));
}
