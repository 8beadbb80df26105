//! Approvers: who may accept which findings in the pull request itself.

use std::collections::HashSet;
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::document::Document;
use super::error::{Mistake, suggestion};
use super::file::{GlobText, PatternText, WhoText};
use crate::address::{Address, NameGlob, Pattern};

const TEAM_PREFIX: &str = "team:";

/// People who may approve findings with a comment on the pull request.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approvers {
    /// Accounts, and teams or groups as "team:NAME".
    #[schemars(with = "Vec<WhoText>", length(min = 1))]
    pub who: Vec<Who>,
    /// Globs over rule ids. Every rule when left out.
    #[serde(default)]
    #[schemars(with = "Vec<GlobText>", length(min = 1))]
    rules: Vec<NameGlob>,
    /// Globs over plan names. Every plan when left out.
    #[serde(default)]
    #[schemars(with = "Vec<GlobText>", length(min = 1))]
    plans: Vec<NameGlob>,
    /// Address patterns. When left out, every address and the findings about a whole plan.
    #[serde(default)]
    #[schemars(with = "Vec<PatternText>", length(min = 1))]
    addresses: Vec<Pattern>,
    /// How many different people must approve. One when left out.
    #[serde(default = "one")]
    pub count: NonZeroUsize,
    /// Whether the pull request's author counts.
    #[serde(default)]
    pub allow_author: bool,
}

fn one() -> NonZeroUsize {
    NonZeroUsize::MIN
}

impl Approvers {
    pub fn covers_rule(&self, rule: &str) -> bool {
        self.rules.is_empty() || NameGlob::any_matches(&self.rules, rule)
    }

    /// `None` stands for every plan at once.
    pub fn covers_plan(&self, name: Option<&str>) -> bool {
        match name {
            _ if self.plans.is_empty() => true,
            Some(name) => NameGlob::any_matches(&self.plans, name),
            None => self.plans.iter().any(NameGlob::matches_all),
        }
    }

    /// `None` stands for a whole plan, which only an entry for every address covers.
    pub fn covers_address(&self, address: Option<&Address>) -> bool {
        match address {
            _ if self.addresses.is_empty() => true,
            Some(address) => self.addresses.iter().any(|pattern| pattern.covers(address)),
            None => self.addresses.iter().any(Pattern::covers_all),
        }
    }
}

/// An account or a team, by its name on the forge.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Who {
    Account(String),
    Team(String),
}

impl FromStr for Who {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.starts_with('@') {
            return Err(r#"leave the `@` out: write an account as "dana" and a team as "team:platform""#);
        }
        match text.strip_prefix(TEAM_PREFIX) {
            Some(team) if team.split('/').all(is_team_name) => Ok(Self::Team(team.to_owned())),
            None if is_account(text) => Ok(Self::Account(text.to_owned())),
            _ => Err(r#"write one account such as "dana", or one team such as "team:platform", as its URL spells it"#),
        }
    }
}

fn is_account(text: &str) -> bool {
    // A sign-in address, a name in a Windows domain, or an Atlassian account id.
    if let Some((person, domain)) = text.split_once('@') {
        is_name(&person.replace(['+', '\''], "")) && is_name(domain)
    } else if let Some((domain, person)) = text.split_once('\\') {
        is_name(domain) && is_name(person)
    } else if let Some((site, id)) = text.split_once(':') {
        site.parse::<u64>().is_ok() && is_name(id)
    } else {
        is_name(text.strip_suffix("[bot]").unwrap_or(text))
    }
}

/// It becomes part of a URL. Azure DevOps and Bitbucket allow spaces in it.
fn is_team_name(text: &str) -> bool {
    text.split(' ').all(is_name)
}

fn is_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    !matches!(text, "" | "." | "..") && text.chars().all(is_allowed)
}

impl TryFrom<String> for Who {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(name) => f.write_str(name),
            Self::Team(name) => write!(f, "{TEAM_PREFIX}{name}"),
        }
    }
}

/// Entries that are well formed but could never approve what they are meant to. `rules` are the policy's rule ids.
pub(super) fn mistakes(document: &Document, rules: &[&str]) -> Vec<Mistake> {
    let mut mistakes = Vec::new();
    for (pointer, entry) in document.members("/approvers") {
        for rule in strings(&entry["rules"]).filter(|rule| names_no_rule(rule, rules)) {
            let message = format!("unknown rule `{rule}`; {}", suggestion(rule, rules.iter().copied()));
            mistakes.push(document.mistake(&format!("{pointer}/rules"), message));
        }
        let names: HashSet<String> = strings(&entry["who"]).map(str::to_lowercase).collect();
        let has_team = names.iter().any(|name| name.starts_with(TEAM_PREFIX));
        let count = entry["count"].as_u64().unwrap_or(0);
        if !has_team && !names.is_empty() && count > names.len() as u64 {
            let message = format!("`count` is {count}, which is more people than `who` names; lower it or name more");
            mistakes.push(document.mistake(&format!("{pointer}/count"), message));
        }
    }
    mistakes
}

fn strings(list: &Json) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// An id with a slash belongs to a policy in another language, which this file cannot see.
fn names_no_rule(glob: &str, rules: &[&str]) -> bool {
    let is_exact = glob.parse::<NameGlob>().is_ok_and(|glob| glob.exact().is_some());
    is_exact && !glob.contains('/') && !rules.contains(&glob)
}
