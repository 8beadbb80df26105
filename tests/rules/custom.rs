//! The keys of `[[custom]]`, and custom rules among the built-in ones.

use serde_json::json;

use crate::policy::with_policy;
use crate::support::{Folder, UNKNOWN, create, delete, entry, plan, replace, unchanged, update};

fn with_rule(keys: &str) -> Folder {
    with_policy(&format!("[[custom]]\nid = 'mine'\nmessage = 'Not allowed.'\n{keys}\n"))
}

#[test]
fn types_and_actions_select_the_changes() {
    let (old, new) = (json!({"v": 1}), json!({"v": 2}));
    let everything = plan(&[
        create("a_a.create", json!({"v": 3})),
        update("a_a.update", old.clone(), new.clone()),
        replace("b_b.replace", old.clone(), new.clone()),
        delete("c_c.delete", old.clone()),
        unchanged("a_a.same", old),
        entry("data.a_a.read", &["read"], json!(null), new),
    ]);
    for (keys, wanted) in [
        ("when = 'true'", &["create", "replace", "update"][..]),
        ("when = 'true'\ntypes = ['b_*']", &["replace"]),
        ("when = 'true'\nactions = ['delete', 'read', 'no-op']", &["delete", "read"]),
        ("when = 'action == \"delete\"'", &["delete"]),
        ("when = 'has(before.v)'", &["replace", "update"]),
        ("when = 'after.nope'\nlevel = 'off'", &[]),
    ] {
        let findings = with_rule(keys).check(&everything, &[]).findings();
        let mut names: Vec<_> =
            findings.iter().filter_map(|found| found.strip_prefix("block mine ")?.rsplit('.').next()).collect();
        names.sort_unstable();
        assert_eq!(names, wanted, "{keys}");
    }
}

#[test]
fn an_undecided_finding_takes_on_unknown_or_else_the_level() {
    let unknown = plan(&[create("a_a.x", json!({"v": UNKNOWN}))]);
    for (keys, wanted) in [
        ("level = 'review'", &["review mine a_a.x"][..]),
        ("level = 'review'\non_unknown = 'block'", &["block mine a_a.x"]),
        ("on_unknown = 'off'", &[]),
    ] {
        assert_eq!(with_rule(&format!("when = 'after.v > 1'\n{keys}")).check(&unknown, &[]).findings(), wanted);
    }
}

#[test]
fn a_rule_sees_a_secret_but_never_shows_it_or_its_keys() {
    let mut secret = create("a_a.x", json!({"vault": {"hunter2": UNKNOWN, "b": "CANARY-secret"}}));
    secret["change"]["after_sensitive"] = json!({"vault": true});
    let secret = plan(&[secret]);
    with_rule("when = 'after.vault.b.size() == 13'").check(&secret, &[]).exits(3).never_says("CANARY");
    let undecided = with_rule("when = 'after.vault.exists(k, after.vault[k] == 1)'").check(&secret, &[]);
    undecided.says("depends on `vault`,").never_says("hunter2");
}

#[test]
fn a_failure_is_not_excused_by_fail_on_or_a_waiver() {
    let folder = with_rule("when = 'before.v > 1'\n[[waivers]]\nrule = 'mine'\naddress = '*'\nreason = 'All.'");
    let run = folder.check(&plan(&[create("a_a.x", json!({"v": 1}))]), &["--fail-on", "never"]);
    run.exits(1).says("`before` is null for this action; narrow `actions`");
}

#[test]
fn a_custom_finding_has_a_fix_and_can_be_waived() {
    let created = plan(&[create("a_a.x", json!({}))]);
    with_rule("when = 'true'\nfix = 'Use b_b.'").check(&created, &[]).exits(3).says("Use b_b.");
    with_rule("when = 'true'\n[[waivers]]\nrule = 'mine'\naddress = 'a_a.x'\nreason = 'Agreed.'")
        .check(&created, &[])
        .exits(0)
        .says("Agreed.");
}

#[test]
fn rules_lists_and_explains_custom_rules() {
    let folder = with_rule("when = 'after.v > 1'\ntypes = ['a_*']\non_unknown = 'notice'\nfix = 'Lower it.'");
    folder.run(&["rules"]).exits(0).says("stateful-delete").says("mine").says("Not allowed.");
    let explained = folder.run(&["rules", "mine"]).exits(0).says("mine (block)").says("after.v > 1").says("Lower it.");
    explained.says("plangate.toml:1, for a_* on create, update, replace").says("after apply: notice");
    folder.run(&["rules", "mien"]).exits(1).says("did you mean `mine`?");
}

#[test]
fn without_a_fix_of_its_own_a_finding_points_at_the_rule() {
    let run = with_rule("when = 'true'").check(&plan(&[create("a_b.c", json!({}))]), &[]);
    run.says("so that the rule at `plangate.toml:1` no longer holds");
}
