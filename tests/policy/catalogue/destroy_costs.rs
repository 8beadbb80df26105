//! What the catalogue says a destroy costs, across its providers.

use serde_json::{Value, json};

use crate::support::{Folder, Run, delete, plan};

fn deleting(type_name: &str, before: Value) -> Run {
    Folder::new().check(&plan(&[delete(&format!("{type_name}.x"), before)]), &[])
}

/// Deletes one object of each type in one plan, and expects one finding on each, or none at all.
#[track_caller]
fn assert_each_raises(types: &[&str], finding: Option<&str>) {
    let entries: Vec<_> = types.iter().map(|name| delete(&format!("{name}.x"), json!({}))).collect();
    let folder = Folder::new();
    folder.write("plangate.toml", "[rules]\nmass-destroy = 'off'");
    let expected: Vec<_> = types.iter().filter_map(|name| Some(format!("{} {name}.x", finding?))).collect();
    assert_eq!(folder.check(&plan(&entries), &[]).findings(), expected);
}

#[test]
fn data_is_guarded_on_every_provider() {
    let types = [
        "alicloud_oss_bucket",
        "awscc_timestream_table",
        "azurerm_kubernetes_automatic_cluster",
        "cloudflare_secrets_store",
        "datadog_logs_index",
        "fastly_kvstore",
        "google_firebase_hosting_site",
        "grafana_cloud_stack",
        "heroku_addon",
        "ibm_database",
        "neon_project",
        "scaleway_rdb_instance",
        "vercel_project",
    ];
    assert_each_raises(&types, Some("block stateful-delete"));
}

#[test]
fn lost_traffic_pages_and_rights_need_a_review() {
    let types = [
        "alicloud_nat_gateway",
        "awscc_ec2_nat_gateway",
        "azurerm_monitor_action_group",
        "fastly_service_vcl",
        "google_api_gateway_gateway",
        "google_project_iam_custom_role",
        "grafana_contact_point",
        "ibm_is_lb",
        "pagerduty_service_integration",
        "vercel_project_domain",
    ];
    assert_each_raises(&types, Some("review disruptive-destroy"));
}

#[test]
fn what_the_configuration_makes_again_or_a_destroy_leaves_alone_passes() {
    let types = [
        "alicloud_ecs_launch_template",
        "awscc_cloudwatch_dashboard",
        "cloudflare_bot_management",
        "datadog_dashboard",
        "google_clouddomains_registration",
        "google_project_service_identity",
        "grafana_dashboard",
        "pagerduty_maintenance_window",
        "vercel_deployment",
    ];
    assert_each_raises(&types, None);
}

#[test]
fn an_object_that_outlives_its_destroy_is_only_a_review() {
    for (type_name, setting) in
        [("github_repository", "archive_on_destroy"), ("aws_cloudformation_stack_set_instance", "retain_stack")]
    {
        let kept = deleting(type_name, json!({setting: true})).never_says("Destroying it");
        assert_eq!(kept.findings(), [format!("review stateful-delete {type_name}.x")]);
        let lost = deleting(type_name, json!({setting: false})).says("Destroying it");
        assert_eq!(lost.findings(), [format!("block stateful-delete {type_name}.x")]);
    }
}

#[test]
fn a_lock_that_the_provider_lifts_is_not_called_a_safety_net() {
    let locked = || json!({"delete_protection": true});
    deleting("hcloud_storage_box", locked()).says("lifts it first").never_says("may lift").never_says("will fail");
    deleting("hcloud_volume", locked()).says("may lift").never_says("will fail");
    deleting("grafana_cloud_stack", locked()).says("will fail the apply");
}
