//! `privilege-granted`.

use serde_json::{Value, json};

use crate::support::{create, delete, unchanged, update};
use crate::{BLOCKED_ACCESS, PRIVILEGE, WILDCARD, is_quiet, opens, policy, raises, with};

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
    let namespace = |level| json!({"metadata": [{"labels": {"pod-security.kubernetes.io/enforce": level}}]});
    opens("kubernetes_namespace", &namespace("restricted"), &namespace("privileged"), PRIVILEGE);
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
