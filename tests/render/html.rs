//! The HTML page: what it holds, and that text stays text.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::render::markdown::{full_report, odd_text, seeded};
use crate::support::{Folder, delete, plan, update};

pub fn page(report: &Value) -> String {
    Folder::new().run_with_input(&["report", "-", "--format", "html"], report.to_string()).exits(1).stdout
}

/// The names of the tags in their order, less `code`, which backticks in a sentence make.
fn tags(page: &str) -> Vec<&str> {
    let names = page.split('<').skip(1).filter_map(|tag| tag.split([' ', '>']).next());
    names.filter(|name| !["code", "/code", "del", "/del", "ins", "/ins", "span", "/span"].contains(name)).collect()
}

#[test]
fn no_text_changes_the_structure_or_acts_in_a_log() {
    let plain = page(&full_report("key", 1));
    let property = |text: String| {
        let odd = page(&full_report(&format!("{text}."), 1));
        prop_assert_eq!(tags(&odd), tags(&plain));
        prop_assert!(!odd.contains("##") && !odd.contains(['\r', '\u{1b}', '\u{202e}']), "{}", odd);
        prop_assert!(odd.lines().all(|line| !line.trim_start().starts_with("::")));
        Ok(())
    };
    seeded(60).run(&odd_text(), property).unwrap();
}

#[test]
fn the_verdict_and_what_to_do_come_before_the_problems_and_the_changes() {
    let page = page(&full_report("key", 1));
    let parts = ["<h1>Error", "<h2>What to do", "<h2>Problems", "class=\"cascade\"", "<h2>Waived", "<h2>All changes"];
    let positions: Vec<_> = parts.iter().map(|part| page.find(part).unwrap_or_else(|| panic!("no {part}"))).collect();
    assert!(positions.is_sorted(), "{positions:?}");
}

#[test]
fn the_page_has_every_diff_and_the_other_formats_stay_short() {
    let folder = Folder::new();
    let resized = update("aws_sqs_queue.jobs", json!({"delay_seconds": 15}), json!({"delay_seconds": 45}));
    folder.write("plan.json", plan(&[resized, delete("aws_db_instance.main", json!({}))]).to_string());
    folder.run(&["check", "plan.json", "--json", "--output", "html=page.html"]).exits(3).never_says("\"details\"");
    assert!(folder.read("page.html").contains("<ins>+ delay_seconds = 45</ins>"));
}

#[test]
fn a_circle_of_causes_in_an_edited_report_ends() {
    let mut report = full_report("key", 1);
    let changes = &mut report["plans"][0]["changes"];
    changes[0]["caused_by"] = changes[1]["address"].clone();
    assert!(page(&report).contains("and 1 more"));
}

#[test]
fn drift_has_a_page_too() {
    let folder = Folder::new();
    folder.write("plan.json", plan(&[delete("aws_db_instance.main", json!({}))]).to_string());
    let run = folder.run(&["drift", "plan.json", "--format", "html"]).exits(2);
    run.says("<h1>Drift found</h1>").says("<h2>Risks</h2>").says("data-action=\"not yet applied\"");
}
