//! Files that expressions read. Their content is never opened: a term is marked when its file is among the changed.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, escape};

use super::Evaluator;
use crate::source::expr::Expr;
use crate::source::files::normalize;
use crate::source::term::{Term, TermId};

/// Arguments through which a provider reads a file or a folder, as `archive_file` and `helm_release` do.
const PATH_ARGUMENTS: [&str; 5] = ["source", "source_dir", "source_file", "chart", "path_to_chart"];

impl Evaluator<'_> {
    /// Marks the result of `function` if it reads a changed file.
    pub(super) fn with_files_of_call(&mut self, function: &str, arguments: &[TermId], result: TermId) -> TermId {
        let pattern = match (function, arguments) {
            ("fileset", [folder, pattern]) => {
                let pattern = format!("{}/{}", self.as_glob(*folder, 0), self.terms.text(*pattern).unwrap_or("**"));
                let marked = self.marked(result, &pattern);
                return self.terms.set_of(marked);
            }
            (name, [path, ..]) if name.starts_with("file") || name == "templatefile" => self.as_glob(*path, 0),
            _ => return result,
        };
        self.marked(result, &pattern)
    }

    /// Marks the value of an argument that names a changed file, or a folder with one.
    pub(super) fn with_files_of_argument(&mut self, name: &str, is_data: bool, value: TermId) -> TermId {
        let names_a_path = PATH_ARGUMENTS.contains(&name) || (is_data && name == "filename");
        let path = self.terms.text(value).filter(|path| names_a_path && !path.is_empty());
        let is_changed = path
            .zip(self.changed)
            .is_some_and(|(path, (folder, changed))| changed.under(&normalize(&folder.join(path))).next().is_some());
        if is_changed { self.terms.derived("changed", vec![value]) } else { value }
    }

    fn marked(&mut self, term: TermId, pattern: &str) -> TermId {
        if self.matches_a_changed_file(pattern) { self.terms.derived("changed", vec![term]) } else { term }
    }

    fn matches_a_changed_file(&self, pattern: &str) -> bool {
        let Some((folder, changed)) = self.changed else { return false };
        // A path of which nothing is known would match every edit.
        if pattern.chars().all(|c| matches!(c, '*' | '/')) {
            return false;
        }
        let pattern = normalize(&Path::new(&escape(&folder.to_string_lossy())).join(pattern));
        let is_literal =
            |part: &std::path::Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
        let start: PathBuf = pattern.components().take_while(is_literal).collect();
        let mut candidates = changed.under(&start).peekable();
        if start == pattern || candidates.peek().is_none() {
            return candidates.next().is_some();
        }
        let glob = GlobBuilder::new(&pattern.to_string_lossy().replace('\\', "/")).build();
        glob.map(|glob| glob.compile_matcher()).is_ok_and(|glob| candidates.any(|file| glob.is_match(file)))
    }

    /// A path with `*` for each part that is not known.
    fn as_glob(&self, path: TermId, depth: usize) -> String {
        match self.terms.get(path) {
            Term::Scalar(text) => escape(&text.text),
            Term::Derived(function, parts) if depth < 4 => match (function.as_str(), parts.as_slice()) {
                (Expr::TEMPLATE, parts) => {
                    let pieces = parts.iter().take(16).map(|part| self.as_glob(*part, depth + 1));
                    pieces.collect::<String>().replace("**", "*")
                }
                ("abspath" | "pathexpand" | "changed", [inner]) => self.as_glob(*inner, depth + 1),
                ("format", [text, ..]) => self.as_glob(*text, depth + 1).replace("%s", "*").replace("%d", "*"),
                _ => "*".to_owned(),
            },
            _ => "*".to_owned(),
        }
    }
}
