//! `unknown-security-attribute`.

use serde_json::json;

use crate::rules::exposure::{UNDECIDED, configured, is_quiet, is_quiet_on, raises, raises_on, reference};
use crate::support::{UNKNOWN, create, plan, unchanged, update};

#[test]
fn policies_ranges_principals_and_switches() {
    for (type_name, after) in [
        ("aws_iam_policy", json!({"policy": UNKNOWN})),
        ("aws_iam_role", json!({"inline_policy": [{"policy": UNKNOWN}]})),
        ("aws_security_group", json!({"ingress": [{"cidr_blocks": UNKNOWN}]})),
        ("aws_vpc_security_group_ingress_rule", json!({"cidr_ipv4": UNKNOWN})),
        ("aws_lambda_permission", json!({"principal": UNKNOWN})),
        ("aws_db_instance", json!({"publicly_accessible": UNKNOWN})),
        (
            "aws_s3_bucket_public_access_block",
            json!({"block_public_acls": true, "block_public_policy": UNKNOWN, "ignore_public_acls": true, "restrict_public_buckets": true}),
        ),
        ("google_compute_firewall", json!({"source_ranges": [UNKNOWN], "allow": [{"protocol": "tcp"}]})),
        ("google_storage_bucket_iam_binding", json!({"members": ["user:a@example.com", UNKNOWN]})),
        ("google_project_iam_policy", json!({"policy_data": UNKNOWN})),
        ("azurerm_network_security_rule", json!({"access": "Allow", "source_address_prefix": UNKNOWN})),
        ("azurerm_mssql_firewall_rule", json!({"start_ip_address": UNKNOWN, "end_ip_address": UNKNOWN})),
        ("azurerm_role_assignment", json!({"role_definition_name": "Owner", "scope": UNKNOWN})),
        ("azurerm_storage_container", json!({"container_access_type": UNKNOWN})),
    ] {
        raises(&[create(&format!("{type_name}.a"), after)], UNDECIDED);
    }
}

#[test]
fn what_cannot_open_anything_is_no_finding() {
    is_quiet(&[
        create(
            "aws_security_group.a",
            json!({"ingress": [{"security_groups": UNKNOWN}], "egress": [{"cidr_blocks": UNKNOWN}]}),
        ),
        create("aws_security_group_rule.a", json!({"type": "egress", "cidr_blocks": UNKNOWN})),
        create("aws_db_instance.a", json!({"kms_key_id": UNKNOWN})),
        create("google_compute_firewall.a", json!({"source_ranges": UNKNOWN, "deny": [{"protocol": "all"}]})),
        create("azurerm_network_security_rule.a", json!({"access": "Deny", "source_address_prefix": UNKNOWN})),
        create("azurerm_role_assignment.a", json!({"role_definition_name": "Reader", "scope": UNKNOWN})),
    ]);
}

#[test]
fn an_unknown_role_counts_only_at_a_wide_scope() {
    let at = |scope| {
        let entry = create("azurerm_role_assignment.a", json!({"role_definition_name": UNKNOWN, "scope": scope}));
        let role = json!({"role_definition_name": reference("terraform_data.a.output")});
        let entries = [create("terraform_data.a", json!({"output": UNKNOWN})), entry];
        configured(&entries, &json!({"terraform_data.a": {}, "azurerm_role_assignment.a": role}))
    };
    raises_on(&at("/subscriptions/1"), UNDECIDED);
    is_quiet_on(&at("/subscriptions/1/resourceGroups/app"));
}

#[test]
fn a_computed_attribute_counts_only_when_it_is_set() {
    is_quiet(&[
        create("aws_iam_role.a", json!({"inline_policy": UNKNOWN, "managed_policy_arns": UNKNOWN})),
        create("aws_security_group.a", json!({"ingress": UNKNOWN})),
        create("aws_s3_bucket.a", json!({"acl": UNKNOWN, "grant": UNKNOWN, "policy": UNKNOWN})),
        create("google_sql_database_instance.a", json!({"settings": [{"ip_configuration": UNKNOWN}]})),
        create("google_bigquery_dataset.a", json!({"access": UNKNOWN})),
        create("azurerm_storage_account.a", json!({"network_rules": UNKNOWN})),
        create("azurerm_network_security_group.a", json!({"security_rule": UNKNOWN})),
    ]);
    let entries =
        [create("aws_iam_role.a", json!({"arn": UNKNOWN})), create("aws_kms_key.a", json!({"policy": UNKNOWN}))];
    let key = |expressions| configured(&entries, &json!({"aws_iam_role.a": {}, "aws_kms_key.a": expressions}));
    raises_on(&key(json!({"policy": reference("aws_iam_role.a.arn")})), UNDECIDED).says("waits on `aws_iam_role.a`");
    is_quiet_on(&key(json!({})));
    is_quiet_on(&key(json!({"policy": {"references": ["var.policy_or_null"]}})));
    raises(&[update("aws_security_group.a", json!({"ingress": []}), json!({"ingress": UNKNOWN}))], UNDECIDED);
}

#[test]
fn an_identity_made_in_the_same_plan_is_no_finding() {
    for (identity, holder, attribute) in [
        ("aws_iam_policy.a", "aws_iam_role_policy_attachment.a", "policy_arn"),
        ("google_service_account.a", "google_project_iam_member.a", "member"),
        ("azuread_group.a", "azurerm_role_assignment.a", "principal_id"),
    ] {
        let from = |origin: &str| {
            let entries = [create(origin, json!({"id": UNKNOWN})), create(holder, json!({attribute: UNKNOWN}))];
            configured(&entries, &json!({origin: {}, holder: {attribute: reference(&format!("{origin}.id"))}}))
        };
        is_quiet_on(&from(identity));
        raises_on(&from("terraform_data.a"), UNDECIDED).says("waits on `terraform_data.a`");
    }
}

#[test]
fn an_unknown_switch_counts_only_if_it_was_on() {
    const ACCOUNT: &str = "azurerm_storage_account.a";
    let public = |value| json!({"allow_nested_items_to_be_public": value});
    is_quiet(&[create(ACCOUNT, public(json!(UNKNOWN)))]);
    is_quiet(&[update(ACCOUNT, public(json!(true)), public(json!(UNKNOWN)))]);
    raises(&[update(ACCOUNT, public(json!(false)), public(json!(UNKNOWN)))], UNDECIDED);
}

#[test]
fn each_unknown_attribute_is_named_once() {
    let rules = json!([{"cidr_blocks": UNKNOWN}, {"cidr_blocks": UNKNOWN, "ipv6_cidr_blocks": UNKNOWN}]);
    raises(&[create("aws_security_group.a", json!({"ingress": rules}))], UNDECIDED)
        .says("`ingress.cidr_blocks` and `ingress.ipv6_cidr_blocks` are unknown");
    raises(&[create("aws_iam_policy.a", json!({"policy": UNKNOWN}))], UNDECIDED).says("\"`policy` is unknown");
}

#[test]
fn what_it_waits_on_is_followed_into_modules_and_kept_short() {
    let mut entries: Vec<_> =
        (0..8).map(|n| create(&format!("module.m.x_y.r{n}"), json!({"arn": UNKNOWN, "id": UNKNOWN}))).collect();
    entries.push(create("aws_iam_policy.a", json!({"policy": UNKNOWN})));
    let mut plan = configured(&entries, &json!({"aws_iam_policy.a": {"policy": reference("module.m.all")}}));
    let read = ["r0.arn", "r1.arn", "r0.id", "r2.arn", "r3.arn", "r4.arn", "r5.arn", "r6.arn", "r7.arn"];
    let outputs = json!({"all": {"expression": {"references": read.map(|part| format!("x_y.{part}"))}}});
    plan["configuration"]["root_module"]["module_calls"] = json!({"m": {"module": {"outputs": outputs}}});
    raises_on(&plan, UNDECIDED)
        .says("It waits on `module.m.x_y.r0`, `module.m.x_y.r1`,")
        .says("and `module.m.x_y.r4`.");
}

#[test]
fn where_no_unknown_explains_it_the_changing_instances_that_it_names_do() {
    let edited = |name| update(&format!("module.m.x_y.{name}"), json!({"size": 1}), json!({"size": 2}));
    let mut entries = ["a[0]", "a[1]", "b[0]", "b[1]"].map(edited).to_vec();
    entries.extend([
        unchanged("module.m.x_y.c", json!({})),
        create("module.m.aws_iam_policy.a[0]", json!({"policy": UNKNOWN})),
    ]);
    let references = ["x_y.a[1].size", "x_y.a[1]", "x_y.a", "x_y.b", "x_y.c.size", "x_y.c"];
    let block = json!({"type": "aws_iam_policy", "name": "a", "expressions": {"policy": {"references": references}}});
    let mut plan = plan(&entries);
    plan["configuration"]["root_module"] = json!({"module_calls": {"m": {"module": {"resources": [block]}}}});
    raises_on(&plan, UNDECIDED).says("It waits on `module.m.x_y.a[1]` and `module.m.x_y.b[0]`.");
}
