//! The state file and the commands that edit it.

use serde_json::json;

use crate::engine::project::{Project, data, file, in_order};

#[test]
fn the_serial_grows_only_with_a_change_and_each_object_names_its_apply() {
    let project = Project::applied(json!([file("a", "a", "1"), file("b", "b", "1")]));
    let first = project.read("state.json");
    project.apply().exits(0);
    assert_eq!(project.read("state.json"), first);
    project.configure(json!([file("a", "a", "1"), file("b", "b", "2")])).plan(&[]);
    project.run(&["apply", "saved.plan"]).exits(0);
    let (state, plan) = (project.state(), project.read("saved.plan"));
    let applied = |name: &str| &state["resources"][name]["applied"];
    assert_eq!([&state["serial"], &applied("local_file.a")["serial"], &applied("local_file.b")["serial"]], [2, 1, 2]);
    assert_eq!(applied("local_file.b")["plan"].as_str(), plan.split_whitespace().nth(2));
    assert_eq!(project.read("state.json.backup"), first);
}

#[test]
fn a_state_with_only_a_serial_and_resources_is_read() {
    let project = Project::new(json!([file("a", "a", "x")]));
    let object = json!({"type": "local_file", "id": "a", "attrs": {"path": "a", "content": "x"}});
    let minimal = json!({"serial": 7, "resources": {"local_file.a": object}}).to_string();
    project.write("a", "x").write("state.json", &minimal);
    project.is_settled();
    project.apply().exits(0);
    assert_eq!(project.read("state.json"), minimal);
    project.configure(json!([file("a", "a", "y")])).apply().exits(0).says("1 changed");
    assert_eq!(project.state()["serial"], 8);
}

#[test]
fn a_damaged_state_is_an_error_and_is_left_alone() {
    let project = Project::applied(json!([file("a", "a", "x")]));
    let whole = project.read("state.json");
    for (text, message) in [
        ("", "damaged"),
        ("{}", "damaged"),
        (&whole[..whole.len() / 2], "damaged"),
        (r#"{"serial": "hunter2", "resources": {}}"#, "damaged"),
        (r#"{"serial": 1, "resources": {"local_file.a": {"attrs": 1}}}"#, "damaged"),
        (&whole.replace("\"version\": 1", "\"version\": 2"), "upgrade plangate"),
        (r#"{"version": 4, "terraform_version": "1.15.5", "serial": 1, "resources": []}"#, "Terraform state"),
    ] {
        project.write("state.json", text);
        project.apply().exits(1).says(message).never_says("hunter2");
        project.run(&["state", "rm", "local_file.a"]).exits(1).says(message);
        assert_eq!(project.read("state.json"), text);
    }
}

#[test]
fn entries_can_be_listed_shown_moved_and_removed() {
    let project = Project::applied(json!([data("a", json!({"count": 2})), file("f", "f", "text")]));
    project.run(&["state", "list", "terraform_data.a"]).says("a[0]\nterraform_data.a[1]").never_says("local_file");
    project.run(&["state", "show", "local_file.f"]).exits(0).says("content = \"text\"");
    project.run(&["state", "mv", "terraform_data.a[0]", "terraform_data.a[1]"]).exits(1).says("already has");
    project.run(&["state", "mv", "local_file.f", "local_dir.f"]).exits(1).says("another type");
    project.run(&["state", "rm", "local_file.none"]).exits(1).says("nothing at");
    project.run(&["state", "rm", "-dry-run", "terraform_data.a"]).exits(0).says("Would remove");
    project.run(&["state", "mv", "terraform_data.a", "module.m.terraform_data.b"]).exits(0);
    project.run(&["state", "mv", "module.m", "module.n[0]"]).exits(0);
    project.run(&["state", "rm", "local_file.f"]).exits(0);
    assert_eq!(project.addresses(), ["module.n[0].terraform_data.b[0]", "module.n[0].terraform_data.b[1]"]);
    assert_eq!((project.read("f").as_str(), &project.state()["serial"]), ("text", &json!(4)));
}

#[test]
fn dependencies_follow_a_move() {
    let project =
        Project::applied(json!([data("b", json!({})), data("z", json!({"input": "${terraform_data.b.id}"}))]));
    project.run(&["state", "mv", "terraform_data.b", "terraform_data.a"]).exits(0);
    in_order(project.configure(json!([])).apply(), &["z: Destroying", "a: Destroying"]);
}
