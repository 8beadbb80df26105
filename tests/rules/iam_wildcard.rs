//! `iam-wildcard`.

use serde_json::{Value, json};

use crate::rules::exposure::{WILDCARD, is_quiet, policy, raises, with};
use crate::support::{UNKNOWN, create, delete, replace, unchanged, update};

const POLICY: &str = "aws_iam_policy.a";
const ATTACHMENT: &str = "aws_iam_role_policy_attachment.a";
const ADMINISTRATOR: &str = "arn:aws:iam::aws:policy/AdministratorAccess";

fn allowing(more: &Value) -> Value {
    json!({"policy": policy(&with(&json!({"Effect": "Allow", "Action": "*", "Resource": "*"}), more))})
}

#[test]
fn aws_statements() {
    let in_region = json!({"Condition": {"StringEquals": {"aws:RequestedRegion": "eu-west-1"}}});
    let all_but = json!({"Action": null, "NotAction": "iam:*"});
    for wide in [json!({}), json!({"Action": ["s3:GetObject", "*:*"]}), json!({"Action": "iam:*"}), all_but, in_region]
    {
        raises(&[create(POLICY, allowing(&wide))], WILDCARD);
    }
    let tagged = json!({"Condition": {"StringEquals": {"aws:ResourceTag/team": "a"}}});
    for narrow in
        [json!({"Effect": "Deny"}), json!({"Action": "xray:*"}), json!({"Resource": "arn:aws:s3:::a"}), tagged]
    {
        is_quiet(&[create(POLICY, allowing(&narrow))]);
    }
    raises(&[create("aws_iam_role.a", json!({"inline_policy": [allowing(&json!({}))]}))], WILDCARD);
    is_quiet(&[update(POLICY, allowing(&json!({})), allowing(&json!({"Sid": "Named"})))]);
    // In a key's or an organization's policy, `*` on `*` grants nothing wider than the object.
    is_quiet(&[create("aws_kms_key.a", allowing(&json!({"Principal": {"AWS": "arn:aws:iam::111122223333:root"}})))]);
}

#[test]
fn aws_attachments() {
    let attached = |role, arn| json!({"role": role, "policy_arn": arn});
    raises(&[create(ATTACHMENT, attached("app", ADMINISTRATOR))], WILDCARD);
    is_quiet(&[create(ATTACHMENT, attached("app", "arn:aws:iam::aws:policy/ReadOnlyAccess"))]);
    is_quiet(&[replace(ATTACHMENT, attached("app", ADMINISTRATOR), attached(UNKNOWN, ADMINISTRATOR))]);
    raises(&[replace(ATTACHMENT, attached("ops", ADMINISTRATOR), attached("app", ADMINISTRATOR))], WILDCARD);
    let role = unchanged("aws_iam_role.a", json!({"name": "app", "managed_policy_arns": [ADMINISTRATOR]}));
    is_quiet(&[role, create(ATTACHMENT, attached("app", ADMINISTRATOR))]);
    let own = "arn:aws:iam::111122223333:policy/all";
    let standing = unchanged(POLICY, with(&allowing(&json!({})), &json!({"arn": own})));
    raises(&[standing, create(ATTACHMENT, attached("app", own))], WILDCARD);
}

#[test]
fn google_roles() {
    let member = |role| json!({"project": "p", "role": role, "member": "user:a@example.com"});
    raises(&[create("google_project_iam_member.a", member("roles/owner"))], WILDCARD).says("a@example.com");
    is_quiet(&[create("google_project_iam_member.a", member("roles/viewer"))]);
    is_quiet(&[create("google_storage_bucket_iam_member.a", member("roles/owner"))]);
    let binding = |members: &[&str]| json!({"project": "p", "role": "roles/owner", "members": members});
    let (one, two) = (binding(&["user:a@example.com"]), binding(&["user:a@example.com", "user:b@example.com"]));
    raises(&[update("google_project_iam_binding.a", one.clone(), two.clone())], WILDCARD).says("b@example.com");
    is_quiet(&[update("google_project_iam_binding.a", two.clone(), one.clone())]);
    is_quiet(&[
        delete("google_project_iam_member.a", member("roles/owner")),
        create("google_project_iam_binding.a", one),
    ]);
    let data = json!({"org_id": "1", "policy_data": json!({"bindings": [two]}).to_string()});
    raises(&[create("google_organization_iam_policy.a", data)], WILDCARD);
}

#[test]
fn azure_roles() {
    const ASSIGNMENT: &str = "azurerm_role_assignment.a";
    let assigned = |role, scope| json!({"role_definition_name": role, "role_definition_id": UNKNOWN, "scope": scope, "principal_id": "p"});
    for scope in ["/subscriptions/1", "/subscriptions/1/", "/providers/Microsoft.Management/managementGroups/root"] {
        raises(&[create(ASSIGNMENT, assigned("Owner", scope))], WILDCARD);
    }
    for scope in ["/subscriptions/1/resourceGroups/app", "/providers/Microsoft.Capacity"] {
        is_quiet(&[create(ASSIGNMENT, assigned("Contributor", scope))]);
        raises(&[create(ASSIGNMENT, assigned("Owner", scope))], crate::rules::exposure::PRIVILEGE);
    }
    is_quiet(&[create(ASSIGNMENT, assigned("Reader", "/subscriptions/1"))]);
    let id = "/providers/Microsoft.Authorization/roleDefinitions/8e3af657-a8ff-443c-a75c-2fe8c4bcb635";
    raises(
        &[create(ASSIGNMENT, with(&assigned(UNKNOWN, "/subscriptions/1"), &json!({"role_definition_id": id})))],
        WILDCARD,
    );
    let definition = |action| [create("azurerm_role_definition.a", json!({"permissions": [{"actions": [action]}]}))];
    raises(&definition("*"), WILDCARD);
    is_quiet(&definition("*/read"));
    is_quiet(&definition("Microsoft.Authorization/*/read"));
}

#[test]
fn a_broader_wildcard_is_a_new_grant() {
    let (some, all) = (allowing(&json!({"Action": "iam:*"})), allowing(&json!({})));
    raises(&[update(POLICY, some.clone(), all.clone())], WILDCARD);
    is_quiet(&[update(POLICY, all, some)]);
}

#[test]
fn attaching_a_policy_that_is_being_narrowed_grants_nothing_wide() {
    let named = |more: Value| with(&allowing(&more), &json!({"arn": "arn:p"}));
    let narrowed = update(POLICY, named(json!({})), named(json!({"Action": "s3:*"})));
    is_quiet(&[narrowed, create(ATTACHMENT, json!({"role": "r", "policy_arn": "arn:p"}))]);
}
