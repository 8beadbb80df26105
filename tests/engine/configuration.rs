//! Reading `main.json` and variables, and the commands' own manners.

use serde_json::{Value, json};

use crate::engine::project::{Project, data, dir, file, with};
use crate::support::Folder;

#[test]
fn a_mistake_is_refused_with_its_cause_and_nothing_is_written() {
    let cycle = json!([
        data("a", json!({"input": "${terraform_data.b.id}"})),
        data("b", json!({"depends_on": ["terraform_data.a"]}))
    ]);
    let moved =
        |from: &str, to: &str| json!({"from": format!("terraform_data.{from}"), "to": format!("terraform_data.{to}")});
    for (config, message) in [
        (json!({"resource": []}), "`resources` is required; is `resource` a misspelling"),
        (json!({"resources": [], "output": {}}), "did you mean `outputs`"),
        (json!({"version": 2, "resources": []}), "upgrade plangate"),
        (json!([{"type": "aws_instance", "name": "a"}]), "no resource type `aws_instance`"),
        (json!([with(file("a", "a", ""), json!({"contnet": ""}))]), "did you mean `content`"),
        (json!([with(file("a", "a", ""), json!({"sha256": ""}))]), "cannot be set"),
        (json!([with(file("a", "a", ""), json!({"mode": "rwx"}))]), "octal"),
        (json!([{"type": "local_dir", "name": "a"}]), "`path` is required"),
        (json!([dir("a", "x"), dir("a", "y")]), "declared twice"),
        (json!([dir("a.b", "x")]), "a name starts with"),
        (json!([data("a", json!({"count": -1}))]), "not negative"),
        (json!([data("a", json!({"count": 1_000_001}))]), "limit of 1000000"),
        (json!([data("a", json!({"for_each": ["x"]}))]), "toset"),
        (
            json!([data("a", json!({})), data("b", json!({"count": "${length(terraform_data.a.id)}"}))]),
            "known only after apply",
        ),
        (cycle, "cycle: terraform_data.b -> terraform_data.a -> terraform_data.b"),
        (json!({"resources": [], "moved": [moved("a", "b"), moved("b", "a")]}), "form a cycle"),
        (json!({"resources": [data("a", json!({}))], "moved": [moved("a", "b")]}), "still declared"),
        (json!({"resources": [dir("a", "a")], "removed": [{"from": "local_dir.a"}]}), "still declared"),
        (json!({"resources": [], "modules": [{"name": "m", "source": "./"}]}), "limit of 16"),
        (json!({"resources": [], "variables": {"v": {}}}), "-var v=VALUE"),
    ] {
        let project = Project::new(config);
        project.apply().exits(1).says(message);
        assert!(project.tree().is_empty() && !project.path().join("state.json").exists());
    }
}

#[test]
fn malformed_json_is_refused() {
    let deep = format!(r#"{{"resources": [], "locals": {{"a": {}{}}}}}"#, "[".repeat(500), "]".repeat(500));
    for (text, message) in
        [("", "not valid JSON"), (r#"{"resources": [], "resources": []}"#, "twice"), (&deep, "limit of 64")]
    {
        Folder::new().write("main.json", text).run(&["validate"]).exits(1).says("main.json").says(message);
    }
}

#[test]
fn files_saved_by_windows_tools_read_the_same() {
    let config = json!({"variables": {"v": {}}, "resources": [file("a", "a", "${var.v}")]});
    let utf16 = format!("\u{feff}{config:#}")
        .replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    let project = Project::new(json!([]));
    project.write("main.json", utf16).write("terraform.tfvars", "\u{feff}v = <<EOT\r\nzoë\r\nEOT\r\n");
    project.apply().exits(0);
    assert_eq!(project.read("a"), "zoë\n");
}

#[test]
fn the_last_source_of_a_variable_wins() {
    let project = Project::new(json!({"variables": {"v": {"default": "default"}}, "resources": []}));
    let value = |flags: &[&str]| project.plan(flags)["variables"]["v"]["value"].clone();
    assert_eq!(value(&[]), "default");
    project.plangate().args(["plan", "-out=saved.plan"]).env("TF_VAR_v", "environment").output().unwrap();
    assert_eq!(project.run(&["show", "-json", "saved.plan"]).json()["variables"]["v"]["value"], "environment");
    project.write("a.auto.tfvars", "v = \"auto\"").write("given.json", r#"{"v": "file", "w": 1}"#);
    assert_eq!(value(&[]), "auto");
    assert_eq!(value(&["-var", "v=a=b", "-var-file=given.json"]), "file");
    assert_eq!(value(&["-var-file=given.json", "-var", "v=a=b"]), "a=b");
    project.run(&["plan", "-var-file=given.json"]).exits(0).says("var.w, which is not declared");
    project.run(&["plan", "-var", "w=1"]).exits(1).says("var.w is not declared");
}

#[test]
fn variables_are_converted_and_validated() {
    let project = Project::new(json!({
        "variables": {
            "port": {"type": "number", "default": 80,
                     "validation": [{"condition": "${var.port < 1024}", "error_message": "${var.port} is too high."}]},
            "site": {"type": "object({name = string, tags = optional(set(string), [\"b\", \"a\"])})", "default": {"name": 1}},
        },
        "resources": [], "outputs": {"all": {"value": ["${var.port}", "${var.site}"]}},
    }));
    let planned: Value = project.plan(&["-var", "port=443", "-var", "site={name = 2}"]);
    assert_eq!(planned["output_changes"]["all"]["after"], json!([443, {"name": "2", "tags": ["a", "b"]}]));
    project.run(&["plan", "-var", "port=8080"]).exits(1).says("var.port: validation failed: 8080 is too high.");
    project.run(&["plan", "-var", "port=http"]).exits(1).says("a number is needed");
}

#[test]
fn apply_asks_only_when_there_is_something_to_do() {
    let project = Project::new(json!([file("a", "a", "x")]));
    project.run(&["apply"]).exits(1).says("-auto-approve");
    project.run_with_input(&["apply"], "y\n").exits(1).says("cancelled");
    project.run_with_input(&["apply", "-input=false"], "yes\n").exits(1);
    assert!(project.tree().is_empty());
    project.run_with_input(&["apply"], "yes\n").exits(0).says("1 added");
    project.run(&["apply"]).exits(0).never_says("Only `yes`");
}

#[test]
fn without_a_configuration_only_destroy_runs() {
    let project = Project::applied(json!([file("a", "a", "x")]));
    std::fs::remove_file(project.path().join("main.json")).unwrap();
    project.apply().exits(1).says("no configuration");
    assert_eq!(project.tree(), ["a"]);
    project.run(&["destroy", "-auto-approve"]).exits(0);
    assert!(project.tree().is_empty());
}

#[test]
fn chdir_moves_every_path() {
    let folder = Folder::new();
    folder.write("sub/main.json", json!({"resources": [file("a", "a", "x")]}).to_string());
    folder.run(&["-chdir=sub", "plan", "-out=p"]).exits(0);
    folder.run(&["-chdir=sub", "apply", "p"]).exits(0);
    folder.run(&["-chdir=sub", "state", "list"]).exits(0).says("local_file.a");
    assert_eq!(folder.read("sub/a"), "x");
}

#[test]
fn the_graph_shows_references_containment_and_orphans() {
    let project = Project::applied(json!([data("old", json!({}))]));
    project.configure(json!([dir("d", "d"), file("f", "d/f", ""), data("t", json!({"input": "${local_file.f.id}"}))]));
    let dot = project.run(&["graph"]).exits(0).says("digraph").says("terraform_data.old (destroy)");
    dot.says("\"local_file.f\" -> \"local_dir.d\"").says("\"terraform_data.t\" -> \"local_file.f\"");
    project
        .run(&["graph", "--format", "mermaid"])
        .exits(0)
        .says("flowchart")
        .says("n3[\"local_file.f\"]")
        .says("n3 --> n2");
}

#[test]
fn the_example_in_the_manual_applies() {
    let page = include_str!("../../docs/engine-configuration.md");
    let example = page.split("```json").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(
        Project::applied(serde_json::from_str(example).unwrap()).tree(),
        ["site", "site/about.html", "site/index.html"]
    );
}
