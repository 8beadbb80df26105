//! Policies that a data source writes during the apply.

use serde_json::{Value, json};

use crate::rules::exposure::{
    BLOCKED_ACCESS, PRIVILEGE, UNDECIDED, WILDCARD, configured, is_quiet_on, policy, raises_on, reference, with,
};
use crate::support::{Folder, UNKNOWN, create, entry, plan, update};

const DOCUMENT: &str = "data.aws_iam_policy_document.a";
const BUCKET_POLICY: &str = "aws_s3_bucket_policy.a";

fn pending(address: &str, arguments: &Value) -> Value {
    entry(address, &["read"], Value::Null, with(arguments, &json!({"json": UNKNOWN})))
}

fn reading(principal: &str) -> Value {
    json!({"actions": ["s3:GetObject"], "resources": [UNKNOWN], "principals": [{"type": "AWS", "identifiers": [principal]}]})
}

/// A plan in which the `policy` of `reader` is a pending document with this one statement.
fn deferred(statement: &Value, reader: Value) -> Value {
    let address = reader["address"].as_str().unwrap().to_owned();
    let expressions = json!({DOCUMENT: {}, address: {"policy": reference(&format!("{DOCUMENT}.json"))}});
    configured(&[pending(DOCUMENT, &json!({"statement": [statement]})), reader], &expressions)
}

fn new_policy(address: &str) -> Value {
    create(address, json!({"policy": UNKNOWN}))
}

#[test]
fn a_public_document_blocks_and_a_narrow_or_denying_one_passes() {
    let on_bucket = |statement: &Value| deferred(statement, new_policy(BUCKET_POLICY));
    raises_on(&on_bucket(&reading("*")), BLOCKED_ACCESS).says("s3:GetObject");
    is_quiet_on(&on_bucket(&with(&reading("*"), &json!({"effect": "Deny"}))));
    let service = json!({"principals": [{"type": "Service", "identifiers": ["cloudfront.amazonaws.com"]}]});
    is_quiet_on(&on_bucket(&with(&reading("*"), &service)));
}

#[test]
fn an_unknown_pattern_passes_only_if_it_names_something_new() {
    let from = |origin: &str, reader: &str, statement: &Value| {
        let mut plan = deferred(statement, new_policy(reader));
        plan["resource_changes"].as_array_mut().unwrap().insert(0, create(origin, json!({"arn": UNKNOWN})));
        let arn = reference(&format!("{origin}.arn"));
        let blocks = plan["configuration"]["root_module"]["resources"].as_array_mut().unwrap();
        let document = blocks.iter_mut().find(|block| block["mode"] == "data").unwrap();
        document["expressions"] = json!({"statement": [{"resources": arn, "condition": [{"values": arn}]}]});
        plan
    };
    let pinned = json!({"condition": [{"test": "ArnEquals", "variable": "aws:SourceArn", "values": [UNKNOWN]}]});
    let whole_service = json!({"actions": ["s3:*"], "resources": [UNKNOWN]});
    for (reader, statement) in [(BUCKET_POLICY, with(&reading("*"), &pinned)), ("aws_iam_policy.a", whole_service)] {
        is_quiet_on(&from("aws_s3_bucket.a", reader, &statement));
        raises_on(&from("terraform_data.a", reader, &statement), UNDECIDED);
    }
}

#[test]
fn an_identity_document_is_judged_by_its_actions_and_resources() {
    let allowing = |actions: Value, resources: Value| {
        deferred(&json!({"actions": actions, "resources": resources}), new_policy("aws_iam_policy.a"))
    };
    raises_on(&allowing(json!(["*"]), json!(["*"])), WILDCARD);
    raises_on(&allowing(json!(["iam:AttachRolePolicy"]), json!(["*"])), PRIVILEGE);
    is_quiet_on(&allowing(json!(["sqs:SendMessage"]), json!([UNKNOWN])));
    raises_on(&allowing(json!([UNKNOWN]), json!(["*"])), UNDECIDED);
    raises_on(&allowing(json!(["*"]), json!([UNKNOWN])), UNDECIDED);
}

#[test]
fn an_unknown_effect_principal_or_range_is_left_undecided() {
    let range = json!({"condition": [{"test": "IpAddress", "variable": "aws:SourceIp", "values": [UNKNOWN]}]});
    for statement in [with(&reading("*"), &json!({"effect": UNKNOWN})), reading(UNKNOWN), with(&reading("*"), &range)] {
        raises_on(&deferred(&statement, new_policy(BUCKET_POLICY)), UNDECIDED);
    }
}

#[test]
fn an_unknown_principal_passes_only_if_it_is_a_new_identity() {
    let naming = |origin: &str| {
        let entries = [
            create(origin, json!({"arn": UNKNOWN})),
            pending(DOCUMENT, &json!({"statement": [reading(UNKNOWN)]})),
            new_policy(BUCKET_POLICY),
        ];
        let principals = json!([{"identifiers": reference(&format!("{origin}.arn"))}]);
        let expressions = json!({
            origin: {},
            DOCUMENT: {"statement": [{"principals": principals}]},
            BUCKET_POLICY: {"policy": reference(&format!("{DOCUMENT}.json"))},
        });
        configured(&entries, &expressions)
    };
    is_quiet_on(&naming("aws_iam_role.a"));
    raises_on(&naming("terraform_data.a"), UNDECIDED);
}

#[test]
fn a_postponed_read_of_the_same_document_changes_nothing() {
    let objects = "arn:aws:s3:::site/*";
    let old = policy(&json!([{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects}]));
    let reread = |actions: Value| {
        let statement = with(&reading("*"), &json!({"actions": actions, "resources": [objects]}));
        let before = json!({"bucket": "site", "policy": old});
        deferred(&statement, update(BUCKET_POLICY, before, json!({"bucket": "site", "policy": UNKNOWN})))
    };
    is_quiet_on(&reread(json!(["s3:GetObject"])));
    raises_on(&reread(json!(["s3:GetObject", "s3:PutObject"])), BLOCKED_ACCESS);
}

#[test]
fn source_documents_count_unless_their_sid_is_replaced() {
    const SOURCE: &str = "data.aws_iam_policy_document.source";
    let merged = |own_sid: &str| {
        let own = with(&reading("*"), &json!({"sid": own_sid, "effect": "Deny", "actions": ["s3:PutObject"]}));
        let entries = [
            pending(SOURCE, &json!({"statement": [with(&reading("*"), &json!({"sid": "Read"}))]})),
            pending(DOCUMENT, &json!({"source_policy_documents": [UNKNOWN], "statement": [own]})),
            new_policy(BUCKET_POLICY),
        ];
        let expressions = json!({
            SOURCE: {},
            DOCUMENT: {"source_policy_documents": reference(&format!("{SOURCE}.json"))},
            BUCKET_POLICY: {"policy": reference(&format!("{DOCUMENT}.json"))},
        });
        configured(&entries, &expressions)
    };
    raises_on(&merged("Other"), BLOCKED_ACCESS);
    is_quiet_on(&merged("Read"));
}

#[test]
fn documents_that_include_each_other_are_undecided() {
    let itself = reference(&format!("{DOCUMENT}.json"));
    let entries = [pending(DOCUMENT, &json!({"source_policy_documents": [UNKNOWN]})), new_policy(BUCKET_POLICY)];
    let expressions = json!({DOCUMENT: {"source_policy_documents": itself}, BUCKET_POLICY: {"policy": itself}});
    raises_on(&configured(&entries, &expressions), UNDECIDED);
}

#[test]
fn a_document_is_followed_out_of_one_module_and_into_another() {
    let through_modules = |statement: Value| {
        let document = pending(&format!("module.writer.{DOCUMENT}"), &json!({"statement": [statement]}));
        let mut plan = plan(&[document, new_policy(&format!("module.bucket.{BUCKET_POLICY}"))]);
        let reads_variable = json!({"policy": {"references": ["var.policy"]}});
        plan["configuration"]["root_module"]["module_calls"] = json!({
            "writer": {"module": {
                "outputs": {"text": {"expression": reference(&format!("{DOCUMENT}.json"))}},
                "resources": [{"mode": "data", "type": "aws_iam_policy_document", "name": "a"}],
            }},
            "bucket": {
                "expressions": {"policy": reference("module.writer.text")},
                "module": {
                    "variables": {"policy": {}},
                    "resources": [{"mode": "managed", "type": "aws_s3_bucket_policy", "name": "a", "expressions": reads_variable}],
                },
            },
        });
        plan
    };
    raises_on(&through_modules(reading("*")), BLOCKED_ACCESS);
    is_quiet_on(&through_modules(with(&reading("*"), &json!({"effect": "Deny"}))));
}

#[test]
fn a_narrow_document_does_not_vouch_for_another_unknown_source() {
    let denying = with(&reading("*"), &json!({"effect": "Deny"}));
    let entries = [
        create("terraform_data.a", json!({"output": UNKNOWN})),
        pending(DOCUMENT, &json!({"statement": [denying]})),
        new_policy(BUCKET_POLICY),
    ];
    let references = [&format!("{DOCUMENT}.json"), DOCUMENT, "terraform_data.a.output", "terraform_data.a"];
    let expressions =
        json!({"terraform_data.a": {}, DOCUMENT: {}, BUCKET_POLICY: {"policy": {"references": references}}});
    raises_on(&configured(&entries, &expressions), UNDECIDED);
}

#[test]
fn a_pending_google_policy_is_judged_by_its_bindings() {
    const POLICY: &str = "data.google_iam_policy.a";
    let binding = |type_name: &str, role: &str, member: &str| {
        let arguments = json!({"binding": [{"role": role, "members": [member]}], "policy_data": UNKNOWN});
        let reader = format!("{type_name}.a");
        let entries =
            [entry(POLICY, &["read"], Value::Null, arguments), create(&reader, json!({"policy_data": UNKNOWN}))];
        configured(&entries, &json!({POLICY: {}, reader: {"policy_data": reference(&format!("{POLICY}.policy_data"))}}))
    };
    let (bucket, viewer) = ("google_storage_bucket_iam_policy", "roles/storage.objectViewer");
    raises_on(&binding(bucket, viewer, "allUsers"), BLOCKED_ACCESS);
    is_quiet_on(&binding(bucket, viewer, "group:staff@example.com"));
    raises_on(&binding(bucket, viewer, UNKNOWN), UNDECIDED);
    raises_on(&binding("google_project_iam_policy", "roles/owner", "group:staff@example.com"), WILDCARD);
}

#[test]
fn an_unknown_principal_in_a_dynamic_block_is_undecided() {
    let mut plan = deferred(&reading(UNKNOWN), new_policy(BUCKET_POLICY));
    plan["resource_changes"].as_array_mut().unwrap().insert(0, create("aws_iam_role.a", json!({"arn": UNKNOWN})));
    raises_on(&plan, UNDECIDED).says("check it instead of its JSON");
}

#[test]
fn a_pending_key_policy_that_drops_the_account_locks_it_out() {
    let root = "arn:aws:iam::111111111111:root";
    let old = policy(&json!([{"Effect": "Allow", "Principal": {"AWS": root}, "Action": "kms:*", "Resource": "*"}]));
    let locks_out = |principal| {
        let statement = with(&reading(principal), &json!({"actions": ["kms:*"]}));
        let plan = deferred(&statement, update("aws_kms_key.a", json!({"policy": old}), json!({"policy": UNKNOWN})));
        Folder::new().check(&plan, &[]).findings().contains(&"review irreversible-change aws_kms_key.a".to_owned())
    };
    assert!(locks_out("arn:aws:iam::111111111111:role/admin"));
    assert!(!locks_out(root));
    assert!(!locks_out(UNKNOWN));
}
