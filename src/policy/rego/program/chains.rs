//! Gives each body of `rule { ... } { ... }` a head of its own.
//!
//! regorus refuses such a chain after a set rule, and elsewhere gives the later bodies the value `true`.

use regorus::unstable::{Token, TokenKind};

/// `None` if the module has no chain.
pub fn split(text: &str, tokens: &[Token]) -> Option<String> {
    let (mut split, mut done) = (String::new(), 0);
    let mut depth = 0_usize;
    let mut rule_start = 0;
    let mut head = "";
    let mut was_body = false;
    for pair in tokens.windows(2) {
        let (before, token) = (&pair[0], &pair[1]);
        let start = token.1.start as usize;
        if depth == 0 && starts_rule(before, token) {
            rule_start = start;
        }
        if depth == 0 && word(token) == "{" {
            if was_body && word(before) == "}" {
                split.extend([text.get(done..start)?, head]);
                done = start;
            } else {
                was_body = !wants_term(before);
                head = text.get(rule_start..start)?;
            }
        }
        match word(token) {
            "{" | "[" | "(" | "set(" => depth += 1,
            "}" | "]" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (done > 0).then(|| split + text.get(done..).unwrap_or_default())
}

/// Empty for a string, whatever it holds.
fn word(token: &Token) -> &str {
    if matches!(token.0, TokenKind::String | TokenKind::RawString) { "" } else { token.1.text() }
}

fn starts_rule(before: &Token, token: &Token) -> bool {
    let is_name = token.0 == TokenKind::Ident && !matches!(word(token), "if" | "else");
    is_name && token.1.line > before.1.line && !wants_term(before)
}

fn wants_term(token: &Token) -> bool {
    match word(token) {
        "}" | "]" | ")" => false,
        "contains" | "in" => true,
        _ => token.0 == TokenKind::Symbol,
    }
}
