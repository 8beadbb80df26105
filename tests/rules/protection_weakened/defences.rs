//! `protection-weakened`: TLS, audit logs, DNSSEC, second regions, web firewalls, local accounts and network policies.

use serde_json::{Value, json};

use crate::rules::Rule;
use crate::support::{create, delete, unchanged, update};

const RULE: Rule = Rule("protection-weakened");

#[test]
fn tls_is_dropped_or_lowered() {
    let forced = |value| json!([{"name": "rds.force_ssl", "value": value}]);
    RULE.ranks(json!([
        ["aws_lb_listener", "protocol", "HTTPS", "HTTP"],
        ["aws_lb_listener", "ssl_policy", "ELBSecurityPolicy-TLS13-1-2-2021-06", "ELBSecurityPolicy-2016-08"],
        ["aws_cloudfront_distribution", "default_cache_behavior.viewer_protocol_policy", "https-only", "allow-all"],
        ["aws_db_parameter_group", "parameter", forced("1"), forced("0")],
        [
            "google_sql_database_instance",
            "settings.ip_configuration.ssl_mode",
            "ENCRYPTED_ONLY",
            "ALLOW_UNENCRYPTED_AND_ENCRYPTED"
        ],
        ["google_compute_ssl_policy", "min_tls_version", "TLS_1_2", "TLS_1_0"],
        ["azurerm_storage_account", "min_tls_version", "TLS1_2", "TLS1_0"],
        ["azurerm_linux_web_app", "https_only", true, false],
        ["azurerm_redis_cache", "non_ssl_port_enabled", false, true],
        ["cloudflare_zone_settings_override", "settings.ssl", "strict", "flexible"],
        ["keycloak_realm", "ssl_required", "external", "none"]
    ]));
    let setting = |name: &str, value: &str| json!({"name": name, "value": value, "server_id": "/s"});
    let turned_off =
        |name| update("azurerm_postgresql_flexible_server_configuration.a", setting(name, "on"), setting(name, "off"));
    RULE.says(&[turned_off("require_secure_transport")], "without TLS");
    RULE.is_quiet(&[turned_off("jit")]);
}

#[test]
fn audit_logs_are_turned_off() {
    let types = |names: &[&str]| Value::from_iter(names.iter().map(|name| json!({"log_type": name})));
    let logs = |names: &[&str]| Value::from_iter(names.iter().map(|name| json!({"category": name})));
    RULE.tells_apart(
        "review",
        json!([
            ["aws_cloudtrail", "enable_logging", true, false, true],
            ["aws_eks_cluster", "enabled_cluster_log_types", ["audit", "scheduler"], ["scheduler"], ["audit"]],
            [
                "google_project_iam_audit_config",
                "audit_log_config",
                types(&["DATA_READ"]),
                types(&["DATA_WRITE"]),
                types(&["DATA_READ", "DATA_WRITE"])
            ],
            ["google_logging_project_exclusion", "filter", "severity<INFO", "logName:cloudaudit", "severity<ERROR"],
            [
                "azurerm_monitor_diagnostic_setting",
                "enabled_log",
                logs(&["AuditEvent", "Other"]),
                logs(&["Other"]),
                logs(&["AuditEvent"])
            ],
            ["mongodbatlas_auditing", "enabled", true, false, true]
        ]),
    );
}

#[test]
fn other_defences_are_lowered() {
    RULE.ranks(json!([
        ["aws_route53_hosted_zone_dnssec", "signing_status", "SIGNING", "NOT_SIGNING"],
        ["google_dns_managed_zone", "dnssec_config.state", "on", "off"],
        ["cloudflare_zone_dnssec", "status", "active", "disabled"],
        ["google_redis_instance", "persistence_config.persistence_mode", "RDB", "DISABLED"],
        ["azurerm_redis_cache", "redis_configuration.rdb_backup_enabled", true, false],
        ["azurerm_storage_account", "account_replication_type", "GRS", "LRS"],
        ["azurerm_mssql_database", "storage_account_type", "Geo", "Local"],
        ["aws_cloudfront_distribution", "web_acl_id", "arn:acl", ""],
        ["google_compute_backend_service", "security_policy", "armor", null],
        ["azurerm_web_application_firewall_policy", "policy_settings.mode", "Prevention", "Detection"],
        ["azurerm_kubernetes_cluster", "local_account_disabled", true, false],
        ["azurerm_servicebus_namespace", "local_auth_enabled", false, true],
        ["aws_instance", "metadata_options.http_tokens", "required", "optional"],
        ["github_branch_protection", "required_pull_request_reviews", [{"required_approving_review_count": 1}], []]
    ]));
}

#[test]
fn an_equal_setting_in_other_words_is_no_finding() {
    RULE.tells_apart(
        "review",
        json!([
            ["azurerm_storage_account", "account_replication_type", "RAGRS", "LRS", "GRS"],
            ["azurerm_mssql_database", "long_term_retention_policy.yearly_retention", "P7Y", "P5Y", "P84M"],
            ["azurerm_mssql_database", "long_term_retention_policy.weekly_retention", "P1Y", "P26W", "P52W"]
        ]),
    );
}

#[test]
fn a_web_firewall_is_detached_from_what_stays() {
    let attached = json!({"resource_arn": "arn:lb", "web_acl_arn": "arn:old"});
    let detached = delete("aws_wafv2_web_acl_association.old", attached);
    RULE.says(&[detached.clone(), unchanged("aws_lb.a", json!({"arn": "arn:lb"}))], "protection from attacks");
    RULE.is_quiet(&[detached.clone(), delete("aws_lb.a", json!({"arn": "arn:lb"}))]);
    let successor =
        create("aws_wafv2_web_acl_association.new", json!({"resource_arn": "arn:lb", "web_acl_arn": "arn:new"}));
    RULE.is_quiet(&[detached, successor]);
}

#[test]
fn network_policies() {
    let policy = |name: &str, ingress: Value| json!({"metadata": [{"name": name, "namespace": "shop"}], "spec": [{"ingress": ingress}]});
    let from_web = || json!([{"from": [{"pod_selector": [{"match_labels": {"app": "web"}}]}], "ports": []}]);
    let from_all = || json!([{"from": [], "ports": []}]);
    let (deny, allow) = ("kubernetes_network_policy_v1.deny", "kubernetes_network_policy_v1.allow");

    RULE.says(&[delete(deny, policy("deny", json!([]))), unchanged(allow, policy("allow", from_web()))], "it denied");
    RULE.is_quiet(&[unchanged(deny, policy("deny", json!([]))), delete(allow, policy("allow", from_web()))]);
    let namespace = delete("kubernetes_namespace_v1.shop", json!({"metadata": [{"name": "shop"}]}));
    RULE.is_quiet(&[delete(deny, policy("deny", json!([]))), namespace]);

    RULE.says(&[update(allow, policy("allow", from_web()), policy("allow", from_all()))], "admits all traffic");
    RULE.says(&[create(allow, policy("allow", from_all()))], "admits all traffic");
    RULE.is_quiet(&[create(allow, policy("allow", from_web()))]);
}
