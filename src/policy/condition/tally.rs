//! What one evaluation has touched and spent. It is kept per thread because `cel` takes plain function pointers.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use cel::ExecutionError;
use regex::{Regex, RegexBuilder};

use super::operators::failure;
use crate::value::AttrPath;

/// For one condition on one change. A step is an access, a value that is visited, or a few bytes of text.
const MOST_STEPS: usize = 5_000_000;
/// For text that is copied, or gone through character by character.
pub const SCANNED_BYTES_PER_STEP: usize = 16;
/// For text that is compared, hashed or searched for a fixed part, which is far quicker.
pub const SEARCHED_BYTES_PER_STEP: usize = 256;

/// A regular expression that compiles to more is large. `\w{200}` is one.
const SMALL_REGEX_BYTES: usize = 256 << 10;
const STEPS_TO_COMPILE_A_REGEX: usize = 5_000;
const STEPS_TO_COMPILE_A_LARGE_REGEX: usize = 100_000;
/// Patterns may come from the plan, so there may be no end to them.
const MOST_REGEXES_KEPT: usize = 1_000;

struct Compiled {
    regex: Regex,
    bytes_per_step: usize,
}

thread_local! {
    static UNKNOWNS: RefCell<Vec<AttrPath>> = const { RefCell::new(Vec::new()) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static REGEXES: RefCell<HashMap<String, Compiled>> = RefCell::default();
}

pub fn start() {
    STEPS.set(0);
    forget_since(0);
}

pub fn spend(steps: usize) -> Result<(), ExecutionError> {
    STEPS.set(STEPS.get().saturating_add(steps));
    match is_spent() {
        true => Err(failure(format!(
            "it takes more than the limit of {MOST_STEPS} steps; nest fewer loops, or search long texts outside them"
        ))),
        false => Ok(()),
    }
}

pub fn is_spent() -> bool {
    STEPS.get() > MOST_STEPS
}

/// Notes an unknown value, and gives the error that carries it outwards.
pub fn touch(path: &AttrPath) -> ExecutionError {
    UNKNOWNS.with_borrow_mut(|touched| touched.push(path.clone()));
    failure("a value is known only after apply")
}

pub fn mark() -> usize {
    UNKNOWNS.with_borrow(Vec::len)
}

pub fn forget_since(mark: usize) {
    UNKNOWNS.with_borrow_mut(|touched| touched.truncate(mark));
}

/// The unknown values that were touched and not absorbed.
pub fn unknowns() -> Vec<AttrPath> {
    let mut touched = UNKNOWNS.take();
    touched.sort();
    touched.dedup();
    touched
}

/// Compiles each pattern once, where `cel`'s own `matches` would on every call.
pub fn is_match(text: &str, pattern: &str) -> Result<bool, ExecutionError> {
    spend(pattern.len() / SEARCHED_BYTES_PER_STEP)?;
    REGEXES.with_borrow_mut(|known| {
        if !known.contains_key(pattern) {
            if known.len() >= MOST_REGEXES_KEPT {
                known.clear();
            }
            known.insert(pattern.to_owned(), compile(pattern)?);
        }
        let Some(compiled) = known.get(pattern) else { return Ok(false) };
        spend(text.len() / compiled.bytes_per_step)?;
        Ok(compiled.regex.is_match(text))
    })
}

fn compile(pattern: &str) -> Result<Compiled, ExecutionError> {
    let invalid = || failure("`matches` was given an invalid regular expression");
    spend(STEPS_TO_COMPILE_A_REGEX.saturating_add(pattern.len()))?;
    match RegexBuilder::new(pattern).size_limit(SMALL_REGEX_BYTES).build() {
        Ok(regex) => Ok(Compiled { regex, bytes_per_step: SCANNED_BYTES_PER_STEP }),
        Err(regex::Error::CompiledTooBig(_)) => {
            spend(STEPS_TO_COMPILE_A_LARGE_REGEX)?;
            Ok(Compiled { regex: Regex::new(pattern).map_err(|_| invalid())?, bytes_per_step: 1 })
        }
        Err(_) => Err(invalid()),
    }
}
