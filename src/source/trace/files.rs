//! Files that expressions and providers read. Only an edited one makes a difference, so no other is opened.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, escape};

use super::{Site, Tracer};
use crate::address::Mode;
use crate::config::{BlockId, Files, normalize};
use crate::lang::Value;
use crate::source::ChangedFiles;
use crate::source::term::Term;

/// Arguments through which a provider reads a file or a folder, as `archive_file` and `helm_release` do.
const PATH_ARGUMENTS: [&str; 5] = ["source", "source_dir", "source_file", "chart", "path_to_chart"];
/// The last words of the arguments through which a module is told what to read, as `source_path`.
const PATH_WORDS: [&str; 11] =
    ["path", "paths", "dir", "directory", "folder", "file", "files", "filename", "package", "context", "chart"];
/// How far a path is followed into the strings and calls that make it.
const DEEPEST_PART: usize = 4;
const MOST_PARTS: usize = 16;

/// The edited files as one side of the comparison has them.
pub struct EditedFiles<'s> {
    /// The folder that paths start from.
    folder: &'s Path,
    changed: &'s ChangedFiles,
    files: &'s dyn Files,
    /// Sets the readers of a file on this side apart from those on the other.
    side: &'static str,
    texts: RefCell<HashMap<PathBuf, Option<Value>>>,
}

impl<'s> EditedFiles<'s> {
    pub fn new(folder: &'s Path, changed: &'s ChangedFiles, files: &'s dyn Files, side: &'static str) -> Self {
        Self { folder, changed, files, side, texts: RefCell::default() }
    }

    fn text(&self, path: &str) -> Option<Value> {
        let path = self.changed.0.get(&normalize(&self.folder.join(path)))?;
        let read = || {
            let names = self.files.list(path.parent()?).ok()?;
            if !names.iter().any(|name| path.ends_with(name)) {
                return None;
            }
            let bytes = self.files.read(path).ok()?;
            String::from_utf8(bytes).ok().map(Value::from)
        };
        self.texts.borrow_mut().entry(path.clone()).or_insert_with(read).clone()
    }

    /// Whether an edited file matches the glob, or is in the folder that it names.
    fn matches(&self, pattern: &str) -> bool {
        // A path of which nothing is known would match every edit.
        if pattern.chars().all(|c| matches!(c, '*' | '/')) {
            return false;
        }
        let pattern = normalize(&Path::new(&escape(&self.folder.to_string_lossy())).join(pattern));
        let is_literal = |part: &Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
        let start: PathBuf = pattern.components().take_while(is_literal).collect();
        let mut candidates = self.changed.under(&start).peekable();
        if start == pattern || candidates.peek().is_none() {
            return candidates.next().is_some();
        }
        let glob = GlobBuilder::new(&pattern.to_string_lossy().replace('\\', "/")).build();
        glob.map(|glob| glob.compile_matcher()).is_ok_and(|glob| candidates.any(|file| glob.is_match(file)))
    }
}

impl Tracer<'_> {
    /// The result of a function that reads files, if one of them was edited. Only `file()` gives the text itself.
    pub(super) fn result_from_edited_file(&self, function: &str, arguments: &[Value]) -> Option<Value> {
        let edited = self.edited_files.as_ref()?;
        let pattern = match (function, arguments) {
            ("file", [path]) if let Some(text) = path.as_str().and_then(|path| edited.text(path)) => return Some(text),
            ("fileset", [folder, pattern]) => {
                format!("{}/{}", self.as_glob(folder, 0), pattern.as_str().unwrap_or("**"))
            }
            _ => self.as_glob(arguments.first()?, 0),
        };
        edited.matches(&pattern).then(|| self.call(edited.side, arguments.to_vec()))
    }

    /// Sets apart the value of an argument that names an edited file, or a folder with one.
    pub(super) fn with_files_of_argument(&self, site: Site<'_>, name: &str, value: Value) -> Value {
        let Some(edited) = &self.edited_files else { return value };
        let is_edited = match site.block {
            BlockId::Resource { mode, .. } => {
                let names_a_path = PATH_ARGUMENTS.contains(&name) || (*mode == Mode::Data && name == "filename");
                names_a_path && edited.matches(&self.as_glob(&value, 0))
            }
            BlockId::Call(_) => is_module_path(name) && self.holds_edited_path(edited, &value),
            _ => false,
        };
        if is_edited { self.call(edited.side, vec![value]) } else { value }
    }

    /// A module may take a path, a list of them, or objects with a `path`.
    fn holds_edited_path(&self, edited: &EditedFiles<'_>, value: &Value) -> bool {
        if let Some(entries) = value.entries() {
            let mut paths = entries.iter().filter(|(key, _)| is_module_path(key) || key.ends_with("_requirements"));
            return paths.any(|(_, path)| self.holds_edited_path(edited, path));
        }
        match value.items() {
            Some(items) => items.iter().any(|item| self.holds_edited_path(edited, item)),
            None => edited.matches(&self.as_glob(value, 0)),
        }
    }

    /// A path with `*` for each part that is not known.
    fn as_glob(&self, path: &Value, depth: usize) -> String {
        let inner = |part: &Value| self.as_glob(part, depth + 1);
        match self.term(path).as_deref().filter(|_| depth < DEEPEST_PART) {
            Some(Term::Template(parts)) => {
                parts.iter().take(MOST_PARTS).map(inner).collect::<String>().replace("**", "*")
            }
            Some(Term::Call(function, arguments)) => match (function.as_str(), arguments.as_slice()) {
                ("format", [text, ..]) => inner(text).replace("%s", "*").replace("%d", "*"),
                ("abspath" | "pathexpand", [only]) => inner(only),
                (marker, [only]) if self.edited_files.as_ref().is_some_and(|edited| edited.side == marker) => {
                    inner(only)
                }
                _ => "*".to_owned(),
            },
            _ => path.to_text().map_or_else(|_| "*".to_owned(), |text| escape(&text)),
        }
    }
}

fn is_module_path(argument: &str) -> bool {
    argument.rsplit('_').next().is_some_and(|word| PATH_WORDS.contains(&word))
}
