//! The words that the JSON plan has for the numbers in a saved plan.

use super::error::Unknown;
use crate::config::Dialect;

/// Which sides of a change its values are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Neither,
    OneForBoth,
    Before,
    After,
    BeforeAndAfter,
}

#[derive(Clone, Copy)]
pub struct Action {
    pub words: &'static [&'static str],
    pub stored: Stored,
}

pub fn action(number: u64, dialect: Dialect) -> Result<Action, Unknown> {
    let (words, stored): (&[&str], _) = match (number, dialect) {
        (0, _) => (&["no-op"], Stored::OneForBoth),
        (1, _) => (&["create"], Stored::After),
        (2, _) => (&["read"], Stored::BeforeAndAfter),
        (3, _) => (&["update"], Stored::BeforeAndAfter),
        (5, _) => (&["delete"], Stored::Before),
        (6, _) => (&["delete", "create"], Stored::BeforeAndAfter),
        (7, _) => (&["create", "delete"], Stored::BeforeAndAfter),
        (8, _) => (&["forget"], Stored::Before),
        (9, Dialect::Terraform) => (&["create", "forget"], Stored::BeforeAndAfter),
        (9, Dialect::OpenTofu) => (&["open"], Stored::Neither),
        (10, Dialect::OpenTofu) => (&["forget", "create"], Stored::BeforeAndAfter),
        _ => return Err(Unknown::Action(number)),
    };
    Ok(Action { words, stored })
}

/// A reason only explains, so one that is not known is left out.
pub fn reason(number: u64, dialect: Dialect) -> Option<&'static str> {
    Some(match (number, dialect) {
        (1, _) => "replace_because_tainted",
        (2, _) => "replace_by_request",
        (3, _) => "replace_because_cannot_update",
        (4, _) => "delete_because_no_resource_config",
        (5, _) => "delete_because_wrong_repetition",
        (6, _) => "delete_because_count_index",
        (7, _) => "delete_because_each_key",
        (8, _) => "delete_because_no_module",
        (9, _) => "replace_by_triggers",
        (10, _) => "read_because_config_unknown",
        (11, _) => "read_because_dependency_pending",
        (12, _) => "delete_because_no_move_target",
        (13, _) => "read_because_check_nested",
        (14, Dialect::OpenTofu) => "delete_because_enabled_false",
        (15, Dialect::OpenTofu) => "forgot_because_lifecycle_destroy_in_state",
        (16, Dialect::OpenTofu) => "forgot_because_lifecycle_destroy_in_config",
        _ => return None,
    })
}

pub fn deferral_reason(number: u64) -> &'static str {
    match number {
        1 => "instance_count_unknown",
        2 => "resource_config_unknown",
        3 => "provider_config_unknown",
        4 => "absent_prereq",
        5 => "deferred_prereq",
        _ => "unknown",
    }
}

pub fn check_status(number: u64) -> Result<&'static str, Unknown> {
    match number {
        0 => Ok("unknown"),
        1 => Ok("pass"),
        2 => Ok("fail"),
        3 => Ok("error"),
        _ => Err(Unknown::CheckStatus(number)),
    }
}

pub fn trigger_event(number: u64) -> Option<&'static str> {
    Some(match number {
        1 => "BeforeCreate",
        2 => "AfterCreate",
        3 => "BeforeUpdate",
        4 => "AfterUpdate",
        5 => "BeforeDestroy",
        6 => "AfterDestroy",
        _ => return None,
    })
}

pub fn is_refresh_only(mode: u64) -> Result<bool, Unknown> {
    match mode {
        0 | 1 => Ok(false),
        2 => Ok(true),
        _ => Err(Unknown::Mode(mode)),
    }
}
