//! The contents of `policies/wrappers.toml`, which is parsed only when a plan has a wrapper.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub azure: Api,
    pub kubernetes: Api,
    pub cloud_control: Api,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Api {
    pub every_type: Translation,
    types: BTreeMap<String, Translation>,
}

/// How an API's attributes, once in snake case, become those of an ordinary type.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Translation {
    /// The ordinary type.
    pub is: String,
    /// New names for keys, at any depth.
    pub names: BTreeMap<String, String>,
    /// Attributes, each with the dotted path that it is copied from. A leading `!` inverts a switch.
    pub copies: BTreeMap<String, String>,
    /// Keys of maps that hold the user's own names, which are left alone.
    pub verbatim: Vec<String>,
}

impl Table {
    #[allow(clippy::expect_used, reason = "the text is part of the binary, and every test of a wrapper parses it")]
    pub fn built_in() -> &'static Self {
        static TABLE: LazyLock<Table> = LazyLock::new(|| {
            let json = include_str!(concat!(env!("OUT_DIR"), "/wrappers.json"));
            serde_json::from_str(json).expect("the table of wrappers is valid")
        });
        &TABLE
    }
}

impl Api {
    /// Azure accepts the name of a type in any case.
    pub fn find(&self, name: &str) -> Option<&Translation> {
        self.types.iter().find(|(listed, _)| listed.eq_ignore_ascii_case(name)).map(|(_, translation)| translation)
    }
}
