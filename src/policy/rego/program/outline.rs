//! What all the modules define, and which parts of `input` and `data` they read.

use std::collections::{BTreeMap, BTreeSet};

use regorus::unstable::Rule;

use super::errors::RegoLine;
use super::syntax::{self, Parsed, Path, spelled};

#[derive(Default)]
pub struct Outline {
    /// Functions are among them, each with the number of its parameters.
    rules: BTreeMap<Path, Option<usize>>,
    /// The functions that are defined in several files.
    spread: BTreeMap<Path, Spread>,
}

struct Spread {
    package: Path,
    /// The first definition in each file.
    places: Vec<RegoLine>,
}

impl Outline {
    pub fn of(modules: &[Parsed<'_>]) -> Self {
        let mut outline = Self::default();
        for module in modules {
            for rule in &module.tree.policy {
                let path = module.path_to(&syntax::head_of(rule).path);
                let arity = syntax::parameters(rule).map(<[_]>::len);
                if arity > Some(0) && matches!(**rule, Rule::Spec { .. }) {
                    let new = || Spread { package: module.package.clone(), places: Vec::new() };
                    outline.spread.entry(path.clone()).or_insert_with(new).places.push(module.place(rule.span().line));
                }
                outline.rules.insert(path, arity);
            }
        }
        outline.spread.retain(|_, function| {
            function.places.dedup_by(|next, kept| next.file == kept.file);
            function.places.len() > 1
        });
        outline
    }

    /// regorus evaluates all of a function as if it stood in the first of its files. So each file's part gets a name
    /// of its own, and [`Self::joining_modules`] calls them all. `None` for any other rule.
    pub fn name_in_file(&self, module: &Parsed<'_>, head: &[String]) -> Option<String> {
        let places = &self.spread.get(&module.path_to(head))?.places;
        let number = places.iter().position(|place| place.file == module.file.name())?;
        Some(part_name(head.first()?, number))
    }

    /// Each has one function, on the line of its first definition.
    pub fn joining_modules(&self) -> impl Iterator<Item = (&RegoLine, String)> {
        self.spread.iter().filter_map(|(path, Spread { package, places })| {
            let head = path.get(package.len()..)?;
            let parameters: Vec<_> = (0..self.arity(path)?).map(|number| format!("plangate_{number}")).collect();
            let parameters = parameters.join(", ");
            let first = places.first()?;
            let line_breaks = "\n".repeat(first.line?.max(2) - 1);
            let mut text = format!("package {}{line_breaks}", spelled(package.get(1..)?));
            for number in 0..places.len() {
                let part = spelled(&[&[part_name(head.first()?, number)][..], &head[1..]].concat());
                let result = "plangate_result";
                text +=
                    &format!("{}({parameters}) := {result} if {{ {result} := {part}({parameters}) }} ", spelled(head));
            }
            Some((first, text))
        })
    }

    /// `None` if there is no such function.
    pub fn arity(&self, path: &[String]) -> Option<usize> {
        *self.rules.get(path)?
    }

    /// Whether the path leads into a rule, or to a package that has some.
    pub fn defines(&self, path: &[String]) -> bool {
        let is_in_rule = (1..=path.len()).any(|length| self.rules.contains_key(&path[..length]));
        let next_rule = self.rules.range(path.to_vec()..).next();
        is_in_rule || path.len() > 1 && next_rule.is_some_and(|(rule, _)| rule.starts_with(path))
    }
}

fn part_name(function: &str, number: usize) -> String {
    format!("{function}__part{number}")
}

/// The members of a document that some rule may read.
#[derive(Debug, Default)]
pub struct Wanted {
    names: BTreeSet<String>,
    is_whole: bool,
}

impl Wanted {
    /// `None` stands for a reference that names no member, and so may reach any.
    pub fn add(&mut self, name: Option<&String>) {
        self.is_whole |= name.is_none();
        self.names.extend(name.cloned());
    }

    pub fn includes(&self, name: &str) -> bool {
        self.is_whole || self.names.contains(name)
    }

    pub fn is_empty(&self) -> bool {
        !self.is_whole && self.names.is_empty()
    }
}
