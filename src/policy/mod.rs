//! The policy: the file as written, its validated form, and the catalogue of resource types.

mod approvers;
mod attributes;
pub mod catalogue;
mod classes;
pub mod compare;
pub mod condition;
pub mod custom;
mod document;
mod error;
pub mod expectation;
mod file;
mod level;
mod load;
pub mod rego;
mod rule_id;
mod spelling;
mod validate;
mod waiver;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use approvers::{Approvers, Who};
pub use attributes::{TypeAttributes, attribute_pattern};
pub use error::{PolicyError, suggestion};
pub use level::Level;
pub use load::{is_preset_name, load, load_both};
pub use rule_id::{RuleId, is_later_rule};
pub use spelling::type_as_written;
pub use validate::schema;
pub use waiver::{Waiver, Waivers};

use crate::address::PatternSet;
use crate::os::files::MIB;
use crate::plan::Change;
use crate::value::AttrPath;
use catalogue::Class;
use classes::Correction;
use custom::CustomRule;
use rego::{Disk, Files, Rego, RegoEntry};

/// The name under which a policy is found without `--policy`.
pub const FILE_NAME: &str = "plangate.toml";
/// What `policy init` writes.
pub const STARTER: &str = include_str!("../../policies/starter.toml");
pub const LARGEST_FILE: u64 = 16 * MIB;

/// A validated policy: the built-in default with any files laid over it.
#[derive(Debug, Clone)]
pub struct Policy {
    levels: BTreeMap<RuleId, Level>,
    /// The last one that applies to a type wins.
    corrections: Vec<Correction>,
    drift_ignore: Vec<TypeAttributes>,
    pub(crate) protect: PatternSet,
    pub(crate) required_tags: Vec<String>,
    pub(crate) custom: Vec<CustomRule>,
    pub(crate) rego_entries: Vec<RegoEntry>,
    pub(crate) rego: Option<Rego>,
    pub(crate) waivers: Waivers,
    pub(crate) approvers: Vec<Approvers>,
    pub(crate) volatile: Vec<TypeAttributes>,
    /// The presets and files that it was merged from, in order.
    pub(crate) files: Vec<String>,
    /// What each of those says.
    written: Vec<serde_json::Value>,
    /// The rules that block by default, and not here.
    pub(crate) lowered_blocks: Vec<RuleId>,
    /// SHA-256 over what those say, whatever their comments and layout, and over the Rego.
    pub(crate) digest: String,
}

impl Policy {
    /// Lays these TOML or JSON files, in order, over the default policy. With none, it is the default policy.
    ///
    /// # Errors
    /// Lists every mistake in the files and in what they extend.
    pub fn load<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Result<Self, PolicyError> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        load(&paths, &|path| Disk.read(path))?.with_rego(&Disk)
    }

    /// Lays one policy, given as TOML or JSON text, over the default policy. It reads no file.
    ///
    /// # Errors
    /// Lists every mistake in the text. Naming Rego, or extending anything but a preset, is one.
    pub fn from_text(text: &str) -> Result<Self, PolicyError> {
        let read = |path: &Path| match path == Path::new(FILE_NAME) {
            true => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            false => Err(std::io::Error::other("a policy given as text can extend only the presets")),
        };
        let policy = load(&[FILE_NAME.into()], &read)?;
        if policy.rego_entries.is_empty() {
            return Ok(policy);
        }
        let mistake =
            error::Mistake::new(FILE_NAME, None, "a policy given as text cannot name Rego files; load it from a file");
        Err(PolicyError::about("the policy", vec![mistake]))
    }

    fn empty() -> Self {
        Self {
            levels: BTreeMap::new(),
            corrections: Vec::new(),
            drift_ignore: Vec::new(),
            protect: PatternSet::default(),
            required_tags: Vec::new(),
            custom: Vec::new(),
            rego_entries: Vec::new(),
            rego: None,
            waivers: Waivers::default(),
            approvers: Vec::new(),
            volatile: Vec::new(),
            files: Vec::new(),
            written: Vec::new(),
            lowered_blocks: Vec::new(),
            digest: String::new(),
        }
    }

    /// The ids of the built-in rules, then those of the custom ones and of the Rego packages.
    pub(crate) fn rule_ids(&self) -> impl Iterator<Item = &str> {
        let custom = self.custom.iter().map(|rule| rule.id.as_str());
        RuleId::ALL.iter().map(|id| id.name()).chain(custom).chain(self.rego_checks().map(|check| check.id.as_str()))
    }

    pub(crate) fn rego_checks(&self) -> impl Iterator<Item = &rego::Check> {
        self.rego.iter().flat_map(Rego::checks)
    }

    /// The built-in rule with this id, unless a custom rule has taken its place.
    pub(crate) fn built_in_rule(&self, id: &str) -> Option<RuleId> {
        RuleId::from_name(id).filter(|_| self.custom.iter().all(|rule| rule.id != id))
    }

    pub(crate) fn level(&self, rule: RuleId) -> Level {
        self.levels.get(&rule).copied().unwrap_or(Level::Block)
    }

    /// What destroying an object of its type costs: the catalogue's word, unless the policy corrects it. The policy may
    /// name a wrapper or the type that it holds.
    pub(crate) fn class_of(&self, change: &Change<'_>) -> Option<Class> {
        let listed = catalogue::class_of(change.type_name());
        classes::corrected(&self.corrections, &[change.type_name(), &change.address.type_name], listed)
    }

    /// Whether the policy says what destroying this type costs, which then holds whatever an object's values are.
    pub(crate) fn classifies(&self, change: &Change<'_>) -> bool {
        self.corrections.iter().any(|correction| correction.covers(&[change.type_name(), &change.address.type_name]))
    }

    /// Whether the catalogue says that this type holds data, and the policy overrules it.
    pub(crate) fn denies_data_in(&self, change: &Change<'_>) -> bool {
        let holds_data = |class: Option<Class>| class.is_some_and(Class::holds_data);
        holds_data(catalogue::class_of(change.type_name())) && !holds_data(self.class_of(change))
    }

    /// Whether an outside change to this attribute is no drift: it moves by itself, or the policy ignores it.
    pub(crate) fn is_noise(&self, type_name: &str, path: &AttrPath) -> bool {
        let built_in = catalogue::NOISE.about(type_name).into_iter();
        built_in.chain(&self.drift_ignore).any(|noise| noise.covers(type_name, path))
    }
}

impl Default for Policy {
    /// The built-in policy.
    #[allow(clippy::expect_used, reason = "the default preset is part of the binary, and every test loads it")]
    fn default() -> Self {
        Self::load::<&Path>([]).expect("the default preset is valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_given_as_text_extends_presets_and_reads_no_file() {
        let strict = Policy::from_text(r#"{"extends": ["strict"]}"#).unwrap();
        assert_eq!(strict.level(RuleId::Forget), Level::Block);
        let error = Policy::from_text("extends = ['policies/strict.toml']").unwrap_err();
        assert!(error.to_string().contains("only the presets"), "{error}");
    }
}
