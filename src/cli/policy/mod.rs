//! `plangate policy`: writing, checking and testing a policy.

mod test;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use super::policy_source::PolicyArgs;
use super::{Exit, Failure, terminal};
use crate::policy::{self, FILE_NAME, RuleId, STARTER};
use crate::value::{counted, inert};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a starter plangate.toml in the working directory
    #[command(after_help = "Example:\n  plangate policy init")]
    Init,
    /// Report every mistake in a policy and in what it extends
    #[command(after_help = "Example:\n  plangate policy validate plangate.toml")]
    Validate {
        /// The same as `--policy FILE`
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        source: PolicyArgs,
    },
    /// Review a folder of plans and compare the findings with those expected, and run the Rego tests
    #[command(after_help = "Example:
  plangate policy test policy-tests/

A test is NAME/plan.json with NAME/expect.json, or NAME.json with NAME.expect.json:
  {\"version\": 1, \"verdict\": \"block\", \"findings\": [{\"rule\": \"my-rule\", \"address\": \"aws_instance.web\"}]}

Each `test_` rule in the policy's Rego, or in the folder's, is a test too.

Exit codes: 0 all passed, 1 a test could not run or there is none, 3 a test failed.")]
    Test {
        /// The folder of tests
        dir: PathBuf,
        #[command(flatten)]
        source: PolicyArgs,
    },
    /// Print the policy file's JSON Schema
    #[command(after_help = "Example:\n  plangate policy schema > plangate.schema.json")]
    Schema,
}

pub fn run(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Init => init()?,
        Command::Validate { files, mut source } => {
            source.policies.extend(files);
            validate(&source)?;
        }
        Command::Test { dir, source } => return test::run(&dir, source),
        Command::Schema => terminal::print(&format!("{:#}\n", policy::schema()))?,
    }
    Ok(Exit::Fine)
}

fn init() -> Result<(), Failure> {
    match File::create_new(FILE_NAME).and_then(|mut file| file.write_all(STARTER.as_bytes())) {
        Ok(()) => terminal::print(&format!("Wrote {FILE_NAME}.\n")),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Failure::new(format!("{FILE_NAME} already exists; edit it, or remove it to start again")))
        }
        Err(error) => Err(Failure::new(format!("cannot write {FILE_NAME}: {error}"))),
    }
}

fn validate(source: &PolicyArgs) -> Result<(), Failure> {
    let none = || {
        Failure::new(format!("no {FILE_NAME} here or in a folder above; name a file, or run `plangate policy init`"))
    };
    let policy = source.load_if_any(None)?.ok_or_else(none)?;
    let mut text = format!(
        "The policy is valid ({}): {}, {}, {}.\n",
        inert(policy.files.join(", ")),
        counted(policy.protect.patterns().len(), "protected pattern"),
        counted(policy.custom.len(), "custom rule"),
        counted(policy.waivers.all().len(), "waiver"),
    );
    if let Some(rego) = &policy.rego {
        let rules = counted(rego.checks().count(), "rule");
        let files = counted(rego.files.len(), "file");
        text += &format!("Its Rego has {rules} to evaluate, from {files}.\n");
    }
    for displaced in policy.custom.iter().filter_map(|rule| RuleId::from_name(&rule.id)) {
        let id = displaced.name();
        text += &format!("The custom rule `{id}` takes the place of the built-in one. Rename it to have both.\n");
    }
    terminal::print(&text)
}
