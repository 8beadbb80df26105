//! `verify` without `--replanned`, and what makes a receipt worthless whatever the plan.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::receipt::{Desk, small_plan};
use crate::support::{delete, plan};

#[test]
fn only_the_very_file_verifies() {
    let desk = Desk::new();
    desk.review(&small_plan(1), "").exits(0);
    desk.verify(&small_plan(1), "").exits(0).says("is the file that was reviewed").says("unsigned");
    desk.verify(&small_plan(2), "").exits(3).says("not the file that was reviewed");
    desk.folder.write("fresh.json", format!("{}\n", small_plan(1)));
    desk.run("verify fresh.json --receipt receipt.json").exits(3);
    let piped = desk.folder.run_with_input(&["verify", "-", "--receipt", "receipt.json"], small_plan(1).to_string());
    piped.exits(0);
}

#[test]
fn a_receipt_records_the_review() {
    let desk = Desk::new();
    let waiver = "[[waivers]]\nrule = 'stateful-delete'\naddress = 'aws_s3_bucket.old'\nreason = 'Emptied.'\n";
    desk.folder.write("plangate.toml", waiver).commit();
    let reviewed = plan(&[delete("aws_s3_bucket.old", json!({"id": "old"}))]);
    desk.review(&reviewed, "--name prod --fail-on review").exits(0);
    let (receipt, head) = (desk.receipt(), desk.folder.tool("git", &["rev-parse", "HEAD"]).stdout);
    assert_eq!(receipt["commit"], head.trim());
    assert_eq!([&receipt["verdict"], &receipt["fail_on"]], ["pass", "review"]);
    assert_eq!(receipt["accepted"], true);
    let record = &receipt["plans"][0];
    assert_eq!(record["name"], "prod");
    assert_eq!(record["file_digest"]["sha256"], hex::encode(Sha256::digest(reviewed.to_string())));
    assert_eq!(
        record["waivers"],
        json!([{"rule": "stateful-delete", "address": "aws_s3_bucket.old", "reason": "Emptied."}])
    );
}

#[test]
fn a_refused_plan_never_verifies() {
    let (desk, blocked) = (Desk::new(), plan(&[delete("aws_s3_bucket.old", json!({"id": "old"}))]));
    desk.review(&blocked, "").exits(3);
    for flags in ["", "--replanned"] {
        desk.verify(&blocked, flags).exits(3).says("not accepted");
    }
    desk.review(&blocked, "--fail-on never").exits(0);
    desk.verify(&blocked, "--replanned").exits(0);

    let mut errored = small_plan(1);
    errored["errored"] = true.into();
    desk.review(&errored, "--fail-on never").exits(3);
    desk.verify(&errored, "").exits(3);
}

#[test]
fn a_review_that_missed_a_plan_accepts_none() {
    let desk = Desk::new();
    for flags in ["missing.json", "--expect 2"] {
        desk.review(&small_plan(1), flags).exits(1);
        desk.verify(&small_plan(1), "").exits(3).says("could not read every plan");
    }
}

#[test]
fn another_roots_receipt_is_refused() {
    let desk = Desk::new();
    desk.review(&small_plan(1), "--name prod").exits(0);
    for mode in ["", "--replanned"] {
        desk.verify(&small_plan(1), &format!("{mode} --name staging")).exits(3).says("another root");
        desk.verify(&small_plan(1), &format!("{mode} --name prod")).exits(0).never_says("--name");
    }
    desk.verify(&small_plan(1), "--replanned").exits(0).says("pass `--name`");
}

#[test]
fn one_receipt_covers_a_directory_of_plans() {
    let desk = Desk::new();
    let write =
        |unit: &str, size| desk.folder.write(&format!("plans/{unit}/tfplan.json"), small_plan(size).to_string());
    write("prod", 1);
    write("staging", 2);
    desk.run("check plans --receipt plans/receipt.json").exits(0);
    desk.run("verify plans --receipt plans/receipt.json --expect 2").exits(0);
    let one = "verify plans/prod/tfplan.json --receipt plans/receipt.json";
    desk.run(one).exits(0);
    desk.run(&format!("{one} --replanned")).exits(3).says("Say which");
    desk.run(&format!("{one} --replanned --name prod")).exits(0);
    desk.run(&format!("{one} --replanned --name staging")).exits(3);

    write("staging", 1);
    write("test", 1);
    for mode in ["", "--replanned"] {
        let run = desk.run(&format!("verify plans --receipt plans/receipt.json {mode}")).exits(3);
        run.has_row("VERIFIED prod").has_row("REFUSED staging").has_row("REFUSED test");
    }
}

#[test]
fn an_old_plan_or_review_is_refused() {
    let (desk, mut old) = (Desk::new(), small_plan(1));
    old["timestamp"] = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(30)).to_string().into();
    desk.review(&old, "").exits(0);
    desk.verify(&old, "--max-age 24h").exits(3).says("plan is 30h");
    desk.verify(&old, "--max-age 2d").exits(0);
    desk.verify(&old, "--max-age 24").exits(1).says("with its unit");

    desk.review(&small_plan(1), "").exits(0);
    desk.verify(&old, "--replanned --max-age 24h").exits(3);
    let mut receipt = desk.receipt();
    receipt["reviewed_at"] = old["timestamp"].clone();
    desk.folder.write("receipt.json", receipt.to_string());
    desk.verify(&small_plan(1), "--replanned --max-age 24h").exits(3).says("review is 30h");
}

#[test]
fn the_receipt_never_overwrites_the_plan_and_its_failure_is_not_silent() {
    let desk = Desk::new();
    desk.folder.write("plan.json", small_plan(1).to_string());
    desk.run("check plan.json --receipt ./plan.json").exits(1).says("overwrite");
    assert_eq!(desk.folder.read("plan.json"), small_plan(1).to_string());
    desk.run("check plan.json --receipt nowhere/receipt.json").exits(1).says("cannot write the receipt").says("PASS");
}
