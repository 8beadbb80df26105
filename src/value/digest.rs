//! A stable digest of a value in which secrets and the order of sets play no part.

use sha2::{Digest, Sha256};

use super::redact::View;
use super::{AttrPath, Kind, Redactor, Step, Value};

impl Redactor {
    /// Waivers store what is made from this, so it may change only where what counts as a secret does.
    pub fn digest(&self, path: &mut AttrPath, value: &Value<'_>, into: &mut Sha256) {
        self.digest_within(path, value, into, 0);
    }

    fn digest_within(&self, path: &mut AttrPath, value: &Value<'_>, into: &mut Sha256, depth: usize) {
        let mut tagged = |tag: &[u8], text: &str| {
            into.update(tag);
            into.update((text.len() as u64).to_le_bytes());
            into.update(text);
        };
        match self.view(path, value, depth) {
            _ if value.is_empty() => return into.update(b"-"),
            View::Hidden => return into.update(b"*"),
            View::Masked(text) => return tagged(b"s", &text),
            View::Document(document) if self.hides_any_of(path, &document, depth + 1) => {
                return self.digest_within(path, &document, into, depth + 1);
            }
            View::Open | View::Document(_) => {}
        }
        match &value.kind {
            Kind::Null | Kind::Unknown => into.update(b"?"),
            Kind::Bool(flag) => into.update(if *flag { b"t" } else { b"f" }),
            Kind::Number(digits) => tagged(b"n", digits),
            Kind::String(text) => tagged(b"s", text),
            Kind::List(items) => {
                let member = |item| {
                    let mut own = Sha256::new();
                    self.digest_within(path, item, &mut own, depth);
                    own.finalize()
                };
                let mut members: Vec<_> = items.iter().map(member).collect();
                members.sort_unstable();
                into.update(b"[");
                members.iter().for_each(|member| into.update(member));
                into.update(b"]");
            }
            Kind::Map(_) => {
                into.update(b"{");
                for (key, member) in value.entries().filter(|(_, member)| !member.is_empty()) {
                    into.update(if self.holds_secret(key) { "*" } else { key });
                    into.update(b"\0");
                    path.0.push(Step::Key(key.to_owned()));
                    self.digest_within(path, member, into, depth);
                    path.0.pop();
                }
                into.update(b"}");
            }
        }
    }
}
