//! The file that `terraform plan -out` and `tofu plan -out` write, read without either engine.
//!
//! It is turned into the text that `show -json` would print, as far as plangate reads that, so that both forms of a
//! plan take one path from there on and give one report.

pub mod archive;
mod changes;
mod codes;
mod configuration;
mod document;
mod engine;
mod error;
mod expressions;
mod json;
mod msgpack;
mod providers;
mod schema;
mod sources;
mod state;
mod wire;

use std::collections::BTreeSet;

use prost::Message;
use prost::bytes::Bytes;

use crate::source::Dialect;
use archive::{Archive, ArchiveError};
use engine::Engine;
pub use error::SavedPlanError;
use providers::Providers;
pub use sources::Sources;

/// A saved plan that was opened. It holds secrets in the clear.
pub struct SavedPlan {
    /// The plan as JSON, with the value of every root variable.
    pub json: String,
    /// The types whose strings are all marked as sensitive, since nothing says which of them are.
    pub withheld_types: BTreeSet<String>,
    pub dialect: Dialect,
    pub is_refresh_only: bool,
    /// The arguments of `-target`.
    pub targets: Vec<String>,
    /// The arguments of `-exclude`.
    pub excludes: Vec<String>,
    pub sources: Sources,
}

impl SavedPlan {
    pub fn open(bytes: &[u8]) -> Result<Self, SavedPlanError> {
        let mut archive = Archive::open(bytes)?;
        let tfplan = Bytes::from(archive.member("tfplan")?.ok_or(ArchiveError::NoPlan)?);
        let lock_file = archive.member(".terraform.lock.hcl")?.unwrap_or_default();
        let lock_file = String::from_utf8_lossy(&lock_file);
        let engine = Engine::identify(wire::Header::decode(tfplan.clone())?, &lock_file)?;

        let mut plan = wire::Plan::decode(tfplan.clone())?;
        let (terraform, open_tofu) = match engine.dialect {
            Dialect::Terraform => (wire::TerraformFields::decode(tfplan)?, wire::OpenTofuFields::default()),
            Dialect::OpenTofu => (wire::TerraformFields::default(), wire::OpenTofuFields::decode(tfplan)?),
        };
        let mut saved = Self {
            json: String::new(),
            withheld_types: BTreeSet::new(),
            dialect: engine.dialect,
            is_refresh_only: codes::is_refresh_only(plan.mode)?,
            targets: std::mem::take(&mut plan.targets),
            excludes: open_tofu.excludes,
            sources: Sources::read(&mut archive)?,
        };
        let tfstate = archive.member("tfstate")?.ok_or(ArchiveError::NoState)?;
        let providers = Providers::from_lock_file(&lock_file);
        saved.write_json(document::Parts { engine, providers, plan, terraform, tfstate })?;
        Ok(saved)
    }

    /// Takes the engine's own JSON instead, in which nothing has to be withheld.
    pub fn with_engine_json(self, json: String) -> Self {
        Self { json, withheld_types: BTreeSet::new(), ..self }
    }
}
