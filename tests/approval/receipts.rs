//! Approvals hold until the apply.

use serde_json::json;

use super::{DANA, database, text, unclassified};
use crate::forge::posting::Job;
use crate::forge::stand_in::Kind;
use crate::support::{create, delete, plan};

const VERIFY: &str = "verify plan.json --receipt receipt.json --approvals approvals.json";

#[test]
fn a_refused_review_is_accepted_once_all_is_approved_and_only_for_that_plan() {
    let job = Job::with_policy(Kind::Github, DANA);
    let entries = [database("aws_db_instance.a"), database("aws_db_instance.b")];
    let report = job.review(&entries, "");
    job.approve("dana", &text(&report["plans"][0]["findings"][0]["code"]));
    job.settled();
    job.run(VERIFY).exits(3).says("not approved: stateful-delete on `aws_db_instance.b`.");
    job.approve("dana", &text(&report["approval_code"]));
    job.settled();
    job.run("verify plan.json --receipt receipt.json").exits(3).says("pass `--approvals`");
    for mode in ["", "--replanned"] {
        job.run(&format!("{VERIFY} {mode}")).exits(0);
    }

    let [a, b] = entries;
    let other_object = [a.clone(), delete("aws_db_instance.b", json!({"id": "db-2"}))];
    for changed in [&other_object[..], &[a, b, create("aws_sns_topic.news", json!({}))]] {
        job.folder.write("plan.json", plan(changed).to_string());
        for mode in ["", "--replanned"] {
            job.run(&format!("{VERIFY} {mode}")).exits(3);
        }
    }
}

#[test]
fn the_receipts_threshold_says_what_needs_approval_but_never_lets_a_block_through() {
    let job = Job::with_policy(Kind::Github, DANA);
    let cases = [
        (unclassified("acme_thing.a"), "block", 0),
        (unclassified("acme_thing.a"), "review", 3),
        (database("aws_db_instance.a"), "never", 3),
    ];
    for (entry, threshold, exit) in cases {
        job.server.state().comments.clear();
        let code = text(&job.review(&[entry], &format!("--fail-on {threshold}"))["approval_code"]);
        job.settled();
        job.run(VERIFY).exits(exit);
        job.approve("dana", &code);
        job.settled();
        job.run(VERIFY).exits(0);
    }
}

#[test]
fn an_approval_that_check_counted_can_still_be_withdrawn() {
    let job = Job::with_policy(Kind::Github, DANA);
    job.approve("dana", &job.blocked());
    job.settled();
    let check = "check plan.json --approvals approvals.json --receipt receipt.json --output json=report.json";
    job.run(check).exits(0).says("Approved by dana: the data has moved");
    job.run("report report.json").exits(0);
    job.run("verify plan.json --receipt receipt.json --replanned").exits(0);
    assert_eq!(job.settled()["verdict"], "pass");
    job.server.state().comments.clear();
    assert_eq!(job.settled()["verdict"], "block");
    job.run(VERIFY).exits(3);
}
