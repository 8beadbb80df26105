//! Sensitive values stay out of what people read, and other values stay text.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::engine::project::{Project, data, file};

fn config(secret: &str, resources: Value) -> Value {
    json!({"variables": {"s": {"default": secret, "sensitive": true}}, "resources": resources})
}

#[test]
fn no_secret_copy_or_digest_is_printed() {
    let with_secret = |secret: &str| {
        let source = data("a", json!({"input": {"key": "${var.s}", "open": "shown"}}));
        let copy = file("copy", "copy", "${terraform_data.a.output.key}");
        let mut config =
            config(secret, json!([source, copy, file("f", "f", "line\n${var.s}\n"), file("p", "${var.s}", "")]));
        config["outputs"] =
            json!({"copy": {"value": "${terraform_data.a.output}"}, "s": {"value": "${var.s}", "sensitive": true}});
        config
    };
    let project = Project::new(with_secret("hunter-one"));
    let mut said = project.apply().exits(0).says("shown").all();
    project.write("f", "hunter-drift");
    project.configure(with_secret("hunter-two")).plan(&[]);
    project.write("plan.json", project.run(&["show", "-json", "saved.plan"]).stdout);
    let commands = [
        "show saved.plan",
        "check plan.json --details",
        "apply saved.plan",
        "show",
        "output",
        "state show local_file.f",
        "plan -destroy",
    ];
    said.extend(commands.map(|command| project.run(&command.split(' ').collect::<Vec<_>>()).exits(0).all()));
    assert_eq!(project.run(&["output", "-raw", "s"]).stdout, "hunter-two");
    let digests = ["hunter-one", "hunter-two", "line\nhunter-two\n", "hunter-drift"]
        .map(|text| hex::encode(Sha256::digest(text)));
    assert!(!said.contains("hunter") && !digests.iter().any(|digest| said.contains(digest)), "{said}");
}

#[test]
fn no_error_repeats_a_secret() {
    let message = json!({"precondition": [{"condition": "${var.s == \"\"}", "error_message": "It is ${var.s}."}]});
    for resource in [
        data("a", json!({"input": "${tonumber(var.s)}"})),
        data("a", json!({"input": "${{}[var.s]}"})),
        data("a", json!({"input": "${file(var.s)}"})),
        data("a", json!({"input": "${regex(\"(${var.s}\", \"\")}"})),
        data("a", json!({"for_each": "${toset([var.s])}"})),
        data("a", json!({"lifecycle": message})),
        file("a", "../${var.s}", ""),
    ] {
        Project::new(config("hunter2", json!([resource]))).apply().exits(1).never_says("hunter2");
    }
}

#[test]
fn a_sensitive_output_must_say_so() {
    let mut config = config("hunter2", json!([]));
    config["outputs"] = json!({"o": {"value": ["${upper(var.s)}"]}});
    Project::new(config).run(&["plan"]).exits(1).says("\"sensitive\": true");
}

#[test]
fn becoming_sensitive_is_an_update_of_the_state_alone() {
    let project = Project::applied(json!([file("a", "a", "hunter2")]));
    let change = &project.configure(config("hunter2", json!([file("a", "a", "${var.s}")]))).plan(&[])["resource_changes"]
        [0]["change"];
    assert_eq!((&change["actions"], &change["before"]), (&json!(["update"]), &change["after"]));
    project.apply().exits(0).never_says("hunter2");
    project.is_settled();
}

#[test]
fn keys_and_values_cannot_drive_a_terminal_or_a_runner() {
    let text = "\u{1b}[2J\r\n::error::x\n##[error]y\u{202e}\n";
    let project = Project::new(json!([data("a", json!({"for_each": {text: 1}, "input": {text: text}}))]));
    for said in
        [project.apply(), project.run(&["show"]), project.run(&["state", "list"]), project.run(&["show", "-json"])]
    {
        let said = said
            .exits(0)
            .says("\\u001b")
            .never_says("\u{1b}")
            .never_says("\r")
            .never_says("\u{202e}")
            .never_says("##[")
            .all();
        assert!(!said.lines().any(|line| line.trim_start().starts_with("::")), "{said}");
    }
}

#[test]
fn a_saved_plan_only_names_an_ephemeral_variable() {
    let main = r#"
        variable "token" {
          ephemeral = true
        }
        resource "terraform_data" "a" {
          provisioner "local-exec" {
            command = "echo ${var.token} > seen.txt"
          }
        }"#;
    let folder = crate::support::Folder::new();
    folder.write("main.tf", main).run(&["plan", "-var", "token=first-token", "-out=saved.plan"]).exits(0);
    assert!(!folder.read("saved.plan").contains("first-token"));
    folder.run(&["apply", "saved.plan"]).exits(1).says("token");
    folder.run(&["apply", "-var", "token=second-token", "saved.plan"]).exits(0).never_says("second-token");
    assert_eq!(folder.read("seen.txt").trim(), "second-token");
}
