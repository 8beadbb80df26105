//! Paths to attributes, written `settings[0].disk_size` or `tags["a.b"]`.

use std::fmt;

use super::Value;
use crate::address::quote;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AttrPath(pub Vec<Step>);

impl AttrPath {
    /// The path of a top-level attribute.
    pub fn attribute(name: &str) -> Self {
        Self(vec![Step::Key(name.to_owned())])
    }

    /// Reads a path as the plan writes it: a list of names and numbers.
    pub fn from_value(steps: &Value<'_>) -> Self {
        let step = |step: &Value<'_>| match step.as_str() {
            Some(key) => Some(Step::Key(key.to_owned())),
            None => step.as_text()?.parse().ok().map(Step::Index),
        };
        // A step into a set is the member itself; the path then ends at the set.
        Self(steps.one_or_many().iter().map_while(step).collect())
    }

    /// The top-level attribute that the path starts at.
    pub fn root(&self) -> Option<&str> {
        self.keys().next()
    }

    /// The names along the path, without list positions.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
    }
}

impl fmt::Display for AttrPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_name = |key: &str| {
            key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        };
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if is_name(key) && position == 0 => f.write_str(key)?,
                Step::Key(key) if is_name(key) => write!(f, ".{key}")?,
                Step::Key(key) => write!(f, "[{}]", quote(key))?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
