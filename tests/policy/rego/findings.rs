//! What Rego sees, and what becomes of its results.

use serde_json::{Value, json};

use super::{DENY_EACH, REGO, messages, one_network, with_rules};
use crate::support::{create, plan, unchanged, update};

#[test]
fn each_kind_of_rule_and_result_gives_conftests_message() {
    let folder = with_rules(
        r#"deny contains "denied"
           deny_with_suffix contains {"msg": "an object", "severity": 1}
           violation contains "violated"
           warn_softly := ["from an array", "", 7]
           denying contains "no check"
           deny_flag := true"#,
    );
    let run = folder.check(&one_network(), REGO).exits(3);
    let expected = ["block rego/main: denied", "block rego/main: an object", "block rego/main: violated"];
    assert_eq!(messages(&run), [&expected[..], &["review rego/main: from an array"]].concat());
}

#[test]
fn an_exception_lifts_the_rules_that_it_names_in_its_own_package() {
    let folder = with_rules(
        r#"deny contains "plain"
           deny_a contains "a"
           warn_a contains "a"
           deny_b contains "b"
           exception contains ["a", ""] if input.resource_changes[_].address == "aws_vpc.main""#,
    );
    folder.write("policy/other.rego", "package team.other\ndeny_a[msg] { msg := \"old syntax\" }");
    let run = folder.check(&one_network(), REGO);
    assert_eq!(messages(&run), ["block rego/main: b", "block rego/team.other: old syntax"]);
}

#[test]
fn a_result_is_tied_to_the_one_address_that_it_names() {
    let folder = with_rules(
        r#"deny_1 contains {"msg": "not aws_vpc.a", "address": "aws_vpc.a2"}
           deny_2 contains `'module.m["x y"].aws_vpc.a[0].tags' is wrong.`
           deny_3 contains "see aws_vpc.a2."
           deny_4 contains "aws_vpc.a and aws_vpc.a2"
           deny_5 contains "aws_vpc.absent""#,
    );
    let in_module = r#"module.m["x y"].aws_vpc.a[0]"#;
    let entries = [create("aws_vpc.a", json!({})), unchanged("aws_vpc.a2", json!({})), create(in_module, json!({}))];
    let expected =
        ["aws_vpc.a2", in_module, "aws_vpc.a2", "-", "-"].map(|address| format!("block rego/main {address}"));
    assert_eq!(folder.check(&plan(&entries), REGO).findings(), expected);
    for format in ["table", "markdown", "html", "sarif", "junit"] {
        folder.run(&["check", "plan.json", "--rego", "policy", "--format", format]).exits(3).says("is wrong");
    }
}

#[test]
fn a_finding_is_waived_with_its_address_or_without_one() {
    let folder = with_rules(&format!("{DENY_EACH}\ndeny contains \"of the plan\""));
    let waiver = "[[waivers]]\nrule = 'rego/main'\nreason = 'agreed'\n";
    folder.write("plangate.toml", format!("{waiver}address = 'aws_vpc.main'"));
    assert_eq!(messages(&folder.check(&one_network(), REGO)), ["block rego/main: of the plan"]);
    folder.write("plangate.toml", format!("{waiver}address = 'aws_vpc.main'\n{waiver}"));
    folder.check(&one_network(), REGO).exits(0);
}

#[test]
fn two_messages_about_one_change_are_approved_apart() {
    let folder = with_rules("deny contains \"aws_vpc.main is large\"\ndeny contains \"aws_vpc.main is old\"");
    let report = folder.check(&one_network(), REGO).json();
    let findings = &report["plans"][0]["findings"];
    assert!(findings[0]["code"].is_string());
    assert_ne!(findings[0]["code"], findings[1]["code"]);
}

#[test]
fn no_message_or_error_shows_a_secret() {
    let secrets = ["hunter", "x9", "two words", "quo\"ted-7Hq2", "line1-Zk3\nline2-Zk3", "#!/bin/sh\nlogin Vb81"];
    for secret in secrets {
        let mut entry = create("aws_vpc.main", json!({"note": secret}));
        entry["change"]["after_sensitive"] = json!({"note": true});
        let after = "after := input.resource_changes[0].change.after";
        let shown = format!(
            r#"{after}
            deny contains sprintf("<%s> %q in %v", [after.note, after.note, after]) if print(after)"#
        );
        let conflict = format!("{after}\nf(x) := y if some y in [x, 1]\ndeny contains f(after.note)");
        for (rules, code) in [(shown, 3), (conflict, 1)] {
            let run = with_rules(&rules).check(&plan(&[entry.clone()]), REGO).exits(code);
            let last_word = secret.rsplit(['"', '\n']).next().unwrap();
            run.never_says(last_word);
        }
    }
}

#[test]
fn a_large_plan_keeps_its_planned_values() {
    let mut large = one_network();
    large["planned_values"]["padding"] = "x".repeat(9 << 20).into();
    large["variables"] = json!({"padding": {"value": "y ".repeat(5 << 20)}});
    let folder = with_rules(r#"deny contains "seen" if input.planned_values.padding"#);
    assert_eq!(messages(&folder.check(&large, REGO)), ["block rego/main: seen"]);
}

#[test]
fn the_whole_input_is_there_however_it_is_reached_and_however_deep() {
    let mut deep = one_network();
    deep["extra"] = (0..60).fold(json!("bottom"), |inner, _| json!([inner]));
    for rule in [r#"walk(input, [_, "bottom"])"#, r#"input[_][0][0]"#, r#"object.get(input, "extra", false)"#] {
        let folder = with_rules(&format!(r#"deny contains "seen" if {rule}"#));
        assert_eq!(messages(&folder.check(&deep, REGO)), ["block rego/main: seen"], "{rule}");
    }
}

#[test]
fn a_saved_plan_looks_like_its_json() {
    let folder = with_rules(
        r#"deny contains sprintf("%v", [object.remove(entry, ["change"])]) if some entry in input.resource_changes
           deny contains sprintf("%v", [[part, count(path), object.remove(found, ["values", "sensitive_values", "schema_version", "identity", "identity_schema_version"])]]) if {
               some part in ["planned_values", "prior_state"]
               walk(input[part], [path, found])
               path[count(path) - 2] == "resources"
               count(found.values) > 0
           }"#,
    );
    let mut compared = 0;
    folder.copy("tests/saved_plans/recorded", "recorded");
    for file in std::fs::read_dir(folder.path().join("recorded")).unwrap() {
        let file = file.unwrap().file_name().into_string().unwrap();
        let Some(case) = file.strip_suffix(".tfplan") else { continue };
        let of = |form: &str| {
            let run = folder.run_without_engines(&format!("check recorded/{case}.{form} --rego policy --format json"));
            (run.code != 1).then(|| messages(&run))
        };
        if let Some(of_saved) = of("tfplan") {
            assert_eq!(Some(&of_saved), of("json").as_ref(), "{case}");
            compared += of_saved.len();
        }
    }
    assert!(compared > 20);
}

#[test]
fn drift_runs_it_on_the_next_apply_and_not_on_the_outside_changes() {
    let folder = with_rules(
        r#"deny contains sprintf("%s becomes %s", [entry.address, entry.change.after.size]) if some entry in input.resource_changes"#,
    );
    let [ours, theirs]: [Value; 2] = ["ours", "theirs"].map(|size| json!({"id": "i", "size": size}));
    let mut drifted = plan(&[update("aws_instance.web", theirs.clone(), ours.clone())]);
    drifted["resource_drift"] = json!([update("aws_instance.web", ours, theirs)]);
    folder.write("plan.json", drifted.to_string());
    let run = folder.run(&["drift", "plan.json", "--rego", "policy", "--format", "json"]);
    run.exits(2).says("becomes ours").never_says("becomes theirs");
}

#[test]
fn the_fingerprint_of_an_unchanged_object_follows_that_object_alone() {
    let fingerprint = |id: &str, other: &str| {
        let entries = [unchanged("aws_vpc.a", json!({"id": id})), create("aws_vpc.b", json!({"cidr_block": other}))];
        let run = with_rules(r#"deny contains "aws_vpc.a is untagged" if true"#).check(&plan(&entries), REGO);
        run.exits(3).json()["plans"][0]["findings"][0]["fingerprint"].clone()
    };
    assert_eq!(fingerprint("vpc-1", "10.0.0.0/16"), fingerprint("vpc-1", "10.1.0.0/16"));
    assert_ne!(fingerprint("vpc-1", "10.0.0.0/16"), fingerprint("vpc-2", "10.0.0.0/16"));
}

#[test]
fn a_level_for_a_package_is_a_mistake_that_says_where_levels_come_from() {
    let folder = with_rules(DENY_EACH);
    folder.write("plangate.toml", "[rules]\n'rego/main' = 'review'\n");
    folder.check(&one_network(), REGO).exits(1).says("`deny` blocks and `warn` is a review");
}

#[test]
fn the_codes_for_one_address_are_told_apart_by_their_messages() {
    let folder =
        with_rules("deny contains \"aws_vpc.main is wide\" if true\nwarn contains \"aws_vpc.main is new\" if true");
    folder.write("plangate.toml", "[[approvers]]\nwho = ['dana']\n").write("plan.json", one_network().to_string());
    let page = folder.run(&["check", "plan.json", "--rego", "policy", "--format", "markdown"]).exits(3).stdout;
    let (_, codes) = page.split_once("To approve one finding at a time").unwrap();
    let (codes, _) = codes.split_once("</details>").unwrap();
    assert!(codes.contains("is wide") && codes.contains("is new"), "{codes}");
}
