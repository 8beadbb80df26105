//! `apply --receipt`: reads a saved plan once, verifies those bytes, and has them applied.

use std::path::{Path, PathBuf};

use super::Identity;
use super::judge::{Judge, ReceiptArgs};
use crate::cli::inputs::{self, InputArgs, InputFile};
use crate::cli::policy_source::PolicyArgs;
use crate::cli::{Exit, Failure, terminal};
use crate::external::binary_plan;
use crate::input::{FileBody, FileKind};
use crate::os::files;
use crate::plan::LARGEST_PLAN;

#[derive(clap::Args)]
#[command(next_help_heading = "Receipt")]
pub struct ApplyArgs {
    #[command(flatten)]
    receipt: ReceiptArgs,
    /// The root's name, as given to `check`
    #[arg(long, requires = "receipt")]
    name: Option<String>,
    /// The engine that applies a Terraform or OpenTofu plan [default: terraform or tofu from PATH]
    #[arg(long, value_name = "PATH", requires = "receipt")]
    engine: Option<PathBuf>,
}

/// What is left for the `apply` command to do.
pub enum Next {
    /// These are the bytes that were verified.
    ApplyBuiltIn(Vec<u8>),
    Exit(Exit),
}

impl ApplyArgs {
    pub fn is_given(&self) -> bool {
        self.receipt.receipt.is_some()
    }

    pub fn has_approvals(&self) -> bool {
        self.receipt.approvals.is_some()
    }

    /// `flags` are for Terraform or OpenTofu.
    pub fn verify_and_apply(
        &self,
        file: &Path,
        dir: &Path,
        policy: &PolicyArgs,
        flags: &[String],
    ) -> Result<Next, Failure> {
        let chdir = (dir != Path::new(".")).then(|| dir.to_owned());
        let input = InputArgs { name: self.name.clone(), engine: self.engine.clone(), chdir, expect: None };
        let judge = Judge::new(&self.receipt, &input, || policy.load_for(Some(dir)))?;
        let inside = dir.join(file);
        let path = if inside.exists() { inside } else { file.to_owned() };
        if path.is_dir() {
            return Err(Failure::new(format!(
                "{} is a folder; apply each plan in it by itself, with its root's `--name` and `--chdir`",
                file.display()
            )));
        }
        let bytes = files::read(&path, LARGEST_PLAN)
            .map_err(|error| Failure::new(format!("cannot read {}: {error}", file.display())))?;
        let kind = FileKind::of(&bytes);
        let is_built_in = kind == FileKind::BuiltInPlan;
        if !kind.is_saved_plan() {
            return Err(Failure::new(format!(
                "{} is not a saved plan, and a JSON plan cannot be applied; give the file that `plan -out` wrote",
                file.display()
            )));
        }

        let chosen = input.engine.as_deref();
        let engine_dir = input.engine_dir(Some(&path));
        let mut engine = None;
        // The very file is known by its digest, so only a fresh plan has to be read.
        let readable = if !self.receipt.replanned {
            Vec::new()
        } else if is_built_in {
            bytes.clone()
        } else {
            let shown = binary_plan::show_json(&bytes, chosen, engine_dir)?;
            engine = Some(shown.engine);
            shown.json
        };
        let name = self.name.clone().unwrap_or_else(|| inputs::name_of(file));
        let names_root = self.name.is_some();
        let identity = Identity::of_bytes(&bytes, names_root);
        let body = FileBody::Bytes(readable);
        let exit = judge.conclude(|verifier| {
            let outcomes =
                judge.file(verifier, &identity, InputFile { name: &name, names_root, path: Some(&path), body });
            inputs::note_failures(&outcomes);
            outcomes
        })?;
        if exit != Exit::Fine {
            terminal::note("Nothing was applied.");
            return Ok(Next::Exit(exit));
        }
        if is_built_in {
            return Ok(Next::ApplyBuiltIn(bytes));
        }
        let engine = engine.map_or_else(|| binary_plan::engine_for(&bytes, chosen, engine_dir), Ok)?;
        run_engine(&bytes, &engine, engine_dir, flags).map(Next::Exit)
    }
}

fn run_engine(saved_plan: &[u8], engine: &Path, dir: &Path, flags: &[String]) -> Result<Exit, Failure> {
    let name = engine.file_name().unwrap_or_default().to_string_lossy();
    terminal::print("\n")?;
    match binary_plan::apply(saved_plan, engine, dir, flags) {
        Ok(status) if status.success() => Ok(Exit::Fine),
        // Not the engine's own code: 2 and 3 mean something else here.
        Ok(status) => Err(Failure::new(format!("`{name} apply` failed ({status}); its output is above"))),
        Err(error) => Err(Failure::new(format!("cannot run `{name} apply`: {error}"))),
    }
}
