//! Values that are known only after apply, judged by the sources that they come from.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use serde_json::{Value, json};

use crate::rules::exposure::{BLOCKED_ACCESS, BLOCKED_INGRESS, UNDECIDED, access_findings, configured, reference};
use crate::support::{Folder, Run, UNKNOWN, create, entry, repository, update};

const VERDICTS: [&str; 3] = ["pass", "review", "block"];

pub fn recording(name: &str) -> Vec<u8> {
    std::fs::read(repository(&format!("tests/rules/exposure/recorded/{name}.tfplan"))).unwrap()
}

pub fn check_saved(folder: &Folder, saved: &[u8]) -> Run {
    folder.write("tfplan", saved).run_without_engines("check tfplan --details --json").never_says("CANARY")
}

/// What the access rules make of each changed object.
pub fn verdicts(run: &Run) -> BTreeMap<String, &'static str> {
    let report = run.json();
    let changes = report["plans"][0]["changes"].as_array().unwrap().iter();
    let mut verdicts: BTreeMap<_, _> = changes.map(|it| (it["address"].as_str().unwrap().to_owned(), "pass")).collect();
    let findings = access_findings(run);
    for level in ["review", "block"] {
        let at_level = findings.iter().filter(|finding| finding.starts_with(level));
        verdicts.extend(at_level.map(|finding| (finding.splitn(3, ' ').last().unwrap().to_owned(), level)));
    }
    verdicts
}

/// Asserts that each object gets the verdict in its name, and that any other passes.
#[track_caller]
fn is_judged_as_named(name: &str, least: usize) -> Run {
    let run = check_saved(&Folder::new(), &recording(name));
    let named = |address: &str| VERDICTS.into_iter().find(|verdict| address.contains(&format!("{verdict}_")));
    let mut verdicts = verdicts(&run);
    verdicts.retain(|address, _| !address.starts_with("data."));
    assert!(verdicts.keys().filter_map(|address| named(address)).count() >= least);
    verdicts.retain(|address, verdict| named(address).unwrap_or("pass") != *verdict);
    assert!(verdicts.is_empty(), "{verdicts:#?}\n{:#?}", access_findings(&run));
    run
}

#[test]
fn aws_policies_and_groups_are_judged_by_their_sources() {
    let run = is_judged_as_named("aws", 60);
    for finding in [
        r#"review privilege-granted aws_iam_policy.each["review_any_role"]"#,
        r#"review iam-wildcard aws_iam_policy.each["review_wildcard"]"#,
        r#"review iam-wildcard aws_iam_role_policy.each["review_all"]"#,
        r#"review privilege-granted aws_ecs_task_definition.each["review_privileged"]"#,
        "review privilege-granted module.late.aws_iam_policy.review_every_bucket",
        "review iam-wildcard module.late.aws_iam_role_policy_attachment.review_administrator",
    ] {
        assert!(access_findings(&run).iter().any(|found| found == finding), "{finding}");
    }
    run.never_says("canary");
}

#[test]
fn google_policies_and_firewalls_are_judged_by_their_sources() {
    is_judged_as_named("google", 20);
}

#[test]
fn azure_rules_and_roles_are_judged_by_their_sources() {
    is_judged_as_named("azure", 8);
}

#[test]
fn the_recordings_were_made_from_their_folders() {
    for name in ["aws", "azure", "blank", "google"] {
        let mut zip = zip::ZipArchive::new(Cursor::new(recording(name))).unwrap();
        let mut recorded = String::new();
        zip.by_name("tfconfig/m-/main.tf").unwrap().read_to_string(&mut recorded).unwrap();
        let written =
            std::fs::read_to_string(repository(&format!("tests/rules/exposure/recorded/{name}/main.tf"))).unwrap();
        assert_eq!(recorded, written.replace("\r\n", "\n"), "{name}");
    }
}

#[test]
fn a_template_on_disk_can_block_but_cannot_pass() {
    let with_template = |edit: fn(&str) -> String| {
        let folder = Folder::new();
        folder.copy("tests/rules/exposure/recorded/aws", ".");
        folder.write("public.json.tftpl", edit(&folder.read("public.json.tftpl")));
        verdicts(&check_saved(&folder, &recording("aws")))[r#"aws_s3_bucket_policy.each["review_template"]"#]
    };
    assert_eq!(with_template(str::to_owned), "block");
    assert_eq!(with_template(|text| text.replace("Allow", "Deny")), "review");
}

/// The access findings on a JSON plan that has these sources beside it.
fn beside(plan: &Value, sources: &str) -> Vec<String> {
    access_findings(&Folder::new().write("main.tf", sources).check(plan, &[]))
}

#[test]
fn a_policy_on_disk_can_block_but_cannot_pass() {
    const POLICY: &str = "aws_s3_bucket_policy.a";
    let entries = [create("aws_s3_bucket.a", json!({"arn": UNKNOWN})), create(POLICY, json!({"policy": UNKNOWN}))];
    let plan =
        configured(&entries, &json!({"aws_s3_bucket.a": {}, POLICY: {"policy": reference("aws_s3_bucket.a.arn")}}));
    let sources = |effect: &str| {
        let statement =
            format!(r#"Effect = "{effect}", Principal = "*", Action = "s3:*", Resource = aws_s3_bucket.a.arn"#);
        let policy = format!("policy = jsonencode({{ Statement = [{{ {statement} }}] }})");
        format!("resource \"aws_s3_bucket\" \"a\" {{}}\nresource \"aws_s3_bucket_policy\" \"a\" {{ {policy} }}")
    };
    let undecided = format!("{UNDECIDED} {POLICY}");
    assert_eq!(beside(&plan, &sources("Allow")), [format!("{BLOCKED_ACCESS} {POLICY}"), undecided.clone()]);
    // The plan of the one is the plan of the other, so nothing shows that these are stale.
    assert_eq!(beside(&plan, &sources("Deny")), [undecided]);
}

#[test]
fn rules_on_disk_can_block_but_cannot_pass() {
    const GROUP: &str = "aws_security_group.a";
    let entries = [update(GROUP, json!({"ingress": []}), json!({"ingress": UNKNOWN}))];
    let plan = configured(&entries, &json!({GROUP: {}}));
    let sources = |range: &str| {
        let rule = format!("from_port = 22\nto_port = 22\nprotocol = \"tcp\"\ncidr_blocks = [\"{range}\"]");
        format!("resource \"aws_security_group\" \"a\" {{\ningress {{\n{rule}\n}}\n}}")
    };
    let undecided = format!("{UNDECIDED} {GROUP}");
    assert_eq!(beside(&plan, &sources("0.0.0.0/0")), [format!("{BLOCKED_INGRESS} {GROUP}"), undecided.clone()]);
    assert_eq!(beside(&plan, &sources("10.0.0.0/8")), [undecided]);
}

#[test]
fn a_local_on_disk_vouches_for_no_principal_and_no_document() {
    let harmless = json!({"statement": [{"effect": "Deny", "actions": ["s3:*"]}], "json": UNKNOWN});
    let entries = [
        entry("data.aws_iam_policy_document.a", &["read"], Value::Null, harmless.clone()),
        entry("data.aws_iam_policy_document.b", &["read"], Value::Null, harmless),
        create("terraform_data.a", json!({"input": UNKNOWN, "output": UNKNOWN})),
        create("aws_iam_role.a", json!({"arn": UNKNOWN})),
        create("aws_kms_grant.a", json!({"grantee_principal": UNKNOWN})),
        create("aws_s3_bucket_policy.a", json!({"policy": UNKNOWN})),
    ];
    let expressions = json!({
        "terraform_data.a": {},
        "aws_iam_role.a": {},
        "aws_kms_grant.a": {"grantee_principal": {"references": ["local.who"]}},
        "aws_s3_bucket_policy.a": {"policy": {"references": ["local.policy"]}},
    });
    let sources = r#"
        locals {
          who    = aws_iam_role.a.arn
          policy = data.aws_iam_policy_document.a.json
        }
        data "aws_iam_policy_document" "a" {}
        resource "terraform_data" "a" {}
        resource "aws_iam_role" "a" {}
        resource "aws_kms_grant" "a" { grantee_principal = local.who }
        resource "aws_s3_bucket_policy" "a" { policy = local.policy }
    "#;
    let undecided = ["aws_kms_grant.a", "aws_s3_bucket_policy.a"].map(|address| format!("{UNDECIDED} {address}"));
    assert_eq!(beside(&configured(&entries, &expressions), sources), undecided);
}
