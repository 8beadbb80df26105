//! What Terragrunt's files say about sources: a unit's module and inputs, and what a stack copies.

mod mock_outputs;
mod scope;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use mock_outputs::{MockedInput, mocked_inputs};
use scope::{Budget, UnitFile};

use super::block::{Document, Span};
use super::files::{self, Files, SourceError, normalize, path_between};
use crate::lang::Value;

pub const UNIT_FILES: [&str; 2] = ["terragrunt.hcl", "terragrunt.hcl.json"];
pub const STACK_FILE: &str = "terragrunt.stack.hcl";

/// A value, and where it is written. What only Terragrunt knows, such as a dependency's output, is unknown.
#[derive(Clone)]
pub struct Given {
    pub value: Value,
    pub span: Span,
}

/// The default is what a folder without a unit has.
#[derive(Default)]
pub struct Unit {
    source: Option<Value>,
    /// The unit's own `source`, or else its first `include`.
    anchor: Option<Span>,
    /// The folder of the module, if `source` is a path.
    pub module: Option<PathBuf>,
    pub inputs: BTreeMap<String, Given>,
    /// The files that it includes, and then its own.
    documents: Vec<Document>,
}

/// A unit whose module is not in this repository.
#[derive(Clone)]
pub struct RemoteUnit {
    pub span: Span,
    pub source: Value,
}

impl Unit {
    pub fn load(files: &dyn Files, folder: &Path) -> Result<Self, SourceError> {
        let names = files::list(files, folder)?;
        let Some(name) = UNIT_FILES.into_iter().find(|name| names.iter().any(|found| found == name)) else {
            return Ok(Self::default());
        };
        let (here, budget) = (normalize(&files.top().join(folder)), Budget::default());
        let mut own = UnitFile::open(files, &budget, &here.join(name), &here)?;
        let includes = own.follow_includes()?;
        let anchor = own.source().map(|source| source.span).or_else(|| own.first_include());
        let mut unit = Self { anchor, ..Self::default() };
        let is_deep = includes.iter().any(|include| include.is_deep);
        for include in includes.iter().filter(|include| include.is_merged) {
            unit.take_over(&include.file, is_deep);
        }
        unit.take_over(&own, is_deep);
        unit.module = unit.source.as_ref().and_then(|source| local_folder(files, &here, source));
        unit.documents = includes.into_iter().map(|include| include.file.document).chain([own.document]).collect();
        Ok(unit)
    }

    fn take_over(&mut self, file: &UnitFile<'_>, is_deep: bool) {
        self.source = file.source().map(|source| source.value).or(self.source.take());
        for (name, mut given) in file.inputs() {
            if let Some(earlier) = self.inputs.get(&name).filter(|_| is_deep) {
                given.value = merged_deeply(&earlier.value, &given.value);
            }
            self.inputs.insert(name, given);
        }
    }

    pub fn source(&self) -> Option<&Value> {
        self.source.as_ref()
    }

    /// A `terragrunt.hcl` that does not is only there to be included.
    pub fn names_a_module(&self) -> bool {
        self.anchor.is_some()
    }

    pub(super) fn remote(self) -> Option<RemoteUnit> {
        Some(RemoteUnit { span: self.anchor?, source: self.source.unwrap_or_default() })
    }
}

/// The folders in this repository from which the stack in `folder` copies its units and stacks.
pub fn templates_of_stack(files: &dyn Files, folder: &Path) -> Result<Vec<PathBuf>, SourceError> {
    let (here, budget) = (normalize(&files.top().join(folder)), Budget::default());
    let stack = UnitFile::open(files, &budget, &here.join(STACK_FILE), &here)?;
    let sources = stack.document.blocks.iter().filter_map(|block| block.argument("source"));
    Ok(sources.filter_map(|source| local_folder(files, &here, &source.evaluate_leniently(&stack))).collect())
}

/// Where a `source` that is a path leads from the absolute folder `here`.
fn local_folder(files: &dyn Files, here: &Path, source: &Value) -> Option<PathBuf> {
    let path = source.as_str().filter(|source| source.starts_with('.') || Path::new(source).is_absolute())?;
    Some(path_between(files.top(), &normalize(&here.join(path))))
}

fn merged_deeply(earlier: &Value, later: &Value) -> Value {
    if let (Some(first), Some(second)) = (earlier.items(), later.items()) {
        return Value::tuple([first, second].concat());
    }
    let (Some(_), Some(entries)) = (earlier.entries(), later.entries()) else { return later.clone() };
    let merged = entries.iter().map(|(key, entry)| (key.as_str(), merged_deeply(earlier.get(key), entry)));
    earlier.with(merged)
}
