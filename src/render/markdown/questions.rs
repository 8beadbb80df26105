//! Up to five questions for the author: one for each rule with an open finding, worst first.

use super::Inline::Line;
use super::destroys::outside_cause;
use super::layout::{Layout, Risk};
use crate::policy::RuleId;
use crate::render::groups::{is_about_address, renamed_objects};
use crate::render::subject::{Found, Subject};
use crate::rules::rule;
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

fn question<'a>(subject: &Subject<'a>, found: Found<'a>) -> String {
    let Found { origin, finding, .. } = found;
    let object = finding.address.as_ref().map_or_else(|| "the plan".to_owned(), |address| Line.code(address));
    let object = object + &origin.suffix(Line);
    let Some(id) = RuleId::from_name(&finding.rule) else {
        return format!("Why does {object} need an exception to the rule {}?", Line.code(&finding.rule));
    };
    if id == RuleId::StatefulReplace
        && let Some(changed) = subject.change_of(found)
        && let Some(cause) = outside_cause(changed.change).or(changed.change.forced_by.first())
    {
        let cause = Line.code(cause);
        return format!("Is the change to {cause} worth losing what {object} holds, and who has tested a restore?");
    }
    rule(id).question.replace("{}", &object)
}
