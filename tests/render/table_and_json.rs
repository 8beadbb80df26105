//! The table and JSON reports.

use serde_json::{Value, json};

use crate::support::samples::{dangerous_and_harmless, real_plan, text_of};
use crate::support::{Folder, Run, delete, plan, unchanged, update};

fn example(name: &str, arguments: &[&str]) -> Run {
    let folder = Folder::new();
    folder.copy(&format!("examples/plans/{name}.json"), "plan.json");
    folder.run(&[&["check", "plan.json"], arguments].concat())
}

#[test]
fn real_plans_read_as_they_should() {
    insta::assert_snapshot!("database", example("database", &["--details"]).exits(3).stdout);
    insta::assert_snapshot!("database_json", example("database", &["--format", "json"]).stdout);
    insta::assert_snapshot!("rename", example("rename", &[]).exits(3).stdout);
    insta::assert_snapshot!("release", example("release", &["--details"]).exits(0).stdout);
}

#[test]
fn details_show_only_what_changed() {
    let table = |plan: &Value| Folder::new().run_with_input(&["check", "-", "--details"], plan.to_string());
    table(&real_plan("iam-one-statement-changed")).says("policy.Statement[2].Action[1]").never_says("Metrics");
    let folder = Folder::new();
    folder
        .copy("tests/plans/big-integers.json", "plan.json")
        .run(&["check", "plan.json", "--details"])
        .says("9007199254740993");
    let script = |middle: &str| json!({"script": format!("first\n{middle}\nlast\n")});
    table(&plan(&[update("a_b.c", script("old"), script("new"))])).says("- old\n").says("+ new\n").never_says("first");
}

#[test]
fn tag_updates_fold_and_unchanged_plans_are_a_count() {
    let retag = |n| update(&format!("a_b.n{n}"), json!({"tags": {"a": "1"}}), json!({"tags": {"a": "2"}}));
    let reordered =
        update("a_b.order", json!({"tags": {}, "args": [1, 2]}), json!({"tags": {"a": "2"}, "args": [2, 1]}));
    let folder = Folder::new();
    folder.write("p/tags.json", plan(&[retag(1), retag(2), retag(3), reordered]).to_string());
    folder.write("p/db.json", &dangerous_and_harmless()[0]);
    for name in ["p/same1.json", "p/same2.json"] {
        folder.write(name, plan(&[unchanged("a_b.c", json!({}))]).to_string());
    }
    insta::assert_snapshot!(folder.run(&["check", "p"]).stdout);
}

#[test]
fn the_table_fits_the_terminal_and_honours_no_color() {
    let folder = Folder::new();
    folder.copy("examples/plans/cascade.json", "plan.json");
    let run = |variables: &[(&str, &str)]| {
        Run::of(&folder.plangate().args(["check", "plan.json"]).envs(variables.iter().copied()).output().unwrap())
    };
    let widest = |run: Run| run.stdout.lines().map(|line| line.chars().count()).max().unwrap();
    assert!(widest(run(&[("COLUMNS", "60")])) <= 60);
    assert!(widest(run(&[])) > 100);
    run(&[("CLICOLOR_FORCE", "1")]).says("\x1b[");
    run(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).never_says("\x1b");
}

#[test]
fn hostile_keys_stay_text_in_a_log() {
    for key in [
        "\\u001b[2J",
        "x\\n::error::boom",
        "x ::error::boom",
        "##[error]boom",
        "##vso[task.complete]",
        "###VSO[a]",
        "##teamcity[a]",
        "\\u202e",
    ] {
        let address = format!("aws_s3_bucket.a[\"{key}\"]");
        let folder = Folder::new();
        let report = folder.check(&plan(&[delete(&address, json!({}))]), &[]);
        assert_eq!(report.json()["plans"][0]["changes"][0]["address"], address.as_str());
        let tables = (30..45).map(|columns| {
            Run::of(
                &folder.plangate().args(["check", "plan.json"]).env("COLUMNS", columns.to_string()).output().unwrap(),
            )
        });
        for run in tables.chain([report]) {
            assert!(!run.stdout.lines().any(|line| line.trim_start().starts_with("::")), "{}", run.stdout);
            run.never_says("\x1b")
                .never_says("##[")
                .never_says("##vso[")
                .never_says("##VSO[")
                .never_says("##teamcity[")
                .never_says("\u{202e}");
        }
    }
}

#[test]
fn odd_keys_survive_into_the_moves() {
    let report = Folder::new().check(&real_plan("odd-keys-renamed"), &[]).json();
    let moves = report["plans"][0]["moves"].as_array().unwrap();
    assert_eq!(moves.len(), 13);
    for found in moves {
        assert_eq!(found["to"], found["from"].as_str().unwrap().replacen("[\"", "[\"t:", 1));
    }
}

#[test]
fn a_stored_report_of_version_1_opens_whole() {
    fn assert_kept(stored: &Value, now: &Value) {
        match stored {
            Value::Object(fields) => fields.iter().for_each(|(name, field)| assert_kept(field, &now[name])),
            Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| assert_kept(item, &now[at])),
            _ => assert_eq!(stored, now),
        }
    }
    let stored = text_of("tests/formats/report-v1.json");
    let run = Folder::new().run_with_input(&["report", "-", "--format", "json"], stored.as_str());
    assert_kept(&stored.parse().unwrap(), &run.json());
}
