//! Evaluation against a plan's objects, after which only what is known after apply is a hole.

use std::path::Path;
use std::sync::Arc;

use super::Tracer;
use crate::address::{Address, Key};
use crate::config::{BlockId, Checkout, Files};
use crate::lang::{Data, Entries, Mark, Number, Operation, Type, Value};
use crate::source::term::{Read, Term};
use crate::value::{self, Kind};

const MOST_INSTANCES: usize = 100_000;
/// Past this many parts, a value is not taken to be sure.
const MOST_PARTS: usize = 1000;

/// These take any text.
const TEXT_FUNCTIONS: [&str; 4] = ["lower", "replace", "trimprefix", "trimsuffix"];

/// The resources and data sources of a plan.
pub trait Objects: Sync {
    /// The keys of the instances that a resource has after the apply.
    fn keys(&self, resource: &Address) -> Vec<Key>;

    /// The planned attributes of one instance.
    fn attributes(&self, instance: &Address) -> Option<value::Value<'_>>;

    /// Whether what is read will be a text that is not empty.
    fn gives_text(&self, read: &Read) -> bool;
}

impl<'s> Tracer<'s> {
    /// Gives each reference the planned value. A [`Read`] then names an instance, and its steps are a path in that.
    pub fn with_objects(self, objects: &'s dyn Objects) -> Self {
        Self { objects: Some(objects), ..self }
    }

    /// Lets `file` and `templatefile` read the files of a checkout, in which the root module is in `folder`.
    pub fn with_files(self, checkout: &'s Checkout, folder: &'s Path) -> Self {
        Self { disk: Some((checkout, folder)), ..self }
    }

    /// A file outside the checkout is never read.
    pub(super) fn file_on_disk(&self, path: &str) -> Option<Arc<[u8]>> {
        let (checkout, folder) = self.disk?;
        let path = checkout.relative(&folder.join(path));
        if path.starts_with("..") || !checkout.top.join(&path).is_file() {
            return None;
        }
        checkout.read(&path).ok().map(Arc::from)
    }

    /// What a reference to a whole resource gives: one object, a list of them or a map of them.
    pub(super) fn resource(&self, objects: &dyn Objects, resource: &Address) -> Value {
        let module = &resource.module.0;
        let block = BlockId::from(resource);
        let instance = |key: Option<Key>| self.instance(objects, Address { key, ..resource.clone() });
        if !self.is_repeated(module, &block) {
            return instance(None);
        }
        let repetition = self.repetition(module, &block);
        let planned = || Some(objects.keys(resource)).filter(|keys| !keys.is_empty());
        let Some(keys) = keys_of(&repetition).or_else(planned) else { return self.add(Term::Hidden(0)) };
        let is_counted = self.expression(module, &block, "count").is_some();
        by_key(keys, is_counted, |key| instance(Some(key)))
    }

    fn instance(&self, objects: &dyn Objects, address: Address) -> Value {
        match objects.attributes(&address) {
            Some(attributes) => self.with_holes(&attributes, &Arc::new(address), &mut Vec::new()),
            None => self.add(Term::Hidden(0)),
        }
    }

    fn with_holes(&self, planned: &value::Value<'_>, instance: &Arc<Address>, steps: &mut Vec<String>) -> Value {
        let mut member = |step: String, member| {
            steps.push(step);
            let converted = self.with_holes(member, instance, steps);
            steps.pop();
            converted
        };
        let converted = match planned.kind() {
            Kind::Null => Value::default(),
            Kind::Bool(flag) => (*flag).into(),
            Kind::Number(digits) => Number::parse(digits).map_or_else(|| digits[..].into(), Value::from),
            Kind::String(text) => text[..].into(),
            Kind::List(items) => {
                let items = items.iter().enumerate().map(|(index, item)| member(index.to_string(), item));
                Value::tuple(items.collect())
            }
            Kind::Map(_) => {
                let entries = planned.entries().map(|(key, entry)| (key.to_owned(), member(key.to_owned(), entry)));
                Value::object(entries.collect::<Entries>())
            }
            Kind::Unknown => self.pending(instance, steps),
        };
        if planned.is_sensitive() { converted.marked(Mark::Sensitive) } else { converted }
    }

    fn pending(&self, instance: &Arc<Address>, path: &[String]) -> Value {
        let steps = path.iter().cloned().map(Some).collect();
        let read = Read { resource: Arc::clone(instance), steps, computed_keys: Vec::new(), query: Value::default() };
        let is_text = self.objects.is_some_and(|objects| objects.gives_text(&read));
        let mut hole = self.add(Term::Read(read));
        // Functions such as `flatten` need to know that it is no list.
        if let Data::Unknown(unknown) = &mut hole.data
            && is_text
        {
            unknown.kind = Type::String;
        }
        hole
    }

    /// The result of an operation on holes, where it is the same whatever they turn out to be.
    pub(super) fn decide(&self, operation: Operation<'_>, operands: &[Value]) -> Option<Value> {
        match (operation, operands) {
            (Operation::Operator(operator @ ("==" | "!=")), [left, right]) => {
                let differ = is_blank(left) && self.is_text(right) || is_blank(right) && self.is_text(left);
                differ.then(|| (operator == "!=").into())
            }
            (Operation::Call("try"), [first, ..]) => self.cannot_fail(first).then(|| first.clone()),
            (Operation::Call("coalesce"), _) => {
                let first = operands.iter().find(|value| !is_blank(value))?;
                self.is_filled(first).then(|| first.clone())
            }
            (Operation::Call("compact"), [list]) if !list.has_unknown_length() => {
                let kept: Vec<_> = list.items()?.iter().filter(|item| !is_blank(item)).cloned().collect();
                kept.iter().all(|item| self.is_filled(item)).then(|| Value::tuple(kept))
            }
            _ => None,
        }
    }

    /// Whether it is sure to be neither null nor an empty text.
    fn is_filled(&self, value: &Value) -> bool {
        if value.is_unknown() { self.is_text(value) } else { !is_blank(value) }
    }

    /// Whether a hole will be a text that is not empty.
    fn is_text(&self, hole: &Value) -> bool {
        match self.term(hole).as_deref() {
            Some(Term::Template(parts)) => parts.iter().any(|part| self.adds_text(part)),
            Some(Term::Call(name, arguments)) => match arguments.as_slice() {
                [_, list] if name == "join" => list.members().any(|member| self.adds_text(member)),
                _ => name == "jsonencode",
            },
            Some(_) => self.adds_text(hole),
            None => false,
        }
    }

    /// Whether a part of a text, be it written or read from an object, is sure not to be empty.
    fn adds_text(&self, part: &Value) -> bool {
        if let Some(objects) = self.objects
            && let Some(Term::Read(read)) = self.term(part).as_deref()
        {
            return objects.gives_text(read);
        }
        part.as_str().is_some_and(|text| !text.is_empty())
    }

    /// Whether the expression that gave this value also succeeds during the apply.
    fn cannot_fail(&self, value: &Value) -> bool {
        let mut waiting = vec![value.clone()];
        for _ in 0..MOST_PARTS {
            let Some(next) = waiting.pop() else { return true };
            match self.term(&next).as_deref() {
                None if next.is_unknown() => return false,
                None => waiting.extend(with_holes_among(next.members()).cloned()),
                Some(Term::Read(read)) if read.steps.len() == 1 || self.is_text(&next) => {}
                Some(Term::Call(name, arguments)) if name == "jsonencode" => {
                    waiting.extend(with_holes_among(arguments).cloned());
                }
                // A null fails in a template.
                Some(Term::Template(parts)) if self.holes_are_texts(parts) => {
                    waiting.extend(with_holes_among(parts).cloned())
                }
                Some(Term::Call(name, arguments))
                    if TEXT_FUNCTIONS.contains(&name.as_str()) && self.holes_are_texts(arguments) =>
                {
                    waiting.extend(with_holes_among(arguments).cloned());
                }
                Some(_) => return false,
            }
        }
        false
    }

    fn holes_are_texts(&self, values: &[Value]) -> bool {
        with_holes_among(values).all(|value| self.is_text(value))
    }
}

/// The instances of a block: a list under `count`, and otherwise a map.
pub(super) fn by_key(keys: Vec<Key>, is_counted: bool, instance: impl Fn(Key) -> Value) -> Value {
    if is_counted {
        return Value::tuple(keys.into_iter().map(instance).collect());
    }
    let entry = |key: Key| match &key {
        Key::Name(name) => Some((name.clone(), instance(key))),
        _ => None,
    };
    Value::object(keys.into_iter().filter_map(entry).collect())
}

/// The keys that the value of a `count` or a `for_each` gives, if it is known.
pub(super) fn keys_of(repetition: &Value) -> Option<Vec<Key>> {
    if let Some(count) = repetition.to_index().ok().filter(|count| *count <= MOST_INSTANCES) {
        return Some((0..count as u64).map(Key::Index).collect());
    }
    match &repetition.data {
        Data::Set(members) => members.iter().map(|member| Some(Key::Name(member.as_str()?.to_owned()))).collect(),
        _ => repetition.entries().map(|entries| entries.keys().cloned().map(Key::Name).collect()),
    }
}

fn with_holes_among<'v>(values: impl IntoIterator<Item = &'v Value>) -> impl Iterator<Item = &'v Value> {
    values.into_iter().filter(|value| value.has_unknown())
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("")
}
