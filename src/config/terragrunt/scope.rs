//! Evaluates one of Terragrunt's files. It runs no command, and reads neither the environment nor any state.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Given, UNIT_FILES};
use crate::address::Mode;
use crate::config::block::{Block, Document, Span};
use crate::config::files::{self, Files, SourceError, normalize, path_between};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Entries, Expr, Operation, Reference, Scope, Symbol, Value, is_built_in};

/// Expressions that wait for one another, through locals and files, in levels of nesting.
const DEEPEST: usize = 96;
const MOST_FILES: usize = 200;

/// What all the files of one unit share, so that files which read one another come to an end.
#[derive(Default)]
pub struct Budget {
    depth: Cell<usize>,
    files_read: Cell<usize>,
}

pub struct UnitFile<'f> {
    files: &'f dyn Files,
    budget: &'f Budget,
    pub document: Document,
    /// The absolute folder that paths start from. For an included file it is that of the unit.
    folder: PathBuf,
    /// The absolute folder of the included file: this one, or the first that this one includes.
    include_folder: PathBuf,
    /// What `include` refers to.
    exposed: Entries,
    /// `None` while a local is being evaluated.
    locals: RefCell<HashMap<String, Option<Value>>>,
}

pub struct Include<'f> {
    pub file: UnitFile<'f>,
    pub is_merged: bool,
    pub is_deep: bool,
}

impl<'f> UnitFile<'f> {
    pub fn open(
        files: &'f dyn Files,
        budget: &'f Budget,
        path: &Path,
        folder: &Path,
    ) -> std::result::Result<Self, SourceError> {
        Ok(Self {
            files,
            budget,
            document: files::parse(files, &path_between(files.top(), path))?,
            folder: folder.to_owned(),
            include_folder: path.parent().unwrap_or(folder).to_owned(),
            exposed: Entries::new(),
            locals: RefCell::default(),
        })
    }

    fn blocks(&self, kind: &str) -> impl Iterator<Item = &Block> {
        self.document.blocks.iter().filter(move |block| block.kind == kind)
    }

    pub fn first_include(&self) -> Option<Span> {
        self.blocks("include").next().map(|block| block.span.clone())
    }

    /// An include whose path only Terragrunt can work out is passed over.
    pub fn follow_includes(&mut self) -> std::result::Result<Vec<Include<'f>>, SourceError> {
        let (mut includes, mut exposed) = (Vec::new(), Entries::new());
        for block in self.blocks("include").take(MOST_FILES) {
            let written = block.argument("path").map(|path| path.evaluate_leniently(self));
            let Some(path) = written.and_then(|path| self.existing(path.as_str()?)) else { continue };
            let file = Self::open(self.files, self.budget, &path, &self.folder)?;
            if block.argument("expose").is_some() {
                match block.labels.first() {
                    Some(label) => drop(exposed.insert(label.clone(), Value::object(file.content()))),
                    None => exposed.extend(file.content()),
                }
            }
            let strategy = block.argument("merge_strategy").and_then(Expr::as_str);
            includes.push(Include { file, is_merged: strategy != Some("no_merge"), is_deep: strategy == Some("deep") });
        }
        if let Some(first) = includes.first() {
            self.include_folder.clone_from(&first.file.include_folder);
        }
        self.exposed = exposed;
        // A local that an include's path needed was evaluated without the includes.
        self.locals.take();
        Ok(includes)
    }

    pub fn source(&self) -> Option<Given> {
        let source = self.blocks("terraform").find_map(|block| block.arguments.get("source"))?;
        Some(Given { value: source.expr.evaluate_leniently(self), span: source.span.clone() })
    }

    /// Of a `merge`, the maps that are known count even if others are not.
    pub fn inputs(&self) -> Vec<(String, Given)> {
        let Some(inputs) = self.document.values.get("inputs") else { return Vec::new() };
        let maps = match &inputs.expr {
            Expr::Call(call) if call.name == "merge" && !call.spread_last => &call.arguments,
            map => std::slice::from_ref(map),
        };
        let entries = maps.iter().filter_map(|map| map.evaluate_leniently(self).entries().cloned()).flatten();
        entries.map(|(name, value)| (name, Given { value: self.portable(value), span: inputs.span.clone() })).collect()
    }

    /// The plan may come from a checkout in another place, so an absolute path is not known.
    fn portable(&self, value: Value) -> Value {
        match value.as_str().and_then(|text| Path::new(text).strip_prefix(self.files.top()).ok()) {
            Some(inside) => Operation::Call("path").hole(&[text_of(inside)]).into(),
            None => value,
        }
    }

    /// What another file sees of this one.
    fn content(&self) -> Entries {
        let names = self.blocks("locals").flat_map(|block| block.arguments.keys());
        let locals = names.filter_map(|name| Some((name.clone(), self.local(name).ok()?)));
        let inputs = self.inputs().into_iter().map(|(name, given)| (name, given.value));
        let parts = [("locals", Value::object(locals.collect())), ("inputs", Value::object(inputs.collect()))];
        parts.into_iter().map(|(name, part)| (name.to_owned(), part)).collect()
    }

    fn local(&self, name: &str) -> Result<Value> {
        if let Some(known) = self.locals.borrow().get(name) {
            return known.clone().ok_or_else(|| error!("the local refers to itself"));
        }
        let written = self.blocks("locals").find_map(|block| block.argument(name));
        let expr = written.ok_or_else(|| error!("no such local"))?;
        self.locals.borrow_mut().insert(name.to_owned(), None);
        let value = self.deeper(expr.depth(), || Ok(expr.evaluate_leniently(self)))?;
        let value = if value.is_large() { Operation::Call("large").hole(&[value]).into() } else { value };
        self.locals.borrow_mut().insert(name.to_owned(), Some(value.clone()));
        Ok(value)
    }

    fn deeper(&self, levels: usize, evaluate: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let outer = self.budget.depth.get();
        if outer > DEEPEST {
            fail!("locals and files refer to one another too deeply");
        }
        self.budget.depth.set(outer + levels);
        let value = evaluate();
        self.budget.depth.set(outer);
        value
    }

    /// The absolute path, if there is such a file.
    fn existing(&self, written: impl AsRef<Path>) -> Option<PathBuf> {
        let path = normalize(&self.folder.join(written));
        let names = self.files.list(&path_between(self.files.top(), path.parent()?)).ok()?;
        names.iter().any(|name| path.ends_with(name)).then_some(path)
    }

    fn find_in_parent_folders(&self, arguments: &[Value]) -> Result<Value> {
        let name = arguments.first().map_or(Ok(UNIT_FILES[0].into()), Value::to_text)?;
        let holds_files =
            |path: &Path| self.files.list(&path_between(self.files.top(), path)).is_ok_and(|names| !names.is_empty());
        let mut candidates = self.folder.ancestors().skip(1).map(|above| above.join(&*name));
        let found = candidates.find(|path| self.existing(path).is_some() || holds_files(path));
        found.as_deref().map(text_of).or_else(|| arguments.get(1).cloned()).ok_or_else(|| error!("no such file"))
    }

    fn read_config(&self, path: &Value, default: Option<&Value>) -> Result<Value> {
        let Some(path) = self.existing(&*path.to_text()?) else {
            return default.cloned().ok_or_else(|| error!("no such file"));
        };
        let files_read = self.budget.files_read.get();
        self.budget.files_read.set(files_read + 1);
        if files_read > MOST_FILES {
            fail!("too many files are read");
        }
        let file = Self::open(self.files, self.budget, &path, path.parent().unwrap_or(&path)).at("cannot read it")?;
        let levels = file.document.values.values().map(|value| value.expr.depth()).max().unwrap_or(1);
        self.deeper(levels, || Ok(Value::object(file.content())))
    }

    fn read_text(&self, path: &Value) -> Option<Value> {
        let path = path_between(self.files.top(), &self.existing(path.as_str()?)?);
        if path.starts_with("..") {
            return None;
        }
        let bytes = self.files.read(&path).ok()?;
        String::from_utf8(bytes).ok().map(Value::from)
    }
}

fn text_of(path: &Path) -> Value {
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().replace('\\', "/").into() }
}

impl Scope for UnitFile<'_> {
    fn edition(&self) -> Edition {
        Edition::Terraform
    }

    fn lookup(&self, reference: Reference<'_>) -> Result<Value> {
        match reference.symbol {
            Symbol::Local(name) => self.local(name),
            Symbol::Resource(Mode::Managed, kind, label) if kind == "include" => {
                self.exposed.get(label).cloned().ok_or_else(|| error!("no such include"))
            }
            other => Ok(Operation::Call(&other.to_string()).hole(&[]).into()),
        }
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Option<Result<Value>> {
        let top = self.files.top();
        let unknown = || Value::from(Operation::Call(name).hole(arguments));
        Some(Ok(match (name, arguments) {
            ("find_in_parent_folders", _) => return Some(self.find_in_parent_folders(arguments)),
            ("read_terragrunt_config", [path, rest @ ..]) => return Some(self.read_config(path, rest.first())),
            ("get_terragrunt_dir", _) => text_of(&self.folder),
            ("get_parent_terragrunt_dir", _) => text_of(&self.include_folder),
            ("get_repo_root", _) => text_of(top),
            ("get_path_to_repo_root", _) => text_of(&path_between(&self.folder, top)),
            ("get_path_from_repo_root", _) => text_of(&path_between(top, &self.folder)),
            ("path_relative_to_include", _) => text_of(&path_between(&self.include_folder, &self.folder)),
            ("path_relative_from_include", _) => text_of(&path_between(&self.folder, &self.include_folder)),
            ("file", [path]) => self.read_text(path).unwrap_or_else(unknown),
            _ if is_built_in(name) => return None,
            _ => unknown(),
        }))
    }

    fn derive(&self, operation: Operation<'_>, operands: &[Value]) -> Option<Value> {
        Some(operation.hole(operands).into())
    }
}
