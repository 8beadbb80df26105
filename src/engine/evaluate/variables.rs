//! The root module's variables, from the places that Terraform takes them and in its order.

use std::fs;
use std::path::{Path, PathBuf};

use crate::engine::config::{Module, Variable};
use crate::engine::limits;
use crate::lang::error::{At, Result, error, fail, suggestion};
use crate::lang::syntax::{Parser, Symbol, syntax_error};
use crate::lang::value::{Entries, Mark, Type, Value, parse_json};
use crate::lang::{Constants, Edition};
use crate::os::files;

/// One `-var` or `-var-file`.
#[derive(Debug, Clone)]
pub enum Assignment {
    /// `NAME=VALUE`.
    Text(String),
    /// Relative to the configuration's folder.
    File(PathBuf),
}

/// Later sources win: defaults, `TF_VAR_NAME`, `terraform.tfvars`, `*.auto.tfvars`, then `assignments`.
pub fn resolve_variables(
    module: &Module,
    dir: &Path,
    assignments: &[Assignment],
    warnings: &mut Vec<String>,
) -> Result<Entries> {
    let declared = |name: &str| Some(&module.variables[*module.positions.get(&Symbol::Variable(name.to_owned()))?]);
    let hint = |name: &str| suggestion(name, module.variables.iter().map(|variable| variable.name.as_str()));
    let mut values = Entries::new();
    for variable in &module.variables {
        let name = format!("TF_VAR_{}", variable.name);
        let from_environment = std::env::var(&name).ok().map(|text| from_text(variable, &text)).transpose().at(name)?;
        values
            .extend(from_environment.or_else(|| variable.default.clone()).map(|value| (variable.name.clone(), value)));
    }
    for assignment in automatic_files(dir).iter().chain(assignments) {
        match assignment {
            Assignment::Text(text) => {
                let (name, text) = text.split_once('=').ok_or_else(|| error!("-var is written NAME=VALUE"))?;
                let variable =
                    declared(name).ok_or_else(|| error!("-var: var.{name} is not declared{}", hint(name)))?;
                values.insert(name.to_owned(), from_text(variable, text).at(format_args!("-var {name}"))?);
            }
            Assignment::File(file) => {
                for (name, value) in from_file(&dir.join(file)).at(file.display())? {
                    match declared(&name) {
                        Some(_) => drop(values.insert(name, value)),
                        None if name == "//" => {}
                        None => warnings.push(format!(
                            "{} sets var.{name}, which is not declared{}",
                            file.display(),
                            hint(&name)
                        )),
                    }
                }
            }
        }
    }
    match module.variables.iter().find(|variable| !values.contains_key(&variable.name)) {
        Some(Variable { name, .. }) => fail!("var.{name} has no value; give one with -var {name}=VALUE or -var-file"),
        None => Ok(values),
    }
}

fn automatic_files(dir: &Path) -> Vec<Assignment> {
    let names = fs::read_dir(dir).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let stem = |name: &str| name.strip_suffix(".json").unwrap_or(name).to_owned();
    let mut found: Vec<String> =
        names.filter(|it| stem(it) == "terraform.tfvars" || stem(it).ends_with(".auto.tfvars")).collect();
    found.sort_by_key(|name| (stem(name) != "terraform.tfvars", name.clone()));
    found.into_iter().map(|name| Assignment::File(name.into())).collect()
}

/// As in Terraform, the text is an expression only when the variable is declared to be more than a scalar.
fn from_text(variable: &Variable, text: &str) -> Result<Value> {
    match variable.kind {
        None | Some(Type::String | Type::Number | Type::Bool) => Ok(text.into()),
        Some(_) => Parser::default().expression(text)?.check()?.evaluate(&Constants(Edition::MainJson)),
    }
}

fn from_file(path: &Path) -> Result<Entries> {
    let text = files::read_text(path, limits::FILE_BYTES).at("cannot read it")?;
    if path.extension().is_some_and(|extension| extension == "json") || text.trim_start().starts_with('{') {
        return parse_json(&text)?.to_entries().cloned();
    }
    // A heredoc must not change with the line endings that git or an editor chose.
    let body = hcl_edit::parser::parse_body(&text.replace("\r\n", "\n")).map_err(|cause| syntax_error(&cause))?;
    if body.blocks().next().is_some() {
        fail!("a variables file holds only NAME = VALUE lines, no blocks");
    }
    let constant = |written| Parser::default().lower(written)?.check()?.evaluate(&Constants(Edition::MainJson));
    body.attributes().map(|it| Ok((it.key.as_str().to_owned(), constant(&it.value).at(it.key.as_str())?))).collect()
}

/// The value that a variable takes when it is `given` this: its default, its type and its mark applied.
pub(super) fn finish(variable: &Variable, given: Option<Value>) -> Result<Value> {
    let value = given.filter(|value| variable.nullable || !value.is_null()).or_else(|| variable.default.clone());
    let value = value.ok_or_else(|| error!("it needs a value that is not null"))?;
    let converted = Edition::MainJson.convert(&value, variable.kind.as_ref().unwrap_or(&Type::Any))?;
    Ok(converted.marked(if variable.sensitive { Mark::Sensitive } else { Mark::Plain }))
}
