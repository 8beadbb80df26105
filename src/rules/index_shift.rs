//! `index-shift`.

use super::Rule;

pub static RULE: Rule = Rule { summary: "", detail: "", remedy: "", check: None };
