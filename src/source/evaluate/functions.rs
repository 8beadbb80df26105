//! The functions that shape collections and keys, evaluated so that an edit to one key leaves the others alone.
//!
//! Any other call stays a [`Term::Derived`], which differs whenever an argument does: less precise, never blind.

use std::collections::BTreeMap;

use crate::source::expr::{Expr, Scalar};
use crate::source::term::{Term, TermId, Terms};

/// Longer results stay unevaluated, so that locals which double each other cannot fill the memory.
const LONGEST_TEXT: usize = 4096;
const LONGEST_LIST: usize = 100_000;

impl Terms {
    pub(super) fn apply(&mut self, function: &str, arguments: Vec<TermId>) -> TermId {
        let call = self.derived(function, arguments.clone());
        if let Some(result) = self.results.get(&call) {
            return *result;
        }
        let result = self.reduce(function, &arguments).unwrap_or(call);
        self.results.insert(call, result);
        result
    }

    fn reduce(&mut self, function: &str, arguments: &[TermId]) -> Option<TermId> {
        match (function, arguments) {
            (Expr::TEMPLATE, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.text(*part)).collect::<Option<_>>()?;
                let is_short = parts.iter().map(|part| part.len()).sum::<usize>() <= LONGEST_TEXT;
                is_short.then(|| parts.concat()).map(|text| self.string(text))
            }
            (Expr::CONDITIONAL, [condition, yes, no]) => Some(if self.parsed(*condition)? { *yes } else { *no }),
            ("==" | "!=", [left, right]) => self.equal(*left, *right).map(|same| self.bare(same == (function == "=="))),
            ("!", [flag]) => self.parsed(*flag).map(|flag: bool| self.bare(!flag)),
            ("&&" | "||", [left, right]) => {
                let (left, right) = (self.parsed::<bool>(*left)?, self.parsed::<bool>(*right)?);
                Some(self.bare(if function == "&&" { left && right } else { left || right }))
            }
            ("+" | "-" | "*" | "%" | "<" | ">" | "<=" | ">=", [left, right]) => {
                self.arithmetic(function, self.parsed(*left)?, self.parsed(*right)?)
            }
            ("tomap", [value]) => Some(*value),
            ("tostring", [value]) => self.text(*value).map(str::to_owned).map(|text| self.string(text)),
            ("toset", [value]) => Some(self.set_of(*value)),
            ("tolist" | "values" | "keys", [collection]) => self.listed(function, *collection),
            ("length", [collection]) => self.members(*collection).map(|members| self.bare(members.len())),
            ("one", [collection]) => matches!(self.get(*collection), Term::Each { .. }).then(|| {
                let key = self.any_key();
                self.index(*collection, key)
            }),
            ("element", [list, index]) => self.element(*list, *index),
            ("lookup", [map, key, default @ ..]) => match (self.get(*map), self.text(*key)) {
                (Term::Map(entries), Some(key)) => entries.get(key).or(default.first()).copied(),
                _ => None,
            },
            ("try", [first, rest @ ..]) if self.is_absent(*first) => {
                rest.iter().position(|next| !self.is_absent(*next)).map(|at| self.apply("try", rest[at..].to_vec()))
            }
            ("try", [first, ..]) => {
                matches!(self.get(*first), Term::Scalar(_) | Term::Map(_) | Term::List(_)).then_some(*first)
            }
            ("merge", maps) => self.merge(maps),
            ("merge...", [maps]) => self.items(*maps).map(Vec::from).and_then(|maps| self.merge(&maps)),
            ("concat", lists) => self.concat(lists),
            ("flatten", [list]) => self.flatten(*list),
            _ => None,
        }
    }

    fn equal(&self, left: TermId, right: TermId) -> Option<bool> {
        match (self.get(left), self.get(right)) {
            (Term::Scalar(a), Term::Scalar(b)) if a.is_string == b.is_string => Some(a == b),
            (Term::Null, Term::Null) => Some(true),
            (Term::Null, Term::Scalar(_) | Term::Map(_) | Term::List(_))
            | (Term::Scalar(_) | Term::Map(_) | Term::List(_), Term::Null) => Some(false),
            _ => None,
        }
    }

    fn arithmetic(&mut self, operator: &str, left: i64, right: i64) -> Option<TermId> {
        Some(match operator {
            "+" => self.bare(left.checked_add(right)?),
            "-" => self.bare(left.checked_sub(right)?),
            "*" => self.bare(left.checked_mul(right)?),
            "%" => self.bare(left.checked_rem(right)?),
            "<" => self.bare(left < right),
            ">" => self.bare(left > right),
            "<=" => self.bare(left <= right),
            _ => self.bare(left >= right),
        })
    }

    fn items(&self, list: TermId) -> Option<&[TermId]> {
        if let Term::List(items) = self.get(list) { Some(items) } else { None }
    }

    /// A set of written-out members holds them in a map, so that their order does not count.
    pub(super) fn set_of(&mut self, value: TermId) -> TermId {
        if matches!(self.get(value), Term::Set(_) | Term::Null) {
            return value;
        }
        let keyed = |item: &TermId| Some((self.text(*item)?.to_owned(), *item));
        let written = self.items(value).and_then(|items| items.iter().map(keyed).collect());
        let members = written.map_or(value, |members| self.add(Term::Map(members)));
        self.add(Term::Set(members))
    }

    fn listed(&mut self, function: &str, collection: TermId) -> Option<TermId> {
        if function == "values" && matches!(self.get(collection), Term::Read(_)) {
            let key = self.any_key();
            let member = self.index(collection, key);
            return Some(self.add(Term::Each { keys: collection, member }));
        }
        let members = self.members(collection)?.into_iter();
        Some(self.add(Term::List(members.map(|(key, value)| if function == "keys" { key } else { value }).collect())))
    }

    fn element(&mut self, list: TermId, index: TermId) -> Option<TermId> {
        let items = self.items(list)?;
        items.get(self.parsed::<usize>(index)?.checked_rem(items.len())?).copied()
    }

    fn merge(&mut self, maps: &[TermId]) -> Option<TermId> {
        let mut merged = BTreeMap::new();
        for map in maps {
            match self.get(*map) {
                Term::Map(entries) => merged.extend(entries.iter().map(|(key, value)| (key.clone(), *value))),
                Term::Null => {}
                _ => return None,
            }
        }
        (merged.len() <= LONGEST_LIST).then(|| self.add(Term::Map(merged)))
    }

    fn concat(&mut self, lists: &[TermId]) -> Option<TermId> {
        let lists: Vec<_> = lists.iter().map(|list| self.items(*list)).collect::<Option<_>>()?;
        let is_short = lists.iter().map(|list| list.len()).sum::<usize>() <= LONGEST_LIST;
        is_short.then(|| lists.concat()).map(|items| self.add(Term::List(items)))
    }

    fn flatten(&mut self, list: TermId) -> Option<TermId> {
        let (mut waiting, mut flat) = (vec![list], Vec::new());
        for _ in 0..LONGEST_LIST {
            let Some(next) = waiting.pop() else { return Some(self.add(Term::List(flat))) };
            match self.get(next) {
                Term::List(items) if waiting.len() <= LONGEST_LIST => waiting.extend(items.iter().rev()),
                Term::Scalar(_) | Term::Map(_) => flat.push(next),
                _ => return None,
            }
        }
        None
    }

    /// The default of an optional attribute, which may refer to nothing.
    fn constant(&mut self, written: &Expr) -> TermId {
        let term = match written {
            Expr::Null => Term::Null,
            Expr::Scalar(scalar) => Term::Scalar(scalar.clone()),
            Expr::List(items) => Term::List(items.iter().map(|item| self.constant(item)).collect()),
            Expr::Object(_) => Term::Map(written.entries().map(|(k, v)| (k.to_owned(), self.constant(v))).collect()),
            other => Term::Derived(other.digest().to_string(), Vec::new()),
        };
        self.add(term)
    }

    /// Converts `value` to a variable's type, which makes sets and fills in optional attributes.
    pub(super) fn conform(&mut self, value: TermId, kind: &Expr) -> TermId {
        let (constructor, parameters) = match (kind, self.text(value)) {
            (Expr::Call(constructor, parameters), _) => (constructor, parameters),
            (Expr::Name(primitive), Some(text)) if primitive != "any" => {
                return self.add(Term::Scalar(Scalar { text: text.to_owned(), is_string: primitive == "string" }));
            }
            _ => return value,
        };
        match (constructor.as_str(), parameters.as_slice(), &*self.share(value)) {
            ("optional", [inner, fallback], Term::Null) => {
                let fallback = self.constant(fallback);
                self.conform(fallback, inner)
            }
            ("optional", [inner, ..], _) => self.conform(value, inner),
            ("list" | "set", [inner], Term::List(items)) => {
                let items = items.iter().map(|item| self.conform(*item, inner)).collect();
                let list = self.add(Term::List(items));
                if constructor == "set" { self.set_of(list) } else { list }
            }
            ("set", _, _) => self.set_of(value),
            ("list", _, Term::Set(_)) => self.apply("tolist", vec![value]),
            ("map", [inner], Term::Map(entries)) => {
                let entries = entries.iter().map(|(k, v)| (k.clone(), self.conform(*v, inner))).collect();
                self.add(Term::Map(entries))
            }
            ("object", [attributes], Term::Map(entries)) => {
                let given = |name| entries.get(name).copied().unwrap_or(Self::NULL);
                let all = attributes.entries().map(|(k, kind)| (k.to_owned(), self.conform(given(k), kind)));
                let all = all.collect();
                self.add(Term::Map(all))
            }
            _ => value,
        }
    }
}
