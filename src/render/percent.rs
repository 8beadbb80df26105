//! Percent-encoding, for text that has to fit in a URI or an HTML comment.

/// Encodes every byte but letters, digits and `-._/`.
pub fn percent_encode(text: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._/".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}
