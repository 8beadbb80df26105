//! Gathers the secret values of a plan, so that their unmarked copies can be hidden too.

use super::secret_names::{is_secret_name, looks_like_digest};
use super::{Kind, Value};

/// A string inside a secret JSON document is a secret of its own from this length; shorter ones are names and regions.
const SHORTEST_EMBEDDED: usize = 12;

#[derive(Default)]
pub struct Secrets {
    pub(super) values: Vec<String>,
    pub(super) digested: Vec<Digested>,
}

/// A resource's checksums, which are secrets if one of its texts turns out to be an unmarked copy of one.
pub(super) struct Digested {
    pub digests: Vec<String>,
    pub texts: Vec<String>,
}

impl Secrets {
    /// Adds what is marked or named as secret in a resource and, if there is any, the resource's checksums.
    pub fn add_resource(&mut self, resource: &Value<'_>) {
        let digests: Vec<_> = digests(resource).map(str::to_owned).collect();
        if self.add_named("", resource) {
            self.values.extend(digests);
        } else if !digests.is_empty() {
            let texts = resource.children().filter_map(Value::as_str).map(str::to_owned).collect();
            self.digested.push(Digested { digests, texts });
        }
    }

    /// Adds what is marked or named as secret in a value stored under `name`, and says whether there was any.
    pub fn add_named(&mut self, name: &str, value: &Value<'_>) -> bool {
        self.walk(name, value, true)
    }

    fn walk(&mut self, name: &str, value: &Value<'_>, open_strings: bool) -> bool {
        match &value.kind {
            Kind::Number(digits) if value.sensitive => self.add_text(digits),
            Kind::String(text) if !text.is_empty() => {
                let counts_by_mark = value.sensitive && (open_strings || text.len() >= SHORTEST_EMBEDDED);
                let inner = if open_strings { value.embedded_json() } else { None };
                let holds_secret = inner.is_some_and(|inner| self.walk("", &inner, false));
                ((counts_by_mark || is_secret_name(name)) && self.add_text(text)) || holds_secret
            }
            Kind::List(items) => items.iter().filter(|item| self.walk(name, item, open_strings)).count() > 0,
            Kind::Map(entries) => {
                // In `{name = "DB_PASSWORD", value = "..."}` the name that matters is a value.
                let label = value.get("name").as_str();
                let found = entries.iter().filter(|(key, entry)| {
                    self.walk(label.filter(|_| key == "value").unwrap_or(key), entry, open_strings)
                });
                found.count() > 0
            }
            _ => false,
        }
    }

    fn add_text(&mut self, text: &str) -> bool {
        if text.trim().is_empty() || matches!(text, "true" | "false") {
            return false;
        }
        // A copy may have lost its final newline, or sit escaped inside JSON or an address.
        self.values.push(text.to_owned());
        self.values.extend((text.trim() != text).then(|| text.trim().to_owned()));
        if text.contains(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.' | '/' | ' ')) {
            let json = serde_json::to_string(text).unwrap_or_default();
            let go_json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
            for quoted in [json, go_json, crate::address::quote(text)] {
                self.values.extend(quoted.strip_prefix('"').and_then(|q| q.strip_suffix('"')).map(str::to_owned));
            }
        }
        true
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        self.digested.extend(other.digested);
        self
    }
}

fn digests<'v>(resource: &'v Value<'_>) -> impl Iterator<Item = &'v str> {
    resource.entries().filter_map(|(name, value)| value.as_str().filter(|text| looks_like_digest(name, text)))
}
