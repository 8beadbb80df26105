//! The catalogue names only types and attributes that exist, and gives every type a class.
//!
//! `docs/catalogue.md` says how to run the check against the providers' own lists of types.

mod classes;
mod destroy_costs;
mod entry;
mod facts;
mod mistakes;
mod schema;
mod wrappers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use schema::Schema;
use toml::{Table, Value};

/// The folder of facts that hold for every provider.
const COMMON: &str = "common";

fn policies() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("policies")
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    entries.map(|entry| entry.unwrap().path())
}

fn read_toml(file: &Path) -> Table {
    fs::read_to_string(file).unwrap().parse().unwrap()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().to_owned()
}

/// The files of each provider's folder as one table, under the prefix of its types.
fn catalogue() -> BTreeMap<String, Table> {
    let mut catalogue = BTreeMap::<String, Table>::new();
    for folder in entries_of(&policies().join("providers")) {
        for file in entries_of(&folder) {
            merge(catalogue.entry(stem(&folder)).or_default(), read_toml(&file));
        }
    }
    catalogue
}

fn merge(whole: &mut Table, part: Table) {
    for (key, value) in part {
        match (whole.get_mut(&key), value) {
            (Some(Value::Table(earlier)), Value::Table(later)) => merge(earlier, later),
            (Some(Value::Array(earlier)), Value::Array(later)) => earlier.extend(later),
            (_, value) => drop(whole.insert(key, value)),
        }
    }
}

/// Every string in a value, however deep its lists and tables go.
fn texts(value: Option<&Value>) -> Vec<&str> {
    match value {
        Some(Value::String(text)) => vec![text],
        Some(Value::Array(items)) => items.iter().flat_map(|item| texts(Some(item))).collect(),
        Some(Value::Table(table)) => table.values().flat_map(|item| texts(Some(item))).collect(),
        _ => Vec::new(),
    }
}

/// All that is wrong with a catalogue, given the lists of some providers.
fn problems(catalogue: &BTreeMap<String, Table>, wrappers: &Table, mut schema: Schema) -> Vec<String> {
    let mut problems = Vec::new();
    for provider in schema.providers().filter(|provider| !catalogue.contains_key(*provider)) {
        problems.push(format!("{provider}: the catalogue has no folder for it"));
    }
    for (provider, folder) in catalogue {
        let found = classes::check(provider, folder, &mut schema);
        problems.extend(found.iter().map(|problem| format!("{provider}: {problem}")));
    }
    for (provider, folder) in catalogue {
        if provider == COMMON || schema.lists(provider) {
            let found = facts::check(provider, folder, &schema);
            problems.extend(found.iter().map(|problem| format!("{provider}: {problem}")));
        }
    }
    problems.extend(wrappers::check(wrappers, &schema).iter().map(|problem| format!("wrappers: {problem}")));
    problems
}

fn assert_none(problems: &[String]) {
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), problems.join("\n"));
}

#[test]
fn each_folder_classifies_only_its_own_types() {
    let mut catalogue = catalogue();
    catalogue.remove(COMMON);
    assert_none(&problems(&catalogue, &Table::new(), Schema::default()));
}

#[test]
fn the_manual_names_every_provider() {
    let manual = fs::read_to_string(policies().join("../docs/catalogue.md")).unwrap();
    let words: Vec<_> = manual.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    for provider in catalogue().keys() {
        assert!(words.contains(&provider.as_str()), "docs/catalogue.md does not name {provider}");
    }
}

#[test]
#[ignore = "needs the providers' lists of types"]
fn the_catalogue_agrees_with_the_provider_schemas() {
    let folder = env::var_os("PLANGATE_PROVIDER_TYPES").unwrap_or_else(|| panic!("set PLANGATE_PROVIDER_TYPES"));
    let mut schema = Schema::default();
    for list in entries_of(Path::new(&folder)) {
        schema.add_list(&stem(&list), &fs::read_to_string(list).unwrap());
    }
    assert!(schema.providers().next().is_some(), "{} holds no list", folder.display());
    assert_none(&problems(&catalogue(), &read_toml(&policies().join("wrappers.toml")), schema));
}
