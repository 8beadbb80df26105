//! The one error type of the language and the engine. Its text never holds a sensitive value.

use std::fmt::Display;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

/// Builds an [`Error`] as `format!` builds a string.
macro_rules! error {
    ($($format:tt)*) => { $crate::lang::error::Error(format!($($format)*)) };
}

/// Returns an [`Error`] from the enclosing function.
macro_rules! fail {
    ($($format:tt)*) => { return Err($crate::lang::error::Error(format!($($format)*))) };
}

pub(crate) use {error, fail};

/// Says where an error happened.
pub trait At<T> {
    fn at(self, place: impl Display) -> Result<T>;

    /// For a place that costs something to name, which is then done only on an error.
    fn at_with<P: Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn at(self, place: impl Display) -> Result<T> {
        self.map_err(|cause| error!("{place}: {cause}"))
    }

    fn at_with<P: Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|cause| error!("{}: {cause}", place()))
    }
}

/// "; did you mean `x`?" when one of `known` is close to `written`, or else nothing.
pub fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known.into_iter().filter(|name| name.len().abs_diff(written.len()) <= 2 && name.len() <= 200);
    let nearest = scored.map(|name| (strsim::osa_distance(written, name), name)).min();
    match nearest {
        Some((distance, name)) if distance <= 2 && distance < written.len() => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}

/// Joins errors into one, a line each, up to a number that a person would read.
pub fn combined(errors: &[String]) -> Error {
    const SHOWN: usize = 20;
    let mut lines: Vec<String> = errors.iter().take(SHOWN).cloned().collect();
    if errors.len() > SHOWN {
        lines.push(format!("and {} more", errors.len() - SHOWN));
    }
    Error(lines.join("\nerror: "))
}
