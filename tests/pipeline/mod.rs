//! plangate in a pipeline: the comment, the CI formats, the action and the recipes.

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
