//! Reads policy files and all that they extend, and merges them in order.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::classes::Correction;
use super::document::Document;
use super::error::{Mistake, PolicyError, suggestion};
use super::file::{PolicyFile, RuleSetting};
use super::rego::{Files, Rego};
use super::rule_id::is_later_rule;
use super::{Level, Policy, RuleId, Waivers, validate};
use crate::address::PatternSet;
use crate::config::normalize;

const PRESETS: [(&str, &str); 2] =
    [("default", include_str!("../../policies/default.toml")), ("strict", include_str!("../../policies/strict.toml"))];

const DEEPEST_EXTENDS: usize = 32;

/// Gives the text of a policy file, from the disk or from a git commit.
pub type ReadFile<'r> = &'r dyn Fn(&Path) -> io::Result<String>;

/// The default policy with `paths` laid over it in order. A path may also be the name of a preset.
///
/// Its Rego is read by [`Policy::with_rego`].
pub fn load(paths: &[PathBuf], read: ReadFile<'_>) -> Result<Policy, PolicyError> {
    merged(read_documents(paths, read)?)
}

/// Policies that were written apart and must both hold. Lists append, and each rule gets the stricter level.
///
/// One that extends the other has said how they combine, and is all that counts.
pub fn load_both(first: &Path, second: &Path, read: ReadFile<'_>) -> Result<Policy, PolicyError> {
    let alone = |path: &Path| load(&[path.to_owned()], read);
    let (one, other) = (alone(first)?, alone(second)?);
    let includes = |policy: &Policy, base: &Policy| base.files.iter().all(|file| policy.files.contains(file));
    if includes(&one, &other) || one.digest == other.digest && one.rego_entries == other.rego_entries {
        return Ok(one);
    }
    if includes(&other, &one) {
        return Ok(other);
    }
    let mut documents = read_documents(&[first.to_owned()], read)?;
    let mut more = read_documents(&[second.to_owned()], read)?;
    more.retain(|document| !one.files.contains(&document.name));
    documents.extend(more);
    let mut both = merged(documents)?;
    both.levels = one.levels;
    for (rule, level) in other.levels {
        both.levels.entry(rule).and_modify(|known| *known = level.max(*known)).or_insert(level);
    }
    both.lowered_blocks = one.lowered_blocks;
    both.lowered_blocks.retain(|rule| other.lowered_blocks.contains(rule));
    Ok(both)
}

impl Policy {
    /// Reads and compiles the Rego that its entries name.
    pub(crate) fn with_rego(mut self, files: &dyn Files) -> Result<Self, PolicyError> {
        if !self.rego_entries.is_empty() {
            let rego =
                Rego::load(&self.rego_entries, files).map_err(|mistakes| PolicyError::about("the policy", mistakes))?;
            self.digest = hex::encode(Sha256::digest(self.digest + &rego.digest));
            self.rego = Some(rego);
        }
        Ok(self)
    }
}

fn merged(documents: Vec<Document>) -> Result<Policy, PolicyError> {
    merge(documents).map_err(|mistake| PolicyError::about("the policy", vec![mistake]))
}

fn read_documents(paths: &[PathBuf], read: ReadFile<'_>) -> Result<Vec<Document>, PolicyError> {
    let mut loader =
        Loader { read, documents: Vec::new(), seen: HashSet::new(), open: Vec::new(), mistakes: Vec::new() };
    for path in std::iter::once(Path::new("default")).chain(paths.iter().map(PathBuf::as_path)) {
        if let Err(message) = loader.include(path, Path::new("")) {
            loader.mistakes.push(Mistake::new(&path.to_string_lossy(), None, message));
        }
    }
    let Loader { documents, mut mistakes, .. } = loader;
    mistakes.extend(validate::across_files(&documents.iter().collect::<Vec<_>>()));
    if mistakes.is_empty() { Ok(documents) } else { Err(PolicyError::about("the policy", mistakes)) }
}

struct Loader<'r> {
    read: ReadFile<'r>,
    documents: Vec<Document>,
    /// A file counts once, where it first appears, so a late `extends = ["default"]` resets nothing.
    seen: HashSet<PathBuf>,
    /// The chain of files being read.
    open: Vec<PathBuf>,
    mistakes: Vec<Mistake>,
}

impl Loader<'_> {
    /// The error is why the file could not be had; mistakes inside it are collected instead.
    fn include(&mut self, name: &Path, beside: &Path) -> Result<(), String> {
        let preset = PRESETS.iter().find(|(preset, _)| name.as_os_str() == *preset).map(|(_, text)| *text);
        let path = if preset.is_some() { name.to_owned() } else { normalize(&beside.join(name)) };
        if self.open.contains(&path) {
            return Err(format!("`{}` ends up extending itself", path.display()));
        }
        if self.open.len() >= DEEPEST_EXTENDS {
            return Err(format!("`extends` is nested deeper than the limit of {DEEPEST_EXTENDS} files"));
        }
        if !self.seen.insert(path.clone()) {
            return Ok(());
        }
        let text = match preset {
            Some(text) => text.to_owned(),
            None => (self.read)(&path).map_err(|error| cannot_read(name, &path, &error))?,
        };
        match Document::parse(path.to_string_lossy().into_owned(), &text) {
            Ok(document) => self.add(document, path, preset.is_some()),
            Err(mistakes) => self.mistakes.extend(mistakes),
        }
        Ok(())
    }

    fn add(&mut self, document: Document, path: PathBuf, is_preset: bool) {
        // Tests validate the presets; doing it here would add the schema's compilation to every start.
        if !is_preset {
            self.mistakes.extend(validate::against_schema(&document));
            self.mistakes.extend(validate::conditions(&document));
        }
        let beside = path.parent().map(Path::to_owned).unwrap_or_default();
        self.open.push(path);
        for (pointer, base) in document.members("/extends") {
            if let Some(Err(message)) = base.as_str().map(|base| self.include(Path::new(base), &beside)) {
                self.mistakes.push(document.mistake(&pointer, message));
            }
        }
        self.open.pop();
        self.documents.push(document);
    }
}

/// A `name` without an extension may be a misspelt preset.
fn cannot_read(name: &Path, path: &Path, error: &io::Error) -> String {
    let message = format!("cannot read `{}`: {error}", path.display());
    if name.extension().is_some() {
        return message;
    }
    let hint = suggestion(&name.to_string_lossy(), PRESETS.map(|(preset, _)| preset));
    format!("{message}; if it is a preset, {hint}")
}

/// Lists append, and a later single value wins.
fn merge(documents: Vec<Document>) -> Result<Policy, Mistake> {
    let mut policy = Policy::empty();
    let (mut protect, mut waivers, mut digest) = (Vec::new(), Vec::new(), Sha256::new());
    let mut default_blocks = None;
    for document in documents {
        let file = PolicyFile::deserialize(&document.tree).map_err(|error| document.mistake("", error.to_string()))?;
        digest.update(digested_text(&document));
        protect.extend(file.protect);
        policy.corrections.extend(Correction::all_in(file.classify, file.stateful));
        for (id, setting) in file.rules {
            let (RuleSetting::Level(level) | RuleSetting::Table { level, .. }) = setting;
            policy.levels.insert(id, level);
            if let RuleSetting::Table { tags, .. } = setting {
                policy.required_tags.extend(tags);
            }
        }
        let origin = |list, position| format!("{}:{}", document.name, document.line(&format!("/{list}/{position}")));
        for (position, mut rule) in file.custom.into_iter().enumerate() {
            rule.origin = origin("custom", position);
            policy.custom.push(rule);
        }
        for (position, mut waiver) in file.waivers.into_iter().enumerate() {
            waiver.origin = origin("waivers", position);
            waivers.push(waiver);
        }
        for mut entry in file.rego {
            entry.path = normalize(&Path::new(&document.name).with_file_name(&entry.path));
            policy.rego_entries.push(entry);
        }
        policy.approvers.extend(file.approvers);
        policy.drift_ignore.extend(file.drift.ignore);
        policy.volatile.extend(file.receipt.volatile);
        policy.files.push(document.name);
        policy.written.push(document.tree);
        // The first document is the default preset.
        default_blocks.get_or_insert_with(|| blocking_rules(&policy));
    }
    policy.lowered_blocks = default_blocks.unwrap_or_default();
    policy.lowered_blocks.retain(|rule| policy.levels.get(rule) != Some(&Level::Block));
    for displaced in policy.custom.iter().filter_map(|rule| RuleId::from_name(&rule.id)) {
        policy.levels.insert(displaced, Level::Off);
    }
    policy.required_tags.sort();
    policy.required_tags.dedup();
    policy.protect = PatternSet::new(protect);
    policy.waivers = Waivers::new(waivers);
    policy.digest = hex::encode(digest.finalize());
    Ok(policy)
}

fn blocking_rules(policy: &Policy) -> Vec<RuleId> {
    RuleId::ALL.iter().copied().filter(|&rule| policy.level(rule) == Level::Block).collect()
}

pub(super) fn is_preset(document: &Document) -> bool {
    is_preset_name(&document.name)
}

pub fn is_preset_name(name: &str) -> bool {
    PRESETS.iter().any(|(preset, _)| *preset == name)
}

/// Stored receipts hold a policy's digest, so the levels that the presets give to later rules stay out of it.
fn digested_text(document: &Document) -> String {
    if !is_preset(document) {
        return document.tree.to_string();
    }
    let mut tree = document.tree.clone();
    if let Some(levels) = tree["rules"].as_object_mut() {
        levels.retain(|id, _| !is_later_rule(id));
    }
    tree.to_string()
}
