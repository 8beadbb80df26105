//! Whether sources are the ones that a plan was made from.

use std::collections::HashSet;

use crate::address::{Mode, ModuleStep};
use crate::config::{BlockId, Module, Tree};
use crate::plan::{Action, ConfigModule, Plan};
use crate::source::Outline;

/// Ordered from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Other,
    /// The same blocks with other constants: another environment's copy, or sources edited after the plan.
    SameBlocks,
    Same,
}

pub fn fit(tree: &Tree, plan: &Plan<'_>) -> Fit {
    let root = &plan.configuration.root_module;
    let mut kept = plan.managed().filter(|change| !matches!(change.action, Action::Delete | Action::Forget)).peekable();
    if root.resources.is_empty() && root.module_calls.0.is_empty() && kept.peek().is_some() {
        // The configuration was stripped from the plan, as some pipelines do because it holds secrets.
        return if kept.all(|change| tree.declares(&change.address)) { Fit::Same } else { Fit::Other };
    }
    let mut fit = Fit::Same;
    let mut compared = HashSet::new();
    let mut waiting = vec![(Vec::new(), root)];
    while let Some((path, recorded)) = waiting.pop() {
        let Some(module) = tree.module(&path) else { continue };
        if !compared.insert(std::ptr::from_ref(module)) {
            continue;
        }
        if !has_same_blocks(module, recorded) {
            return Fit::Other;
        }
        if path.is_empty() && !has_same_constants(module, plan) {
            fit = Fit::SameBlocks;
        }
        for (name, call) in recorded.module_calls.iter() {
            let mut called = path.clone();
            called.push(ModuleStep::new(name, None));
            waiting.push((called, &call.module));
        }
    }
    fit
}

/// Data sources are left out: the plan lists those inside `check` blocks too.
fn has_same_blocks(module: &Module, recorded: &ConfigModule<'_>) -> bool {
    let is_recorded = |block: &BlockId| match block {
        BlockId::Resource { mode: Mode::Managed, type_name, name } => {
            Some(recorded.resource(Mode::Managed, type_name, name).is_some())
        }
        BlockId::Call(name) => Some(recorded.module_calls.get(name).is_some()),
        _ => None,
    };
    let written: Vec<_> = module.blocks().filter_map(is_recorded).collect();
    let managed = recorded.resources.iter().filter(|resource| resource.mode == Mode::Managed);
    !written.contains(&false) && written.len() == managed.count() + recorded.module_calls.0.len()
}

/// Compares a sample, since a root module may have many thousands of blocks.
fn has_same_constants(root: &Module, plan: &Plan<'_>) -> bool {
    const SAMPLE: usize = 200;
    let strings = root.blocks().flat_map(|block| root.strings(block).map(move |(name, text)| (block, name, text)));
    strings.take(SAMPLE).all(|(block, name, written)| {
        let recorded = plan.argument(&[], block, name);
        let constant = recorded.as_ref().and_then(|recorded| recorded.as_literal()?.to_text().ok());
        constant.is_none_or(|constant| constant == written)
    })
}
