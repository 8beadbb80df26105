//! What a text gives away by its form alone: that it is a credential, or that it is none.

use std::ops::Range;
use std::sync::LazyLock;

use super::words::{Case, Match, Words};

/// How tokens begin, by the fewest characters that follow.
const TOKENS: [(usize, &str); 4] = [
    (
        16,
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- gloas- glagent- xoxa- xoxb- xoxe- xoxp- \
         xoxr- xoxs- xapp- hvs. hvb. hvr. ya29. GOCSPX- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sk-ant- sk-proj- \
         dop_v1_ doo_v1_ dckr_pat_ shpat_ shpss_ glsa_ tskey- NRAK- AGE-SECRET-KEY- pypi-Ag atlasv1. AKIA ASIA",
    ),
    (20, "eyJ hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/ office.com/webhookb2/"),
    (30, "AIza npm_ hf_ glc_ dapi pul- sk-"),
    (60, "SG."),
];

const SHORTEST_TOKEN: usize = 20;

/// How the rendered start-up scripts of cloud-init and of Windows begin.
const SCRIPTS: [&str; 3] = ["#cloud-config", "Content-Type: multipart/mixed", "<powershell>"];

/// Settings that stand under a secret's name, such as API Gateway's `authorization`.
const SETTINGS: &str = "true false null NONE AWS_IAM CUSTOM COGNITO_USER_POOLS JWT";

/// Where `text` holds private keys, well-known tokens and the passwords of URLs.
pub fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if text.len() >= SHORTEST_TOKEN {
        add_private_keys(text, &mut found);
        add_tokens(text, &mut found);
    }
    add_url_passwords(text, &mut found);
    found
}

fn add_private_keys(text: &str, found: &mut Vec<Range<usize>>) {
    if !text.contains("PRIVATE KEY") {
        return;
    }
    let ends_label = |at: usize, label: &str| {
        let rest = &text[at + label.len()..];
        rest.starts_with("-----") || rest.starts_with(" BLOCK-----")
    };
    let mut labels = text.match_indices("PRIVATE KEY").filter(|(at, label)| ends_label(*at, label));
    while let Some((first, _)) = labels.next() {
        // The text may have lost the line that begins the key, or the one that ends it.
        let done = found.last().map_or(0, |key| key.end);
        let start = text[done..first].rfind("-----BEGIN").map_or(done, |at| done + at);
        found.push(start..labels.next().map_or(text.len(), |(at, label)| at + label.len()));
    }
}

fn add_tokens(text: &str, found: &mut Vec<Range<usize>>) {
    fn beginnings() -> impl Iterator<Item = (usize, &'static str)> {
        TOKENS.iter().flat_map(|(shortest, prefixes)| prefixes.split(' ').map(|prefix| (*shortest, prefix)))
    }
    static KINDS: LazyLock<Vec<(usize, &str)>> = LazyLock::new(|| beginnings().collect());
    static PREFIXES: LazyLock<Words> = LazyLock::new(|| Words::new(beginnings().map(|(_, it)| it), Case::Matters));
    let mut done = 0;
    for Match { word, range: Range { start, end } } in PREFIXES.find_all(text) {
        if start < done || !starts_word(&text[..start]) {
            continue;
        }
        let (shortest, prefix) = KINDS[word];
        let is_url = prefix.ends_with('/');
        let is_part = |c: &u8| c.is_ascii_alphanumeric() || b"_-.".contains(c) || is_url && b"/@".contains(c);
        // Measured only so far until it is known to be a token, or a long name would be read once for each hit in it.
        let beginning = text[end..].bytes().take(200).take_while(is_part).count();
        if beginning >= shortest && is_token(prefix, &text[end..end + beginning]) {
            done = end + text.as_bytes()[end..].iter().take_while(|c| is_part(c)).count();
            found.push(start..start + text[start..done].trim_end_matches('.').len());
        }
    }
}

/// An escape such as `\n` or `%3D` ends a word too.
fn starts_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

fn is_token(prefix: &str, rest: &str) -> bool {
    // In an address, what follows a dot is the next name.
    let first_part = rest.split('.').next().unwrap_or(rest);
    let longest_run = first_part.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0);
    let count = |kind: fn(&u8) -> bool| first_part.bytes().filter(kind).count();
    match prefix {
        "AKIA" | "ASIA" => rest.bytes().take(16).all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()),
        // Any JSON in base64 begins so; a web token has further parts.
        "eyJ" => rest.contains(".ey") || rest.matches('.').count() >= 2,
        "dapi" => rest.bytes().take(30).all(|c| c.is_ascii_hexdigit()),
        "sk-" | "pul-" | "hf_" | "npm_" => longest_run >= 30,
        _ if prefix.ends_with('/') => true,
        _ => longest_run >= 16 || count(u8::is_ascii_uppercase) >= 3 || count(u8::is_ascii_digit) >= 8,
    }
}

fn add_url_passwords(text: &str, found: &mut Vec<Range<usize>>) {
    if !text.contains('@') {
        return;
    }
    for word in text.split(|c: char| c.is_whitespace() || c == '"') {
        let mut parts = word.split("://");
        let mut before = parts.next().unwrap_or_default();
        // Go's MySQL driver takes `user:password@tcp(host)/name`.
        let in_dsn = before.split_once("@tcp(").and_then(|(login, _)| login.split_once(':'));
        found.extend(in_dsn.map(|(_, password)| range_of(password, text)));
        for rest in parts {
            let is_web = before.ends_with("http") || before.ends_with("https");
            found.extend(url_password(rest, is_web).map(|password| range_of(password, text)));
            before = rest;
        }
    }
}

/// `rest` follows the `://` of a URL. People do not escape their passwords, so one may hold `/` and `@`.
fn url_password(rest: &str, is_web: bool) -> Option<&str> {
    let (login, host) = rest.rsplit_once('@')?;
    let Some((_, password)) = login.split_once(':').filter(|(user, _)| !user.contains(['/', '?'])) else {
        let is_token = is_web && login.len() >= 20 && !login.contains(['/', '?', '.']);
        return is_token.then_some(login);
    };
    let is_port = |port: &str| (1..=5).contains(&port.len()) && port.bytes().all(|c| c.is_ascii_digit());
    let has_port = password.split_once('/').is_some_and(|(port, _)| is_port(port));
    (!has_port && !host.starts_with("sha256:") && !password.is_empty()).then_some(password)
}

/// Where `part`, which is a slice of `text`, stands in it.
pub fn range_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

pub fn is_start_up_script(text: &str) -> bool {
    SCRIPTS.iter().any(|beginning| text.trim_start().starts_with(beginning))
}

/// Whether a text only points at a secret or says how one is used, whatever it is stored under.
pub fn is_reference(text: &str) -> bool {
    let is_one_word = !text.contains(char::is_whitespace);
    let is_resource = text.starts_with("arn:aws") || text.starts_with("projects/") && text.contains("/secrets/");
    is_one_word && is_resource || SETTINGS.split(' ').any(|setting| setting == text)
}

/// Whether a text is a placeholder that a shell or a template fills in.
pub fn is_placeholder(text: &str) -> bool {
    let is_variable = |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_uppercase() || c == b'_');
    let is_enclosed = |(start, end): &(&str, &str)| text.starts_with(start) && text.ends_with(end);
    text.strip_prefix('$').is_some_and(is_variable)
        || [("${", "}"), ("$(", ")"), ("{{", "}}")].iter().any(is_enclosed) && !text.contains(":-")
}

/// Whether a part of a secret document is a word that other policies and rules use too, such as an action.
pub fn is_cloud_vocabulary(text: &str) -> bool {
    let is_action = text.split_once(':').is_some_and(|(service, action)| {
        service.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'-')
            && action.starts_with(|c: char| c.is_ascii_uppercase() || c == '*')
            && action.bytes().all(|c| c.is_ascii_alphabetic() || c == b'*')
    });
    let is_service = text.strip_suffix(".amazonaws.com").is_some_and(|service| !service.contains('.'));
    is_action || is_service || is_reference(text) || text.parse::<ipnet::IpNet>().is_ok()
}

/// Whether a word looks drawn at random, unlike the names that people choose.
pub fn looks_generated(text: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| text.as_bytes().iter().any(kind);
    let is_mixed = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_digit);
    text.len() >= 12 && is_mixed && !text.contains([' ', ':', '.']) && !text.starts_with('/')
}

/// Whether a text has the form of a checksum. A weak secret can be guessed from its checksum.
pub fn is_hex_checksum(text: &str) -> bool {
    matches!(text.len(), 32 | 40 | 56 | 64 | 96 | 128) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prefix_finds_its_token_even_if_a_shorter_one_begins_it() {
        let (_, prefixes) = TOKENS[0];
        for prefix in prefixes.split(' ') {
            let text = format!("see {prefix}ABCDEFGH12345678");
            assert_eq!(credentials(&text).first(), Some(&(4..text.len())), "{prefix}");
        }
    }
}
