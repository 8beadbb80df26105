//! Version constraints such as `>= 1.2, < 2`, of the engine, of providers and of modules.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::config::Dialect;
use crate::lang::error::{Error, Result, error};

/// The longer spellings first, since each is tried as a prefix.
const OPERATORS: [(&str, Operator); 8] = [
    ("~>", Operator::Compatible),
    (">=", Operator::Not(Ordering::Less)),
    ("<=", Operator::Not(Ordering::Greater)),
    ("!=", Operator::Not(Ordering::Equal)),
    (">", Operator::Is(Ordering::Greater)),
    ("<", Operator::Is(Ordering::Less)),
    ("=", Operator::Is(Ordering::Equal)),
    ("", Operator::Is(Ordering::Equal)),
];

/// The release whose behaviour the engine follows.
pub fn followed_version(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Terraform => "1.15.5",
        Dialect::OpenTofu => "1.11.5",
    }
}

#[derive(Debug)]
pub struct Constraints {
    written: String,
    bounds: Vec<(Operator, Version)>,
}

#[derive(Debug, Clone, Copy)]
enum Operator {
    Is(Ordering),
    Not(Ordering),
    /// `~>`: only the last number that is written may grow.
    Compatible,
}

#[derive(Debug)]
struct Version {
    numbers: Vec<u64>,
    /// What follows a `-`, as in `1.0.0-beta1`.
    preview: Option<String>,
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('v').split('+').next()?;
        let (numbers, preview) = text.split_once('-').map_or((text, None), |(numbers, rest)| (numbers, Some(rest)));
        let numbers = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        Some(Self { numbers, preview: preview.map(str::to_owned) })
    }

    fn number(&self, position: usize) -> u64 {
        self.numbers.get(position).copied().unwrap_or(0)
    }

    fn compare(&self, other: &Self) -> Ordering {
        let length = self.numbers.len().max(other.numbers.len());
        let by_numbers = (0..length).map(|at| self.number(at)).cmp((0..length).map(|at| other.number(at)));
        by_numbers.then(self.preview.is_none().cmp(&other.preview.is_none())).then(self.preview.cmp(&other.preview))
    }

    fn meets(&self, operator: Operator, bound: &Self) -> bool {
        match operator {
            Operator::Is(order) => self.compare(bound) == order,
            Operator::Not(order) => self.compare(bound) != order,
            Operator::Compatible => {
                let mut fixed = 0..bound.numbers.len().saturating_sub(1);
                self.compare(bound).is_ge() && fixed.all(|at| self.number(at) == bound.number(at))
            }
        }
    }
}

impl Constraints {
    pub fn allow(&self, version: &str) -> bool {
        Version::parse(version).is_some_and(|it| self.bounds.iter().all(|(operator, bound)| it.meets(*operator, bound)))
    }
}

impl FromStr for Constraints {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bound = |part: &str| {
            let (operator, rest) = OPERATORS.iter().find_map(|(sign, it)| Some((*it, part.strip_prefix(sign)?)))?;
            Some((operator, Version::parse(rest)?))
        };
        let bounds = text.split(',').map(str::trim).filter(|part| !part.is_empty()).map(bound).collect::<Option<_>>();
        let bounds = bounds.ok_or_else(|| error!("a version constraint is written as in \">= 1.2, < 2\""))?;
        Ok(Self { written: text.to_owned(), bounds })
    }
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::address::quote(&self.written))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_allows_what_the_engines_do() {
        for (constraints, allowed, refused) in [
            ("1.2", "1.2.0", "1.2.1"),
            ("= v1.2.3", "1.2.3+build", "1.2.3-beta1"),
            (">= 1.9, <2", "1.10.0", "2.0.0"),
            ("> 1.2.0-rc1, <= 1.2, != 1.1", "1.2.0", "1.2.0-beta1"),
            ("~> 1.2", "1.15.5", "2.0.0"),
            ("~> 1.2.3", "1.2.9", "1.3.0"),
            ("~> 1.2.3", "1.2.3", "1.2.2"),
            ("", "0.1.0", "latest"),
        ] {
            let parsed: Constraints = constraints.parse().unwrap();
            assert!(parsed.allow(allowed) && !parsed.allow(refused), "{constraints}");
        }
        assert!("^1.2".parse::<Constraints>().is_err());
    }
}
