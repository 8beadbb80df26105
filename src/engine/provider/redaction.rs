//! A provider may repeat in an error whatever it was given, so the run remembers all of that.

use std::sync::{Mutex, PoisonError};

use crate::lang::{Mark, Value};
use crate::value::{Kind, Redactor, Secrets};

/// A name under which any text counts as a secret.
const SECRET: &str = "secret";

/// The values that went to or came from a provider. They are searched only if there is something to redact.
#[derive(Default)]
pub struct SeenValues(Mutex<Vec<Value>>);

impl SeenValues {
    pub fn note(&self, value: &Value) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(value.clone());
    }

    pub fn redact<'t>(&self, texts: impl Iterator<Item = &'t mut String>) {
        let mut redactor = None;
        for text in texts {
            *text = redactor.get_or_insert_with(|| self.redactor()).message(text).to_string();
        }
    }

    fn redactor(&self) -> Redactor {
        let mut secrets = Secrets::default();
        for value in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            gather(&mut secrets, "", value);
        }
        // A provider takes its credentials from our environment. `PWD` is only the working folder.
        for (name, value) in std::env::vars_os().filter(|(name, _)| name != "PWD") {
            gather(&mut secrets, &name.to_string_lossy(), &value.to_string_lossy().as_ref().into());
        }
        Redactor::new(secrets)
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
