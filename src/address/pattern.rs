//! Address patterns: like `-target`, a pattern covers what it names and all inside it. Each name may hold a glob.

use std::fmt;
use std::str::FromStr;

use super::segments::{Segment, split};
use super::{Address, AddressError, Key, Mode, NameGlob};

/// Selects resource instances, such as `module.app`, `aws_instance.web[0]` or `**.aws_db_*.*`.
#[derive(Debug, Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: String,
    pub(super) modules: Vec<NamePattern>,
    /// `**`: any further modules may come between `modules` and the resource.
    pub(super) any_depth: bool,
    /// `None` covers everything inside `modules`.
    pub(super) resource: Option<ResourcePattern>,
}

#[derive(Debug, Clone)]
pub(super) struct NamePattern {
    pub name: NameGlob,
    pub key: Option<Key>,
}

#[derive(Debug, Clone)]
pub(super) struct ResourcePattern {
    mode: Mode,
    pub type_name: NameGlob,
    pub instance: NamePattern,
}

impl NamePattern {
    fn new(segment: &Segment<'_>) -> Result<Self, AddressError> {
        Ok(Self { name: segment.name.parse()?, key: segment.key.clone().filter(|key| *key != Key::Any) })
    }

    fn matches(&self, name: &str, key: Option<&Key>) -> bool {
        self.name.matches(name) && self.key.as_ref().is_none_or(|wanted| Some(wanted) == key)
    }
}

impl ResourcePattern {
    fn new(segments: &[Segment<'_>]) -> Result<Option<Self>, AddressError> {
        const SHAPE: AddressError = AddressError(
            "a pattern is module.NAME, TYPE.NAME or both; write TYPE.* for a whole type and **.TYPE.* for any module",
        );
        let every_name = Segment { name: "*", key: None };
        let (mode, segments) = match segments {
            [Segment { name, key: None }, rest @ ..] if !rest.is_empty() => {
                Mode::from_keyword(name).map_or((Mode::Managed, segments), |mode| (mode, rest))
            }
            _ => (Mode::Managed, segments),
        };
        let (type_name, instance) = match segments {
            [] => return Ok(None),
            [Segment { name, key: None }] if name.contains('*') => (name, &every_name),
            [Segment { name, key: None }, instance] => (name, instance),
            _ => return Err(SHAPE),
        };
        let pattern = Self { mode, type_name: type_name.parse()?, instance: NamePattern::new(instance)? };
        let covers_all = mode == Mode::Managed
            && pattern.type_name.matches_all()
            && pattern.instance.name.matches_all()
            && pattern.instance.key.is_none();
        Ok((!covers_all).then_some(pattern))
    }
}

impl Pattern {
    pub fn covers_all(&self) -> bool {
        self.modules.is_empty() && self.resource.is_none()
    }

    pub fn covers(&self, address: &Address) -> bool {
        let steps = &address.module.0;
        let inside = steps.len() >= self.modules.len()
            && self.modules.iter().zip(steps).all(|(wanted, step)| wanted.matches(&step.name, step.key.as_ref()));
        if !inside {
            return false;
        }
        let Some(resource) = &self.resource else { return true };
        let is_at_depth = self.any_depth || steps.len() == self.modules.len();
        is_at_depth
            && resource.mode == address.mode
            && resource.type_name.matches(&address.type_name)
            && resource.instance.matches(&address.name, address.key.as_ref())
    }
}

impl FromStr for Pattern {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let text = text.trim();
        let segments = split(text)?;
        let mut rest = segments.as_slice();
        let mut modules = Vec::new();
        while let [Segment { name: "module", key: None }, call, after @ ..] = rest {
            modules.push(NamePattern::new(call)?);
            rest = after;
        }
        let any_depth = matches!(rest, [Segment { name: "**", key: None }, ..]);
        let resource = ResourcePattern::new(rest.get(usize::from(any_depth)..).unwrap_or_default())?;
        Ok(Self { text: text.to_owned(), modules, any_depth, resource })
    }
}

impl TryFrom<String> for Pattern {
    type Error = AddressError;

    fn try_from(text: String) -> Result<Self, AddressError> {
        text.parse()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::address::PatternSet;

    #[test]
    fn a_pattern_covers_what_it_names_and_all_inside_it() {
        for (pattern, address, covered) in [
            ("module.app", r#"module.app["x"].aws_instance.web[0]"#, true),
            ("module.app", "module.app2.aws_instance.web", false),
            ("module.app.*", "module.app.module.db.aws_instance.web", true),
            (r#"module.app["x"]"#, r#"module.app["y"].a.b"#, false),
            (r#"module.app["x"].a.b"#, r#"module.app["x"].a.b[3]"#, true),
            ("module.app[*].a.b", "module.app[2].a.b", true),
            ("module.*-db", "module.orders-db.a.b", true),
            ("a.b[0]", "a.b[0]", true),
            ("a.b[0]", "a.b0", false),
            ("a.b[0]", r#"a.b["0"]"#, false),
            (r#"a.b["*"]"#, r#"a.b["x"]"#, false),
            ("a.b", "module.m.a.b", false),
            ("a.b", "data.a.b", false),
            ("data.a.b", "data.a.b", true),
            ("**.aws_db_*.*", "module.m.module.n.aws_db_instance.b", true),
            ("**.aws_db_*.*", r#"a.b["x.aws_db_instance.y"]"#, false),
            ("module.m*.**.a.b?c[1]", "module.m1.module.n.a.bxc[1]", true),
            ("module.m*.**.a.b*", "module.n.module.m.a.b", false),
            ("**.a.b", "a.b[0]", true),
            ("a.{b,c}", "a.c", true),
            ("*", "module.m.a.b", true),
        ] {
            let (parsed, target) = (pattern.parse::<Pattern>().unwrap(), address.parse().unwrap());
            assert_eq!(parsed.covers(&target), covered, "{pattern} on {address}");
            assert_eq!(PatternSet::new(vec![parsed]).covers(&target), covered, "set of {pattern} on {address}");
        }
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        for text in ["", "aws_s3_bucket", "module", "*.a.b", "a.b[x]", "a.{b"] {
            assert!(text.parse::<Pattern>().is_err(), "{text}");
        }
    }
}
