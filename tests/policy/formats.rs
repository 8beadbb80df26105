//! The frozen samples, the published schema, the presets and the example.

use serde_json::json;

use crate::support::{Folder, create, delete, plan, repository};

#[test]
fn the_version_1_policy_reads_the_same_in_toml_and_json() {
    let changes = plan(&[
        create("aws_instance.web", json!({"instance_type": "m5.24xlarge"})),
        delete("aws_sqs_queue.jobs", json!({})),
        delete("module.core.acme_thing.x", json!({})),
        delete("mycloud_database.main", json!({})),
        delete("mycloud_database.scratch", json!({})),
    ]);
    for sample in ["tests/formats/policy-v1.toml", "tests/formats/policy-v1.json"] {
        let arguments = ["--name", "staging/app", "--policy", &repository(sample).to_string_lossy()].map(str::to_owned);
        assert_eq!(
            Folder::new().check(&changes, &arguments.each_ref().map(String::as_str)).findings(),
            [
                "block protected-destroy module.core.acme_thing.x",
                "block no-huge-instances aws_instance.web",
                "review stateful-delete mycloud_database.main",
                "review unclassified-destroy module.core.acme_thing.x",
                "notice stale-waiver -"
            ]
        );
    }
}

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    for sample in ["policy-v1.toml", "policy-v1.json"] {
        let text = std::fs::read_to_string(repository("tests/formats").join(sample)).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [windows.into_bytes(), utf16, text.replace('\n', "\r").into_bytes()] {
            let run = Folder::new().write(sample, bytes).run(&["policy", "validate", sample]);
            run.exits(0).says("1 protected pattern, 1 custom rule, 2 waivers");
        }
    }
}

#[test]
fn the_version_1_tests_still_pass() {
    let folder = Folder::new();
    folder.copy("tests/formats/policy-v1.toml", "plangate.toml").copy("tests/formats/policy-test-v1", "tests");
    folder.run(&["policy", "test", "tests"]).exits(0).says("2 tests: 2 passed");
}

#[test]
fn the_example_passes_its_tests() {
    Folder::new().copy("examples/policy", ".").run(&["policy", "test", "tests"]).exits(0).says("6 passed");
}

#[test]
fn the_committed_schema_is_current() {
    let committed = std::fs::read_to_string(repository("docs/schemas/policy.schema.json")).unwrap();
    let generated = Folder::new().run(&["policy", "schema"]).exits(0).stdout;
    assert!(committed == generated, "run `plangate policy schema > docs/schemas/policy.schema.json`");
}

#[test]
fn the_presets_are_valid_as_files() {
    for preset in ["policies/default.toml", "policies/strict.toml"] {
        Folder::new().copy(preset, "plangate.toml").run(&["policy", "validate"]).exits(0);
    }
}

#[test]
fn init_writes_a_valid_policy_with_valid_examples_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.run(&["policy", "validate"]).exits(1).says("plangate policy init");
    folder.run(&["policy", "init"]).exits(0);
    folder.run(&["policy", "validate"]).exits(0).says("0 custom rules");
    let uncomment =
        |line: &str| format!("{}\n", line.strip_prefix("# ").filter(|rest| !rest.ends_with('.')).unwrap_or(line));
    let edited: String = folder.read("plangate.toml").lines().map(uncomment).collect();
    folder.write("plangate.toml", &edited).run(&["policy", "validate"]).exits(0).says("1 custom rule, 1 waiver");
    folder.run(&["policy", "init"]).exits(1).says("already exists");
    assert_eq!(folder.read("plangate.toml"), edited);
}

#[test]
fn the_policies_in_the_manual_are_valid() {
    for page in ["docs/policy.md", "docs/custom-rules.md"] {
        let text = std::fs::read_to_string(repository(page)).unwrap();
        let blocks: Vec<_> = text.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!blocks.is_empty(), "{page}");
        for block in blocks {
            crate::policy::with_policy(block).run(&["policy", "validate"]).exits(0);
        }
    }
}
