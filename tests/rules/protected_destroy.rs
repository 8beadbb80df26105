//! `protected-destroy`.

use serde_json::{Value, json};

use crate::support::samples::with;
use crate::support::{Folder, delete, entry, plan, replace, update};

#[test]
fn protection_follows_the_previous_address() {
    let folder = Folder::new();
    folder.write("plangate.toml", r#"protect = ["module.core"]"#);
    let entries = [
        delete(r#"module.core["x"].random_id.gone"#, json!({})),
        entry("module.core.a_b.forgotten", &["forget"], json!({}), Value::Null),
        with(
            replace("local_file.moved_out", json!({}), json!({})),
            json!({"previous_address": "module.core.local_file.inside"}),
        ),
        update("module.core.a_d.edited", json!({"x": 1}), json!({"x": 2})),
        delete("module.core2.random_id.neighbour", json!({})),
    ];
    let expected = [
        "block protected-destroy local_file.moved_out",
        "block protected-destroy module.core.a_b.forgotten",
        r#"block protected-destroy module.core["x"].random_id.gone"#,
        "review forget module.core.a_b.forgotten",
    ];
    let run = folder
        .check(&plan(&entries), &[])
        .says("its previous address `module.core.local_file.inside`")
        .says("protects it with");
    assert_eq!(run.says("Forgotten.").findings(), expected);
}
