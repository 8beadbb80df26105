//! The mistakes in a policy, all of them at once.

use std::fmt;

/// Every mistake found in a policy and the files it extends.
#[derive(Debug, Clone)]
pub struct PolicyError {
    subject: &'static str,
    mistakes: Vec<Mistake>,
}

impl PolicyError {
    pub(super) fn about(subject: &'static str, mut mistakes: Vec<Mistake>) -> Self {
        mistakes.sort();
        mistakes.dedup();
        Self { subject, mistakes }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mistake {
    file: String,
    line: Option<usize>,
    message: String,
}

impl Mistake {
    pub fn new(file: &str, line: Option<usize>, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line, message: message.into() }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, message } = self;
        write!(f, "{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has {}", self.subject, crate::value::counted(self.mistakes.len(), "mistake"))?;
        self.mistakes.iter().try_for_each(|mistake| write!(f, "\n  {mistake}"))
    }
}

impl std::error::Error for PolicyError {}

/// "did you mean `x`?" for the nearest of `valid`, or the list of them when none is near.
pub fn suggestion<'v>(wrong: &str, valid: impl IntoIterator<Item = &'v str>) -> String {
    let valid: Vec<_> = valid.into_iter().filter(|name| !name.starts_with('$')).collect();
    let wrong: String = wrong.chars().take(100).flat_map(char::to_lowercase).collect();
    let scored = valid.iter().map(|name| (strsim::jaro_winkler(&wrong, name), name));
    match scored.max_by(|(one, _), (other, _)| one.total_cmp(other)) {
        Some((likeness, name)) if likeness >= 0.75 || valid.len() > 12 => format!("did you mean `{name}`?"),
        _ => format!("expected one of `{}`", valid.join("`, `")),
    }
}
