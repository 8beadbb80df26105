//! New, known and resolved.

use crate::drift::*;
use crate::support::create;

fn resized(size: u32) -> Value {
    undoing("a_b.c", json!({"size": 1}), json!({"size": size}))
}

/// A folder whose baseline has known `plan`'s items since 2020.
fn known_since_2020(plan: &Value) -> Folder {
    let folder = Folder::new();
    let first = drift_in(&folder, plan, &[]);
    folder.write("last.json", first.stdout.replace(first.json()["date"].as_str().unwrap(), "2020-02-03"));
    folder
}

fn next(folder: &Folder, plan: &Value) -> Run {
    drift_in(folder, plan, &["--baseline", "last.json", "--output", "json=last.json"])
}

fn status(run: &Run) -> Vec<String> {
    rows(&run.json()["plans"][0]["drift"], &["status", "first_seen"])
}

#[test]
fn a_known_item_keeps_its_first_day_and_exits_0() {
    let folder = known_since_2020(&resized(2));
    for _ in 0..2 {
        let run = next(&folder, &resized(2)).exits(0);
        assert_eq!(status(&run), ["known 2020-02-03"]);
        assert_eq!(verdicts(&run), ["plan.json drift"]);
    }
    folder.run(&["drift", "plan.json", "--baseline", "last.json"]).says("known since 2020-02-03");
}

#[test]
fn another_value_or_another_item_is_new() {
    let run = next(&known_since_2020(&resized(2)), &resized(3)).exits(2);
    assert!(status(&run)[0].starts_with("new"));
    assert_eq!(run.json()["resolved"], json!([]));

    let mut more = resized(2);
    more["resource_changes"].as_array_mut().unwrap().push(create("a_b.d", json!({})));
    next(&known_since_2020(&resized(2)), &more).exits(2);
}

#[test]
fn an_item_is_resolved_once_and_new_when_it_returns() {
    let folder = known_since_2020(&resized(2));
    assert_eq!(rows(&next(&folder, &plan(&[])).exits(0).json()["resolved"], &["first_seen"]), ["2020-02-03"]);
    assert_eq!(next(&folder, &plan(&[])).json()["resolved"], json!([]));
    next(&folder, &resized(2)).exits(2);
}

#[test]
fn a_failed_night_neither_resolves_nor_forgets() {
    let folder = known_since_2020(&resized(2));
    assert_eq!(next(&folder, &json!("broken")).exits(1).json()["resolved"], json!([]));
    assert_eq!(status(&next(&folder, &resized(2)).exits(0)), ["known 2020-02-03"]);
}

#[test]
fn a_tolerated_edit_that_moves_does_not_renew_a_known_one_but_stops_being_known_once_undone() {
    let object = |size, count| json!({"size": size, "count": count});
    let tonight = |count| three_ways("a_b.c", object(1, 1), object(2, count), object(1, count));
    next(&known_since_2020(&tonight(5)), &tonight(9)).exits(0);

    let kept = three_ways("a_b.c", json!({"size": 1}), json!({"size": 2}), json!({"size": 2}));
    next(&known_since_2020(&kept), &resized(2)).exits(2);
}

#[test]
fn a_wrong_baseline_is_refused_and_left_alone() {
    let folder = Folder::new();
    next(&folder, &resized(2)).exits(1).says("on the first run, leave `--baseline` out");
    let of_check = folder.check(&plan(&[]), &[]).stdout;
    let newer = json!({"kind": "drift", "format_version": "2.0"}).to_string();
    let damaged = json!({"kind": "drift", "format_version": "1.0", "verdict": "canary"}).to_string();
    for (text, why) in [(of_check, "not a drift report"), (newer, "a newer plangate"), (damaged, "damaged")] {
        next(folder.write("last.json", &text), &resized(2)).exits(1).says(why).never_says("canary");
        assert_eq!(folder.read("last.json"), text);
    }
}

#[test]
fn a_report_of_format_1_0_is_still_a_baseline_also_in_utf_16() {
    let folder = Folder::new();
    let text = folder.copy("tests/formats/drift-report-v1.json", "last.json").read("last.json");
    folder.write("last.json", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let run = folder.copy("examples/drift", "plans").run(&["drift", "plans", "--baseline", "last.json"]);
    run.exits(0).says("0 new, 4 known, 0 resolved");
}
