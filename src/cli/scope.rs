//! What the pull request says it changes, and the sources that go with a plan.

use std::path::Path;
use std::sync::Arc;

use super::Failure;
use super::inputs::Found;
use crate::address::{Pattern, PatternSet};
use crate::rules::analysis::scope::Intent;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// What the change is meant to touch, as an address pattern; repeatable
    #[arg(long = "target", value_name = "PATTERN")]
    targets: Vec<Pattern>,
}

/// The part of the intent that all the plans of a run share.
pub struct Declared {
    pub targets: Arc<PatternSet>,
}

impl ScopeArgs {
    pub fn declared(&self, _chdir: Option<&Path>) -> Result<Declared, Failure> {
        Ok(Declared { targets: Arc::new(PatternSet::new(self.targets.clone())) })
    }
}

impl Declared {
    pub fn intent(&self, _found: &Found<'_, '_>) -> Result<Intent, Failure> {
        Ok(Intent { targets: Arc::clone(&self.targets) })
    }
}
