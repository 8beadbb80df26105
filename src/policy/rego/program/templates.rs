//! Turns template strings, such as `$"{name} is open"`, into calls, since regorus does not know them.

use super::builtins::INTERPOLATE;

/// Templates inside templates, past which the text is left for regorus to refuse.
const DEEPEST: usize = 8;

pub fn expand(text: &str) -> String {
    code(&mut { text }, 0)
}

/// Takes Rego off `rest`: all of it, or inside a template up to the brace that closes the expression.
fn code(rest: &mut &str, nesting: usize) -> String {
    let (mut expanded, mut braces) = (String::new(), 0_usize);
    while let Some(next) = rest.chars().next() {
        let length = match next {
            '$' if nesting < DEEPEST && rest[1..].starts_with(['"', '`']) => {
                expanded += &template(rest, nesting + 1);
                continue;
            }
            '}' if nesting > 0 && braces == 0 => break,
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' => 1 + literal_length(&rest[1..], &['"'], true) + 1,
            '`' => 1 + literal_length(&rest[1..], &['`'], false) + 1,
            _ => next.len_utf8(),
        };
        match next {
            '{' => braces += 1,
            '}' => braces = braces.saturating_sub(1),
            _ => {}
        }
        expanded += take(rest, length);
    }
    expanded
}

fn template(rest: &mut &str, nesting: usize) -> String {
    let quote = if take(rest, 2) == "$`" { '`' } else { '"' };
    let mut parts = Vec::new();
    loop {
        let literal = take(rest, literal_length(rest, &[quote, '{'], true)).replace("\\{", "{");
        parts.push(format!("{quote}{literal}{quote}"));
        match take(rest, 1) {
            "{" => {
                let value = format!("plangate_part_{nesting}");
                parts.push(format!("{INTERPOLATE}([{value} | {value} := {}])", code(rest, nesting)));
                take(rest, 1);
            }
            // It was never closed, which stays a mistake.
            "" => return "$".to_owned(),
            _ => return format!("concat(\"\", [{}])", parts.join(", ")),
        }
    }
}

/// The bytes before the first of `ends`.
fn literal_length(text: &str, ends: &[char], has_escapes: bool) -> usize {
    let mut is_escaped = false;
    let end = text.find(|letter: char| {
        let is_end = !is_escaped && ends.contains(&letter);
        is_escaped = has_escapes && !is_escaped && letter == '\\';
        is_end
    });
    end.unwrap_or(text.len())
}

fn take<'t>(rest: &mut &'t str, length: usize) -> &'t str {
    let (taken, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
    *rest = after;
    taken
}
