//! The rules' own documentation, for `plangate rules` and for `docs/rules.md`.

use super::Options;
use super::table::page::{BOLD, Page};
use crate::policy::{Policy, RuleId};
use crate::rules::rule;

pub fn list(policy: &Policy, options: Options) -> String {
    let row = |&id: &RuleId| [id.name().to_owned(), policy.level(id).name().to_owned(), rule(id).summary.to_owned()];
    let mut page = Page::new(options);
    page.table(["Rule", "Level", "Raised when the plan"], RuleId::ALL.iter().map(row).collect());
    page.finish()
}

pub fn explain(id: &str, policy: &Policy, options: Options) -> Option<String> {
    let id = RuleId::from_name(id)?;
    let rule = rule(id);
    let mut page = Page::new(Options { width: options.width.or(Some(100)), ..options });
    page.paragraph(0, format_args!("{} ({})", page.paint(BOLD, id.name()), policy.level(id).name()));
    for paragraph in [&format!("Raised when the plan {}.", rule.summary), rule.detail, &format!("Fix: {}", rule.remedy)]
    {
        page.gap();
        page.paragraph(2, paragraph);
    }
    Some(page.finish())
}

pub fn markdown(policy: &Policy) -> String {
    let mut text = String::from("| Rule | Default | Raised when the plan... |\n|---|---|---|\n");
    for &id in RuleId::ALL {
        text += &format!("| [`{0}`](#{0}) | {1} | {2} |\n", id.name(), policy.level(id).name(), rule(id).summary);
    }
    for &id in RuleId::ALL {
        let rule = rule(id);
        text +=
            &format!("\n## {}\n\nThe plan {}. {}\n\n**Fix:** {}\n", id.name(), rule.summary, rule.detail, rule.remedy);
    }
    text
}
