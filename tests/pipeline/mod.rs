//! What is shipped for pipelines: the action, the recipes and the tutorial.

pub mod action;
mod installing;
pub mod recipes;
pub mod runner;
pub mod scripts;
mod tutorial;
