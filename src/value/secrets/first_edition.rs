//! What plangate 0.1.0 took for a secret. Nothing here may ever change, and nothing is printed by these rules.
//!
//! A fingerprint leaves secrets out, so it depends on what counts as one. Waivers and baselines store fingerprints, and
//! these rules serve to compute them again as they were stored.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::words::{Case, Words};
use super::{Copies, Digested, Secrets};
use crate::value::{AttrPath, Kind, Value};

const SHORTEST_EMBEDDED: usize = 12;

const SECRET_WORDS: &str = "password passwd passphrase secret token credential private_key privatekey api_key apikey \
    access_key accesskey account_key master_key primary_key secondary_key shared_key signing_key license_key auth_key \
    client_key connection_string connectionstring kubeconfig kube_config authorization plaintext webhook_url _pwd";

/// Endings of names that describe a secret or point at one without holding it.
const HARMLESS_ENDINGS: &str = "id ids arn arns name names type types length policy version enabled validity units ttl \
    path file ref algorithm format mode status size count age days seconds endpoint http_tokens resourcepolicy";

/// Attributes whose every value is hidden: environments and start-up scripts are where people put secrets.
const ENVIRONMENTS: [&str; 13] = [
    "app_settings",
    "binary_data",
    "build_environment_variables",
    "custom_data",
    "env",
    "env_vars",
    "environment",
    "environment_variable",
    "environment_variables",
    "metadata_startup_script",
    "runtime_environment_variables",
    "user_data",
    "user_data_base64",
];

/// Whether what is stored under `name` should be taken for a secret.
fn is_secret_name(name: &str) -> bool {
    static WORDS: LazyLock<Words> = LazyLock::new(|| {
        let spellings = SECRET_WORDS.split(' ').flat_map(|word| [word.to_owned(), word.replace('_', "-")]);
        Words::new(spellings.collect::<BTreeSet<_>>(), Case::Ignored)
    });
    if !WORDS.occur_in(name) {
        return false;
    }
    let lower = name.to_ascii_lowercase();
    !HARMLESS_ENDINGS.split(' ').any(|ending| {
        lower.strip_suffix(ending).is_some_and(|start| {
            let camel_case = name.as_bytes().get(start.len()).is_some_and(u8::is_ascii_uppercase);
            start.is_empty() || start.ends_with(['_', '-']) || camel_case
        })
    })
}

/// Whether the value under these names is part of an environment. Its variables' names stay readable.
fn is_environment_value<'k>(keys: impl Iterator<Item = &'k str>) -> bool {
    let mut keys =
        keys.skip_while(|key| !ENVIRONMENTS.contains(key) && !matches!(*key, "tags" | "tags_all" | "labels"));
    match (keys.next(), keys.next(), keys.next()) {
        // An `environment` or `env` that is a bare string names a stage, such as "prod".
        (None | Some("tags" | "tags_all" | "labels"), ..) | (Some("environment" | "env"), None, _) => false,
        (_, Some("name" | "image" | "type" | "compute_type"), None) => false,
        _ => true,
    }
}

/// A private key, or a URL with a password in it.
fn looks_like_credential(text: &str) -> bool {
    let has_password = |rest: &str| {
        let authority = rest.split(['/', ' ', '"']).next().unwrap_or_default();
        authority.split_once('@').is_some_and(|(user, _)| user.contains(':'))
    };
    text.len() >= 12 && (text.contains("PRIVATE KEY-----") || text.split("://").skip(1).any(has_password))
}

/// Whether a value has the form of a checksum. A weak secret can be guessed from its checksum.
fn looks_like_digest(name: &str, text: &str) -> bool {
    let is_hex = matches!(text.len(), 32 | 40 | 56 | 64 | 96 | 128) && text.bytes().all(|b| b.is_ascii_hexdigit());
    static WORDS: LazyLock<Words> = LazyLock::new(|| {
        Words::new(["md5", "sha1", "sha256", "sha512", "crc32", "checksum", "digest", "_hash"], Case::Matters)
    });
    is_hex || text.len() >= 8 && WORDS.occur_in(name)
}

pub fn hides(copies: &Copies, path: &AttrPath, value: &Value<'_>) -> bool {
    match value.kind() {
        Kind::Null | Kind::Unknown => false,
        _ if value.is_sensitive() => true,
        Kind::Number(digits) => copies.is_secret(digits) || is_environment_value(path.keys()),
        Kind::String(text) if !text.is_empty() => {
            let mut names = path.keys().rev().skip_while(|key| *key == "value");
            names.next().is_some_and(is_secret_name)
                || is_environment_value(path.keys())
                || looks_like_credential(text)
                || copies.are_in(text)
        }
        _ => false,
    }
}

pub fn may_hold_secret(values: &str, has_mask: bool) -> bool {
    !has_mask && values.split('"').any(is_secret_name)
}

pub fn add_resource(secrets: &mut Secrets, resource: &Value<'_>) {
    let digest = |(name, value): (&str, &Value<'_>)| {
        value.as_str().filter(|text| looks_like_digest(name, text)).map(str::to_owned)
    };
    let digests: Vec<_> = resource.entries().filter_map(digest).collect();
    if add_named(secrets, "", resource, true) {
        secrets.values.extend(digests);
    } else if !digests.is_empty() {
        let texts = resource.children().filter_map(Value::as_str).map(str::to_owned).collect();
        secrets.digested.push(Digested { digests, texts });
    }
}

pub fn add_named(secrets: &mut Secrets, name: &str, value: &Value<'_>, open_strings: bool) -> bool {
    match value.kind() {
        Kind::Number(digits) if value.is_sensitive() => secrets.add_text(digits),
        Kind::String(text) if !text.is_empty() => {
            let counts_by_mark = value.is_sensitive() && (open_strings || text.len() >= SHORTEST_EMBEDDED);
            let inner = if open_strings { value.embedded_json() } else { None };
            let holds_secret = inner.is_some_and(|inner| add_named(secrets, "", &inner, false));
            ((counts_by_mark || is_secret_name(name)) && secrets.add_text(text)) || holds_secret
        }
        Kind::List(items) => items.iter().filter(|item| add_named(secrets, name, item, open_strings)).count() > 0,
        Kind::Map(_) => {
            let label = value.get("name").as_str();
            let found = value.entries().filter(|&(key, entry)| {
                add_named(secrets, label.filter(|_| key == "value").unwrap_or(key), entry, open_strings)
            });
            found.count() > 0
        }
        _ => false,
    }
}
