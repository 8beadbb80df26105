//! Reads one document, and hands its entries to the other cores while the rest of it is still being read.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, de};

use super::json_error::JsonError;
use super::parser::Parser;
use super::state::PlannedValues;
use super::wire::{Document, Entry, Tolerant};
use crate::os::threads;
use crate::value::Borrowed;

/// How many entries a thread takes at a time.
const BATCH: usize = 32;

/// One of a plan's two lists of entries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryList {
    Changes,
    Drift,
}

/// Entries that follow one another in a list.
pub struct EntryBatch<'a> {
    pub list: EntryList,
    /// The position of the first in its list.
    pub start: usize,
    pub entries: Vec<Entry<'a>>,
}

/// What one thread makes of the batches that fall to it.
pub trait Share<'a>: Default + Send {
    fn add(&mut self, batch: EntryBatch<'a>);
}

/// For a caller that has no use for the entries.
impl<'a> Share<'a> for () {
    fn add(&mut self, _: EntryBatch<'a>) {}
}

type HandOn<'h, 'a> = &'h mut dyn FnMut(EntryBatch<'a>);

/// The document, and the shares into which its entries went.
pub fn read<'a, S: Share<'a>>(parser: &mut Parser<'_, 'a, '_>) -> Result<(Document<'a>, Vec<S>), JsonError> {
    let parse = |hand_on: HandOn<'_, 'a>| parser.deserialize_map(DocumentVisitor { hand_on });
    let (document, shares) = threads::fold_as_produced(BATCH, parse, S::add);
    Ok((document?, shares))
}

struct DocumentVisitor<'h, 'a> {
    hand_on: HandOn<'h, 'a>,
}

impl<'a> Visitor<'a> for DocumentVisitor<'_, 'a> {
    type Value = Document<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<Document<'a>, M::Error> {
        let mut members = Members { map, hand_on: self.hand_on, long_part: None, planned_values: Tolerant::Absent };
        let mut document = Document::deserialize(MapAccessDeserializer::new(&mut members))?;
        document.planned_values = members.planned_values;
        Ok(document)
    }
}

#[derive(Clone, Copy)]
enum LongPart {
    PlannedValues,
    List(EntryList),
}

/// A document's members. In place of each long part, it gives whether the part is there.
struct Members<'h, 'a, M> {
    map: M,
    hand_on: HandOn<'h, 'a>,
    /// The one whose key has just been read.
    long_part: Option<LongPart>,
    planned_values: Tolerant<PlannedValues<'a>>,
}

impl<'a, M: MapAccess<'a>> Members<'_, 'a, M> {
    /// Says whether the part is there, and not null.
    fn read_long_part(&mut self, part: LongPart) -> Result<bool, M::Error> {
        let LongPart::List(list) = part else {
            let planned_values: Option<_> = self.map.next_value()?;
            let is_there = planned_values.is_some();
            self.planned_values = planned_values.unwrap_or_default();
            return Ok(is_there);
        };
        let mut hand_on = |batch| {
            // They matter only to a plan without changes, and their memory is needed for the entries.
            if list == EntryList::Changes {
                self.planned_values = Tolerant::Absent;
            }
            (self.hand_on)(batch);
        };
        self.map.next_value_seed(Batches { list, hand_on: &mut hand_on })
    }
}

impl<'a, M: MapAccess<'a>> MapAccess<'a> for Members<'_, 'a, M> {
    type Error = M::Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, M::Error> {
        let Some(Borrowed(key)) = self.map.next_key()? else { return Ok(None) };
        self.long_part = match key.as_ref() {
            "planned_values" => Some(LongPart::PlannedValues),
            "resource_changes" => Some(LongPart::List(EntryList::Changes)),
            "resource_drift" => Some(LongPart::List(EntryList::Drift)),
            _ => None,
        };
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, M::Error> {
        match self.long_part {
            Some(part) => seed.deserialize(self.read_long_part(part)?.into_deserializer()),
            None => self.map.next_value_seed(seed),
        }
    }
}

/// Reads a list of entries, or null, and says which it was. No batch is empty.
struct Batches<'h, 'a> {
    list: EntryList,
    hand_on: HandOn<'h, 'a>,
}

impl<'a> DeserializeSeed<'a> for Batches<'_, 'a> {
    type Value = bool;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Batches<'_, 'a> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of entries")
    }

    fn visit_unit<E: de::Error>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut items: S) -> Result<bool, S::Error> {
        let mut start = 0;
        loop {
            let mut entries = Vec::with_capacity(BATCH);
            while entries.len() < BATCH
                && let Some(entry) = items.next_element()?
            {
                entries.push(entry);
            }
            if entries.is_empty() {
                return Ok(true);
            }
            (self.hand_on)(EntryBatch { list: self.list, start, entries });
            start += BATCH;
        }
    }
}
