//! A provider's errors and warnings as lines of text. They may quote secrets, which the engine redacts.

use std::fmt::Write;

use super::values;
use super::wire::{Diagnostic, SEVERITY_WARNING};
use crate::lang::error::{Error, Result};
use crate::lang::value::PathStep;

/// Fails with all the errors, if there are any.
pub fn errors(diagnostics: &[Diagnostic]) -> Result<()> {
    let errors: Vec<String> = diagnostics.iter().filter(|it| it.severity != SEVERITY_WARNING).map(describe).collect();
    if errors.is_empty() { Ok(()) } else { Err(Error(errors.join("; "))) }
}

pub fn warnings(diagnostics: &[Diagnostic]) -> impl Iterator<Item = String> {
    diagnostics.iter().filter(|it| it.severity == SEVERITY_WARNING).map(describe)
}

fn describe(diagnostic: &Diagnostic) -> String {
    let mut text = diagnostic.summary.clone();
    if !diagnostic.detail.trim().is_empty() {
        let _ = write!(text, ": {}", diagnostic.detail);
    }
    let path = diagnostic.attribute.as_ref().map(values::path).unwrap_or_default();
    if !path.is_empty() {
        let _ = write!(text, " (at {})", path_text(&path));
    }
    one_line(&text)
}

fn path_text(path: &[PathStep]) -> String {
    let mut text = String::new();
    for step in path {
        let _ = match step {
            PathStep::Index(index) => write!(text, "[{index}]"),
            PathStep::Name(name) if text.is_empty() => write!(text, "{name}"),
            PathStep::Name(name) => write!(text, ".{name}"),
        };
    }
    text
}

pub fn one_line(text: &str) -> String {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
