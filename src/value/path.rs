//! Paths to attributes, written `settings[0].disk_size` or `tags["a.b"]`.

use std::fmt;
use std::str::FromStr;

use super::Value;
use crate::address::{quote, unquote};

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

    /// The names in a path that the catalogue gives as text, without its list positions.
    pub fn names(text: &str) -> impl Iterator<Item = &str> {
        segments(text).map_while(Result::ok).filter_map(|segment| match segment {
            Segment::Name(name) | Segment::Quoted(name) => Some(name),
            Segment::Index(_) | Segment::AnyIndex => None,
        })
    }

    /// The path of those names.
    pub fn of_names(text: &str) -> Self {
        Self(Self::names(text).map(|name| Step::Key(name.to_owned())).collect())
    }

    /// The top-level attribute that a written path starts at.
    pub fn first_name(text: &str) -> Option<&str> {
        Self::names(text).next()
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
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if is_bare_name(key) && position == 0 => f.write_str(key)?,
                Step::Key(key) if is_bare_name(key) => write!(f, ".{key}")?,
                Step::Key(key) => write!(f, "[{}]", quote(key))?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

/// Whether a key can be written after a dot.
pub fn is_bare_name(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(r#"an attribute is written name.name, with a key that holds a dot as name["a.b"]"#)]
pub struct PathError;

/// One part of a path as it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'t> {
    Name(&'t str),
    /// What stands between `["` and `"]`, escapes and all.
    Quoted(&'t str),
    Index(usize),
    /// `[*]`
    AnyIndex,
}

/// Splits the text of a path. Nothing follows an error.
pub fn segments(mut rest: &str) -> impl Iterator<Item = Result<Segment<'_>, PathError>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let found = first_segment(rest);
        rest = found.map_or("", |(_, after)| after.strip_prefix('.').unwrap_or(after));
        Some(found.map(|(segment, _)| segment).ok_or(PathError))
    })
}

fn first_segment(text: &str) -> Option<(Segment<'_>, &str)> {
    if let Some(quoted) = text.strip_prefix("[\"") {
        let (key, after) = quoted.split_once("\"]")?;
        return Some((Segment::Quoted(key), after));
    }
    if let Some(bracketed) = text.strip_prefix('[') {
        let (inside, after) = bracketed.split_once(']')?;
        let segment = if inside == "*" { Segment::AnyIndex } else { Segment::Index(inside.parse().ok()?) };
        return Some((segment, after));
    }
    let end = text.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(text.len());
    let (name, after) = text.split_at(end);
    (!name.is_empty()).then_some((Segment::Name(name), after))
}

/// Reads what `Display` writes.
impl FromStr for AttrPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let mut steps = Vec::new();
        for segment in segments(text) {
            steps.push(match segment? {
                Segment::Name(name) => Step::Key(name.to_owned()),
                Segment::Quoted(escaped) => Step::Key(unquote(&format!("{escaped}\"")).ok_or(PathError)?.0),
                Segment::Index(index) => Step::Index(index),
                Segment::AnyIndex => return Err(PathError),
            });
        }
        if steps.is_empty() { Err(PathError) } else { Ok(Self(steps)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_reads_back_as_it_is_written() {
        for text in ["a", "a[0].b", r#"tags["a.b"].c"#, r#"["a \"b\"\n"][12]"#] {
            assert_eq!(text.parse::<AttrPath>().unwrap().to_string(), text);
        }
        for text in ["", "a..b", "a[", "a[x]", "a[*]", r#"a["b"#] {
            assert_eq!(text.parse::<AttrPath>(), Err(PathError), "{text}");
        }
    }
}
