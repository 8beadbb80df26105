//! The parts of a text that may be another text, encoded.

use std::collections::HashSet;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use md5::Md5;
use percent_encoding::percent_decode_str;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::shapes::range_of;

const SHORTEST_BASE64: usize = 8;
/// Account numbers are shorter.
pub const SHORTEST_HEX: usize = 14;
/// Base64 is wrapped at 64 or 76 characters.
const SHORTEST_WRAPPED_LINE: usize = 60;
/// How gzip begins in base64.
const COMPRESSED: &str = "H4sI";

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Where `text` holds base64, hexadecimal or percent-encoded bytes that are secret.
pub fn encoded(text: &str, is_secret: impl Fn(&[u8]) -> bool) -> Vec<Range<usize>> {
    let mut found = base64_runs(text);
    found.retain(|run| {
        let run = &text[run.clone()];
        // Nobody can review what is compressed, and unpacking it has no bound.
        run.starts_with(COMPRESSED) || has_capitals(run) && is_secret_in_base64(run, &is_secret)
    });
    let hex_runs = runs(text, |byte| byte.is_ascii_hexdigit()).filter(|run| run.len() >= SHORTEST_HEX);
    found.extend(hex_runs.filter(|run| hex_readings(&text[run.clone()]).any(|bytes| is_secret(&bytes))));
    if memchr::memchr2(b'%', b'+', text.as_bytes()).is_some() {
        let words = text.split(|c: char| c.is_whitespace() || matches!(c, '"' | '&' | '?' | '=' | '`'));
        let words = words.filter(|word| percent_readings(word).any(|bytes| is_secret(&bytes)));
        found.extend(words.map(|word| range_of(word, text)));
    }
    found
}

/// Where `text` holds quoted strings with escapes that are secret once these are undone.
pub fn escaped(text: &str, is_secret: impl Fn(&[u8]) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains('\\') && !text.contains("''") {
        return found;
    }
    for line in text.lines() {
        for literal in string_literals(line).filter(|literal| literal.contains('\\')) {
            if serde_json::from_str::<String>(literal).is_ok_and(|inside| is_secret(inside.as_bytes())) {
                found.push(range_of(&literal[1..literal.len() - 1], text));
            }
        }
        // YAML and SQL double a quote to escape it.
        let inside = line.split_once('\'').map(|(_, inside)| inside).filter(|inside| inside.contains("''"));
        let secret = inside.filter(|inside| is_secret(inside.replace("''", "'").as_bytes()));
        found.extend(secret.map(|inside| range_of(inside, text)));
    }
    found
}

/// The strings in double quotes, with their quotes.
fn string_literals(line: &str) -> impl Iterator<Item = &str> {
    let is_escaped = |at: usize| (at - line[..at].trim_end_matches('\\').len()) % 2 == 1;
    let mut quotes = line.match_indices('"').map(|(at, _)| at).filter(move |at| !is_escaped(*at));
    std::iter::from_fn(move || Some(&line[quotes.next()?..=quotes.next()?]))
}

/// The longest stretches of these ASCII characters.
fn runs(text: &str, is_part: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let start = done + text.as_bytes()[done..].iter().position(|byte| is_part(*byte))?;
        done = text.as_bytes()[start..].iter().position(|byte| !is_part(*byte)).map_or(text.len(), |end| start + end);
        Some(start..done)
    })
}

fn base64_runs(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    // Ids, paths and names are mostly in small letters, and the base64 of a text hardly ever is.
    if !has_capitals(text) {
        return found;
    }
    let mut may_continue = false;
    for Range { start, end } in runs(text, |byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte)) {
        let padding = text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count();
        // An error that was put on one line has spaces where the lines ended.
        let is_next_line = |run: &Range<usize>| text[run.end..start].trim().is_empty();
        match found.last_mut().filter(|run| may_continue && is_next_line(run)) {
            Some(run) => run.end = end + padding,
            None if end - start >= SHORTEST_BASE64 || padding > 0 => found.push(start..end + padding),
            None => {}
        }
        may_continue = end - start >= SHORTEST_WRAPPED_LINE;
    }
    found
}

fn has_capitals(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_uppercase).nth(1).is_some()
}

/// Other text may run into the start of the base64, so it is read from each of its first four digits.
fn is_secret_in_base64(run: &str, is_secret: impl Fn(&[u8]) -> bool) -> bool {
    let standard = |byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        _ => byte,
    };
    let mut digits: Vec<_> = run.bytes().map(standard).collect();
    digits.retain(|byte| *byte != b'=' && !byte.is_ascii_whitespace());
    let mut bytes = Vec::with_capacity(digits.len() + 3);
    (0..4).filter_map(|start| digits.get(start..)).any(|digits| {
        let whole_bytes = digits.len() - usize::from(digits.len() % 4 == 1);
        bytes.clear();
        LENIENT.decode_vec(&digits[..whole_bytes], &mut bytes).is_ok() && is_secret(&bytes)
    })
}

fn hex_readings(run: &str) -> impl Iterator<Item = Vec<u8>> {
    [run, &run[1..]].into_iter().filter_map(|digits| hex::decode(&digits[..digits.len() / 2 * 2]).ok())
}

/// A query writes a space as `+`, and a path does not.
fn percent_readings(word: &str) -> impl Iterator<Item = Vec<u8>> {
    let as_query = word.contains('+').then(|| percent_decode_str(&word.replace('+', " ")).collect::<Vec<u8>>());
    let as_path = word.contains('%').then(|| percent_decode_str(word).collect::<Vec<u8>>());
    as_query.into_iter().chain(as_path).filter(|bytes| bytes != word.as_bytes())
}

/// How YAML, SQL, shells, XML, Windows and some writers of JSON spell a text, where that differs from it.
pub fn other_spellings(text: &str) -> Vec<String> {
    if text.bytes().all(|byte| byte.is_ascii() && !b"'\"&<>\n".contains(&byte)) {
        return Vec::new();
    }
    let markup = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut ascii = String::new();
    for unit in text.replace('\\', "\\\\").replace('"', "\\\"").encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii.push(byte.into()),
            None => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    let mut spellings = vec![
        text.replace('\'', "''"),
        text.replace('\'', r"'\''"),
        text.replace('\n', "\r\n"),
        markup.replace('"', "&quot;").replace('\'', "&apos;"),
        markup,
        ascii,
    ];
    spellings.retain(|spelling| spelling != text);
    spellings
}

/// The checksums that Terraform's functions make of these secrets, if they have this many bytes.
pub fn checksums<'s>(secrets: impl Iterator<Item = &'s str>, length: usize) -> HashSet<Vec<u8>> {
    let checksum = |secret: &str| match length {
        16 => Md5::digest(secret).to_vec(),
        20 => Sha1::digest(secret).to_vec(),
        32 => Sha256::digest(secret).to_vec(),
        _ => Sha512::digest(secret).to_vec(),
    };
    secrets.map(checksum).collect()
}

/// The lengths that [`checksums`] knows.
pub const CHECKSUM_LENGTHS: [usize; 4] = [16, 20, 32, 64];
