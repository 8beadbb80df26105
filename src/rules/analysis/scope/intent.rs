//! What the pull request says, and the sources that a plan was made from.

use std::sync::Arc;

use crate::address::{Address, PatternSet};
use crate::source::{Base, MockedInput, Tree};
use crate::value::AttrPath;

/// What is known about a plan from outside it. The default is nothing.
#[derive(Clone, Default)]
pub struct Intent {
    pub targets: Arc<PatternSet>,
    pub tree: Option<Arc<Tree>>,
    /// What `--since` compares the sources with.
    pub base: Option<Arc<Base>>,
    /// Empty unless the plan is that of a Terragrunt unit.
    pub mocked_inputs: Vec<MockedInput>,
}

impl Intent {
    pub fn declares_scope(&self) -> bool {
        !self.targets.is_empty() || self.base.is_some()
    }

    pub fn sources(&self) -> Option<&Tree> {
        self.tree.as_deref()
    }

    /// The file, relative to the repository's root, and the line that declare an object or set its attribute.
    pub fn locate(&self, address: &Address, attribute: Option<&AttrPath>) -> Option<(String, usize)> {
        let place = self.sources()?.locate(address, attribute.and_then(AttrPath::root))?;
        Some((place.file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"), place.line))
    }
}
