//! Finds every mistake in a policy: against the schema first, then across its files.

use std::collections::HashSet;
use std::sync::LazyLock;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value as Json;

use super::attributes::AttributePattern;
use super::condition::Condition;
use super::document::{Document, child_pointer};
use super::error::{Mistake, suggestion};
use super::file::{
    AttributeText, ConditionText, DateText, FingerprintText, GlobText, PatternText, PolicyFile, ProtectedText,
    ReasonText, RuleIdText, SentenceText, TypeText, WhoText,
};
use super::load::is_preset;
use super::rego::RULE_PREFIX;
use super::rule_id::is_later_rule;
use super::{RuleId, Who, approvers, spelling};
use crate::address::NameGlob;

/// The JSON Schema of the policy file.
pub fn schema() -> Json {
    let settings =
        schemars::generate::SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<PolicyFile>().to_value();
    simplify(&mut schema);
    schema
}

/// Writes a choice between documented constants as a plain `enum`, and drops defaults, which are all "nothing".
fn simplify(schema: &mut Json) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(simplify),
        Json::Object(keywords) => {
            keywords.remove("default");
            let choices = keywords.get("oneOf").and_then(Json::as_array);
            if let Some(names) = choices.and_then(|all| all.iter().map(|one| one.get("const").cloned()).collect()) {
                keywords.remove("oneOf");
                keywords.insert("enum".into(), Json::Array(names));
            }
            keywords.values_mut().for_each(simplify);
        }
        _ => {}
    }
}

type Syntax = fn(&str) -> Result<(), String>;

/// The syntax behind each `format` in the schema.
const FORMATS: [(&str, Syntax); 12] = [
    (PatternText::FORMAT, spelling::check_pattern),
    (ProtectedText::FORMAT, spelling::check_protected),
    (TypeText::FORMAT, spelling::check_type),
    (GlobText::FORMAT, parses::<NameGlob>),
    (WhoText::FORMAT, parses::<Who>),
    (AttributeText::FORMAT, parses::<AttributePattern>),
    // Left to `conditions`, because one condition can hold several mistakes.
    (ConditionText::FORMAT, |_| Ok(())),
    (RuleIdText::FORMAT, |text| {
        let is_name = text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
        require(is_name, "an id is a name such as no-huge-instances: letters, digits, `-`, `_` and `.`")
    }),
    (SentenceText::FORMAT, |text| require(!text.trim().is_empty(), "it must not be empty")),
    (DateText::FORMAT, |text| require(text.parse::<jiff::civil::Date>().is_ok(), "a date is written 2027-01-31")),
    (ReasonText::FORMAT, |text| require(!text.trim().is_empty(), "say why this finding is acceptable")),
    (FingerprintText::FORMAT, |text| {
        let is_hex = text.len() == 16 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        require(is_hex, "a fingerprint is the 16 hex digits that the report shows")
    }),
];

fn parses<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<(), String> {
    text.parse::<T>().map(drop).map_err(|error| error.to_string())
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

struct Schema {
    json: Json,
    validator: Result<Validator, String>,
}

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let json = schema();
    let mut options = jsonschema::options().should_validate_formats(true);
    for (name, check) in FORMATS {
        options = options.with_format(name, move |text: &str| check(text).is_ok());
    }
    let validator = options.build(&json).map_err(|error| error.to_string());
    Schema { json, validator }
});

pub(super) fn against_schema(document: &Document) -> Vec<Mistake> {
    match &SCHEMA.validator {
        Ok(validator) => validator.iter_errors(&document.tree).flat_map(|error| explain(document, &error)).collect(),
        Err(error) => vec![document.mistake("", format!("the built-in schema is broken: {error}"))],
    }
}

pub(super) fn conditions(document: &Document) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for (pointer, rule) in document.members("/custom") {
        let found = rule["when"].as_str().and_then(|text| Condition::parse(text).err()).unwrap_or_default();
        let mistake = |why| document.mistake(&format!("{pointer}/when"), format!("`when` is not valid: {why}"));
        mistakes.extend(found.iter().map(mistake));
    }
    mistakes
}

fn explain(document: &Document, error: &ValidationError<'_>) -> Vec<Mistake> {
    let pointer = error.instance_path().as_str();
    let key = pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap_or_default();
    let (value, text) = (error.instance(), error.instance().as_str().unwrap_or_default());
    let message = match error.kind() {
        Kind::AdditionalProperties { unexpected } => {
            let beside = error.schema_path().as_str().replace("/additionalProperties", "/properties");
            let valid = SCHEMA.json.pointer(&beside).and_then(Json::as_object);
            let unknown = |name: &String| {
                let hint = suggestion(name, valid.into_iter().flat_map(|valid| valid.keys().map(String::as_str)));
                let what = if pointer == "/rules" { "rule" } else { "key" };
                let message = match SCHEMA.json["properties"].get(name) {
                    Some(_) => format!("`{name}` belongs at the top of the file, before any [section]"),
                    None if what == "rule" && name.starts_with(RULE_PREFIX) => {
                        format!("`{name}` takes its levels from the Rego, where `deny` blocks and `warn` is a review")
                    }
                    None => format!("unknown {what} `{name}`; {hint}"),
                };
                document.mistake(&child_pointer(pointer, name), message)
            };
            return unexpected.iter().map(unknown).collect();
        }
        Kind::Enum { options } => {
            let valid = options.as_array().into_iter().flatten().filter_map(Json::as_str);
            format!("{value} is not valid for `{key}`; {}", suggestion(text, valid))
        }
        Kind::Constant { .. } if key == "version" && !value.is_number() => {
            "`version` is a number, without quotes".into()
        }
        Kind::Constant { .. } if key == "version" => {
            format!("`version` is {value}, and this plangate reads version 1; write `version = 1` or upgrade plangate")
        }
        Kind::Constant { .. } => "this rule always blocks: a plan that was not understood never passes".into(),
        Kind::Format { format } => {
            let why = FORMATS.iter().find(|(name, _)| name == format).and_then(|(_, check)| check(text).err());
            format!("`{key}` is not valid: {}", why.unwrap_or_default())
        }
        Kind::Required { property } => {
            format!("`{}` is missing from this `{key}` entry", property.as_str().unwrap_or("?"))
        }
        Kind::Type { .. } => {
            let wanted = match SCHEMA.json.pointer(error.schema_path().as_str()).and_then(Json::as_str) {
                Some("array") => "a list: write [...] around it, or [[double brackets]] for a section",
                Some("object") => "a table",
                Some("string") => "a string in quotes",
                _ => "another kind of value",
            };
            format!("{} must be {wanted}", if key.is_empty() { "the policy".into() } else { format!("`{key}`") })
        }
        Kind::MinItems { .. } | Kind::MinLength { .. } => format!("`{key}` must not be empty"),
        _ => format!("`{key}`: {}", error.masked()),
    };
    vec![document.mistake(pointer, message)]
}

/// The mistakes that no schema can see, because they depend on other entries.
pub(super) fn across_files(documents: &[&Document]) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    let mut rules: Vec<&str> = RuleId::ALL.iter().map(|id| id.name()).collect();
    let mut custom = HashSet::new();
    for document in documents {
        for (pointer, id) in document.members("/custom").filter_map(|(at, rule)| Some((at, rule["id"].as_str()?))) {
            let is_reserved = RuleId::from_name(id).is_some() && !is_later_rule(id);
            if is_reserved || !custom.insert(id) {
                mistakes.push(document.mistake(&format!("{pointer}/id"), format!("there is already a rule `{id}`")));
            }
            rules.push(id);
        }
    }
    for document in documents {
        mistakes.extend(levels_of_displaced_rules(document, &custom));
        mistakes.extend(approvers::mistakes(document, &rules));
        for (pointer, waiver) in document.members("/waivers") {
            // Which packages there are is not known here. A waiver for none of them is reported as stale.
            let Some(rule) = waiver["rule"].as_str().filter(|rule| !rule.starts_with(RULE_PREFIX)) else { continue };
            let is_custom = custom.contains(rule);
            let built_in = RuleId::from_name(rule).filter(|_| !is_custom);
            let message = if built_in.is_none() && !is_custom {
                format!("unknown rule `{rule}`; {}", suggestion(rule, rules.iter().copied()))
            } else if built_in.is_some_and(RuleId::is_absolute) {
                format!("`{rule}` cannot be waived: a plan that was not understood never passes")
            } else if waiver.get("address").is_none() && !built_in.is_some_and(RuleId::can_be_plan_wide) {
                format!("a waiver of `{rule}` needs an `address`; \"*\" covers every address")
            } else {
                continue;
            };
            mistakes.push(document.mistake(&format!("{pointer}/rule"), message));
        }
    }
    mistakes.extend(tags_rule_without_tags(documents));
    mistakes
}

/// Such a level would have no effect, since the built-in rule does not run.
fn levels_of_displaced_rules(document: &Document, custom: &HashSet<&str>) -> Vec<Mistake> {
    let levels = document.tree["rules"].as_object().filter(|_| !is_preset(document));
    let ids = levels.into_iter().flat_map(|levels| levels.keys());
    let displaced = ids.filter(|id| is_later_rule(id) && custom.contains(id.as_str()));
    let mistake = |id: &String| {
        let message = format!(
            "the custom rule `{id}` takes the place of the built-in one; set `level` in its entry, or give it another id"
        );
        document.mistake(&child_pointer("/rules", id), message)
    };
    displaced.map(mistake).collect()
}

fn tags_rule_without_tags(documents: &[&Document]) -> Option<Mistake> {
    const POINTER: &str = "/rules/required-tags";
    let has_tags = documents.iter().any(|document| document.members("/rules/required-tags/tags").next().is_some());
    let (document, setting) = documents.iter().rev().find_map(|found| Some((found, found.tree.pointer(POINTER)?)))?;
    let is_on = setting.get("level").unwrap_or(setting) != "off";
    let message = r#"`required-tags` names no tags; write { level = "review", tags = ["owner"] }"#;
    (is_on && !has_tags).then(|| document.mistake(POINTER, message))
}
