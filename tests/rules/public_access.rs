//! `public-access`.

use serde_json::{Value, json};

use crate::rules::exposure::{
    BLOCKED_ACCESS as BLOCKED, access_findings, configured, is_quiet, is_quiet_on, policy, raises, reference, with,
};
use crate::support::{Folder, UNKNOWN, create, delete, entry, unchanged, update};

const BUCKET: &str = "aws_s3_bucket.a";
const POLICY: &str = "aws_s3_bucket_policy.a";
const BLOCK: &str = "aws_s3_bucket_public_access_block.a";

fn open(more: &Value) -> Value {
    with(&json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::a/*"}), more)
}

fn bucket_policy(statements: &[Value]) -> Value {
    json!({"bucket": "a", "policy": policy(&json!(statements))})
}

fn conditioned(operator: &str, key: &str, value: &str) -> Value {
    open(&json!({"Condition": {operator: {key: value}}}))
}

fn block(on: bool) -> Value {
    json!({"bucket": "a", "block_public_acls": on, "block_public_policy": on, "ignore_public_acls": on, "restrict_public_buckets": on})
}

#[test]
fn a_policy_for_anyone() {
    let not_principal = json!({"Principal": null, "NotPrincipal": {"AWS": "arn:aws:iam::111122223333:root"}});
    for who in [json!({}), json!({"Principal": {"AWS": ["111122223333", "*"]}}), not_principal] {
        raises(&[create(POLICY, bucket_policy(&[open(&who)]))], BLOCKED).says("s3:GetObject");
    }
    raises(&[create("aws_sqs_queue_policy.a", json!({"policy": policy(&open(&json!({})))}))], BLOCKED);
    is_quiet(&[create(
        POLICY,
        bucket_policy(&[
            open(&json!({"Effect": "Deny"})),
            open(&json!({"Principal": {"Service": "s3.amazonaws.com"}})),
        ]),
    )]);
    is_quiet(&[create("aws_vpc_endpoint.a", bucket_policy(&[open(&json!({}))]))]);
    is_quiet(&[create(POLICY, json!({"bucket": "a", "policy": "{not JSON"}))]);
}

#[test]
fn only_conditions_on_the_caller_restrict() {
    for (operator, key, value) in [
        ("StringEquals", "aws:PrincipalOrgID", "o-a1b2c3d4e5"),
        ("StringEquals", "AWS:SourceOwner", "111122223333"),
        ("IpAddress", "aws:SourceIp", "203.0.113.0/24"),
        ("ArnLike", "aws:SourceArn", "arn:aws:s3:*:*:uploads"),
        ("ArnLike", "aws:PrincipalArn", "arn:aws:iam::111122223333:role/*"),
    ] {
        is_quiet(&[create(POLICY, bucket_policy(&[conditioned(operator, key, value)]))]);
    }
    for (operator, key, value) in [
        ("Bool", "aws:SecureTransport", "true"),
        ("IpAddress", "aws:SourceIp", "0.0.0.0/0"),
        ("NotIpAddress", "aws:SourceIp", "203.0.113.0/24"),
        ("StringLike", "aws:SourceVpc", "vpc-*"),
        ("StringEqualsIfExists", "aws:SourceAccount", "111122223333"),
        ("ArnLike", "aws:PrincipalArn", "arn:aws:iam::*:role/deploy"),
        ("StringEquals", "aws:Referer", "https://example.com"),
    ] {
        raises(&[create(POLICY, bucket_policy(&[conditioned(operator, key, value)]))], BLOCKED).says("do not limit");
    }
}

#[test]
fn a_deny_for_all_but_a_few_keeps_it_private() {
    let deny =
        |operator, key, value| with(&conditioned(operator, key, value), &json!({"Effect": "Deny", "Action": "s3:*"}));
    let fenced = bucket_policy(&[open(&json!({})), deny("StringNotEquals", "aws:SourceVpce", "vpce-1")]);
    is_quiet(&[create(POLICY, fenced.clone())]);
    let unfenced = bucket_policy(&[open(&json!({})), deny("StringNotEquals", "aws:RequestedRegion", "eu-west-1")]);
    raises(&[update(POLICY, fenced, unfenced)], BLOCKED);
}

#[test]
fn what_was_public_counts_only_when_it_grows() {
    let (all, some) =
        (bucket_policy(&[open(&json!({}))]), bucket_policy(&[open(&json!({"Resource": "arn:aws:s3:::a/www/*"}))]));
    is_quiet(&[update(POLICY, all.clone(), some.clone())]);
    raises(&[update(POLICY, some, all.clone())], BLOCKED);
    raises(&[update(POLICY, all.clone(), bucket_policy(&[open(&json!({"Action": "s3:*"}))]))], BLOCKED);
    is_quiet(&[unchanged(BUCKET, all.clone()), create(POLICY, all)]);
    let acl = |acl| json!({"bucket": "a", "acl": acl});
    is_quiet(&[update("aws_s3_bucket_acl.a", acl("public-read-write"), acl("public-read"))]);
    raises(&[update("aws_s3_bucket_acl.a", acl("public-read"), acl("public-read-write"))], BLOCKED);
}

#[test]
fn a_document_that_is_read_during_the_apply_is_judged_by_its_arguments() {
    let statement = json!({"actions": ["s3:GetObject"], "resources": [UNKNOWN], "principals": [{"type": "*", "identifiers": ["*"]}]});
    let document = entry(
        "data.aws_iam_policy_document.a",
        &["read"],
        Value::Null,
        json!({"json": UNKNOWN, "statement": [statement]}),
    );
    let entries = [document, create(POLICY, json!({"bucket": UNKNOWN, "policy": UNKNOWN}))];
    let plan = configured(&entries, &json!({POLICY: {"policy": reference("data.aws_iam_policy_document.a.json")}}));
    assert_eq!(access_findings(&Folder::new().check(&plan, &[])), [format!("{BLOCKED} {POLICY}")]);
}

#[test]
fn trust_policies() {
    let role = |statement: Value| {
        let statement = with(&json!({"Effect": "Allow", "Action": "sts:AssumeRole"}), &statement);
        [create("aws_iam_role.a", json!({"assume_role_policy": policy(&statement)}))]
    };
    raises(&role(json!({"Principal": {"AWS": "*"}})), BLOCKED);
    let issuer = "token.actions.githubusercontent.com";
    let github = |claim: &str, value: &str| {
        let principal = json!({"Federated": format!("arn:aws:iam::111122223333:oidc-provider/{issuer}")});
        role(json!({"Principal": principal, "Condition": {"StringLike": {format!("{issuer}:{claim}"): value}}}))
    };
    raises(&github("aud", "sts.amazonaws.com"), BLOCKED).says(issuer);
    raises(&github("sub", "repo:*"), BLOCKED);
    is_quiet(&github("sub", "repo:example/*"));
}

#[test]
fn settings_of_every_provider() {
    let grant = |group| {
        let grantee = json!([{"uri": format!("http://acs.amazonaws.com/groups/{group}")}]);
        json!({"access_control_policy": [{"grant": [{"permission": "READ", "grantee": grantee}]}]})
    };
    let bindings = |member| json!({"policy_data": json!({"bindings": [{"role": "roles/viewer", "members": [member]}]}).to_string()});
    let dataset = |group| json!({"access": [{"role": "READER", "special_group": group}]});
    let one = |name: &str, private: Value, public: Value| (json!({name: private}), json!({name: public}));
    let role = |(private, public): (Value, Value)| {
        (with(&private, &json!({"role": "r"})), with(&public, &json!({"role": "r"})))
    };
    for (type_name, (private, public)) in [
        ("aws_s3_bucket_acl", (grant("s3/LogDelivery"), grant("global/AllUsers"))),
        ("aws_rds_cluster_instance", one("publicly_accessible", json!(false), json!(true))),
        ("aws_db_snapshot", one("shared_accounts", json!(["111122223333"]), json!(["all"]))),
        ("aws_ami_launch_permission", one("group", json!(null), json!("all"))),
        ("aws_lambda_function_url", one("authorization_type", json!("AWS_IAM"), json!("NONE"))),
        (
            "aws_lambda_permission",
            (json!({"principal": "*", "action": "a", "source_account": "1"}), json!({"principal": "*", "action": "a"})),
        ),
        ("google_storage_bucket_iam_member", role(one("member", json!("group:a@example.com"), json!("allUsers")))),
        ("google_pubsub_topic_iam_binding", role(one("members", json!([]), json!(["allAuthenticatedUsers"])))),
        ("google_storage_bucket_iam_policy", (bindings("user:a@example.com"), bindings("allUsers"))),
        ("google_bigquery_dataset", (dataset("projectReaders"), dataset("allAuthenticatedUsers"))),
        ("azurerm_storage_container", one("container_access_type", json!("private"), json!("blob"))),
    ] {
        let address = format!("{type_name}.a");
        raises(&[create(&address, public.clone())], BLOCKED);
        raises(&[update(&address, private.clone(), public.clone())], BLOCKED);
        is_quiet(&[
            create(&address, private),
            update(&format!("{type_name}.b"), public.clone(), with(&public, &json!({"note": 1}))),
        ]);
    }
}

#[test]
fn a_google_grant_may_change_its_spelling() {
    let member = delete(
        "google_storage_bucket_iam_member.a",
        json!({"bucket": "b/a", "role": "r", "member": "allUsers", "etag": "x"}),
    );
    let binding = |bucket| {
        create(
            "google_storage_bucket_iam_binding.a",
            json!({"bucket": bucket, "role": "r", "members": ["allUsers"], "id": UNKNOWN}),
        )
    };
    is_quiet(&[member.clone(), binding("a")]);
    raises(&[member, binding("other")], BLOCKED);
}

#[test]
fn a_default_that_nobody_set_is_no_finding() {
    let cluster = create("aws_redshift_cluster.a", json!({"publicly_accessible": true}));
    is_quiet_on(&configured(&[cluster], &json!({"aws_redshift_cluster.a": {}})));
}

#[test]
fn switches_count_when_they_are_turned_off() {
    let rules = |action| json!([{"default_action": action}]);
    for (address, name, on, off) in [
        ("google_storage_bucket.a", "public_access_prevention", json!("enforced"), json!("inherited")),
        ("azurerm_storage_account.a", "allow_nested_items_to_be_public", json!(false), json!(true)),
        ("azurerm_storage_account.a", "network_rules", rules("Deny"), json!([])),
        ("azurerm_key_vault.a", "network_acls", rules("Deny"), rules("Allow")),
        ("azurerm_mssql_server.a", "public_network_access_enabled", json!(false), json!(true)),
    ] {
        let (on, off) = (json!({name: on}), json!({name: off}));
        raises(&[update(address, on.clone(), off.clone())], BLOCKED).says(name);
        is_quiet(&[create(address, off.clone())]);
        is_quiet(&[update(address, off, on)]);
    }
}

#[test]
fn public_access_blocks() {
    let weaker = with(&block(true), &json!({"block_public_policy": false}));
    raises(&[update(BLOCK, block(true), weaker.clone())], BLOCKED).says("block_public_policy");
    raises(&[create(BLOCK, block(false))], BLOCKED);
    raises(&[delete(BLOCK, block(true))], BLOCKED).says("Deleted while");
    raises(&[delete("aws_s3_bucket.other", json!({"bucket": "other"})), delete(BLOCK, block(true))], BLOCKED);
    is_quiet(&[delete(BUCKET, json!({"bucket": "a"})), delete(BLOCK, block(true))]);
    is_quiet(&[delete(BLOCK, block(false))]);
    is_quiet(&[delete(BLOCK, with(&block(true), &json!({"skip_destroy": true})))]);
    let renamed = |after| [delete(BLOCK, block(true)), create("aws_s3_bucket_public_access_block.b", after)];
    is_quiet(&renamed(block(true)));
    raises(&renamed(weaker), BLOCKED);
}

#[test]
fn a_sensitive_policy_is_judged_but_not_quoted() {
    let mut secret = create(POLICY, bucket_policy(&[open(&json!({"Action": "s3:HiddenAction"}))]));
    secret["change"]["after_sensitive"] = json!({"policy": true});
    raises(&[secret], BLOCKED).never_says("HiddenAction");
}

#[test]
fn an_arn_that_is_cut_short_names_nobody_in_particular() {
    raises(&[create(POLICY, bucket_policy(&[conditioned("ArnLike", "aws:SourceArn", "arn:aws:*")]))], BLOCKED);
}

#[test]
fn each_earlier_statement_still_covers_its_own_actions() {
    let statements =
        |actions: &[&str]| bucket_policy(&Vec::from_iter(actions.iter().map(|a| open(&json!({"Action": a})))));
    is_quiet(&[update(POLICY, statements(&["s3:Get*", "s3:List*"]), statements(&["s3:ListBucket"]))]);
    let adding = |actions| raises(&[create(POLICY, statements(actions))], BLOCKED);
    adding(&["s3:A", "s3:B", "s3:C"]).never_says("more like these");
    adding(&["s3:A", "s3:B", "s3:C", "s3:D", "s3:E"]).says("It adds 2 more like these.");
}

#[test]
fn a_wider_audience_is_a_new_grant_and_a_narrower_one_is_not() {
    let trusting = |principals: &[&Value]| {
        let statements = principals.iter().map(|who| json!({"Effect": "Allow", "Principal": who, "Action": "sts:*"}));
        json!({"assume_role_policy": policy(&statements.collect())})
    };
    let (anyone, signed_up) =
        (json!("*"), json!({"Federated": "arn:aws:iam::1:oidc-provider/token.actions.githubusercontent.com"}));
    raises(&[update("aws_iam_role.a", trusting(&[&signed_up]), trusting(&[&anyone]))], BLOCKED);
    is_quiet(&[update("aws_iam_role.a", trusting(&[&signed_up, &anyone]), trusting(&[&anyone]))]);

    let bound = |member| json!({"bucket": "a", "role": "r", "members": [member]});
    let address = "google_storage_bucket_iam_binding.a";
    raises(&[update(address, bound("allAuthenticatedUsers"), bound("allUsers"))], BLOCKED);
    is_quiet(&[update(address, bound("allUsers"), bound("allAuthenticatedUsers"))]);
}

#[test]
fn a_policy_behind_a_network_boundary_is_only_a_review() {
    raises(&[create("aws_efs_file_system_policy.a", bucket_policy(&[open(&json!({}))]))], "review public-access");
}

/// A plan in which `attribute` of `address` is the text of a data source that is read during the apply.
fn from_document(address: &str, attribute: &str, source: &str, arguments: Value) -> Value {
    let document = entry(source, &["read"], Value::Null, with(&arguments, &json!({"json": UNKNOWN})));
    let entries = [document, create(address, json!({"bucket": "a", attribute: UNKNOWN}))];
    configured(&entries, &json!({address: {attribute: reference(&format!("{source}.json"))}}))
}

#[test]
fn a_pending_document_is_judged_as_far_as_it_is_known() {
    let is_public = |more: Value| {
        let statement =
            with(&json!({"actions": ["s3:GetObject"], "principals": [{"type": "*", "identifiers": ["*"]}]}), &more);
        let plan = from_document(POLICY, "policy", "data.aws_iam_policy_document.a", json!({"statement": [statement]}));
        access_findings(&Folder::new().check(&plan, &[])).iter().any(|found| found.starts_with(BLOCKED))
    };
    let condition = |test, variable| json!({"condition": [{"test": test, "variable": variable, "values": ["true"]}]});
    assert!(is_public(condition("Bool", "aws:SecureTransport")));
    assert!(is_public(json!({"principals": [], "not_principals": [{"type": "AWS", "identifiers": ["1"]}]})));
    assert!(!is_public(json!({"principals": [{"type": "AWS", "identifiers": ["1"]}]})));
    for undecided in [condition(UNKNOWN, "aws:SecureTransport"), condition("Bool", UNKNOWN), json!({"effect": UNKNOWN})]
    {
        assert!(!is_public(undecided));
    }

    let binding = json!({"binding": [{"role": "r", "members": ["allUsers"]}]});
    let plan = from_document("google_storage_bucket_iam_policy.a", "policy_data", "data.google_iam_policy.a", binding);
    assert!(access_findings(&Folder::new().check(&plan, &[])).iter().any(|found| found.starts_with(BLOCKED)));
}

#[test]
fn a_block_that_is_partly_off_matters_more_on_a_bucket_that_exists() {
    let partly = |bucket| [create(BLOCK, with(&block(true), &json!({"bucket": bucket, "block_public_policy": false})))];
    raises(&partly("a"), "review public-access");
    raises(&partly(UNKNOWN), "notice public-access");
}

#[test]
fn a_block_may_be_switched_off_when_another_takes_over() {
    is_quiet(&[create("aws_s3_bucket_public_access_block.b", block(true)), update(BLOCK, block(true), block(false))]);
}

#[test]
fn a_block_that_is_handed_to_a_weaker_one_is_one_finding() {
    let weaker = with(&block(true), &json!({"block_public_policy": false, "region": "other"}));
    let old = with(&block(true), &json!({"region": "eu"}));
    raises(&[delete(BLOCK, old), create("aws_s3_bucket_public_access_block.b", weaker)], BLOCKED);
}
