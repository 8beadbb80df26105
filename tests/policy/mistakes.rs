//! Every mistake is reported in one run, and none switches a rule off.

use crate::policy::{database_deleted, with_policy};
use crate::support::Folder;

/// Lines of a policy, each with the mistake that must be reported on it, if any.
fn assert_mistakes(file: &str, lines: &[(&str, &str)]) {
    let folder = Folder::new();
    folder.write(file, lines.iter().map(|(line, _)| format!("{line}\n")).collect::<String>());
    let run = folder.check(&database_deleted(), &["--policy", file, "--fail-on", "never"]).exits(1);
    for (position, (line, mistake)) in lines.iter().enumerate() {
        let place = format!("{file}:{}: ", position + 1);
        let said: String = run.stderr.lines().filter(|said| said.contains(&place)).collect();
        assert!(said.contains(mistake) && said.is_empty() == mistake.is_empty(), "{line}\n{}", run.stderr);
    }
}

#[test]
fn toml_mistakes_come_with_their_lines() {
    assert_mistakes(
        "policy.toml",
        &[
            ("protcet = []", "did you mean `protect`?"),
            ("protect = [", ""),
            ("  'module.core',", ""),
            ("  'aws_s3_bucket',", "write TYPE.* for a whole type"),
            ("  'modules.core',", "did you mean `module`?"),
            ("  'module.m.aws_s3_bukcet.logs',", "did you mean `aws_s3_bucket`?"),
            ("  '**.aws_db_instances.*',", "did you mean `aws_db_instance`?"),
            ("]", ""),
            ("[stateful]", ""),
            ("ad = []", "did you mean `add`?"),
            ("add = ['aws_instnace']", "did you mean `aws_instance`?"),
            ("remove = 'aws_sqs_queue'", "must be a list"),
            ("[rules]", ""),
            ("stateful_delete = 'off'", "did you mean `stateful-delete`?"),
            ("forget = 'blokc'", "did you mean `block`?"),
            ("side-effect = false", "expected one of"),
            ("plan-errored = 'review'", "always blocks"),
            ("unknown-action = { level = 'off' }", "always blocks"),
            ("required-tags = 'review'", "names no tags"),
            ("extends = ['strict']", "belongs at the top"),
            ("[[custom]]", "`message` is missing"),
            ("id = 'forget'", "there is already a rule `forget`"),
            ("type = ['aws_instance']", "did you mean `types`?"),
            ("types = ['aws_instance.web']", "is not a type"),
            ("actions = ['craete']", "did you mean `create`?"),
            ("on_unknown = 'Review'", "did you mean `review`?"),
            ("when = 'afer.size > 1'", "unknown variable `afer`; did you mean `after`?"),
            ("[[custom]]", ""),
            ("id = 'has space'", "an id is a name"),
            ("types = []", "must not be empty"),
            ("actions = []", "must not be empty"),
            ("when = 'after.size >'", "column 13"),
            ("message = ' '", "must not be empty"),
            ("[[waivers]]", "`reason` is missing"),
            ("rule = 'stateful-delet'", "did you mean `stateful-delete`?"),
            ("expires = '31/01/2027'", "2027-01-31"),
            ("fingerprint = 'abc'", "16 hex digits"),
            ("plan = ['staging']", "did you mean `plans`?"),
            ("[[waivers]]", ""),
            ("rule = 'plan-errored'", "cannot be waived"),
            ("reason = ''", "say why"),
            ("[[waivers]]", ""),
            ("rule = 'stateful-delete'", "needs an `address`"),
            ("reason = 'Fine.'", ""),
            ("[[drift.ignore]]", ""),
            ("types = ['asw_*']", "did you mean `aws_*`?"),
            ("attributes = ['tags..x']", "an attribute is written"),
        ],
    );
}

#[test]
fn json_mistakes_come_with_their_lines() {
    assert_mistakes(
        "policy.json",
        &[
            (r#"{"$schema": "policy.schema.json","#, ""),
            (r#""version": 2,"#, "upgrade plangate"),
            (r#""waiver": [],"#, "did you mean `waivers`?"),
            (r#""rules": {"#, ""),
            (r#"  "public-acess": "off"},"#, "did you mean `public-access`?"),
            (r#""custom": [{"id": "a", "message": "No.","#, ""),
            (r#"  "when": "type.endswith('x')"}]}"#, "did you mean `endsWith`?"),
        ],
    );
}

#[test]
fn broken_syntax_and_repeated_keys_are_refused() {
    assert_mistakes(
        "policy.toml",
        &[("[rules]", ""), ("forget = block", "not valid TOML"), ("a = 1", ""), ("a = 2", "duplicate")],
    );
    assert_mistakes("policy.json", &[(r#"{"protect": ["a.b"],"#, ""), (r#""protect": []}"#, "already set on line 1")]);
    assert_mistakes("policy.json", &[(r#"{"protect": [],"#, ""), ("}", "not valid JSON")]);
    with_policy(&format!("a = {}", "[".repeat(100_000))).run(&["policy", "validate"]).exits(1);
    with_policy(&format!("{}a = 1", "a.".repeat(100_000))).run(&["policy", "validate"]).exits(1);
}

#[test]
fn a_condition_is_checked_before_any_plan_reaches_it() {
    for (condition, mistakes) in [
        ("befor.a.startswith('x')", &["unknown variable `befor`", "did you mean `startsWith`?"][..]),
        ("after.a.exists(x, y) || x", &["unknown variable `y`", "unknown variable `x`"]),
        ("endsWith(type, 'x') || after.a.exists(x)", &["`text.endsWith(part)`", "`list.exists(x, test)`"]),
        ("action in ['destroy'] || action == 'Create'", &["never \"destroy\"", "did you mean `create`?"]),
        ("type.matches('(')", &["unclosed group"]),
        ("after.?a", &["`when` is not valid"]),
        ("type = 'x'", &["column 6"]),
        ("", &["`when` is not valid"]),
    ] {
        let folder = with_policy(&format!("[[custom]]\nid = 'a'\nmessage = 'No.'\nwhen = \"{condition}\""));
        mistakes.iter().fold(folder.run(&["policy", "validate"]).exits(1), |run, mistake| run.says(mistake));
    }
}

#[test]
fn the_version_is_the_number_one() {
    with_policy("version = 1.0").run(&["policy", "validate"]).exits(0);
    with_policy("version = '1'").run(&["policy", "validate"]).exits(1).says("without quotes");
}

#[test]
fn types_that_are_only_unlisted_are_accepted() {
    let types = "['mycloud_database', 'aws_brand_new_store', 'awx_*', 'kubernetes_secret_v2', '{aws_instances}']";
    with_policy(&format!("[stateful]\nadd = {types}")).run(&["policy", "validate"]).exits(0);
}
