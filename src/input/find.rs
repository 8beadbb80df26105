//! Turns the PLAN arguments into named files, walking any directories.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub enum Place {
    StandardInput,
    File(PathBuf),
    /// Found in a directory under a name that does not say "plan", so it may be any JSON.
    Candidate(PathBuf),
    /// Nothing can be read here, for this reason.
    Missing(String),
}

pub struct Input {
    pub name: String,
    /// Whether the name says which root this is: it is a folder within a directory of plans, or `--name`.
    pub names_root: bool,
    pub place: Place,
    /// The position of the argument that it came from.
    pub argument: usize,
}

impl Input {
    pub fn path(&self) -> Option<&Path> {
        if let Place::File(path) | Place::Candidate(path) = &self.place { Some(path) } else { None }
    }
}

pub fn find(arguments: &[PathBuf], chdir: Option<&Path>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (argument, given) in arguments.iter().enumerate() {
        // As with `terraform -chdir`, a path may be relative to that folder.
        let path = chdir.map(|dir| dir.join(given)).filter(|inside| !given.exists() && inside.exists());
        let path = path.unwrap_or_else(|| given.clone());
        if given.as_os_str() == "-" {
            inputs.push(Input { name: "stdin".into(), names_root: false, place: Place::StandardInput, argument });
        } else if path.is_dir() {
            // Two trees may hold the same folders, so with several arguments a name says which.
            inputs.extend(walk(&path, arguments.len() > 1).into_iter().map(|(name, names_root, place)| Input {
                name,
                names_root,
                place,
                argument,
            }));
        } else {
            inputs.push(Input { name: name_of(given), names_root: false, place: Place::File(path), argument });
        }
    }
    inputs
}

/// With forward slashes and no leading `./`, so that a waiver's `plans` reads the same everywhere.
pub fn name_of(path: &Path) -> String {
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Some(name.trim_start_matches("./").trim_end_matches('/')).filter(|name| !name.is_empty()).unwrap_or(".").to_owned()
}

fn walk(root: &Path, keep_root: bool) -> Vec<(String, bool, Place)> {
    let is_hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let (mut files, mut found) = (Vec::new(), Vec::new());
    for entry in
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry))
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() && may_be_plan(entry.path()) => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => found.push((name_of(error.path().unwrap_or(root)), false, Place::Missing(error.to_string()))),
        }
    }
    let says_plan =
        |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains("plan"));
    let mut plans_in: HashMap<&Path, usize> = HashMap::new();
    for folder in files.iter().filter(|file| says_plan(file)).filter_map(|file| file.parent()) {
        *plans_in.entry(folder).or_default() += 1;
    }
    for file in &files {
        let folder = file.parent().unwrap_or(root);
        let named = if says_plan(file) && plans_in.get(folder) == Some(&1) {
            folder.to_owned()
        } else {
            file.with_extension("")
        };
        let inside = named.strip_prefix(root).ok().filter(|inside| !keep_root && !inside.as_os_str().is_empty());
        let place = if says_plan(file) { Place::File(file.clone()) } else { Place::Candidate(file.clone()) };
        found.push((name_of(inside.unwrap_or(&named)), folder != root, place));
    }
    found
}

/// A JSON file, or a saved plan that has no JSON beside it.
fn may_be_plan(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_source = [".tf.json", ".tofu.json", ".tfvars.json"].iter().any(|ending| name.ends_with(ending))
        || ["main.json", "state.json", "plangate.json"].contains(&name.as_str());
    let has_json = || path.with_extension("json").exists() || path.with_added_extension("json").exists();
    (name.ends_with(".json") && !is_source) || ((name == "tfplan" || name.ends_with(".tfplan")) && !has_json())
}
