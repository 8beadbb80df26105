//! Feeds values into two digests: one of what a report may show, and one of what it hides.

use sha2::{Digest as _, Sha256};

use super::{Subject, add};
use crate::rules::Context;
use crate::value::{AttrPath, Kind, Order, Redactor, Step, Value, inert};

type IsVolatile<'v> = &'v dyn Fn(&AttrPath) -> bool;

pub struct Recorder<'r> {
    redactor: &'r Redactor,
    shown: Sha256,
    hidden: Option<Sha256>,
    /// JSON is opened one string deep, which bounds the recursion.
    is_inside_string: bool,
}

impl<'r> Recorder<'r> {
    pub fn new(cx: &'r Context<'_, '_>) -> Self {
        Self { redactor: &cx.redactor, shown: Sha256::new(), hidden: None, is_inside_string: false }
    }

    pub fn finish(self) -> Subject {
        Subject { shown: self.shown.finalize().into(), hidden: self.hidden.map(|hash| hash.finalize().into()) }
    }

    pub fn include(&mut self, part: &Subject) {
        add(&mut self.shown, &part.shown);
        if let Some(hidden) = &part.hidden {
            add(self.hidden.get_or_insert_default(), hidden);
        }
    }

    /// Text that cannot hold a secret.
    pub fn word(&mut self, word: &str) {
        add(&mut self.shown, word.as_bytes());
    }

    /// Text out of which a report would cut any secret.
    pub fn text(&mut self, text: &str) {
        let redacted = self.redactor.text(text);
        if *redacted == *inert(text) {
            self.word("text");
            self.word(text);
        } else {
            self.hide(&Kind::String(text.into()).into());
            self.word(&redacted);
        }
    }

    pub fn value(&mut self, path: &mut AttrPath, value: &Value<'_>) {
        self.whole(path, value, &|_| false);
    }

    /// The parts in which an object's two sides differ, each with its old and its new value.
    pub fn difference(&mut self, old: &Value<'_>, new: &Value<'_>, is_volatile: IsVolatile<'_>) {
        match self.is_hidden(&AttrPath::default(), old) || self.is_hidden(&AttrPath::default(), new) {
            true => self.compare(&mut AttrPath::default(), old, new, is_volatile),
            false => self.compare_entries(&mut AttrPath::default(), old, new, is_volatile),
        }
    }

    fn compare(&mut self, path: &mut AttrPath, old: &Value<'_>, new: &Value<'_>, is_volatile: IsVolatile<'_>) {
        // The old value of a computed attribute says nothing about the change, and a refresh may move it.
        if new.is_unknown() {
            return self.word("unknown");
        }
        let may_open = !self.is_hidden(path, old) && !self.is_hidden(path, new);
        match (old.kind(), new.kind()) {
            (Kind::Map(_), Kind::Map(_)) if may_open => self.compare_entries(path, old, new, is_volatile),
            (Kind::List(olds), Kind::List(news)) if may_open && olds.len() == news.len() => {
                self.word("members");
                for (index, (old, new)) in olds.iter().zip(news).enumerate() {
                    if !old.means_same(new, Order::Matters) {
                        self.word(&index.to_string());
                        path.0.push(Step::Index(index));
                        self.compare(path, old, new, is_volatile);
                        path.0.pop();
                    }
                }
                self.word("end");
            }
            _ => {
                self.word("from");
                self.whole(path, old, is_volatile);
                self.whole(path, new, is_volatile);
            }
        }
    }

    fn compare_entries(&mut self, path: &mut AttrPath, old: &Value<'_>, new: &Value<'_>, is_volatile: IsVolatile<'_>) {
        self.word("entries");
        let changed = old.paired_entries(new).filter(|(_, old, new)| !old.means_same(new, Order::Matters));
        for (key, old, new) in changed {
            path.0.push(Step::Key(key.to_owned()));
            if !is_volatile(path) {
                self.text(key);
                self.compare(path, old, new, is_volatile);
            }
            path.0.pop();
        }
        self.word("end");
    }

    fn whole(&mut self, path: &mut AttrPath, value: &Value<'_>, is_volatile: IsVolatile<'_>) {
        if self.is_hidden(path, value) {
            return self.hide(value);
        }
        if !self.is_inside_string
            && let Some(json) = value.embedded_json()
        {
            self.is_inside_string = true;
            self.word("json");
            self.whole(path, &json, is_volatile);
            self.is_inside_string = false;
            return;
        }
        match value.kind() {
            _ if value.is_empty() => self.word("empty"),
            Kind::String(text) => self.text(text),
            Kind::List(items) => {
                self.word("list");
                for (index, item) in items.iter().enumerate() {
                    path.0.push(Step::Index(index));
                    self.whole(path, item, is_volatile);
                    path.0.pop();
                }
                self.word("end");
            }
            Kind::Map(_) => {
                self.word("map");
                for (key, member) in value.entries().filter(|(_, member)| !member.is_empty()) {
                    path.0.push(Step::Key(key.to_owned()));
                    if !is_volatile(path) {
                        self.text(key);
                        self.whole(path, member, is_volatile);
                    }
                    path.0.pop();
                }
                self.word("end");
            }
            Kind::Null | Kind::Unknown | Kind::Bool(_) | Kind::Number(_) => add_value(&mut self.shown, value),
        }
    }

    /// The keys at the top are the provider's attribute names, which a secret can equal only by chance.
    fn is_hidden(&self, path: &AttrPath, value: &Value<'_>) -> bool {
        let has_secret_key = || value.entries().any(|(key, _)| self.redactor.holds_secret(key));
        let is_secret = if self.is_inside_string { Redactor::hides } else { Redactor::is_opaque };
        is_secret(self.redactor, path, value) || (!path.0.is_empty() && has_secret_key())
    }

    fn hide(&mut self, value: &Value<'_>) {
        self.word("hidden");
        add_value(self.hidden.get_or_insert_default(), value);
    }
}

/// All of a value, with no regard for secrets.
fn add_value(hash: &mut Sha256, value: &Value<'_>) {
    let (kind, content) = match value.kind() {
        Kind::Null => ("null", ""),
        Kind::Unknown => ("unknown", ""),
        Kind::Bool(flag) => ("bool", if *flag { "true" } else { "false" }),
        Kind::Number(digits) => ("number", digits.as_ref()),
        Kind::String(text) => ("string", text.as_ref()),
        Kind::List(_) => ("list", ""),
        Kind::Map(_) => ("map", ""),
    };
    add(hash, kind.as_bytes());
    add(hash, content.as_bytes());
    for item in value.items() {
        add_value(hash, item);
    }
    for (key, member) in value.entries() {
        add(hash, b"key");
        add(hash, key.as_bytes());
        add_value(hash, member);
    }
    add(hash, b"end");
}
