//! `data-loss-in-place`: retention, time to live, replicas, columns and keys.

mod expiry;

use serde_json::json;

use crate::rules::Rule;
use crate::support::{UNKNOWN, create, delete, replace, update};

pub const RULE: Rule = Rule("data-loss-in-place");

#[test]
fn retention_cuts_know_what_forever_is() {
    RULE.ranks(json!([
        ["aws_cloudwatch_log_group", "retention_in_days", 365, 30],
        ["aws_cloudwatch_log_group", "retention_in_days", 0, 3653],
        ["aws_cloudwatch_event_archive", "retention_days", null, 90],
        ["aws_kinesis_stream", "retention_period", 168, 24],
        ["aws_sqs_queue", "message_retention_seconds", 1_209_600, 60],
        ["google_logging_project_bucket_config", "retention_days", 365, 30],
        ["google_pubsub_topic", "message_retention_duration", "86400s", ""],
        ["google_pubsub_subscription", "message_retention_duration", "604800s", "600s"],
        ["google_managed_kafka_topic", "configs", {"retention.ms": "-1"}, {}],
        ["azurerm_log_analytics_workspace", "retention_in_days", 730, 30],
        ["azurerm_eventhub", "message_retention", 7, 1],
        ["azurerm_servicebus_queue", "default_message_ttl", "P10675199DT2H48M5.4775807S", "PT1H"],
        ["azurerm_kusto_database", "soft_delete_period", null, "P31D"],
        ["confluent_kafka_topic", "config", {"retention.ms": "-1"}, {"retention.ms": "86400000"}],
        ["kafka_topic", "config", {}, {"retention.bytes": "1000"}],
        ["kafka_topic", "config", {"cleanup.policy": "compact"}, {"cleanup.policy": "compact,delete"}]
    ]));
}

#[test]
fn a_time_to_live_is_switched_on_or_a_key_off() {
    RULE.ranks(json!([
        ["aws_dynamodb_table", "ttl.enabled", false, true],
        ["aws_kms_key", "is_enabled", true, false],
        ["google_bigquery_table", "time_partitioning.expiration_ms", 0, 86_400_000],
        ["google_bigquery_table", "expiration_time", null, 1_900_000_000_000_i64],
        ["google_firestore_field", "ttl_config", [], [{}]],
        ["google_kms_crypto_key_version", "state", "ENABLED", "DISABLED"],
        ["azurerm_cosmosdb_sql_container", "default_ttl", -1, 3600],
        ["azurerm_cosmosdb_mongo_collection", "default_ttl_seconds", null, 3600]
    ]));
}

#[test]
fn replicas_and_columns_are_dropped() {
    let (two, one) = (r#"[{"name":"id"},{"name":"email"}]"#, r#"[{"name":"ID"}]"#);
    RULE.ranks(json!([
        ["aws_dynamodb_table", "replica", [{"region_name": "a"}, {"region_name": "b"}], [{"region_name": "b"}]],
        ["google_bigquery_table", "schema", two, one],
        ["google_bigtable_table", "column_family", [{"family": "a"}], []],
        ["google_spanner_database", "ddl", ["CREATE TABLE t"], ["CREATE TABLE t", "ALTER TABLE t DROP  COLUMN c"]],
        ["azurerm_cosmosdb_account", "geo_location", [{"location": "westeurope"}, {"location": "b"}], [{"location": "West Europe"}]]
    ]));
    let table = update("google_bigquery_table.a", json!({"schema": two}), json!({"schema": one}));
    RULE.says(&[table], r#"Columns are dropped with their data: `schema` loses `"email"`."#);
}

#[test]
fn near_misses() {
    let view = |schema| json!({"schema": schema, "view": [{"query": "q"}]});
    let logs = |days| json!({"retention_in_days": days});
    RULE.is_quiet(&[
        create("aws_cloudwatch_log_group.new", logs(json!(1))),
        update("aws_cloudwatch_log_group.same", logs(json!(null)), logs(json!(0))),
        replace("aws_cloudwatch_log_group.replaced", logs(json!(30)), logs(json!(1))),
        update("azurerm_cosmosdb_sql_container.a", json!({"default_ttl": null}), json!({"default_ttl": -1})),
        update("google_bigquery_table.view", view(r#"[{"name":"a"}]"#), view("[]")),
        update("aws_dynamodb_table.a", json!({"replica": [{"region_name": "a"}]}), json!({"replica": UNKNOWN})),
    ]);
}

#[test]
fn a_time_to_live_of_its_own_counts_on_a_database_that_exists() {
    let field = || create("google_firestore_field.a", json!({"database": "db", "ttl_config": [{}]}));
    RULE.says(&[field()], "time to live");
    RULE.is_quiet(&[field(), create("google_firestore_database.a", json!({"name": "db"}))]);
}

#[test]
fn nested_fields_and_retention_inside_json() {
    let schema = |fields: &[&str]| {
        let fields: Vec<_> = fields.iter().map(|name| json!({"name": name, "type": "STRING"})).collect();
        json!([{"name": "address", "type": "RECORD", "fields": fields}]).to_string()
    };
    let kept_for = |milliseconds: &str| json!({"retention.ms": milliseconds}).to_string();
    let columns = |names: &[&str]| names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>();
    RULE.tells_apart(
        "review",
        json!([
            [
                "google_bigquery_table",
                "schema",
                schema(&["city", "zip"]),
                schema(&["city"]),
                schema(&["zip", "city", "street"])
            ],
            ["snowflake_table", "column", columns(&["A", "B"]), columns(&["A", "C"]), columns(&["A", "B", "C"])],
            ["aws_msk_topic", "configs", kept_for("604800000"), kept_for("60000"), kept_for("-1")],
            [
                "helm_release",
                "values",
                ["image: a"],
                ["persistence:\n  enabled: false"],
                ["metrics:\n  enabled: false"]
            ]
        ]),
    );
}

#[test]
fn deleting_a_table_setting_brings_back_a_shorter_retention() {
    let table = |days: u32| {
        delete("azurerm_log_analytics_workspace_table.a", json!({"name": "Audit", "total_retention_in_days": days}))
    };
    RULE.says(&[table(2556)], "workspace's retention");
    RULE.is_quiet(&[table(30)]);
}

#[test]
fn bigtable_rules_that_become_a_union() {
    let policy = |mode: &str| {
        let rules = json!({"mode": mode, "rules": [{"max_age": "720h"}, {"max_version": 1}]});
        json!({"table": "t", "gc_rules": rules.to_string()})
    };
    RULE.says(&[update("google_bigtable_gc_policy.a", policy("intersection"), policy("union"))], "will expire");
    RULE.is_quiet(&[update("google_bigtable_gc_policy.a", policy("union"), policy("intersection"))]);
}

#[test]
fn a_delete_rule_that_loses_its_size_limit() {
    let bucket = |size: u32| json!({"lifecycle_rule": [{"action": [{"type": "Delete"}], "condition": [{"age": 30, "size_above_bytes": size}]}]});
    RULE.says(&[update("google_storage_bucket.a", bucket(1000), bucket(0))], "will expire");
    RULE.is_quiet(&[update("google_storage_bucket.a", bucket(1000), bucket(5000))]);
}
