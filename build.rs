//! Compiles the catalogue under `policies/`, so that a run parses as little of it as it can.
//!
//! Types are found in sorted tables, which need no parsing. Each entry becomes a JSON text of its own, which is parsed
//! when a plan has one of its types. JSON is read in a fraction of the time that TOML takes.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROVIDERS: &str = "policies/providers";
const WRAPPERS: &str = "policies/wrappers.toml";

/// The folder of facts that hold for every provider.
const COMMON: &str = "common";

/// The sections that list types under their cost, each with its variant of `Class`.
const COSTLY: [(&str, &str); 3] = [("stateful", "Stateful"), ("containers", "Container"), ("disruptive", "Disruptive")];

/// Keys that only the check against the providers' schemas reads.
const FOR_THE_CHECK: [&str; 2] = ["retired", "newer"];

/// The tables whose entries keep their `types`, to find others of their kind.
const READ_THEIR_TYPES: [&str; 4] = ["losses.guard", "losses.needed", "losses.retainer", "losses.inline"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={PROVIDERS}");
    println!("cargo::rerun-if-changed={WRAPPERS}");
    link_at_fixed_address();
    let mut folders = sorted_entries(Path::new(PROVIDERS))?;
    folders.retain(|path| path.is_dir());
    // A provider's own entries come before the common ones.
    folders.sort_by_key(|folder| folder.ends_with(COMMON));

    let mut classes = Classes::default();
    let mut entries = Entries::default();
    let mut providers = String::new();
    for folder in &folders {
        let prefix = folder.file_name().unwrap_or_default().to_string_lossy();
        let mut facts = facts_in(folder)?;
        facts.retain(|key, _| !FOR_THE_CHECK.contains(&key));
        classes.take_from(&mut facts).map_err(|error| format!("{}: {error}", folder.display()))?;
        entries.take_from(&mut facts, &prefix, "")?;
        providers += &format!("({prefix:?}, {:?}),\n", serde_json::to_string(&facts)?);
    }

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("providers.rs"), format!("[\n{providers}]"))?;
    fs::write(out.join("entries.rs"), entries.to_rust())?;
    fs::write(out.join("wrappers.json"), serde_json::to_string(&read_toml(Path::new(WRAPPERS))?)?)?;
    Ok(fs::write(out.join("classes.rs"), classes.to_rust())?)
}

/// Spares each run the relocation of 90,000 pointers in static tables, which takes a quarter of a small plan's time.
///
/// The stack, the heap and shared libraries still lie at random addresses. A static program is left alone, since the
/// compiler picks start-up code for it that relocates itself.
fn link_at_fixed_address() {
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_static = target("FEATURE").contains("crt-static");
    if target("OS") == "linux" && target("ENV") == "gnu" && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

fn read_toml(file: &Path) -> Result<Table> {
    Ok(fs::read_to_string(file)?.parse().map_err(|error| format!("{}: {error}", file.display()))?)
}

/// The sections of all the TOML files in one provider's folder.
fn facts_in(folder: &Path) -> Result<Table> {
    let mut facts = Table::new();
    for file in sorted_entries(folder)?.iter().filter(|path| path.extension().is_some_and(|ending| ending == "toml")) {
        merge(&mut facts, read_toml(file)?).map_err(|error| format!("{}: {error}", file.display()))?;
    }
    Ok(facts)
}

/// Tables are merged, and lists are joined.
fn merge(facts: &mut Table, sections: Table) -> Result<()> {
    for (name, section) in sections {
        match (facts.get_mut(&name), section) {
            (Some(Value::Table(known)), Value::Table(more)) => merge(known, more)?,
            (Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
            (Some(_), _) => return Err(format!("another file of the folder has `{name}` too").into()),
            (None, section) => {
                facts.insert(name, section);
            }
        }
    }
    Ok(())
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The `Index` of `src/policy/catalogue/index.rs` for these type names and patterns, which must come sorted.
fn index_expression<'a>(rows: impl Iterator<Item = (&'a String, &'a usize)>) -> String {
    let (mut text, mut names, mut patterns) = (String::new(), String::new(), String::new());
    for (name, position) in rows {
        let list = if name.contains('*') { &mut patterns } else { &mut names };
        *list += &format!("Row {{ start: {}, length: {}, position: {position} }},\n", text.len(), name.len());
        text += name;
    }
    format!("Index {{ text: {text:?}, names: &[{names}], patterns: &[{patterns}] }}")
}

#[derive(Default)]
struct Classes {
    /// Each distinct class, as a Rust expression.
    expressions: Vec<String>,
    /// Each type name or pattern, with the position of its class in `expressions`.
    types: BTreeMap<String, usize>,
}

impl Classes {
    fn take_from(&mut self, facts: &mut Table) -> Result<()> {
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
        let classes = self.expressions.join(",\n");
        let index = index_expression(self.types.iter());
        format!("static CLASSES: &[Class] = &[{classes}];\nstatic INDEX: Index = {index};\n")
    }
}

/// The entries of every list of tables, such as `[[recovery]]` or `[[losses.data]]`.
#[derive(Default)]
struct Entries {
    json: Vec<String>,
    /// For each table, its type names and patterns, each with the position of an entry in `json`.
    tables: BTreeMap<String, BTreeSet<(String, usize)>>,
}

impl Entries {
    /// `within` is empty, or the dotted name of the group that `facts` is, with a dot after it.
    fn take_from(&mut self, facts: &mut Table, provider: &str, within: &str) -> Result<()> {
        for (name, section) in std::mem::take(facts) {
            match section {
                Value::Array(entries) if entries.iter().any(Value::is_table) => {
                    for entry in entries {
                        self.add(&format!("{within}{name}"), provider, entry.try_into()?)?;
                    }
                }
                Value::Table(mut group) => {
                    self.take_from(&mut group, provider, &format!("{within}{name}."))?;
                    facts.extend((!group.is_empty()).then_some((name, Value::Table(group))));
                }
                other => facts.extend([(name, other)]),
            }
        }
        Ok(())
    }

    fn add(&mut self, table: &str, provider: &str, mut entry: Table) -> Result<()> {
        let list = |key| entry.get(key).and_then(Value::as_array).into_iter().flatten();
        let separate = list("separate").filter_map(|resource| resource.get("type"));
        let mut types: Vec<_> = list("types").chain(separate).filter_map(Value::as_str).map(str::to_owned).collect();
        if types.is_empty() {
            types.push(if provider == COMMON { "*".to_owned() } else { format!("{provider}_*") });
        }
        let position = self.json.len();
        self.tables.entry(table.to_owned()).or_default().extend(types.into_iter().map(|name| (name, position)));

        if !READ_THEIR_TYPES.contains(&table) {
            entry.remove("types");
        }
        self.json.push(serde_json::to_string(&entry)?);
        Ok(())
    }

    /// The items that `src/policy/catalogue/table.rs` includes.
    fn to_rust(&self) -> String {
        let mut starts = vec![0];
        for json in &self.json {
            starts.push(starts[starts.len() - 1] + json.len());
        }
        let mut tables = String::new();
        for (table, rows) in &self.tables {
            let index = index_expression(rows.iter().map(|(name, position)| (name, position)));
            tables += &format!("({table:?}, {index}),\n");
        }
        format!(
            "const COUNT: usize = {};\nstatic JSON: &str = {:?};\nstatic STARTS: &[u32] = &{starts:?};\n\
             static TABLES: &[(&str, Index)] = &[{tables}];\n",
            self.json.len(),
            self.json.concat()
        )
    }
}
