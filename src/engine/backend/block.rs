//! The `backend` or `cloud` block as it is written, and whether it is still the one that `init` saw.

use std::collections::BTreeSet;
use std::path::Path;

use memchr::memmem;

use crate::config::{Block, Checkout, Dialect, Files, Module, is_module_file};
use crate::lang::error::{At, Error, Result, fail};
use crate::lang::{Constants, Data, Edition, Entries, Value};

pub struct Written {
    pub kind: String,
    /// `None` for a `cloud` block.
    block: Option<Block>,
}

pub fn find(dir: &Path, dialect: Dialect) -> Result<Option<Written>> {
    let files = Checkout { top: dir.to_owned() };
    if !may_have_one(&files) {
        return Ok(None);
    }
    let module = Module::load(&files, Path::new(""), dialect).map_err(|cause| Error(cause.to_string()))?;
    // That of an override file comes last, and replaces the others.
    Ok(module.settings.iter().rev().find_map(|settings| {
        if settings.arguments.contains_key("cloud") {
            return Some(Written { kind: "cloud".to_owned(), block: None });
        }
        let block = settings.arguments.get("backend")?.blocks.first()?;
        Some(Written { kind: block.labels.concat(), block: Some(block.clone()) })
    }))
}

/// Saves parsing the module a second time.
fn may_have_one(files: &Checkout) -> bool {
    // Text in UTF-16 is full of zeros.
    let signs: [&[u8]; 3] = [b"backend", b"cloud", b"\0"];
    let has_sign = |bytes: Vec<u8>| signs.iter().any(|sign| memmem::find(&bytes, sign).is_some());
    let Ok(names) = files.list(Path::new("")) else { return true };
    names.iter().filter(|name| is_module_file(name)).any(|name| files.read(Path::new(name)).map_or(true, has_sign))
}

impl Written {
    /// `saved` has every setting of the backend, with those from `-backend-config`. `hash` is of the block alone.
    pub fn was_saved_as(&self, saved: &Value, hash: u64) -> Result<bool> {
        let written = self.settings()?;
        if written.entries().into_iter().flatten().any(|(name, _)| !has_entry(saved, name)) {
            return Ok(false);
        }
        let spelling = spelling(&written, saved);
        let mut checksum = flate2::Crc::new();
        checksum.update(format!("<{:?};{spelling};>", self.kind).as_bytes());
        // A setting may also have moved from the flags into the block.
        Ok(u64::from(checksum.sum()) == hash || spelling == self::spelling(saved, saved))
    }

    fn settings(&self) -> Result<Value> {
        let mut entries = Entries::new();
        for (name, argument) in self.block.iter().flat_map(|block| &block.arguments) {
            let place = &argument.span;
            if !argument.expr.references().is_empty() {
                fail!("{place}: plangate does not support variables in a backend; give `{name}` with -backend-config");
            }
            entries.insert(name.clone(), argument.expr.evaluate(&Constants(Edition::Terraform)).at(place)?);
        }
        Ok(Value::object(entries))
    }
}

fn has_entry(value: &Value, name: &str) -> bool {
    value.entries().is_some_and(|entries| entries.contains_key(name))
}

/// The text of which the engines take the CRC-32. The `saved` value stands in for the type of the `written` one.
fn spelling(written: &Value, saved: &Value) -> String {
    let typed = Edition::Terraform.convert(written, &saved.type_of()).ok().filter(|_| saved.type_of().is_primitive());
    match &typed.as_ref().unwrap_or(written).data {
        Data::Null(_) | Data::Unknown(_) => "~".to_owned(),
        Data::Bool(flag) => if *flag { "T" } else { "F" }.to_owned(),
        Data::Number(number) => number.to_string(),
        Data::String(text) => format!("{text:?}"),
        Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
            // Every sequence in these backends is a set of strings.
            let members: BTreeSet<_> = items.iter().filter_map(|item| item.to_text().ok()).collect();
            format!("[{}]", members.iter().map(|member| format!("{member:?};")).collect::<String>())
        }
        Data::Map(_) | Data::Object(_) => {
            let names = saved.entries().into_iter().flat_map(Entries::keys);
            format!(
                "<{}>",
                names.map(|name| member_spelling(name, written.get(name), saved.get(name))).collect::<String>()
            )
        }
    }
}

fn member_spelling(name: &str, written: &Value, saved: &Value) -> String {
    let is_map = name == "headers" || name.ends_with("tags");
    match written.entries().filter(|_| is_map) {
        Some(entries) => {
            let pairs = entries.iter().map(|(key, entry)| format!("{key:?}:{};", spelling(entry, &"".into())));
            format!("{{{}}};", pairs.collect::<String>())
        }
        None => spelling(written, saved) + ";",
    }
}
