//! Functions over paths, and those that read files through the scope.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use globset::GlobBuilder;

use super::{Arguments, Function, Gives, boolean, function, string};
use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Edition, Scope, Type, Value};
use crate::os::paths::{clean, join};

pub static FUNCTIONS: &[Function] = &[
    string("abspath", 1..=1, |a| a.in_run(|run| Ok(join(&run.folder, &a.text(0)?).into()))),
    string("basename", 1..=1, |a| Ok(base_name(&a.text(0)?).into())),
    string("dirname", 1..=1, |a| Ok(a.text(0)?.rsplit_once('/').map_or(".".into(), |it| folder_name(a, it.0)))),
    string("file", 1..=1, |a| text_file(a.get(0), a.scope).map(Value::from)),
    string("filebase64", 1..=1, |a| Ok(BASE64_STANDARD.encode(existing_file(a.get(0), a.scope)?).into())),
    boolean("fileexists", 1..=1, |a| Ok(a.scope.read_file(&a.text(0)?).at(a.get(0))?.is_some().into())),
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
fn folder_name(a: &Arguments<'_>, before_last_slash: &str) -> Value {
    match a.edition {
        _ if before_last_slash.is_empty() => "/".into(),
        Edition::Terraform => clean(before_last_slash).into(),
        Edition::MainJson => before_last_slash.into(),
    }
}

fn expand_home(a: &Arguments<'_>) -> Result<Value> {
    match a.text(0)?.strip_prefix('~') {
        None => Ok(a.text(0)?.as_ref().into()),
        Some(rest) if !rest.is_empty() && !rest.starts_with('/') => fail!("only ~ alone can be expanded"),
        Some(rest) => a.in_run(|run| match &run.home {
            Some(home) => Ok(clean(&format!("{home}/{rest}")).into()),
            None => fail!("there is no home folder"),
        }),
    }
}

fn file_set(a: &Arguments<'_>) -> Result<Value> {
    let pattern = clean(&a.text(1)?);
    // Only the folder that the pattern starts with need be listed.
    let fixed = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    let (start, rest) = pattern.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
    let glob =
        GlobBuilder::new(rest).literal_separator(true).build().map_err(|_| error!("the pattern is not valid"))?;
    let matcher = glob.compile_matcher();
    let found = a.scope.list_files(&join(&a.text(0)?, start)).at(a.get(0))?;
    let matching = found.iter().filter(|path| matcher.is_match(path));
    Ok(a.edition.set(Type::String, matching.map(|path| format!("{start}{path}").into()).collect()))
}
