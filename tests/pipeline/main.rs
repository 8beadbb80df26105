//! plangate in a pipeline: the comment, the CI formats, the action and the recipes.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

#[path = "../support/mod.rs"]
mod support;

mod action;
mod approvals;
mod browser;
mod flavours;
mod formats;
mod gitea;
mod html;
mod installing;
mod markdown;
mod merging;
mod posting;
mod recipes;
mod runner;
mod scripts;
mod stand_in;
mod tutorial;
