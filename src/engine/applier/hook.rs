//! How an apply reports its progress.

use crate::engine::state::Slot;
use crate::lang::value::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
    Read,
    /// An action that a change to the object sets off.
    Invoke,
}

/// Called from one thread, in the order in which things happen.
pub trait Hook {
    /// How many operations there are, if none fails.
    fn planned(&mut self, _operations: usize) {}

    fn started(&mut self, _slot: &Slot, _operation: Operation) {}

    /// Called once the outcome is in the journal. `id` is null after a delete.
    fn finished(&mut self, _slot: &Slot, _operation: Operation, _id: &Value) {}

    /// Called many times a second while operations are under way.
    fn waiting(&mut self) {}

    /// A line that a provisioner or an action, the `speaker`, has printed. It is redacted.
    fn printed(&mut self, _slot: &Slot, _speaker: &str, _line: &str) {}

    fn failed(&mut self, _slot: &Slot, _operation: Operation) {}
}
