//! Up to five questions for the author: one for each rule with an open finding, worst first.

use super::Inline::Line;
use super::destroys::outside_cause;
use super::layout::{Layout, Risk};
use crate::policy::RuleId;
use crate::render::groups::{is_about_address, renamed_objects};
use crate::render::subject::{Found, Subject};
use crate::value::counted;

const MAX_QUESTIONS: usize = 5;

pub fn for_the_author<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    // Where the address is all that changed, asking about the data as well would miss the point.
    let renamed = renamed_objects(subject);
    let is_renamed = |found: &Found<'a>| {
        found.finding.address.as_ref().is_some_and(|address| renamed.contains(&(found.origin.position, address)))
    };
    let object = |found: &Found<'a>| (found.origin.position, found.finding.address.as_ref());
    let mut topics: Vec<(Found<'a>, usize)> = Vec::new();
    for found in subject.objections().filter(|found| is_about_address(found.finding) || !is_renamed(found)) {
        let has_room = topics.len() < MAX_QUESTIONS;
        match topics.iter_mut().find(|(first, _)| first.finding.rule == found.finding.rule) {
            Some((first, others)) => *others += usize::from(object(first) != object(&found)),
            None if has_room => topics.push((found, 0)),
            None => {}
        }
    }
    let section = layout.page.section("### Questions for the author\n\n", "");
    for (number, (found, others)) in (1..).zip(topics) {
        let likewise = if others > 0 { format!(" Likewise for {}.", counted(others, "other")) } else { String::new() };
        let row = format!("{number}. {}{likewise}\n", question(subject, found));
        layout.offer_guide(section, Risk::Note, move || row.clone());
    }
}

fn rule(found: &Found<'_>) -> Option<RuleId> {
    RuleId::from_name(&found.finding.rule)
}

fn question<'a>(subject: &Subject<'a>, found: Found<'a>) -> String {
    let Found { origin, finding, .. } = found;
    let it = finding.address.as_ref().map_or_else(|| "the plan".to_owned(), |address| Line.code(address));
    let it = it + &origin.suffix(Line);
    let changed = subject.change_of(found);
    let cause = changed.and_then(|changed| outside_cause(changed.change).or(changed.change.forced_by.first()));
    let Some(rule) = rule(&found) else {
        return format!("Why does {it} need an exception to the rule {}?", Line.code(&finding.rule));
    };
    match rule {
        RuleId::StatefulReplace => match cause {
            Some(cause) => format!(
                "Is the change to {} worth losing what {it} holds, and who has tested a restore?",
                Line.code(cause)
            ),
            None => format!("Why must {it} be replaced, and who has tested a restore of what it holds?"),
        },
        RuleId::StatefulDelete => format!("Does anything still need what {it} holds, and where is the last backup?"),
        RuleId::ProtectedDestroy => format!("Who has agreed to give up {it}, which the policy protects?"),
        RuleId::MassDestroy => format!("Was {it} made with the right backend, workspace and variables?"),
        RuleId::PlanErrored => format!("What stopped {it} part-way, and what else does it change once that is fixed?"),
        RuleId::UnknownAction => format!("Which engine and version planned {it}, and what does its action do?"),
        RuleId::PublicAccess => format!("Is everything in {it} meant for anyone on the internet?"),
        RuleId::PublicIngress => format!("Who needs to get in through {it}, and would a narrower range do?"),
        RuleId::RenameDestroys => format!("Is {it} only being renamed? If so, can a `moved` block keep it?"),
        RuleId::IndexShift => format!("Is {it} meant to change, or did its place in the list just shift?"),
        RuleId::DisruptiveDestroy => format!("What still depends on {it}, and how long may that be down?"),
        RuleId::UnclassifiedDestroy => format!("What does {it} hold, and what depends on it?"),
        RuleId::ImportReplaced => format!("Is {it} meant to be destroyed right after it is imported?"),
        RuleId::DisruptiveUpdate => format!("Who will notice the change to {it}, and when may it be applied?"),
        RuleId::IrreversibleChange => {
            format!("Has the change to {it} been tried on a copy, since there is no way back?")
        }
        RuleId::DataLossInPlace => format!("Can the data that {it} will drop be spared, or has it been copied?"),
        RuleId::OverwritesExisting => format!("Have you checked what others have set that {it} will overwrite?"),
        RuleId::IamWildcard => format!("Which actions and resources does {it} really need?"),
        RuleId::PrivilegeGranted => format!("Who gains rights through {it}, and would narrower ones do?"),
        RuleId::ProtectionWeakened => format!("Why does {it} need less protection, and will it be put back?"),
        RuleId::UnknownSecurityAttribute => format!("What will {it} allow once its values are known?"),
        RuleId::DriftReverted => format!("Who changed {it} by hand, and is it safe to undo that?"),
        RuleId::OutOfScope => format!("Did you expect this pull request to change {it}?"),
        RuleId::Forget => format!("Who will manage {it} once it has left the state?"),
        RuleId::RootRemoved => "Has all that the removed root managed been destroyed or handed over?".to_owned(),
        RuleId::PartialPlan => format!("What does {it} leave out, and when will that be applied?"),
        RuleId::MockOutputs => format!("Will {it} be planned and reviewed again once its dependency is applied?"),
        RuleId::FailedCheck => format!("Is it safe to apply {it} while a check fails?"),
        RuleId::RequiredTags => format!("Who owns {it}, and can it be given the required tags?"),
        RuleId::SideEffect => format!("What do the commands that {it} runs do, and can they safely run twice?"),
        RuleId::UnusedTarget => format!("Why does {it} not change all that the pull request says it will?"),
        RuleId::PolicyChanged => "Why does the policy need this edit, and who owns the gate and agrees?".to_owned(),
        RuleId::UnusedProtect => "What was the `protect` pattern meant to cover?".to_owned(),
        RuleId::StaleWaiver => "Can the waiver that no longer applies be removed?".to_owned(),
    }
}
