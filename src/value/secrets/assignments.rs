//! Secrets that are named inside a text: in a connection string, a URL's query, a command line, a file or an error.

use std::ops::Range;

use super::names::{LONGEST_NAME, ends_in_secret_word, ends_with_word, is_name_character, is_secret_name};
use super::shapes::{is_placeholder, is_reference, range_of};

/// What HTTP puts before a credential.
const SCHEMES: [&str; 4] = ["Bearer ", "bearer ", "Basic ", "token "];
const BLANKS: [char; 2] = [' ', '\t'];
/// A name that is given a value is followed by one of these.
const AFTER_NAMES: [char; 8] = ['=', ':', ' ', '\t', '>', '"', '\'', '\\'];

/// Where `text` holds the values of secrets that it names.
pub fn named_values(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.bytes().any(|byte| matches!(byte, b'=' | b':' | b' ' | b'>')) {
        return found;
    }
    let mut done = 0;
    for name in text.split(|c| !is_name_character(c)).filter(|name| (2..=LONGEST_NAME).contains(&name.len())) {
        let at = range_of(name, text);
        if at.start < done {
            continue;
        }
        let (before, after) = (&text[..at.start], &text[at.end..]);
        if !after.starts_with(AFTER_NAMES) {
            continue;
        }
        let Some(value) = value_of(before, name, after) else { continue };
        done = range_of(value, text).end;
        if !value.is_empty() && !is_placeholder(value) && !is_reference(value) {
            found.push(range_of(value, text));
        }
    }
    found
}

fn value_of<'t>(before: &str, name: &str, after: &'t str) -> Option<&'t str> {
    match name {
        "Bearer" => return Some(word(after.strip_prefix(' ')?)).filter(|token| is_more_than_a_word(token)),
        "BY" | "by" if before.ends_with("IDENTIFIED ") || before.ends_with("identified ") => {
            return quoted(after.strip_prefix(' ')?);
        }
        // As curl takes a login.
        "-u" | "--user" => {
            let (_, password) = argument(after.strip_prefix(' ')?).split_once(':')?;
            return Some(password).filter(|password| password.len() >= 8 && !password.starts_with("//"));
        }
        _ if !is_secret_name(name) && !ends_with_word(name, "signature") => return None,
        _ => {}
    }
    if let Some(content) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
        return content.split('<').next().map(str::trim);
    }
    // The name may stand in quotes, which are escaped inside another string.
    let unquoted = after.trim_start_matches('\\').strip_prefix(['"', '\'']);
    let rest = unquoted.unwrap_or(after).trim_start_matches(BLANKS);
    if let Some(value) = ["=>", ":=", "=", ":"].iter().find_map(|sign| rest.strip_prefix(sign)) {
        let is_tight_colon = after.starts_with(':') && !value.starts_with([' ', '\t', '"', '\'']);
        // ARNs, image tags and the subjects of tokens are full of colons.
        let is_other_colon = is_tight_colon && (before.ends_with([':', '/']) || !ends_in_secret_word(name));
        return (!is_other_colon && !value.starts_with('=')).then(|| assigned(before, value));
    }
    if !ends_in_secret_word(name) || !after.starts_with(BLANKS) && unquoted.is_none() {
        return None;
    }
    match unquoted {
        // `["--password", "x"]`, and XML's `key="password" value="x"`.
        Some(_) => quoted(
            rest.strip_prefix(',').filter(|_| name.starts_with('-')).or(rest.strip_prefix("value="))?.trim_start(),
        ),
        None if name.starts_with('-') => (!rest.starts_with('-')).then(|| argument(rest)),
        // SQL's `PASSWORD 'x'`. In a sentence, what is quoted after "secret" is its name.
        None if ends_with_word(name, "password") => quoted(rest),
        None => None,
    }
}

/// The value after a sign. Where it ends depends on what kind of text stands `before` the name.
fn assigned<'t>(before: &str, value: &'t str) -> &'t str {
    let value = value.trim_start_matches(BLANKS);
    if let Some(inside) = quoted(value) {
        return inside;
    }
    let value = SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value);
    let until = |ends: &[char]| value.split(ends).next().unwrap_or(value).trim_end();
    let starts_line = before.trim_end_matches(BLANKS).chars().next_back().is_none_or(|last| last == '\n');
    match before.chars().next_back() {
        Some('?' | '&') => until(&['&', ' ', '\n', '"']),
        Some(';') => until(&[';', '\n']),
        // In a file, a value runs to the end of its line.
        _ if starts_line => first_value(value, |c| c == '\n'),
        _ => {
            // In "getting a token: AccessDenied: ..." the next word is the error's next clause.
            let found = first_value(value, char::is_whitespace);
            let is_clause = found.strip_suffix(':').is_some_and(|clause| clause.chars().all(char::is_alphabetic));
            if is_clause { &found[..0] } else { found }
        }
    }
}

/// Up to a character that `ends` it, or to the next of several assignments, as in `Password=a;Port=1`.
fn first_value(text: &str, ends: fn(char) -> bool) -> &str {
    let is_assignment = |rest: &str| {
        let after_name = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || matches!(c, ' ' | '_'));
        after_name.len() < rest.len() && after_name.starts_with('=')
    };
    let end = text.char_indices().find(|&(at, c)| ends(c) || matches!(c, ';' | '&') && is_assignment(&text[at + 1..]));
    end.map_or(text, |(at, _)| &text[..at]).trim_end()
}

fn argument(text: &str) -> &str {
    quoted(text).unwrap_or_else(|| word(text))
}

fn word(text: &str) -> &str {
    text.split(char::is_whitespace).next().unwrap_or(text)
}

fn is_more_than_a_word(text: &str) -> bool {
    text.len() >= 20 || text.len() >= 8 && text.contains(|c: char| c.is_ascii_digit())
}

/// What stands between the quotes that `text` starts with; all the rest, if they are never closed.
fn quoted(text: &str) -> Option<&str> {
    let escaped = text.trim_start_matches('\\');
    let escapes = text.len() - escaped.len();
    let quote = escaped.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let inside = &escaped[1..];
    let mut quotes = inside.match_indices(quote).peekable();
    while let Some((at, _)) = quotes.next() {
        let value = inside[..at].trim_end_matches('\\');
        // SQL and YAML double a quote to escape it.
        let is_doubled = quote == '\'' && quotes.next_if(|(next, _)| *next == at + 1).is_some();
        if !is_doubled && (at - value.len()) % (2 * escapes + 2) == escapes {
            return Some(&inside[..at - escapes]);
        }
    }
    Some(inside)
}
