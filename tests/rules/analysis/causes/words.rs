//! What the report says of a cause: the chain, the fix, and the reason for being out of scope.

use serde_json::{Value, json};

use crate::rules::analysis::causes::case::field;
use crate::rules::analysis::causes::references::{because, configured, forced, planned};
use crate::support::{Folder, Run, UNKNOWN, create, delete, entry, plan, replace, unchanged, update};

/// A part of the finding of `rule` on `address`.
#[track_caller]
fn finding(run: &Run, rule: &str, address: &str, part: &str) -> String {
    let report = run.json();
    let mut findings = report["plans"][0]["findings"].as_array().unwrap().iter();
    let found = findings.find(|found| found["rule"] == rule && found["address"] == address);
    found.unwrap_or_else(|| panic!("{}", run.all()))[part].as_str().unwrap().to_owned()
}

fn as_stateful(plan: &Value) -> Run {
    Folder::new().write("plangate.toml", "stateful.add = ['x_y']").check(plan, &[])
}

/// The start of the chain to a disk that reads the `zone` of `root`, and the fix for that disk.
fn cascade(root: Value, drift: &[Value]) -> [String; 2] {
    let zone = format!("{}.zone", root["address"].as_str().unwrap());
    let new = if root["change"]["after_unknown"]["zone"] == true { UNKNOWN } else { "b" };
    let entries = [root, forced("x_y.disk", "zone", json!("a"), json!(new))];
    let mut plan = planned(&entries, &[configured("disk", "zone", &[&zone])], &[]);
    plan["resource_drift"] = json!(drift);
    let run = as_stateful(&plan);
    let origin = field(&run, "chain")["x_y.disk"].strip_suffix(" → `x_y.disk` zone").unwrap().to_owned();
    [origin, finding(&run, "stateful-replace", "x_y.disk", "fix")]
}

fn object(zone: &str, size: u32) -> Value {
    json!({"zone": zone, "size": size})
}

/// A machine whose zone and size both change, of which only the zone forces a new one.
fn moved_vm() -> Value {
    let mut vm = replace("x_y.vm", object("a", 1), object("b", 2));
    vm["change"]["replace_paths"] = json!([["zone"]]);
    vm
}

#[test]
fn a_chain_starts_with_what_happens_to_its_root() {
    let edited = update("x_y.vm", json!({"zone": "a", "etag": "1"}), json!({"zone": "b", "etag": UNKNOWN}));
    let triggered = because(replace("x_y.vm", object("a", 1), object(UNKNOWN, 1)), "replace_by_triggers");
    for (root, what) in [
        (moved_vm(), "zone changed"),
        (edited, "zone changed"),
        (create("x_y.vm", object("b", 1)), "is created"),
        (delete("x_y.vm", object("a", 1)), "is removed"),
        (triggered, "is replaced by its replace_triggered_by"),
    ] {
        let fix = "Undo the change to `x_y.vm`, which starts the cascade.";
        assert_eq!(cascade(root, &[]), [&format!("`x_y.vm` {what}"), fix]);
    }
}

#[test]
fn drift_starts_a_chain_only_through_what_forces_the_replacement() {
    let fix =
        "The cascade starts with an outside change to `x_y.vm`: accept it in the configuration, or undo it there.";
    let drifted = |stored, found| [update("x_y.vm", stored, found)];
    let outside = ["`x_y.vm` zone changed outside the engine", fix];
    assert_eq!(cascade(moved_vm(), &drifted(object("b", 1), object("a", 1))), outside);
    assert_eq!(cascade(unchanged("x_y.vm", object("b", 1)), &drifted(object("a", 1), object("b", 1))), outside);
    assert_eq!(cascade(moved_vm(), &drifted(object("a", 2), object("a", 1)))[0], "`x_y.vm` zone changed");
    let recreated = cascade(create("x_y.vm", object("b", 1)), &[delete("x_y.vm", object("a", 1))]);
    assert_eq!(recreated, ["`x_y.vm` was deleted outside the engine", fix]);
}

#[test]
fn a_late_read_says_why_it_is_late() {
    let read = entry("data.x_y.d", &["read"], Value::Null, json!({"zone": UNKNOWN}));
    let [origin, fix] = cascade(because(read, "read_because_config_unknown"), &[]);
    assert_eq!(origin, "`data.x_y.d` is read only during the apply, as its arguments are unknown until apply");
    assert!(fix.starts_with("The cascade starts because `data.x_y.d` is read late"), "{fix}");
}

#[test]
fn a_destroy_gives_its_own_reason_and_fix() {
    let said = |plan: &Value, rule, part| finding(&as_stateful(plan), rule, "x_y.vm", part);
    let tainted = plan(&[because(moved_vm(), "replace_because_tainted")]);
    assert!(said(&tainted, "stateful-replace", "message").starts_with("Replaced: it is tainted, and forced by `zone`"));

    let mut drifted = plan(&[moved_vm()]);
    drifted["resource_drift"] = json!([update("x_y.vm", object("b", 1), object("a", 1))]);
    assert!(said(&drifted, "stateful-replace", "fix").starts_with("It was changed outside the engine"));

    let mut deposed = delete("x_y.vm", object("a", 1));
    deposed["deposed"] = json!("00000001");
    assert!(said(&plan(&[deposed]), "stateful-delete", "fix").starts_with("Check that the live object"));
}

#[test]
fn forcing_values_are_left_out_when_they_are_long_or_look_the_same() {
    let reason = |entry| field(&Folder::new().check(&plan(&[entry]), &[]), "reason")["x_y.a"].clone();
    let of_length = |length| reason(forced("x_y.a", "zone", json!("a".repeat(56)), json!("b".repeat(length))));
    assert!(of_length(56).contains('→'));
    assert_eq!([of_length(57), of_length(300)], ["forced by `zone`"; 2]);
    assert_eq!(reason(forced("x_y.a", "password", json!("a"), json!("b"))), "forced by `password`");
}

#[test]
fn what_is_out_of_scope_is_named_with_its_cause() {
    let unknown_zone = || replace("x_y.tainted", object("a", 1), object(UNKNOWN, 1));
    let mut requested = because(unknown_zone(), "replace_by_request");
    requested["address"] = json!("x_y.requested");
    let mut entries = vec![
        moved_vm(),
        because(unknown_zone(), "replace_because_tainted"),
        requested,
        update("x_y.drifted", object("a", 1), object("b", 1)),
        create("x_y.new", object("c", 3)),
        delete("x_y.old", object("d", 4)),
    ];
    let readers = ["vm", "tainted", "drifted"].map(|name| {
        let new = if name == "tainted" { UNKNOWN } else { "b" };
        entries.push(update(&format!("x_y.of_{name}"), object("a", 1), object(new, 1)));
        configured(&format!("of_{name}"), "zone", &[&format!("x_y.{name}.zone")])
    });
    let mut plan = planned(&entries, &readers, &[]);
    plan["resource_drift"] = json!([update("x_y.drifted", object("b", 1), object("a", 1))]);
    let run = Folder::new().check(&plan, &["--target", "x_y.vm"]);
    let unknown = "it has no known cause, and may have been merged earlier and never applied";
    for (name, action, cause) in [
        ("of_vm", "update", "it is downstream of the change to `x_y.vm`"),
        ("tainted", "replacement", "it is tainted"),
        ("of_tainted", "update", "it follows from `x_y.tainted`, which is tainted"),
        ("requested", "replacement", "it is replaced on request"),
        ("drifted", "update", "it undoes drift, a change made outside the engine"),
        ("of_drifted", "update", "it follows from drift, a change made to `x_y.drifted` outside the engine"),
        ("new", "creation", unknown),
        ("old", "deletion", unknown),
    ] {
        let message = finding(&run, "out-of-scope", &format!("x_y.{name}"), "message");
        assert_eq!(message, format!("This {action} is outside the declared scope: {cause}."));
    }
}
