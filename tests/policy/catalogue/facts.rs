//! Checks the entries of one provider's folder: all that is not a plain list of types.

use toml::{Table, Value};

use crate::policy::catalogue::classes::{CLASSES, UNLISTED};
use crate::policy::catalogue::entry::{Entry, Names, named_under};
use crate::policy::catalogue::schema::{DEPTH, Schema, Type, matches};
use crate::policy::catalogue::{COMMON, texts};

/// A few types declare these optional, but only the server ever assigns them.
const SERVER_ASSIGNED: [&str; 4] = [
    "google_*.etag",
    "google_*.update_time",
    "kubernetes_*.metadata.generation",
    "kubernetes_*.metadata.resource_version",
];

pub fn check(provider: &str, folder: &Table, schema: &Schema) -> Vec<String> {
    let types = schema.matching(&if provider == COMMON { "*".to_owned() } else { format!("{provider}_*") });
    let mut checker = Checker { schema, folder, problems: Vec::new() };
    for (section, entries) in sections(folder) {
        let whole = Entry { section: &section, table: folder, types: types.clone(), blocks: vec![""] };
        if section == "renames.in_place" {
            checker.check_types(&whole, entries);
        }
        // The lists have no data sources.
        for table in tables(entries).into_iter().filter(|table| !table.contains_key("data_sources")) {
            let entry = whole.inner(table, schema);
            checker.check_names(&whole, &entry);
            checker.check_every_type_is_served(&entry);
            checker.check_successor(&entry);
            checker.check_flags(&entry);
        }
    }
    checker.problems
}

/// Each list of entries, under a name such as `noise` or `losses.data`.
fn sections(folder: &Table) -> Vec<(String, &Value)> {
    let mut sections = Vec::new();
    for (name, value) in folder.iter().filter(|(name, _)| !is_list_of_types(name)) {
        match value {
            Value::Table(group) => {
                let lists = group.iter().filter(|(_, value)| value.is_array());
                sections.extend(lists.map(|(inner, entries)| (format!("{name}.{inner}"), entries)));
            }
            entries => sections.push((name.clone(), entries)),
        }
    }
    sections
}

fn is_list_of_types(section: &str) -> bool {
    CLASSES.contains(&section) || UNLISTED.contains(&section) || section == "same_object"
}

fn tables(value: &Value) -> Vec<&Table> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_table).collect(),
        other => other.as_table().into_iter().collect(),
    }
}

struct Checker<'a> {
    schema: &'a Schema,
    folder: &'a Table,
    problems: Vec<String>,
}

impl Checker<'_> {
    fn report(&mut self, entry: &Entry<'_>, problem: &str) {
        self.problems.push(format!("{}: {problem}", entry.section));
    }

    /// Every type exists, and every path exists in one of the entry's types.
    fn check_names(&mut self, outer: &Entry<'_>, entry: &Entry<'_>) {
        for (key, value) in entry.table {
            match named_under(key, value) {
                None => self.report(entry, &format!("tests/policy/catalogue/entry.rs does not say what `{key}` names")),
                Some(Names::Nothing) => {}
                Some(Names::Types) if key.starts_with("type") => self.check_types(outer, value),
                Some(Names::Types) => self.check_types(entry, value),
                Some(Names::Owners) => {
                    self.check_types(entry, value);
                    self.check_paths(entry, Names::Paths, &entry.paths(key));
                }
                Some(Names::Part) => {
                    let paths = entry.paths(key);
                    self.check_paths(entry, Names::Paths, &paths[..1]);
                    self.check_parents(entry, &paths[1..]);
                }
                Some(Names::Entries) => {
                    for table in tables(value) {
                        self.check_names(entry, &entry.inner(table, self.schema));
                    }
                }
                // The empty path asks nothing of the parent.
                Some(Names::ParentPaths) if value.as_str() == Some("") => {}
                Some(Names::ParentPaths) => self.check_parents(entry, &entry.paths(key)),
                Some(names) => self.check_paths(entry, names, &entry.paths(key)),
            }
        }
        if entry.section == "losses.authority" && entry.table.contains_key("says") {
            self.check_parents(entry, &[]);
        }
    }

    fn check_types(&mut self, entry: &Entry<'_>, patterns: &Value) {
        for pattern in texts(Some(patterns)) {
            let can_be_checked = self.schema.lists_provider_of(pattern) || pattern.starts_with(['{', '*']);
            if can_be_checked && entry.types_like(pattern, self.schema).is_empty() {
                self.report(entry, &format!("{pattern} matches no type"));
            }
        }
    }

    fn check_paths(&mut self, entry: &Entry<'_>, names: Names, paths: &[&str]) {
        for path in paths {
            if !entry.types.is_empty() && !entry.types.iter().any(|listed| entry.is_in(listed, names, path)) {
                self.report(entry, &format!("{path} is no attribute of {}", entry.label()));
            }
        }
    }

    /// Where a type `becomes` another, `same` gives each attribute its name in that one.
    fn check_successor(&mut self, entry: &Entry<'_>) {
        for name in entry.values(&["becomes"]) {
            let successor = Entry { types: self.schema.matching(name), blocks: vec![""], ..*entry };
            self.check_paths(&successor, Names::Paths, &entry.values(&["same"]));
        }
    }

    /// An entry that looks at its parent has to be able to find it, and the paths in it.
    fn check_parents(&mut self, entry: &Entry<'_>, paths: &[&str]) {
        let parents = self.folder.get("losses").and_then(|losses| losses.get("parent")).map(tables).unwrap_or_default();
        for listed in &entry.types {
            let is_about_it = |parent: &&&Table| texts(parent.get("types")).iter().any(|of| matches(of, &listed.name));
            let is_named = |parent: &&&Table| texts(parent.get("by")).iter().any(|path| listed.has(path));
            let Some(parent) = parents.iter().find(is_about_it).filter(is_named) else {
                self.report(entry, &format!("{} has no attribute that names a parent", listed.name));
                continue;
            };
            let patterns = texts(parent.get("of"));
            let types: Vec<_> = patterns.iter().flat_map(|pattern| entry.types_like(pattern, self.schema)).collect();
            for path in paths.iter().filter(|path| !types.iter().any(|parent| parent.has(path))) {
                self.report(entry, &format!("{path} is no attribute of the parent of {}", listed.name));
            }
        }
    }

    /// A type that an entry names outright has the attribute that the entry is about.
    fn check_every_type_is_served(&mut self, entry: &Entry<'_>) {
        let written = entry.values(&["types"]);
        let named: Vec<&&Type> = entry.types.iter().filter(|listed| written.contains(&&*listed.name)).collect();
        for key in ["path", "paths", "by", "sources", "source_range", "attribute"] {
            let paths = entry.paths(key);
            for listed in named.iter().filter(|_| !paths.is_empty()) {
                if !paths.iter().any(|path| entry.is_in(listed, Names::InnerPaths, path)) {
                    self.report(entry, &format!("{} has none of {}", listed.name, paths.join(", ")));
                }
            }
        }
    }

    fn check_flags(&mut self, entry: &Entry<'_>) {
        match entry.section {
            "noise" => self.check_nobody_sets(entry),
            "exposure.watched" | "exposure.tags" => {}
            section if section.starts_with("exposure.") => self.check_computed_is_declared(entry),
            _ => {}
        }
    }

    /// A change to what a person can set is drift, never noise.
    fn check_nobody_sets(&mut self, entry: &Entry<'_>) {
        for pattern in entry.paths("attributes").iter().filter(|path| path.split('.').count() <= DEPTH) {
            for listed in &entry.types {
                for (path, flags) in listed.matching(pattern) {
                    let attribute = format!("{}.{path}", listed.name);
                    if flags.contains(['r', 'o']) && !SERVER_ASSIGNED.iter().any(|known| matches(known, &attribute)) {
                        self.report(entry, &format!("{attribute} can be set by a person"));
                    }
                }
            }
        }
    }

    /// Otherwise the rules would take an unknown value for one that somebody set.
    fn check_computed_is_declared(&mut self, entry: &Entry<'_>) {
        if entry.table.contains_key("computed") {
            return;
        }
        let judged = entry.values(&["path", "paths", "sources", "source_range"]);
        for path in judged.iter().flat_map(|path| entry.spellings(Names::InnerPaths, path)) {
            for listed in &entry.types {
                if listed.matching(&path).iter().any(|(_, flags)| flags.contains('c')) {
                    self.report(entry, &format!("{}.{path} is computed, but its entry does not say so", listed.name));
                }
            }
        }
    }
}
