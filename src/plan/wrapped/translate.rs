//! Rewrites an API's object in the shape that providers give it: snake case, and nested objects as blocks.

use std::collections::BTreeMap;

use super::table::Translation;
use crate::value::{AttrPath, Kind, Value};

/// The attributes of one object or block.
#[derive(Clone, Default)]
pub struct Attributes(BTreeMap<String, Value<'static>>);

impl Attributes {
    /// A copy may also come from one of the `wrapper`'s own attributes, such as `parent_id`.
    pub fn translate(contents: &Value<'_>, wrapper: &Value<'_>, translations: &[&Translation]) -> Self {
        let mut attributes = Self::of_object(contents, translations);
        let renamed = attributes.clone().into_value();
        for (target, source) in translations.iter().rev().flat_map(|translation| &translation.copies) {
            let (is_inverted, source) = source.strip_prefix('!').map_or((false, source.as_str()), |rest| (true, rest));
            let found = renamed.select(source).into_iter().next().or_else(|| wrapper.entry(source));
            if let Some(value) = found.filter(|value| !value.is_null()) {
                attributes.set(&AttrPath::names(target).collect::<Vec<_>>(), as_switch(target, value, is_inverted));
            }
        }
        attributes
    }

    fn of_object(object: &Value<'_>, translations: &[&Translation]) -> Self {
        let mut attributes = Self::default();
        for (key, value) in object.entries() {
            // Azure keeps nearly everything one level down.
            if key == "properties" {
                attributes.0.append(&mut Self::of_object(value, translations).0);
                continue;
            }
            let name = snake_case(key);
            let is_verbatim = translations.iter().any(|translation| translation.verbatim.contains(&name))
                && value.children().all(|member| member.children().next().is_none());
            let translated = if is_verbatim { value.clone().into_owned() } else { attribute(value, translations) };
            let new_name = translations.iter().find_map(|translation| translation.names.get(&name));
            attributes.0.insert(new_name.cloned().unwrap_or(name), translated);
        }
        attributes
    }

    /// Sets the value at a path, making the blocks on the way.
    fn set(&mut self, names: &[&str], value: Value<'static>) {
        let Some((&name, rest)) = names.split_first() else { return };
        if rest.is_empty() {
            self.0.insert(name.to_owned(), value);
            return;
        }
        let existing = self.0.get(name).and_then(|blocks| blocks.items().first());
        let entries = existing.into_iter().flat_map(Value::entries);
        let mut block = Self(entries.map(|(key, member)| (key.to_owned(), member.clone())).collect());
        block.set(rest, value);
        self.0.insert(name.to_owned(), Kind::List(vec![block.into_value()]).into());
    }

    pub fn overlaid_with(mut self, mut newer: Self) -> Self {
        self.0.append(&mut newer.0);
        self
    }

    pub fn all_unknown(&self) -> Self {
        Self(self.0.keys().map(|name| (name.clone(), Kind::Unknown.into())).collect())
    }

    /// `object` with those of these attributes that it does not have. What is no object stays as it is.
    pub fn added_to<'a>(self, object: Value<'a>) -> Value<'a> {
        if !matches!(object.kind(), Kind::Map(_)) {
            return object;
        }
        let mut entries: BTreeMap<String, Value<'a>> = self.0;
        entries.extend(object.entries().map(|(name, value)| (name.to_owned(), value.clone())));
        Value::object(entries)
    }

    fn into_value(self) -> Value<'static> {
        Value::object(self.0)
    }
}

/// An object becomes a list of one block.
fn attribute(value: &Value<'_>, translations: &[&Translation]) -> Value<'static> {
    let member = |member: &Value<'_>| match member.kind() {
        Kind::Map(_) => Attributes::of_object(member, translations).into_value(),
        _ => member.clone().into_owned(),
    };
    let mut translated: Value<'static> = match value.kind() {
        Kind::Map(_) | Kind::List(_) => Kind::List(value.one_or_many().iter().map(member).collect()).into(),
        _ => member(value),
    };
    if value.is_sensitive() {
        translated.mark_sensitive();
    }
    translated
}

/// Azure spells as `Enabled` and `Disabled` what its provider makes a flag.
fn as_switch(target: &str, value: &Value<'_>, is_inverted: bool) -> Value<'static> {
    let word = value.as_str().filter(|_| target.ends_with("_enabled"));
    let flag = match word.map(str::to_ascii_lowercase).as_deref() {
        Some("enabled") => Some(true),
        Some("disabled" | "securedbyperimeter") => Some(false),
        _ => value.as_bool(),
    };
    let Some(flag) = flag else { return value.clone().into_owned() };
    let mut switch = Value::from(Kind::Bool(flag != is_inverted));
    if value.is_sensitive() {
        switch.mark_sensitive();
    }
    switch
}

/// `hostPID` becomes `host_pid`, and `CSIDriver` `csi_driver`.
pub fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (position, letter) in letters.iter().enumerate() {
        if letter.is_ascii_uppercase() && position > 0 {
            let ends_lower_case = !letters[position - 1].is_ascii_uppercase();
            // The `s` of `externalIPs` starts no word.
            let rest = &letters[position + 1..];
            let starts_word = rest.first().is_some_and(char::is_ascii_lowercase) && rest != ['s'];
            if ends_lower_case || starts_word {
                snake.push('_');
            }
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
