//! conftest's policies: where they are, what they say, and what they find in a plan.

#[cfg_attr(not(feature = "rego"), path = "without_feature.rs")]
mod program;
mod sources;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

pub use sources::{Disk, Files, MOST_FILES, is_module};

use super::Level;
use super::error::Mistake;
use super::file::SentenceText;
use crate::os::files::MIB;
use program::Program;
use sources::Sources;

/// A finding's rule is this, and then the name of the package.
pub const RULE_PREFIX: &str = "rego/";

/// The time that Rego gets for any plan. Each MiB of the plan adds a second.
const BASE_BUDGET: Duration = Duration::from_secs(30);

/// Policies in Rego, as conftest runs them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegoEntry {
    /// A folder or a file of Rego, or of JSON and YAML data, relative to this file.
    #[schemars(with = "SentenceText")]
    pub path: PathBuf,
    /// The packages whose rules are evaluated; `*` matches any text. Every package under `path` when left out.
    #[serde(default)]
    #[schemars(with = "Vec<SentenceText>", length(min = 1))]
    pub namespaces: Vec<String>,
    /// How long all the Rego may take on one plan. When left out, 30 seconds and one more for each MiB of the plan.
    #[serde(default)]
    #[schemars(with = "NonZeroU32")]
    pub timeout_seconds: Option<NonZeroU32>,
}

/// All of a policy's Rego, compiled together.
#[derive(Debug, Clone)]
pub struct Rego {
    program: Arc<Program>,
    timeout: Option<Duration>,
    /// The digest of each file that counts, by its path.
    pub files: BTreeMap<String, String>,
    /// Over the files and the rules that are evaluated, wherever the folders lie.
    pub digest: String,
}

/// A rule whose results are findings: `deny`, `violation` or `warn`, perhaps with a suffix.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Check {
    /// The rule of its findings.
    pub id: String,
    pub name: String,
    pub level: Level,
}

/// One result of a check. It may hold any value of the plan.
pub struct Raised<'r> {
    pub check: &'r Check,
    pub message: String,
    /// What an object has besides its `msg`.
    pub details: Json,
}

/// A `test_` rule, and what became of it.
pub struct TestResult {
    pub name: String,
    /// The file and line.
    pub origin: String,
    pub passed: Result<bool, Mistake>,
}

impl Rego {
    pub(super) fn load(entries: &[RegoEntry], files: &dyn Files) -> Result<Self, Vec<Mistake>> {
        let mut sources = Sources::find(entries, files)?;
        let program = Program::compile(&mut sources)?;
        let mut digest = Sha256::new();
        let mut by_path = BTreeMap::new();
        for (file, text) in sources.counted() {
            let of_text = hex::encode(Sha256::digest(text));
            digest.update(format!("{:?} {of_text}\n", file.inside));
            by_path.insert(file.name(), of_text);
        }
        for check in program.checks() {
            digest.update(format!("{} {}\n", check.id, check.name));
        }
        let seconds = entries.iter().filter_map(|entry| entry.timeout_seconds).max();
        Ok(Self {
            program: Arc::new(program),
            timeout: seconds.map(|seconds| Duration::from_secs(seconds.get().into())),
            files: by_path,
            digest: hex::encode(digest.finalize()),
        })
    }

    /// In the order of their ids.
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.program.checks()
    }

    /// What the checks find in a JSON plan. An error holds none of the plan's values.
    pub fn evaluate(&self, plan_name: &str, json: &str) -> Result<Vec<Raised<'_>>, String> {
        let budget = self.timeout.unwrap_or(BASE_BUDGET + Duration::from_secs(json.len() as u64 / MIB));
        self.program.evaluate(plan_name, json, budget)
    }

    /// `files` has what the tests read with `parse_config_file`.
    pub fn run_tests(&self, files: &dyn Files) -> Vec<TestResult> {
        self.program.run_tests(files, self.timeout.unwrap_or(BASE_BUDGET))
    }
}
