//! The `drift-reverted` rule of `check`.

use serde_json::{Value, json};

use crate::drift::{drifted, three_ways, undoing};
use crate::support::Folder;
use crate::support::{UNKNOWN, create, delete};

fn is_raised(plan: &Value) -> bool {
    Folder::new().check(plan, &[]).findings().contains(&"review drift-reverted a_b.c".to_owned())
}

fn undoes(stored: Value, real: Value, wanted: Value) -> bool {
    is_raised(&three_ways("a_b.c", stored, real, wanted))
}

#[test]
fn undoing_an_edit_is_raised_with_both_values() {
    let plan = undoing("a_b.c", json!({"size": 1}), json!({"size": 2}));
    assert!(is_raised(&plan));
    Folder::new().check(&plan, &[]).says("`size` (`1` → `2`)");
}

#[test]
fn creating_what_was_deleted_outside_is_raised() {
    assert!(is_raised(&drifted(&[delete("a_b.c", json!({}))], &[create("a_b.c", json!({}))])));
}

#[test]
fn an_edit_that_survives_or_may_survive_is_not() {
    assert!(!undoes(json!({"a": 1, "b": 1}), json!({"a": 2, "b": 1}), json!({"a": 2, "b": 2})));
    assert!(!undoes(json!({"a": 1}), json!({"a": 2}), json!({"a": UNKNOWN})));
}

#[test]
fn set_members_are_followed_wherever_they_move() {
    let set = |members: &[&str]| json!({"set": members});
    assert!(!undoes(set(&["b"]), set(&["b", "c"]), set(&["a", "b", "c"])));
    assert!(undoes(set(&["b"]), set(&["b", "c"]), set(&["a", "b"])));
    assert!(undoes(set(&["b", "c"]), set(&["c"]), set(&["a", "b", "c"])));
    assert!(!undoes(set(&["b", "c"]), set(&["c"]), set(&["a", "c"])));
}

#[test]
fn a_filled_in_default_is_noise_but_a_removed_false_is_not() {
    let flag = |flag: Value| json!({"flag": flag});
    assert!(!undoes(flag(Value::Null), flag(json!(false)), flag(Value::Null)));
    assert!(!undoes(flag(Value::Null), flag(json!(0)), flag(json!(5))));
    assert!(undoes(flag(json!(false)), flag(Value::Null), flag(json!(false))));
}

#[test]
fn false_added_inside_a_json_document_is_an_edit() {
    let doc = |text: &str| json!({"doc": text});
    assert!(undoes(doc(r#"{"a":1}"#), doc(r#"{"a":1,"verify":false}"#), doc(r#"{"a":1}"#)));
}
