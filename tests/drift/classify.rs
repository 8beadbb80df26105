//! Changed, deleted, tolerated, not yet applied or noise, and how risky.

use crate::drift::*;
use crate::support::{UNKNOWN, create, delete, entry, replace};

const LOGS: &str = "aws_cloudwatch_log_group.audit";

fn days(count: u32) -> Value {
    json!({"retention_in_days": count})
}

#[test]
fn an_outside_edit_shows_both_values_and_that_the_apply_undoes_it() {
    let run = drift(&undoing(LOGS, days(365), days(731))).exits(2);
    assert_eq!(items(&run), [format!("changed {LOGS}")]);
    let edits = &run.json()["plans"][0]["drift"][0]["attributes"];
    assert_eq!(rows(edits, &["path", "before", "after", "reverted"]), ["retention_in_days 365 731 true"]);
}

#[test]
fn an_edit_that_the_plan_keeps_is_listed_and_exits_0() {
    let run = drift(&three_ways(LOGS, days(365), days(731), days(731))).exits(0);
    assert_eq!(items(&run), [format!("tolerated {LOGS}")]);
    assert_eq!(verdicts(&run), ["plan.json clean"]);
}

#[test]
fn a_deleted_object_is_drift_only_while_the_code_wants_it() {
    let gone = [delete(LOGS, days(1))];
    assert_eq!(items(&drift(&drifted(&gone, &[create(LOGS, days(1))])).exits(2)), [format!("deleted {LOGS}")]);
    let others = [unchanged("aws_vpc.main", json!({}))];
    assert_eq!(items(&drift(&drifted(&gone, &others)).exits(0)), [format!("tolerated {LOGS}")]);
}

#[test]
fn code_ahead_of_the_state_is_not_an_outside_change() {
    let mut imported = unchanged("a_b.imported", days(1));
    imported["change"]["importing"] = json!({"id": "x"});
    let forgotten = entry("a_b.forgotten", &["forget"], days(1), Value::Null);
    let changes = [create("a_b.new", days(1)), update("a_b.edited", days(1), days(2)), imported, forgotten];
    let expected = ["forgotten", "edited", "new", "imported"].map(|name| format!("unapplied a_b.{name}"));
    assert_eq!(items(&drift(&plan(&changes)).exits(2)), expected);
}

#[test]
fn one_object_can_be_both_changed_outside_and_unapplied() {
    let tags = |a, b| json!({"tags": {"a": a, "b": b}});
    let both = ["changed a_b.c", "unapplied a_b.c"];
    assert_eq!(items(&drift(&three_ways("a_b.c", tags(1, 1), tags(2, 1), tags(1, 2)))), both);
    assert_eq!(items(&drift(&three_ways("a_b.c", tags(1, 1), tags(2, 1), tags(3, 1)))), both);
    // One edit undone beside one that is kept involves no new code.
    assert_eq!(items(&drift(&three_ways("a_b.c", tags(1, 1), tags(2, 2), tags(1, 2)))), ["changed a_b.c"]);
}

#[test]
fn values_swapped_between_members_are_not_taken_for_kept() {
    let rules = |a, b| json!({"rule": [{"name": "a", "allow": a}, {"name": "b", "allow": b}]});
    assert_eq!(items(&drift(&undoing("a_b.c", rules(true, false), rules(false, true))).exits(2)), ["changed a_b.c"]);
}

#[test]
fn noise_is_clean() {
    let stored = json!({"latest_restorable_time": "1", "tags": null, "set": [1, 2], "doc": "{\"a\": 1}", "flag": null});
    let real = json!({"latest_restorable_time": "2", "tags": {}, "set": [2, 1], "doc": "{\"a\":1}", "flag": false});
    let mut moved = unchanged("aws_db_instance.new", real.clone());
    moved["previous_address"] = json!("aws_db_instance.old");
    let changes = [
        moved,
        entry("data.a_b.c", &["read"], Value::Null, json!({"id": UNKNOWN})),
        update("a_b.reformatted", json!({"doc": "{\"a\": 1}"}), json!({"doc": "{\"a\":1}"})),
    ];
    assert_eq!(items(&drift(&drifted(&[update("aws_db_instance.new", stored, real)], &changes)).exits(0)), NONE);
}

#[test]
fn a_list_that_the_code_reorders_is_unapplied() {
    let reordered = update("a_b.c", json!({"command": ["a", "b"]}), json!({"command": ["b", "a"]}));
    assert_eq!(items(&drift(&plan(&[reordered])).exits(2)), ["unapplied a_b.c"]);
}

#[test]
fn the_policy_mutes_an_attribute_and_its_undoing_but_never_a_replacement() {
    let folder = Folder::new();
    folder.write("plangate.toml", "[[drift.ignore]]\nattributes = ['tags.Scanned', 'zone']");
    let tagged = |tags| undoing("a_b.c", json!({"tags": {}}), json!({"tags": tags}));
    assert_eq!(items(&drift_in(&folder, &tagged(json!({"Scanned": "x"})), &[]).exits(0)), NONE);
    drift_in(&folder, &tagged(json!({"Scanned": "x", "Owner": "y"})), &[]).exits(2).says("Owner").never_says("Scanned");

    let mut replaced = replace("a_b.c", json!({"zone": "b"}), json!({"zone": "a"}));
    replaced["change"]["replace_paths"] = json!([["zone"]]);
    let plan = drifted(&[update("a_b.c", json!({"zone": "a"}), json!({"zone": "b"}))], &[replaced]);
    assert_eq!(items(&drift_in(&folder, &plan, &[]).exits(2)), ["unapplied a_b.c"]);
}

#[test]
fn in_a_refresh_only_plan_every_real_change_counts() {
    let mut plan = drifted(&[update(LOGS, days(1), days(3)), delete("a_b.c", days(1))], &[]);
    plan["applyable"] = json!(true);
    let report = drift(&plan).exits(2).json();
    assert_eq!(rows(&report["plans"][0]["drift"], &["kind", "reverted"]), ["deleted null", "changed null"]);
}

#[test]
fn an_output_counts_only_when_the_code_changed_it() {
    let with_output = |after: &str| {
        let time = |time: &str| json!({"latest_restorable_time": time});
        let mut plan = three_ways("aws_db_instance.a", time("old"), time("new"), time("new"));
        plan["output_changes"] = json!({"o": {"actions": ["update"], "before": "old", "after": after}});
        items(&drift(&plan))
    };
    assert_eq!(with_output("new"), NONE);
    assert_eq!(with_output("edited"), ["unapplied output.o"]);
}

#[test]
fn an_errored_or_unknown_plan_is_never_clean() {
    let mut errored = plan(&[]);
    errored["errored"] = json!(true);
    let odd = [entry("a_b.c", &["teleport"], days(1), days(2))];
    for plan in [errored, plan(&odd), drifted(&odd, &[]), json!({"format_version": "1.0"})] {
        assert_eq!(verdicts(&drift(&plan).exits(1)), ["plan.json error"]);
    }
}

#[test]
fn an_opened_port_and_lost_backups_come_first() {
    let backups = |days| json!({"backup_retention_period": days});
    let objects = [
        ("aws_athena_workgroup.a", json!({"description": "a"}), json!({"description": "b"})),
        ("aws_db_instance.b", backups(7), backups(0)),
        ("aws_security_group.c", ssh_from("10.0.0.0/8"), ssh_from("0.0.0.0/0")),
    ];
    let outside = objects.clone().map(|(address, stored, real)| update(address, stored, real));
    let undone = objects.map(|(address, stored, real)| update(address, real, stored));
    let report = drift(&drifted(&outside, &undone)).exits(2).json();
    let risks = |position: usize| rows(&report["plans"][0]["drift"][position]["risks"], &["rule", "source", "address"]);
    assert_eq!(risks(0), ["public-ingress outside-change aws_security_group.c"]);
    assert!(risks(1).contains(&"protection-weakened outside-change aws_db_instance.b".into()), "{:?}", risks(1));
    assert_eq!(risks(2), NONE);
}

#[test]
fn an_edit_whose_undoing_destroys_data_carries_that_risk() {
    let (address, zone) = ("aws_ebs_volume.a", |zone| json!({"availability_zone": zone}));
    let mut replaced = replace(address, zone("b"), zone("a"));
    replaced["change"]["replace_paths"] = json!([["availability_zone"]]);
    let run = drift(&drifted(&[update(address, zone("a"), zone("b"))], &[replaced])).exits(2);
    assert_eq!(items(&run), ["changed aws_ebs_volume.a"]);
    let risks = &run.json()["plans"][0]["drift"][0]["risks"];
    assert_eq!(rows(risks, &["rule", "source"]), ["stateful-replace next-apply"]);
}

#[test]
fn many_objects_vanishing_suggest_wrong_credentials() {
    let warnings = |gone: usize, left: usize| {
        let address = |index| format!("aws_route.a[{index}]");
        let deleted: Vec<_> = (0..gone).map(|index| delete(&address(index), json!({}))).collect();
        let change = |index| if index < gone { create } else { unchanged }(&address(index), json!({}));
        let changes: Vec<_> = (0..gone + left).map(change).collect();
        drift(&drifted(&deleted, &changes)).exits(2).json()["plans"][0]["warnings"].to_string()
    };
    assert!(warnings(8, 2).contains("8 of 10 `aws` objects vanished at once. That is likely wrong credentials"));
    assert_eq!([warnings(8, 40), warnings(1, 0)], ["[]", "[]"]);
}
