//! What a saved plan lacks of its providers' schemas: which attributes exist, and which are sensitive or numbers.
//!
//! The tables are the files of `policies/schemas`, whose README gives their form. One is indexed when a saved plan first
//! names its provider, and a line is read when a value of that type is.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::address::Mode;
use crate::config::Dialect;
use crate::value::{AttrPath, Step, Value};

macro_rules! tables {
    ($($provider:literal)*) => {
        [$(Table::new($provider, include_str!(concat!("../../../policies/schemas/", $provider, ".txt")))),*]
    };
}

static TABLES: [Table; 30] = tables!(
    "archive" "aws" "azuread" "azurerm" "cloudflare" "consul" "datadog" "digitalocean" "dns" "docker" "github" "gitlab"
    "google" "grafana" "helm" "keycloak" "kubectl" "kubernetes" "local" "null" "oci" "openstack" "pagerduty"
    "postgresql" "rancher2" "random" "terraform" "time" "tls" "vault"
);

pub struct Table {
    provider: &'static str,
    text: &'static str,
    /// By their first words.
    lines: OnceLock<HashMap<&'static str, Line>>,
}

struct Line {
    after_first_word: &'static str,
    /// The description of each attribute, by its name.
    attributes: OnceLock<HashMap<&'static str, &'static str>>,
}

impl Table {
    const fn new(provider: &'static str, text: &'static str) -> Self {
        Self { provider, text, lines: OnceLock::new() }
    }

    /// By the last part of the provider's address, since mirrors and forks change the rest.
    pub fn of(provider: &str) -> Option<&'static Self> {
        let provider = provider.strip_suffix("-beta").unwrap_or(provider);
        TABLES.iter().find(|table| table.provider == provider)
    }

    /// The version of the provider that the table was made from.
    pub fn version(&self) -> &'static str {
        self.line("version").map_or("", |line| line.after_first_word)
    }

    pub fn resource(&'static self, mode: Mode, type_name: &str) -> Option<Shape> {
        match mode {
            Mode::Data => self.shape(&format!("data.{type_name}")),
            Mode::Managed | Mode::Ephemeral => self.shape(type_name),
        }
    }

    pub fn action(&'static self, type_name: &str) -> Option<Shape> {
        self.shape(&format!("action.{type_name}"))
    }

    /// The arguments of the `provider` block.
    pub fn provider_block(&'static self) -> Option<Shape> {
        self.shape("provider")
    }

    fn shape(&'static self, name: &str) -> Option<Shape> {
        Some(Shape { table: Some(self), form: Form::Object(self.line(name)?), ..Shape::default() })
    }

    fn line(&self, first_word: &str) -> Option<&Line> {
        self.lines.get_or_init(|| self.text.lines().map(Line::split).collect()).get(first_word)
    }
}

impl Line {
    fn split(text: &'static str) -> (&'static str, Self) {
        let (first_word, after_first_word) = text.split_once(' ').unwrap_or((text, ""));
        (first_word, Self { after_first_word, attributes: OnceLock::new() })
    }

    fn attribute(&self, name: &str) -> Option<&'static str> {
        let words = self.after_first_word.split(' ');
        let index = || words.map(|word| word.split_once(':').unwrap_or((word, ""))).collect();
        self.attributes.get_or_init(index).get(name).copied()
    }
}

/// What a table says of one value. The default is for a value that no table lists.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    table: Option<&'static Table>,
    sensitive: bool,
    /// An attribute that the sources may write as if it were blocks.
    pub takes_blocks: bool,
    pub is_block: bool,
    form: Form,
}

/// Each text is the part of the table that describes the members.
#[derive(Clone, Copy, Default)]
enum Form {
    #[default]
    Unlisted,
    /// Listed, with no sensitive attribute and no number inside.
    Plain,
    Number,
    ListOrMap(&'static str),
    Set(&'static str),
    Object(&'static Line),
}

impl Shape {
    fn inner(self, written: &'static str) -> Self {
        let (sensitive, written) = without_sign('!', written);
        let (takes_blocks, written) = without_sign('=', written);
        let (is_block, written) = without_sign('+', written);
        let form = match written.split_at_checked(1) {
            Some(("#", _)) => Form::Number,
            Some(("*", member)) => Form::ListOrMap(member),
            Some(("&", member)) => Form::Set(member),
            Some(("@", _)) => self.table.and_then(|table| table.line(written)).map_or(Form::Unlisted, Form::Object),
            _ => Form::Plain,
        };
        Self { table: self.table, sensitive, takes_blocks, is_block, form }
    }

    pub fn is_number(self) -> bool {
        matches!(self.form, Form::Number)
    }

    pub fn is_object(self) -> bool {
        matches!(self.form, Form::Object(_))
    }

    /// A nested block is one object, or a collection of them.
    pub fn of_each_block(self) -> Self {
        if self.is_object() { self } else { self.item() }
    }

    pub fn item(self) -> Self {
        match self.form {
            Form::ListOrMap(member) | Form::Set(member) => self.inner(member),
            Form::Plain => self.inner(""),
            // Another version of the provider has another type here.
            Form::Unlisted | Form::Number | Form::Object(_) => Self::default(),
        }
    }

    pub fn entry(self, key: &str) -> Self {
        let Form::Object(line) = self.form else { return self.item() };
        line.attribute(key).map(|written| self.inner(written)).unwrap_or_default()
    }

    /// The paths in `value` that the engine marks on account of the schema.
    pub fn sensitive_paths(self, value: &Value<'_>, dialect: Dialect) -> Vec<AttrPath> {
        let mut found = Vec::new();
        self.gather_sensitive(value, dialect, &mut AttrPath::default(), &mut found);
        found
    }

    fn gather_sensitive(self, value: &Value<'_>, dialect: Dialect, path: &mut AttrPath, found: &mut Vec<AttrPath>) {
        if self.sensitive {
            return found.push(path.clone());
        }
        if matches!(self.form, Form::Unlisted | Form::Plain | Form::Number) {
            return;
        }
        let found_before = found.len();
        self.visit_members(value, path, |shape, member, path| shape.gather_sensitive(member, dialect, path, found));
        // In Terraform a set cannot hold a mark inside, and takes it on as a whole.
        if dialect == Dialect::Terraform && matches!(self.form, Form::Set(_)) && found.len() > found_before {
            found.truncate(found_before);
            found.push(path.clone());
        }
    }

    /// The paths of the strings in `value` that pass `test`, and whose attributes no table lists.
    pub fn unlisted_strings(self, value: &Value<'_>, test: fn(&str) -> bool) -> Vec<AttrPath> {
        let mut found = Vec::new();
        self.gather_unlisted(value, test, &mut AttrPath::default(), &mut found);
        found
    }

    fn gather_unlisted(
        self,
        value: &Value<'_>,
        test: fn(&str) -> bool,
        path: &mut AttrPath,
        found: &mut Vec<AttrPath>,
    ) {
        match (self.form, value.as_str()) {
            _ if self.sensitive => {}
            (Form::Plain, _) => {}
            (Form::Unlisted, Some(text)) if test(text) => found.push(path.clone()),
            _ => self.visit_members(value, path, |shape, member, path| {
                shape.gather_unlisted(member, test, path, found);
            }),
        }
    }

    /// `path` leads to `value`, and during each visit to the member.
    fn visit_members(
        self,
        value: &Value<'_>,
        path: &mut AttrPath,
        mut visit: impl FnMut(Self, &Value<'_>, &mut AttrPath),
    ) {
        let items = value.items().iter().enumerate().map(|(index, item)| (Step::Index(index), self.item(), item));
        let entries = value.entries().map(|(key, entry)| (Step::Key(key.to_owned()), self.entry(key), entry));
        for (step, shape, member) in items.chain(entries) {
            path.0.push(step);
            visit(shape, member, path);
            path.0.pop();
        }
    }
}

fn without_sign(sign: char, written: &str) -> (bool, &str) {
    written.strip_prefix(sign).map_or((false, written), |rest| (true, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sensitive_in_broker(json: &str, dialect: Dialect) -> Vec<String> {
        let shape = Table::of("aws").unwrap().shape("aws_mq_broker").unwrap();
        shape.sensitive_paths(&Value::from_json(json).unwrap(), dialect).iter().map(AttrPath::to_string).collect()
    }

    #[test]
    fn a_secret_marks_its_place_and_in_terraform_the_whole_of_a_set() {
        let broker = r#"{"ldap_server_metadata": [{"service_account_password": "a", "role_name": "b"}],
                         "user": [{"password": "c", "username": "d"}], "broker_name": "e"}"#;
        let in_list = "ldap_server_metadata[0].service_account_password";
        assert_eq!(sensitive_in_broker(broker, Dialect::Terraform), [in_list, "user"]);
        assert_eq!(sensitive_in_broker(broker, Dialect::OpenTofu), [in_list, "user[0].password"]);
        assert!(sensitive_in_broker(r#"{"user": []}"#, Dialect::Terraform).is_empty());
    }

    #[test]
    fn every_table_is_compiled_in_and_whole() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/policies/schemas")).unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        for provider in names.filter_map(|name| Some(name.strip_suffix(".txt")?.to_owned())) {
            let table = Table::of(&provider).unwrap_or_else(|| panic!("add {provider} to TABLES"));
            assert_eq!(table.line("format").unwrap().after_first_word, "1", "{provider}");
            for reference in table.text.split_whitespace().filter_map(|word| Some(&word[word.find('@')?..])) {
                assert!(table.line(reference).is_some(), "{provider} lacks {reference}");
            }
        }
    }
}
