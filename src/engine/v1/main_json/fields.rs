//! Reads the fields of one JSON object, and refuses those that nobody asked for.

use crate::engine::target::{NAME_RULE, is_name};
use crate::lang::error::{At, Result, error, fail, suggestion};
use crate::lang::syntax::{Expr, Parser};
use crate::lang::value::{Data, Entries, Value};

/// Terraform's JSON syntax takes this key for a comment.
const COMMENT: &str = "//";

pub struct Fields<'a> {
    entries: &'a Entries,
    asked: Vec<&'static str>,
}

impl<'a> Fields<'a> {
    /// Runs `read` on the object, then refuses any field that it left.
    pub fn read<T>(json: &'a Value, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut fields = Self::new(json)?;
        let outcome = read(&mut fields)?;
        match fields.rest().next() {
            None => Ok(outcome),
            Some((name, _)) => match suggestion(name, fields.asked.iter().copied()) {
                hint if hint.is_empty() => fail!("unknown key `{name}`; the keys are {}", fields.asked.join(", ")),
                hint => fail!("unknown key `{name}`{hint}"),
            },
        }
    }

    pub fn new(json: &'a Value) -> Result<Self> {
        let entries = json.entries().ok_or_else(|| error!("an object is needed, not {}", json.kind()))?;
        Ok(Self { entries, asked: Vec::new() })
    }

    pub fn rest(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.entries.iter().filter(|(name, _)| *name != COMMENT && !self.asked.contains(&name.as_str()))
    }

    /// A null counts as present.
    pub fn raw(&mut self, name: &'static str) -> Option<&'a Value> {
        self.asked.push(name);
        self.entries.get(name)
    }

    pub fn optional<T>(&mut self, name: &'static str, read: impl FnOnce(&'a Value) -> Result<T>) -> Result<Option<T>> {
        self.raw(name).filter(|json| !json.is_null()).map(read).transpose().at(name)
    }

    pub fn required<T>(&mut self, name: &'static str, read: impl FnOnce(&'a Value) -> Result<T>) -> Result<T> {
        match self.raw(name) {
            Some(json) => read(json).at(name),
            None => match self.entries.keys().find(|key| !suggestion(key, [name]).is_empty()) {
                Some(near) => fail!("`{name}` is required; is `{near}` a misspelling of it?"),
                None => fail!("`{name}` is required"),
            },
        }
    }

    pub fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.optional(name, Value::to_bool)?.unwrap_or(false))
    }

    /// A list, or one item written without the brackets.
    pub fn list<T>(&mut self, name: &'static str, read: impl Fn(&'a Value) -> Result<T>) -> Result<Vec<T>> {
        let items = match self.raw(name) {
            None | Some(Value { data: Data::Null(_), .. }) => &[],
            Some(json) => json.items().unwrap_or(std::slice::from_ref(json)),
        };
        items.iter().enumerate().map(|(index, item)| read(item).at(format_args!("{name}[{index}]"))).collect()
    }

    /// An object whose keys are names.
    pub fn named<T>(&mut self, name: &'static str, read: impl Fn(String, &'a Value) -> Result<T>) -> Result<Vec<T>> {
        let Some(fields) = self.optional(name, Self::new)? else { return Ok(Vec::new()) };
        let one = |(key, json): (&String, _)| {
            checked_name(key).and_then(|key| read(key, json)).at(format_args!("{name}.{key}"))
        };
        fields.rest().map(one).collect()
    }
}

pub fn text(json: &Value) -> Result<String> {
    json.as_str().map(str::to_owned).ok_or_else(|| error!("a string is needed, not {}", json.kind()))
}

pub fn name(json: &Value) -> Result<String> {
    checked_name(&text(json)?)
}

fn checked_name(text: &str) -> Result<String> {
    if is_name(text) { Ok(text.to_owned()) } else { fail!("{NAME_RULE}") }
}

/// Text that is an expression in itself; `${ }` around it is tolerated.
pub fn bare(json: &Value) -> Result<String> {
    let text = text(json)?;
    Ok(text.strip_prefix("${").and_then(|inner| inner.strip_suffix('}')).unwrap_or(&text).to_owned())
}

pub fn bare_expr(json: &Value) -> Result<Expr> {
    Parser::default().expression(&bare(json)?)?.check()
}

/// A JSON value in which every string, keys included, is a template.
pub fn from_json(json: &Value) -> Result<Expr> {
    Parser::default().json(json)?.check()
}
