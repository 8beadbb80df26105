//! The `data` document: JSON and YAML files, each under the names of the folders that it lies in.

use std::collections::BTreeMap;
use std::path::Path;

use regorus::Value;

use super::outline::Wanted;
use super::{json, syntax};
use crate::policy::error::Mistake;
use crate::policy::rego::Files;
use crate::policy::rego::sources::{SourceFile, Sources};

/// The member of `data` in which conftest describes the file under test.
pub const OF_CONFTEST: &str = "conftest";

/// Reads the files that hold something wanted, and notes them in `sources`.
pub fn load(sources: &mut Sources<'_>, wanted: &Wanted) -> Result<Value, Vec<Mistake>> {
    // The engine knows how documents merge, and when they conflict.
    let mut merged = syntax::new_engine();
    let mut mistakes = Vec::new();
    for file in &sources.data_files {
        let may_be_wanted = file.inside.split_once('/').map_or(!wanted.is_empty(), |(top, _)| wanted.includes(top));
        if !may_be_wanted {
            continue;
        }
        match file.read(sources.files).and_then(|text| Ok((wanted_part(file, &text, wanted)?, text))) {
            Ok((None, _)) => {}
            Ok((Some(part), text)) => match merged.add_data(part) {
                Ok(()) => sources.data_in_use.push((file.clone(), text)),
                Err(_) => mistakes.push(file.mistake("it sets a key of `data` that another file sets too; keep one")),
            },
            Err(mistake) => mistakes.push(mistake),
        }
    }
    if mistakes.is_empty() { Ok(merged.get_data()) } else { Err(mistakes) }
}

fn wanted_part(file: &SourceFile, text: &str, wanted: &Wanted) -> Result<Option<Value>, Mistake> {
    let mut document = parse(&file.path, text).map_err(|error| file.mistake(error))?;
    for folder in file.inside.rsplit('/').skip(1) {
        document = object([(folder, document)]);
    }
    let Value::Object(members) = &document else { return Ok(None) };
    let is_wanted = |name: &Value| name.as_string().is_ok_and(|name| wanted.includes(name));
    let members = members.iter().filter(|(name, _)| is_wanted(name));
    let kept: BTreeMap<_, _> = members.map(|(name, value)| (name.clone(), value.clone())).collect();
    Ok((!kept.is_empty()).then(|| kept.into()))
}

pub fn read_fixture(path: &Path, files: &dyn Files) -> Result<Value, String> {
    parse(path, &files.read(path).map_err(|error| format!("cannot read the file that it names, {}", error.kind()))?)
}

fn parse(path: &Path, text: &str) -> Result<Value, String> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("json") => json::value(text).map_err(|error| format!("not valid JSON: {error}")),
        Some("yaml" | "yml") => Value::from_yaml_str(text).map_err(|error| format!("not valid YAML: {error}")),
        _ => Err("only JSON and YAML files can be read".to_owned()),
    }
}

/// `data.conftest.file`. The folder is the one in the plan's name, so that it is the same on every machine.
pub fn about_file(plan_name: &str) -> Value {
    let (dir, name) = plan_name.rsplit_once('/').unwrap_or((".", plan_name));
    let file = object([("dir", dir.into()), ("name", name.into())]);
    object([(OF_CONFTEST, object([("file", file)]))])
}

fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    BTreeMap::from(members.map(|(name, value)| (Value::from(name), value))).into()
}
