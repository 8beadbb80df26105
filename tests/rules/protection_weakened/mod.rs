//! `protection-weakened`.

mod defences;
mod oversight;

use serde_json::json;

use crate::rules::{Rule, configured, imported, nested};
use crate::support::{UNKNOWN, create, delete, entry, replace, unchanged, update};

const RULE: Rule = Rule("protection-weakened");

#[test]
fn aws_protections() {
    let algorithm = "rule.apply_server_side_encryption_by_default.sse_algorithm";
    RULE.ranks(json!([
        ["aws_db_instance", "deletion_protection", true, false],
        ["aws_cognito_user_pool", "deletion_protection", "ACTIVE", "INACTIVE"],
        ["aws_lb", "enable_deletion_protection", true, null],
        ["aws_instance", "disable_api_termination", true, false],
        ["aws_s3_bucket", "force_destroy", false, true],
        ["aws_ecr_repository", "force_delete", null, true],
        ["aws_rds_cluster", "skip_final_snapshot", false, true],
        ["aws_rds_cluster", "backup_retention_period", 14, 7],
        ["aws_elasticache_replication_group", "snapshot_retention_limit", 5, null],
        ["aws_backup_plan", "rule.lifecycle", [], [{"delete_after": 30}]],
        ["aws_backup_plan", "rule.lifecycle.delete_after", 90, 30],
        ["aws_backup_selection", "resources", ["arn:a", "arn:b"], ["arn:a"]],
        ["aws_dynamodb_table", "point_in_time_recovery.enabled", true, false],
        ["aws_secretsmanager_secret", "recovery_window_in_days", 30, 0],
        ["aws_s3_bucket_versioning", "versioning_configuration.status", "Enabled", "Suspended"],
        ["aws_s3_bucket_object_lock_configuration", "rule.default_retention.mode", "COMPLIANCE", "GOVERNANCE"],
        ["aws_s3_bucket_server_side_encryption_configuration", algorithm, "aws:kms", "AES256"],
        ["aws_kinesis_stream", "encryption_type", "KMS", "NONE"],
        ["aws_sns_topic", "kms_master_key_id", "alias/k", ""]
    ]));
}

#[test]
fn google_protections() {
    let backups = "settings.backup_configuration";
    RULE.ranks(json!([
        ["google_sql_database_instance", "deletion_protection", true, false],
        ["google_sql_database_instance", "settings.deletion_protection_enabled", true, false],
        ["google_sql_database_instance", format!("{backups}.enabled"), true, false],
        ["google_sql_database_instance", format!("{backups}.point_in_time_recovery_enabled"), true, false],
        ["google_sql_database_instance", format!("{backups}.backup_retention_settings.retained_backups"), 30, 7],
        ["google_bigtable_table", "deletion_protection", "PROTECTED", "UNPROTECTED"],
        ["google_firestore_database", "delete_protection_state", "DELETE_PROTECTION_ENABLED", "DELETE_PROTECTION_DISABLED"],
        ["google_project", "deletion_policy", "PREVENT", "DELETE"],
        ["google_firestore_database", "deletion_policy", "ABANDON", "DELETE"],
        ["google_bigquery_dataset", "delete_contents_on_destroy", false, true],
        ["google_storage_bucket", "force_destroy", false, true],
        ["google_storage_bucket", "versioning.enabled", true, false],
        ["google_storage_bucket", "soft_delete_policy.retention_duration_seconds", 604_800, 0],
        ["google_storage_bucket", "retention_policy", [{"retention_period": "86400"}], []],
        ["google_storage_bucket", "encryption", [{"default_kms_key_name": "k"}], []],
        ["google_spanner_database", "version_retention_period", "3d", "24h"]
    ]));
}

#[test]
fn azure_and_other_protections() {
    RULE.ranks(json!([
        ["azurerm_key_vault", "purge_protection_enabled", true, false],
        ["azurerm_key_vault", "soft_delete_retention_days", 90, 7],
        ["azurerm_postgresql_flexible_server", "backup_retention_days", 35, 7],
        ["azurerm_mssql_database", "short_term_retention_policy.retention_days", 35, 7],
        ["azurerm_mssql_database", "long_term_retention_policy.yearly_retention", "P5Y", "PT0S"],
        ["azurerm_mssql_database", "transparent_data_encryption_enabled", true, false],
        ["azurerm_storage_account", "blob_properties.versioning_enabled", true, false],
        ["azurerm_storage_account", "blob_properties.delete_retention_policy", [{"days": 7}], []],
        ["azurerm_backup_policy_vm", "retention_monthly", [{"count": 12}], []],
        ["azurerm_data_protection_backup_vault", "soft_delete", "On", "Off"],
        ["azurerm_recovery_services_vault", "immutability", "Unlocked", "Disabled"],
        ["kubernetes_persistent_volume_v1", "spec.persistent_volume_reclaim_policy", "Retain", "Delete"],
        ["github_branch_protection", "allows_force_pushes", false, true],
        ["mongodbatlas_advanced_cluster", "pit_enabled", true, false],
        ["mycloud_database", "deletion_protection", true, false],
        ["mycloud_bucket", "force_destroy", false, true]
    ]));
}

#[test]
fn one_finding_names_all_that_is_weakened() {
    let before = json!({"deletion_protection": true, "backup_retention_period": 14});
    let after = json!({"deletion_protection": false, "backup_retention_period": 1});
    RULE.says(
        &[imported(update("aws_db_instance.a", before, after))],
        "Deletion protection is turned off: `deletion_protection` (`true` → `false`). \
         Fewer backups are kept: `backup_retention_period` (`14` → `1`).",
    );
}

#[test]
fn what_is_not_made_worse_is_no_finding() {
    let sqs = |managed, key| json!({"sqs_managed_sse_enabled": managed, "kms_master_key_id": key});
    RULE.is_quiet(&[
        create("aws_db_instance.new", json!({"deletion_protection": false, "skip_final_snapshot": true})),
        update(
            "google_project.upgraded",
            json!({}),
            json!({"deletion_policy": "DELETE", "deletion_protection": false}),
        ),
        update("google_project.kept", json!({"deletion_policy": "PREVENT"}), json!({"deletion_policy": "ABANDON"})),
        update("aws_cloudwatch_event_rule.no_data", json!({"force_destroy": false}), json!({"force_destroy": true})),
        update("aws_sqs_queue.own_key", sqs(true, ""), sqs(false, "alias/k")),
        update("aws_sns_topic.new_key", json!({"kms_master_key_id": "a"}), json!({"kms_master_key_id": UNKNOWN})),
        update("aws_backup_selection.all", json!({"resources": ["arn:a"]}), json!({"resources": ["*"]})),
    ]);
}

#[test]
fn a_replacement_weakens_only_by_what_it_sets() {
    let before = json!({"storage_encrypted": true, "deletion_protection": true, "backup_retention_period": 7});
    let after = json!({"storage_encrypted": null, "deletion_protection": null, "backup_retention_period": UNKNOWN});
    let mut replaced = replace("aws_db_instance.a", before.clone(), after);
    RULE.is_quiet(&[replaced.clone()]);
    replaced["change"]["replace_paths"] = json!([["storage_encrypted"]]);
    RULE.says(&[replaced], "Encryption is turned off: `storage_encrypted` (`true` → `null`).");
    RULE.says(&[replace("aws_db_instance.a", before, json!({"deletion_protection": false}))], "Deletion protection");
}

#[test]
fn an_unknown_counts_only_if_the_configuration_sets_it() {
    let changes =
        [update("aws_eks_cluster.a", json!({"deletion_protection": true}), json!({"deletion_protection": UNKNOWN}))];
    RULE.is_quiet_on(&configured(&changes, json!({"aws_eks_cluster.a": {}})));
    let set = json!({"aws_eks_cluster.a": {"deletion_protection": {"references": ["data.x_y.z"]}}});
    RULE.says_of(&configured(&changes, set), "known only after apply");
}

#[test]
fn repeated_blocks_are_paired_by_name() {
    let rule = |name, days| json!({"rule_name": name, "lifecycle": [{"delete_after": days}]});
    let plan = |after| [update("aws_backup_plan.a", json!({"rule": [rule("day", 30), rule("year", 365)]}), after)];
    RULE.is_quiet(&plan(json!({"rule": [rule("annual", 365), rule("day", 30)]})));
    RULE.says(&plan(json!({"rule": [rule("year", 365), rule("day", 7)]})), "(`30` → `7`)");
    RULE.says(&plan(json!({"rule": [rule("day", 30)]})), "(`365` → `30`)");
}

#[test]
fn a_guard_may_go_only_with_what_it_guards_or_to_a_successor() {
    let group = "/subscriptions/s/resourceGroups/prod";
    let versioning = json!({"bucket": "b", "versioning_configuration": [{"status": "Enabled"}]});
    for (guard, values, parent, named) in [
        ("aws_s3_bucket_versioning", versioning, "aws_s3_bucket.a", json!({"id": "b"})),
        ("aws_backup_selection", json!({"resources": ["arn:db"]}), "aws_db_instance.a", json!({"arn": "arn:db"})),
        ("google_resource_manager_lien", json!({"parent": "projects/12"}), "google_project.a", json!({"number": "12"})),
        (
            "azurerm_management_lock",
            json!({"scope": group}),
            "azurerm_resource_group.a",
            json!({"id": group.to_lowercase()}),
        ),
        ("github_branch_protection", json!({"repository_id": "R_1"}), "github_repository.a", json!({"node_id": "R_1"})),
    ] {
        let deleted = || delete(&format!("{guard}.old"), values.clone());
        RULE.says(&[deleted()], "stays");
        RULE.says(&[deleted(), unchanged(parent, named.clone())], "stays");
        RULE.says(&[deleted(), entry(parent, &["forget"], named.clone(), json!(null))], "stays");
        RULE.says(&[deleted(), delete(parent, json!({"id": "another"}))], "stays");
        RULE.is_quiet(&[deleted(), delete(parent, named)]);
        RULE.is_quiet(&[deleted(), create(&format!("{guard}.new"), values.clone())]);
    }
}

#[test]
fn a_guard_that_guards_nothing_may_go() {
    let lock = json!({"scope": "/subscriptions/s"});
    RULE.is_quiet(&[
        delete("aws_s3_bucket_versioning.a", nested("versioning_configuration.status", &json!("Suspended"))),
        delete("azurerm_management_lock.a", lock.clone()),
        unchanged("azurerm_management_lock.b", lock),
    ]);
}

#[test]
fn a_backup_plan_may_go_with_all_the_data_beside_it() {
    let backups = || delete("module.a.aws_backup_plan.a", json!({"name": "daily"}));
    let elsewhere = || unchanged("module.b.aws_db_instance.b", json!({}));
    RULE.says(&[backups(), elsewhere()], "ends its backups");
    RULE.is_quiet(&[backups(), elsewhere(), delete("module.a.aws_db_instance.a", json!({}))]);
}

#[test]
fn a_new_setting_is_judged_against_its_bucket() {
    let values = json!({"bucket": "b", "versioning_configuration": [{"status": "Suspended"}]});
    let bucket = |enabled| unchanged("aws_s3_bucket.a", json!({"bucket": "b", "versioning": [{"enabled": enabled}]}));
    RULE.says(&[create("aws_s3_bucket_versioning.a", values.clone()), bucket(true)], "Versioning is turned off");
    RULE.is_quiet(&[create("aws_s3_bucket_versioning.a", values), bucket(false)]);
}

#[test]
fn an_unknown_counts_only_if_there_was_something_to_lose() {
    let address = "aws_db_instance.a";
    let findings = |name: &str, before| {
        let entries = [update(address, json!({name: before}), json!({name: UNKNOWN}))];
        RULE.findings(&configured(&entries, json!({address: {name: {"references": ["var.a"]}}}))).len()
    };
    assert_eq!([findings("deletion_protection", true), findings("deletion_protection", false)], [1, 0]);
    assert_eq!([findings("force_destroy", false), findings("force_destroy", true)], [1, 0]);
}

#[test]
fn a_guard_that_goes_to_another_object_leaves_the_first_bare() {
    let address = "aws_s3_bucket_versioning.a";
    let on = |bucket| json!({"bucket": bucket, "versioning_configuration": [{"status": "Enabled"}]});
    RULE.says(&[replace(address, on("a"), on("b"))], r#"Moved elsewhere while `"a"` stays."#);
    RULE.says(&[delete(address, on("a"))], r#"Deleted while `"a"` stays."#);
    RULE.is_quiet(&[replace(address, on("a"), on("a"))]);
}

#[test]
fn a_guard_that_guarded_nothing_may_go() {
    RULE.is_quiet(&[delete("aws_ebs_encryption_by_default.a", json!({"enabled": false}))]);
}

#[test]
fn a_completed_glacier_lock_is_not_lifted() {
    let lock =
        |complete: bool| delete("aws_glacier_vault_lock.a", json!({"vault_name": "v", "complete_lock": complete}));
    RULE.says(&[lock(false)], "lifts the lock");
    RULE.is_quiet(&[lock(true)]);
}
