//! The types and attributes that the providers really have.

use std::collections::{BTreeMap, BTreeSet};

/// The lists go this many levels into a type.
pub const DEPTH: usize = 3;

#[derive(Default)]
pub struct Schema {
    providers: BTreeSet<String>,
    types: BTreeMap<String, Type>,
}

pub struct Type {
    pub name: String,
    /// Each dotted path with its flags. It is empty when only the name of the type is known.
    attributes: BTreeMap<String, String>,
}

impl Schema {
    /// Each line is a type, a tab, and its attributes as `PATH:FLAGS` between spaces.
    pub fn add_list(&mut self, provider: &str, list: &str) {
        self.providers.insert(provider.to_owned());
        for line in list.lines() {
            let mut words = line.split_whitespace();
            let listed = self.add_type(words.next().unwrap());
            for (path, flags) in words.map(|word| word.rsplit_once(':').unwrap()) {
                listed.add_attribute(path, flags);
            }
        }
    }

    pub fn add_type(&mut self, name: &str) -> &mut Type {
        self.types.entry(name.to_owned()).or_insert_with(|| Type { name: name.to_owned(), attributes: BTreeMap::new() })
    }

    pub fn providers(&self) -> impl Iterator<Item = &str> {
        self.providers.iter().map(String::as_str)
    }

    pub fn lists(&self, provider: &str) -> bool {
        self.providers.contains(provider)
    }

    pub fn lists_provider_of(&self, type_name: &str) -> bool {
        self.lists(type_name.split('_').next().unwrap())
    }

    pub fn matching(&self, pattern: &str) -> Vec<&Type> {
        let Some((start, _)) = pattern.split_once('*') else { return self.types.get(pattern).into_iter().collect() };
        let candidates = self.types.range(start.to_owned()..).take_while(|(name, _)| name.starts_with(start));
        candidates.filter(|(name, _)| matches(pattern, name)).map(|(_, listed)| listed).collect()
    }
}

impl Type {
    pub fn add_attribute(&mut self, path: &str, flags: &str) {
        self.attributes.insert(path.to_owned(), flags.to_owned());
    }

    pub fn lists_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    /// Whether the path may exist. A list says nothing about the inside of a map, or of a string that holds JSON.
    pub fn has(&self, path: &str) -> bool {
        let before_key = path.split('[').next().unwrap();
        let steps: Vec<_> = before_key.split('.').filter(|step| !step.is_empty()).take(DEPTH).collect();
        if steps.is_empty() || !self.lists_attributes() || !self.matching(&steps.join(".")).is_empty() {
            return true;
        }
        (1..steps.len()).any(|depth| self.is_opaque(&steps[..depth].join(".")))
    }

    fn is_opaque(&self, path: &str) -> bool {
        let is_plain = self.attributes.get(path).is_some_and(|flags| !flags.contains('b'));
        is_plain && self.matching(&format!("{path}.*")).is_empty()
    }

    /// The paths and flags of the attributes that a pattern matches. A wildcard stays within one step.
    pub fn matching(&self, pattern: &str) -> Vec<(&str, &str)> {
        let start = pattern.split('*').next().unwrap();
        let candidates = self.attributes.range(start.to_owned()..).take_while(|(path, _)| path.starts_with(start));
        let is_as_deep = |path: &str| path.matches('.').count() == pattern.matches('.').count();
        let found = candidates.filter(|(path, _)| is_as_deep(path) && matches(pattern, path));
        found.map(|(path, flags)| (path.as_str(), flags.as_str())).collect()
    }
}

pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|tail| (0..=tail.len()).any(|skipped| matches(rest, &tail[skipped..])))
}
