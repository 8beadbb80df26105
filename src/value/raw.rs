//! JSON that is known to be valid and has not been opened.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, Visitor};
use serde_json::value::RawValue;

/// The text of one JSON value. Only serde_json can make its own `RawValue`, and it reads the text twice to do so.
#[derive(Clone, Copy)]
pub struct RawJson<'a>(&'a str);

impl<'a> RawJson<'a> {
    /// Under this name a deserializer is asked for the text of the next value, as a borrowed string.
    pub const NAME: &'static str = "RawJson";

    /// `None` unless the text is one JSON value.
    pub fn validate(json: &'a str) -> Option<Self> {
        serde_json::from_str::<IgnoredAny>(json).ok().map(|_| Self(json.trim_ascii()))
    }

    pub fn get(self) -> &'a str {
        self.0
    }
}

impl<'a> From<&'a RawValue> for RawJson<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self(raw.get())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for RawJson<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(Self::NAME, RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = RawJson<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_borrowed_str<E>(self, json: &'de str) -> Result<Self::Value, E> {
        Ok(RawJson(json))
    }
}

/// The position of the next quote, backslash or control character from `at` on, or else the end of the text.
#[inline(always)]
pub fn plain_string_end(text: &[u8], mut at: usize) -> usize {
    // Most strings are too short to pay for a call of `memchr`, so eight bytes are tested as one number.
    while let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let flags = special_bytes(u64::from_le_bytes(*bytes));
        if flags != 0 {
            return at + flags.trailing_zeros() as usize / 8;
        }
        at += bytes.len();
    }
    at + text.iter().skip(at).take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}

/// Sets the top bit of the first special byte, and of none before it.
#[inline(always)]
fn special_bytes(bytes: u64) -> u64 {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Taking `limit` from a smaller byte wraps round, which sets its top bit.
    let below = |bytes: u64, limit: u8| bytes.wrapping_sub(each(limit));
    let backslashes = below(bytes ^ each(b'\\'), 1);
    // This swaps the quote with the space, which puts it next to the control characters.
    let quotes_and_controls = below(bytes ^ each(b'"' ^ b' '), b' ' + 1);
    let ascii = !bytes & each(0x80);
    (backslashes | quotes_and_controls) & ascii
}

#[cfg(test)]
mod tests {
    use super::plain_string_end;

    #[test]
    fn a_plain_string_ends_at_each_special_byte_and_at_no_other() {
        for byte in 0..=u8::MAX {
            for position in 0..20 {
                let mut text = *b"a \xc3\xa9!#[]~\x7f0123456789";
                text[position] = byte;
                let is_special = byte < b' ' || b"\"\\".contains(&byte);
                assert_eq!(plain_string_end(&text, 0), if is_special { position } else { text.len() }, "{byte}");
            }
        }
    }
}
