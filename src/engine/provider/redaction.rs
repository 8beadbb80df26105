//! A provider may repeat in an error whatever it was given, so the run remembers all of that.

use std::sync::{Mutex, PoisonError};

use crate::lang::{Mark, Value};
use crate::os::process;
use crate::value::{Kind, Redactor, Secrets};

/// A name under which any text counts as a secret.
const SECRET: &str = "secret";

/// The values that went to or came from a provider. They are searched only if there is something to redact.
#[derive(Default)]
pub struct SeenValues {
    unsearched: Mutex<Vec<Value>>,
    gathered: Mutex<Option<Gathered>>,
}

/// The secrets in the environment and in the values that have been searched.
struct Gathered {
    secrets: Secrets,
    redactor: Redactor,
}

impl SeenValues {
    pub fn note(&self, value: &Value) {
        self.unsearched.lock().unwrap_or_else(PoisonError::into_inner).push(value.clone());
    }

    pub fn redact<'t>(&self, texts: impl Iterator<Item = &'t mut String>) {
        for text in texts {
            let mut gathered = self.gathered.lock().unwrap_or_else(PoisonError::into_inner);
            let gathered = gathered.get_or_insert_with(Gathered::in_environment);
            let unsearched = std::mem::take(&mut *self.unsearched.lock().unwrap_or_else(PoisonError::into_inner));
            gathered.search(&unsearched);
            *text = gathered.redactor.message(text).to_string();
        }
    }
}

impl Gathered {
    /// A provider takes its credentials from our environment.
    fn in_environment() -> Self {
        let mut secrets = Secrets::default();
        for (name, value) in process::environment() {
            gather(&mut secrets, &name, &value.as_str().into());
        }
        Self { redactor: Redactor::new(secrets.clone()), secrets }
    }

    fn search(&mut self, values: &[Value]) {
        if values.is_empty() {
            return;
        }
        let known = self.secrets.count();
        for value in values {
            gather(&mut self.secrets, "", value);
        }
        if self.secrets.count() > known {
            self.redactor = Redactor::new(self.secrets.clone());
        }
    }
}

fn gather(secrets: &mut Secrets, name: &str, value: &Value) {
    let is_secret = name == SECRET || value.mark != Mark::Plain;
    let name = if is_secret { SECRET } else { name };
    if let Some(text) = value.as_str() {
        secrets.add_named(name, &Kind::String(text.into()).into());
        // A provider's words are put on one line, and only the start of a panic is kept.
        let lines = text.lines().filter(|line| is_secret && *line != text && line.contains(char::is_alphanumeric));
        lines.for_each(|line| secrets.add_named(name, &Kind::String(line.trim().into()).into()));
    }
    for item in value.items().unwrap_or_default() {
        gather(secrets, name, item);
    }
    for (key, entry) in value.entries().into_iter().flatten() {
        gather(secrets, if is_secret { SECRET } else { key }, entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_whether_it_was_seen_before_or_after_the_first_message() {
        let seen = SeenValues::default();
        let redacted = |text: &str| {
            let mut text = text.to_owned();
            seen.redact(std::iter::once(&mut text));
            text
        };
        seen.note(&Value::from("first-7f3a91c2").marked(Mark::Sensitive));
        assert_eq!(redacted("first-7f3a91c2 and later-0b4d77e1"), "(sensitive) and later-0b4d77e1");
        seen.note(&Value::from("later-0b4d77e1").marked(Mark::Sensitive));
        assert_eq!(redacted("first-7f3a91c2 and later-0b4d77e1"), "(sensitive) and (sensitive)");
    }
}
