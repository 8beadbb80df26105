//! The check finds each kind of mistake, shown on a provider of two types.

use std::collections::BTreeMap;

use toml::Table;

use crate::policy::catalogue::schema::Schema;
use crate::policy::catalogue::{problems, wrappers};

const LIST: &str = "acme_db\tname:r etag:c public:oc policy:o backup:b backup.days:o\nacme_user\tdb:r";
const CLASSES: &str = "harmless = ['acme_user']\nstateful.rows = ['acme_db']\n";

fn schema() -> Schema {
    let mut schema = Schema::default();
    schema.add_list("acme", LIST);
    schema
}

fn problems_of(folder: &str) -> Vec<String> {
    problems(&BTreeMap::from([("acme".to_owned(), folder.parse().unwrap())]), &Table::new(), schema())
}

#[track_caller]
fn assert_finds(folder: &str, expected: &str) {
    let found = problems_of(folder);
    assert!(found.len() == 1 && found[0].ends_with(expected), "{folder}\n{found:#?}");
}

#[test]
fn a_type_must_exist_and_have_a_class() {
    assert_finds("harmless = ['acme_user']", "acme_db has no class");
    assert_finds("harmless = ['acme_*', 'other_db']", "other_db belongs to another provider");
    assert_finds("harmless = ['acme_*', 'acme_bd']", "is neither retired nor newer");
    assert_finds("harmless = ['acme_*']\nretired = ['acme_db']", "acme_db is called retired, but the provider has it");
    assert_finds(&format!("{CLASSES}newer = ['acme_queue']"), "acme_queue has no class");
}

#[test]
fn an_entry_must_name_what_exists() {
    for (entry, expected) in [
        ("recovery = [{ types = ['acme_bd'] }]", "acme_bd matches no type"),
        ("recovery = [{ when = { 'backup.weeks' = 1 } }]", "backup.weeks is no attribute of acme_db, acme_user"),
        ("losses.data = [{ types = ['acme_db', 'acme_user'], paths = ['name'] }]", "acme_user has none of name"),
        ("losses.inline = [{ separate = [{ type = 'acme_user', by = 'name' }] }]", "name is no attribute of acme_user"),
        ("losses.data = [{ types = ['acme_user'], was = 'name' }]", "acme_user has no attribute that names a parent"),
        ("exposure.public = [{ types = ['acme_d*'], within = 'backup', path = 'name' }]", "is no attribute of acme_db"),
        ("exposure.public = [{ path = 'public' }]", "acme_db.public is computed, but its entry does not say so"),
        ("noise = [{ attributes = ['backup.*'] }]", "acme_db.backup.days can be set by a person"),
        ("renames.in_place = ['acme_bd']", "acme_bd matches no type"),
        ("renames.successors = [{ becomes = 'acme_user', same.name = 'name' }]", "name is no attribute of acme_user"),
        ("losses.data = [{ novel = 'name' }]", "does not say what `novel` names"),
    ] {
        assert_finds(&format!("{CLASSES}{entry}"), expected);
    }
}

#[test]
fn a_wrapper_must_translate_into_what_exists() {
    let table = "[api.types]\n\
                 a.is = 'acme_bd'\n\
                 b = { is = 'acme_db', copies = { size = 'x', public = 'y' }, names = { x = 'weeks', y = 'days' } }";
    assert_eq!(
        wrappers::check(&table.parse().unwrap(), &schema()),
        ["a: acme_bd matches no type", "b: size is no attribute of acme_db", "b: weeks is no attribute of acme_db"]
    );
}

#[test]
fn paths_into_json_and_declared_older_attributes_are_accepted() {
    let entries = "retired = ['acme_db.size']\n\
                   noise = [{ attributes = ['etag'] }]\n\
                   losses.data = [{ types = ['acme_db'], paths = ['policy.rules.age', 'size', 'backup.days'] }]";
    assert_eq!(problems_of(&format!("{CLASSES}{entries}")), [""; 0]);
}
