//! Fingerprints that plangate 0.1.0 printed keep matching, although it took other values for secrets.
//!
//! That release made the waivers and the baseline in the sample folder from the plans beside them.

use crate::value::secrets::*;

fn samples() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/formats/fingerprints-0.1", ".");
    folder
}

fn members<'v>(report: &'v Value, list: &str) -> &'v [Value] {
    report["plans"][0][list].as_array().unwrap()
}

#[test]
fn stored_waivers_match_and_their_fingerprints_are_not_printed() {
    let folder = samples();
    let stored = folder.read("plangate.toml");
    let report = folder.run(&["check", "plan.json", "--format", "json"]).never_says("stale-waiver").json();
    let is_custom = |finding: &&Value| finding["rule"] == "any-change" || finding["rule"] == "partial-plan";
    let findings: Vec<_> = members(&report, "findings").iter().filter(is_custom).collect();
    assert_eq!(findings.len(), stored.matches("[[waivers]]").count());
    for finding in findings {
        assert_eq!(finding["waived"], true, "{finding}");
        let is_as_stored = stored.contains(finding["fingerprint"].as_str().unwrap());
        assert_eq!(
            is_as_stored,
            finding["address"].as_str().is_some_and(|address| address.contains("same")),
            "{finding}"
        );
    }
}

#[test]
fn a_stored_waiver_is_still_for_one_change() {
    let folder = samples();
    folder.write("plan.json", folder.read("plan.json").replace("db.internal", "other.internal"));
    let findings = folder.run(&["check", "plan.json", "--format", "json"]).findings();
    assert!(findings.contains(&"block any-change a_b.connection".to_owned()), "{findings:?}");
}

#[test]
fn a_stored_baseline_knows_its_items_and_so_does_the_next() {
    let folder = samples();
    let command = "drift plan.json second.json --json --baseline baseline.json --output json=baseline.json";
    for _ in 0..2 {
        let report = folder.run(&command.split(' ').collect::<Vec<_>>()).exits(0).never_says("ghp_").json();
        let conflicts = report["conflicts"].as_array().unwrap();
        let lists = [members(&report, "drift"), members(&report, "unapplied"), conflicts];
        assert_eq!(lists.map(<[Value]>::len), [9, 9, 1]);
        assert!(lists.concat().iter().all(|item| item["first_seen"] == "2020-02-03"), "{report}");
        assert_eq!(report["resolved"], json!([]));
    }
}

#[test]
fn a_printed_fingerprint_follows_the_text_around_a_secret_and_not_the_secret() {
    let fingerprint = |input: String| {
        details(&plan(&[setting(json!({"input": input}))])).json()["plans"][0]["changes"][0]["fingerprint"].clone()
    };
    for pattern in ["Server=HOST;Password=WORD;", r#"{"image": "HOST", "environment": {"A": "WORD"}}"#] {
        let of = |host, word| fingerprint(pattern.replace("HOST", host).replace("WORD", word));
        assert_eq!(of("a", "one"), of("a", "two"));
        assert_ne!(of("a", "one"), of("b", "one"));
    }
}
