//! Types that can hold any object of an API are judged as what they hold.

use serde_json::{Value, json};

use crate::rules::exposure::{
    BLOCKED_ACCESS, BLOCKED_INGRESS, PRIVILEGE, REVIEWED_ACCESS, WILDCARD, is_quiet, opens, policy, raises,
};
use crate::support::{Folder, UNKNOWN, create, delete, findings, plan, replace, update};

fn azure(type_name: &str, properties: &Value) -> Value {
    json!({"name": "a", "type": format!("Microsoft.{type_name}@2024-01-01"), "body": {"properties": properties}})
}

fn manifest(api_version: &str, kind: &str, spec: &Value) -> Value {
    json!({"manifest": {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec}})
}

/// The level and rule of each finding on a plan with this one entry.
fn raised_by(entry: Value) -> Vec<String> {
    findings(&[entry]).iter().map(|finding| finding.rsplit_once(' ').unwrap().0.to_owned()).collect()
}

#[test]
fn a_destroy_costs_what_the_wrapped_object_holds() {
    let account = azure("Storage/storageAccounts", &json!({}));
    assert_eq!(raised_by(replace("azapi_resource.a", account.clone(), account)), ["block stateful-replace"]);
    let claim = manifest("v1", "PersistentVolumeClaim", &json!({}));
    assert_eq!(raised_by(delete("kubernetes_manifest.a", claim)), ["block stateful-delete"]);
    let definition = json!({"yaml_body": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"});
    assert_eq!(raised_by(delete("kubectl_manifest.a", definition)), ["block stateful-delete"]);
    assert_eq!(raised_by(delete("awscc_s3_bucket.a", json!({"bucket_name": "a"}))), ["block stateful-delete"]);
    let monitor = manifest("monitoring.coreos.com/v1", "ServiceMonitor", &json!({}));
    assert_eq!(raised_by(delete("kubernetes_manifest.a", monitor)), [""; 0]);
}

#[test]
fn an_unknown_kind_is_unclassified_even_if_a_built_in_one_shares_its_name() {
    for kind in ["Widget", "ConfigMap"] {
        let custom = manifest("example.com/v1", kind, &json!({}));
        assert_eq!(raised_by(delete("kubernetes_manifest.a", custom)), ["review unclassified-destroy"]);
    }
}

#[test]
fn removing_a_patch_destroys_nothing() {
    let patch = azure("Storage/storageAccounts", &json!({"minimumTlsVersion": "TLS1_2"}));
    assert_eq!(raised_by(delete("azapi_update_resource.a", patch)), [""; 0]);
}

#[test]
fn harm_in_place_is_seen_inside() {
    let workspace = |days| azure("OperationalInsights/workspaces", &json!({"retentionInDays": days}));
    assert_eq!(raised_by(update("azapi_resource.a", workspace(365), workspace(30))), ["review data-loss-in-place"]);
    assert_eq!(raised_by(update("azapi_resource.a", workspace(30), workspace(365))), [""; 0]);
    let queue = |seconds| json!({"queue_name": "a", "message_retention_period": seconds});
    assert_eq!(raised_by(update("awscc_sqs_queue.a", queue(86_400), queue(60))), ["review data-loss-in-place"]);
}

#[test]
fn an_azure_body_is_read_as_an_object_or_as_json() {
    let container = |access| azure("Storage/storageAccounts/blobServices/containers", &json!({"publicAccess": access}));
    opens("azapi_resource", &container("None"), &container("Blob"), BLOCKED_ACCESS);
    let as_text = |access| {
        let mut object = container(access);
        object["body"] = object["body"].to_string().into();
        object
    };
    opens("azapi_resource", &as_text("None"), &as_text("Blob"), BLOCKED_ACCESS);
    let vault = |access| azure("KeyVault/vaults", &json!({"publicNetworkAccess": access}));
    opens("azapi_update_resource", &vault("Disabled"), &vault("Enabled"), BLOCKED_ACCESS);
}

#[test]
fn an_azure_security_group_is_a_firewall() {
    let group = |source| {
        let rule = json!({"access": "Allow", "direction": "Inbound", "protocol": "Tcp", "priority": 100,
            "sourceAddressPrefix": source, "destinationPortRange": "22"});
        azure("Network/networkSecurityGroups", &json!({"securityRules": [{"name": "ssh", "properties": rule}]}))
    };
    opens("azapi_resource", &group("10.0.0.0/8"), &group("*"), BLOCKED_INGRESS).says("TCP port 22");
}

#[test]
fn manifests_are_judged_in_both_spellings() {
    let service = |kind| manifest("v1", "Service", &json!({"type": kind, "ports": [{"port": 5432}]}));
    opens("kubernetes_manifest", &service("ClusterIP"), &service("LoadBalancer"), BLOCKED_INGRESS);
    let pod = |privileged| {
        let container = format!("  - name: a\n    securityContext: {{privileged: {privileged}}}\n");
        json!({"yaml_body": format!("---\napiVersion: v1\nkind: Pod\nspec:\n  containers:\n{container}")})
    };
    opens("kubectl_manifest", &pod("false"), &pod("true"), PRIVILEGE);
}

#[test]
fn cloud_control_types_are_judged_without_their_unset_attributes() {
    let allowing = |action| policy(&json!([{"Effect": "Allow", "Action": action, "Resource": "*"}]));
    let managed = |action| json!({"policy_document": allowing(action)});
    opens("awscc_iam_managed_policy", &managed("s3:GetObject"), &managed("*"), WILDCARD);
    let rule =
        |range| json!({"cidr_ip": range, "cidr_ipv_6": UNKNOWN, "ip_protocol": "tcp", "from_port": 22, "to_port": 22});
    raises(&[create("awscc_ec2_security_group_ingress.a", rule("0.0.0.0/0"))], BLOCKED_INGRESS);
    is_quiet(&[create("awscc_ec2_security_group_ingress.a", rule("10.0.0.0/8"))]);
    is_quiet(&[create("awscc_rds_db_instance.a", json!({"publicly_accessible": UNKNOWN}))]);
}

#[test]
fn a_policy_may_name_the_wrapper_or_what_it_holds() {
    let monitor = delete("kubernetes_manifest.a", manifest("monitoring.coreos.com/v1", "ServiceMonitor", &json!({})));
    for type_name in ["kubernetes_manifest", "manifest_service_monitor"] {
        let folder = Folder::new();
        folder.write("plangate.toml", format!("version = 1\n[stateful]\nadd = ['{type_name}']\n"));
        let run = folder.check(&plan(std::slice::from_ref(&monitor)), &[]);
        assert_eq!(run.findings(), ["block stateful-delete kubernetes_manifest.a"]);
    }
}

#[test]
fn what_is_read_out_of_a_sensitive_body_is_not_printed() {
    let yaml = "kind: ClusterRoleBinding\nroleRef: {name: cluster-admin}\nsubjects: [{name: canary-7f3a9c}]\n";
    let mut binding = create("kubectl_manifest.a", json!({"yaml_body": yaml}));
    binding["change"]["after_sensitive"] = json!({"yaml_body": true});
    raises(&[binding], PRIVILEGE).never_says("canary-7f3a9c");
}

#[test]
fn a_body_that_cannot_be_read_is_not_harmless() {
    let broken = json!({"yaml_body": "kind: [unclosed"});
    assert!(raised_by(delete("kubectl_manifest.a", broken)).iter().any(|finding| !finding.starts_with("notice")));
}

#[test]
fn what_the_ordinary_type_has_no_place_for_is_judged_as_it_is_written() {
    let subnet = |group: Value| azure("Network/virtualNetworks/subnets", &json!({"networkSecurityGroup": group}));
    opens("azapi_resource", &subnet(json!({"id": "g"})), &subnet(Value::Null), REVIEWED_ACCESS);
    let bucket = |blocks| json!({"public_access_block_configuration": {"block_public_policy": blocks}});
    opens("awscc_s3_bucket", &bucket(true), &bucket(false), BLOCKED_ACCESS);
    let open = policy(&json!([{"Effect": "Allow", "Principal": "*", "Action": "ecr:BatchGetImage"}]));
    opens("awscc_ecr_repository", &json!({}), &json!({"repository_policy_text": open}), BLOCKED_ACCESS);
}

#[test]
fn a_wrapper_that_is_only_renamed_grants_nothing_new() {
    let pod = manifest("v1", "Pod", &json!({"hostPID": true}));
    raises(&[create("kubernetes_manifest.new", pod.clone())], PRIVILEGE);
    is_quiet(&[delete("kubernetes_manifest.old", pod.clone()), create("kubernetes_manifest.new", pod)]);
}
