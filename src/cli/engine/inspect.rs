//! The commands that only read: `show`, `output`, `validate` and `graph`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use super::arguments::Folder;
use crate::cli::{Exit, Failure, terminal};
use crate::engine::json_plan::OutputJson;
use crate::engine::saved_plan::{self, SavedPlan};
use crate::engine::state::State;
use crate::engine::{self, Config, Notation, human, json_plan};
use crate::render::defuse_log_commands;
use crate::value::listed;

#[derive(clap::Args)]
pub struct Show {
    /// A saved plan [default: show the state]
    plan: Option<PathBuf>,
    /// Print Terraform's JSON format, which holds secrets in the clear
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

pub fn show(Show { plan, json, folder }: &Show) -> Result<Exit, Failure> {
    let dir = folder.dir()?;
    match plan {
        Some(file) => {
            let plan = SavedPlan::decode(&saved_plan::read(&dir.join(file))?)?.plan;
            plan.errors.iter().for_each(|error| terminal::note(format_args!("warning: planning failed: {error}")));
            if *json { print_json(json_plan::plan_json(&plan)?) } else { folder.print(human::plan_text(&plan)) }
        }
        None if *json => print_json(json_plan::state_json(&folder.state()?, engine::dialect_in(dir))?),
        None => folder.print(state_text(&folder.state()?)),
    }
    .map(|()| Exit::Fine)
}

fn state_text(state: &State) -> String {
    match (human::objects_text(state.objects.iter()), human::outputs_text(state)) {
        (objects, outputs) if !outputs.is_empty() => format!("{objects}\nOutputs:\n\n{outputs}"),
        (objects, _) if objects.is_empty() => "The state is empty.\n".to_owned(),
        (objects, _) => objects,
    }
}

/// JSON may leave some control characters raw inside a string; escaped, they mean the same and move no cursor.
fn print_json(json: String) -> Result<(), Failure> {
    let is_raw = |c: char| c != '\n' && crate::address::is_invisible(c);
    let escape = |c: char| if is_raw(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    terminal::print(&defuse_log_commands(if json.contains(is_raw) { json.chars().map(escape).collect() } else { json }))
}

#[derive(clap::Args)]
pub struct Output {
    /// Print this output alone, even if it is sensitive
    name: Option<String>,
    /// Print JSON, sensitive values included
    #[arg(long)]
    json: bool,
    /// Print a string, number or bool as it is, for scripts
    #[arg(long, requires = "name", conflicts_with = "json")]
    raw: bool,
    #[command(flatten)]
    folder: Folder,
}

pub fn output(Output { name, json, raw, folder }: &Output) -> Result<Exit, Failure> {
    let state = folder.state()?;
    let named =
        name.as_ref().map(|name| state.outputs.get(name).ok_or_else(|| no_such_output(name, &state))).transpose()?;
    match named.map(|output| &output.value) {
        Some(value) if *raw => {
            let text = value.to_text().map_err(|error| Failure::new(format!("-raw: {error}; use -json")))?;
            // Not through `terminal`, which would take escape sequences out of the value.
            io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())?;
        }
        Some(value) if *json => print_json(serde_json::to_string(value).map_err(unencodable)? + "\n")?,
        Some(value) => folder.print(human::revealed_text(value))?,
        None if *json => {
            let edition = engine::edition_of(folder.dir()?);
            let all = state.outputs.iter().map(|(name, it)| (name, OutputJson::new(&it.value, it.sensitive, edition)));
            print_json(serde_json::to_string_pretty(&all.collect::<BTreeMap<_, _>>()).map_err(unencodable)? + "\n")?;
        }
        None if state.outputs.is_empty() => terminal::note("warning: the state has no outputs; declare some and apply"),
        None => folder.print(human::outputs_text(&state))?,
    }
    Ok(Exit::Fine)
}

fn unencodable(error: serde_json::Error) -> Failure {
    Failure::new(format!("cannot encode as JSON: {error}"))
}

fn no_such_output(name: &str, state: &State) -> Failure {
    let known = if state.outputs.is_empty() { "none; apply first".to_owned() } else { listed(state.outputs.keys()) };
    Failure::new(format!("the state has no output `{name}`; it has {known}"))
}

#[derive(clap::Args)]
pub struct Validate {
    /// The folder that files are managed under [default: the configuration's folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    folder: Folder,
}

pub fn validate(Validate { root, folder }: &Validate) -> Result<Exit, Failure> {
    engine::validate(folder.dir()?, root.as_deref())?;
    terminal::print("Success! The configuration is valid.\n").map(|()| Exit::Fine)
}

#[derive(clap::Args)]
pub struct Draw {
    /// The language to print
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    #[command(flatten)]
    folder: Folder,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

pub fn draw(Draw { format, folder }: &Draw) -> Result<Exit, Failure> {
    let dir = folder.dir()?;
    let notation = match format {
        Format::Dot => Notation::Dot,
        Format::Mermaid => Notation::Mermaid,
    };
    folder.print(engine::draw(&Config::load(dir)?, folder.state()?, notation)?).map(|()| Exit::Fine)
}
