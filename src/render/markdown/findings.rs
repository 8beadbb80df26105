//! The findings that do not decide the verdict, and the blocks and waivers to paste.

use std::collections::HashSet;

use super::Inline::Line;
use super::layout::{Layout, Risk};
use crate::policy::Level;
use crate::render::subject::{Found, Subject, is_about_an_edit};
use crate::review::report::Location;
use crate::value::{Text, counted};

const OPEN_FINDINGS: usize = 8;
const OPEN_BLOCKS: usize = 5;
/// Two spaces break the line in job summaries too, where a bare line break does not.
pub const BREAK: &str = "  \n";

pub fn title(Found { origin, finding, .. }: Found<'_>) -> String {
    let what = finding.address.as_ref().map_or_else(|| "The whole plan".to_owned(), |address| Line.code(address));
    format!(
        "**{what}**{} · {}{}",
        origin.suffix(Line),
        Line.prose(&finding.rule),
        file_and_line(finding.location.as_ref())
    )
}

/// The file and line, to follow a title.
pub fn file_and_line(location: Option<&Location>) -> String {
    let Some(Location { file, line, .. }) = location else { return String::new() };
    format!(" · {}", Line.code(&format!("{file}:{line}")))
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
            many => {
                let summary = layout.page.flavour.stressed(&format!("The fix: {many} blocks to paste"));
                layout.page.folded(&summary, &opening, "```\n")
            }
        };
        for (position, block) in blocks.into_iter().enumerate() {
            if position < OPEN_BLOCKS {
                layout.offer_guide(section, Risk::Remedy, || fenced(block));
            } else {
                layout.offer(section, Risk::Remedy, || fenced(block));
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
    let notices: Vec<_> = subject.open_findings(Level::Notice).filter(|found| !is_about_an_edit(found)).collect();
    let section = layout.page.folded(&counted(notices.len(), "notice"), "", "");
    for found in notices {
        layout.offer(section, Risk::Note, move || {
            format!("- {}: {} {}\n", title(found), Line.prose(&found.finding.message), Line.prose(&found.finding.fix))
        });
    }
}

pub fn suggested_waivers<'a>(layout: &mut Layout<'a>, subject: &Subject<'a>) {
    let opening = "Add this to `plangate.toml` and give the reason. Each waiver covers one exact change.\n\n```toml\n";
    let section = layout.page.folded("If it is meant: the waivers to paste", opening, "```\n");
    let waivers = subject.objections().map(|found| &found.finding.suggested_waiver).filter(|lines| !lines.is_empty());
    // One waiver covers all that a Rego package says about a change.
    let mut given = HashSet::new();
    for (position, lines) in waivers.filter(|lines| given.insert(*lines)).enumerate() {
        layout.offer(section, Risk::Detail, move || {
            format!("{}{}", if position == 0 { "" } else { "\n" }, fenced(lines))
        });
    }
}
