//! A stored value is plain JSON, with annotations for what JSON cannot carry: marks, sets and unknowns.

use serde::{Deserialize, Serialize};

use crate::lang::value::PathStep;
use crate::lang::{Data, Edition, Mark, Number, Type, Value};

#[derive(Default, Serialize, Deserialize)]
pub struct StoredValue {
    json: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<Annotation>,
}

impl StoredValue {
    pub fn is_null(&self) -> bool {
        self.json.is_null()
    }
}

impl From<&Value> for StoredValue {
    fn from(value: &Value) -> Self {
        Self { json: value.clone(), marks: annotations(value) }
    }
}

impl From<StoredValue> for Value {
    fn from(stored: StoredValue) -> Self {
        with_annotations(stored.json, stored.marks)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredStep {
    Index(usize),
    Name(String),
}

impl From<&PathStep> for StoredStep {
    fn from(step: &PathStep) -> Self {
        match step {
            PathStep::Index(index) => Self::Index(*index),
            PathStep::Name(name) => Self::Name(name.clone()),
        }
    }
}

impl From<StoredStep> for PathStep {
    fn from(step: StoredStep) -> Self {
        match step {
            StoredStep::Index(index) => Self::Index(index),
            StoredStep::Name(name) => Self::Name(name),
        }
    }
}

/// One thing that is true of the part of a value at `path`.
#[derive(Serialize, Deserialize)]
pub struct Annotation {
    path: Vec<StoredStep>,
    is: Quality,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Quality {
    Sensitive,
    Derived,
    Unknown,
    Set,
    /// A fraction's bits. The JSON reader may be off in the last one, which would look like a change for ever.
    Exactly(u64),
}

/// What writing `value` as JSON loses.
pub fn annotations(value: &Value) -> Vec<Annotation> {
    let mut found = Vec::new();
    annotate(value, &mut Vec::new(), &mut found);
    found
}

fn annotate(value: &Value, path: &mut Vec<StoredStep>, found: &mut Vec<Annotation>) {
    let mark = match value.mark {
        Mark::Plain => None,
        Mark::Derived => Some(Quality::Derived),
        Mark::Sensitive | Mark::Ephemeral => Some(Quality::Sensitive),
    };
    let shape = match value.data {
        Data::Unknown(_) => Some(Quality::Unknown),
        Data::Set(_) => Some(Quality::Set),
        Data::Number(Number::Double(fraction)) => {
            let read_back = serde_json::to_string(&fraction).and_then(|text| serde_json::from_str(&text)).ok();
            (read_back != Some(fraction)).then(|| Quality::Exactly(fraction.to_bits()))
        }
        _ => None,
    };
    found.extend([shape, mark].into_iter().flatten().map(|is| Annotation { path: path.clone(), is }));
    let mut descend = |step: &dyn Fn() -> StoredStep, member: &Value| {
        if member.mark != Mark::Plain || !matches!(member.data, Data::Null(_) | Data::Bool(_) | Data::String(_)) {
            path.push(step());
            annotate(member, path, found);
            path.pop();
        }
    };
    for (index, item) in value.items().unwrap_or_default().iter().enumerate() {
        descend(&|| StoredStep::Index(index), item);
    }
    for (name, entry) in value.entries().into_iter().flatten() {
        descend(&|| StoredStep::Name(name.clone()), entry);
    }
}

/// Undoes the loss.
pub fn with_annotations(json: Value, mut annotations: Vec<Annotation>) -> Value {
    annotations.sort_by(|a, b| a.path.cmp(&b.path));
    restore(json, &annotations, 0)
}

/// `annotations` are sorted, and their first `depth` steps lead to `json`.
fn restore(json: Value, annotations: &[Annotation], depth: usize) -> Value {
    let (own, inner) = annotations.split_at(annotations.partition_point(|note| note.path.len() == depth));
    let member = |step: StoredStep, member: &Value| {
        let from = inner.partition_point(|note| note.path.get(depth) < Some(&step));
        let to = inner.partition_point(|note| note.path.get(depth) <= Some(&step));
        restore(member.clone(), &inner[from..to], depth + 1)
    };
    let value = match &json.data {
        _ if inner.is_empty() => json,
        Data::Tuple(items) => {
            Value::tuple(items.iter().enumerate().map(|(at, item)| member(StoredStep::Index(at), item)).collect())
        }
        Data::Object(entries) => {
            let restored = entries.iter().map(|(key, it)| (key.clone(), member(StoredStep::Name(key.clone()), it)));
            Value::object(restored.collect())
        }
        _ => json,
    };
    own.iter().fold(value, |value, note| match note.is {
        Quality::Sensitive => value.marked(Mark::Sensitive),
        Quality::Derived => value.marked(Mark::Derived),
        Quality::Unknown => Value::unknown().marked(value.mark),
        Quality::Set => Edition::MainJson.set(Type::Any, value.members().cloned().collect()).marked(value.mark),
        Quality::Exactly(bits) => Number::from_float(f64::from_bits(bits)).map_or(value, Value::from),
    })
}
