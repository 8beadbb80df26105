//! `lifecycle`, the order of steps, and what a failure leaves.

use serde_json::{Value, json};

use crate::engine::project::{Project, data, file, in_order, with};
use crate::support::Folder;

fn chain(version: u32, create_first: bool) -> Value {
    let top = json!({"triggers_replace": "${terraform_data.middle.id}", "lifecycle": {"create_before_destroy": create_first}});
    json!([
        data("top", top),
        data("middle", json!({"triggers_replace": "${terraform_data.base.id}"})),
        data("base", json!({"triggers_replace": version}))
    ])
}

#[test]
fn deletes_go_against_the_dependencies_and_creates_with_them() {
    let project = Project::applied(chain(1, false));
    let order = [
        "top: Destroying",
        "middle: Destroying",
        "base: Destroying",
        "base: Creating",
        "middle: Creating",
        "top: Creating",
    ];
    in_order(project.configure(chain(2, false)).apply(), &order);
    in_order(project.configure(json!([])).apply(), &order[..3]);
}

#[test]
fn create_before_destroy_spreads_to_what_it_depends_on() {
    let run = Project::applied(chain(1, true)).configure(chain(2, true)).apply().says("+/- resource").never_says("-/+");
    in_order(
        run,
        &["base: Creating", "middle: Creating", "top: Creating", "top (deposed", "middle (deposed", "base (deposed"],
    );
}

#[test]
fn a_removed_create_before_destroy_object_goes_before_the_replaced_one_that_it_rests_on() {
    const TOP: &str = r#"
resource "terraform_data" "top" {
  input = terraform_data.base.id
  lifecycle {
    create_before_destroy = true
  }
}
"#;
    let base = |version: u32| format!("resource \"terraform_data\" \"base\" {{\n  triggers_replace = {version}\n}}\n");
    let folder = Folder::new();
    folder.write("main.tf", base(1) + TOP).run(&["apply", "-auto-approve"]).exits(0);
    let run = folder.write("main.tf", base(2)).run(&["apply", "-auto-approve"]);
    in_order(run, &["top: Destroying", "base: Destroying", "base: Creating"]);
}

#[test]
fn a_dependency_that_changes_direction_is_no_cycle() {
    let pair = |a: &str, b: &str| {
        json!([
            data(a, json!({"triggers_replace": a})),
            data(b, json!({"triggers_replace": format!("${{terraform_data.{a}.id}}")}))
        ])
    };
    let project = Project::applied(pair("x", "y"));
    in_order(
        project.configure(pair("y", "x")).apply(),
        &["y: Destroying", "x: Destroying", "y: Creating", "x: Creating"],
    );
}

#[test]
fn an_old_object_that_cannot_go_yet_stays_deposed() {
    let config = |path: &str| {
        json!([
            with(file("a", path, ""), json!({"lifecycle": {"create_before_destroy": true}})),
            file("b", &format!("{path}.b"), "${local_file.a.id}")
        ])
    };
    let project = Project::applied(config("old"));
    project.write("new.b", "in the way");
    project.configure(config("new")).apply().exits(1);
    assert_eq!(project.tree(), ["new", "new.b", "old"]);
    std::fs::remove_file(project.path().join("new.b")).unwrap();
    assert_eq!(project.plan(&[])["resource_changes"][1]["deposed"], project.state()["deposed"][0]["key"]);
    project.apply().exits(0).says("(deposed object");
    assert_eq!(project.tree(), ["new", "new.b"]);
}

#[test]
fn a_tainted_object_is_replaced() {
    let project = Project::applied(json!([file("a", "a", "")]));
    let mut state = project.state();
    state["resources"]["local_file.a"]["tainted"] = true.into();
    project.write("state.json", state.to_string());
    assert_eq!(project.changes(&[]), ["delete,create local_file.a replace_because_tainted"]);
    project.apply().exits(0);
    project.is_settled();
}

#[test]
fn ignore_changes_reaches_into_a_map() {
    let config = |a: u32, b: u32| {
        json!([data("t", json!({"input": {"a": a, "b": b}, "lifecycle": {"ignore_changes": ["input[\"a\"]"]}}))])
    };
    let project = Project::applied(config(1, 1));
    project.configure(config(2, 1)).is_settled();
    assert_eq!(
        project.configure(config(2, 2)).plan(&[])["resource_changes"][0]["change"]["after"]["input"],
        json!({"a": 1, "b": 2})
    );
}

#[test]
fn an_ignored_edit_survives_an_update() {
    let config = |mode: &str| {
        json!([with(file("a", "a", "seed"), json!({"mode": mode, "lifecycle": {"ignore_changes": ["content"]}}))])
    };
    let project = Project::applied(config("0644"));
    project.write("a", "edited");
    project.configure(config("0600")).apply().exits(0).says("1 changed");
    assert_eq!(project.read("a"), "edited");
    project.write("a", [0xff, 0xfe]);
    project.apply().exits(0).says("0 changed");
    project.configure(config("0644")).apply().exits(0).says("1 changed");
    assert_eq!(std::fs::read(project.path().join("a")).unwrap(), [0xff, 0xfe]);
}

#[test]
fn a_trigger_on_an_attribute_fires_only_when_that_changes() {
    let config = |input: u32, attribute: &str| {
        let lifecycle = json!({"replace_triggered_by": [format!("terraform_data.a[count.index].{attribute}")]});
        json!([data("a", json!({"count": 1, "input": input})), data("b", json!({"count": 1, "lifecycle": lifecycle}))])
    };
    let project = Project::applied(config(1, "id"));
    assert_eq!(project.configure(config(2, "id")).changes(&[]), ["update terraform_data.a[0]"]);
    assert_eq!(
        project.configure(config(2, "input")).changes(&[])[1],
        "delete,create terraform_data.b[0] replace_by_triggers"
    );
}

#[test]
fn conditions_stop_the_plan_or_else_the_apply() {
    let config = |kind: &str, condition: &str| {
        let lifecycle = json!({kind: [{"condition": condition, "error_message": "Not good."}]});
        json!([
            data("a", json!({"input": "x", "lifecycle": lifecycle})),
            data("b", json!({"depends_on": ["terraform_data.a"]}))
        ])
    };
    let early = Project::new(config("precondition", "${1 > 2}"));
    early.run(&["plan", "-out=p"]).exits(1).says("terraform_data.a: precondition failed: Not good.");
    let plan = early.run(&["show", "-json", "p"]).exits(0).json();
    assert_eq!((&plan["errored"], &plan["checks"][0]["status"]), (&json!(true), &json!("fail")));
    let late = Project::new(config("postcondition", "${self.output == \"y\"}"));
    assert_eq!(late.plan(&[])["checks"][0]["status"], "unknown");
    late.apply().exits(1).says("postcondition failed");
    assert_eq!(late.addresses(), ["terraform_data.a"]);
}

#[test]
fn a_targeted_plan_says_that_it_is_partial() {
    let project = Project::new(chain(1, false));
    project.run(&["apply", "-auto-approve", "-target=terraform_data.middle"]).exits(0).says("partly reconciled");
    assert_eq!(project.addresses(), ["terraform_data.base", "terraform_data.middle"]);
    assert_eq!(project.plan(&["-target=terraform_data.top"])["complete"], false);
    assert_eq!(project.changes(&["-destroy", "-target=terraform_data.middle"]), ["delete terraform_data.middle"]);
    assert_eq!(project.changes(&["-destroy", "-target=terraform_data.base"]).len(), 2);
}

#[test]
fn a_destroy_deletes_the_outputs_that_a_refresh_can_compute() {
    let project = Project::applied(json!([data("a", json!({}))]));
    let outputs = json!({"known": {"value": "${terraform_data.a.id}"}, "not_yet": {"value": "${terraform_data.b.id}"}});
    project.configure(json!({"resources": [data("a", json!({})), data("b", json!({}))], "outputs": outputs}));
    let changes = &project.plan(&["-destroy"])["output_changes"];
    assert_eq!((&changes["known"]["actions"], &changes["not_yet"]), (&json!(["delete"]), &Value::Null));
    project.run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(project.state()["outputs"], json!({}));
    project.run(&["plan", "-destroy", "-detailed-exitcode"]).exits(0);
}

#[test]
fn a_destroy_reports_a_pending_move_only_without_a_refresh() {
    let project = Project::applied(json!([data("a", json!({}))]));
    let moved = json!({"from": "terraform_data.a", "to": "terraform_data.b"});
    project.configure(json!({"resources": [data("b", json!({}))], "moved": [moved]}));
    let previous = |flags: &[&str]| project.plan(flags)["resource_changes"][0]["previous_address"].clone();
    assert_eq!(previous(&["-destroy"]), json!(null));
    assert_eq!(previous(&["-destroy", "-refresh=false"]), "terraform_data.a");
}
