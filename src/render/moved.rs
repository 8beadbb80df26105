//! The `moved` format: the suggested blocks as a file to put in the root module.

use crate::review::report::Report;

pub fn render(report: &Report) -> String {
    let mut sections = Vec::new();
    for plan in &report.plans {
        if let Some(error) = &plan.error {
            sections.push(format!("# error: {}: {error}\n", plan.name));
        } else if !plan.suggested_blocks.is_empty() {
            let mut section = String::new();
            if report.plans.len() > 1 {
                section += &format!("# For the root module of {}\n", plan.name);
            }
            section.extend(plan.suggested_blocks.iter().map(|line| format!("{line}\n")));
            sections.push(section);
        }
    }
    sections.join("\n")
}
