//! Compiles `policies/providers`, so that a run parses as little of it as it can.
//!
//! The classes become a sorted table that needs no parsing. Each entry of `losses` becomes a line of JSON behind the
//! types that it concerns, and is parsed when a plan changes one of them. The rest of each folder becomes JSON,
//! which the binary reads in a fraction of the time that TOML takes.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROVIDERS: &str = "policies/providers";

/// The sections that list types under their cost, each with its variant of `Class`.
const COSTLY: [(&str, &str); 3] = [("stateful", "Stateful"), ("containers", "Container"), ("disruptive", "Disruptive")];

/// Keys that only the check against the providers' schemas reads.
const FOR_THE_CHECK: [&str; 2] = ["retired", "newer"];

/// The tables of `losses` whose entries keep their `types`, to find others of their kind.
const READ_THEIR_TYPES: [&str; 4] = ["guard", "needed", "retainer", "inline"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={PROVIDERS}");
    let mut classes = Classes::default();
    let mut providers = String::new();
    let mut losses = String::new();
    for folder in sorted_entries(Path::new(PROVIDERS))?.iter().filter(|path| path.is_dir()) {
        let prefix = folder.file_name().unwrap_or_default().to_string_lossy();
        let mut facts = facts_in(folder)?;
        classes.take_from(&mut facts).map_err(|error| format!("{}: {error}", folder.display()))?;
        facts.retain(|key, _| !FOR_THE_CHECK.contains(&key));
        losses += &format!("({prefix:?}, {:?}),\n", take_losses(&mut facts)?);
        providers += &format!("({prefix:?}, {:?}),\n", serde_json::to_string(&facts)?);
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("providers.rs"), format!("[\n{providers}]"))?;
    fs::write(out.join("losses.rs"), format!("[\n{losses}]"))?;
    Ok(fs::write(out.join("classes.rs"), classes.to_rust())?)
}

/// The sections of all the TOML files in one provider's folder.
fn facts_in(folder: &Path) -> Result<toml::Table> {
    let mut facts = toml::Table::new();
    for file in sorted_entries(folder)?.iter().filter(|path| path.extension().is_some_and(|ending| ending == "toml")) {
        let sections: toml::Table =
            fs::read_to_string(file)?.parse().map_err(|error| format!("{}: {error}", file.display()))?;
        merge(&mut facts, sections).map_err(|error| format!("{}: {error}", file.display()))?;
    }
    Ok(facts)
}

/// Tables are merged, and lists are joined.
fn merge(facts: &mut toml::Table, sections: toml::Table) -> Result<()> {
    for (name, section) in sections {
        match (facts.get_mut(&name), section) {
            (Some(toml::Value::Table(known)), toml::Value::Table(more)) => merge(known, more)?,
            (Some(toml::Value::Array(known)), toml::Value::Array(more)) => known.extend(more),
            (Some(_), _) => return Err(format!("another file of the folder has `{name}` too").into()),
            (None, section) => {
                facts.insert(name, section);
            }
        }
    }
    Ok(())
}

/// A line for each entry: its type patterns, a tab, and the entry under the name of its table.
fn take_losses(facts: &mut toml::Table) -> Result<String> {
    let Some(losses) = facts.remove("losses") else { return Ok(String::new()) };
    let mut lines = String::new();
    for (table, entries) in losses.try_into::<BTreeMap<String, Vec<toml::Table>>>()? {
        for mut entry in entries {
            let list = |key| entry.get(key).and_then(toml::Value::as_array).into_iter().flatten();
            let separate = list("separate").filter_map(|resource| resource.get("type"));
            let types: Vec<_> = list("types").chain(separate).filter_map(toml::Value::as_str).collect();
            let patterns = if types.is_empty() { "*".to_owned() } else { types.join(" ") };
            if !READ_THEIR_TYPES.contains(&table.as_str()) {
                entry.remove("types");
            }
            lines += &format!("{patterns}\t{}\n", serde_json::json!({ &table: entry }));
        }
    }
    Ok(lines)
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

#[derive(Default)]
struct Classes {
    /// Each distinct class, as a Rust expression.
    expressions: Vec<String>,
    /// Each type name or pattern, with the position of its class in `expressions`.
    types: BTreeMap<String, usize>,
}

impl Classes {
    fn take_from(&mut self, facts: &mut toml::Table) -> Result<()> {
        if let Some(types) = facts.remove("harmless") {
            self.add("Class::Harmless".to_owned(), types.try_into()?)?;
        }
        for (section, variant) in COSTLY {
            let Some(costs) = facts.remove(section) else { continue };
            for (cost, types) in costs.try_into::<BTreeMap<String, Vec<String>>>()? {
                self.add(format!("Class::{variant}({cost:?})"), types)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, expression: String, types: Vec<String>) -> Result<()> {
        let class = self.expressions.iter().position(|known| *known == expression).unwrap_or(self.expressions.len());
        if class == self.expressions.len() {
            self.expressions.push(expression);
        }
        for name in types {
            if self.types.insert(name.clone(), class).is_some() {
                return Err(format!("{name} is classified twice").into());
            }
        }
        Ok(())
    }

    /// The statics that `src/policy/catalogue/classes.rs` includes.
    fn to_rust(&self) -> String {
        let (mut text, mut names, mut patterns) = (String::new(), String::new(), String::new());
        for (name, class) in &self.types {
            let table = if name.contains('*') { &mut patterns } else { &mut names };
            *table += &format!("Entry {{ start: {}, length: {}, class: {class} }},\n", text.len(), name.len());
            text += name;
        }
        let classes = self.expressions.join(",\n");
        format!(
            "static TEXT: &str = {text:?};\nstatic CLASSES: &[Class] = &[{classes}];\n\
             static NAMES: &[Entry] = &[{names}];\nstatic PATTERNS: &[Entry] = &[{patterns}];\n"
        )
    }
}
