//! Which instance of a resource or a module a change follows from, with only the plan at hand.

use serde_json::{Value, json};

use crate::rules::analysis::causes::references::{
    because, configured, forced, planned, reading, resized, root_of, scope_of,
};
use crate::support::{Folder, UNKNOWN, delete, entry, unchanged, update};

#[test]
fn a_written_key_picks_its_instance() {
    for (keys, reader) in [(["0", "1"], "x_y.b[0]"), ([r#""j""#, r#""k""#], r#"x_y.b["j"]"#)] {
        let reference = format!("x_y.a[{}].id", keys[1]);
        let entries = |module: &str| {
            let [first, second] = keys.map(|key| resized(&format!("{module}x_y.a[{key}]")));
            [first, second, reading(reader, "old")]
        };
        let direct = planned(&entries(""), &[configured("b", "on", &[&reference])], &[]);
        assert_eq!(root_of(&direct, reader), format!("x_y.a[{}]", keys[1]));

        let reader = "x_y.b";
        let [first, second, _] = entries("module.m[0].");
        let entries = [first, second, reading(reader, "old")];
        let mut through_output = planned(&entries, &[configured("b", "on", &["module.m"])], &[]);
        let module = json!({"outputs": {"id": {"expression": {"references": [reference]}}}});
        through_output["configuration"]["root_module"]["module_calls"] = json!({"m": {"module": module}});
        assert_eq!(root_of(&through_output, reader), format!("module.m[0].x_y.a[{}]", keys[1]));
    }
}

#[test]
fn an_unchanged_or_deposed_instance_is_no_cause() {
    let whole = [configured("b", "on", &["x_y.a"])];
    let entries = [resized("x_y.a[0]"), unchanged("x_y.a[1]", json!({})), reading("x_y.b[1]", "old")];
    assert_eq!(root_of(&planned(&entries, &whole, &[]), "x_y.b[1]"), "x_y.a[0]");

    let mut deposed = delete("x_y.a", json!({}));
    deposed["deposed"] = json!("00000001");
    let entries = [deposed, forced("x_y.b", "on", json!(1), json!(2))];
    assert_eq!(root_of(&planned(&entries, &whole, &[]), "x_y.b"), "x_y.b");
}

#[test]
fn a_deposed_object_does_not_follow_its_blocks_count() {
    let counted = json!({"type": "x_y", "name": "b", "count_expression": {"references": ["x_y.a.size"]}});
    let scope = |gone| scope_of(&planned(&[resized("x_y.a"), gone], std::slice::from_ref(&counted), &[]), "x_y.b[0]");
    let mut gone = delete("x_y.b[0]", json!({}));
    assert_eq!(scope(gone.clone()), "downstream");
    gone["deposed"] = json!("00000001");
    assert_eq!(scope(gone), "unexplained");
}

#[test]
fn one_member_of_a_list_is_read_apart_from_the_others() {
    let entries = [
        update("x_y.a", json!({"zones": ["a", "b"]}), json!({"zones": ["a", "c"]})),
        update("x_y.b", json!({"on": 1}), json!({"on": 2})),
    ];
    let scope = |reference| scope_of(&planned(&entries, &[configured("b", "on", &[reference])], &[]), "x_y.b");
    assert_eq!([scope("x_y.a.zones[0]"), scope("x_y.a.zones[1]")], ["unexplained", "downstream"]);
}

#[test]
fn a_recorded_dependency_stays_in_the_readers_module_instance() {
    let reader = r#"module.m["y"].x_y.b"#;
    let [other, own] = ["x", "y"].map(|key| format!(r#"module.m["{key}"].module.n.x_y.a"#));
    let entries = [resized("module.k.x_y.a"), resized(&other), resized(&own), reading(reader, "old")];
    let root = |dependency| root_of(&planned(&entries, &[], &[(reader, &[dependency])]), reader);
    assert_eq!(root("module.m.module.n.x_y.a"), own);
    assert_eq!(root("module.k.x_y.a"), "module.k.x_y.a");
}

fn late_read(address: &str, after: Value) -> Value {
    entry(address, &["read"], Value::Null, after)
}

#[test]
fn a_read_that_waits_for_a_module_names_a_change_inside_it() {
    let entries = [
        resized("module.l.x_y.a"),
        late_read("module.m.data.x_y.a", json!({})),
        unchanged("module.m.x_y.a", json!({})),
        resized("module.m.x_y.b"),
        resized("module.n.x_y.a"),
        because(late_read("data.x_y.d", json!({"id": UNKNOWN})), "read_because_dependency_pending"),
        reading("x_y.b", "old"),
    ];
    let data = json!({"mode": "data", "type": "x_y", "name": "d", "depends_on": ["module.m"]});
    Folder::new()
        .check(&planned(&entries, &[data, configured("b", "on", &["data.x_y.d.id"])], &[]), &[])
        .says("`data.x_y.d` is read only during the apply, after the change to `module.m.x_y.b` → `x_y.b` on");
}

#[test]
fn a_read_with_an_unknown_argument_follows_that_argument() {
    let root = |after: Value, argument: &str| {
        let mut data = configured("d", argument, &["x_y.a.id"]);
        data["mode"] = json!("data");
        let entries = [resized("x_y.a"), late_read("data.x_y.d", after), reading("x_y.b", "old")];
        let resources = [data, configured("b", "on", &["data.x_y.d.id"])];
        root_of(&planned(&entries, &resources, &[("data.x_y.d", &["x_y.a"])]), "x_y.b")
    };
    assert_eq!(root(json!({"id": UNKNOWN, "name": UNKNOWN}), "name"), "x_y.a");
    assert_eq!(root(json!({"id": UNKNOWN, "name": "n", "filter": [{"value": UNKNOWN}]}), "name"), "x_y.a");
    assert_eq!(root(json!({"id": UNKNOWN, "name": "n"}), "name"), "data.x_y.d");
}

#[test]
fn a_recorded_dependency_is_found_in_any_instance_of_a_nested_module() {
    let (reader, cause) = ("module.m.x_y.b", "module.m.module.n[0].x_y.a");
    let mut entries = ["a", "b", "c", "d", "e", "z"].map(|call| resized(&format!("module.{call}.x_y.a"))).to_vec();
    entries.extend([resized(cause), reading(reader, "old")]);
    assert_eq!(root_of(&planned(&entries, &[], &[(reader, &["module.m.module.n.x_y.a"])]), reader), cause);
}
