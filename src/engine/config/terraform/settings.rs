//! The `terraform` blocks. The backend in them is for `engine::backend` to read.

use std::collections::{BTreeMap, HashSet};

use super::fields::{Fields, attribute, text};
use super::module::Reader;
use super::versions::{Constraints, followed_version};
use crate::config::{Block, Dialect};
use crate::engine::config::Body;
use crate::lang::error::{At, Result, fail};

pub fn check_version(settings: &[Block], dialect: Dialect) -> Result<()> {
    let written: Vec<_> = settings.iter().filter_map(|block| block.arguments.get("required_version")).collect();
    // An override file replaces the constraints of all others.
    let overriding = written.iter().rfind(|argument| argument.span.is_override());
    for argument in overriding.map_or(written.as_slice(), std::slice::from_ref) {
        attribute("required_version", argument, |wanted| {
            let (wanted, version) = (text(wanted)?.parse::<Constraints>()?, followed_version(dialect));
            if !wanted.allow(version) {
                let program = dialect.program();
                fail!(
                    "it is {wanted}, and the built-in engine follows {program} {version}; widen it to use this engine"
                );
            }
            Ok(())
        })?;
    }
    Ok(())
}

impl Reader {
    /// Notes the required providers, and returns the `provider_meta` blocks.
    pub fn settings(&mut self, settings: &[Block]) -> Result<BTreeMap<String, Body>> {
        let (mut metas, mut seen) = (Vec::new(), HashSet::new());
        for block in settings {
            let mut fields = Fields::of(block);
            fields.refuse("encryption", "`encryption`")?;
            fields.refuse("state_store", "`state_store`")?;
            fields.refuse("experiments", "`experiments`")?;
            let mut is_first = |kind| block.span.is_override() || seen.insert(kind);
            if let Some(required) = fields.single_block("required_providers", 0)? {
                if !is_first("required_providers") {
                    fail!("{}: a module has only one `required_providers` block", required.span);
                }
                for (name, entry) in &required.arguments {
                    attribute(name, entry, |entry| self.requirements.declare(name, entry))?;
                }
            }
            for backend in ["backend", "cloud"].into_iter().filter_map(|name| fields.take(name)) {
                if !is_first("backend") || backend.blocks.len() > 1 {
                    fail!("{}: a module has only one `backend` or `cloud` block", backend.span);
                }
            }
            metas.extend(fields.blocks("provider_meta", 1)?);
            fields.take("required_version");
            fields.take("language");
            fields.finish()?;
        }
        let mut by_provider = BTreeMap::new();
        for block in metas {
            let provider = self.requirements.used(&block.labels.concat(), None).at(&block.span)?.local;
            if by_provider.insert(provider, self.body(Fields::of(block))?).is_some() {
                fail!("{}: a module has only one `provider_meta` block for each provider", block.span);
            }
        }
        Ok(by_provider)
    }
}
