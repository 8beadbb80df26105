//! `report`: reading saved reports and merging them.

use serde_json::{Value, json};

use crate::support::{Folder, create, delete, plan};

/// Holds the plans `db.json` (blocked) and `topic.json`, and their reports `db` and `topic`.
fn reports() -> Folder {
    let folder = Folder::new();
    folder.write("db.json", plan(&[delete(r###"aws_db_instance.main["##[a]"]"###, json!({}))]).to_string());
    folder.write("topic.json", plan(&[create("aws_sns_topic.news", json!({}))]).to_string());
    folder.run(&["check", "db.json", "--output", "json=db"]).exits(3);
    folder.run(&["check", "topic.json", "--output", "json=topic"]).exits(0);
    folder
}

#[test]
fn merged_reports_are_what_one_check_of_all_the_plans_gives() {
    let folder = reports();
    for format in ["json", "table", "markdown", "sarif", "junit", "github", "gitlab-codequality", "gitlab-terraform"] {
        let checked = folder.run(&["check", "db.json", "topic.json", "--format", format]).exits(3);
        assert_eq!(folder.run(&["report", "db", "topic", "--format", format]).exits(3).stdout, checked.stdout);
    }
    folder.run(&["report", "db", "--fail-on", "never"]).exits(0);
    folder.run(&["report", "topic", "--detailed-exitcode"]).exits(2);
}

#[test]
fn a_report_that_powershell_saved_reads_the_same() {
    let folder = reports();
    let text = format!("\u{feff}{}", folder.read("db").replace('\n', "\r\n"));
    folder.write("utf16", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(folder.run(&["report", "utf16", "--json"]).exits(3).stdout, folder.read("db"));
}

#[test]
fn plans_of_one_name_are_told_apart_by_their_reports() {
    let folder = reports();
    folder.write("staging", folder.read("topic"));
    let merged = folder.run(&["report", "topic", "staging", "db", "--json"]).json();
    let names = [0, 1, 2].map(|position| &merged["plans"][position]["name"]);
    assert_eq!(names, ["topic.json (topic)", "topic.json (staging)", "db.json"]);
}

#[test]
fn an_unreadable_report_is_an_error_that_hides_no_other() {
    let folder = reports();
    assert_eq!(
        folder.run(&["report", "topic", "missing", "--json"]).exits(1).says("aws_sns_topic").json()["verdict"],
        "error"
    );
    folder.run(&["comment", "topic", "missing", "--dry-run"]).exits(1).says("## ❌ Error").says("aws_sns_topic");
}

#[test]
fn what_is_not_a_report_is_named_without_quoting_it() {
    let folder = reports();
    let whole = folder.read("db");
    for (content, says) in [
        (folder.read("db.json"), "it is a plan, not a report"),
        ("{}".to_owned(), "it is not a report"),
        (String::new(), "--output json=FILE"),
        (whole[..whole.len() / 2].to_owned(), "not a whole report"),
        (whole.replace("\"block\"", "\"hunter2\""), "not a whole report"),
        (whole.replace("\"1.0\"", "\"2.0\""), "newer than this plangate"),
    ] {
        folder.write("input", content);
        folder.run(&["report", "input"]).exits(1).says(says).never_says("hunter2");
        assert_eq!(folder.run(&["comment", "input", "--dry-run"]).exits(1).says(says).stdout, "");
    }
}

#[test]
fn a_verdict_is_no_better_than_the_reports_own_contents() {
    let folder = reports();
    let mut report: Value = serde_json::from_str(&folder.read("db")).unwrap();
    (report["verdict"], report["plans"][0]["verdict"]) = (json!("pass"), json!("pass"));
    folder.run_with_input(&["report", "-"], report.to_string()).exits(3);
    (report["verdict"], report["plans"]) = (json!("pass"), json!([]));
    folder.run_with_input(&["report", "-"], report.to_string()).exits(1);
    (report["verdict"], report["plans"]) = (json!("error"), json!([{"name": "a", "verdict": "pass"}]));
    folder.run_with_input(&["report", "-"], report.to_string()).exits(1);
}

#[test]
fn drift_reports_merge_with_each_other_and_have_a_comment_of_their_own() {
    let folder = reports();
    folder.write("idle.json", plan(&[]).to_string());
    folder.run(&["drift", "topic.json", "--output", "json=unapplied"]).exits(2);
    folder.run(&["drift", "idle.json", "--output", "json=clean"]).exits(0);
    let at_once = folder.run(&["drift", "topic.json", "idle.json", "--format", "markdown"]).exits(2).stdout;
    assert_eq!(folder.run(&["report", "unapplied", "clean", "--format", "markdown"]).exits(2).stdout, at_once);
    folder.run(&["report", "clean"]).exits(0);
    folder.run(&["report", "clean", "missing"]).exits(1).says("cannot read missing");
    folder.run(&["report", "clean", "topic"]).exits(1).says("one kind at a time");
    folder.run(&["comment", "unapplied", "--dry-run"]).exits(0).says("<!-- plangate:drift -->").says("aws_sns_topic");
}
