//! Lays JSON out as the engines do, so that a state does not change by passing from one to the other.
//!
//! This works on the text, since parsing it would lose the order of keys and the digits of wide numbers.

/// On one line, without spaces.
pub fn compact(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for token in Tokens(json) {
        push_token(&mut text, token);
    }
    text
}

/// With a line for each member, and a newline at the end.
pub fn indented(json: &str) -> String {
    let mut text = String::with_capacity(2 * json.len());
    let (mut depth, mut previous) = (0_usize, "");
    for token in Tokens(json) {
        let is_first_inside = matches!(previous, "{" | "[");
        let is_closing = matches!(token, "}" | "]");
        depth = (depth + usize::from(is_first_inside)).saturating_sub(usize::from(is_closing));
        // An empty collection stays on its line.
        if previous == "," || is_first_inside != is_closing {
            text.push('\n');
            text.extend(std::iter::repeat_n("  ", depth));
        }
        if previous == ":" {
            text.push(' ');
        }
        push_token(&mut text, token);
        previous = token;
    }
    text + "\n"
}

/// Go escapes the characters that mean something in HTML.
fn push_token(text: &mut String, token: &str) {
    const ESCAPED: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];
    if !token.contains(ESCAPED) {
        return text.push_str(token);
    }
    for letter in token.chars() {
        match ESCAPED.contains(&letter) {
            true => text.push_str(&format!("\\u{:04x}", u32::from(letter))),
            false => text.push(letter),
        }
    }
}

/// The strings, other scalars and punctuation of valid JSON.
struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let rest = self.0.trim_ascii_start();
        let ends_a_scalar = |byte: u8| b",]}".contains(&byte) || byte.is_ascii_whitespace();
        let length = match rest.bytes().next()? {
            b'"' => string_length(rest.as_bytes()),
            b'{' | b'}' | b'[' | b']' | b',' | b':' => 1,
            _ => rest.bytes().position(ends_a_scalar).unwrap_or(rest.len()),
        };
        let (token, rest) = rest.split_at_checked(length)?;
        self.0 = rest;
        Some(token)
    }
}

fn string_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    while let Some(found) = bytes.get(length..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[length + found] == b'"' {
            return length + found + 1;
        }
        length += found + 2;
    }
    bytes.len()
}
