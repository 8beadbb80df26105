//! `disruptive-destroy`, mostly on small things, which count by their values and by what else the plan does.

use serde_json::{Value, json};

use crate::rules::Rule;
use crate::support::samples::{NONE, with};
use crate::support::{UNKNOWN, create, delete, entry, findings, replace, unchanged, update};

const RULE: Rule = Rule("disruptive-destroy");

/// The deletion is a finding, but not with a successor, and not together with its owner.
#[track_caller]
fn is_needed(type_name: &str, values: Value, owner_type: &str, owner: Value) {
    let deleted = delete(&format!("{type_name}.old"), values.clone());
    let owner_address = format!("{owner_type}.owner");
    RULE.says(&[deleted.clone(), unchanged(&owner_address, owner.clone())], ".old");
    RULE.is_quiet(&[deleted.clone(), create(&format!("{type_name}.new"), values)]);
    let with_owner = RULE.findings(&crate::support::plan(&[deleted, delete(&owner_address, owner)]));
    assert!(!with_owner.iter().any(|found| found.contains(".old")), "{with_owner:?}");
}

#[test]
fn dns_records() {
    let record = json!({"name": "www.a.com", "type": "A", "zone_id": "Z1"});
    is_needed("aws_route53_record", record.clone(), "aws_route53_zone", json!({"id": "Z1"}));
    is_needed("cloudflare_dns_record", record.clone(), "cloudflare_zone", json!({"id": "Z1"}));
    let google = json!({"name": "www.a.com.", "type": "CNAME", "managed_zone": "z"});
    is_needed("google_dns_record_set", google, "google_dns_managed_zone", json!({"name": "z"}));
    is_needed(
        "azurerm_dns_a_record",
        json!({"name": "@", "zone_name": "a.com"}),
        "azurerm_dns_zone",
        json!({"name": "a.com"}),
    );

    let deleted = |changed| delete("aws_route53_record.a", with(record.clone(), changed));
    RULE.says(&[deleted(json!({"type": "TXT", "records": ["v=spf1 -all"]}))], "mail");
    RULE.is_quiet(&[deleted(json!({"type": "TXT", "records": ["site-verification=1"]}))]);
    RULE.is_quiet(&[deleted(json!({"type": "CNAME", "name": "_3f2a.a.com"}))]);
    let replaced = |changed| replace("aws_route53_record.a", record.clone(), with(record.clone(), changed));
    RULE.says(&[replaced(json!({"name": "shop.a.com"}))], "www.a.com");
    RULE.is_quiet(&[replaced(json!({"type": "CNAME"}))]);
}

#[test]
fn the_last_rule_that_admits_traffic() {
    let rule = |port: u16, source: &str| json!({"security_group_id": "sg-1", "from_port": port, "to_port": port, "cidr_ipv4": source});
    let kind = "aws_vpc_security_group_ingress_rule";
    is_needed(kind, rule(5432, "10.0.0.0/16"), "aws_security_group", json!({"id": "sg-1"}));
    let deleted = |port, source| delete(&format!("{kind}.a"), rule(port, source));
    let kept = |port| unchanged(&format!("{kind}.b"), rule(port, "10.1.0.0/16"));
    RULE.says(&[deleted(5432, "10.0.0.0/16"), kept(22)], "the last rule");
    RULE.says(&[deleted(443, "0.0.0.0/0"), kept(80)], "HTTPS");
    RULE.is_quiet(&[deleted(5432, "10.0.0.0/16"), kept(5432)]);
    RULE.is_quiet(&[deleted(22, "10.0.0.0/16")]);
    RULE.is_quiet(&[deleted(5432, "0.0.0.0/0")]);

    let web = json!({"network": "n", "target_tags": ["web"], "allow": [{"ports": ["443"]}]});
    is_needed("google_compute_firewall", web, "google_compute_network", json!({"name": "n"}));

    let azure = |access: &str, port: &str| json!({"network_security_group_name": "g", "direction": "Inbound", "access": access, "destination_port_range": port});
    let allow = delete("azurerm_network_security_rule.allow", azure("Allow", "5432"));
    RULE.says(&[allow.clone(), unchanged("azurerm_network_security_rule.deny", azure("Deny", "*"))], "the denying one");
    RULE.is_quiet(&[allow]);
}

#[test]
fn routes_rights_and_triggers() {
    let route = json!({"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0"});
    is_needed("aws_route", route, "aws_route_table", json!({"id": "rtb-1"}));
    let attachment = json!({"role": "app", "policy_arn": "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"});
    is_needed("aws_iam_role_policy_attachment", attachment, "aws_iam_role", json!({"name": "app"}));
    let grant = json!({"member": "serviceAccount:app@p", "role": "roles/cloudsql.client"});
    is_needed("google_project_iam_member", grant, "google_service_account", json!({"member": "serviceAccount:app@p"}));
    let pull = json!({"principal_id": "1", "role_definition_name": "AcrPull"});
    is_needed("azurerm_role_assignment", pull, "azurerm_user_assigned_identity", json!({"principal_id": "1"}));
    let mapping = json!({"event_source_arn": "arn:queue", "function_name": "work"});
    is_needed("aws_lambda_event_source_mapping", mapping, "aws_lambda_function", json!({"function_name": "work"}));
    RULE.is_quiet(&[
        delete(
            "aws_iam_role_policy_attachment.a",
            json!({"role": "app", "policy_arn": "arn:aws:iam::aws:policy/AdministratorAccess"}),
        ),
        delete("google_project_iam_member.a", json!({"member": "user:a@a.com", "role": "roles/cloudsql.client"})),
    ]);
}

#[test]
fn secret_versions_and_certificates() {
    let version = json!({"secret": "projects/p/secrets/db"});
    is_needed(
        "google_secret_manager_secret_version",
        version.clone(),
        "google_secret_manager_secret",
        json!({"name": "db"}),
    );
    RULE.is_quiet(&[replace("google_secret_manager_secret_version.a", version.clone(), version)]);

    let certificate = json!({"domain_name": "a.com", "status": "ISSUED"});
    let renewed = |actions| entry("aws_acm_certificate.a", actions, certificate.clone(), certificate.clone());
    RULE.says(&[renewed(&["delete", "create"])], "before the new one exists");
    RULE.is_quiet(&[renewed(&["create", "delete"])]);
    RULE.is_quiet(&[delete("aws_acm_certificate.a", with(certificate.clone(), json!({"status": "EXPIRED"})))]);
}

#[test]
fn a_delete_that_undoes_its_successor() {
    let api = |disables: bool| json!({"service": "run.googleapis.com", "disable_on_destroy": disables});
    RULE.says(
        &[delete("google_project_service.a", api(true)), unchanged("google_project_service.b", api(true))],
        "turns the API off",
    );
    RULE.is_quiet(&[delete("google_project_service.a", api(false))]);

    let exclusive = delete("aws_iam_policy_attachment.a", json!({"policy_arn": "arn:p", "roles": ["app"]}));
    let successor = create("aws_iam_role_policy_attachment.a", json!({"policy_arn": "arn:p", "role": "app"}));
    RULE.says(&[exclusive.clone(), successor], "whoever attached it");
    RULE.is_quiet(&[exclusive, delete("aws_iam_policy.a", json!({"arn": "arn:p"}))]);
}

#[test]
fn what_a_workload_still_names() {
    let named = |name: &str, namespace: &str| json!({"metadata": [{"name": name, "namespace": namespace}]});
    let pods = |kind: &str, name: &str| {
        let container = json!([{"env_from": [{kind: [{"name": name}]}]}]);
        with(named("web", "shop"), json!({"spec": [{"template": [{"spec": [{"container": container}]}]}]}))
    };
    let web = "kubernetes_deployment_v1.web";
    let settings = |namespace| delete("kubernetes_config_map_v1.a", named("settings", namespace));
    RULE.says(
        &[settings("shop"), unchanged(web, pods("config_map_ref", "settings"))],
        "keeps `kubernetes_deployment_v1.web`",
    );
    RULE.is_quiet(&[settings("other"), unchanged(web, pods("config_map_ref", "settings"))]);
    RULE.is_quiet(&[settings("shop")]);

    let secret = || delete("kubernetes_secret_v1.a", named("old", "shop"));
    RULE.says(&[secret()], "Nothing in this plan takes over");
    RULE.is_quiet(&[secret(), update(web, pods("secret_ref", "old"), pods("secret_ref", "new"))]);

    let access = delete("azurerm_key_vault_access_policy.a", json!({"object_id": "1", "key_vault_id": "/v"}));
    RULE.says(
        &[access.clone(), unchanged("azurerm_user_assigned_identity.a", json!({"principal_id": "1"}))],
        "out of the vault",
    );
    RULE.is_quiet(&[access]);
}

#[test]
fn a_group_in_use_is_replaced_in_the_wrong_order() {
    let group = |actions| entry("aws_security_group.a", actions, json!({"id": "sg-1"}), json!({"id": UNKNOWN}));
    let user = update(
        "aws_instance.a",
        json!({"vpc_security_group_ids": ["sg-1"]}),
        json!({"vpc_security_group_ids": UNKNOWN}),
    );
    RULE.says(&[group(&["delete", "create"]), user.clone()], "cannot be deleted");
    RULE.is_quiet(&[group(&["create", "delete"]), user]);
    RULE.is_quiet(&[group(&["delete", "create"])]);
}

#[test]
fn what_is_stored_on_a_replaced_object_vanishes() {
    for (function, values, permission, grant) in [
        (
            "aws_lambda_function.a",
            json!({"function_name": "f"}),
            "aws_lambda_permission.a",
            json!({"function_name": "f"}),
        ),
        (
            "google_cloudfunctions2_function.a",
            json!({"name": "f"}),
            "google_cloudfunctions2_function_iam_member.a",
            json!({"cloud_function": "f"}),
        ),
        ("azurerm_route_table.a", json!({"name": "t"}), "azurerm_route.a", json!({"route_table_name": "t"})),
    ] {
        let replaced = replace(function, values.clone(), values);
        RULE.says(&[replaced.clone(), unchanged(permission, grant.clone())], permission);
        RULE.is_quiet(&[replaced, replace(permission, grant.clone(), grant)]);
    }
}

#[test]
fn values_change_what_a_type_costs() {
    let machine = json!({"root_block_device": [{"delete_on_termination": true, "volume_size": 500}]});
    RULE.says(&[delete("aws_instance.a", machine)], "root volume with the data on it");
    RULE.says(&[delete("aws_db_instance.a", json!({"replicate_source_db": "main"}))], "replica's readers");
    assert_eq!(findings(&[delete("google_bigquery_table.a", json!({"view": [{"query": "select 1"}]}))]), [""; 0]);
    assert_eq!(
        findings(&[delete("google_bigquery_table.a", json!({"view": []}))]),
        ["block stateful-delete google_bigquery_table.a"]
    );
}

#[test]
fn a_grant_that_is_replaced_for_a_late_read() {
    let grant = |principal: &str| json!({"principal_id": principal, "role_definition_name": "AcrPull"});
    let mut replaced = replace("azurerm_role_assignment.a", grant("1"), grant(UNKNOWN));
    replaced["change"]["replace_paths"] = json!([["principal_id"]]);
    RULE.says(&[replaced.clone()], "only once that value is known");
    RULE.is_quiet(&[replaced, create("azurerm_user_assigned_identity.a", json!({}))]);
}

#[test]
fn disruptive_types_need_a_review_only_when_destroyed() {
    assert_eq!(
        findings(&[replace("aws_instance.a", json!({}), json!({}))]),
        ["review disruptive-destroy aws_instance.a"]
    );
    assert_eq!(findings(&[update("aws_instance.a", json!({"ami": "a"}), json!({"ami": "b"}))]), NONE);
}
