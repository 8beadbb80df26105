//! Approvals: who may approve and the line to paste, who has approved what, and the commands that did not count.

use std::collections::{HashMap, HashSet};

use super::Inline::Line;
use super::fenced;
use super::layout::{Layout, Risk};
use crate::policy::Level;
use crate::policy::rego::RULE_PREFIX;
use crate::render::subject::{Found, Subject};
use crate::review::codes::{COMMAND, REASON_PLACEHOLDER};
use crate::review::report::{Approved, IgnoredCommand, Quorum};
use crate::value::{Text, counted, listed};

/// So many rows of each kind stand outside a fold.
const OPEN_ROWS: usize = 5;
const NAMED_FINDINGS: usize = 3;
/// Without these few rows nobody can get past the findings, so they are kept as long as the first of those.
const NEEDED_TO_GO_ON: Risk = Risk::LeadingBlock;
const NO_APPROVERS: &str = "The policy names nobody who may approve this here, so a waiver must be \
    merged first, in a pull request of its own. With `[[approvers]]` in the policy, a comment is enough.\n";

pub fn sections<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    how_to_approve(layout, subject);
    approved(layout, subject);
    not_counted(layout, subject);
}

fn how_to_approve<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let objections: Vec<_> = subject.objections().filter(|found| !found.finding.is_absolute()).collect();
    let approvable: Vec<_> = objections.iter().copied().filter(|found| !found.finding.approvers.is_empty()).collect();
    let section = layout.page.section("### If it is meant\n\n", "");
    let Some(code) = subject.report.approval_code.as_ref().filter(|_| !approvable.is_empty()) else {
        if objections.iter().any(|found| found.finding.level == Level::Block) {
            layout.offer(section, NEEDED_TO_GO_ON, || NO_APPROVERS.to_owned());
        }
        return;
    };
    layout.offer(section, NEEDED_TO_GO_ON, move || {
        let words = "An approver posts this line as a new comment, with a reason in place of the last word. It holds \
                     for as long as these findings and their changes stay the same.";
        format!("{words}\n\n{}\n", line_to_paste(code))
    });

    let groups = grouped(&objections, |found| (&found.finding.approvers, &found.finding.approved_so_far));
    for (position, ((quorums, so_far), findings)) in groups.into_iter().enumerate() {
        let risk = if position < OPEN_ROWS { NEEDED_TO_GO_ON } else { Risk::Remedy };
        layout.offer(section, risk, move || who_may_approve(quorums, so_far, &findings));
    }

    if objections.len() > 1 {
        let section = layout.page.folded("To approve one finding at a time", "", "");
        let mut codes_given = HashSet::new();
        for found in approvable {
            let Some(code) = found.finding.code.as_ref().filter(|code| codes_given.insert(*code)) else { continue };
            layout.offer(section, Risk::Change, move || format!("{}\n\n{}\n", label(found), line_to_paste(code)));
        }
    }
}

/// One Rego package may say several things about one address, so there the message tells the codes apart.
fn label(found: Found<'_>) -> String {
    if found.finding.rule.starts_with(RULE_PREFIX) {
        format!("{}: {}", name(found), Line.prose(&found.finding.message))
    } else {
        name(found)
    }
}

fn line_to_paste(code: &str) -> String {
    format!("```text\n{}```\n", fenced([format!("{COMMAND} {code} {REASON_PLACEHOLDER}")]))
}

fn who_may_approve(quorums: &[Quorum], so_far: &[Text], findings: &[Found<'_>]) -> String {
    let findings = names(findings);
    if quorums.is_empty() {
        return format!("- Nobody may approve {findings}. A waiver must be merged first.\n");
    }
    let quorums: Vec<String> = quorums.iter().map(quorum).collect();
    let so_far = if so_far.is_empty() { String::new() } else { format!(" So far: {}.", accounts(so_far)) };
    format!("- {} may approve {findings}.{so_far}\n", quorums.join(", or "))
}

fn quorum(Quorum { who, count }: &Quorum) -> String {
    match count {
        1 => who.iter().map(|name| Line.code(name)).collect::<Vec<_>>().join(" or "),
        _ => format!("{count} people of {}", accounts(who)),
    }
}

fn approved<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let approved: Vec<_> = subject.findings.iter().copied().filter(|found| found.finding.approved.is_some()).collect();
    let open = layout.page.section("### Approved\n\n", "");
    for (approval, findings) in grouped(&approved, |found| found.finding.approved.as_ref()) {
        let Some(Approved { by, reason }) = approval else { continue };
        layout.offer_guide(open, Risk::Destroy, move || {
            format!("- {} approved {}.  \n  **Reason:** {}\n", accounts(by), names(&findings), Line.prose(reason))
        });
    }
    let each = layout.page.folded(&counted(approved.len(), "approved finding"), "", "");
    for found in approved {
        layout.offer(each, Risk::Note, move || format!("- {}: {}\n", name(found), Line.prose(&found.finding.message)));
    }
}

fn not_counted<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let report = subject.report;
    let open = layout.page.section("### Not counted\n\n", "");
    for problem in &report.approval_problems {
        layout.offer(open, NEEDED_TO_GO_ON, move || format!("- ⚠️ {}\n", Line.prose(problem)));
    }
    let earlier = report.ignored_commands.len().saturating_sub(OPEN_ROWS);
    let folded = layout.page.folded(&counted(earlier, "earlier command"), "", "");
    // The newest first, as its author is the one who is waiting for an answer.
    for (position, command) in report.ignored_commands.iter().rev().enumerate() {
        if position < OPEN_ROWS {
            layout.offer(open, NEEDED_TO_GO_ON, move || ignored(command));
        } else {
            layout.offer(folded, Risk::Detail, move || ignored(command));
        }
    }
}

fn ignored(IgnoredCommand { by, code, why }: &IgnoredCommand) -> String {
    let code = code.as_ref().map(|code| format!(" for {}", Line.code(&format!("{code:.8}…")))).unwrap_or_default();
    format!("- The command by {}{code}: {}\n", Line.code(by), Line.prose(why))
}

/// The findings that share each key, in the order in which the keys first appear.
fn grouped<'a, K>(findings: &[Found<'a>], key: impl Fn(Found<'a>) -> K) -> Vec<(K, Vec<Found<'a>>)>
where
    K: Copy + Eq + std::hash::Hash,
{
    let mut positions = HashMap::new();
    let mut groups: Vec<(K, Vec<Found<'a>>)> = Vec::new();
    for &found in findings {
        let position = *positions.entry(key(found)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, members)) => members.push(found),
            None => groups.push((key(found), vec![found])),
        }
    }
    groups
}

fn name(Found { origin, finding, .. }: Found<'_>) -> String {
    let what = finding.address.as_ref().map_or_else(|| "the whole plan".to_owned(), |address| Line.code(address));
    format!("{} on {what}{}", Line.code(&finding.rule), origin.suffix(Line))
}

fn names(findings: &[Found<'_>]) -> String {
    let named = findings.iter().take(NAMED_FINDINGS).map(|found| name(*found));
    let unnamed = findings.len().saturating_sub(NAMED_FINDINGS);
    listed(named.chain((unnamed > 0).then(|| format!("{unnamed} more"))))
}

/// As code, so that nobody is notified again at every run.
fn accounts(names: &[Text]) -> String {
    listed(names.iter().map(|name| Line.code(name)))
}
