//! Whether an `[[approvers]]` entry names a person.

use std::collections::{HashMap, HashSet};

use super::Facts;
use crate::policy::{Approvers, Who};

/// Why a person does not count for an entry, from the least telling reason to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Exclusion {
    #[error("The policy does not name this account as an approver for that rule, plan and address.")]
    NotNamed,
    #[error("The members of a team that may approve could not be listed.")]
    TeamUnknown,
    #[error("This is plangate's own account, which does not count as a member of a team.")]
    OwnAccount,
    #[error("The author of the pull request may not approve it.")]
    Author,
}

pub struct Roster<'f> {
    facts: &'f Facts,
    /// In lower case, as forges do not tell names apart by case.
    members: HashMap<&'f str, HashSet<String>>,
}

impl<'f> Roster<'f> {
    pub fn new(facts: &'f Facts) -> Self {
        let mut members = HashMap::new();
        for (team, listed) in &facts.teams {
            if let Ok(accounts) = listed {
                members.insert(team.as_str(), accounts.iter().map(|account| account.to_ascii_lowercase()).collect());
            }
        }
        Self { facts, members }
    }

    pub fn admits(&self, entry: &Approvers, account: &str) -> Result<(), Exclusion> {
        any_of(entry.who.iter().map(|who| self.names(who, account)))?;
        let is_author = account.eq_ignore_ascii_case(&self.facts.author);
        if is_author && !entry.allow_author { Err(Exclusion::Author) } else { Ok(()) }
    }

    fn names(&self, who: &Who, account: &str) -> Result<(), Exclusion> {
        let team = match who {
            Who::Account(name) if name.eq_ignore_ascii_case(account) => return Ok(()),
            Who::Account(_) => return Err(Exclusion::NotNamed),
            Who::Team(team) => team,
        };
        let members = self.members.get(team.as_str()).ok_or(Exclusion::TeamUnknown)?;
        if !members.contains(&account.to_ascii_lowercase()) {
            return Err(Exclusion::NotNamed);
        }
        // It may have joined only to list the members, and a pull request's code may get hold of its token.
        let is_own = self.facts.own_account.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(account));
        if is_own { Err(Exclusion::OwnAccount) } else { Ok(()) }
    }
}

/// Admits whom any of the answers admits, or else gives the most telling reason.
pub fn any_of(answers: impl Iterator<Item = Result<(), Exclusion>>) -> Result<(), Exclusion> {
    let mut most_telling = Exclusion::NotNamed;
    for answer in answers {
        match answer {
            Ok(()) => return Ok(()),
            Err(exclusion) => most_telling = most_telling.max(exclusion),
        }
    }
    Err(most_telling)
}
