//! The documentation is true: its examples run, its links lead somewhere, and its generated parts are current.
//!
//! `UPDATE_DOCS=1 cargo test docs::` writes the generated parts anew.

#[cfg(unix)]
mod examples;
mod layers;

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, repository};
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::Value;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let all = docs.chain(["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(repository));
    all.filter(|path| path.extension().is_some_and(|e| e == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(repository(path), expected).unwrap();
    }
    assert!(
        fs::read_to_string(repository(path)).unwrap() == expected,
        "{path} is stale: UPDATE_DOCS=1 cargo test docs::"
    );
}

#[test]
fn the_rule_reference_is_what_the_rules_say() {
    let page = fs::read_to_string(repository("docs/rules.md")).unwrap();
    let introduction = page.split("| Rule |").next().unwrap();
    assert_current(
        "docs/rules.md",
        &format!("{introduction}{}", Folder::new().run(&["rules", "--markdown"]).exits(0).stdout),
    );
}

#[test]
fn the_report_schema_is_current_and_fits_real_reports() {
    let schema = schemars::generate::SchemaSettings::draft2020_12()
        .into_generator()
        .into_root_schema_for::<plangate::Report>()
        .to_value();
    assert_current("docs/schemas/report.schema.json", &format!("{schema:#}\n"));
    let folder = Folder::new();
    let report: Value =
        folder.copy("examples/plans", "plans").run(&["check", "plans", "missing", "--json", "--details"]).json();
    jsonschema::validate(&schema, &report).unwrap();
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for (path, text) in pages() {
        for event in Parser::new(&text) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let file = dest_url.split('#').next().unwrap();
            assert!(
                file.contains("://") || path.with_file_name("").join(file).exists(),
                "{}: {dest_url}",
                path.display()
            );
        }
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(name), "the README does not list {name}");
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let folder = Folder::new();
    let mut commands = vec![Vec::<String>::new()];
    while let Some(command) = commands.pop() {
        let arguments: Vec<_> = command.iter().map(String::as_str).chain(["--help"]).collect();
        let help = folder.run(&arguments).exits(0).says("Example").stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        commands.extend(names.map(|name| [command.clone(), vec![name.to_owned()]].concat()));
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        folder.run(&["completions", shell]).exits(0).says("fail-on");
    }
}
