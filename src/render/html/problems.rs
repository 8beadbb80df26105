//! The findings that decide the verdict, under their root causes, and the blocks that fix them.

use std::collections::HashSet;

use super::cascade::Cascades;
use super::{Html, Tone, badge, section};
use crate::render::groups::{self, Group, GroupKind};
use crate::render::sentence::{capitalised, diff_lines};
use crate::render::subject::{Changed, Found, Origin, Subject};
use crate::review::report::{Finding, Location};
use crate::value::counted;

const OPEN_PROBLEMS: usize = 30;
const OPEN_FINDINGS: usize = 5;

pub fn by_root_cause(subject: &Subject<'_>) -> Html {
    let cascades = Cascades::of(subject);
    let groups = groups::of(subject);
    let mut problems = groups.iter().map(|group| problem(group, &cascades));
    let open: Html = problems.by_ref().take(OPEN_PROBLEMS).collect();
    let summary = Html::text(&counted(problems.len(), "more problem"));
    section("Problems", open.then(problems.collect::<Html>().folded(summary)))
}

fn problem(group: &Group<'_>, cascades: &Cascades<'_>) -> Html {
    let mut content = heading(group).within("h3");
    let root = group.root();
    if let Some(root) = root {
        content.push(values(root));
        content.push(cascades.drawn_from(root));
    }

    let mut fixes_given = HashSet::new();
    let mut findings = group.members.iter().map(|member| {
        let finding = member.found.finding;
        let mut item = statement(member.found);
        let is_on_root = root.is_some_and(|root| member.is_on(root));
        if let Some(changed) = member.changed.filter(|_| !is_on_root) {
            item.push(values(changed));
        }
        if fixes_given.insert((&finding.fix, &finding.snippet)) {
            item.push(fix(finding));
        }
        if finding.is_open() {
            item.push(Html::snippet(&finding.suggested_waiver).folded(Html::literal("Waiver")));
        }
        item.with_class("div", "finding")
    });
    content.push(findings.by_ref().take(OPEN_FINDINGS).collect());
    let summary = Html::text(&counted(findings.len(), "more finding"));
    content.push(findings.collect::<Html>().folded(summary));
    content.with_class("article", Tone::of(group.level()).class())
}

fn heading(group: &Group<'_>) -> Html {
    match group.kind {
        GroupKind::Change(root) => {
            let verb = Html::text(&format!("{} ", capitalised(root.change.verb())));
            verb.then(address(root.origin, &root.change.address)).then(file_and_line(root.change.location.as_ref()))
        }
        GroupKind::Renames => Html::literal("A change of address"),
        GroupKind::Other => group.members.iter().take(1).map(|member| Html::text(&member.found.finding.rule)).collect(),
    }
}

fn values(changed: Changed<'_>) -> Html {
    Html::diff(changed.change.evidence.iter().flat_map(diff_lines))
}

/// A finding's level, rule, object and message.
pub fn statement(Found { origin, finding, .. }: Found<'_>) -> Html {
    let object = match &finding.address {
        Some(object) => address(origin, object),
        None => Html::literal("the whole plan").then(in_plan(origin)),
    };
    let parts = [
        badge(Tone::of(finding.level), finding.level.name()),
        Html::text(&finding.rule).within("strong"),
        Html::literal(" on "),
        object,
        file_and_line(finding.location.as_ref()),
        Html::literal("<br>"),
        Html::prose(&finding.message),
    ];
    Html::from_iter(parts).within("p")
}

fn fix(finding: &Finding) -> Html {
    let mut advice = Html::prose(&finding.fix);
    if !advice.is_empty() {
        advice = Html::literal("<strong>Fix:</strong> ").then(advice);
    }
    advice.within("p").then(Html::snippet(&finding.snippet))
}

pub fn address(origin: Origin<'_>, address: &str) -> Html {
    Html::code(address).then(in_plan(origin))
}

pub fn in_plan(origin: Origin<'_>) -> Html {
    origin.name_among_many().map(|name| Html::literal(" in ").then(Html::code(name))).unwrap_or_default()
}

fn file_and_line(location: Option<&Location>) -> Html {
    let shown = |location: &Location| Html::text(&format!(" · {}:{}", location.file, location.line)).within("small");
    location.map(shown).unwrap_or_default()
}

pub fn suggested_blocks(subject: &Subject<'_>) -> Html {
    let mut content = Html::default();
    for &origin in subject.plans.iter().filter(|origin| !origin.plan.suggested_blocks.is_empty()) {
        let advice = Html::literal("To keep the objects, add this to the root module").then(in_plan(origin));
        content.push(advice.then(Html::literal(":")).within("p"));
        content.push(Html::snippet(&origin.plan.suggested_blocks));
    }
    section("Blocks to paste", content)
}
