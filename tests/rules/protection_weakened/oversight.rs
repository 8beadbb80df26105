//! `protection-weakened` on guardrails, audit trails, findings, alerts and second factors.

use serde_json::{Value, json};

use crate::rules::Rule;
use crate::support::{create, delete};

const RULE: Rule = Rule("protection-weakened");

#[test]
fn a_guardrail_that_is_detached_and_attached_nowhere_else() {
    let attachment = |target| json!({"policy_id": "p-guard", "target_id": target});
    let detached = || delete("aws_organizations_policy_attachment.a", attachment("ou-1"));
    RULE.says(&[detached()], "lifts the policy");
    RULE.is_quiet(&[detached(), create("aws_organizations_policy_attachment.b", attachment("r-1"))]);
    RULE.is_quiet(&[detached(), delete("aws_organizations_organizational_unit.a", json!({"id": "ou-1"}))]);
}

#[test]
fn leaving_a_guardrail_or_turning_oversight_off() {
    let rules = |paused: [bool; 2]| json!([{"is_paused": paused[0]}, {"is_paused": paused[1]}]);
    RULE.tells_apart(
        "review",
        json!([
            ["aws_organizations_account", "parent_id", "ou-1", "r-1", "ou-1"],
            ["google_project", "folder_id", "1", null, "1"],
            ["azurerm_management_group", "subscription_ids", ["a"], [], ["a", "b"]],
            ["azurerm_monitor_action_group", "enabled", true, false, null],
            ["google_monitoring_notification_channel", "enabled", true, false, null],
            ["grafana_rule_group", "rule", rules([false, false]), rules([true, true]), rules([true, false])],
            ["alicloud_actiontrail_trail", "status", "Enable", "Disable", null],
            ["databricks_mws_log_delivery", "status", "ENABLED", "DISABLED", "ENABLED"],
            ["auth0_log_stream", "status", "active", "paused", "active"],
            ["okta_policy_mfa", "status", "ACTIVE", "INACTIVE", null],
            ["ibm_iam_account_settings", "mfa", "TOTP", "NONE", "LEVEL3"],
            ["keycloak_authentication_execution", "requirement", "REQUIRED", "DISABLED", "REQUIRED", {"authenticator": "auth-otp-form"}],
            ["azuread_conditional_access_policy", "grant_controls.built_in_controls", ["mfa"], [], ["mfa", "compliantDevice"]]
        ]),
    );
    RULE.tells_apart("notice", json!([["aws_cloudwatch_metric_alarm", "actions_enabled", true, false, null]]));
}

#[test]
fn muting_everything_but_not_one_thing_or_for_a_while() {
    let filter = |criteria: Value| {
        [create("aws_guardduty_filter.a", json!({"action": "ARCHIVE", "finding_criteria": [{"criterion": criteria}]}))]
    };
    let any_severity = json!({"field": "severity", "greater_than_or_equal": "1"});
    RULE.says(&filter(json!([any_severity])), "archived unseen");
    RULE.is_quiet(&filter(json!([any_severity, {"field": "type", "equals": ["Recon:EC2/Portscan"]}])));
    RULE.is_quiet(&filter(json!([{"field": "severity", "less_than": "4"}])));

    let downtime = |tags, end: Value| {
        let values = json!({"scope": "env:prod", "monitor_identifier": {"monitor_tags": [tags]}, "one_time_schedule": {"end": end}});
        [create("datadog_downtime_schedule.a", values)]
    };
    RULE.says(&downtime("*", Value::Null), "without an end");
    RULE.is_quiet(&downtime("*", json!("2030-01-01T02:00:00Z")));
    RULE.is_quiet(&downtime("team:batch", Value::Null));

    let suppression = |schedule: Value| {
        [create("azurerm_monitor_alert_processing_rule_suppression.a", json!({"enabled": true, "schedule": schedule}))]
    };
    RULE.says(&suppression(json!([])), "without an end");
    RULE.is_quiet(&suppression(json!([{"effective_until": "2030-01-01T02:00:00"}])));
}

#[test]
fn untagged_images_may_expire() {
    let policy = |status| {
        let rule = json!({"rulePriority": 1, "selection": {"tagStatus": status, "countNumber": 30}, "action": {"type": "expire"}});
        [create(
            "aws_ecr_lifecycle_policy.a",
            json!({"repository": "api", "policy": json!({"rules": [rule]}).to_string()}),
        )]
    };
    Rule("data-loss-in-place").says(&policy("any"), "deletes images");
    Rule("data-loss-in-place").is_quiet(&policy("untagged"));
}
