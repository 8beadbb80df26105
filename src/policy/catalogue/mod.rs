//! What is known about resource types. It is data, one folder per provider under `policies/providers/`.
//!
//! Classes need no parsing, and an entry is parsed when a plan first has one of its types. See `build.rs`.

mod classes;
mod conditions;
pub mod exposure;
mod index;
pub mod losses;
mod rebuilds;
mod recovery;
pub mod renames;
mod table;

use std::sync::OnceLock;

use serde::Deserialize;

pub use classes::Class;
pub(super) use classes::class_of;
pub use conditions::{Conditions, Patterns, wildcard_matches};
pub use rebuilds::{Rebuild, is_routine_rebuild};
pub use recovery::{Recovery, has_recovery_attribute, recovery_facts};
pub use table::{Entry, Table};

use super::TypeAttributes;

/// Attributes that change by themselves.
pub(super) const NOISE: Table<TypeAttributes> = Table::under("noise");

/// The rest of each folder as JSON, under the prefix of its provider's type names.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/providers.rs"));

/// One provider's facts, other than the classes of its types and the entries of the tables.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    same_object: Vec<Vec<String>>,
    pub exposure: exposure::Exposure,
    renames: renames::Renames,
}

fn provider_named(prefix: &str) -> Option<&'static Provider> {
    static PARSED: [OnceLock<Provider>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
    let ((_, text), parsed) = FILES.iter().zip(&PARSED).find(|((name, _), _)| *name == prefix)?;
    #[allow(clippy::expect_used, reason = "the text is part of the binary, and a test parses every file")]
    Some(parsed.get_or_init(|| serde_json::from_str(text).expect("a built-in provider file is valid")))
}

/// The file of the provider that a type belongs to.
pub fn provider_of(type_name: &str) -> Option<&'static Provider> {
    provider_named(type_name.split_once('_')?.0)
}

/// The type's own provider file, then the file of facts that hold for every provider.
pub fn providers_of(type_name: &str) -> impl Iterator<Item = &'static Provider> {
    provider_of(type_name).into_iter().chain(provider_named("common"))
}

/// One name for all the spellings of a type, such as `kubernetes_namespace` and `kubernetes_namespace_v1`.
pub fn kind_of_object(type_name: &str) -> &str {
    let mut spellings = provider_of(type_name).into_iter().flat_map(|provider| &provider.same_object);
    let group = spellings.find(|group| group.iter().any(|name| name == type_name));
    group.and_then(|group| group.first()).map_or(type_name, String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_provider_file_is_compiled_in_and_parses() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/policies/providers")).unwrap();
        for path in folder.map(|entry| entry.unwrap().path()) {
            let prefix = path.file_stem().unwrap().to_str().unwrap();
            assert!(provider_named(prefix).is_some(), "{prefix}");
        }
    }
}
