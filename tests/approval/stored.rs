//! The approvals as a file: the frozen sample, the signature, and what is no such file.

use serde_json::json;

use super::{DANA, approved};
use crate::forge::posting::Job;
use crate::forge::stand_in::Kind;

const KEY: [(&str, &str); 1] = [("PLANGATE_RECEIPT_KEY", "the key of the frozen sample")];
const CHECK: &str = "check plan.json --name prod --json --approvals";

fn frozen() -> Job {
    let job = Job::on(Kind::Github);
    job.folder.copy("tests/formats/approvals-1.0", ".");
    job
}

#[test]
fn no_waiver_is_offered_for_an_approved_finding() {
    let offers = |more: &str| frozen().run(&format!("check plan.json --name prod {more}")).stdout;
    let offer = "address = \"aws_db_instance.old\"";
    assert!(offers("").contains(offer) && !offers("--approvals unsigned.json").contains(offer));
}

/// This holds the recipe for codes still too: a comment that was posted before an upgrade must count after it.
#[test]
fn the_frozen_approvals_still_open_whole_and_match() {
    let job = frozen();
    for (file, key) in [("unsigned.json", &[][..]), ("signed.json", &KEY)] {
        let report = job.run_with(&format!("{CHECK} {file}"), key).exits(3).json();
        assert_eq!(approved(&report), ["aws_db_instance.old", "aws_db_instance.resized"]);
        let [partly, .., whole] = &report["plans"][0]["findings"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!(partly["approved_so_far"], json!(["dana"]));
        assert_eq!(whole["approved"], json!({"by": ["dana"], "reason": "the data has moved"}));
        assert_eq!(report["ignored_commands"][0]["by"], "outsider");
        assert!(report["approval_problems"][0].is_string());
    }
}

#[test]
fn with_the_key_the_file_must_be_signed_with_it() {
    let job = frozen();
    job.run_with(&format!("{CHECK} unsigned.json"), &KEY).exits(1).says("it is unsigned");
    job.run_with(&format!("{CHECK} signed.json"), &[(KEY[0].0, "another key, as long")])
        .exits(1)
        .says("does not match");
    job.folder.write("signed.json", job.folder.read("signed.json").replace("dana", "erin"));
    job.run_with(&format!("{CHECK} signed.json"), &KEY).exits(1).says("does not match");
}

#[test]
fn the_file_survives_an_editor_and_a_later_minor_version() {
    let job = frozen();
    let resaved = format!("\u{feff}{}", job.folder.read("signed.json").replace('\n', "\r\n"));
    job.folder.write("signed.json", resaved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(approved(&job.run_with(&format!("{CHECK} signed.json"), &KEY).json()).len(), 2);
    job.folder.write("later.json", job.folder.read("unsigned.json").replace("\"1.0\"", "\"1.7\", \"more\": 1"));
    assert_eq!(approved(&job.run(&format!("{CHECK} later.json")).json()).len(), 2);
}

#[test]
fn what_is_no_approvals_file_is_an_error() {
    let job = frozen();
    let good = job.folder.read("unsigned.json");
    let cases = [
        (String::new(), "not an approvals file"),
        (job.folder.read("plan.json"), "not an approvals file"),
        (job.folder.read("block.json"), "not an approvals file"),
        (good[..good.len() / 2].to_owned(), "damaged"),
        (good.replace("\"block\"", "\"hunter2\""), "damaged"),
        (good.replace("\"1.0\"", "\"2.0\""), "a newer plangate"),
    ];
    for (content, why) in cases {
        job.folder.write("given.json", content);
        job.run("report block.json --approvals given.json").exits(1).says(why).never_says("hunter2");
    }
    job.run("report block.json --approvals missing.json").exits(1).says("missing.json");
}

#[test]
fn approvals_take_reports_of_check_and_overwrite_none() {
    let job = Job::with_policy(Kind::Github, DANA);
    job.blocked();
    let report = job.folder.read("report.json");
    job.run("approvals report.json --out ./report.json").exits(1).says("would overwrite");
    assert_eq!(job.folder.read("report.json"), report);
    job.run("approvals plan.json --out approvals.json").exits(1).says("it is a plan");
    job.settled();
    job.folder.copy("tests/formats/drift-report-v1.json", "drift.json");
    job.run("approvals drift.json --out other.json").exits(1).says("report of drift");
    job.run("report drift.json --approvals approvals.json").exits(1).says("drift cannot be approved");
    job.run("comment drift.json --status").exits(1).says("leave --status out");
}
