//! `import-replaced`.

use serde_json::json;

use crate::support::{Folder, plan, replace};

#[test]
fn an_import_that_is_also_replaced_says_so() {
    let imported = |mut entry: serde_json::Value| {
        entry["change"]["importing"] = json!({"id": "41"});
        Folder::new().check(&plan(&[entry]), &[])
    };
    let (before, after) = (json!({"id": "41", "name": "a"}), json!({"name": "b"}));
    for (address, finding) in [
        ("terraform_data.it", "review import-replaced"),
        ("acme_thing.it", "review unclassified-destroy"),
        ("aws_db_instance.it", "block stateful-replace"),
    ] {
        let run = imported(replace(address, before.clone(), after.clone())).says("Imported and then replaced");
        assert_eq!(run.findings(), [format!("{finding} {address}")]);
    }
    let adopted = crate::support::unchanged("terraform_data.it", before);
    assert_eq!(imported(adopted).findings(), [""; 0]);
}
