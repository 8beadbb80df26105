//! What the pull request says, and the sources that a plan was made from.

use std::sync::Arc;

use crate::address::PatternSet;
use crate::config::terragrunt::MockedInput;
use crate::config::{Checkout, Tree};
use crate::source::Base;

/// What is known about a plan from outside it. The default is nothing.
#[derive(Clone, Default)]
pub struct Intent {
    pub targets: Arc<PatternSet>,
    pub tree: Option<Arc<Tree>>,
    /// The files around those sources, such as their templates.
    pub checkout: Option<Checkout>,
    /// What `--since` compares the sources with.
    pub base: Option<Arc<Base>>,
    /// Empty unless the plan is that of a Terragrunt unit.
    pub mocked_inputs: Vec<MockedInput>,
    /// Whether the ref of `--since` has edits to these sources that the branch lacks.
    pub is_behind: bool,
}

impl Intent {
    pub fn declares_scope(&self) -> bool {
        !self.targets.is_empty() || self.base.is_some()
    }

    pub fn sources(&self) -> Option<&Tree> {
        self.tree.as_deref()
    }
}
