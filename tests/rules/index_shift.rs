//! `index-shift`.

use serde_json::{Value, json};

use crate::support::{Folder, UNKNOWN, create, delete, findings, plan, replace, unchanged};

/// The findings when a counted list goes from `before` to `after`, one letter for each element.
fn shifting(address: &str, before: &str, after: &str) -> Vec<String> {
    let element = |list: &str, index| list.chars().nth(index).map(|name| json!({"name": name, "size": 1}));
    let entry = |index: usize| -> Option<Value> {
        let address = address.replace('#', &index.to_string());
        Some(match (element(before, index), element(after, index)) {
            (Some(old), Some(new)) if old == new => unchanged(&address, old),
            (Some(old), Some(new)) => replace(&address, old, new),
            (Some(old), None) => delete(&address, old),
            (None, new) => create(&address, new?),
        })
    };
    findings(&(0..).map_while(entry).collect::<Vec<_>>())
}

#[test]
fn an_edit_before_the_end_is_raised_on_the_first_instance_it_reaches() {
    for after in ["acd", "axbcd", "acbd"] {
        assert_eq!(shifting("null_resource.x[#]", "abcd", after), ["review index-shift null_resource.x[1]"], "{after}");
    }
    assert_eq!(shifting("null_resource.x[#]", "ab", "axb"), ["review index-shift null_resource.x[1]"]);
    assert_eq!(shifting("null_resource.x[#]", "abc", "bcx"), ["review index-shift null_resource.x[0]"]);
    assert_eq!(
        shifting("module.m[#].null_resource.x", "abc", "bc"),
        ["review index-shift module.m[0].null_resource.x"]
    );
}

#[test]
fn other_edits_shift_nothing() {
    for (before, after) in
        [("abcd", "abc"), ("abc", "abcd"), ("abc", "axc"), ("abc", "xyz"), ("ab", "bx"), ("aaa", "bb")]
    {
        assert_eq!(shifting("null_resource.x[#]", before, after), [""; 0], "{before} to {after}");
    }
    assert_eq!(shifting(r##"null_resource.x["#"]"##, "abc", "ac"), [""; 0]);
}

#[test]
fn all_else_that_changes_must_come_from_the_neighbour_or_be_cosmetic() {
    let element = |name, size, tags| json!({"id": name, "label": name, "name": name, "size": size, "tags": tags});
    let review = |size, tags| {
        let mut taken_over = element("b", size, tags);
        taken_over["id"] = json!(UNKNOWN);
        let entries =
            [replace("a_b.x[0]", element("a", 1, "old"), taken_over), delete("a_b.x[1]", element("b", 2, "old"))];
        Folder::new().check(&plan(&entries), &[])
    };
    let said = r#"takes `name` (`\"a\"` → `\"b\"`) from `a_b.x[1]`. That changes 2 instances and destroys 2."#;
    review(2, "old").says(said);
    review(2, "new").says(said);
    review(3, "old").never_says("index-shift");
}
