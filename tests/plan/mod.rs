//! The model of a plan.

mod actions;
mod wrapped;
