//! The root module's variables, from the places that Terraform takes them and in its order.

use std::fs;
use std::path::{Path, PathBuf};

use crate::engine::config::{Config, Variable};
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

/// The value of every variable: the one that is given, or else its default.
pub fn resolve_variables(
    config: &Config,
    dir: &Path,
    assignments: &[Assignment],
    warnings: &mut Vec<String>,
) -> Result<Entries> {
    if config.edition() == Edition::Terraform {
        refuse_flags_in_environment()?;
    }
    let mut values = given_variables(config, dir, assignments, warnings)?;
    for Variable { name, default, .. } in &config.root().variables {
        if !values.contains_key(name) {
            let missing = || error!("var.{name} has no value; give one with -var {name}=VALUE or -var-file");
            values.insert(name.clone(), default.clone().ok_or_else(missing)?);
        }
    }
    Ok(values)
}

/// The other engines take flags from the environment too. Passing over one that shapes a plan would give another plan.
fn refuse_flags_in_environment() -> Result<()> {
    const SHAPING: [&str; 6] = ["var", "target", "exclude", "replace", "destroy", "state"];
    for name in ["TF_CLI_ARGS", "TF_CLI_ARGS_plan"] {
        let text = std::env::var(name).unwrap_or_default();
        let flags = text.split_whitespace().filter_map(|word| word.trim_start_matches(['"', '\'']).strip_prefix('-'));
        for flag in flags.map(|flag| flag.trim_start_matches('-')) {
            if let Some(shaping) = SHAPING.iter().find(|shaping| flag.starts_with(**shaping)) {
                fail!(
                    "{name} has a -{shaping} flag, which the built-in engine does not read there; pass it as an argument"
                );
            }
        }
    }
    Ok(())
}

/// Later sources win: `TF_VAR_NAME`, `terraform.tfvars`, `*.auto.tfvars`, then `assignments`.
pub fn given_variables(
    config: &Config,
    dir: &Path,
    assignments: &[Assignment],
    warnings: &mut Vec<String>,
) -> Result<Entries> {
    let (module, edition) = (config.root(), config.edition());
    let declared = |name: &str| Some(&module.variables[*module.positions.get(&Symbol::Variable(name.to_owned()))?]);
    let hint = |name: &str| suggestion(name, module.variables.iter().map(|variable| variable.name.as_str()));
    let mut values = Entries::new();
    for variable in &module.variables {
        let name = format!("TF_VAR_{}", variable.name);
        if let Ok(text) = std::env::var(&name) {
            values.insert(variable.name.clone(), from_text(variable, &text, edition).at(name)?);
        }
    }
    for assignment in automatic_files(dir).iter().chain(assignments) {
        match assignment {
            Assignment::Text(text) => {
                let (name, text) = text.split_once('=').ok_or_else(|| error!("-var is written NAME=VALUE"))?;
                let variable =
                    declared(name).ok_or_else(|| error!("-var: var.{name} is not declared{}", hint(name)))?;
                values.insert(name.to_owned(), from_text(variable, text, edition).at(format_args!("-var {name}"))?);
            }
            Assignment::File(file) => {
                for (name, value) in from_file(&dir.join(file), edition).at(file.display())? {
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
    Ok(values)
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
fn from_text(variable: &Variable, text: &str, edition: Edition) -> Result<Value> {
    match variable.kind {
        None | Some(Type::String | Type::Number | Type::Bool) => Ok(text.into()),
        Some(_) => Parser::default().expression(text)?.check()?.evaluate(&Constants(edition)),
    }
}

fn from_file(path: &Path, edition: Edition) -> Result<Entries> {
    let text = files::read_text(path, limits::FILE_BYTES).at("cannot read it")?;
    if path.extension().is_some_and(|extension| extension == "json") || text.trim_start().starts_with('{') {
        let values = match edition {
            Edition::MainJson => parse_json(&text)?,
            Edition::Terraform => Value::from_json(serde_json::from_str(&text).at("not valid JSON")?)?,
        };
        return values.to_entries().cloned();
    }
    // A heredoc must not change with the line endings that git or an editor chose.
    let body = hcl_edit::parser::parse_body(&text.replace("\r\n", "\n")).map_err(|cause| syntax_error(&cause))?;
    if body.blocks().next().is_some() {
        fail!("a variables file holds only NAME = VALUE lines, no blocks");
    }
    let constant = |written| Parser::default().lower(written)?.check()?.evaluate(&Constants(edition));
    body.attributes().map(|it| Ok((it.key.as_str().to_owned(), constant(&it.value).at(it.key.as_str())?))).collect()
}

/// The value that a variable takes when it is `given` this: its default, its type and its mark applied.
pub(super) fn finish(variable: &Variable, given: Option<Value>, edition: Edition) -> Result<Value> {
    let value = given.filter(|value| variable.nullable || !value.is_null()).or_else(|| variable.default.clone());
    let value = value.ok_or_else(|| error!("it needs a value that is not null"))?;
    let converted = edition.convert(&value, variable.kind.as_ref().unwrap_or(&Type::Any))?;
    Ok(match variable {
        Variable { ephemeral: true, .. } => converted.marked(Mark::Ephemeral),
        Variable { sensitive: true, .. } => converted.marked(Mark::Sensitive),
        _ => converted,
    })
}
