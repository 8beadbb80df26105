//! The file that `terraform plan -out` and `tofu plan -out` write, read without either engine.
//!
//! It is turned into the text that `show -json` would print, as far as plangate reads that, so that both forms of a
//! plan take one path from there on and give one report.

pub mod archive;
mod bodies;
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
mod whole;
mod wire;

use std::borrow::Cow;
use std::collections::BTreeSet;

use prost::Message;
use prost::bytes::Bytes;

use crate::address::Address;
use crate::config::{Dialect, LOCK_FILE, Tree};
use archive::{Archive, ArchiveError};
pub use bodies::Provisioner;
use engine::Engine;
pub use error::SavedPlanError;
use providers::Providers;
pub use providers::declared_sensitive;
pub use whole::configuration_json;

/// A saved plan that was opened. It holds secrets in the clear.
pub struct SavedPlan {
    /// The plan as JSON, with the value of every root variable.
    pub json: String,
    is_from_engine: bool,
    pub gaps: Gaps,
    pub is_refresh_only: bool,
    /// The arguments of `-target`.
    pub targets: Vec<String>,
    /// The arguments of `-exclude`.
    pub excludes: Vec<String>,
    /// Every module, downloaded ones included. The files that `file()` reads are not in a saved plan.
    pub sources: Tree,
}

/// Where the JSON may differ from the engine's, because no table has a provider's schema.
#[derive(Default)]
pub struct Gaps {
    /// The types with strings that are marked as sensitive only because nothing says whether they are.
    pub withheld_types: BTreeSet<String>,
    /// Whether a changed object has a string such as `0.1`, which may have been a number.
    has_untyped_numbers: bool,
}

impl Gaps {
    pub fn is_empty(&self) -> bool {
        self.withheld_types.is_empty() && !self.has_untyped_numbers
    }
}

impl SavedPlan {
    pub fn open(bytes: &[u8]) -> Result<Self, SavedPlanError> {
        let mut archive = Archive::open(bytes)?;
        let tfplan = Bytes::from(archive.member("tfplan")?.ok_or(ArchiveError::NoPlan)?);
        let lock_file = archive.member(LOCK_FILE)?.unwrap_or_default();
        let lock_file = String::from_utf8_lossy(&lock_file);
        let engine = Engine::identify(wire::Header::decode(tfplan.clone())?, &lock_file)?;

        let mut plan = wire::Plan::decode(tfplan.clone())?;
        let (terraform, open_tofu) = match engine.dialect {
            Dialect::Terraform => (wire::TerraformFields::decode(tfplan)?, wire::OpenTofuFields::default()),
            Dialect::OpenTofu => (wire::TerraformFields::default(), wire::OpenTofuFields::decode(tfplan)?),
        };
        let mut saved = Self {
            json: String::new(),
            is_from_engine: false,
            gaps: Gaps::default(),
            is_refresh_only: codes::is_refresh_only(plan.mode)?,
            targets: std::mem::take(&mut plan.targets),
            excludes: open_tofu.excludes,
            sources: sources::load(&mut archive, engine.dialect)?,
        };
        let tfstate = archive.member("tfstate")?.ok_or(ArchiveError::NoState)?;
        let providers = Providers::from_lock_file(&lock_file)?;
        saved.write_json(document::Parts { engine, providers, plan, terraform, tfstate })?;
        Ok(saved)
    }

    /// A plan that the built-in engine made of these sources.
    pub fn of_built_in_engine(json: String, sources: Tree, targets: Vec<String>, is_refresh_only: bool) -> Self {
        let (gaps, excludes) = (Gaps::default(), Vec::new());
        Self { json, is_from_engine: true, gaps, is_refresh_only, targets, excludes, sources }
    }

    /// Those of the object's own block, and of a `removed` block that names it.
    pub fn provisioners(&self, address: &Address) -> Vec<Provisioner> {
        let module = self.sources.module(&address.module.0);
        let own = module.and_then(|module| module.written(&address.into(), "provisioner"));
        let statements = self.sources.statements_on(address).into_iter();
        let of_removed = statements.filter_map(|statement| statement.arguments.get("provisioner"));
        own.into_iter().chain(of_removed).flat_map(bodies::provisioners).collect()
    }

    /// Takes the engine's own JSON instead, which has no gaps.
    pub fn with_engine_json(self, json: String) -> Self {
        Self { json, is_from_engine: true, gaps: Gaps::default(), ..self }
    }

    /// The JSON with the parts that no built-in rule reads.
    pub fn whole_json(&self) -> Result<Cow<'_, str>, SavedPlanError> {
        if self.is_from_engine {
            Ok(Cow::Borrowed(&self.json))
        } else {
            whole::complete(&self.json, &self.sources).map(Cow::Owned)
        }
    }
}
