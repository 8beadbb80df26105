//! `local_file`, `local_dir` and the `local_file` data source.
//!
//! Whether a path may be written at all is the engine's question (`applier::ownership`), since only it has the state.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Attribute, Planned, Provider, Role, Root, Schema};
use crate::address::Mode;
use crate::engine::disk::{self, if_present, sha256};
use crate::engine::limits;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::value::Value;
use crate::os::files;

const PATH: Attribute = Attribute::text("path", Role::Required).forcing_replacement();
const ID: Attribute = Attribute::text("id", Role::Computed).derived_from("path");
const SHA256: Attribute = Attribute::text("sha256", Role::Computed).derived_from("content");
const DEFAULT_MODE: &str = "0644";

const FILE: Schema = Schema {
    provider: "plangate/builtin/local",
    mode: Mode::Managed,
    name: "local_file",
    version: 0,
    attributes: &[
        Attribute::text("content", Role::Required),
        ID,
        Attribute::text("mode", Role::OptionalComputed),
        PATH,
        SHA256,
    ],
    occupies: Some("path"),
    is_container: false,
    state_only: false,
};

pub static SCHEMAS: &[Schema] = &[
    FILE,
    Schema { name: "local_dir", attributes: &[ID, PATH], is_container: true, ..FILE },
    Schema {
        mode: Mode::Data,
        attributes: &[
            Attribute::text("content", Role::Computed).derived_from("path"),
            ID,
            PATH,
            SHA256.derived_from("path"),
        ],
        occupies: None,
        ..FILE
    },
];

pub struct Local(pub Root);

impl Local {
    /// Runs `action` on the full path and the id of the object, and names the path in any error.
    fn at_path<T>(&self, attrs: &Value, action: impl FnOnce(PathBuf, Value) -> Result<T>) -> Result<T> {
        let path = attrs.get("path");
        let run = || {
            let place = self.0.place(&path.to_text()?)?;
            let id = attrs.get("id").as_str().unwrap_or(place.as_str()).into();
            action(self.0.resolve(&place)?, id)
        };
        run().at(format_args!("path {path}"))
    }
}

impl Provider for Local {
    fn schemas(&self) -> &'static [Schema] {
        SCHEMAS
    }

    fn validate(&self, _: &Schema, config: &Value) -> Result<()> {
        if let Some(mode) = config.get("mode").as_str() {
            parse_mode(mode)?;
        }
        if config.get("content").bytes() > limits::FILE_BYTES {
            fail!("content: it is larger than the limit of {} MiB", limits::FILE_BYTES >> 20);
        }
        if config.get("path").is_unknown() { Ok(()) } else { self.at_path(config, |_, _| Ok(())) }
    }

    fn upgrade_state(&self, schema: &Schema, version: u64, attrs: &Value) -> Result<Value> {
        let attrs = schema.complete(version, attrs)?;
        Ok(match attrs.get("content").as_str() {
            Some(content) if attrs.get("sha256").is_null() => {
                attrs.with([("sha256", sha256(content.as_bytes()).into())])
            }
            _ => attrs,
        })
    }

    fn read(&self, schema: &Schema, known: &Value) -> Result<Option<Value>> {
        self.at_path(known, |path, id| match if_present(fs::symlink_metadata(&path)).at("cannot look at it")? {
            Some(found) if schema.is_container && found.is_dir() => Ok(Some(known.with([("id", id)]))),
            Some(found) if !schema.is_container && found.is_file() => {
                read_file(schema, &path, &found, &known.with([("id", id)])).map(Some)
            }
            _ if schema.mode == Mode::Data => fail!("there is no such file"),
            _ => Ok(None),
        })
    }

    fn plan(&self, schema: &Schema, prior: Option<&Value>, proposed: &Value) -> Result<Planned> {
        let keeps_content = prior.is_some_and(|prior| prior.get("content").same(proposed.get("content")));
        let attrs = schema.object(|attribute| match (attribute.name, proposed.get(attribute.name)) {
            ("id", _) if prior.is_none() => Value::unknown(),
            ("mode", mode) if prior.is_none() && mode.is_null() => DEFAULT_MODE.into(),
            ("sha256", _) if !keeps_content => Value::unknown(),
            (_, value) => value.clone(),
        });
        Ok(Planned { attrs, requires_replace: schema.requires_replace(prior, proposed) })
    }

    fn apply(&self, schema: &Schema, prior: Option<&Value>, planned: Option<&Value>) -> Result<Option<Value>> {
        match (prior, planned) {
            (_, Some(planned)) => self.at_path(planned, |path, id| {
                let made = planned.with([("id", id)]);
                if schema.is_container {
                    fs::create_dir_all(&path).and_then(|()| disk::sync_folder_of(&path)).at("cannot create it")?;
                    return Ok(Some(made));
                }
                write_file(&path, &made).map(Some)
            }),
            (Some(prior), None) => self.at_path(prior, |path, _| {
                let removed = if schema.is_container { remove_empty_tree(&path) } else { fs::remove_file(&path) };
                if_present(removed.and_then(|()| disk::sync_folder_of(&path))).at("cannot delete it")?;
                Ok(None)
            }),
            (None, None) => Ok(None),
        }
    }

    fn import(&self, schema: &Schema, id: &str) -> Result<Value> {
        Ok(schema.object(|attribute| match attribute.name {
            "path" => id.into(),
            "mode" => DEFAULT_MODE.into(),
            _ => Value::default(),
        }))
    }
}

fn parse_mode(mode: &str) -> Result<u32> {
    let bits = u32::from_str_radix(mode, 8).ok().filter(|bits| *bits <= 0o7777 && mode.len() >= 3);
    bits.ok_or_else(|| error!("mode: write three or four octal digits as a string, such as \"0644\""))
}

fn read_file(schema: &Schema, path: &Path, found: &fs::Metadata, known: &Value) -> Result<Value> {
    let bytes = files::read(path, limits::FILE_BYTES).at("cannot read it")?;
    if schema.mode == Mode::Data && std::str::from_utf8(&bytes).is_err() {
        fail!("it is not UTF-8 text");
    }
    // An unchanged mode keeps its spelling, and one that was never recorded stays out of the comparison.
    let recorded = known.get("mode").as_str().map(parse_mode);
    let mode = disk::mode_of(found).filter(|bits| recorded.is_some_and(|recorded| recorded != Ok(*bits)));
    let content = [("content", String::from_utf8_lossy(&bytes).as_ref().into()), ("sha256", sha256(&bytes).into())];
    Ok(known.with(content.into_iter().chain(mode.map(|bits| ("mode", format!("{bits:04o}").into())))))
}

fn write_file(path: &Path, planned: &Value) -> Result<Value> {
    let content = planned.get("content").to_text()?;
    let found = fs::symlink_metadata(path).ok();
    let mode = match (planned.get("mode").as_str(), found.as_ref().and_then(disk::mode_of)) {
        (None, Some(kept)) => kept,
        (mode, _) => parse_mode(mode.unwrap_or(DEFAULT_MODE))?,
    };
    // When only the mode changes the bytes stay as they are, for they may not be text.
    let kept = (!planned.get("sha256").is_unknown()).then(|| files::read(path, limits::FILE_BYTES).ok()).flatten();
    if found.is_some_and(|found| found.is_dir()) {
        remove_empty_tree(path).at("a directory is in the way")?;
    }
    let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
    let bytes = kept.as_deref().unwrap_or(content.as_bytes());
    parent.and_then(|()| disk::replace(path, bytes, mode)).at("cannot write it")?;
    let digest = planned.get("sha256").is_unknown().then(|| ("sha256", sha256(bytes).into()));
    Ok(planned.with(digest))
}

/// Removes a directory that holds nothing but directories, and otherwise nothing at all.
fn remove_empty_tree(path: &Path) -> io::Result<()> {
    if !fs::symlink_metadata(path)?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let mut directories = Vec::new();
    for entry in walkdir::WalkDir::new(path).contents_first(true) {
        let entry = entry.map_err(|error| error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into()))?;
        if !entry.file_type().is_dir() {
            let name = entry.path().strip_prefix(path).unwrap_or(entry.path()).display();
            return Err(io::Error::other(format!(
                "it holds {name}, which the state does not own; move that away, or keep the directory with `removed`"
            )));
        }
        directories.push(entry.into_path());
    }
    directories.iter().try_for_each(fs::remove_dir)
}
