//! The made-up values that a Terragrunt unit passes to its module while a dependency has no outputs yet.

use std::collections::BTreeMap;
use std::path::Path;

use super::block::Document;
use super::expr::{Accessor, Expr};
use super::files::{Files, SourceError};
use super::terragrunt;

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
    output: Option<&'e str>,
}

/// Empty for a folder that is no unit.
pub fn mocked_inputs(files: &dyn Files, folder: &Path) -> Result<Vec<MockedInput>, SourceError> {
    let documents = terragrunt::with_includes(files, folder)?;
    let mocks = mocks(&documents);
    let mut mocked = Vec::new();
    for (variable, value) in documents.iter().flat_map(inputs) {
        for read in outputs_read(value) {
            let candidates = mocks.get(read.dependency).into_iter().flatten();
            for (output, mock) in candidates.filter(|(output, _)| read.output.is_none_or(|name| name == **output)) {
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
            if let (Some(name), Some(outputs)) = (block.labels.first(), block.arguments.get("mock_outputs")) {
                let entries = merged_parts(&outputs.expr).iter().flat_map(|part| or_local(part, document).entries());
                mocks
                    .entry(name.as_str())
                    .or_default()
                    .extend(entries.map(|(key, mock)| (key, or_local(mock, document))));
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
        Expr::Call(function, parts) if function == "merge" => parts,
        _ => std::slice::from_ref(map),
    }
}

/// The local that `value` names, or else `value` itself.
fn or_local<'d>(value: &'d Expr, document: &'d Document) -> &'d Expr {
    let ["local", name] = names(value)[..] else { return value };
    let mut locals = document.blocks.iter().filter(|block| block.kind == "locals");
    locals.find_map(|block| block.arguments.get(name)).map_or(value, |local| &local.expr)
}

fn outputs_read(value: &Expr) -> Vec<OutputsRead<'_>> {
    match names(value)[..] {
        ["dependency", dependency, "outputs", output, ..] => vec![OutputsRead { dependency, output: Some(output) }],
        ["dependency", dependency, ..] => vec![OutputsRead { dependency, output: None }],
        _ => operands(value).into_iter().flat_map(outputs_read).collect(),
    }
}

/// The names at the start of a reference, as far as they are written out.
fn names(value: &Expr) -> Vec<&str> {
    let Expr::Access(start, accessors) = value else { return Vec::new() };
    let Expr::Name(start) = &**start else { return Vec::new() };
    let steps = accessors.iter().map_while(|accessor| match accessor {
        Accessor::Attribute(name) => Some(name.as_str()),
        Accessor::Index(key) => key.as_text(),
        Accessor::Splat => None,
    });
    std::iter::once(start.as_str()).chain(steps).collect()
}

fn operands(value: &Expr) -> Vec<&Expr> {
    match value {
        Expr::Null | Expr::Scalar(_) | Expr::Name(_) => Vec::new(),
        Expr::Access(start, _) => vec![start],
        Expr::List(items) | Expr::Call(_, items) => items.iter().collect(),
        Expr::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
        Expr::For(each) => vec![&each.collection, &each.value],
    }
}

fn strings(mock: &Expr) -> Vec<String> {
    match mock {
        Expr::Scalar(scalar) if scalar.is_string && !scalar.text.is_empty() => vec![scalar.text.clone()],
        Expr::List(_) | Expr::Object(_) => operands(mock).into_iter().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
