//! Instance keys and the engine's way of quoting them.

use std::fmt::{self, Write};

/// What tells the instances of one resource or module apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    /// From `count`.
    Index(u64),
    /// From `for_each`.
    Name(String),
    /// `[*]`: not yet known in a deferred change, any key in a pattern.
    Any,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Name(name) => write!(f, "[{}]", quote(name)),
            Self::Any => f.write_str("[*]"),
        }
    }
}

/// Characters that move the cursor, reorder text or cannot be seen.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Writes `text` as a quoted HCL string on one line.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '$' | '%' if chars.peek() == Some(&'{') => quoted.extend([c, c]),
            _ if is_invisible(c) || (c.is_whitespace() && c != ' ') => {
                let _ = write!(quoted, "\\u{:04x}", u32::from(c));
            }
            _ => quoted.push(c),
        }
    }
    quoted.push('"');
    quoted
}

/// Reads a quoted string whose opening quote is already consumed; returns it and what follows the closing quote.
pub fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let mut chars = rest.chars();
        let c = chars.next()?;
        let doubled = rest.starts_with("$${") || rest.starts_with("%%{");
        rest = chars.as_str();
        match c {
            '"' => return Some((text, rest)),
            '\\' => {
                let (escaped, after) = unescape(rest)?;
                text.push(escaped);
                rest = after;
            }
            _ if doubled => {}
            _ => text.push(c),
        }
    }
}

/// Includes Go's escapes, which Terraform used before 1.3.
fn unescape(rest: &str) -> Option<(char, &str)> {
    let (letter, rest) = rest.split_at_checked(1)?;
    let coded = |digits: usize| {
        let (hex, rest) = rest.split_at_checked(digits)?;
        Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, rest))
    };
    let plain = match letter {
        "x" => return coded(2),
        "u" => return coded(4),
        "U" => return coded(8),
        "\"" => '"',
        "\\" => '\\',
        "n" => '\n',
        "r" => '\r',
        "t" => '\t',
        "a" => '\u{7}',
        "b" => '\u{8}',
        "v" => '\u{b}',
        "f" => '\u{c}',
        _ => return None,
    };
    Some((plain, rest))
}
