//! `yamlencode`, with the very layout of Terraform's: its result is compared as text.

use crate::lang::{Data, Value};

/// A quoted string is folded at the first space past this column.
const WIDTH: usize = 80;
/// A longer key is written on a line of its own, after `?`.
const LONGEST_SIMPLE_KEY: usize = 128;
const STEP: usize = 2;

pub fn write(value: &Value) -> String {
    let mut writer = Writer::default();
    writer.node(value, 0);
    writer.start_line(0);
    if matches!(value.data, Data::Null(_) | Data::Bool(_) | Data::Number(_)) {
        writer.push("...\n");
    }
    writer.text
}

#[derive(Default)]
struct Writer {
    text: String,
    column: usize,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column = match text.rsplit_once('\n') {
            Some((_, last_line)) => last_line.chars().count(),
            None => self.column + text.chars().count(),
        };
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.push("\n");
        }
        self.push(&" ".repeat(indent));
    }

    /// Writes from the present column on. Later lines of a collection start at `indent`.
    fn node(&mut self, value: &Value, indent: usize) {
        match &value.data {
            Data::String(text) => self.string(text, indent.max(STEP)),
            Data::Bool(flag) => self.push(&flag.to_string()),
            Data::Number(number) => self.push(&number.to_string()),
            Data::Null(_) | Data::Unknown(_) => self.push("null"),
            _ if value.members().next().is_none() => self.push(if value.items().is_some() { "[]" } else { "{}" }),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        self.start_line(indent);
                    }
                    self.push("- ");
                    self.node(item, indent + STEP);
                }
            }
            Data::Map(entries) | Data::Object(entries) => {
                for (position, (key, entry)) in entries.iter().enumerate() {
                    if position > 0 {
                        self.start_line(indent);
                    }
                    self.entry(key, entry, indent);
                }
            }
        }
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) {
        let mut inner = indent + STEP;
        if key.len() > LONGEST_SIMPLE_KEY || key.contains(['\n', '\r']) {
            self.push("? ");
            self.string(key, inner);
            self.start_line(indent);
            self.push(": ");
            return self.node(value, inner);
        }
        self.quoted(key, None);
        self.push(":");
        if value.members().next().is_none() {
            self.push(" ");
        } else {
            // A list stands at the indent of its key.
            inner = if value.items().is_some() { indent } else { inner };
            self.start_line(inner);
        }
        self.node(value, inner);
    }

    fn string(&mut self, text: &str, indent: usize) {
        let loses_a_space = text.ends_with(' ') || text.contains(" \n");
        if text.contains('\n') && !loses_a_space && text.chars().all(is_printable) {
            self.block(text, indent);
        } else {
            self.quoted(text, Some(indent));
        }
    }

    fn block(&mut self, text: &str, indent: usize) {
        self.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.push(match text.strip_suffix('\n') {
            None => "-\n",
            Some(before) if before.is_empty() || before.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        for line in text.split_inclusive('\n') {
            if line != "\n" {
                self.start_line(indent);
            }
            self.push(line);
        }
    }

    /// Without a `fold_indent` the string stays on one line.
    fn quoted(&mut self, text: &str, fold_indent: Option<usize>) {
        self.push("\"");
        for (at, letter) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
            let is_first_space = letter == ' ' && !before.is_empty() && !before.ends_with(' ') && !after.is_empty();
            match fold_indent.filter(|_| is_first_space && self.column > WIDTH) {
                Some(indent) => {
                    self.start_line(indent);
                    self.push(if after.starts_with(' ') { "\\" } else { "" });
                }
                None => self.push(&escaped(letter)),
            }
        }
        self.push("\"");
    }
}

fn is_printable(letter: char) -> bool {
    matches!(letter, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn escaped(letter: char) -> String {
    const NAMED: &str = "\"\\\0\x07\x08\t\n\x0b\x0c\r\x1b\u{85}\u{2028}\u{2029}";
    const NAMES: &str = "\"\\0abtnvfreNLP";
    if let Some((_, name)) = NAMED.chars().zip(NAMES.chars()).find(|(named, _)| *named == letter) {
        return format!("\\{name}");
    }
    if is_printable(letter) {
        return letter.to_string();
    }
    match u32::from(letter) {
        code @ ..=0xff => format!("\\x{code:02X}"),
        code @ 0x100..=0xffff => format!("\\u{code:04X}"),
        code => format!("\\U{code:08X}"),
    }
}
