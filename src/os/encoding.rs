//! Turns the bytes of a file into text, as editors and PowerShell save it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, thiserror::Error)]
#[error("it is not UTF-8 or UTF-16 text; save it as UTF-8")]
pub struct NotText;

/// The encoding of a text that starts so. A byte-order mark overrides it.
pub fn of(start: &[u8]) -> &'static Encoding {
    match start {
        // UTF-16 without a mark is part of what was released.
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ => UTF_8,
    }
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark. Plain UTF-8 is not copied.
pub fn decode(bytes: Vec<u8>) -> Result<String, NotText> {
    let encoding = of(&bytes);
    if encoding == UTF_8 && Encoding::for_bom(&bytes).is_none() {
        return String::from_utf8(bytes).map_err(|_| NotText);
    }
    let (text, _, is_malformed) = encoding.decode(&bytes);
    if is_malformed { Err(NotText) } else { Ok(text.into_owned()) }
}
