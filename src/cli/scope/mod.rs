//! What the pull request says it changes, and the sources that go with a plan.

mod belonging;
mod description;
mod sources;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::Found;
use super::{Failure, terminal};
use crate::address::{Pattern, PatternSet};
use crate::config::Files;
use crate::config::terragrunt::mocked_inputs;
use crate::external::git::MergeBase;
use crate::rules::analysis::scope::Intent;
use crate::source::{Base, Sides};
use sources::{Finder, Missing, Sources};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// What the change is meant to touch, as an address pattern; repeatable
    #[arg(long = "target", value_name = "PATTERN")]
    targets: Vec<Pattern>,
    /// Read targets from the `Plan-Scope:` lines of a pull-request description or a commit message
    #[arg(long, value_name = "FILE")]
    pub scope_from: Option<PathBuf>,
    /// Expect only the changes that the source edits since the merge base with this git ref explain; with --run, plan only the roots that they reach
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

/// The part of the intent that all the plans of a run share.
pub struct Declared {
    pub targets: Arc<PatternSet>,
    finder: Option<Finder>,
    merge_base: Option<Arc<MergeBase>>,
}

impl ScopeArgs {
    pub fn declared(&self, chdir: Option<&Path>) -> Result<Declared, Failure> {
        let mut targets = self.targets.clone();
        if let Some(file) = &self.scope_from {
            targets.extend(description::targets(file)?);
        }
        let finder = match Finder::new(chdir) {
            Ok(finder) => Some(finder),
            Err(error) if let Some(folder) = chdir => {
                return Err(Failure::new(format!("cannot open --chdir {}: {error}", folder.display())));
            }
            Err(error) if self.since.is_some() => return Err(error.into()),
            Err(_) => None,
        };
        let mut merge_base = None;
        if let (Some(reference), Some(finder)) = (&self.since, &finder) {
            let found = MergeBase::of(&finder.checkout, reference);
            merge_base = Some(Arc::new(found.map_err(|error| Failure::new(format!("--since: {error}")))?));
        }
        Ok(Declared { targets: Arc::new(PatternSet::new(targets)), merge_base, finder })
    }
}

impl Declared {
    /// `Some` with `--since`.
    pub fn merge_base(&self) -> Option<&MergeBase> {
        self.merge_base.as_deref()
    }

    pub fn intent(&self, found: &Found<'_, '_>) -> Result<Intent, Failure> {
        let declared = Intent { targets: Arc::clone(&self.targets), ..Intent::default() };
        let Some(finder) = &self.finder else { return Ok(declared) };
        let with_sources = |sources: Sources| Intent {
            // The unit's file has been parsed to find its sources, so this cannot fail anew.
            mocked_inputs: mocked_inputs(&finder.checkout, &sources.folder).unwrap_or_default(),
            tree: Some(sources.tree),
            checkout: Some(finder.checkout.clone()),
            ..declared.clone()
        };
        let Some(merge_base) = &self.merge_base else {
            let sources = finder.find(found, false);
            if let Err(Missing::Unreadable(why)) = &sources {
                terminal::note(format_args!("note: {}: findings will have no file and line: {why}", found.name));
            }
            return Ok(sources.map_or_else(|_| declared.clone(), with_sources));
        };
        let sources = match finder.find(found, true) {
            // A root of the built-in engine has no Terraform sources to compare.
            Err(Missing::NoneFits) if found.root.is_some() => return Ok(declared),
            sources => sources.map_err(|missing| Failure::new(format!("--since: {missing}")))?,
        };
        let files: Sides<Arc<dyn Files>> = Sides { old: merge_base.clone(), new: Arc::new(finder.checkout.clone()) };
        let mut base = Base::load(files, &sources.tree, &sources.folder, Arc::clone(&merge_base.changed))
            .map_err(|error| Failure::new(format!("--since: comparing with the merge base: {error}")))?;
        let changed = found.plan.changed().map(|change| &change.address);
        let is_behind = merge_base.ahead.touch(&sources.tree, &sources.folder)
            || merge_base.ahead.are_read_by(changed, &sources.tree, &finder.checkout, found.plan);
        let mut tree = Arc::clone(&sources.tree);
        if let Some(whole) = finder.whole_tree(&tree, found.plan) {
            base.tree = base.tree.with_remote_modules(&whole);
            tree = Arc::new(tree.with_remote_modules(&whole));
        }
        Ok(Intent { tree: Some(tree), base: Some(Arc::new(base)), is_behind, ..with_sources(sources) })
    }
}
