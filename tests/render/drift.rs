//! The four formats: order, redaction and escaping.

use pulldown_cmark::{Event, Parser, Tag};

use serde_json::json;

use crate::drift::undoing;
use crate::support::{Folder, plan};
use crate::support::{create, delete, repository};

const FORMATS: [&str; 4] = ["table", "markdown", "json", "junit"];

fn estate() -> Folder {
    let folder = Folder::new();
    let plans = [
        ("a-clean", plan(&[])),
        ("b-mild", undoing("a_b.c", json!({"size": 1}), json!({"size": 2}))),
        ("c-broken", json!({"errored": true})),
        ("d-destroys", plan(&[delete("aws_db_instance.main", json!({}))])),
    ];
    for (name, plan) in plans {
        folder.write(&format!("plans/{name}/plan.json"), plan.to_string());
    }
    folder
}

#[test]
fn the_counts_come_first_and_then_the_worst() {
    for format in ["table", "markdown"] {
        let text = estate().run(&["drift", "plans", "--format", format]).exits(1).stdout;
        let order = ["4 roots: 2 drifted, 1 clean, 1 failed", "d-destroys", "c-broken", "b-mild"];
        assert!(order.map(|part| text.find(part).unwrap()).is_sorted(), "{text}");
        assert!(!text.contains("a-clean"));
    }
}

#[test]
fn junit_fails_for_drift_and_errs_for_a_failed_root() {
    estate().run(&["drift", "plans", "--format", "junit"]).says(r#"tests="4""#).says(r#"failures="2" errors="1""#);
}

#[test]
fn real_reports_fit_the_published_schema() {
    let schema = std::fs::read_to_string(repository("docs/schemas/drift-report.schema.json")).unwrap();
    let report = estate().copy("examples/drift", "plans").run(&["drift", "plans", "--json"]).json();
    jsonschema::validate(&serde_json::from_str(&schema).unwrap(), &report).unwrap();
}

#[test]
fn no_format_prints_a_secret() {
    let object =
        |secret: &str| json!({"value": secret, "tags": {"copy": format!("is {secret}")}, "password": [secret]});
    let mut plan = undoing("a_b.c", object("canary-old"), object("canary-new"));
    plan["resource_drift"][0]["change"]["after_sensitive"] = json!({"value": true});
    let folder = Folder::new();
    folder.write("plan.json", plan.to_string());
    for format in FORMATS {
        folder.run(&["drift", "plan.json", "--format", format]).exits(2).says("(sensitive)").never_says("canary");
    }
}

#[test]
fn text_from_a_plan_stays_text() {
    let odd = "`<img src=x>[a](http://b) ##[error]\n::error::x\u{1b}[31m";
    let edited = json!({"text": odd, "tags": {odd: 1}, "script": format!("a\n```\n{odd}")});
    let plan = undoing(r#"a_b.c["<b>|`"]"#, json!({"script": "a\nb\nc"}), edited);
    let folder = Folder::new();
    folder.write("plan.json", plan.to_string());
    for format in FORMATS {
        let run =
            folder.run(&["drift", "plan.json", "--format", format]).exits(2).never_says("##[").never_says("\u{1b}");
        assert!(run.stdout.lines().all(|line| !line.trim_start().starts_with("::")), "{}", run.stdout);
        let is_markup = |event| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }));
        assert!(format != "markdown" || !Parser::new(&run.stdout).any(is_markup), "{}", run.stdout);
    }
}

#[test]
fn markdown_fits_its_limit_and_one_large_root_does_not_crowd_out_the_others() {
    let folder = estate();
    let many: Vec<_> = (0..2000).map(|index| create(&format!("a_b.many[{index}]"), json!({}))).collect();
    folder.write("plans/a-large/plan.json", plan(&many).to_string());
    let run = folder.run(&["drift", "plans", "--format", "markdown", "--max-bytes", "3000"]);
    assert!(run.stdout.len() <= 3000);
    run.says("left out to fit").says("stateful-delete").says("`size`").says("Planning stopped");
}

#[test]
fn other_formats_and_flags_of_a_run_are_refused() {
    estate().run(&["drift", "plans", "--output", "sarif=x"]).exits(1).says("table, markdown, html, json or junit");
    estate().run(&["drift", "plans", "--refresh-only"]).exits(1).says("--run");
}
