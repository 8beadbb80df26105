//! The formats that CI systems read, and the job summary and step outputs of GitHub Actions.

use std::collections::HashSet;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::render::markdown::{full_report, odd_text, seeded};
use crate::support::{Folder, Run, create, delete, entry, plan, replace};

fn render(report: &Value, format: &str) -> Run {
    Folder::new().run_with_input(&["report", "-", "--format", format], report.to_string())
}

fn check(plan: &Value, format: &str) -> Run {
    Folder::new().run_with_input(&["check", "-", "--format", format], plan.to_string())
}

#[test]
fn each_format_of_a_report_with_every_kind_of_finding() {
    for format in ["sarif", "junit", "github", "gitlab-codequality"] {
        let text = render(&full_report("main.tf", 1), format).exits(1).stdout;
        insta::assert_snapshot!(format, text.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
}

#[test]
fn what_could_not_be_reviewed_is_an_error_in_every_format() {
    let run = |format| check(&json!({}), format).exits(1);
    run("markdown").says("## ❌ Error");
    run("junit").says("errors=\"1\"").says("<error ");
    run("github").says("::error title=plangate not-reviewed::");
    let sarif = &run("sarif").json()["runs"][0];
    assert_eq!(
        (&sarif["invocations"][0]["executionSuccessful"], &sarif["results"][0]["level"]),
        (&json!(false), &json!("error"))
    );
    assert_eq!(run("gitlab-codequality").json()[0]["severity"], "blocker");
    assert_eq!(run("gitlab-terraform").json(), json!({"error": "a plan could not be reviewed"}));
}

#[test]
fn a_clean_plan_is_clean_in_every_format() {
    let run = |format| check(&plan(&[create("aws_sns_topic.news", json!({}))]), format).exits(0);
    run("junit").says("tests=\"1\"").says("failures=\"0\" errors=\"0\"");
    assert_eq!(run("github").stdout, "");
    assert_eq!(run("sarif").json()["runs"][0]["results"], json!([]));
    assert_eq!(run("gitlab-codequality").json(), json!([]));
}

#[test]
fn gitlab_counts_a_replacement_as_the_engine_does() {
    let kept = entry("aws_vpc.c", &["create", "forget"], json!({}), json!({}));
    let entries = [replace("aws_vpc.a", json!({}), json!({})), delete("aws_vpc.b", json!({})), kept];
    assert_eq!(check(&plan(&entries), "gitlab-terraform").json(), json!({"create": 2, "update": 0, "delete": 2}));
}

#[test]
fn findings_on_one_address_do_not_collapse_and_have_a_place_without_sources() {
    let mut deposed = delete("aws_db_instance.main", json!({}));
    deposed["deposed"] = json!("00000001");
    let entries = check(&plan(&[delete("aws_db_instance.main", json!({})), deposed]), "gitlab-codequality").json();
    let entries = entries.as_array().unwrap();
    assert_eq!(entries.iter().map(|entry| entry["fingerprint"].as_str()).collect::<HashSet<_>>().len(), 2);
    assert!(entries.iter().all(|entry| entry["location"]["path"] != "" && entry["location"]["lines"]["begin"] == 1));
}

#[test]
fn annotations_stop_at_ten_a_level_and_count_the_rest() {
    let entries: Vec<_> = (0..9).map(|number| delete(&format!("aws_db_instance.a[{number}]"), json!({}))).collect();
    assert_eq!(check(&plan(&entries), "github").never_says("more at this level").stdout.lines().count(), 9);
    let run = render(&full_report("key", 20), "github").says("::error title=plangate::12 more at this level");
    assert_eq!(run.stdout.lines().filter(|line| line.starts_with("::error")).count(), 10);
}

#[test]
fn no_text_adds_a_command_a_property_an_element_or_a_link() {
    let folder = Folder::new();
    let render = |text: &str| {
        let arguments = ["report", "-", "--format", "github", "--output", "junit=xml", "--output", "sarif=sarif"];
        let lines = folder.run_with_input(&arguments, full_report(text, 1).to_string()).stdout;
        let commas = |line: &str| line.split("::").nth(1).unwrap().matches(',').count();
        ((lines.lines().map(commas).collect::<Vec<_>>(), folder.read("xml").matches('<').count()), lines)
    };
    let (plain, _) = render("key");
    let property = |text: String| {
        let (shape, lines) = render(&format!("{text},a=b"));
        prop_assert_eq!(&shape, &plain);
        prop_assert!(!lines.contains("%0A") && !lines.contains("##["), "{}", lines);
        let is_xml = |c: char| c == '\n' || (c >= ' ' && c != '\u{ffff}');
        prop_assert!(folder.read("xml").chars().all(is_xml));
        let sarif: Value = serde_json::from_str(&folder.read("sarif")).unwrap();
        for result in sarif["runs"][0]["results"].as_array().unwrap() {
            let uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
            prop_assert!(
                !uri.starts_with('/') && uri.chars().all(|c| c.is_ascii_alphanumeric() || "%-._/".contains(c))
            );
            prop_assert!(!result["message"]["text"].as_str().unwrap().contains("]("));
        }
        Ok(())
    };
    seeded(60).run(&odd_text(), property).unwrap();
}

#[test]
fn the_job_summary_and_step_outputs_are_appended_on_request_only() {
    let folder = Folder::new();
    folder.write("plan.json", plan(&[delete("aws_db_instance.main", json!({}))]).to_string());
    folder.write("summary", "Earlier.\n").write("outputs", "earlier=1\n");
    let mut command = folder.plangate();
    command.envs([("GITHUB_STEP_SUMMARY", "summary"), ("GITHUB_OUTPUT", "outputs")]).args(["check", "plan.json"]);
    Run::of(&command.output().unwrap()).exits(3);
    assert_eq!(folder.read("summary") + &folder.read("outputs"), "Earlier.\nearlier=1\n");

    Run::of(&command.args(["--github-summary", "--github-output"]).output().unwrap()).exits(3);
    assert!(folder.read("summary").starts_with("Earlier.\n## 🛑 Block"));
    let expected = "earlier=1 verdict=block has-changes=true create=0 update=0 replace=0 delete=1 forget=0 move=0 import=0 \
                    block-findings=1 review-findings=0 ";
    assert_eq!(folder.read("outputs").replace('\n', " "), expected);
    folder.run(&["check", "plan.json", "--github-summary"]).exits(1).says("GITHUB_STEP_SUMMARY is not set");
}
