//! Files that each version of each format wrote. They are never regenerated: every later release must open them.

use serde_json::json;

use crate::engine::project::Project;
use crate::support::Folder;

fn frozen() -> Project {
    let project = Project::new(json!([]));
    project
        .copy("tests/formats/engine-main-v1.json", "main.json")
        .copy("tests/formats/engine-state-v1.json", "state.json");
    project.write("out/note.txt", "first");
    project
}

#[test]
fn the_configuration_and_the_state_open() {
    let project = frozen();
    project.is_settled();
    project.run(&["show"]).exits(0).says("(sensitive value)").never_says("not-a-real-secret");
}

#[test]
fn the_saved_plan_applies() {
    let project = frozen();
    project.copy("tests/formats/engine-plan-v1.plan", "saved.plan").run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(project.read("out/note.txt"), "second");
}

#[test]
fn the_journal_is_settled_by_what_is_on_disk() {
    // It announces the write of "second", and ends in a torn line.
    for (on_disk, recorded) in [("second", "second"), ("first", "first"), ("someone else's", "first")] {
        let project = frozen();
        project.copy("tests/formats/engine-journal-v1.jsonl", "state.journal").write("out/note.txt", on_disk);
        project.run(&["plan"]).exits(0).says("did not finish");
        assert_eq!(project.state()["resources"]["local_file.note"]["attrs"]["content"], recorded);
        assert!(!project.path().join("state.journal").exists());
    }
}

#[test]
fn a_journal_that_is_damaged_before_its_end_is_an_error() {
    let project = frozen();
    let journal = project.copy("tests/formats/engine-journal-v1.jsonl", "state.journal").read("state.journal") + "\n";
    project.write("state.journal", &journal).run(&["plan"]).exits(1).says("damaged at line 3");
    assert_eq!(project.read("state.journal"), journal);
}

#[test]
fn a_saved_plan_of_version_2_is_read_with_no_provider() {
    let folder = Folder::new();
    folder.copy("tests/formats/engine-plan-v2.plan", "saved.plan");
    let shown = folder.run(&["show", "-no-color", "saved.plan"]).exits(0).never_says("not-a-real-secret");
    let shown = shown.says("+ source { # forces replacement").says("# (2 unchanged blocks hidden)");
    shown.says("~ copy  = (sensitive value)").says("+ 22\n                # (2 unchanged elements hidden)");

    let plan = folder.run(&["show", "-json", "saved.plan"]).exits(0).json();
    let [site, _, copies, launch, ..] = plan["resource_changes"].as_array().unwrap().as_slice() else { panic!() };
    assert_eq!(site["provider_name"], "registry.opentofu.org/hashicorp/archive");
    assert_eq!(site["change"]["replace_paths"], json!([["source"]]));
    assert_eq!(copies["change"]["after_sensitive"]["input"]["marked"], true);
    assert_eq!(launch["change"]["importing"], json!({"id": "2030-01-02T03:04:05Z"}));
    assert_eq!(plan["planned_values"]["outputs"]["ports"]["type"], json!(["set", "number"]));
    assert_eq!(plan["configuration"]["root_module"]["module_calls"]["part"]["source"], "./part");

    let reviewed = folder.run_without_engines("check saved.plan --json --receipt receipt.json");
    assert_eq!(reviewed.findings(), ["review import-replaced time_static.launch"]);
    folder.run_without_engines("verify saved.plan --receipt receipt.json").exits(0);
}

#[test]
fn a_saved_plan_of_version_2_applies() {
    let folder = Folder::new();
    folder.write("main.tf", "").copy("tests/formats/engine-plan-v2-no-plugins.plan", "saved.plan");
    folder.run(&["apply", "saved.plan"]).exits(0);
    let outputs = folder.run(&["output", "-json"]).exits(0).json();
    assert_eq!(outputs, json!({"a": {"sensitive": false, "type": ["set", "number"], "value": [0.1, 2]}}));
}
