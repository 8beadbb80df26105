//! Finds the modules and the data files under the paths that a policy names.
#![cfg_attr(not(feature = "rego"), allow(dead_code, reason = "only the engine looks into the files"))]

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use super::RegoEntry;
use crate::config::normalize;
use crate::os::files;
use crate::policy::LARGEST_FILE;
use crate::policy::error::Mistake;

/// Under one path, of any kind.
pub const MOST_FILES: usize = 100_000;

/// Where policy files are read from: the disk, or a git commit.
pub trait Files {
    fn read(&self, file: &Path) -> io::Result<String>;

    /// The files below a folder, by their paths from there with `/`. `None` if `path` is a file.
    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>>;
}

pub struct Disk;

impl Files for Disk {
    fn read(&self, file: &Path) -> io::Result<String> {
        files::read_text(file, LARGEST_FILE)
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        path.metadata()?.is_dir().then(|| files::list(path, MOST_FILES)).transpose()
    }
}

#[derive(Clone)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Its path from the entry's folder, with `/`.
    pub inside: String,
    /// The positions of the entries that it lies under.
    pub entries: Vec<usize>,
}

impl SourceFile {
    pub fn name(&self) -> String {
        self.path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(&self.name(), None, message)
    }

    pub fn read(&self, files: &dyn Files) -> Result<String, Mistake> {
        let text = files.read(&self.path).map_err(|error| self.mistake(format!("cannot read it: {error}")))?;
        Ok(text.replace("\r\n", "\n"))
    }
}

pub struct Sources<'s> {
    pub entries: &'s [RegoEntry],
    pub files: &'s dyn Files,
    /// Each with its text.
    pub modules: Vec<(SourceFile, String)>,
    /// Not read yet, since a folder often holds plans and other JSON that no rule wants.
    pub data_files: Vec<SourceFile>,
    /// Those that a rule does want, each with its text.
    pub data_in_use: Vec<(SourceFile, String)>,
}

impl<'s> Sources<'s> {
    pub fn find(entries: &'s [RegoEntry], files: &'s dyn Files) -> Result<Self, Vec<Mistake>> {
        let mut sources = Self { entries, files, modules: Vec::new(), data_files: Vec::new(), data_in_use: Vec::new() };
        let mut mistakes = Vec::new();
        let mut positions: HashMap<PathBuf, usize> = HashMap::new();
        for (number, entry) in entries.iter().enumerate() {
            let found = match files_of(entry, number, files) {
                Ok(found) => found,
                Err(mistake) => {
                    mistakes.push(mistake);
                    continue;
                }
            };
            for file in found {
                if !is_module(&file.path) {
                    sources.data_files.push(file);
                    continue;
                }
                // Two entries may overlap, and a module that is loaded twice would conflict with itself.
                let identity = normalize(&std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone()));
                if let Some(&known) = positions.get(&identity) {
                    sources.modules[known].0.entries.push(number);
                    continue;
                }
                match file.read(files) {
                    Ok(text) => {
                        positions.insert(identity, sources.modules.len());
                        sources.modules.push((file, text));
                    }
                    Err(mistake) => mistakes.push(mistake),
                }
            }
        }
        if mistakes.is_empty() && sources.modules.is_empty() {
            mistakes
                .extend(entries.iter().map(|entry| entry.mistake("it holds no .rego file; name the policy's folder")));
        }
        if mistakes.is_empty() { Ok(sources) } else { Err(mistakes) }
    }

    /// The files that a verdict can depend on.
    pub fn counted(&self) -> impl Iterator<Item = &(SourceFile, String)> {
        self.modules.iter().chain(&self.data_in_use)
    }
}

impl RegoEntry {
    pub(super) fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(&self.path.to_string_lossy(), None, message)
    }
}

fn files_of(entry: &RegoEntry, number: usize, files: &dyn Files) -> Result<Vec<SourceFile>, Mistake> {
    // A path that leads back to the working directory is empty.
    let listed = files
        .list(&Path::new(".").join(&entry.path))
        .map_err(|error| entry.mistake(format!("cannot read the Rego there: {error}")))?;
    let file = |path: &Path, inside: String| SourceFile { path: normalize(path), inside, entries: vec![number] };
    let mut found: Vec<_> = match listed {
        Some(names) => names.into_iter().map(|name| file(&entry.path.join(&name), name)).collect(),
        None => vec![file(&entry.path, entry.path.file_name().unwrap_or_default().to_string_lossy().into_owned())],
    };
    found.retain(|file| is_module(&file.path) || is_data(&file.path));
    // The disk and git list a folder in different orders.
    found.sort_by(|a, b| a.inside.cmp(&b.inside));
    if found.is_empty() {
        return Err(entry.mistake("it holds no .rego, .json or .yaml file; name the policy's folder"));
    }
    Ok(found)
}

pub fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rego")
}

fn is_data(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json" || extension == "yaml" || extension == "yml")
}
