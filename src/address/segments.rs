//! Splits an address or a pattern at the dots that are not inside a key.

use super::key::unquote;
use super::{AddressError, Key};

/// Room for a data source inside 40 modules.
pub(super) const MOST_SEGMENTS: usize = 83;

pub(super) struct Segment<'a> {
    pub name: &'a str,
    pub key: Option<Key>,
}

pub(super) fn split(mut rest: &str) -> Result<Vec<Segment<'_>>, AddressError> {
    let mut segments = Vec::with_capacity(6);
    loop {
        let name_end = rest.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(rest.len());
        let (name, after_name) = rest.split_at(name_end);
        if name.is_empty() {
            return Err(AddressError("a name is missing before or after a dot"));
        }
        if !name.chars().all(is_name_char) {
            return Err(AddressError("a name holds only letters, digits, `_` and `-`"));
        }
        let (key, after_key) = match after_name.strip_prefix('[') {
            Some(inside) => read_key(inside).map(|(key, after)| (Some(key), after)).ok_or(AddressError(
                r#"a key is written [0] or ["name"]; in a shell, put single quotes around the whole address"#,
            ))?,
            None => (None, after_name),
        };
        if segments.len() == MOST_SEGMENTS {
            return Err(AddressError("modules are nested deeper than the limit of 40 levels"));
        }
        segments.push(Segment { name, key });
        if after_key.is_empty() {
            return Ok(segments);
        }
        rest = after_key.strip_prefix('.').ok_or(AddressError("only a dot may follow a key"))?;
    }
}

/// Lets glob characters through for patterns.
fn is_name_char(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '*' | '?' | '{' | '}' | ',')
    } else {
        !c.is_whitespace() && !super::is_invisible(c)
    }
}

fn read_key(inside: &str) -> Option<(Key, &str)> {
    if let Some(quoted) = inside.strip_prefix('"') {
        let (name, rest) = unquote(quoted)?;
        return Some((Key::Name(name), rest.strip_prefix(']')?));
    }
    let (token, rest) = inside.split_once(']')?;
    Some((if token == "*" { Key::Any } else { Key::Index(token.parse().ok()?) }, rest))
}
