//! In a directory, whatever may be a plan is reviewed or is an error, and the rest is counted in the report.

use serde_json::{Value, json};

use crate::input::reading::verdicts;
use crate::support::samples::{dangerous_and_harmless, text_of};
use crate::support::{Folder, Run, repository};

/// Checks a directory that holds a harmless plan and this file.
fn beside_a_plan(name: &str, content: impl AsRef<[u8]>) -> Run {
    let [_, harmless] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.write("out/app/tfplan.json", harmless).write(&format!("out/{name}"), content);
    Run::of(&folder.plangate().env("PATH", "").args(["check", "out", "--json"]).output().unwrap())
}

fn skipped(run: &Run) -> Vec<String> {
    let line = |entry: &Value| format!("{} {}", entry["path"].as_str().unwrap(), entry["reason"].as_str().unwrap());
    run.json()["skipped"].as_array().into_iter().flatten().map(line).collect()
}

#[test]
fn a_json_plan_is_reviewed_under_any_name() {
    let [dangerous, _] = dangerous_and_harmless();
    for (file, name) in [
        ("main.json", "main"),
        ("state.json", "state"),
        ("plangate.json", "out"),
        ("prod.tf.json", "prod.tf"),
        ("prod.JSON", "prod"),
        ("prod.txt", "prod"),
        ("prod", "prod"),
        ("prod/plan.out", "prod"),
        ("prod/.plan.json", "prod/.plan"),
        ("prod/.terragrunt-stack/db/tfplan.json", "prod/.terragrunt-stack/db"),
    ] {
        let run = beside_a_plan(file, &dangerous).exits(3);
        assert!(verdicts(&run).contains(&format!("{name} block")), "{file}: {:?}", verdicts(&run));
    }
    let utf16: Vec<_> = format!("\u{feff}{dangerous}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    beside_a_plan("prod.txt", utf16).exits(3);
    beside_a_plan("ci.log", format!("{}{dangerous}\nDone.\n", "Refreshing state...\n".repeat(500))).exits(3);
    beside_a_plan("ci.log", format!("Planning\n{:#}\n", dangerous.parse::<Value>().unwrap())).exits(3);
}

#[test]
fn a_saved_plan_is_read_under_any_name() {
    let saved = std::fs::read(repository("tests/wrong-inputs/plan.tfplan")).unwrap();
    for file in ["prod/plan", "prod/plan.out", "prod/changes.bin", "prod/out.zip", "prod/.saved"] {
        for bytes in [&saved[..], &saved[..saved.len() / 2]] {
            assert_eq!(verdicts(&beside_a_plan(file, bytes)).len(), 2, "{file}");
        }
    }
    let run = beside_a_plan("app/tfplan", saved).exits(0);
    assert_eq!(skipped(&run), ["out/app/tfplan json-beside"]);
}

#[test]
fn the_json_of_an_earlier_run_does_not_stand_in_for_a_saved_plan() {
    let [_, harmless] = dangerous_and_harmless();
    let earlier =
        crate::support::samples::with(harmless.parse().unwrap(), json!({"timestamp": "2020-01-01T00:00:00Z"}));
    let folder = Folder::new();
    folder.copy("tests/wrong-inputs/plan.tfplan", "out/tfplan").write("out/tfplan.json", earlier.to_string());
    let run = folder.run(&["check", "out", "--json"]).exits(1).says("from another run");
    assert_eq!(verdicts(&run), ["out/tfplan error", "out pass"]);
}

#[test]
fn what_may_be_a_damaged_plan_fails_the_run() {
    let [dangerous, _] = dangerous_and_harmless();
    let changes = json!([{"address": "a.b", "change": {"actions": ["delete"], "after_unknown": {}}}]);
    for (file, content) in [
        ("prod.json", format!("[{dangerous}]")),
        ("prod.json", format!("[{}", &dangerous[..dangerous.len() - 40])),
        ("prod.json", changes.to_string()),
        ("prod.json", json!({"stdout": dangerous}).to_string()),
        ("prod.json", "{\"level\":\"info\"}\nError: no plan file\n".into()),
        ("prod.json", text_of("tests/wrong-inputs/state.json")),
        ("prod.json", text_of("tests/wrong-inputs/stream.jsonl")),
        ("prod.json", "null".into()),
        ("prod.json", "{}".into()),
        ("main.json", String::new()),
        ("prod.out", "{\"format_version\":\"1.2\",\"terraform_ver".into()),
        ("prod/plan", String::new()),
        ("prod/plan.out", text_of("tests/wrong-inputs/plan.txt")),
    ] {
        assert_eq!(beside_a_plan(file, &content).code, 1, "{file}: {content}");
    }
    beside_a_plan("prod/plan.json.gz", b"\x1f\x8b\x08\0").exits(1).says("gunzip");
    beside_a_plan("prod/tfplan.json.zst", b"\x28\xb5\x2f\xfd").exits(1);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, dangerous.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    beside_a_plan("prod.gz", &packed).exits(1).says("gunzip");
    assert_eq!(skipped(&beside_a_plan("app/tfplan.json.gz", &packed).exits(0)), ["out/app/tfplan.json.gz json-beside"]);
}

#[test]
fn ordinary_files_are_skipped_and_listed() {
    let [dangerous, _] = dangerous_and_harmless();
    let report = Folder::new().run_with_input(&["check", "-", "--json"], dangerous.clone()).stdout;
    let pretty = format!("{:#}", dangerous.parse::<Value>().unwrap());
    for (file, content) in [
        ("main.json", r#"{"resources": []}"#.to_owned()),
        ("main.json", "{}".into()),
        ("state.json", text_of("tests/wrong-inputs/state.json")),
        ("terraform.tfstate", r#"{"version":4,"lineage":"a"}"#.into()),
        ("regions.json", r#"[{"name": "north"}]"#.into()),
        ("quality.json", "[]".into()),
        ("log.json", "{\"level\":\"info\"}\n{\"level\":\"info\"}\n".into()),
        ("plangate-report.json", report),
        ("README.md", format!("A plan looks like this:\n\n{pretty}\n")),
        ("app/plan.out", text_of("tests/wrong-inputs/plan.txt")),
        ("plan.txt", text_of("tests/wrong-inputs/plan.txt")),
        ("bin/plan", "#!/bin/sh\nterraform plan\n".into()),
        ("app/._tfplan.json", "\0\x05\x16\x07\0\0\0\0".into()),
    ] {
        let run = beside_a_plan(file, content).exits(0);
        assert_eq!(skipped(&run), [format!("out/{file} no-plan")]);
    }
    let run = beside_a_plan("app/.terragrunt-cache/tfplan.json", dangerous).exits(0);
    assert_eq!(skipped(&run), ["out/app/.terragrunt-cache hidden-folder"]);
}

#[test]
fn every_report_for_people_counts_what_was_skipped() {
    let [_, harmless] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.write("out/tfplan.json", harmless).write("out/notes.txt", "").write("out/.cache/x", "");
    let count = "skipped 1 file with no plan and 1 hidden folder";
    for command in ["check", "drift"] {
        for format in ["table", "markdown"] {
            let direct = folder.run(&[command, "out", "--format", format, "--output", "json=saved.json"]);
            let again = folder.run(&["report", "saved.json", "--format", format]);
            assert!(direct.stdout.contains(count) && again.stdout.contains(count), "{}", direct.all());
        }
    }
}

#[test]
fn a_saved_plan_and_its_json_under_unrelated_names_are_one_plan() {
    let folder = Folder::new();
    folder.write("main.json", r#"{"resources": [{"type": "terraform_data", "name": "note"}]}"#).write("out/notes", "");
    folder.run(&["plan", "-out=out/plan.out"]).exits(0);
    folder.write("out/tfplan.json", folder.run(&["show", "-json", "out/plan.out"]).exits(0).stdout);
    let run = folder.run(&["check", "out", "--json", "--expect", "1"]).exits(0);
    assert_eq!(skipped(&run), ["out/notes no-plan", "out/plan.out json-beside"]);

    folder.write("main.json", r#"{"resources": [{"type": "terraform_data", "name": "other"}]}"#);
    folder.run(&["plan", "-out=out/plan.out"]).exits(0);
    assert_eq!(verdicts(&folder.run(&["check", "out", "--json"])), ["plan pass", "out pass"]);
}
