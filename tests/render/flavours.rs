//! The comment within the Markdown and the size that Azure DevOps and Bitbucket take.

use proptest::prelude::*;
use pulldown_cmark::{Event, Tag, TagEnd};
use serde_json::Value;

use crate::render::markdown::{events, full_report, live_text, odd_text, seeded, structure};
use crate::support::{Folder, repository};

fn comment(report: &Value, flags: &str) -> String {
    let arguments: Vec<_> = ["comment", "-", "--dry-run"].into_iter().chain(flags.split_whitespace()).collect();
    Folder::new().run_with_input(&arguments, report.to_string()).exits(0).stdout
}

fn has_html(page: &str) -> bool {
    events(page).any(|event| matches!(event, Event::Html(_) | Event::InlineHtml(_)))
}

#[test]
fn every_part_of_the_page_on_bitbucket() {
    let page = comment(&full_report("key", 1), "--platform bitbucket");
    insta::assert_snapshot!(page.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn on_bitbucket_the_marker_is_hidden_whatever_the_key() {
    for key in ["review", "a)b(\"c"] {
        let page = comment(&full_report("key", 1), &format!("--platform bitbucket --key {key}"));
        assert!(matches!(events(&page).next(), Some(Event::Start(Tag::Heading { .. }))), "{page}");
    }
}

#[test]
fn on_bitbucket_text_stays_text_and_nothing_is_html() {
    let plain = structure(&comment(&full_report("key", 1), "--platform bitbucket"));
    let property = |text: String| {
        let page = comment(&full_report(&text, 1), "--platform bitbucket");
        prop_assert_eq!(&structure(&page), &plain, "{}", page);
        prop_assert!(!has_html(&page) && !live_text(&page).contains(['@', '#']), "{}", page);
        Ok(())
    };
    seeded(60).run(&odd_text(), property).unwrap();
}

#[test]
fn on_bitbucket_a_long_report_fits_with_nothing_left_open() {
    let page = comment(&full_report("key", 300), "--platform bitbucket");
    assert!((30_000..=32_768).contains(&page.len()) && page.contains("left out to fit"), "{}", page.len());
    assert!(!has_html(&page) && !live_text(&page).contains('|'), "{page}");
    assert!(matches!(events(&page).last(), Some(Event::End(TagEnd::Paragraph))), "{page}");
    assert!(!has_html(&comment(&full_report("key", 7), "--platform bitbucket")));
}

#[test]
fn on_bitbucket_the_diffs_of_drift_stand_outside_their_list() {
    let sample = std::fs::read_to_string(repository("tests/formats/drift-report-v1.json")).unwrap();
    let mut report: Value = serde_json::from_str(&sample).unwrap();
    give_every_edit_lines(&mut report);
    assert!(comment(&report, "").contains("\n    ```diff\n"));
    let page = comment(&report, "--platform bitbucket");
    assert!(page.contains("\n\n```diff\n- @old\n") && !has_html(&page), "{page}");
}

fn give_every_edit_lines(value: &mut Value) {
    match value {
        Value::Object(edit) if edit.contains_key("path") => drop(edit.insert("lines".into(), ["- @old"].into())),
        Value::Object(fields) => fields.values_mut().for_each(give_every_edit_lines),
        Value::Array(items) => items.iter_mut().for_each(give_every_edit_lines),
        _ => {}
    }
}

#[test]
fn where_no_graph_is_drawn_a_cascade_is_told_in_words() {
    let report = full_report("key", 1);
    let drawn = comment(&report, "--platform github");
    assert!(drawn.contains("```mermaid") && !drawn.contains("**Cause:**"), "{drawn}");
    for platform in ["azure-devops", "bitbucket"] {
        let page = comment(&report, &format!("--platform {platform}"));
        assert!(!page.contains("mermaid") && page.contains("**Cause:**"), "{page}");
        assert_eq!(page.contains("<details>"), platform == "azure-devops");
    }
}
