//! What one evaluation has touched and spent. It is kept per thread because `cel` takes plain function pointers.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use cel::ExecutionError;
use regex::Regex;

use super::operators::failure;
use crate::value::AttrPath;

/// For one condition on one change. A step is an access, or a value that is visited, compared or copied.
const MOST_STEPS: usize = 5_000_000;
const STEPS_TO_COMPILE_A_REGEX: usize = 5_000;

thread_local! {
    static UNKNOWNS: RefCell<Vec<AttrPath>> = const { RefCell::new(Vec::new()) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static REGEXES: RefCell<HashMap<String, Regex>> = RefCell::default();
}

pub fn start() {
    STEPS.set(0);
    forget_since(0);
}

pub fn spend(steps: usize) -> Result<(), ExecutionError> {
    STEPS.set(STEPS.get().saturating_add(steps));
    match is_spent() {
        true => Err(failure(format!("it takes more than the limit of {MOST_STEPS} steps; nest fewer loops"))),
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
    REGEXES.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            spend(STEPS_TO_COMPILE_A_REGEX)?;
            let regex =
                Regex::new(pattern).map_err(|_| failure("`matches` was given an invalid regular expression"))?;
            compiled.insert(pattern.to_owned(), regex);
        }
        Ok(compiled.get(pattern).is_some_and(|regex| regex.is_match(text)))
    })
}
