//! The made-up values that a Terragrunt unit passes to its module while a dependency has no outputs yet.

use std::collections::BTreeMap;
use std::path::Path;

use super::Unit;
use crate::address::Mode;
use crate::config::block::Document;
use crate::config::{Files, SourceError};
use crate::lang::syntax::constant_path;
use crate::lang::value::PathStep;
use crate::lang::{Expr, Reference, Symbol};

/// A variable of the root module that is set from an output with a mock.
#[derive(Clone)]
pub struct MockedInput {
    pub variable: String,
    pub dependency: String,
    /// The strings in the mock. A number or a flag could as well be the real value.
    pub texts: Vec<String>,
}

/// The outputs that an expression reads: one of a dependency's, or all of them.
struct OutputsRead<'e> {
    dependency: &'e str,
    output: Option<String>,
}

/// Empty for a folder that is no unit.
pub fn mocked_inputs(files: &dyn Files, folder: &Path) -> Result<Vec<MockedInput>, SourceError> {
    let documents = Unit::load(files, folder)?.documents;
    let mocks = mocks(&documents);
    let mut mocked = Vec::new();
    for (variable, value) in documents.iter().flat_map(inputs) {
        for read in value.references().into_iter().filter_map(outputs_read) {
            let Some(outputs) = mocks.get(read.dependency) else { continue };
            for (output, mock) in outputs {
                if read.output.as_deref().is_some_and(|name| name != *output) {
                    continue;
                }
                mocked.push(MockedInput {
                    // With `inputs = dependency.x.outputs`, each output sets the variable of its name.
                    variable: variable.unwrap_or(output).to_owned(),
                    dependency: read.dependency.to_owned(),
                    texts: strings(mock),
                });
            }
        }
    }
    Ok(mocked)
}

/// By dependency and output. The unit's own mocks replace those of an include.
fn mocks(documents: &[Document]) -> BTreeMap<&str, BTreeMap<&str, &Expr>> {
    let mut mocks: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for document in documents {
        for block in document.blocks.iter().filter(|block| block.kind == "dependency") {
            let Some(name) = block.labels.first() else { continue };
            let Some(outputs) = block.argument("mock_outputs") else { continue };
            let by_output = mocks.entry(name.as_str()).or_default();
            for part in merged_parts(outputs) {
                for (output, mock) in or_local(part, document).entries() {
                    by_output.insert(output, or_local(mock, document));
                }
            }
        }
    }
    mocks
}

/// Each input under its name, and each map of inputs that is not written out under none.
fn inputs(document: &Document) -> Vec<(Option<&str>, &Expr)> {
    let mut inputs = Vec::new();
    for part in document.values.get("inputs").map_or(&[][..], |inputs| merged_parts(&inputs.expr)) {
        match part {
            Expr::Object(_) => inputs.extend(part.entries().map(|(name, value)| (Some(name), value))),
            whole => inputs.push((None, whole)),
        }
    }
    inputs
}

fn merged_parts(map: &Expr) -> &[Expr] {
    match map {
        Expr::Call(call) if call.name == "merge" => &call.arguments,
        _ => std::slice::from_ref(map),
    }
}

/// The local that `value` names, or else `value` itself.
fn or_local<'d>(value: &'d Expr, document: &'d Document) -> &'d Expr {
    let Expr::Symbol(Symbol::Local(name)) = value else { return value };
    let mut locals = document.blocks.iter().filter(|block| block.kind == "locals");
    locals.find_map(|block| block.arguments.get(name)).map_or(value, |local| &local.expr)
}

fn outputs_read(reference: Reference<'_>) -> Option<OutputsRead<'_>> {
    let Symbol::Resource(Mode::Managed, kind, dependency) = reference.symbol else { return None };
    let output = match constant_path(reference.accesses).as_slice() {
        [PathStep::Name(outputs), PathStep::Name(output), ..] if outputs == "outputs" => Some(output.clone()),
        _ => None,
    };
    (kind == "dependency").then_some(OutputsRead { dependency, output })
}

fn strings(mock: &Expr) -> Vec<String> {
    match mock {
        Expr::List(items) => items.iter().flat_map(strings).collect(),
        Expr::Object(entries) => entries.iter().flat_map(|(_, value)| strings(value)).collect(),
        _ => mock.as_str().filter(|text| !text.is_empty()).map(str::to_owned).into_iter().collect(),
    }
}
