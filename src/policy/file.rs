//! The policy file as it is written. The JSON Schema is generated from these types, doc comments included.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::custom::CustomRule;
use super::rego::RegoEntry;
use super::{Approvers, Level, RuleId, TypeAttributes, Waiver};
use crate::address::{NameGlob, Pattern};

/// The policy of `plangate check`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "plangate policy")]
pub struct PolicyFile {
    /// Lets an editor find this schema.
    #[serde(default, rename = "$schema")]
    _schema: String,
    /// The version of this format. Absent means 1.
    #[serde(default, rename = "version")]
    #[schemars(schema_with = "version_schema")]
    _version: serde::de::IgnoredAny,
    /// Policies to start from: "default", "strict", or a path relative to this file.
    #[serde(default, rename = "extends")]
    _extends: Vec<String>,
    /// Address patterns that may never be replaced, deleted or forgotten.
    #[serde(default)]
    #[schemars(with = "Vec<ProtectedText>")]
    pub protect: Vec<Pattern>,
    /// Corrections to the catalogue of types that hold data.
    #[serde(default)]
    pub stateful: Stateful,
    /// What destroying an object costs, for types that the catalogue lacks or judges otherwise.
    #[serde(default)]
    pub classify: Vec<Classify>,
    /// The level of each built-in rule.
    #[serde(default)]
    #[schemars(schema_with = "rules_schema")]
    pub rules: BTreeMap<RuleId, RuleSetting>,
    /// Rules of your own.
    #[serde(default)]
    pub custom: Vec<CustomRule>,
    /// Policies in Rego, as conftest runs them.
    #[serde(default)]
    pub rego: Vec<RegoEntry>,
    /// Findings that are accepted. They stay visible in the report.
    #[serde(default)]
    pub waivers: Vec<Waiver>,
    /// Who may approve findings in the pull request. With none, nothing can be approved.
    #[serde(default)]
    pub approvers: Vec<Approvers>,
    /// What counts as drift.
    #[serde(default)]
    pub drift: Drift,
    /// What `verify --replanned` lets differ.
    #[serde(default)]
    pub receipt: Receipt,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stateful {
    /// Globs over types that hold data.
    #[serde(default)]
    #[schemars(with = "Vec<TypeText>")]
    pub add: Vec<NameGlob>,
    /// Globs over types that may be destroyed freely.
    #[serde(default)]
    #[schemars(with = "Vec<TypeText>")]
    pub remove: Vec<NameGlob>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Classify {
    /// Globs over types.
    #[schemars(with = "Vec<TypeText>", length(min = 1))]
    pub types: Vec<NameGlob>,
    /// What destroying an object of these types costs.
    pub class: DeclaredClass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeclaredClass {
    /// Nothing that a new object would not bring back.
    Harmless,
    /// An outage, or an identifier that others depend on.
    Disruptive,
    /// Data.
    Stateful,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drift {
    /// Attributes whose outside changes are not drift.
    #[serde(default)]
    pub ignore: Vec<TypeAttributes>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    /// Attributes whose planned value may differ in a fresh plan, such as an image tag made from the commit.
    #[serde(default)]
    pub volatile: Vec<TypeAttributes>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum RuleSetting {
    Level(Level),
    Table {
        level: Level,
        #[serde(default)]
        tags: Vec<String>,
    },
}

fn version_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"const": 1})
}

fn rules_schema(generator: &mut SchemaGenerator) -> Schema {
    let any_level = generator.subschema_for::<Level>();
    let setting = |id: RuleId| {
        let level = if id.is_absolute() { json_schema!({"const": "block"}) } else { any_level.clone() };
        let mut table = serde_json::json!({
            "type": "object", "properties": {"level": level}, "required": ["level"], "additionalProperties": false
        });
        if id == RuleId::RequiredTags {
            table["properties"]["tags"] =
                serde_json::json!({"type": "array", "items": {"type": "string", "minLength": 1}});
        }
        json_schema!({"if": {"type": "object"}, "then": table, "else": level})
    };
    let rules: BTreeMap<_, _> = RuleId::ALL.iter().map(|&id| (id.name(), setting(id))).collect();
    json_schema!({"type": "object", "properties": rules, "additionalProperties": false})
}

/// Declares a string with a syntax of its own, which `validate` checks under the name given here.
macro_rules! formatted_text {
    ($($marker:ident = $format:literal,)*) => {$(
        pub struct $marker;

        impl $marker {
            pub const FORMAT: &str = $format;
        }

        impl JsonSchema for $marker {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                $format.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string", "format": $format})
            }
        }
    )*};
}

formatted_text! {
    PatternText = "address-pattern",
    ProtectedText = "protected-pattern",
    GlobText = "glob",
    TypeText = "type-glob",
    RuleIdText = "rule-id",
    SentenceText = "sentence",
    AttributeText = "attribute-path",
    DateText = "date",
    ReasonText = "reason",
    FingerprintText = "fingerprint",
    ConditionText = "cel",
    WhoText = "approver",
}
