//! What a name says about the value that is stored under it.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::words::{Case, Words};

/// A name that holds one of these is a secret's, however it separates and capitalises its words.
const SECRET_WORDS: &str = "password passwd passphrase passcode secret token credential private_key api_key access_key \
    account_key master_key primary_key secondary_key shared_key signing_key license_key licence_key auth_key client_key \
    app_key application_key subscription_key connection_string kube_config authorization plaintext webhook_url";

/// These are part of other words too, so they count only as the last word.
const SHORT_SECRET_WORDS: [&str; 4] = ["pass", "pwd", "psk", "sig"];

/// Last words of names that describe a secret or point at one without holding it.
const HARMLESS_ENDINGS: &str = "id ids arn arns name names type types length policy version enabled validity units ttl \
    path file ref algorithm format mode status size count age days hours minutes seconds endpoint http_tokens \
    resourcepolicy permissions scope scopes method methods strategy interval duration time expiry location prefix issuer \
    audience domains thumbprint provider required direction from description token_url token_uri authorization_url \
    proxy_pass creation_token";

/// Names that say whose secret it is, or where it is used.
const CIRCUMSTANCES: &str = "user username email host hostname port database region project namespace role roles \
    member members principal kind image repository tag";

/// A part of each secret word, by which long texts are searched quickly.
const STEMS: &str = "pass pwd psk sig secret token credential key connection kube authorization plaintext webhook";

/// Longer text is no name.
pub const LONGEST_NAME: usize = 200;

/// Whether what is stored under `name` should be taken for a secret.
pub fn is_secret_name(name: &str) -> bool {
    let has_word = secret_words().occur_in(name) && secret_words().occur_in(without_host(name));
    (has_word || ends_in_short_word(name)) && !has_harmless_ending(name)
}

fn ends_in_short_word(name: &str) -> bool {
    SHORT_SECRET_WORDS.iter().any(|word| ends_with_word(name, word))
}

/// Whether the name is that of a secret itself, as `db_password` is, and not of something about one, as `max_tokens`.
pub fn ends_in_secret_word(name: &str) -> bool {
    secret_words().find_all(name).any(|found| found.range.end == name.len()) || ends_in_short_word(name)
}

/// Whether a map or a block of this name is made of secrets, as `passwords` is. An `authorization` block grants access.
pub fn holds_secrets(name: &str) -> bool {
    let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
    ends_in_secret_word(singular) && !ends_with_word(singular, "authorization")
}

/// Whether a value of this name only describes the secret that it stands beside.
pub fn is_descriptive(name: &str) -> bool {
    has_harmless_ending(name) || CIRCUMSTANCES.split(' ').any(|word| ends_with_word(name, word))
}

fn has_harmless_ending(name: &str) -> bool {
    static ENDINGS: LazyLock<Vec<&str>> = LazyLock::new(|| HARMLESS_ENDINGS.split(' ').collect());
    ENDINGS.iter().any(|word| ends_with_word(name, word))
}

pub fn ends_with_word(name: &str, word: &str) -> bool {
    let Some(start) = name.len().checked_sub(word.len()) else { return false };
    let (before, ending) = name.as_bytes().split_at(start);
    let starts_word = |last: &u8| {
        !last.is_ascii_alphanumeric()
            || ending[0].is_ascii_uppercase()
                && (!last.is_ascii_uppercase() || ending.iter().any(u8::is_ascii_lowercase))
    };
    ending.eq_ignore_ascii_case(word.as_bytes()) && before.last().is_none_or(starts_word)
}

/// The host in `token.actions.githubusercontent.com:sub` or `secrets-store.csi.k8s.io/used` says who defines the key.
fn without_host(name: &str) -> &str {
    let is_host = |host: &str| [".com", ".io", ".net", ".org", ".dev"].iter().any(|ending| host.ends_with(ending));
    name.split_once([':', '/']).filter(|(host, _)| is_host(host)).map_or(name, |(_, rest)| rest)
}

fn secret_words() -> &'static Words {
    static WORDS: LazyLock<Words> = LazyLock::new(|| {
        let spellings = |word: &str| ["_", "-", ".", ""].map(|gap| word.replace('_', gap));
        let mut words: Vec<_> = SECRET_WORDS.split(' ').flat_map(spellings).collect();
        words.dedup();
        Words::new(words, Case::Ignored)
    });
    &WORDS
}

/// Whether unopened JSON has a secret's name with something under it.
pub fn mentions_secret(json: &str) -> bool {
    // These texts are long, which pays for building a search with vector instructions.
    static SEARCH: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let cases = |stem: &str| [stem.to_owned(), stem.to_uppercase(), stem[..1].to_uppercase() + &stem[1..]];
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        builder.build(STEMS.split(' ').flat_map(cases)).ok()
    });
    let Some(search) = SEARCH.as_ref() else { return true };
    let mut name_end = 0;
    for stem in search.find_iter(json) {
        if stem.start() < name_end {
            continue;
        }
        let name_start = json[..stem.start()].trim_end_matches(is_name_character).len();
        let rest = json[stem.end()..].trim_start_matches(is_name_character);
        name_end = json.len() - rest.len();
        let is_unset = ["\":null", "\":\"\"", "\":[]", "\":{}", "\":false"].iter().any(|unset| rest.starts_with(unset));
        if !is_unset && is_secret_name(&json[name_start..name_end]) {
            return true;
        }
    }
    false
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Whether a checksum is what this name promises.
pub fn is_checksum_name(name: &str) -> bool {
    const CHECKSUMS: [&str; 9] = ["md5", "sha1", "sha256", "sha512", "crc32", "checksum", "digest", "_hash", "-hash"];
    static WORDS: LazyLock<Words> = LazyLock::new(|| Words::new(CHECKSUMS, Case::Ignored));
    WORDS.occur_in(name) || ends_with_word(name, "hash")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_searches_miss_no_secret_word() {
        for word in SECRET_WORDS.split(' ').chain(SHORT_SECRET_WORDS) {
            assert!(is_secret_name(word) && mentions_secret(&format!(r#"{{"{word}":"a"}}"#)), "{word}");
        }
    }
}
