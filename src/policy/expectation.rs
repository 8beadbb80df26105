//! The file beside a plan that says what `policy test` should find in it.

use serde::Deserialize;

use super::document::{Document, child_pointer};
use super::error::{Mistake, PolicyError};
use super::{Level, Policy, suggestion};
use crate::address::Pattern;

const KEYS: [&str; 6] = ["version", "name", "args", "verdict", "findings", "may"];
const VERDICTS: [&str; 3] = ["pass", "review", "block"];

#[derive(Default)]
pub struct Expectation {
    /// The plan's name, as a waiver's `plans` sees it.
    pub name: Option<String>,
    pub targets: Vec<Pattern>,
    pub verdict: Option<String>,
    /// `None` when only the verdict is checked.
    pub findings: Option<Vec<ExpectedFinding>>,
    /// Neither required nor unexpected.
    pub may: Vec<ExpectedFinding>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedFinding {
    pub rule: String,
    /// `None` for a finding about the whole plan.
    pub address: Option<String>,
    /// Any level when `None`.
    pub level: Option<Level>,
    #[serde(default)]
    pub waived: bool,
}

impl Expectation {
    /// Other keys are notes and are ignored, unless they look like one of ours misspelt.
    ///
    /// # Errors
    /// Every mistake in the file.
    pub fn parse(file: &str, text: &str, policy: &Policy) -> Result<Self, PolicyError> {
        let failed = |mistakes| PolicyError::about("this test", mistakes);
        let document = Document::parse(file.to_owned(), text).map_err(failed)?;
        let mut reader = Reader { document: &document, policy, mistakes: Vec::new() };
        if let Some(version) = document.tree.get("version").filter(|version| **version != 1) {
            let message = format!("`version` is {version}, and this plangate reads version 1; upgrade plangate");
            return Err(failed(vec![document.mistake("/version", message)]));
        }
        reader.check_keys();
        let expectation = Self {
            name: reader.read("/name"),
            targets: reader.targets(),
            verdict: reader.verdict(),
            findings: reader.findings("/findings"),
            may: reader.findings("/may").unwrap_or_default(),
        };
        if reader.mistakes.is_empty() && expectation.verdict.is_none() && expectation.findings.is_none() {
            reader.note("", "it expects nothing; give `findings`, `verdict` or both");
        }
        if reader.mistakes.is_empty() { Ok(expectation) } else { Err(failed(reader.mistakes)) }
    }
}

struct Reader<'r> {
    document: &'r Document,
    policy: &'r Policy,
    mistakes: Vec<Mistake>,
}

impl Reader<'_> {
    fn note(&mut self, pointer: &str, message: impl Into<String>) {
        self.mistakes.push(self.document.mistake(pointer, message));
    }

    fn read<T: serde::de::DeserializeOwned>(&mut self, pointer: &str) -> Option<T> {
        T::deserialize(self.document.tree.pointer(pointer)?).map_err(|error| self.note(pointer, error.to_string())).ok()
    }

    fn check_keys(&mut self) {
        for key in self.document.tree.as_object().into_iter().flat_map(|keys| keys.keys()) {
            let is_slip =
                |known: &&str| key != known && strsim::osa_distance(&key.to_lowercase(), known) <= known.len() / 3;
            if let Some(meant) = KEYS.into_iter().find(is_slip) {
                self.note(&child_pointer("", key), format!("unknown key `{key}`; did you mean `{meant}`?"));
            }
        }
    }

    fn verdict(&mut self) -> Option<String> {
        let verdict: String = self.read("/verdict")?;
        if !VERDICTS.contains(&verdict.as_str()) {
            self.note("/verdict", format!("`{verdict}` is not a verdict; {}", suggestion(&verdict, VERDICTS)));
        }
        Some(verdict)
    }

    fn findings(&mut self, pointer: &str) -> Option<Vec<ExpectedFinding>> {
        let count = self.read::<Vec<serde::de::IgnoredAny>>(pointer)?.len();
        let finding = |position| {
            let pointer = format!("{pointer}/{position}");
            let finding: ExpectedFinding = self.read(&pointer)?;
            if !self.policy.rule_ids().any(|id| id == finding.rule) {
                let hint = suggestion(&finding.rule, self.policy.rule_ids());
                self.note(&pointer, format!("the policy has no rule `{}`; {hint}", finding.rule));
            }
            Some(finding)
        };
        Some((0..count).filter_map(finding).collect())
    }

    fn targets(&mut self) -> Vec<Pattern> {
        let arguments: Vec<String> = self.read("/args").unwrap_or_default();
        let (mut rest, mut targets) = (arguments.iter().map(String::as_str), Vec::new());
        while let Some(flag) = rest.next() {
            let pattern = if flag == "--target" { rest.next() } else { flag.strip_prefix("--target=") };
            match pattern.map(str::parse::<Pattern>) {
                Some(Ok(pattern)) => targets.push(pattern),
                Some(Err(error)) => self.note("/args", format!("a target is not valid: {error}")),
                None => {
                    self.note("/args", "`args` takes only \"--target\", PATTERN");
                    break;
                }
            }
        }
        targets
    }
}
