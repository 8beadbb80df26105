//! Grants that come to cover a whole mount, catalogue or cluster, or that go to everyone.

use serde_json::{Value, json};

use crate::rules::exposure::{BLOCKED_INGRESS, PRIVILEGE, REVIEWED_ACCESS, is_quiet, policy, raises, with};
use crate::support::{create, update};

/// Each row is a type, an attribute, a narrow value and a wide one, and may end in other attributes.
#[track_caller]
fn only_widening_raises(finding: &str, rows: &Value) {
    let mut narrowed = Vec::new();
    for (number, row) in rows.as_array().unwrap().iter().enumerate() {
        let address = format!("{}.a{number}", row[0].as_str().unwrap());
        let object = |value: &Value| with(row.get(4).unwrap_or(&json!({})), &json!({row[1].as_str().unwrap(): value}));
        raises(&[update(&address, object(&row[2]), object(&row[3]))], finding);
        narrowed.push(update(&address, object(&row[3]), object(&row[2])));
        narrowed.push(create(&format!("{address}_new"), object(&row[2])));
    }
    is_quiet(&narrowed);
}

#[test]
fn a_redirect_to_anywhere_and_a_rule_for_every_client() {
    let own = json!(["https://shop.example.com/*"]);
    let intentions = |action| json!({"Sources": [{"Name": "*", "Action": action}]}).to_string();
    let rows = json!([
        ["keycloak_openid_client", "valid_redirect_uris", own, ["*"]],
        ["auth0_client", "callbacks", own, ["https://*.vercel.app/callback"]],
        ["okta_app_oauth", "redirect_uris", own, ["https://*/callback"]],
        ["azuread_application", "web", [{"redirect_uris": own}], [{"redirect_uris": ["https://*"]}]],
        ["vault_jwt_auth_backend_role", "allowed_redirect_uris", own, ["*"]],
        ["consul_config_entry", "config_json", intentions("deny"), intentions("allow")],
        ["confluent_kafka_acl", "principal", "User:sa-1", "User:*", {"permission": "ALLOW"}],
        ["aiven_kafka_acl", "username", "orders-*", "*"]
    ]);
    only_widening_raises(REVIEWED_ACCESS, &rows);
}

#[test]
fn a_grant_on_a_whole_mount_catalogue_or_cluster() {
    let vault = |path: &str, right: &str| format!("path \"{path}\" {{\n  capabilities = [\"{right}\"]\n}}\n");
    let grant = |principal, privilege| json!([{"principal": principal, "privileges": [privilege]}]);
    let secrets =
        |resource| policy(&json!([{"Effect": "Allow", "Action": "secretsmanager:Get*", "Resource": resource}]));
    let secret = |name: &str| format!("arn:aws:secretsmanager:eu-west-1:111111111111:secret:{name}");
    let github = json!({"oidc": [{"issuer_uri": "https://token.actions.githubusercontent.com"}]});
    let (provider, owner) = ("google_iam_workload_identity_pool_provider", "assertion.repository_owner == 'shop'");
    let rows = json!([
        ["vault_policy", "policy", vault("secret/data/shop/*", "read"), vault("secret/data/*", "read")],
        ["vault_policy", "policy", vault("apps/data/shop/*", "read"), vault("apps/data/*", "read")],
        ["vault_policy", "policy", vault("secret/*", "deny"), vault("secret/*", "read")],
        ["consul_acl_policy", "rules", "acl   = \"read\"", "acl   = \"write\""],
        ["nomad_acl_token", "type", "client", "management"],
        ["databricks_grants", "grant", grant("account users", "USE_CATALOG"), grant("account users", "SELECT")],
        ["aws_lakeformation_permissions", "principal", "analyst", "IAM_ALLOWED_PRINCIPALS", {"permissions": ["ALL"], "database": [{"name": "d"}]}],
        ["aws_iam_policy", "policy", secrets(secret("shop/*")), secrets(secret("*"))],
        ["aws_iam_policy", "policy", secrets(secret("shop/*")), secrets("*".into())],
        ["google_container_cluster", "enable_legacy_abac", false, true],
        [provider, "attribute_condition", owner, "assertion.repository_owner != ''", github],
        [provider, "attribute_condition", owner, "assertion.ref == 'refs/heads/main'", github],
        ["scaleway_iam_policy", "rule", [{"permission_set_names": ["InstancesReadOnly"]}], [{"permission_set_names": ["IAMManager"]}]],
        ["fastly_user", "role", "engineer", "superuser"]
    ]);
    only_widening_raises(PRIVILEGE, &rows);
    is_quiet(&[create("vault_policy.a", json!({"policy": vault("shop/data/*", "read")}))]);
}

#[test]
fn an_allow_list_of_a_smaller_provider_that_is_opened_or_turned_off() {
    let rule = json!({"group": "g", "direction": "inbound", "protocol": "tcp", "port_min": 22, "port_max": 22});
    let rows = json!([
        ["ibm_is_security_group_rule", "remote", "10.0.0.0/8", "0.0.0.0/0", rule],
        ["scaleway_rdb_acl", "acl_rules", [{"ip": "192.0.2.1/32"}], [{"ip": "0.0.0.0/0"}]],
        ["confluent_ip_group", "cidr_blocks", ["192.0.2.0/24"], ["0.0.0.0/0"]]
    ]);
    only_widening_raises(BLOCKED_INGRESS, &rows);
    only_widening_raises(REVIEWED_ACCESS, &json!([["databricks_ip_access_list", "enabled", true, false]]));
}
