//! `plangate policy test`.

use serde_json::{Value, json};

use crate::policy::database_deleted;
use crate::support::{Folder, Run};

fn expecting(expectation: &Value) -> Run {
    let folder = Folder::new();
    folder.write("t/db/plan.json", database_deleted().to_string()).write("t/db/expect.json", expectation.to_string());
    folder.run(&["policy", "test", "t"])
}

fn finding() -> Value {
    json!({"rule": "stateful-delete", "address": "aws_db_instance.main"})
}

#[test]
fn a_test_passes_when_findings_and_verdict_agree() {
    expecting(&json!({"about": "A note.", "verdict": "block", "findings": [finding()]})).exits(0).says("ok    db\n");
    expecting(&json!({"verdict": "block"})).exits(0);
    expecting(&json!({"verdict": "pass", "findings": [], "may": [finding()]})).exits(0);
}

#[test]
fn a_failure_says_what_is_missing_and_what_is_unexpected() {
    expecting(&json!({"verdict": "review", "findings": [{"rule": "partial-plan"}]}))
        .exits(3)
        .says("FAIL  db\n")
        .says("verdict: expected review, got block")
        .says("missing: partial-plan on the whole plan")
        .says("unexpected: block stateful-delete on aws_db_instance.main: Deleted")
        .says("1 test: 0 passed, 1 failed.");
    expecting(&json!({"verdict": "pass"})).exits(3).says("found: block stateful-delete");
    for (key, value) in [("level", json!("review")), ("waived", json!(true)), ("address", json!("a.b"))] {
        let mut other = finding();
        other[key] = value;
        expecting(&json!({"findings": [other]})).exits(3).says("missing: ").says("unexpected: ");
    }
}

#[test]
fn a_test_that_would_check_less_than_it_seems_to_is_an_error() {
    for (expectation, why) in [
        (json!({}), "expects nothing"),
        (json!({"verdict": "block", "finding": []}), "did you mean `findings`?"),
        (json!({"verdict": "blocked"}), "did you mean `block`?"),
        (json!({"findings": [{"rule": "stateful-delet"}]}), "did you mean `stateful-delete`?"),
        (json!({"findings": [{"rule": "forget", "adress": "a.b"}]}), "unknown field `adress`"),
        (json!({"verdict": "block", "args": ["--since", "main"]}), "takes only"),
        (json!({"version": 2, "verdict": "block"}), "upgrade plangate"),
    ] {
        expecting(&expectation).exits(1).says("expect.json:1: ").says(why);
    }
}

#[test]
fn no_tests_or_half_a_test_is_an_error_that_hides_no_other() {
    let (folder, plan) = (Folder::new(), database_deleted().to_string());
    folder.run(&["policy", "test", "t"]).exits(1).says("cannot read the tests");
    folder.write("t/notes.json", "[]").run(&["policy", "test", "t"]).exits(1).says("holds no tests");
    folder.write("t/a/plan.json", &plan).write("t/b/expect.json", r#"{"findings": []}"#).write("t/c.json", &plan);
    folder.write("t/d.json", "{}").write("t/d.expect.json", r#"{"findings": []}"#);
    folder.write("t/e.json", &plan).write("t/e.expect.json", r#"{"findings": []}"#);
    let run = folder.run(&["policy", "test", "t"]).exits(1).says("5 tests: 0 passed, 1 failed, 4 could not run.");
    run.says("cannot read t/a/expect.json").says("cannot read t/b/plan.json").says("cannot read t/c.expect.json");
}
