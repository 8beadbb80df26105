//! `out-of-scope`, on scopes declared with `--target` and `--scope-from`. The tests of `--since` are in `analysis/causes`.

use serde_json::json;

use crate::support::{Folder, Run, plan, update};

const KEYED: &str = r#"x_y.keyed["a,b"]"#;

pub fn check(description: impl AsRef<[u8]>, arguments: &[&str]) -> Run {
    let addresses = ["module.app.x_y.web", "module.app2.x_y.web", "x_y.logs", KEYED];
    let entries = addresses.map(|address| update(address, json!({"size": 1}), json!({"size": 2})));
    let folder = Folder::new();
    folder.write("body.md", description).check(&plan(&entries), &[&["--scope-from", "body.md"], arguments].concat())
}

#[test]
fn every_scope_line_counts_however_it_is_dressed() {
    let only_app2 = ["review out-of-scope module.app2.x_y.web"];
    for description in [
        format!("Resize.\n\nPlan-Scope: module.app, {KEYED}\nPlan-Scope: x_y.logs\n"),
        format!("\u{feff}plan-scope:module.app,x_y.{{logs,other}},{KEYED},\r\n"),
        format!("- **Plan-Scope:** `module.app`, `{KEYED}`\n    Plan-Scope: x_y.l*\n"),
    ] {
        assert_eq!(check(&description, &[]).findings(), only_app2, "{description}");
    }
    assert_eq!(check("Plan-Scope: module.app", &["--target", "x_y.*"]).findings(), only_app2);
}

#[test]
fn markdown_neither_hides_a_scope_line_nor_widens_it() {
    for line in [
        "1. Plan-Scope: module.app",
        "  - 12) Plan-Scope: module.app",
        "- [x] Plan-Scope: module.app",
        "* [ ] **Plan-Scope**: module.app",
        "### Plan-Scope: module.app",
        "Resize.\rPlan-Scope: module.app\rThanks.",
        "__Plan-Scope:__ module.app",
        "*Plan-Scope:* module.app",
        "**Plan-Scope: module.app**",
        "**_Plan-Scope: module.app_**  ",
        "* *Plan-Scope: module.app*",
        "`Plan-Scope: module.app`",
        "<b>Plan-Scope:</b>\u{a0}module.app",
        "**Plan-Scope:** **module.app**",
        "Plan-Scope: **module.app**, **`x_y.logs`**",
        "Plan-Scope: **module.app, x_y.l***",
    ] {
        let run = check(line, &["--target", "x_y.*"]);
        assert_eq!(run.findings(), ["review out-of-scope module.app2.x_y.web"], "{line}");
    }
    check("**Plan-Scope: module.app", &[]).exits(1).says("body.md:1: Plan-Scope: its emphasis is not closed");
}

#[test]
fn a_hidden_or_quoted_line_declares_nothing() {
    let description = "<!--\nPlan-Scope: *\n-->\n> Plan-Scope: *\nUse Plan-Scope: *\nPlan-Scope: module.*, x_y.keyed\n";
    assert_eq!(check(description, &[]).findings(), ["review out-of-scope x_y.logs"]);
}

#[test]
fn a_description_without_a_scope_says_so_and_judges_none() {
    assert_eq!(check("Resize.", &[]).says("has no `Plan-Scope:` line").findings(), [""; 0]);
}

#[test]
fn a_mistake_in_a_scope_line_is_an_error_with_its_place() {
    check("<!--\n-->\nPlan-Scope: x_y.logs, the buckets", &[]).exits(1).says("body.md:3: Plan-Scope: pattern 2");
    check("Plan-Scope:\n- module.app", &[]).exits(1).says("names nothing");
    Folder::new().check(&plan(&[]), &["--scope-from", "gone.md"]).exits(1).says("gone.md");
}
