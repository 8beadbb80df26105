//! Reads the tracer's holes into a [`Sketch`].

use std::collections::HashMap;

use super::objects::{is_document_text, stand_in};
use super::sketch::{ANYTHING, Sketch};
use super::{Foresight, functions};
use crate::lang::{Data, Hole, Mark, Operation, Value};
use crate::source::{Read, Term};
use crate::value::{AttrPath, Kind};

/// Past these, the rest of an attribute is unknown. `docs/unknown-values.md` lists them.
const MOST_STEPS: usize = 50_000;
const DEEPEST: usize = 64;
const STEPS_OF_A_READ: usize = 10;

/// The work on one attribute.
pub struct Reading<'f, 's, 'a> {
    foresight: &'f Foresight<'s, 'a>,
    steps: usize,
    depth: usize,
    is_past_limit: bool,
    /// The current key and member of each loop over a hole, by the digest of that hole.
    turns: HashMap<u64, Turn>,
    /// Whether anything that was read is sensitive.
    pub is_sensitive: bool,
}

#[derive(Clone)]
pub struct ReadHole {
    sketch: Option<Sketch>,
    is_sensitive: bool,
}

struct Turn {
    key: Sketch,
    member: Sketch,
}

impl<'f, 's, 'a> Reading<'f, 's, 'a> {
    pub fn new(foresight: &'f Foresight<'s, 'a>, depth: usize) -> Self {
        Self { foresight, steps: 0, depth, is_past_limit: false, turns: HashMap::new(), is_sensitive: false }
    }

    pub fn sketch(&mut self, value: &Value) -> Sketch {
        self.is_sensitive |= value.mark != Mark::Plain;
        self.steps += 1 + value.as_str().map_or(0, |text| text.len() / 16);
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            self.is_past_limit = true;
            return Sketch::Unknown;
        }
        self.depth += 1;
        let sketch = match &value.data {
            Data::Null(_) => Sketch::Plain(Kind::Null.into()),
            Data::Bool(flag) => Sketch::Plain(Kind::Bool(*flag).into()),
            Data::Number(number) => Sketch::Plain(Kind::Number(number.to_string().into()).into()),
            Data::String(text) => Sketch::Text(text.to_string()),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) if items.len() <= MOST_STEPS => {
                Sketch::List(self.sketches(items))
            }
            Data::Map(entries) | Data::Object(entries) if entries.len() <= MOST_STEPS => {
                Sketch::Map(entries.iter().map(|(key, entry)| (key.clone(), self.sketch(entry))).collect())
            }
            _ => self.hole_once(value).unwrap_or(Sketch::Unknown),
        };
        self.depth -= 1;
        sketch
    }

    fn sketches(&mut self, values: &[Value]) -> Vec<Sketch> {
        values.iter().map(|value| self.sketch(value)).collect()
    }

    /// Counts the work of a sketch that was copied or computed rather than read.
    fn counted(&mut self, sketch: Sketch) -> Option<Sketch> {
        self.steps += sketch.size();
        self.is_past_limit |= self.steps > MOST_STEPS;
        (self.steps <= MOST_STEPS).then_some(sketch)
    }

    /// Inside a loop, a hole stands for something else in each turn. Anywhere else it is read once.
    fn hole_once(&mut self, value: &Value) -> Option<Sketch> {
        let Some(hole) = value.hole().filter(|_| self.turns.is_empty()) else { return self.hole(value) };
        let earlier = self.foresight.holes.borrow().get(&hole).cloned();
        if let Some(earlier) = earlier {
            self.is_sensitive |= earlier.is_sensitive;
            return self.counted(earlier.sketch?);
        }
        let was_sensitive = std::mem::take(&mut self.is_sensitive);
        let sketch = self.hole(value);
        // What a limit has cut short may fit into another attribute.
        if !self.is_past_limit {
            let read = ReadHole { sketch: sketch.clone(), is_sensitive: self.is_sensitive };
            self.foresight.holes.borrow_mut().insert(hole, read);
        }
        self.is_sensitive |= was_sensitive;
        sketch
    }

    fn hole(&mut self, hole: &Value) -> Option<Sketch> {
        match &*self.foresight.tracer.term(hole)? {
            Term::Read(read) => self.read(read),
            Term::Template(parts) => {
                let text = functions::join("", &self.sketches(parts))?;
                self.counted(text)
            }
            Term::Call(name, arguments) => {
                let result = functions::call(name, self.sketches(arguments))?;
                self.counted(result)
            }
            Term::Each { keys, member } => {
                let turns = self.each_turn(keys, |reading| reading.sketch(member));
                Some(Sketch::List(turns))
            }
            Term::Digest(collection) => Some(self.turns.get(collection)?.key.clone()),
            Term::Derived(operation, operands) => self.derived(*operation, operands),
            Term::Instances { .. } | Term::Hidden(_) => None,
        }
    }

    fn read(&mut self, read: &Read) -> Option<Sketch> {
        self.steps += STEPS_OF_A_READ;
        if is_document_text(read) {
            let document = self.foresight.document(&read.resource, self.depth)?;
            self.is_sensitive |= document.has_sensitive();
            return self.counted(Sketch::Encoded(Sketch::of(&document).into()));
        }
        let written = match read.steps.as_slice() {
            [Some(name)] => self.foresight.tracer.attribute(&read.resource, &AttrPath::attribute(name)),
            _ => None,
        };
        // What the sources give an argument is what is read back from it.
        let written = written.filter(|value| !value.is_null()).map(|value| self.sketch(&value));
        let is_vague = |sketch: &Sketch| sketch.text().is_some_and(|text| text.contains(ANYTHING));
        if written.as_ref().is_some_and(|sketch| !is_vague(sketch)) {
            return written;
        }
        let Some(stand_in) = stand_in(self.foresight.objects.plan, read, written.is_some()) else { return written };
        self.is_sensitive |= stand_in.is_sensitive;
        Some(Sketch::Text(stand_in.text))
    }

    fn derived(&mut self, operation: Hole, operands: &[Value]) -> Option<Sketch> {
        let is = |wanted: Operation<'_>| wanted.hole(&[]) == operation;
        match operands {
            [collection, key] if is(Operation::Member) => self.member(collection, key),
            [_, then, otherwise] if is(Operation::Conditional) => Some(self.sketch(then).or(self.sketch(otherwise))),
            [list] if is(Operation::Joined) => functions::join("", &self.sketch(list).into_members()),
            [collection, turns @ ..] if is(Operation::For) => self.repeat(collection, turns),
            _ if is(Operation::Object) => {
                let mut keys_and_values = self.sketches(operands).into_iter();
                let entries = std::iter::from_fn(|| keys_and_values.next().zip(keys_and_values.next()));
                Some(Sketch::map(entries))
            }
            _ => None,
        }
    }

    fn member(&mut self, collection: &Value, key: &Value) -> Option<Sketch> {
        let is_loop_key = matches!(self.foresight.tracer.term(key).as_deref(),
            Some(Term::Digest(of)) if *of == collection.digest());
        if let Some(turn) = self.turns.get(&collection.digest()).filter(|_| is_loop_key) {
            return self.counted(turn.member.clone());
        }
        match (self.sketch(collection), self.sketch(key)) {
            (Sketch::Map(mut entries), Sketch::Text(key)) if functions::is_known(&key) => entries.remove(&key),
            (Sketch::Map(entries), _) => entries.into_values().reduce(Sketch::or),
            (Sketch::List(members), _) => members.iter().map(Sketch::without_maybe).cloned().reduce(Sketch::or),
            _ => None,
        }
    }

    /// What `body` gives for each member of a collection that is a hole.
    fn each_turn(&mut self, collection: &Value, mut body: impl FnMut(&mut Self) -> Sketch) -> Vec<Sketch> {
        let members: Vec<(Sketch, Sketch)> = match self.sketch(collection) {
            Sketch::Map(entries) => entries.into_iter().map(|(key, member)| (Sketch::Text(key), member)).collect(),
            other => other.into_members().into_iter().map(|member| (Sketch::Unknown, member)).collect(),
        };
        let outer = self.turns.remove(&collection.digest());
        let mut results = Vec::new();
        for (key, member) in members {
            let turn = Turn { key, member: member.without_maybe().clone() };
            self.turns.insert(collection.digest(), turn);
            let result = body(self);
            results.push(if matches!(member, Sketch::Maybe(_)) { result.maybe() } else { result });
        }
        self.turns.remove(&collection.digest());
        if let Some(outer) = outer {
            self.turns.insert(collection.digest(), outer);
        }
        results
    }

    /// A loop that builds a map is not followed, since its keys may collide or be grouped.
    fn repeat(&mut self, collection: &Value, turns: &[Value]) -> Option<Sketch> {
        let mut members = Vec::new();
        for turn in turns {
            let [key, value, filter] = turn.items()? else { return None };
            // A turn that failed under an unknown filter has a null value.
            if !key.is_null() || value.is_null() {
                return None;
            }
            let given = if collection.is_unknown() {
                self.each_turn(collection, |reading| reading.sketch(value))
            } else {
                vec![self.sketch(value)]
            };
            members.extend(given.into_iter().map(|member| if filter.is_unknown() { member.maybe() } else { member }));
        }
        Some(Sketch::List(members))
    }
}
