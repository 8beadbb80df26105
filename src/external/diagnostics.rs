//! Boils an engine's log down to its errors, without the parts in which secrets travel.
//!
//! An engine hides only what is marked sensitive. It quotes source lines and the values of expressions as they are,
//! and a provider may repeat anything that it was given.

use std::ffi::OsString;
use std::sync::LazyLock;

use regex::Regex;

use crate::os::process;
use crate::value::{Kind, Redactor, Secrets};

const HIDDEN: &str = "(sensitive)";
const MOST_CHARS: usize = 1500;
/// Of a log in which nothing is labelled as an error.
const LAST_LINES: usize = 10;
/// Shorter variable values are mostly stages and regions, without which an error is hard to read.
const SHORTEST_HIDDEN_VARIABLE: usize = 12;

struct Patterns {
    /// Colours, the frame of a diagnostic, and the time and level that Terragrunt puts before each line.
    decoration: Regex,
    /// A quoted line of source, or the value of an expression.
    quotation: Regex,
    /// A key or a certificate, and JSON in base64, which no error needs.
    block: Regex,
}

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(|| {
    let pattern = |text| Regex::new(text).ok();
    Some(Patterns {
        decoration: pattern(r"\x1b\[[0-9;]*m|^[│╷╵]|^[0-9:.]{12} [A-Z]+ +((tofu|terraform): )?")?,
        quotation: pattern(r"^ *([0-9]+:( |$)|[│├])")?,
        block: pattern(r"eyJ[A-Za-z0-9_.-]{16,}|-----BEGIN .*")?,
    })
});

/// Knows the secrets in our environment and in the engine's arguments.
pub fn redactor_for(arguments: &[OsString]) -> Redactor {
    let assigned = arguments.iter().filter_map(|argument| {
        let text = argument.to_str()?;
        let (name, value) = text.trim_start_matches('-').strip_prefix("var=").unwrap_or(text).split_once('=')?;
        (!name.starts_with('-')).then(|| (format!("TF_VAR_{name}"), value.to_owned()))
    });
    let mut secrets = Secrets::default();
    for (name, value) in process::environment().chain(assigned) {
        let is_variable = name.starts_with("TF_VAR_") && value.len() >= SHORTEST_HIDDEN_VARIABLE;
        secrets.add_named(if is_variable { "secret" } else { &name }, &Kind::String(value.into()).into());
    }
    Redactor::new(secrets)
}

/// The errors in `log` on one line; empty if it says nothing.
pub fn summary(log: &str, redactors: &[&Redactor]) -> String {
    let Some(patterns) = PATTERNS.as_ref() else { return String::new() };
    let undecorated = |line| {
        let once = patterns.decoration.replace_all(line, "");
        patterns.decoration.replace_all(&once, "").into_owned()
    };
    let mut lines: Vec<_> = log.lines().map(undecorated).collect();
    lines.retain(|line| {
        !line.trim().is_empty()
            && !patterns.quotation.is_match(line)
            && !line.starts_with("::")
            && !line.starts_with("TIP (")
    });
    // Joined first, since the engine wraps its lines in the middle of a secret too.
    let words: Vec<_> = error_lines(&lines).iter().flat_map(|line| line.split_whitespace()).collect();
    let mut text = words.join(" ");
    for redactor in redactors {
        text = redactor.message(&text).to_string();
    }
    let mut text = patterns.block.replace_all(&text, HIDDEN).into_owned();
    if let Some((cut, _)) = text.char_indices().nth(MOST_CHARS) {
        text.replace_range(cut.., "…");
    }
    text
}

/// The lines from the first error on, or else the last few.
fn error_lines(lines: &[String]) -> &[String] {
    let Some(first_error) = lines.iter().position(|line| line.trim_start().starts_with("Error: ")) else {
        return &lines[lines.len().saturating_sub(LAST_LINES)..];
    };
    let further = lines[first_error + 1..].iter().take_while(|line| !starts_repetition(line)).count();
    &lines[first_error..=first_error + further]
}

/// Terragrunt repeats the engine's errors after such a line.
fn starts_repetition(line: &str) -> bool {
    line.contains(" invocation failed in ") || line.contains(" occurred:")
}
