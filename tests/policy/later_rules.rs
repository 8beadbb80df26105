//! A policy that is older than a built-in rule, and has a custom rule with the same id.

use serde_json::json;

use crate::policy::with_policy;
use crate::support::{create, delete, plan};

const LATER_RULES: [&str; 5] =
    ["unclassified-destroy", "disruptive-update", "irreversible-change", "privilege-granted", "policy-changed"];

fn custom_rule(id: &str) -> String {
    format!("[[custom]]\nid = '{id}'\nlevel = 'notice'\nwhen = 'true'\nmessage = 'Our own words.'\n")
}

#[test]
fn the_custom_rule_keeps_its_level_its_waivers_and_its_text() {
    let created = plan(&[create("my_x.a", json!({})), create("my_x.b", json!({}))]);
    for id in LATER_RULES {
        let waiver = format!("[[waivers]]\nrule = '{id}'\naddress = 'my_x.b'\nreason = 'Agreed.'");
        let folder = with_policy(&format!("extends = ['strict']\n{}{waiver}", custom_rule(id)));
        let report = folder.check(&created, &[]).exits(0).json();
        let found = report["plans"][0]["findings"].as_array().unwrap().iter();
        let found: Vec<_> = found.map(|one| json!([one["rule"], one["level"], one["waived"]])).collect();
        assert_eq!(found, [json!([id, "notice", false]), json!([id, "notice", true])]);
        folder.run(&["rules", id]).says("Our own words.");
    }
}

#[test]
fn the_built_in_rule_gives_way() {
    let folder = with_policy(&custom_rule("unclassified-destroy"));
    assert!(folder.check(&plan(&[delete("my_x.a", json!({}))]), &[]).findings().is_empty());
    folder.run(&["policy", "validate"]).exits(0).says("takes the place of the built-in one");
}

#[test]
fn a_level_for_the_displaced_rule_is_a_mistake() {
    let policy = format!("[rules]\nunclassified-destroy = 'block'\n{}", custom_rule("unclassified-destroy"));
    with_policy(&policy).run(&["policy", "validate"]).exits(1).says("give it another id");
}

#[test]
fn the_ids_of_the_first_release_stay_reserved() {
    with_policy(&custom_rule("forget")).run(&["policy", "validate"]).exits(1).says("there is already a rule `forget`");
}

#[test]
fn the_presets_keep_the_digests_that_receipts_hold() {
    let digests = [
        ("default", "35dbc01717a9739804e01aa604a968f7e211817ac0d55779f0f4955e08cee3a6"),
        ("strict", "8272091e4a96a7164aa6985a0c493d81d7aa50560ef8982146b019a3977d4b0a"),
    ];
    for (preset, digest) in digests {
        let folder = with_policy("");
        folder.check(&plan(&[]), &["--policy", preset, "--receipt", "receipt.json"]).exits(0);
        assert!(folder.read("receipt.json").contains(digest), "{preset}");
    }
}
