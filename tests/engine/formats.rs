//! Files that version 1 of each format wrote. They are never regenerated: every later release must open them.

use serde_json::json;

use crate::engine::project::Project;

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
