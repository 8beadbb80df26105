//! `irreversible-change`.

use serde_json::{Value, json};

use crate::rules::Rule;
use crate::support::samples::with;
use crate::support::{UNKNOWN, create, update};

const RULE: Rule = Rule("irreversible-change");

fn document(statements: Value) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

#[test]
fn a_major_upgrade_but_not_a_minor_one() {
    RULE.tells_apart(
        "review",
        json!([
            ["aws_db_instance", "engine_version", "15.7", "16.3", "15.8", {"engine": "postgres"}],
            ["aws_db_instance", "engine_version", "8.0.36", "8.4.3", "8.0", {"engine": "mysql"}],
            ["aws_opensearch_domain", "engine_version", "OpenSearch_1.3", "OpenSearch_2.11", UNKNOWN],
            ["google_sql_database_instance", "database_version", "POSTGRES_15", "POSTGRES_16", "POSTGRES_15"],
            ["google_sql_database_instance", "database_version", "MYSQL_8_0_31", "MYSQL_8_4", "MYSQL_8_0_37"],
            ["google_redis_instance", "redis_version", "REDIS_6_X", "REDIS_7_0", "REDIS_6_X"],
            ["azurerm_postgresql_flexible_server", "version", "15", "16", "15"],
            ["mongodbatlas_advanced_cluster", "mongo_db_major_version", "7.0", "8.0", "7"],
            ["helm_release", "version", "12.1.0", "15.5.0", "12.9.0", {"chart": "postgresql"}]
        ]),
    );
}

#[test]
fn a_routine_one_way_step_is_a_notice() {
    RULE.tells_apart(
        "notice",
        json!([
            ["aws_eks_cluster", "version", "1.31", "1.32", "1.31"],
            ["azurerm_kubernetes_cluster", "kubernetes_version", "1.31.2", "1.32.0", "1.31.5"],
            ["azurerm_key_vault", "purge_protection_enabled", false, true, false],
            ["helm_release", "version", "55.0.0", "56.0.0", "55.1.0", {"chart": "kube-prometheus-stack"}]
        ]),
    );
}

#[test]
fn a_lock_that_nobody_can_lift() {
    RULE.tells_apart("review", json!([
        ["aws_s3_bucket_object_lock_configuration", "rule.default_retention.mode", null, "COMPLIANCE", "GOVERNANCE"],
        ["aws_backup_vault_lock_configuration", "changeable_for_days", null, 3, null],
        ["google_storage_bucket", "retention_policy", [], [{"is_locked": true}], [{"is_locked": false}]],
        ["google_logging_project_bucket_config", "locked", null, true, false],
        ["azurerm_recovery_services_vault", "immutability", "Disabled", "Locked", "Unlocked"],
        ["azurerm_storage_container_immutability_policy", "immutability_period_in_days", 30, 365, 30, {"locked": true}]
    ]));
    let bucket = |locked: bool| create("google_storage_bucket.a", json!({"retention_policy": [{"is_locked": locked}]}));
    RULE.says(&[bucket(true)], "nobody can shorten");
    RULE.is_quiet(&[bucket(false)]);
}

#[test]
fn a_promoted_replica_and_a_repository_made_private() {
    RULE.tells_apart(
        "review",
        json!([
            ["aws_db_instance", "replicate_source_db", "main", null, "main"],
            ["github_repository", "visibility", "public", "private", "public"]
        ]),
    );
    RULE.is_quiet(&[update(
        "github_repository.a",
        json!({"visibility": "internal"}),
        json!({"visibility": "private"}),
    )]);
}

#[test]
fn a_policy_that_locks_its_owners_out() {
    let allow = |principal: &str| json!({"Effect": "Allow", "Principal": {"AWS": principal}, "Action": "kms:*"});
    let (root, role) = (allow("arn:aws:iam::111111111111:root"), allow("arn:aws:iam::111111111111:role/admin"));
    let deny = json!({"Effect": "Deny", "Principal": "*", "Action": "*", "Resource": "*"});
    let deny_if = |condition: Value| document(json!([with(deny.clone(), json!({"Condition": condition}))]));
    let without_tls = deny_if(json!({"Bool": {"aws:SecureTransport": "false"}}));
    let outside = json!({"StringNotEquals": {"aws:SourceVpce": "vpce-1"}});
    let outside_but_admin =
        with(outside.clone(), json!({"ArnNotLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/admin"}}));
    let nothing = document(json!([]));
    let domains = json!({"constraint": "constraints/iam.allowedPolicyMemberDomains"});
    RULE.tells_apart(
        "review",
        json!([
            ["aws_kms_key", "policy", document(json!([root])), document(json!([role])), document(json!([role, root]))],
            ["aws_s3_bucket_policy", "policy", nothing, document(json!([deny])), without_tls],
            ["aws_s3_bucket_policy", "policy", nothing, deny_if(outside), deny_if(outside_but_admin)],
            ["aws_organizations_policy", "content", nothing, document(json!([deny])), without_tls],
            ["aws_organizations_organization", "aws_service_access_principals", ["sso"], [], ["sso", "ram"]],
            ["google_organization_policy", "list_policy.allow.values", ["C01"], ["C02"], ["C01", "C02"], domains],
            ["datadog_organization_settings", "settings.saml_strict_mode.enabled", false, true, false]
        ]),
    );
}

#[test]
fn conditional_access_that_blocks_everyone() {
    let policy = |state: &str, exempt: Value| {
        let conditions = json!([{"client_app_types": ["all"], "applications": [{"included_applications": ["All"]}],
            "users": [{"included_users": ["All"], "excluded_users": exempt}]}]);
        let values =
            json!({"state": state, "conditions": conditions, "grant_controls": [{"built_in_controls": ["block"]}]});
        create("azuread_conditional_access_policy.a", values)
    };
    RULE.says(&[policy("enabled", json!([]))], "exempts no administrator");
    RULE.is_quiet(&[policy("enabled", json!(["emergency"]))]);
    RULE.is_quiet(&[policy("enabledForReportingButNotEnforced", json!([]))]);
}
