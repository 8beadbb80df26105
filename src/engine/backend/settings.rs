//! A backend's settings. Each is taken once, so that what nobody took can be refused by name.

use std::collections::BTreeMap;

use crate::lang::error::{At, Result, error, fail};
use crate::lang::{Data, Entries, Value};

#[derive(Default)]
pub struct Settings {
    /// What comes before a name in messages, such as `assume_role.`.
    prefix: String,
    entries: Entries,
}

/// The first of these environment variables that is not empty.
pub fn from_environment(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).find(|text| !text.is_empty())
}

impl Settings {
    pub fn new(value: &Value) -> Result<Self> {
        let entries = if value.is_null() { Entries::new() } else { value.to_entries()?.clone() };
        Ok(Self { prefix: String::new(), entries })
    }

    fn take<T>(&mut self, name: &str, convert: impl FnOnce(&Value) -> Result<T>) -> Result<Option<T>> {
        let value = self.entries.remove(name).filter(|value| !value.is_null());
        value.as_ref().map(convert).transpose().at(format_args!("`{}{name}`", self.prefix))
    }

    /// Unlike [`Settings::text`], this tells an empty string from none.
    pub fn exact_text(&mut self, name: &str) -> Result<Option<String>> {
        self.take(name, owned_text)
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.exact_text(name)?.filter(|text| !text.is_empty()))
    }

    /// The setting, or else the first of these environment variables.
    pub fn text_or(&mut self, name: &str, variables: &[&str]) -> Result<Option<String>> {
        Ok(self.text(name)?.or_else(|| from_environment(variables)))
    }

    pub fn required(&mut self, name: &str, variables: &[&str]) -> Result<String> {
        self.text_or(name, variables)?.ok_or_else(|| error!("`{}{name}` is not set", self.prefix))
    }

    pub fn count(&mut self, name: &str, variables: &[&str]) -> Result<Option<u32>> {
        let count = self.text_or(name, variables)?.map(|text| text.parse()).transpose();
        count.map_err(|_| error!("`{}{name}`: a whole number that is not negative is needed", self.prefix))
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.take(name, Value::to_bool)?.unwrap_or(false))
    }

    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        Ok(self.take(name, |list| list.to_items()?.iter().map(owned_text).collect())?.unwrap_or_default())
    }

    pub fn map(&mut self, name: &str) -> Result<BTreeMap<String, String>> {
        let texts =
            |map: &Value| map.to_entries()?.iter().map(|(key, it)| Ok((key.clone(), owned_text(it)?))).collect();
        Ok(self.take(name, texts)?.unwrap_or_default())
    }

    /// Reads an object of settings with `read`, and refuses what that leaves.
    pub fn nested<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let Some(entries) = self.take(name, |value| value.to_entries().cloned())? else { return Ok(None) };
        let mut nested = Self { prefix: format!("{}{name}.", self.prefix), entries };
        let found = read(&mut nested)?;
        nested.refuse_the_rest().map(|()| Some(found))
    }

    /// For the settings that only concern what this engine never does.
    pub fn pass_over(&mut self, names: &[&str]) {
        self.entries.retain(|name, _| !names.contains(&name.as_str()));
    }

    pub fn refuse_the_rest(self) -> Result<()> {
        let is_set = |value: &Value| !value.is_null() && value.data != Data::Bool(false) && value.as_str() != Some("");
        match self.entries.iter().find(|(_, value)| is_set(value)) {
            Some((name, _)) => fail!(
                "plangate does not support the setting `{}{name}`; remove it, or use Terraform or OpenTofu here",
                self.prefix
            ),
            None => Ok(()),
        }
    }
}

fn owned_text(value: &Value) -> Result<String> {
    Ok(value.to_text()?.into_owned())
}
