//! The decision: from findings, the policy and the forge's facts to what is approved, and by whom.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::commands::{Command, Flaw, commands};
use super::file::{Approval, Approvals};
use super::roster::{Exclusion, Roster, any_of};
use super::{Facts, Integrity, Review, ReviewState};
use crate::policy::{Approvers, Level, Policy, Who};
use crate::review::approvers::Responsibility;
use crate::review::codes;
use crate::review::report::{Finding, IgnoredCommand, Report};
use crate::value::{Redactor, Text, code};

/// Why a command did not count.
#[derive(Debug, Clone, Copy, thiserror::Error)]
enum Rejection {
    #[error(transparent)]
    Flawed(#[from] Flaw),
    #[error("The comment was edited, and anyone with write access can edit another's. Post a new one.")]
    Edited,
    #[error("It cannot be told whether its text was edited, as in a review. Post it as a new comment.")]
    MayBeEdited,
    #[error("Nothing in this review has that code: the plan has changed since, or the code is another review's.")]
    UnknownCode,
    #[error("A plan that failed or has an unknown action can never be approved.")]
    Absolute,
    #[error("The policy names no approvers for that rule, plan and address.")]
    NoApprovers,
    #[error(transparent)]
    Excluded(#[from] Exclusion),
}

/// A finding that no waiver covers, with the votes for it.
struct Ballot<'a> {
    report: &'a Report,
    plan: &'a Text,
    finding: &'a Finding,
    code: &'a Text,
    entries: Vec<&'a Approvers>,
    /// At most one a person, oldest first.
    votes: Vec<Vote<'a>>,
}

struct Vote<'a> {
    by: &'a str,
    reason: String,
}

/// The teams whose members [`decide`] needs for these reports.
pub fn teams_needed<'a>(reports: &'a [Report], policy: &'a Policy) -> BTreeSet<&'a str> {
    let entries = ballots(reports, policy).into_iter().flat_map(|ballot| ballot.entries);
    let team = |who: &'a Who| if let Who::Team(team) = who { Some(team.as_str()) } else { None };
    entries.flat_map(|entry| &entry.who).filter_map(team).collect()
}

/// What the reports already hold as approved is decided anew.
pub fn decide(reports: &[Report], policy: &Policy, facts: &Facts) -> Approvals {
    let ballots = ballots(reports, policy);
    let mut tally = Tally { by_code: by_code(&ballots), ballots, roster: Roster::new(facts) };
    let mut approvals = Approvals::new(Some(&facts.head));

    let comments = facts.comments.iter().map(|comment| (&comment.by, &comment.body, comment.integrity));
    let review_texts = facts.reviews.iter().map(|review| (&review.by, &review.body, Integrity::Unknown));
    let mut listed = HashSet::new();
    for (by, body, integrity) in comments.chain(review_texts) {
        for command in commands(body) {
            let Err(rejection) = tally.obey(by, &command, integrity) else { continue };
            let code = command.code.map(Redactor::without_plan);
            let ignored =
                IgnoredCommand { by: Redactor::without_plan(by), code, why: Redactor::without_plan(rejection) };
            if listed.insert(ignored.clone()) {
                approvals.ignored_commands.push(ignored);
            }
        }
    }
    for review in standing_reviews(facts) {
        tally.count_review(review);
    }

    for ballot in &tally.ballots {
        ballot.record(&tally.roster, &mut approvals);
    }
    for (team, members) in &facts.teams {
        if let Err(why) = members {
            let team = code(Who::Team(team.clone()));
            let problem = format!("The members of {team} could not be listed: {why}.");
            approvals.problems.push(Redactor::without_plan(problem));
        }
    }
    approvals
}

fn ballots<'a>(reports: &'a [Report], policy: &'a Policy) -> Vec<Ballot<'a>> {
    let mut ballots = Vec::new();
    for report in reports {
        for plan in &report.plans {
            let responsibility = Responsibility::new(policy, plan);
            for finding in plan.findings.iter().filter(|finding| !finding.waived) {
                let Some(code) = &finding.code else { continue };
                let entries = responsibility.entries_for(finding);
                ballots.push(Ballot { report, plan: &plan.name, finding, code, entries, votes: Vec::new() });
            }
        }
    }
    ballots
}

/// The ballots that each code stands for: a finding's own, each report's, and that of all the reports merged.
fn by_code(ballots: &[Ballot<'_>]) -> HashMap<String, Vec<usize>> {
    let mut by_code: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, ballot) in ballots.iter().enumerate() {
        by_code.entry(ballot.code.to_string()).or_default().push(position);
    }
    let mut objections: Vec<usize> = (0..ballots.len()).collect();
    objections.retain(|&position| ballots[position].finding.level >= Level::Review);
    let of_each_report = objections.chunk_by(|&one, &next| std::ptr::eq(ballots[one].report, ballots[next].report));
    for group in of_each_report.chain([objections.as_slice()]) {
        let codes: BTreeSet<&Text> = group.iter().map(|&position| ballots[position].code).collect();
        if let Some(code) = codes::of_all(codes) {
            by_code.insert(code.to_string(), group.to_vec());
        }
    }
    by_code
}

/// Each person's last word, where that approves the head.
fn standing_reviews(facts: &Facts) -> impl Iterator<Item = &Review> {
    let decisive = facts.reviews.iter().filter(|review| review.state != ReviewState::Comments);
    let latest: BTreeMap<_, _> = decisive.map(|review| (review.by.to_ascii_lowercase(), review)).collect();
    latest.into_values().filter(|review| review.state == ReviewState::Approves && review.commit == facts.head)
}

struct Tally<'a> {
    ballots: Vec<Ballot<'a>>,
    by_code: HashMap<String, Vec<usize>>,
    roster: Roster<'a>,
}

impl<'a> Tally<'a> {
    /// A command for several findings counts for those that its author answers for.
    fn obey(&mut self, by: &'a str, command: &Command, integrity: Integrity) -> Result<(), Rejection> {
        let reason = command.reason.as_ref().map_err(|flaw| *flaw)?;
        match integrity {
            Integrity::AsWritten => {}
            Integrity::Edited => return Err(Rejection::Edited),
            Integrity::Unknown => return Err(Rejection::MayBeEdited),
        }
        let named = command.code.as_ref().and_then(|code| self.by_code.get(code)).ok_or(Rejection::UnknownCode)?;
        if named.iter().all(|&position| self.ballots[position].finding.is_absolute()) {
            return Err(Rejection::Absolute);
        }
        if named.iter().all(|&position| self.ballots[position].entries.is_empty()) {
            return Err(Rejection::NoApprovers);
        }
        let mut answers = Vec::new();
        for &position in named {
            answers.push(self.ballots[position].vote(&self.roster, by, reason));
        }
        Ok(any_of(answers.into_iter())?)
    }

    /// A review names no code, so it covers only a report of the very commit that it was given on.
    fn count_review(&mut self, review: &'a Review) {
        let reason = format!("an approving review of commit {:.12}", review.commit);
        for ballot in &mut self.ballots {
            if ballot.finding.level == Level::Review && ballot.report.commit.as_deref() == Some(&review.commit) {
                // Anyone may review, so one that does not count is not worth a line.
                let _ = ballot.vote(&self.roster, &review.by, &reason);
            }
        }
    }
}

impl<'a> Ballot<'a> {
    fn vote(&mut self, roster: &Roster<'_>, by: &'a str, reason: &str) -> Result<(), Exclusion> {
        any_of(self.entries.iter().map(|entry| roster.admits(entry, by)))?;
        if !self.votes.iter().any(|vote| vote.by.eq_ignore_ascii_case(by)) {
            self.votes.push(Vote { by, reason: reason.to_owned() });
        }
        Ok(())
    }

    /// The people of two entries do not add up: one entry must have its own count.
    fn record(&self, roster: &Roster<'_>, approvals: &mut Approvals) {
        for entry in &self.entries {
            let votes: Vec<_> = self.votes.iter().filter(|vote| roster.admits(entry, vote.by).is_ok()).collect();
            if votes.len() >= entry.count.get() {
                approvals.approved.push(self.approval(&votes));
                return;
            }
        }
        if !self.votes.is_empty() {
            let votes: Vec<_> = self.votes.iter().collect();
            approvals.partly_approved.push(self.approval(&votes));
        }
    }

    fn approval(&self, votes: &[&Vote<'_>]) -> Approval {
        let mut reasons: Vec<&str> = votes.iter().map(|vote| vote.reason.as_str()).collect();
        reasons.dedup();
        Approval {
            code: self.code.clone(),
            level: self.finding.level,
            plan: self.plan.clone(),
            rule: self.finding.rule.clone(),
            address: self.finding.address.clone(),
            by: votes.iter().map(|vote| Redactor::without_plan(vote.by)).collect(),
            reason: Redactor::without_plan(reasons.join("; ")),
        }
    }
}
