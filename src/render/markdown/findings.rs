//! The findings with their fixes, and the blocks and waivers to paste.

use std::collections::HashMap;

use super::Place::Line;
use super::layout::{Layout, Risk};
use super::subject::{Found, Subject};
use super::verdict::level_icon;
use crate::policy::Level;
use crate::review::report::ActionKind;
use crate::value::{Text, counted};

const OPEN_FINDINGS: usize = 8;
const OPEN_BLOCKS: usize = 5;
/// Two spaces break the line in job summaries too, where a bare line break does not.
const BREAK: &str = "  \n";

/// A finding that says just what an earlier one did is counted on that one's title, and folded away.
pub fn open<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>, cascades_are_drawn: bool) {
    let gist = |found: &Found<'a>| (&found.finding.rule, found.finding.level, &found.finding.message);
    let mut alike = HashMap::new();
    for found in subject.objections() {
        *alike.entry(gist(&found)).or_insert(0) += 1;
    }
    let (mut leading, mut others) = (Vec::new(), Vec::new());
    for found in subject.objections() {
        match alike.remove(&gist(&found)) {
            Some(count) if found.is_leading && leading.len() < OPEN_FINDINGS => leading.push((found, count - 1)),
            _ => others.push((found, 0)),
        }
    }
    let open = layout.page.section("### Findings\n", "");
    let more = layout.page.folded(&counted(others.len(), "more finding"), "", "");
    for (section, findings, is_open) in [(open, leading, true), (more, others, false)] {
        for (found, alike) in findings {
            let changed = found.finding.address.as_ref().and_then(|address| subject.change_at(found.origin, address));
            let follower = changed.map(|changed| changed.change).filter(|change| change.caused_by.is_some());
            let undrawn = follower.filter(|change| !cascades_are_drawn || change.action != ActionKind::Replace);
            let chain = undrawn.and_then(|change| change.chain.as_ref());
            let risk = Risk::of(found.finding.level, is_open, Risk::Note);
            layout.offer(section, risk, move || paragraph(found, alike, chain));
        }
    }
}

fn paragraph(found: Found<'_>, alike: usize, chain: Option<&Text>) -> String {
    let finding = found.finding;
    let alike = if alike > 0 { format!(" · **and {alike} more like it**") } else { String::new() };
    let lines = [
        Some(format!("{} {}{alike}", level_icon(finding.level), title(found))),
        Some(Line.prose(&finding.message)).filter(|message| !message.is_empty()),
        chain.map(|chain| format!("**Cause:** {}", Line.prose(chain))),
        (!finding.fix.is_empty()).then(|| format!("**Fix:** {}", Line.prose(&finding.fix))),
    ];
    let snippet = match finding.snippet.as_slice() {
        [] => String::new(),
        lines => format!("\n```hcl\n{}```\n", fenced(lines)),
    };
    format!("\n{}\n{snippet}", lines.into_iter().flatten().collect::<Vec<_>>().join(BREAK))
}

fn title(Found { origin, finding, .. }: Found<'_>) -> String {
    let what = finding.address.as_ref().map_or_else(|| "The whole plan".to_owned(), |address| Line.code(address));
    let place = finding.location.as_ref().map(|at| format!(" · {}", Line.code(&format!("{}:{}", at.file, at.line))));
    format!("**{what}**{} · {}{}", origin.suffix(Line), Line.prose(&finding.rule), place.unwrap_or_default())
}

fn fenced(lines: &[Text]) -> String {
    super::fenced(lines.iter().map(|line| &**line))
}

pub fn suggested_blocks<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    for origin in subject.plans.iter().filter(|origin| !origin.plan.suggested_blocks.is_empty()) {
        // Whole blocks are dropped, so that what is left can still be pasted.
        let blocks: Vec<_> = origin.plan.suggested_blocks.split_inclusive(|line| &**line == "}").collect();
        let opening = format!("To keep the objects, add this to the root module{}:\n\n```hcl\n", origin.suffix(Line));
        let section = match blocks.len() {
            ..=OPEN_BLOCKS => layout.page.section(opening, "```\n"),
            many => layout.page.folded(&format!("<b>The fix: {many} blocks to paste</b>"), &opening, "```\n"),
        };
        for (position, block) in blocks.into_iter().enumerate() {
            match position < OPEN_BLOCKS {
                true => layout.offer_guide(section, Risk::Remedy, || fenced(block)),
                false => layout.offer(section, Risk::Remedy, || fenced(block)),
            }
        }
    }
}

pub fn waived<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let waived: Vec<_> = subject.findings.iter().copied().filter(|found| found.finding.waived).collect();
    let section = match waived.len() {
        ..=OPEN_FINDINGS => layout.page.section("### Waived\n\n", ""),
        many => layout.page.folded(&counted(many, "waived finding"), "", ""),
    };
    for found in waived {
        layout.offer(section, Risk::Destroy, move || {
            let reason = found.finding.waiver_reason.as_deref().unwrap_or("none given");
            let message = Line.prose(&found.finding.message);
            format!("- {}: {message}{BREAK}  **Reason:** {}\n", title(found), Line.prose(reason))
        });
    }
}

pub fn notices<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let section = layout.page.folded(&counted(subject.open_findings(Level::Notice).count(), "notice"), "", "");
    for found in subject.open_findings(Level::Notice) {
        layout.offer(section, Risk::Note, move || {
            format!("- {}: {} {}\n", title(found), Line.prose(&found.finding.message), Line.prose(&found.finding.fix))
        });
    }
}

pub fn suggested_waivers<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let opening = "Add this to `plangate.toml` and give the reason. Each waiver covers one exact change.\n\n```toml\n";
    let section = layout.page.folded("If it is meant: the waivers to paste", opening, "```\n");
    let waivers = subject.objections().map(|found| &found.finding.suggested_waiver).filter(|lines| !lines.is_empty());
    for (position, lines) in waivers.enumerate() {
        layout.offer(section, Risk::Detail, move || {
            format!("{}{}", if position == 0 { "" } else { "\n" }, fenced(lines))
        });
    }
}
