//! Local modules, and moves into, out of and between them.

use serde_json::{Value, json};

use crate::engine::project::{Project, data, file, with};

fn project(config: Value) -> Project {
    let project = Project::new(config);
    let page = json!({
        "variables": {"name": {}, "text": {"default": "text"}},
        "resources": [file("page", "${var.name}.txt", "${var.text}")],
        "outputs": {"id": {"value": "${local_file.page.id}"}, "name": {"value": "${var.name}"}},
    });
    project.write("page/main.json", page.to_string());
    project
}

fn call(name: &str, inputs: Value, more: Value) -> Value {
    with(json!({"name": name, "source": "./page", "inputs": inputs}), more)
}

#[test]
fn each_instance_of_a_module_has_its_own_values() {
    let config = |keys: &str| {
        let pages = call("pages", json!({"name": "${each.key}"}), json!({"for_each": format!("${{toset({keys})}}")}));
        let copies = call(
            "copies",
            json!({"name": "copy${count.index}", "text": "${module.pages[\"a\"].id}"}),
            json!({"count": 2}),
        );
        json!({"resources": [], "modules": [pages, copies], "outputs": {"ids": {"value": "${module.copies[*].id}"}}})
    };
    let project = project(config(r#"["a", "b"]"#));
    project.apply().exits(0).says("4 added");
    assert_eq!(project.read("copy1.txt"), "a.txt");
    assert_eq!(project.run(&["output", "-json", "ids"]).json(), json!(["copy0.txt", "copy1.txt"]));
    let changes = project.configure(config(r#"["a"]"#)).changes(&[]);
    assert_eq!(changes, [r#"delete module.pages["b"].local_file.page delete_because_no_module"#]);
}

#[test]
fn two_modules_may_use_each_others_outputs() {
    let a = call("a", json!({"name": "a", "text": "${module.b.name}"}), json!({}));
    let project = project(
        json!({"resources": [], "modules": [a, call("b", json!({"name": "b", "text": "${module.a.name}"}), json!({}))]}),
    );
    project.apply().exits(0);
    assert_eq!(project.read("a.txt") + &project.read("b.txt"), "ba");
}

#[test]
fn a_chain_of_moves_carries_an_object_into_a_module() {
    let project = project(json!([file("old", "a.txt", "text")]));
    project.apply().exits(0);
    project.configure(json!({
        "resources": [], "modules": [call("new", json!({"name": "a"}), json!({"count": 1}))],
        "moved": [{"from": "module.m", "to": "module.new[0]"}, {"from": "local_file.old", "to": "module.m.local_file.page"}],
    }));
    project.apply().exits(0).says("local_file.old has moved to module.new[0].local_file.page").says("0 destroyed");
    project.is_settled();
}

#[test]
fn adding_count_keeps_the_object() {
    let project = Project::applied(json!([data("a", json!({}))]));
    let plan = project.configure(json!([data("a", json!({"count": 1}))])).plan(&[]);
    assert_eq!(plan["resource_changes"][0]["previous_address"], "terraform_data.a");
    assert_eq!(plan["resource_changes"][0]["change"]["actions"], json!(["no-op"]));
}

#[test]
fn a_call_must_fit_its_module() {
    for (inputs, message) in [(json!({}), "must set `name`"), (json!({"name": "", "txet": ""}), "did you mean `text`")]
    {
        project(json!({"resources": [], "modules": [call("m", inputs, json!({}))]}))
            .run(&["validate"])
            .exits(1)
            .says(message);
    }
}

#[test]
fn a_target_in_one_instance_of_a_module_leaves_the_others_alone() {
    let project = Project::new(json!({"resources": [], "modules": [{"name": "m", "source": "./m", "count": 2}]}));
    let pair = [data("a", json!({})), data("b", json!({"input": "${terraform_data.a.id}"}))];
    project.write("m/main.json", json!({"resources": pair}).to_string());
    let both = |action: &str| ["a", "b"].map(|name| format!("{action} module.m[0].terraform_data.{name}"));
    assert_eq!(project.changes(&["-target=module.m[0]"]), both("create"));
    project.apply().exits(0);
    for target in ["-target=module.m[0]", "-target=module.m[0].terraform_data.a"] {
        assert_eq!(project.changes(&["-destroy", target]), both("delete"));
    }
}
