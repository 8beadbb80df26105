//! `plan -out` and `apply FILE`.

use serde_json::json;

use crate::engine::project::{Project, data, file};

fn planned() -> Project {
    let project = Project::applied(json!([file("a", "a", "one")]));
    project.configure(json!([file("a", "a", "two")])).plan(&[]);
    project
}

#[test]
fn a_saved_plan_needs_nothing_on_disk() {
    let content = "${var.v} ${file(\"text\")} ${length(terraform_data.t.id)}";
    let project =
        Project::new(json!({"variables": {"v": {}}, "resources": [data("t", json!({})), file("a", "a", content)]}));
    project.write("text", "then");
    project.plan(&["-var", "v=given"]);
    project.write("main.json", "broken").write("text", "now");
    project.run(&["apply", "-var", "v=other", "saved.plan"]).exits(1).says("already holds its variables");
    project.run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(project.read("a"), "given then 36");
}

#[test]
fn a_second_use_is_refused() {
    let project = planned();
    project.run(&["apply", "saved.plan"]).exits(0);
    project.run(&["apply", "saved.plan"]).exits(1).says("already applied");
}

#[test]
fn a_changed_serial_is_refused() {
    let project = planned();
    project.configure(json!([file("a", "a", "three")])).apply().exits(0);
    project.run(&["apply", "saved.plan"]).exits(1).says("stale: the state's serial was 1 and is now 2");
    assert_eq!(project.read("a"), "three");
}

#[test]
fn another_lineage_is_refused() {
    planned()
        .write("saved.plan", planned().read("saved.plan"))
        .run(&["apply", "saved.plan"])
        .exits(1)
        .says("different state");
}

#[test]
fn an_errored_plan_is_refused() {
    let project = Project::applied(json!([data("a", json!({"lifecycle": {"prevent_destroy": true}}))]));
    project.run(&["plan", "-destroy", "-out=p"]).exits(1).says("prevent_destroy");
    project.run(&["apply", "p"]).exits(1).says("planning ended in an error");
}

#[test]
fn a_damaged_file_is_refused() {
    let project = planned();
    let whole = project.read("saved.plan");
    for (text, message) in [
        (whole.replace("two", "owt"), "damaged"),
        (whole[..whole.len() / 2].to_owned(), "damaged"),
        (whole[..15].to_owned(), "damaged"),
        (whole.replacen("plan 1", "plan 3", 1), "version 3"),
        ("{}".to_owned(), "not a saved plan"),
    ] {
        project.write("p", text).run(&["apply", "p"]).exits(1).says(message);
    }
    assert_eq!(project.read("a"), "one");
}

#[test]
fn a_plan_never_overwrites_the_state() {
    planned().run(&["plan", "-out=state.json"]).exits(1).says("would overwrite");
}
