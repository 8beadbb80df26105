//! One policy file, TOML or JSON, as a JSON tree that remembers the line of each of its parts.

use std::collections::HashMap;

use serde_json::Value as Json;
use serde_json::value::RawValue;
use serde_with::{As, Map, Same};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::Mistake;

pub struct Document {
    pub name: String,
    pub tree: Json,
    /// By JSON pointer.
    lines: HashMap<String, usize>,
}

impl Document {
    pub fn parse(name: String, text: &str) -> Result<Self, Vec<Mistake>> {
        // Old Mac editors end lines with a bare carriage return.
        let text = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
        let mut reader = Reader {
            text: &text,
            line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
            lines: HashMap::new(),
            problems: Vec::new(),
        };
        let is_json = name.to_ascii_lowercase().ends_with(".json") || text.trim_start().starts_with('{');
        let tree = if is_json { reader.json() } else { reader.toml() };
        if reader.problems.is_empty() {
            return Ok(Self { name, tree, lines: reader.lines });
        }
        reader.problems.dedup_by_key(|(line, _)| *line);
        Err(reader.problems.into_iter().map(|(line, message)| Mistake::new(&name, Some(line), message)).collect())
    }

    /// The line of the part at `pointer`, or of the nearest part around it.
    pub fn line(&self, mut pointer: &str) -> usize {
        loop {
            match (self.lines.get(pointer), pointer.rsplit_once('/')) {
                (Some(line), _) => return *line,
                (None, Some((around, _))) => pointer = around,
                (None, None) => return 1,
            }
        }
    }

    pub fn mistake(&self, pointer: &str, message: impl Into<String>) -> Mistake {
        Mistake::new(&self.name, Some(self.line(pointer)), message)
    }

    /// The members of the list at `pointer`, each with its own pointer.
    pub fn members(&self, pointer: &'static str) -> impl Iterator<Item = (String, &Json)> {
        let members = self.tree.pointer(pointer).and_then(Json::as_array).into_iter().flatten();
        members.enumerate().map(move |(position, member)| (format!("{pointer}/{position}"), member))
    }
}

pub fn child_pointer(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

struct Reader<'t> {
    text: &'t str,
    line_ends: Vec<usize>,
    lines: HashMap<String, usize>,
    problems: Vec<(usize, String)>,
}

impl Reader<'_> {
    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn toml(&mut self) -> Json {
        let (table, errors) = DeTable::parse_recoverable(self.text);
        for error in errors {
            let line = self.line_at(error.span().map_or(0, |span| span.start));
            self.problems.push((line, format!("not valid TOML: {}", error.message())));
        }
        self.toml_table(table.get_ref(), "")
    }

    fn toml_table(&mut self, table: &DeTable<'_>, pointer: &str) -> Json {
        let entry = |(key, value): (&Spanned<std::borrow::Cow<'_, str>>, _)| {
            (key.get_ref().to_string(), self.toml_value(value, child_pointer(pointer, key.get_ref()), key.span().start))
        };
        Json::Object(table.iter().map(entry).collect())
    }

    fn toml_value(&mut self, value: &Spanned<DeValue<'_>>, pointer: String, offset: usize) -> Json {
        let json = match value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().into(),
            DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(moment) => moment.to_string().into(),
            DeValue::Table(table) => self.toml_table(table, &pointer),
            DeValue::Array(items) => (items.iter().enumerate())
                .map(|(position, item)| self.toml_value(item, format!("{pointer}/{position}"), item.span().start))
                .collect(),
        };
        self.lines.insert(pointer, self.line_at(offset));
        json
    }

    fn json(&mut self) -> Json {
        match serde_json::from_str(self.text).and_then(|tree| Ok((tree, serde_json::from_str(self.text)?))) {
            Ok((tree, raw)) => {
                self.note_json_lines(raw, String::new());
                tree
            }
            Err(error) => {
                self.problems.push((error.line(), format!("not valid JSON: {error}")));
                Json::Null
            }
        }
    }

    /// A raw value is a slice of the text, so its address gives its line.
    fn note_json_lines(&mut self, raw: &RawValue, pointer: String) {
        let line = self.line_at(raw.get().as_ptr().addr() - self.text.as_ptr().addr());
        if raw.get().starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(raw.get()).unwrap_or_default();
            for (position, item) in items.into_iter().enumerate() {
                self.note_json_lines(item, format!("{pointer}/{position}"));
            }
        } else if raw.get().starts_with('{') {
            let Members(members) = serde_json::from_str(raw.get()).unwrap_or_default();
            for (key, value) in members {
                self.note_json_lines(value, child_pointer(&pointer, &key));
            }
        }
        if let Some(earlier) = self.lines.insert(pointer, line) {
            self.problems.push((line, format!("this key is already set on line {earlier}; keep one")));
        }
    }
}

/// An object's members with any repeats, which a map would drop silently.
#[derive(Default, serde::Deserialize)]
struct Members<'t>(#[serde(borrow, with = "As::<Map<Same, Same>>")] Vec<(String, &'t RawValue)>);
