//! Why a JSON document could not be parsed. No message quotes the input, which may be a secret.

use std::fmt;

use super::window::LineColumn;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is cut off")]
    CutOff,
    #[error("{0}")]
    Syntax(&'static str),
    #[error("it is nested too deeply")]
    TooDeep,
    #[error("a value of the wrong kind")]
    WrongKind,
    #[error("missing field `{0}`")]
    MissingField(&'static str),
    #[error("duplicate field `{0}`")]
    DuplicateField(&'static str),
}

/// Boxed, since every step of the parser returns room for one.
#[derive(Debug)]
pub struct JsonError(Box<Located>);

#[derive(Debug)]
struct Located {
    fault: Fault,
    location: Option<LineColumn>,
}

impl JsonError {
    pub fn fault(&self) -> Fault {
        self.0.fault
    }

    /// Gives the error a location, unless it has one.
    pub fn or_at(mut self, location: impl FnOnce() -> LineColumn) -> Self {
        self.0.location.get_or_insert_with(location);
        self
    }
}

impl From<Fault> for JsonError {
    fn from(fault: Fault) -> Self {
        Self(Box::new(Located { fault, location: None }))
    }
}

impl fmt::Display for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.location {
            Some(LineColumn { line, column }) => write!(f, "{} at line {line} column {column}", self.fault()),
            None => self.fault().fmt(f),
        }
    }
}

impl std::error::Error for JsonError {}

impl serde::de::Error for JsonError {
    /// serde's own message would quote the value.
    fn custom<T: fmt::Display>(_message: T) -> Self {
        Fault::WrongKind.into()
    }

    fn missing_field(name: &'static str) -> Self {
        Fault::MissingField(name).into()
    }

    fn duplicate_field(name: &'static str) -> Self {
        Fault::DuplicateField(name).into()
    }
}
