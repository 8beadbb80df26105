//! Imports go one way, as ARCHITECTURE.md says.

use crate::support::repository;

/// A module may use those that come before it.
const ORDER: &str = "os address value lang config source formats plan engine policy rules review drift receipt approval \
                     render forge external input library cli";

#[test]
fn each_module_uses_only_those_above_it() {
    let rank = |name: &str| ORDER.split(' ').position(|module| module == name);
    let source = repository("src");
    for file in
        walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        let inside = file.path().strip_prefix(&source).unwrap().with_extension("");
        let module = inside.iter().next().unwrap().to_str().unwrap();
        if ["lib", "main", "fuzzing"].contains(&module) {
            continue;
        }
        let own = rank(module).unwrap_or_else(|| panic!("`{module}` has no place in the order"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        for path in text.split("crate::").skip(1) {
            let grouped = path.strip_prefix('{').and_then(|group| group.split('}').next());
            for used in grouped.map_or(vec![path], |group| group.split(',').collect()) {
                let name = used.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap();
                assert!(rank(name).is_none_or(|other| other <= own), "{} uses `{name}`", file.path().display());
            }
        }
    }
}
