//! Turns a [`Sketch`] into a value that the rules can judge, keeping only what holds for every outcome.

use super::functions::{is_known, is_one_name};
use super::sketch::{ANYTHING, Sketch};
use crate::policy::catalogue::exposure::{Firewall, WithoutSources};
use crate::rules::exposure::conditions::is_particular;
use crate::rules::exposure::known::NAME_START;
use crate::value::{Kind, Value};

/// A range with a prefix of this length or more is a small part of the internet, wherever it lies.
const SHORTEST_NARROW_PREFIX: u8 = 16;
/// The keys under which a statement or a rule says that it denies.
const EFFECTS: [&str; 3] = ["effect", "access", "action"];
/// The keys under which a document has its statements.
const STATEMENTS: [&str; 2] = ["Statement", "bindings"];

/// Where in an object a value is.
#[derive(Clone, Copy)]
pub struct ValueSite<'p> {
    firewalls: &'p [&'p Firewall],
    /// The nearest key above it.
    key: &'p str,
    /// Inside a condition on the caller's address.
    tests_address: bool,
    /// Inside a statement or a rule that denies.
    denies: bool,
}

fn unknown() -> Value<'static> {
    Kind::Unknown.into()
}

impl<'p> ValueSite<'p> {
    /// A top-level attribute of an object that has these firewalls.
    pub fn new(firewalls: &'p [&'p Firewall], attribute: &'p str, denies: bool) -> Self {
        Self { firewalls, key: attribute, tests_address: false, denies }
    }

    pub fn settle(self, sketch: &Sketch) -> Value<'static> {
        match sketch {
            Sketch::Unknown => unknown(),
            Sketch::Plain(value) => value.clone(),
            Sketch::Text(text) if is_known(text) => Kind::String(text.clone().into()).into(),
            Sketch::Text(text) if !text.trim_start().starts_with(['{', '[']) => self.text(text),
            Sketch::Text(_) | Sketch::Encoded(_) => self.document(sketch),
            Sketch::List(members) => self.list(members),
            Sketch::Map(_) => self.map(sketch),
            // What narrows or refuses counts only if it is sure to be there.
            Sketch::Maybe(_) if self.denies || self.key.to_ascii_lowercase().starts_with("not") => unknown(),
            Sketch::Maybe(member) if is_denial(member) || entry(member, "test").is_some() => unknown(),
            Sketch::Maybe(member) => self.settle(member),
        }
    }

    fn document(self, text: &Sketch) -> Value<'static> {
        let Some(mut document) = text.document() else { return unknown() };
        if text.may_be_extended() {
            let Sketch::Map(entries) = &mut document else { return unknown() };
            let Some(key) = STATEMENTS.into_iter().find(|key| entries.contains_key(*key)) else { return unknown() };
            let mut statements = match entries.remove(key) {
                Some(Sketch::List(all)) => all,
                single => Vec::from_iter(single),
            };
            statements.push(Sketch::Unknown);
            entries.insert(key.to_owned(), Sketch::List(statements));
        }
        // The rules would take an encoded text for the text itself.
        if matches!(document, Sketch::Map(_) | Sketch::List(_)) { self.settle(&document) } else { unknown() }
    }

    fn list(self, members: &[Sketch]) -> Value<'static> {
        let mut settled: Vec<_> = members.iter().map(|member| self.settle(member)).collect();
        let may_be_empty = !members.is_empty() && members.iter().all(|member| matches!(member, Sketch::Maybe(_)));
        if may_be_empty && self.firewalls.iter().any(|firewall| self.is_open_if_empty(firewall)) {
            settled.push(unknown());
        }
        Kind::List(settled).into()
    }

    /// Whether the list here, if it is empty, means every source or every port.
    fn is_open_if_empty(self, firewall: &Firewall) -> bool {
        let holds_sources = firewall.sources.iter().any(|dotted| self.is_on(dotted));
        let holds_ports = firewall.ports.iter().any(|dotted| self.is_on(dotted));
        holds_ports || holds_sources && firewall.without_sources != WithoutSources::Nobody
    }

    fn is_on(self, dotted: &str) -> bool {
        dotted.split('.').any(|name| name == self.key)
    }

    fn map(self, map: &Sketch) -> Value<'static> {
        let Sketch::Map(entries) = map else { return unknown() };
        let is_address_test = |operator: &str| operator.to_ascii_lowercase().contains("ipaddress");
        let tests_address = self.tests_address
            || is_address_test(self.key)
            || entry(map, "test").is_some_and(|test| matches!(test, Sketch::Text(test) if is_address_test(test)));
        let denies = self.denies || is_denial(map);
        let settled = entries.iter().map(|(key, entry)| {
            (key.clone(), ValueSite { firewalls: self.firewalls, key, tests_address, denies }.settle(entry))
        });
        let object = Value::object(settled);
        if self.has_open_range(&object) { unknown() } else { object }
    }

    /// Whether a rule spans from a pending address to another one, which may be any distance apart.
    pub fn has_open_range(self, rule: &Value<'_>) -> bool {
        self.firewalls.iter().filter_map(|firewall| firewall.source_range.as_ref()).any(|ends| {
            let [first, last] = ends.each_ref().map(|name| rule.get(name).as_str().unwrap_or_default());
            first != last && (first.contains(NAME_START) || last.contains(NAME_START))
        })
    }

    /// A text with pending parts.
    fn text(self, text: &str) -> Value<'static> {
        let mut sources = self.firewalls.iter().flat_map(|firewall| &firewall.sources);
        let is_range = self.tests_address || sources.any(|dotted| dotted.rsplit('.').next() == Some(self.key));
        let is_resource = ["Resource", "resources"].iter().any(|key| key.eq_ignore_ascii_case(self.key));
        let settled = if is_range {
            let ranges: Option<Vec<_>> = text.split(',').map(|range| self.range(range)).collect();
            ranges.map(|ranges| ranges.join(","))
        } else if text.contains(ANYTHING) {
            widest_resource(text).filter(|_| is_resource && !self.denies)
        } else {
            let is_wide_range = prefix_length(text).is_some_and(|length| length < SHORTEST_NARROW_PREFIX);
            (!is_wide_range).then(|| text.to_owned())
        };
        settled.map_or_else(unknown, |text| Kind::String(text.into()).into())
    }

    fn range(self, text: &str) -> Option<String> {
        match prefix_length(text) {
            _ if is_known(text) || is_one_name(text) => Some(text.to_owned()),
            Some(0) if !self.denies => Some("0.0.0.0/0".to_owned()),
            Some(length) if length >= SHORTEST_NARROW_PREFIX => Some(text.replace(ANYTHING, &Sketch::name("address"))),
            _ => None,
        }
    }
}

fn entry<'s>(map: &'s Sketch, name: &str) -> Option<&'s Sketch> {
    let Sketch::Map(entries) = map else { return None };
    entries.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, entry)| entry)
}

fn is_denial(map: &Sketch) -> bool {
    let says_deny = |key| matches!(entry(map, key), Some(Sketch::Text(word)) if word.eq_ignore_ascii_case("deny"));
    EFFECTS.into_iter().any(says_deny)
}

fn prefix_length(range: &str) -> Option<u8> {
    range.trim().rsplit_once('/')?.1.parse().ok()
}

/// The resource with a wildcard for each pending part, if its known start keeps it within one owner's things.
fn widest_resource(text: &str) -> Option<String> {
    let start = text.split(ANYTHING).next()?;
    let is_within_kind = !start.contains(":iam:") || start.split_once('/').is_some_and(|(_, name)| !name.is_empty());
    let is_whole_arn = start.starts_with(NAME_START) || start.starts_with("arn:") && start.matches(':').count() >= 5;
    (is_whole_arn && is_within_kind && is_particular(&format!("{start}*"))).then(|| text.replace(ANYTHING, "*"))
}
