//! Waivers: what they cover, when they lapse, and the one that a finding offers.

use serde_json::{Value, json};

use crate::policy::{database_deleted, with_policy};
use crate::support::{Folder, Run, UNKNOWN, delete, entry, plan, replace};

pub fn with_waiver(keys: &str) -> Folder {
    with_policy(&format!(
        "[[waivers]]\nrule = 'stateful-delete'\naddress = 'aws_db_instance.main'\nreason = 'Migrated.'\n{keys}"
    ))
}

/// The waivers in a table report, copied as a person would and given a reason.
fn offered(table: &Run) -> String {
    let starts = ["[[waivers]]", "rule = ", "address = ", "plans = ", "fingerprint = ", "reason = "];
    let lines = table.stdout.lines().filter(|line| starts.iter().any(|start| line.trim_start().starts_with(start)));
    Vec::from_iter(lines).join("\n").replace("reason = \"\"", "reason = \"Agreed.\"")
}

fn table(folder: &Folder, plan: &Value, name: &str) -> Run {
    folder.write("plan.json", plan.to_string()).run(&["check", "plan.json", "--name", name])
}

#[test]
fn a_waived_finding_passes_and_stays_visible() {
    let folder = with_waiver("expires = 2999-01-01");
    for format in ["table", "markdown", "json"] {
        let run = folder.run_with_input(&["check", "-", "--format", format], database_deleted().to_string());
        run.exits(0).says("stateful-delete").says("Migrated.").never_says("stale-waiver");
    }
}

#[test]
fn a_waiver_for_staging_never_covers_production() {
    let folder = with_waiver("plans = ['staging/*']");
    for (name, code) in
        [("staging/app", 0), ("staging/eu/app", 0), ("prod/app", 3), ("prod/staging/app", 3), ("staging2/app", 3)]
    {
        folder.check(&database_deleted(), &["--name", name]).exits(code);
    }
    folder
        .write("plans/staging/app/plan.json", database_deleted().to_string())
        .write("plans/prod/app/plan.json", plan(&[]).to_string());
    folder.run(&["check", "plans"]).exits(0).never_says("stale-waiver");
}

#[test]
fn the_offered_waiver_covers_one_change_in_one_plan() {
    let moved = |id: &str, zone: &str, refreshed: &str, password: &str| {
        let before = json!({"id": id, "availability_zone": "a", "latest_restorable_time": refreshed, "password": "old-password"});
        let after =
            json!({"id": UNKNOWN, "availability_zone": zone, "latest_restorable_time": UNKNOWN, "password": password});
        plan(&[replace("aws_db_instance.main", before, after)])
    };
    let (folder, reviewed) = (Folder::new(), moved("db-1", "b", "noon", "first-password"));
    let waiver = offered(&table(&folder, &reviewed, "staging").exits(3));
    table(folder.write("plangate.toml", waiver.replace("Agreed.", "")), &reviewed, "staging").exits(1).says("say why");
    folder.write("plangate.toml", waiver);
    table(&folder, &moved("db-1", "b", "night", "second-password"), "staging").exits(0);
    table(&folder, &reviewed, "prod").exits(3);
    table(&folder, &moved("db-2", "b", "noon", "first-password"), "staging").exits(3);
    table(&folder, &moved("db-1", "c", "noon", "first-password"), "staging").exits(3);
}

#[test]
fn the_offered_waiver_works_for_odd_keys_and_plan_names() {
    let keys = [
        r#""a.b]""#,
        r#""q\"\\'""#,
        r#""line\nbreak\u001b""#,
        r#""*""#,
        r#""$${x} zoë 😀""#,
        r###""##[x] `a|b`""###,
        "7",
    ];
    let names = ["a*", "[eu]/{a,b}", "back\\slash", "q\"' ?", "new\nline\t", "##[x] ::e", "./é #2"];
    for (key, name) in keys.into_iter().zip(names) {
        let (folder, deleted) =
            (Folder::new(), plan(&[delete(&format!("module.m[{key}].aws_db_instance.x[{key}]"), json!({}))]));
        folder.write("plangate.toml", offered(&table(&folder, &deleted, name).exits(3)));
        table(&folder, &deleted, name).exits(0).never_says("stale-waiver");
        table(&folder, &deleted, "ab").exits(3);
    }
}

#[test]
fn the_offered_waiver_works_where_the_key_is_a_secret() {
    let mut deleted = delete(r#"aws_db_instance.x["CANARY-key-1234"]"#, json!({"name": "CANARY-key-1234"}));
    deleted["change"]["before_sensitive"] = json!({"name": true});
    let (folder, deleted) = (Folder::new(), plan(&[deleted]));
    folder.write("plangate.toml", offered(&table(&folder, &deleted, "app").exits(3).never_says("CANARY")));
    table(&folder, &deleted, "app").exits(0);
}

#[test]
fn a_finding_about_the_whole_plan_is_waived_without_an_address() {
    let mut partial = plan(&[]);
    partial["complete"] = false.into();
    let folder = with_policy("extends = ['strict']\n");
    let waiver = offered(&table(&folder, &partial, "app").exits(3));
    table(folder.write("plangate.toml", format!("extends = ['strict']\n{waiver}")), &partial, "app").exits(0);
}

#[test]
fn a_plan_that_was_not_understood_is_offered_no_waiver_and_never_passes() {
    let mut errored = plan(&[]);
    errored["errored"] = true.into();
    let unknown = plan(&[entry("a_a.x", &["teleport"], json!({}), json!({}))]);
    for (rule, plan) in [("plan-errored", errored), ("unknown-action", unknown)] {
        Folder::new().check(&plan, &["--fail-on", "never"]).exits(3).says(rule).never_says("[[waivers]]");
        let folder = with_policy(&format!("[[waivers]]\nrule = '{rule}'\naddress = '*'\nreason = 'Please.'"));
        folder.check(&plan, &[]).exits(1).says("cannot be waived");
    }
}
