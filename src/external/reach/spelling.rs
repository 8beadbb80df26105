//! Finds the paths that expressions name: what functions read, and what a provider or a script may be told to read.
//!
//! An expression is spelled out as text, with a gap for each part that only a plan can tell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::used_files::{UsedFiles, Uses};
use crate::config::terragrunt::UNIT_FILES;
use crate::config::{Checkout, Document, normalize, path_between};
use crate::lang::{Expr, Symbol};

const GAP: char = '\0';
/// Some folder of the repository.
const ANY_FOLDER: &str = "\0/../\0";
/// Bounds for locals that are made of other locals.
const DEEPEST_LOCAL: usize = 16;
const LONGEST_LOCAL: usize = 1024;
/// The arguments that name another module or unit, which are followed by other means.
const NOT_READ: [(&str, &str); 5] = [
    ("module", "source"),
    ("terraform", "source"),
    ("include", "path"),
    ("dependency", "config_path"),
    ("dependencies", "paths"),
];

pub struct Scanner<'s> {
    checkout: &'s Checkout,
    /// Where relative paths start: the root module or the unit.
    start: &'s Path,
    /// The folder of the file that is scanned.
    own: &'s Path,
    locals: HashMap<String, String>,
}

impl<'s> Scanner<'s> {
    pub fn new(checkout: &'s Checkout, start: &'s Path, own: &'s Path) -> Self {
        Self { checkout, start, own, locals: HashMap::new() }
    }

    pub fn with_locals(mut self, documents: &[&Document]) -> Self {
        let blocks = documents.iter().flat_map(|document| &document.blocks).filter(|block| block.kind == "locals");
        let mut written: HashMap<&String, Vec<&Expr>> = HashMap::new();
        for (name, local) in blocks.flat_map(|block| &block.arguments) {
            written.entry(name).or_default().push(&local.expr);
        }
        for _ in 0..DEEPEST_LOCAL {
            let mut locals = HashMap::new();
            for (name, definitions) in &written {
                // One that an override file sets again stays a gap.
                if let [expr] = definitions.as_slice() {
                    locals.insert((*name).clone(), self.spell(expr, &mut Vec::new()));
                }
            }
            locals.retain(|_, text| text.len() <= LONGEST_LOCAL);
            if locals == self.locals {
                return self;
            }
            self.locals = locals;
        }
        // They have not settled, so each is a gap and counts by itself.
        self.locals.clear();
        self
    }

    pub fn module_file(&self, document: &Document, uses: &mut Uses) {
        for (kind, name, expr) in arguments(document) {
            // A local counts where it is used, since it may be only the start of a path.
            if kind == "locals" && self.locals.contains_key(name) || NOT_READ.contains(&(kind, name)) {
                self.spell_and_scan(expr, uses);
            } else {
                self.expression(expr, uses);
            }
        }
    }

    /// Here a local counts by itself, since other files may use it.
    pub fn unit_file(&self, document: &Document, uses: &mut Uses) {
        for (kind, name, expr) in arguments(document) {
            if NOT_READ.contains(&(kind, name)) {
                self.spell_and_scan(expr, uses);
            } else {
                self.expression(expr, uses);
            }
        }
    }

    /// `None` unless the sources tell the whole path.
    pub fn exact_path(&self, path: &Expr) -> Option<PathBuf> {
        let text = self.spell(path, &mut Vec::new());
        (!text.contains(GAP)).then(|| normalize(&self.start.join(text)))
    }

    /// Adds what the expression reads, and each word in it that may be a relative path.
    pub fn expression(&self, expr: &Expr, uses: &mut Uses) {
        let text = self.spell_and_scan(expr, uses);
        let words = text.split(|letter: char| letter.is_whitespace() || "\"'=,;()<>|".contains(letter));
        let whole = (!text.contains([GAP, '\n'])).then_some(text.as_str());
        for word in words.chain(whole) {
            let climbs = word.starts_with("../") || word == "..";
            if climbs {
                uses.climbing.insert(word.to_owned());
            }
            if climbs || word.starts_with("./") || word.contains("/..") {
                uses.add(files_named(self.start, word));
            }
        }
        let known = text.split_once(GAP).map_or(text.as_str(), |(head, _)| folder_part(head));
        let is_bare = !text.starts_with("./") && !text.starts_with("../") && Path::new(known).is_relative();
        if is_bare && !known.is_empty() && !known.contains('\n') {
            uses.add(UsedFiles::Mentioned(normalize(&self.start.join(known))));
        }
    }

    fn read(&self, path: &Expr, uses: &mut Uses) {
        let text = self.spell_and_scan(path, uses);
        uses.add(files_named(self.start, &text));
    }

    /// Spells the expression, and scans the parts that its text leaves out.
    fn spell_and_scan(&self, expr: &Expr, uses: &mut Uses) -> String {
        let mut left_out = Vec::new();
        let text = self.spell(expr, &mut left_out);
        for part in left_out {
            let rest = match part {
                Expr::Call(call) => self.scan_call(&call.name, &call.arguments, uses).iter().collect(),
                _ => part.parts(),
            };
            for inner in rest {
                self.expression(inner, uses);
            }
        }
        text
    }

    /// Returns the arguments that it has not dealt with.
    fn scan_call<'e>(&self, name: &str, arguments: &'e [Expr], uses: &mut Uses) -> &'e [Expr] {
        match (name, arguments) {
            ("basename", [path]) => {
                self.spell_and_scan(path, uses);
                &[]
            }
            ("fileset", [folder, pattern]) => {
                self.read(&Expr::Template(vec![folder.clone(), Expr::text("/"), pattern.clone()]), uses);
                &[]
            }
            // A file that is added or removed on the way changes which one is found.
            ("find_in_parent_folders", _) => {
                let tried = self.in_parent_folders(&self.wanted_name(arguments));
                for path in tried.into_iter().filter(|path| !self.checkout.top.join(path).is_dir()) {
                    uses.add(UsedFiles::Path(path));
                }
                arguments
            }
            ("templatefile", [path, rest @ ..]) => {
                uses.templates.insert(files_named(self.start, &self.spell(path, &mut Vec::new())));
                self.read(path, uses);
                rest
            }
            (_, [path, rest @ ..]) if reads_a_file(name) => {
                self.read(path, uses);
                rest
            }
            _ => arguments,
        }
    }

    fn spell<'e>(&self, expr: &'e Expr, left_out: &mut Vec<&'e Expr>) -> String {
        let text = match expr {
            Expr::Literal(value) => value.as_str().map(|text| text.replace('\\', "/")),
            Expr::Template(parts) => Some(parts.iter().map(|part| self.spell(part, left_out)).collect()),
            Expr::Symbol(Symbol::Local(name)) => self.locals.get(name).cloned(),
            Expr::Symbol(Symbol::ModuleFolder) => Some(self.path_to(self.own)),
            Expr::Symbol(Symbol::RootFolder) => Some(self.path_to(self.start)),
            Expr::Symbol(Symbol::Other(name)) if name == "path.cwd" => Some(self.path_to(self.start)),
            Expr::Call(call) if call.name == "find_in_parent_folders" => {
                left_out.push(expr);
                Some(self.found_in_parent_folders(&call.arguments))
            }
            Expr::Call(call) => self.spell_call(&call.name, &call.arguments, left_out),
            _ => None,
        };
        text.unwrap_or_else(|| {
            left_out.push(expr);
            GAP.into()
        })
    }

    fn spell_call<'e>(&self, name: &str, arguments: &'e [Expr], left_out: &mut Vec<&'e Expr>) -> Option<String> {
        let is_included = self.own != self.start;
        Some(match (name, arguments) {
            ("abspath" | "pathexpand", [path]) => self.spell(path, left_out),
            ("dirname", [path]) => self.spell(path, left_out) + "/../.",
            ("get_terragrunt_dir", _) => self.path_to(self.start),
            ("get_repo_root" | "get_path_to_repo_root", _) => self.path_to(Path::new("")),
            ("get_parent_terragrunt_dir" | "path_relative_from_include", _) if is_included => self.path_to(self.own),
            ("get_parent_terragrunt_dir" | "path_relative_from_include" | "get_original_terragrunt_dir", _) => {
                ANY_FOLDER.to_owned()
            }
            ("path_relative_to_include", _) if is_included => slashed(&path_between(self.own, self.start)),
            ("get_path_from_repo_root", _) => slashed(self.start),
            _ => return None,
        })
    }

    /// Starts with `./`, by which it is known for a path.
    fn path_to(&self, path: &Path) -> String {
        format!("./{}", slashed(&path_between(self.start, path)))
    }

    fn wanted_name(&self, arguments: &[Expr]) -> String {
        arguments.first().map_or_else(|| UNIT_FILES[0].to_owned(), |name| self.spell(name, &mut Vec::new()))
    }

    /// The paths that are tried, up to the first that exists.
    fn in_parent_folders(&self, name: &str) -> Vec<PathBuf> {
        let mut tried: Vec<_> = self.start.ancestors().skip(1).map(|above| normalize(&above.join(name))).collect();
        if let Some(found) = tried.iter().position(|path| self.checkout.top.join(path).exists()) {
            tried.truncate(found + 1);
        }
        tried
    }

    fn found_in_parent_folders(&self, arguments: &[Expr]) -> String {
        let name = self.wanted_name(arguments);
        match self.in_parent_folders(&name).last() {
            Some(path) if !name.contains(GAP) => self.path_to(path),
            _ => format!("{ANY_FOLDER}{name}"),
        }
    }
}

/// The kind of its block, the name and the expression of each argument. A description is only prose.
pub fn arguments(document: &Document) -> impl Iterator<Item = (&str, &str, &Expr)> {
    let blocks = document.blocks.iter().map(|block| (block.kind.as_str(), &block.arguments));
    let with_top_level = blocks.chain([("", &document.values)]);
    let all = with_top_level.flat_map(|(kind, arguments)| {
        arguments.iter().map(move |(name, argument)| (kind, name.as_str(), &argument.expr))
    });
    all.filter(|(kind, name, _)| !matches!((*kind, *name), ("variable" | "output", "description")))
}

pub fn reads_a_file(function: &str) -> bool {
    function.starts_with("file")
        || ["templatefile", "read_terragrunt_config", "read_tfvars_file", "sops_decrypt_file", "mark_as_read"]
            .contains(&function)
}

/// What a path with gaps, wildcards or the verbs of `format` may stand for.
pub fn files_named(start: &Path, written: &str) -> UsedFiles {
    let gap = GAP.to_string();
    let path = ["%s", "%v", "%d"].iter().fold(written.to_owned(), |path, verb| path.replace(verb, &gap));
    let path = path.replace(['*', '?', '[', ']', '{', '}'], &gap);
    let Some((head, rest)) = path.split_once(GAP) else { return UsedFiles::Path(normalize(&start.join(path))) };
    let tail = rest.rsplit(GAP).next().unwrap_or_default();
    let last_name = tail.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let ending = if matches!(last_name, "." | "..") { String::new() } else { last_name.to_owned() };
    if !head.is_empty() && !rest.contains("/..") {
        UsedFiles::Within { folder: normalize(&start.join(folder_part(head))), ending }
    } else if ending.is_empty() {
        UsedFiles::Anywhere
    } else {
        UsedFiles::Within { folder: PathBuf::new(), ending }
    }
}

fn folder_part(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn slashed(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".to_owned() } else { path.to_string_lossy().replace('\\', "/") }
}
