//! `privilege-granted`.

use serde_json::{Value, json};

use crate::rules::exposure::{BLOCKED_ACCESS, PRIVILEGE, WILDCARD, is_quiet, opens, policy, raises, with};
use crate::support::{UNKNOWN, create, delete, unchanged, update};

const OWN_ROLE: &str = "arn:aws:iam::111111111111:role/deploy";
const OTHER_ACCOUNT: &str = "arn:aws:iam::222222222222:root";

/// Asserts that a new object with `wide` laid over `base` is a finding, and one with `narrow` is not.
#[track_caller]
fn grants(type_name: &str, base: &Value, narrow: &Value, wide: &Value) {
    let address = format!("{type_name}.a");
    is_quiet(&[create(&address, with(base, narrow))]);
    raises(&[create(&address, with(base, wide))], PRIVILEGE);
}

#[test]
fn an_administrator_role_is_a_finding_and_a_narrow_one_is_not() {
    let managed = |name| format!("arn:aws:iam::aws:policy/{name}");
    let (system, read_only) = (managed("job-function/SystemAdministrator"), managed("ReadOnlyAccess"));
    let group = json!({"scope": "/subscriptions/1/resourceGroups/a", "principal_id": "p"});
    let staff = json!({"project": "p", "member": "group:staff@example.com"});
    for (type_name, base, attribute, narrow, wide) in [
        ("aws_iam_role_policy_attachment", json!({"role": "a"}), "policy_arn", read_only.as_str(), system.as_str()),
        ("google_project_iam_member", staff.clone(), "role", "roles/storage.objectViewer", "roles/storage.admin"),
        ("google_project_iam_member", staff, "role", "roles/logging.logWriter", "roles/iam.serviceAccountTokenCreator"),
        ("azurerm_role_assignment", group.clone(), "role_definition_name", "Reader", "Owner"),
        ("azurerm_role_assignment", group, "role_definition_name", "Contributor", "User Access Administrator"),
        ("github_membership", json!({"username": "a"}), "role", "member", "admin"),
        ("gitlab_group_membership", json!({}), "access_level", "developer", "owner"),
        ("snowflake_grant_account_role", json!({"user_name": "a"}), "role_name", "ANALYST", "ACCOUNTADMIN"),
        ("okta_group_role", json!({"group_id": "g"}), "role_type", "READ_ONLY_ADMIN", "SUPER_ADMIN"),
    ] {
        grants(type_name, &base, &json!({attribute: narrow}), &json!({attribute: wide}));
    }
    grants("postgresql_role", &json!({}), &json!({"superuser": false}), &json!({"superuser": true}));
}

#[test]
fn a_grant_that_moves_or_narrows_is_no_finding() {
    let member = |role| json!({"project": "p", "member": "group:staff@example.com", "role": role});
    let binding = json!({"project": "p", "members": ["group:staff@example.com"], "role": "roles/storage.admin"});
    for role in ["roles/storage.admin", "roles/owner"] {
        let old = delete("google_project_iam_member.a", member(role));
        is_quiet(&[old, create("google_project_iam_binding.a", binding.clone())]);
    }
}

#[test]
fn what_iam_wildcard_reports_is_not_repeated() {
    let owner = json!({"scope": "/subscriptions/1", "principal_id": "p", "role_definition_name": "Owner"});
    raises(&[create("azurerm_role_assignment.a", owner)], WILDCARD);
}

#[test]
fn the_right_to_grant_or_to_act_as_any_identity() {
    let allowing = |action, resource| json!({"policy": policy(&json!([{"Effect": "Allow", "Action": action, "Resource": resource}]))});
    for action in ["sts:AssumeRole", "iam:PassRole", "iam:Attach*", "iam:CreateAccessKey"] {
        grants("aws_iam_policy", &json!({}), &allowing(action, OWN_ROLE), &allowing(action, "*"));
    }
    is_quiet(&[create("aws_iam_policy.a", allowing("iam:Get*", "*"))]);
    let to_one_service = json!({"Effect": "Allow", "Action": "iam:PassRole", "Resource": "*",
        "Condition": {"StringEquals": {"iam:PassedToService": "ecs-tasks.amazonaws.com"}}});
    is_quiet(&[create("aws_iam_policy.a", json!({"policy": policy(&json!([to_one_service]))}))]);
    let permitting = |permission| json!({"permissions": [permission]});
    let (narrow, wide) = (permitting("storage.objects.get"), permitting("resourcemanager.projects.setIamPolicy"));
    grants("google_project_iam_custom_role", &json!({}), &narrow, &wide);
}

#[test]
fn kubernetes_roles_and_their_bindings() {
    let bound_to = |role| json!({"role_ref": [{"name": role}], "subject": [{"name": "api"}]});
    grants("kubernetes_cluster_role_binding_v1", &json!({}), &bound_to("view"), &bound_to("cluster-admin"));
    grants("kubernetes_role_binding", &json!({}), &bound_to("edit"), &bound_to("cluster-admin"));
    let may = |verb, resource| json!({"rule": [{"api_groups": [""], "verbs": [verb], "resources": [resource]}]});
    for wide in [may("*", "*"), may("impersonate", "users"), may("list", "secrets"), may("create", "pods/exec")] {
        grants("kubernetes_cluster_role", &json!({}), &may("list", "pods"), &wide);
    }
    is_quiet(&[create("kubernetes_role.a", may("get", "secrets"))]);
}

#[test]
fn a_container_that_can_take_over_its_host() {
    let deployment = |pod: Value| json!({"spec": [{"template": [{"spec": [pod]}]}]});
    let container = |context: Value| deployment(json!({"container": [{"security_context": [context]}]}));
    let mounting = |path| deployment(json!({"volume": [{"host_path": [{"path": path}]}]}));
    let adding = |capability| container(json!({"capabilities": [{"add": [capability]}]}));
    for (closed, open) in [
        (container(json!({"privileged": false})), container(json!({"privileged": true}))),
        (adding("NET_BIND_SERVICE"), adding("SYS_ADMIN")),
        (mounting("/var/log"), mounting("/var/run/docker.sock")),
        (deployment(json!({"host_pid": false})), deployment(json!({"host_pid": true}))),
    ] {
        opens("kubernetes_deployment_v1", &closed, &open, PRIVILEGE);
    }
    let task =
        |privileged| json!({"container_definitions": json!([{"name": "a", "privileged": privileged}]).to_string()});
    opens("aws_ecs_task_definition", &task(false), &task(true), PRIVILEGE);
}

fn role_trusting(statement: &Value) -> Value {
    let statement = with(&json!({"Effect": "Allow", "Action": "sts:AssumeRole"}), statement);
    json!({"arn": OWN_ROLE, "name": "deploy", "assume_role_policy": policy(&json!([statement]))})
}

fn role_trusting_accounts(principals: &[&str]) -> Value {
    role_trusting(&json!({"Principal": {"AWS": principals}}))
}

#[test]
fn trust_in_an_account_that_is_new_to_the_plan() {
    let own = role_trusting_accounts(&["arn:aws:iam::111111111111:root"]);
    let shared = role_trusting_accounts(&["arn:aws:iam::111111111111:root", OTHER_ACCOUNT]);
    opens("aws_iam_role", &own, &shared, PRIVILEGE).says("222222222222");
    let in_own_account = role_trusting_accounts(&["arn:aws:iam::111111111111:role/ci"]);
    is_quiet(&[update("aws_iam_role.a", own.clone(), in_own_account)]);
    is_quiet(&[unchanged("aws_iam_role.b", shared.clone()), update("aws_iam_role.a", own.clone(), shared)]);
    let in_organization = role_trusting(&json!({"Principal": {"AWS": OTHER_ACCOUNT},
        "Condition": {"StringEquals": {"aws:PrincipalOrgID": "o-abc123"}}}));
    is_quiet(&[update("aws_iam_role.a", own, in_organization)]);
}

#[test]
fn a_first_plan_that_does_not_show_its_own_account_gets_a_notice() {
    let role = with(&role_trusting_accounts(&[OTHER_ACCOUNT]), &json!({"arn": null}));
    raises(&[create("aws_iam_role.a", role)], "notice privilege-granted");
}

#[test]
fn a_trust_that_loses_its_condition() {
    let guarded = role_trusting(&json!({"Principal": {"AWS": OTHER_ACCOUNT},
        "Condition": {"StringEquals": {"sts:ExternalId": "agreed"}}}));
    opens("aws_iam_role", &guarded, &role_trusting_accounts(&[OTHER_ACCOUNT]), PRIVILEGE);
}

fn role_for_tokens(issuer: &str, subject: Option<&str>) -> Value {
    let mut claims = json!({format!("{issuer}:aud"): "sts.amazonaws.com"});
    if let Some(subject) = subject {
        claims[format!("{issuer}:sub")] = subject.into();
    }
    role_trusting(&json!({"Action": "sts:AssumeRoleWithWebIdentity", "Condition": {"StringLike": claims},
        "Principal": {"Federated": format!("arn:aws:iam::111111111111:oidc-provider/{issuer}")}}))
}

#[test]
fn oidc_trust_with_a_wildcard_or_no_subject() {
    let github = |subject| role_for_tokens("token.actions.githubusercontent.com", Some(subject));
    let main = github("repo:acme/shop:ref:refs/heads/main");
    opens("aws_iam_role", &main, &github("repo:acme/*"), PRIVILEGE);
    opens("aws_iam_role", &main, &github("repo:acme/shop:*"), PRIVILEGE);
    opens("aws_iam_role", &main, &github("repo:*"), BLOCKED_ACCESS);
    is_quiet(&[create("aws_iam_role.a", github("repo:acme/shop:*"))]);
    let cluster = |subject| role_for_tokens("oidc.eks.eu-west-1.amazonaws.com/id/A1", subject);
    let api = cluster(Some("system:serviceaccount:shop:api"));
    opens("aws_iam_role", &api, &cluster(None), PRIVILEGE);
    opens("aws_iam_role", &api, &cluster(Some("system:serviceaccount:*")), PRIVILEGE);
    let pool = json!({"oidc": [{"issuer_uri": "https://token.actions.githubusercontent.com"}]});
    let pinned = json!({"attribute_condition": "assertion.repository == 'acme/shop'"});
    grants("google_iam_workload_identity_pool_provider", &pool, &pinned, &json!({}));
}

#[test]
fn a_limit_that_is_lifted() {
    let bounded = |boundary| json!({"name": "a", "permissions_boundary": boundary});
    opens("aws_iam_role", &bounded(json!("arn:aws:iam::111111111111:policy/limit")), &bounded(json!(null)), PRIVILEGE);
    let pod = |flag| json!({"spec": [{"template": [{"spec": [{"security_context": [{"run_as_non_root": flag}]}]}]}]});
    opens("kubernetes_deployment", &pod(true), &pod(false), PRIVILEGE);
    let role = |namespace| json!({"bound_service_account_namespaces": [namespace]});
    opens("vault_kubernetes_auth_backend_role", &role("shop"), &role("*"), PRIVILEGE);
}

#[test]
fn the_first_administrator_of_a_new_cluster_is_part_of_setting_it_up() {
    let association = create(
        "aws_eks_access_policy_association.a",
        json!({"cluster_name": "main", "principal_arn": OWN_ROLE, "access_scope": [{"type": "cluster"}],
            "policy_arn": "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"}),
    );
    raises(std::slice::from_ref(&association), PRIVILEGE);
    is_quiet(&[create("aws_eks_cluster.a", json!({"name": "main"})), association]);
}

#[test]
fn a_role_or_group_of_the_plan_counts_as_the_rights_that_it_has() {
    let attached = |policy: &str| format!("arn:aws:iam::aws:policy/{policy}");
    let group = |policy| json!({"group": "ops", "policy_arn": attached(policy)});
    let set = |policy| json!({"permission_set_arn": "ps-1", "managed_policy_arn": attached(policy)});
    let cluster_role = |resource| json!({"metadata": [{"name": "ops"}], "rule": [{"api_groups": ["*"], "resources": [resource], "verbs": ["*"]}]});
    let custom_role = |permission| json!({"name": "projects/p/roles/ops", "permissions": [permission]});
    let definition = |action| json!({"name": "ops", "permissions": [{"actions": [action]}]});
    for (role_type, narrow, wide, grant) in [
        (
            "aws_iam_group_policy_attachment",
            group("ReadOnlyAccess"),
            group("AdministratorAccess"),
            create("aws_iam_user_group_membership.a", json!({"user": "dana", "groups": ["ops"]})),
        ),
        (
            "aws_ssoadmin_managed_policy_attachment",
            set("ReadOnlyAccess"),
            set("AdministratorAccess"),
            create("aws_ssoadmin_account_assignment.a", json!({"permission_set_arn": "ps-1", "principal_id": "g"})),
        ),
        (
            "kubernetes_cluster_role",
            cluster_role("deployments"),
            cluster_role("*"),
            create(
                "kubernetes_cluster_role_binding.a",
                json!({"role_ref": [{"name": "ops"}], "subject": [{"name": "api"}]}),
            ),
        ),
        (
            "google_project_iam_custom_role",
            custom_role("storage.objects.get"),
            custom_role("resourcemanager.projects.setIamPolicy"),
            create(
                "google_project_iam_member.a",
                json!({"project": "p", "role": "projects/p/roles/ops", "member": "user:a@example.com"}),
            ),
        ),
        (
            "azurerm_role_definition",
            definition("*/read"),
            definition("*"),
            create(
                "azurerm_role_assignment.a",
                json!({"scope": "/subscriptions/1", "role_definition_name": "ops", "principal_id": "p"}),
            ),
        ),
        (
            "vault_policy",
            json!({"name": "ops", "policy": "path \"kv/ops/*\" { capabilities = [\"read\"] }"}),
            json!({"name": "ops", "policy": "path \"*\" { capabilities = [\"read\"] }"}),
            create("vault_approle_auth_backend_role.a", json!({"token_policies": ["ops"]})),
        ),
    ] {
        let role = format!("{role_type}.a");
        is_quiet(&[unchanged(&role, narrow), grant.clone()]);
        raises(&[unchanged(&role, wide), grant], PRIVILEGE);
    }
}

#[test]
fn the_right_to_act_as_a_service_account_that_exists() {
    let account = "deploy@p.iam.gserviceaccount.com";
    let base = json!({"role": "roles/iam.serviceAccountTokenCreator", "member": "group:staff@example.com",
        "service_account_id": format!("projects/p/serviceAccounts/{account}")});
    for narrow in [
        json!({"member": format!("serviceAccount:{account}")}),
        json!({"member": "serviceAccount:service-1@gcp-sa-pubsub.iam.gserviceaccount.com"}),
        json!({"role": "roles/iam.workloadIdentityUser"}),
        json!({"service_account_id": UNKNOWN}),
    ] {
        grants("google_service_account_iam_member", &base, &narrow, &json!({}));
    }
}

#[test]
fn a_member_of_a_domain_that_is_new_to_the_plan() {
    let reader = |member| json!({"bucket": "a", "role": "roles/storage.objectViewer", "member": member});
    let staff = unchanged("google_storage_bucket_iam_member.staff", reader("group:staff@example.com"));
    let granted = |member| create("google_storage_bucket_iam_member.a", reader(member));
    raises(&[staff.clone(), granted("user:sam@example.net")], PRIVILEGE);
    is_quiet(&[staff, granted("user:sam@example.com")]);
    is_quiet(&[granted("user:sam@example.net")]);
}

#[test]
fn an_identity_mapped_to_the_masters_of_a_cluster() {
    let mapping = |group: &str| {
        let masters = "- rolearn: admin\n  groups: [\"system:masters\"]\n";
        let roles = format!("{masters}- rolearn: ci\n  groups:\n  - {group}\n");
        json!({"metadata": [{"name": "aws-auth"}], "data": {"mapRoles": roles}})
    };
    opens("kubernetes_config_map_v1_data", &mapping("viewers"), &mapping("system:masters"), PRIVILEGE).says("ci");
}

#[test]
fn a_service_that_is_no_longer_tied_to_its_source() {
    let queue = |condition: Value| {
        let statement = json!({"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage", "Condition": condition});
        json!({"queue_url": "a", "policy": policy(&json!([statement]))})
    };
    let to_topic = queue(json!({"ArnEquals": {"aws:SourceArn": "arn:aws:sns:eu-west-1:111111111111:orders"}}));
    opens("aws_sqs_queue_policy", &to_topic, &queue(json!({})), PRIVILEGE);
    let to_account = queue(json!({"StringEquals": {"aws:SourceAccount": "111111111111"}}));
    is_quiet(&[update("aws_sqs_queue_policy.a", to_topic, to_account)]);
}

#[test]
fn an_administrator_of_a_vault_or_cluster_that_exists() {
    let assignment = json!({"principal_id": "p", "role_definition_name": "Key Vault Administrator"});
    let vault = json!({"scope": "/subscriptions/1/resourceGroups/a/providers/Microsoft.KeyVault/vaults/a"});
    let reader = with(&vault, &json!({"role_definition_name": "Key Vault Secrets User"}));
    grants("azurerm_role_assignment", &assignment, &reader, &vault);
    let cluster = |groups: Value| {
        json!({"private_cluster_enabled": true,
        "azure_active_directory_role_based_access_control": [{"admin_group_object_ids": groups}]})
    };
    opens("azurerm_kubernetes_cluster", &cluster(json!(["a"])), &cluster(json!(["a", "b"])), PRIVILEGE);
    is_quiet(&[create("azurerm_kubernetes_cluster.a", cluster(json!(["a"])))]);
}

#[test]
fn an_account_that_takes_the_place_of_everyone_is_no_finding() {
    let (public, shared) = (role_trusting_accounts(&["*"]), role_trusting_accounts(&[OTHER_ACCOUNT]));
    is_quiet(&[update("aws_iam_role.a", public, shared)]);
}

#[test]
fn all_of_a_core_service_on_every_resource() {
    let allowing = |action, resource| json!({"policy": policy(&json!([{"Effect": "Allow", "Action": action, "Resource": resource}]))});
    for everything in ["*", "arn:aws:s3:::*"] {
        for narrow in [allowing("s3:*", "arn:aws:s3:::a/*"), allowing("s3:Get*", everything), allowing("xray:*", "*")] {
            opens("aws_iam_policy", &narrow, &allowing("s3:*", everything), PRIVILEGE);
        }
    }
    let attached = |name| json!({"policy_arn": format!("arn:aws:iam::aws:policy/{name}")});
    let (narrow, wide) = (attached("AmazonS3ReadOnlyAccess"), attached("AmazonS3FullAccess"));
    grants("aws_iam_role_policy_attachment", &json!({"role": "a"}), &narrow, &wide);
}
