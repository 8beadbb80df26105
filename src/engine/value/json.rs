//! Values as plain JSON, and the annotations that carry what JSON cannot: marks, sets and unknowns.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::number::OUT_OF_RANGE;
use super::{Data, Entries, Mark, Number, PathStep, Value};
use crate::engine::error::{Result, error};
use crate::engine::limits;

/// Reads JSON, refusing a repeated key and a number that would be rounded.
pub fn parse_json(text: &str) -> Result<Value> {
    // Every JSON value is a `Value`, so no error here quotes one.
    let value: Value = serde_json::from_str(text).map_err(|cause| match cause.to_string() {
        cause if cause.starts_with("recursion") => {
            error!("nested more than the limit of {} levels deep", limits::NESTING)
        }
        cause => error!("not valid JSON: {cause}"),
    })?;
    value.within_limits()
}

/// Secrets are written in the clear, and unknowns as null.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        match &self.data {
            Data::Null | Data::Unknown => out.serialize_unit(),
            Data::Bool(flag) => out.serialize_bool(*flag),
            Data::Number(Number::Whole(whole)) => out.serialize_i64(*whole),
            Data::Number(Number::Fraction(fraction)) => out.serialize_f64(*fraction),
            Data::String(text) => out.serialize_str(text),
            Data::List(items) | Data::Set(items) => out.collect_seq(items.iter()),
            Data::Map(entries) => out.collect_map(entries.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(AnyJson)
    }
}

struct AnyJson;

impl<'de> Visitor<'de> for AnyJson {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> std::result::Result<Value, E> {
        Ok(Value::default())
    }

    fn visit_bool<E>(self, flag: bool) -> std::result::Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, whole: i64) -> std::result::Result<Value, E> {
        Ok(Number::Whole(whole).into())
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> std::result::Result<Value, E> {
        self.visit_i64(i64::try_from(whole).map_err(|_| E::custom(OUT_OF_RANGE))?)
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> std::result::Result<Value, E> {
        Number::from_float(float).map(Value::from).map_err(E::custom)
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> std::result::Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element()? {
            items.push(item);
        }
        Ok(Value::list(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> std::result::Result<Value, A::Error> {
        let mut entries = Entries::new();
        while let Some((key, value)) = input.next_entry::<String, Value>()? {
            if entries.insert(key, value).is_some() {
                return Err(de::Error::custom("a key is written twice in one object"));
            }
        }
        Ok(Value::map(entries))
    }
}

/// One thing that is true of the part of a value at `path`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    path: Vec<PathStep>,
    is: Quality,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Quality {
    Sensitive,
    Derived,
    Unknown,
    Set,
    /// A fraction's bits. The JSON reader may be off in the last one, which would look like a change for ever.
    Exactly(u64),
}

impl Value {
    /// What writing this value as JSON loses.
    pub fn annotations(&self) -> Vec<Annotation> {
        let mut found = Vec::new();
        self.annotate(&mut Vec::new(), &mut found);
        found
    }

    fn annotate(&self, path: &mut Vec<PathStep>, found: &mut Vec<Annotation>) {
        let mark = match self.mark {
            Mark::Plain => None,
            Mark::Derived => Some(Quality::Derived),
            Mark::Sensitive => Some(Quality::Sensitive),
        };
        let shape = match self.data {
            Data::Unknown => Some(Quality::Unknown),
            Data::Set(_) => Some(Quality::Set),
            Data::Number(Number::Fraction(fraction)) => {
                let read_back = serde_json::to_string(&fraction).and_then(|text| serde_json::from_str(&text)).ok();
                (read_back != Some(fraction)).then(|| Quality::Exactly(fraction.to_bits()))
            }
            _ => None,
        };
        found.extend([shape, mark].into_iter().flatten().map(|is| Annotation { path: path.clone(), is }));
        let mut descend = |step: &dyn Fn() -> PathStep, member: &Self| {
            if member.mark != Mark::Plain || !matches!(member.data, Data::Null | Data::Bool(_) | Data::String(_)) {
                path.push(step());
                member.annotate(path, found);
                path.pop();
            }
        };
        for (index, item) in self.items().unwrap_or_default().iter().enumerate() {
            descend(&|| PathStep::Index(index), item);
        }
        for (name, entry) in self.entries().into_iter().flatten() {
            descend(&|| PathStep::Name(name.clone()), entry);
        }
    }

    /// Undoes the loss.
    pub fn with_annotations(self, mut annotations: Vec<Annotation>) -> Self {
        annotations.sort_by(|a, b| a.path.cmp(&b.path));
        self.restore(&annotations, 0)
    }

    /// `annotations` are sorted, and their first `depth` steps lead here.
    fn restore(mut self, annotations: &[Annotation], depth: usize) -> Self {
        let (own, inner) = annotations.split_at(annotations.partition_point(|note| note.path.len() == depth));
        let member = |step: PathStep, member: &Self| {
            let from = inner.partition_point(|note| note.path.get(depth) < Some(&step));
            let to = inner.partition_point(|note| note.path.get(depth) <= Some(&step));
            member.clone().restore(&inner[from..to], depth + 1)
        };
        match &self.data {
            _ if inner.is_empty() => {}
            Data::List(items) => {
                self =
                    Self::list(items.iter().enumerate().map(|(at, item)| member(PathStep::Index(at), item)).collect());
            }
            Data::Map(entries) => {
                let restored =
                    entries.iter().map(|(key, entry)| (key.clone(), member(PathStep::Name(key.clone()), entry)));
                self = Self::map(restored.collect());
            }
            _ => {}
        }
        own.iter().fold(self, |value, note| match note.is {
            Quality::Sensitive => value.marked(Mark::Sensitive),
            Quality::Derived => value.marked(Mark::Derived),
            Quality::Unknown => Self::unknown().marked(value.mark),
            Quality::Set => Self::set(value.items().unwrap_or_default().to_vec()).marked(value.mark),
            Quality::Exactly(bits) => Number::from_float(f64::from_bits(bits)).map_or(value, Self::from),
        })
    }
}

/// For `#[serde(with)]`: a value as `{"json": ..., "marks": [...]}`.
pub mod annotated {
    use super::{Annotation, Deserialize, Deserializer, Serialize, Serializer, Value};

    #[derive(Serialize, Deserialize)]
    struct Stored {
        json: Value,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        marks: Vec<Annotation>,
    }

    pub fn serialize<S: Serializer>(value: &Value, out: S) -> Result<S::Ok, S::Error> {
        Stored { json: value.clone(), marks: value.annotations() }.serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
        Stored::deserialize(input).map(|stored| stored.json.with_annotations(stored.marks))
    }
}
