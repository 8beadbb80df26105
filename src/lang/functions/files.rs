//! Functions over paths, and those that read files through the scope.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use globset::GlobBuilder;

use super::{Arguments, Function, Gives, boolean, function, string};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Scope, Type, Value};
use crate::os::paths::{clean, join};

pub static FUNCTIONS: &[Function] = &[
    string("abspath", 1..=1, |args| args.in_run(|run| Ok(join(&run.folder, &args.text(0)?).into()))),
    string("basename", 1..=1, |args| Ok(base_name(&args.text(0)?).into())),
    string("dirname", 1..=1, folder_name),
    string("file", 1..=1, |args| text_file(args.get(0), args.scope).map(Value::from)),
    string("filebase64", 1..=1, |args| Ok(BASE64_STANDARD.encode(existing_file(args.get(0), args.scope)?).into())),
    boolean("fileexists", 1..=1, |args| Ok(args.scope.read_file(&args.text(0)?).at(args.get(0))?.is_some().into())),
    function("fileset", 2..=2, file_set).giving(Gives::Set),
    string("pathexpand", 1..=1, expand_home),
];

pub(super) fn existing_file(path: &Value, scope: &dyn Scope) -> Result<Arc<[u8]>> {
    scope.read_file(&path.to_text()?).at(path)?.ok_or_else(|| error!("there is no file {path}"))
}

pub fn text_file(path: &Value, scope: &dyn Scope) -> Result<String> {
    String::from_utf8(existing_file(path, scope)?.to_vec()).map_err(|_| error!("{path}: it is not UTF-8 text"))
}

fn base_name(path: &str) -> &str {
    match path.rsplit('/').find(|name| !name.is_empty()) {
        Some(name) => name,
        None if path.is_empty() => ".",
        None => "/",
    }
}

/// `main.json` leaves the path as it is written.
fn folder_name(args: &Arguments<'_>) -> Result<Value> {
    let path = args.text(0)?;
    Ok(match path.rsplit_once('/') {
        None => ".".into(),
        Some(("", _)) => "/".into(),
        Some((folder, _)) if args.edition == Edition::Terraform => clean(folder).into(),
        Some((folder, _)) => folder.into(),
    })
}

fn expand_home(args: &Arguments<'_>) -> Result<Value> {
    match args.text(0)?.strip_prefix('~') {
        None => Ok(args.text(0)?.as_ref().into()),
        Some(rest) if !rest.is_empty() && !rest.starts_with('/') => fail!("only ~ alone can be expanded"),
        Some(rest) => args.in_run(|run| match &run.home {
            Some(home) => Ok(clean(&format!("{home}/{rest}")).into()),
            None => fail!("there is no home folder"),
        }),
    }
}

fn file_set(args: &Arguments<'_>) -> Result<Value> {
    let pattern = clean(&args.text(1)?);
    // Only the folder that the pattern starts with need be listed.
    let fixed = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    let (start, rest) = pattern.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
    let glob =
        GlobBuilder::new(rest).literal_separator(true).build().map_err(|_| error!("the pattern is not valid"))?;
    let matcher = glob.compile_matcher();
    let found = args.scope.list_files(&join(&args.text(0)?, start)).at(args.get(0))?;
    let matching = found.iter().filter(|path| matcher.is_match(path));
    Ok(args.edition.set(Type::String, matching.map(|path| format!("{start}{path}").into()).collect()))
}
