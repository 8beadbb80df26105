//! `local_file`, `local_dir` and the `local_file` data source.
//!
//! Whether a path may be written at all is the engine's question (`applier::ownership`), since only it has the state.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::flat::{complete, differing};
use super::{
    Applied, ApplyRequest, Attribute, BuiltIn, ImportKey, PlanRequest, Planned, Provider, Remote, Role, Root, Schema,
    SchemaKind,
};
use crate::address::Mode;
use crate::engine::disk::{self, if_present, sha256};
use crate::engine::limits;
use crate::engine::state::Object;
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Type, Value};
use crate::os::files;

const DEFAULT_MODE: &str = "0644";

pub static SCHEMAS: LazyLock<[Arc<Schema>; 3]> = LazyLock::new(|| {
    let text = |role| Attribute::new(Type::String, role);
    let path = || ("path", text(Role::Required));
    let made_from = |argument| text(Role::Computed).derived_from(argument);
    let id = || ("id", made_from("path"));
    let content = ("content", text(Role::Required));
    let file = [content, id(), ("mode", text(Role::OptionalComputed)), path(), ("sha256", made_from("content"))];
    let found_file = [("content", made_from("path")), id(), path(), ("sha256", made_from("path"))];
    let on_a_path = BuiltIn { occupies: Some("path"), ..BuiltIn::default() };
    [
        Schema::flat(Mode::Managed, "local_file", file, on_a_path),
        Schema::flat(Mode::Managed, "local_dir", [id(), path()], BuiltIn { is_container: true, ..on_a_path }),
        Schema::flat(Mode::Data, "local_file", found_file, BuiltIn::default()),
    ]
    .map(Arc::new)
});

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

    fn find(&self, schema: &Schema, known: &Value) -> Result<Option<Value>> {
        let is_directory = schema.built_in.is_container;
        self.at_path(known, |path, id| match if_present(fs::symlink_metadata(&path)).at("cannot look at it")? {
            Some(found) if is_directory && found.is_dir() => Ok(Some(known.with([("id", id)]))),
            Some(found) if !is_directory && found.is_file() => {
                read_file(schema, &path, &found, &known.with([("id", id)])).map(Some)
            }
            _ => Ok(None),
        })
    }
}

impl Provider for Local {
    fn schema(&self, kind: SchemaKind, name: &str) -> Result<Option<Arc<Schema>>> {
        Ok(SCHEMAS.iter().find(|schema| schema.kind == kind && schema.name == name).cloned())
    }

    fn type_names(&self, kind: SchemaKind) -> Vec<String> {
        SCHEMAS.iter().filter(|schema| schema.kind == kind).map(|schema| schema.name.clone()).collect()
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

    fn upgrade_state(&self, schema: &Schema, stored: &Object) -> Result<Remote> {
        let attrs = complete(schema, stored)?;
        let unhashed = attrs.get("content").as_str().filter(|_| attrs.get("sha256").is_null());
        Ok(match unhashed {
            Some(content) => attrs.with([("sha256", sha256(content.as_bytes()).into())]).into(),
            None => attrs.into(),
        })
    }

    fn read(&self, schema: &Schema, known: &Remote, _: &Value) -> Result<Option<Remote>> {
        Ok(self.find(schema, &known.attrs)?.map(Remote::from))
    }

    fn read_data(&self, schema: &Schema, config: &Value, _: &Value) -> Result<Remote> {
        self.find(schema, config)?
            .map(Remote::from)
            .ok_or_else(|| error!("path {}: there is no such file", config.get("path")))
    }

    fn plan(&self, schema: &Schema, request: &PlanRequest<'_>) -> Result<Planned> {
        let (prior, proposed) = (&request.prior.attrs, request.proposed);
        let keeps_content = !prior.is_null() && prior.get("content").same(proposed.get("content"));
        let attrs = schema.block.object(|name, _| match (name, proposed.get(name)) {
            ("id", _) if prior.is_null() => Value::unknown(),
            ("mode", mode) if prior.is_null() && mode.is_null() => DEFAULT_MODE.into(),
            ("sha256", _) if !keeps_content => Value::unknown(),
            (_, value) => value.clone(),
        });
        Ok(Planned {
            object: attrs.into(),
            requires_replace: differing("path", request, Value::same),
            is_legacy: false,
        })
    }

    fn apply(&self, schema: &Schema, request: &ApplyRequest<'_>) -> Applied {
        let (planned, is_directory) = (&request.planned.attrs, schema.built_in.is_container);
        let outcome = if planned.is_null() {
            self.at_path(request.prior, |path, _| delete(&path, is_directory).map(|()| Value::default()))
        } else {
            self.at_path(planned, |path, id| write(&path, planned.with([("id", id)]), is_directory))
        };
        outcome.into()
    }

    fn import(&self, schema: &Schema, key: &ImportKey) -> Result<Remote> {
        let ImportKey::Id(path) = key else { fail!("a {} is imported by its path", schema.name) };
        let stub = schema.block.object(|name, _| match name {
            "path" => path.as_str().into(),
            "mode" => DEFAULT_MODE.into(),
            _ => Value::default(),
        });
        Ok(stub.into())
    }
}

fn write(path: &Path, planned: Value, is_directory: bool) -> Result<Value> {
    if !is_directory {
        return write_file(path, &planned);
    }
    fs::create_dir_all(path).and_then(|()| disk::sync_folder_of(path)).at("cannot create it")?;
    Ok(planned)
}

fn delete(path: &Path, is_directory: bool) -> Result<()> {
    let removed = if is_directory { remove_empty_tree(path) } else { fs::remove_file(path) };
    if_present(removed.and_then(|()| disk::sync_folder_of(path))).map(drop).at("cannot delete it")
}

fn parse_mode(mode: &str) -> Result<u32> {
    let bits = u32::from_str_radix(mode, 8).ok().filter(|bits| *bits <= 0o7777 && mode.len() >= 3);
    bits.ok_or_else(|| error!("mode: write three or four octal digits as a string, such as \"0644\""))
}

fn read_file(schema: &Schema, path: &Path, found: &fs::Metadata, known: &Value) -> Result<Value> {
    let bytes = files::read(path, limits::FILE_BYTES).at("cannot read it")?;
    if schema.kind == SchemaKind::Resource(Mode::Data) && std::str::from_utf8(&bytes).is_err() {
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
