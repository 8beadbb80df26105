//! The exit code, also when the report cannot be written.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::samples::{dangerous_and_harmless, real_plan, with};
use crate::support::{Folder, delete, entry, plan, unchanged, update};

#[test]
fn fail_on_decides_what_is_refused() {
    let (block, review) = (plan(&[delete("aws_s3_bucket.a", json!({}))]), plan(&[delete("aws_eip.a", json!({}))]));
    let errored = with(plan(&[]), json!({"errored": true}));
    let unknown = plan(&[entry("a.b", &["shred"], json!({}), Value::Null)]);
    for (fail_on, codes) in [("block", [3, 0, 3, 3]), ("review", [3, 3, 3, 3]), ("never", [0, 0, 3, 3])] {
        let got =
            [&block, &review, &errored, &unknown].map(|plan| Folder::new().check(plan, &["--fail-on", fail_on]).code);
        assert_eq!(got, codes, "{fail_on}");
    }
}

#[test]
fn detailed_exitcode_agrees_with_the_engine() {
    let drift = json!([update("a.b", json!({"x": 1}), json!({"x": 2}))]);
    let state = json!({"values": {"root_module": {"resources": [{"address": "a.b", "mode": "managed"}]}}});
    let only_moved = json!([with(unchanged("a.b", json!({})), json!({"previous_address": "a.c"}))]);
    let old_outputs =
        json!({"terraform_version": "0.12.31", "output_changes": {"x": {"actions": ["create"], "after": 1}}});
    for (about, plan, code) in [
        ("nothing to do", plan(&[unchanged("a.b", json!({}))]), 0),
        ("only outputs", real_plan("output-only"), 2),
        ("only a move", with(plan(&[]), json!({"resource_changes": only_moved})), 2),
        ("only an action", with(plan(&[]), json!({"action_invocations": [{"address": "action.a.b"}]})), 2),
        (
            "only drift",
            with(plan(&[unchanged("a.b", json!({}))]), json!({"resource_drift": drift, "prior_state": state})),
            0,
        ),
        ("refresh-only", with(plan(&[]), json!({"resource_drift": drift, "prior_state": state})), 2),
        ("refresh-only moves", with(plan(&[]), json!({"resource_drift": only_moved, "prior_state": state})), 0),
        ("outputs in 0.12", with(plan(&[]), old_outputs), 0),
    ] {
        assert_eq!(Folder::new().check(&plan, &["-detailed-exitcode"]).code, code, "{about}");
    }
}

#[test]
fn a_usage_error_is_not_mistaken_for_changes() {
    let folder = Folder::new();
    folder.run(&["check", "--no-such-flag"]).exits(1);
    folder.run(&[]).exits(1);
    folder.run(&["check", "-", "--output", "pdf=x"]).exits(1).says("FORMAT=FILE");
    folder.run(&["check", "-help"]).exits(0);
}

#[test]
fn a_closed_pipe_leaves_a_block_a_block() {
    let folder = Folder::new();
    folder.write("plan.json", &dangerous_and_harmless()[0]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = folder.plangate().args(["check", "plan.json"]).stdout(writer).stderr(Stdio::null()).status().unwrap();
    assert_eq!(status.code(), Some(3));
}

#[test]
fn an_unwritable_output_fails_and_the_others_are_still_written() {
    let folder = Folder::new();
    folder.write("plan.json", &dangerous_and_harmless()[1]);
    let arguments = ["check", "plan.json", "--output", "json=missing/report.json", "--output", "table=report.txt"];
    folder.run(&arguments).exits(1).says("cannot write missing/report.json");
    assert!(folder.read("report.txt").starts_with("PASS"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_and_leaves_no_half_file() {
    let folder = Folder::new();
    folder.copy("examples/plans/release.json", "plan.json").write("report.json", "earlier");
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = folder.plangate().args(["check", "plan.json"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));

    // A limit on file size fails a write part-way, as a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 1; exec "$0" check plan.json --output json=report.json"#;
    let output = folder.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_plangate")]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(folder.read("report.json"), "earlier");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}
