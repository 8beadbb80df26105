//! Reads the receipt key from the environment.

use std::sync::Once;

use super::terminal;
use crate::receipt::{KEY_VARIABLE, Key};

/// A signature lets anyone test guesses at the key, so a short one protects little.
const SHORTEST_SAFE: usize = 16;
static WARNING: Once = Once::new();

pub enum Setting {
    Unset,
    /// What a CI system passes for a secret that is missing or withheld.
    Empty,
    Set(Box<Key>),
}

pub fn from_environment() -> Setting {
    let Some(value) = std::env::var_os(KEY_VARIABLE) else { return Setting::Unset };
    // A key that was pasted or read from a file may have a line end in one job and not in the other.
    let bytes = value.as_encoded_bytes().trim_ascii();
    if (1..SHORTEST_SAFE).contains(&bytes.len()) {
        let advice = "make one with `openssl rand -hex 32`";
        WARNING
            .call_once(|| terminal::note(format_args!("warning: {KEY_VARIABLE} is short enough to guess; {advice}")));
    }
    Key::new(bytes).map_or(Setting::Empty, |key| Setting::Set(Box::new(key)))
}

/// For the uses that can do without one.
pub fn if_set() -> Option<Key> {
    match from_environment() {
        Setting::Set(key) => Some(*key),
        Setting::Unset | Setting::Empty => None,
    }
}
