//! The Markdown page: what it shows, that text stays text, and that it fits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::support::{Folder, create, delete, plan, update};

/// A report that fills every part of the page, with `text` in every place that a plan's text can reach.
pub fn full_report(text: &str, copies: usize) -> Value {
    let address = |name: &str, number: usize| format!("aws_db_instance.{name}[\"{number}-{text}\"]");
    let sentence = format!("{text} is in a sentence, as is `{text}`.");
    let finding = |rule: &str, level: &str, address: String, waived: bool| {
        json!({
            "rule": rule, "level": level, "address": address, "message": sentence, "fix": sentence, "waived": waived,
            "snippet": [text, "}"], "location": {"file": text, "line": 3}, "waiver_reason": waived.then_some(&sentence),
            "suggested_waiver": ["[[waivers]]", text],
        })
    };
    let details = json!([{"path": text, "before": text, "after": text}, {"path": text, "lines": [text]}]);
    let mut changes =
        vec![json!({"address": address("root", 0), "action": "update", "scope": "target", "evidence": details})];
    let (mut findings, mut blocks) = (Vec::new(), Vec::new());
    for number in 0..copies {
        let (lost, renamed, added) = (address("lost", number), address("renamed", number), address("added", number));
        changes.extend([
            json!({
                "address": lost, "action": "replace", "forced_by": [text], "scope": "downstream", "details": details,
                "root_cause": address("root", 0), "caused_by": address("root", 0), "chain": sentence,
            }),
            json!({"address": renamed, "action": "delete", "reason": sentence, "scope": "unexplained"}),
            json!({"address": added, "action": "create", "reason": sentence}),
        ]);
        findings.extend([
            finding("stateful-replace", "block", lost, false),
            finding(&format!("custom-{text}"), "review", renamed.clone(), false),
            finding("stateful-delete", "block", renamed, true),
            finding("side-effect", "notice", added, false),
        ]);
        blocks.extend(["moved {", text, "}", ""]);
    }
    let reviewed = json!({
        "name": format!("prod/{text}"), "verdict": "block", "has_changes": true,
        "summary": {"create": copies, "update": 1, "replace": copies, "delete": copies},
        "changes": changes, "findings": findings, "suggested_blocks": blocks,
        "drift": [{"address": address("root", 0), "attributes": [text], "reverted": true}],
        "outputs": [{"name": text, "action": "update", "details": details}],
        "deferred": [{"address": text, "reason": sentence}],
        "silenced": [{"rule": "public-access", "address": address("root", 0), "reason": sentence}],
    });
    let broken = json!({"name": format!("broken/{text}"), "verdict": "error", "error": sentence});
    json!({"format_version": "1.0", "verdict": "error", "plans": [reviewed, broken, {"name": "idle", "verdict": "pass"}]})
}

fn markdown(report: &Value, max_bytes: usize) -> String {
    let arguments = ["report", "-", "--format", "markdown", "--max-bytes", &max_bytes.to_string()];
    Folder::new().run_with_input(&arguments, report.to_string()).exits(1).stdout
}

pub fn events(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
}

/// Everything about a page but its words.
pub fn structure(markdown: &str) -> Vec<String> {
    let is_structure = |event: &Event<'_>| !matches!(event, Event::Text(_) | Event::Code(_));
    events(markdown).filter(is_structure).map(|event| format!("{event:?}")).collect()
}

/// The text that a platform searches for mentions, references and links, which is all that is not code.
pub fn live_text(markdown: &str) -> String {
    let (mut text, mut in_code) = (String::new(), false);
    for event in events(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(words) if !in_code => text.push_str(&words),
            _ => text.push(' '),
        }
    }
    text
}

pub fn odd_text() -> impl Strategy<Value = String> {
    let pieces = "`¦``¦```¦|¦\\¦\\|¦*¦**¦_¦~~¦~~~¦$¦^¦<b>¦</details>¦<!--¦-->¦&amp;¦[a](b)¦![¦[^1]¦[[¦\"]¦}¦#¦# ¦#12¦- ¦1. ¦1)¦---¦> ¦\
                  @name¦:tada:¦https://a.invalid¦www.a.invalid¦/merge¦::error::¦##[group]¦##vso[¦%0A¦\n¦\r¦\t¦ ¦    ¦\u{a0}¦\
                  \u{1b}[31m¦\u{202e}¦\u{2028}¦\u{ffff}¦é¦.¦:¦)¦word";
    let piece = prop_oneof![
        8 => prop::sample::select(pieces.split('¦').map(str::to_owned).collect::<Vec<_>>()),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..7).prop_map(|pieces| pieces.concat())
}

pub fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })
}

#[test]
fn no_text_changes_the_structure_or_acts_on_a_platform() {
    let plain = structure(&markdown(&full_report("key", 1), 65_536));
    let property = |text: String| {
        let page = markdown(&full_report(&text, 1), 65_536);
        prop_assert_eq!(&structure(&page), &plain, "{}", page);
        let live = live_text(&page);
        prop_assert!(!["@", "#", "://", "www.", ":tada:", "$"].iter().any(|sign| live.contains(sign)), "{}", live);
        prop_assert!(
            !page.contains("##[") && !page.contains("##vso[") && !page.contains(['\r', '\u{1b}', '\u{202e}']),
            "{}",
            page
        );
        prop_assert!(page.lines().all(|line| !line.starts_with('/') && !line.trim_start().starts_with("::")));
        let nodes = page.lines().filter(|line| line.contains("]:::"));
        prop_assert_eq!(nodes.map(|node| node.matches(['"', '<', '`']).count()).collect::<Vec<_>>(), [5, 5]);
        Ok(())
    };
    seeded(300).run(&odd_text(), property).unwrap();
}

#[test]
fn the_limit_always_holds_with_nothing_left_open() {
    let property = |(text, copies, max_bytes): (String, usize, usize)| {
        let page = markdown(&full_report(&text, copies), max_bytes);
        prop_assert!(page.len() <= max_bytes);
        let counts = format!("**{copies} to replace**");
        prop_assert!(page.starts_with("## ❌ Error") && page.contains(&counts), "{}", page);
        // An open fence, table or HTML block would swallow this.
        let followed = format!("{page}\n# End\n");
        prop_assert!(matches!(events(&followed).last(), Some(Event::End(TagEnd::Heading(_)))), "{}", page);
        let html = structure(&page).concat();
        prop_assert_eq!(html.matches("<details>").count(), html.matches("</details>").count());
        prop_assert!(!live_text(&page).contains('|'), "a row outside its table in {}", page);
        Ok(())
    };
    seeded(100).run(&(odd_text(), 1..25usize, 500..20_000usize), property).unwrap();
}

#[test]
fn a_text_longer_than_the_limit_is_shortened_and_hides_nothing() {
    let page = markdown(&full_report(&"long".repeat(20_000), 1), 65_536);
    assert!(page.contains('…') && page.contains("Questions for the author"), "{page}");
}

#[test]
fn every_part_of_the_page() {
    insta::assert_snapshot!(markdown(&full_report("key", 1), 65_536));
}

fn check(entries: &[Value], arguments: &[&str]) -> String {
    let folder = Folder::new();
    folder.write("plan.json", plan(entries).to_string());
    folder.run(&[&["check", "plan.json", "--format", "markdown"], arguments].concat()).stdout
}

#[test]
fn an_odd_key_reads_as_it_was_written() {
    let address = r#"aws_db_instance.main["a|b `c` <i> @name \\| *"]"#;
    let page = check(&[delete(address, json!({}))], &[]);
    let shown = events(&page).filter(|event| matches!(event, Event::Code(code) if &**code == address)).count();
    assert_eq!(shown, 3, "in the table, the finding and the question:\n{page}");
}

#[test]
fn the_least_risky_rows_go_first_and_are_counted() {
    let mut entries: Vec<_> = (0..300).map(|number| create(&format!("aws_sns_topic.a[{number}]"), json!({}))).collect();
    entries.extend([delete("aws_sns_topic.old", json!({})), delete("aws_db_instance.main", json!({}))]);
    let is_waiver = |page: &str| page.contains("[[waivers]]");
    let whole = check(&entries, &[]);
    assert!(!whole.contains("left out") && is_waiver(&whole));

    let page = check(&entries, &["--max-bytes", "3000"]);
    assert!(
        page.contains("300 to create") && page.contains("aws_sns_topic.old") && page.contains("**Fix:**"),
        "{page}"
    );
    let left_out = 300 - page.matches("| create |").count() + whole.matches("[[waivers]]").count();
    assert!(page.contains(&format!("> {left_out} rows left out")) && !is_waiver(&page), "{page}");
}

#[test]
fn a_flood_of_one_rule_leaves_room_for_another_and_for_the_questions() {
    let mut entries: Vec<_> =
        (0..2000).map(|number| delete(&format!("aws_db_instance.a[{number}]"), json!({}))).collect();
    entries.push(crate::support::replace("aws_s3_bucket.z", json!({}), json!({})));
    let page = check(&entries, &[]);
    assert!(page.len() <= 65_536 && page.contains("left out"));
    assert!(page.contains("### 🛑 Replace `aws_s3_bucket.z`") && page.contains("Likewise for 1999 others"));
}

#[test]
fn there_are_at_most_five_questions() {
    let mut report = full_report("key", 2);
    for (number, finding) in report["plans"][0]["findings"].as_array_mut().unwrap().iter_mut().enumerate() {
        (finding["rule"], finding["level"]) = (json!(format!("rule-{number}")), json!("review"));
    }
    let page = markdown(&report, 65_536);
    assert!(page.contains("\n5. ") && !page.contains("\n6. "), "{page}");
}

#[test]
fn tag_updates_fold_into_one_row_and_a_plan_without_changes_is_two_lines() {
    let retag = |name| update(&format!("aws_vpc.{name}"), json!({"tags": {"a": "1"}}), json!({"tags": {"a": "2"}}));
    let page = check(&[retag("a"), retag("b"), retag("c")], &[]);
    assert!(page.contains("| update | 3 resources | only tags change |") && !page.contains("aws_vpc"), "{page}");
    assert_eq!(check(&[], &[]), "## ✅ Pass: no changes\n\nNothing to apply · `plan.json`\n");
}

#[test]
fn a_cascade_too_large_to_draw_is_counted_and_told_in_words() {
    assert!(!markdown(&full_report("key", 2), 65_536).contains("**Cause:**"));
    let page = markdown(&full_report("key", 12), 65_536);
    assert_eq!(page.matches(" --> ").count(), 9);
    assert!(page.contains("and 3 more\"])") && page.contains("**Cause:**"), "{page}");
}

#[test]
fn a_rename_names_the_new_address_and_gives_the_block() {
    let values = json!({"bucket": "acme-logs", "force_destroy": false});
    let page = check(&[delete("aws_s3_bucket.old", values.clone()), create("aws_s3_bucket.new", values)], &[]);
    assert!(page.contains("| a rename to `aws_s3_bucket.new` |") && page.contains("```hcl\nmoved {"), "{page}");
    assert!(page.contains("1. Is `aws_s3_bucket.old` only being renamed?") && !page.contains("\n2. "), "{page}");
}

#[test]
fn a_finding_shows_its_values_without_details() {
    let (old, new) = (
        json!({"deletion_protection": true, "monitoring_interval": 1}),
        json!({"deletion_protection": false, "monitoring_interval": 5}),
    );
    let page = check(&[update("aws_db_instance.main", old, new)], &[]);
    assert!(page.contains("- deletion_protection") && page.contains("+ deletion_protection"), "{page}");
    assert!(!page.contains("+ monitoring_interval"), "{page}");
}

#[test]
fn the_instances_of_one_block_are_one_problem_with_one_fix() {
    let entries: Vec<_> = (0..4).map(|number| delete(&format!("aws_db_instance.a[{number}]"), json!({}))).collect();
    let page = check(&entries, &[]);
    let (open, _folded) = page.split_once("<details>").unwrap();
    assert_eq!(open.matches("### 🛑").count(), 1, "{page}");
    assert_eq!(open.matches("**Fix:**").count(), 1, "{page}");
}

#[test]
fn an_object_that_is_moved_and_replaced_has_its_old_address() {
    let mut entry = crate::support::replace("aws_instance.new", json!({"ami": "a"}), json!({"ami": "b"}));
    entry["previous_address"] = json!("aws_instance.old");
    let page = check(&[entry], &[]);
    assert!(page.contains("moved from `aws_instance.old`"), "{page}");
}
