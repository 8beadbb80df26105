//! conftest's conventions: which rules are evaluated, what excepts them, and what their results mean.

use std::collections::{BTreeMap, BTreeSet};

use globset::Glob;
use regorus::Value;
use regorus::unstable::{Rule, RuleHead};

use super::errors::RegoLine;
use super::syntax::{self, Parsed, if_defined, spelled};
use crate::policy::error::Mistake;
use crate::policy::rego::{Check, RULE_PREFIX, Raised, RegoEntry};
use crate::policy::{Level, suggestion};

const KINDS: [(&str, Level); 3] = [("deny", Level::Block), ("violation", Level::Block), ("warn", Level::Review)];
const EXCEPTION: &str = "exception";

/// How one check is evaluated.
#[derive(Debug)]
pub struct Query {
    pub check: Check,
    /// Gives two arrays: the rule's value if it has one, and the names that the package's exceptions list.
    pub text: String,
    /// The name under which an exception lists the rule.
    suffix: String,
    /// Its first definition.
    place: RegoLine,
}

/// The level of a check with this name, and the suffix.
fn kind_of(name: &str) -> Option<(Level, &str)> {
    let (kind, suffix) = name.split_once('_').unwrap_or((name, ""));
    let (_, level) = KINDS.into_iter().find(|(known, _)| *known == kind)?;
    name.split('_').all(|word| !word.is_empty()).then_some((level, suffix))
}

pub fn is_queried(name: &str) -> bool {
    name == EXCEPTION || kind_of(name).is_some()
}

/// The checks of the packages that the entries pick, in order.
pub fn find(modules: &[Parsed<'_>], entries: &[RegoEntry], mistakes: &mut Vec<Mistake>) -> Vec<Query> {
    let picked = picked_namespaces(modules, entries, mistakes);
    let mut queries = BTreeMap::new();
    for module in modules.iter().filter(|module| picked.contains(&module.namespace())) {
        for rule in &module.tree.policy {
            match Query::of(module, rule) {
                Ok(Some(query)) => drop(queries.entry(query.check.clone()).or_insert(query)),
                Ok(None) => {}
                Err(mistake) => mistakes.push(mistake),
            }
        }
    }
    queries.into_values().collect()
}

fn picked_namespaces(modules: &[Parsed<'_>], entries: &[RegoEntry], mistakes: &mut Vec<Mistake>) -> Vec<String> {
    let all: Vec<_> = modules.iter().map(Parsed::namespace).collect();
    let mut picked = Vec::new();
    for (number, entry) in entries.iter().enumerate() {
        if entry.namespaces.is_empty() {
            picked.extend(modules.iter().filter(|module| module.file.entries.contains(&number)).map(Parsed::namespace));
        }
        for pattern in &entry.namespaces {
            let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
            let is_named = |name: &&String| *name == pattern || glob.as_ref().is_some_and(|glob| glob.is_match(name));
            if !all.iter().any(|name| is_named(&name)) {
                let hint = suggestion(pattern, all.iter().map(String::as_str).collect::<BTreeSet<_>>());
                mistakes.push(entry.mistake(format!("there is no package `{pattern}`; {hint}")));
            }
            picked.extend(all.iter().filter(is_named).cloned());
        }
    }
    picked
}

impl Query {
    /// `None` if the rule is no check.
    fn of(module: &Parsed<'_>, rule: &Rule) -> Result<Option<Self>, Mistake> {
        let defined = syntax::head_of(rule);
        let ([name], None) = (defined.path.as_slice(), syntax::parameters(rule)) else { return Ok(None) };
        let Some((level, suffix)) = kind_of(name) else { return Ok(None) };
        let place = module.place(rule.span().line);
        if matches!(rule, Rule::Spec { head: RuleHead::Compr { assign: None, .. }, .. }) && !defined.indexes.is_empty()
        {
            return Err(place.mistake(format!("`{name}[...] if` gives no messages; write `{name} contains ... if`")));
        }
        let package = spelled(&module.package);
        let (value, excepted) = (format!("{package}.{name}"), format!("{package}.{EXCEPTION}[_][_]"));
        Ok(Some(Self {
            check: Check { id: format!("{RULE_PREFIX}{}", module.namespace()), name: name.clone(), level },
            text: format!("[{}, {}]", if_defined(&value), if_defined(&excepted)),
            suffix: suffix.to_owned(),
            place,
        }))
    }

    /// Like conftest, it passes over whatever is neither a string nor an object.
    pub fn results(&self, answer: &Value) -> Result<Vec<Raised<'_>>, Mistake> {
        let (value, excepted) = (&answer[0][0], &answer[1]);
        if members(excepted).contains(&&Value::from(self.suffix.as_str())) {
            return Ok(Vec::new());
        }
        let mut raised = Vec::new();
        for result in members(value) {
            let (message, details) = match (result, &result["msg"]) {
                (Value::String(message), _) => (message, serde_json::Value::Null),
                (Value::Object(_), Value::String(message)) => {
                    (message, serde_json::to_value(result).unwrap_or_default())
                }
                (Value::Object(_), _) => {
                    let message = format!("a result of `{}` is an object without a string in `msg`", self.check.name);
                    return Err(self.place.mistake(message));
                }
                _ => continue,
            };
            if !message.is_empty() {
                raised.push(Raised { check: &self.check, message: message.to_string(), details });
            }
        }
        Ok(raised)
    }
}

/// Those of a set or an array.
pub fn members(value: &Value) -> Vec<&Value> {
    match value {
        Value::Set(set) => set.iter().collect(),
        Value::Array(array) => array.iter().collect(),
        _ => Vec::new(),
    }
}
