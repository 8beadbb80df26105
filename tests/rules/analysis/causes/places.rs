//! The file and line of a finding.

use serde_json::{Value, json};

use crate::rules::analysis::causes::case::{Case, check};
use crate::support::{Folder, Run, UNKNOWN, create, delete, plan, replace, update};

/// The place of the finding on `address`; the target that covers nothing makes every change one.
fn place(run: &Run, address: &str) -> Option<String> {
    let report = run.json();
    let finding = report["plans"][0]["findings"].as_array().unwrap().iter().find(|f| f["address"] == address).unwrap();
    Some(format!("{}:{}", finding["location"]["file"].as_str()?, finding["location"]["line"]))
}

const ALL: [&str; 2] = ["--target", "x_y.none"];
const HOST: &str = r#"module.app["eu"].terraform_data.this"#;
const HOST_PLACE: &str = "modules/part/main.tf:3";

fn checkout() -> Folder {
    let case = Case::named("for-each-modules");
    case.checkout(&case.recorded_plan())
}

#[test]
fn paths_start_at_the_top_of_the_repository_wherever_the_command_runs() {
    let folder = checkout();
    assert_eq!(place(&check(&folder, &[&ALL[..], &["--chdir", "live"]].concat()), HOST).unwrap(), HOST_PLACE);
    let arguments = |plan| [&["check", plan, "--format", "json"], &ALL[..]].concat();
    let inside = folder.plangate().current_dir(folder.path().join("live")).args(arguments("../plan.json")).output();
    assert_eq!(place(&Run::of(&inside.unwrap()), HOST).unwrap(), HOST_PLACE);
    folder.write("live/plan.json", folder.read("plan.json"));
    assert_eq!(place(&folder.run(&arguments("live/plan.json")), HOST).unwrap(), HOST_PLACE);
}

#[test]
fn sources_of_another_plan_give_no_place() {
    let folder = checkout();
    let live = folder.read("live/main.tf").replace("../modules", "./modules");
    folder.write("main.tf", &live);
    assert_eq!(place(&check(&folder, &ALL), HOST).unwrap(), HOST_PLACE);
    folder.write("main.tf", live + "resource \"x_y\" \"other\" {}\n");
    assert_eq!(place(&check(&folder, &ALL), HOST), None);
}

#[test]
fn a_source_that_does_not_parse_costs_only_the_place() {
    let folder = checkout();
    for broken in ["locals {".to_owned(), format!("locals {{ a = {} }}", "[".repeat(10_000))] {
        folder.write("modules/part/broken.tf", broken);
        let run = check(&folder, &[&ALL[..], &["--chdir", "live"]].concat()).exits(0).says("modules/part/broken.tf:");
        assert_eq!(place(&run, HOST), None);
    }
}

#[test]
fn a_finding_points_at_its_attribute_or_at_the_nearest_thing_written() {
    let mut forced = crate::support::replace("x_y.a", json!({"a": 1, "disk": []}), json!({"a": 2, "disk": [{}]}));
    forced["change"]["replace_paths"] = json!([["disk", 0, "size"]]);
    let resized = |address| update(address, json!({"size": 1}), json!({"size": 2}));
    let gone = ["x_y.removed", "x_y.gone"].map(|address| delete(address, json!({})));
    let entries: Vec<Value> = [forced, resized("x_y.j"), resized("module.m.x_y.a")].into_iter().chain(gone).collect();
    let folder = Folder::new();
    folder.write("a.tf", "resource \"x_y\" \"a\" {\r\n  a = 2\r\n\r\n  disk {}\r\n}\r\n");
    folder.write("b.tf", "# Remote.\nmodule \"m\" { source = \"acme/m/x\" }\nremoved { from = x_y.removed }");
    folder.write("c.tf.json", "{\"resource\": {\"x_y\": {\n\"j\": {\n\"size\": 2}}}}");
    let run = folder.check(&plan(&entries), &ALL);
    let places = ["x_y.a", "x_y.j", "module.m.x_y.a", "x_y.removed", "x_y.gone"].map(|address| place(&run, address));
    assert_eq!(places.map(Option::unwrap_or_default), ["a.tf:4", "c.tf.json:3", "b.tf:2", "b.tf:3", ""]);
}

#[test]
fn a_finding_points_at_the_attribute_that_it_is_about() {
    let line = |type_name: &str, entry, arguments: &[&str]| {
        let body = "  arn = 1\n  cidr_blocks = 1\n  ipv6_cidr_blocks = 1\n  size = 1\n";
        let folder = Folder::new();
        folder.write("main.tf", format!("resource \"{type_name}\" \"a\" {{\n{body}}}\n"));
        let report = folder.check(&plan(&[entry]), arguments).json();
        let mut findings = report["plans"][0]["findings"].as_array().unwrap().iter();
        findings.find(|found| found["rule"] != "unclassified-destroy").unwrap()["location"]["line"].clone()
    };
    let open = json!({"ipv6_cidr_blocks": ["::/0"], "protocol": "-1"});
    assert_eq!(line("aws_security_group_rule", create("aws_security_group_rule.a", open), &[]), 4);

    let before = || json!({"arn": "a", "size": 1});
    let after = || json!({"arn": UNKNOWN, "cidr_blocks": ["a"], "size": 2});
    assert_eq!(line("x_y", update("x_y.a", before(), after()), &["--target", "x_y.b"]), 3);
    assert_eq!(line("random_id", replace("random_id.a", before(), after()), &["--target", "x_y.b"]), 5);
}
