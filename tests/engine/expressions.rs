//! Expressions. `expressions.txt` holds `EXPRESSION => JSON`, which a real engine must agree with too.

use serde_json::{Value, json};

use crate::engine::project::{Project, data};
use crate::support::Folder;

fn table() -> impl Iterator<Item = (String, &'static str, Value)> {
    include_str!("expressions.txt").lines().enumerate().map(|(number, line)| {
        let (expression, expected) = line.rsplit_once(" => ").unwrap();
        (format!("line{}", number + 1), expression, serde_json::from_str(expected).unwrap())
    })
}

fn outputs() -> Value {
    table().map(|(name, expression, _)| (name, json!({"value": format!("${{{expression}}}")}))).collect()
}

fn check_outputs(found: &Value) {
    table().for_each(|(name, expression, expected)| assert_eq!(found[name]["value"], expected, "{expression}"));
}

#[test]
fn the_table_holds() {
    let project = Project::new(json!({"resources": [], "outputs": outputs()}));
    project.write("page.tpl", "Hi ${name}");
    project.apply().exits(0);
    check_outputs(&project.run(&["output", "-json"]).json());
    project.is_settled();
}

#[test]
#[ignore = "needs tofu"]
fn the_table_holds_for_opentofu() {
    let folder = Folder::new();
    folder.write("main.tf.json", json!({"output": outputs()}).to_string()).write("page.tpl", "Hi ${name}");
    folder.tool("tofu", &["apply", "-auto-approve"]);
    check_outputs(&folder.tool("tofu", &["output", "-json"]).json());
}

#[test]
fn only_what_depends_on_an_unknown_is_unknown() {
    let input = json!({
        "template": "a-${terraform_data.a.id}", "sum": "${length(terraform_data.a.id) + 1}",
        "choice": "${terraform_data.a.id == \"\" ? 1 : 2}", "list": ["${terraform_data.a.id}", "k"],
        "length": "${length([terraform_data.a.id])}", "decided": "${false && terraform_data.a.id == \"\"}",
        "other_key": "${merge({a = terraform_data.a.id}, {b = 1}).b}",
    });
    let project = Project::new(json!([data("a", json!({})), data("b", json!({"input": input}))]));
    let change = &project.plan(&[])["resource_changes"][1]["change"];
    assert_eq!(change["after"]["input"], json!({"list": [null, "k"], "length": 1, "decided": false, "other_key": 1}));
    assert_eq!(
        change["after_unknown"]["input"],
        json!({"template": true, "sum": true, "choice": true, "list": [true, false]})
    );
    project.run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(project.state()["resources"]["terraform_data.b"]["attrs"]["output"]["sum"], 37);
}

#[test]
fn sets_and_awkward_fractions_come_back_from_the_state_unchanged() {
    let input = "${[toset([\"b\", \"a\"]), [for n in range(1, 200) : n / 7 / 1013]]}";
    Project::applied(json!([data("a", json!({"input": input}))])).is_settled();
}

#[test]
fn a_bad_expression_is_named_with_its_cause() {
    let range = "range(1000)";
    let cubic = format!("${{[for a in {range} : [for b in {range} : format(\"%999999s\", b)]]}}");
    for (expression, message) in [
        ("${1 / 0}", "divide by zero"),
        ("${9223372036854775807 + 1}", "64 bits"),
        ("${uper(\"a\")}", "did you mean `upper`"),
        ("${upper()}", "takes 1 argument"),
        ("${var.nope}", "var.nope is not declared"),
        ("${HOME}", "$${"),
        ("${[1][2]}", "no index 2"),
        ("a${null}", "not null"),
        ("${count.index}", "only in a block with `count`"),
        ("${1 +", "at line 1"),
        ("${file(\"..\")}", "outside the configuration's folder"),
        (&format!("${{{}1{}}}", "(".repeat(500), ")".repeat(500)), "64 nested"),
        (&format!("${{1}}{}", " ".repeat(1 << 20)), "limit of 1 MiB"),
        (&cubic, "limit of 256 MiB"),
    ] {
        Project::new(json!([data("a", json!({"input": expression}))]))
            .run(&["validate"])
            .exits(1)
            .says("terraform_data.a")
            .says(message);
    }
}

#[test]
fn a_saved_plan_keeps_the_binary_files_and_the_listings_that_it_read() {
    let input = "${[filebase64(\"in/logo.png\"), fileset(\"in\", \"*\")]}";
    let project = Project::new(json!([data("a", json!({"input": input}))]));
    project.write("in/logo.png", [0xff, 0x00]);
    project.plan(&[]);
    project.write("in/logo.png", "other").write("in/late.txt", "");
    project.run(&["apply", "saved.plan"]).exits(0);
    assert_eq!(project.state()["resources"]["terraform_data.a"]["attrs"]["output"], json!(["/wA=", ["logo.png"]]));
}

#[test]
fn the_clock_and_chance_are_read_by_the_apply() {
    let input = json!({"id": "${uuid()}", "now": "${timestamp()}", "planned": "${plantimestamp()}"});
    let project = Project::new(json!([data("a", json!({"input": input}))]));
    let plan = project.plan(&[]);
    assert_eq!(plan["resource_changes"][0]["change"]["after"]["input"], json!({"planned": plan["timestamp"]}));
    project.run(&["apply", "saved.plan"]).exits(0);
    let output = &project.state()["resources"]["terraform_data.a"]["attrs"]["output"];
    assert_eq!((output["id"].as_str().unwrap().len(), &output["planned"]), (36, &plan["timestamp"]));
}

#[test]
fn a_list_that_instances_share_is_still_each_modules_own() {
    let picked = "${element(terraform_data.a[*].input, count.index + 1)}${upper(\"n${count.index}\")}";
    let resources = [
        data("a", json!({"count": 2, "input": "${var.name}${count.index}"})),
        data("b", json!({"count": 2, "input": picked})),
    ];
    let call = json!({"name": "m", "source": "./m", "for_each": {"x": 1, "y": 1}, "inputs": {"name": "${each.key}"}});
    let project = Project::new(json!({"resources": [], "modules": [call]}));
    project.write("m/main.json", json!({"variables": {"name": {}}, "resources": resources}).to_string());
    project.apply().exits(0);
    let input = |address: &str| project.state()["resources"][address]["attrs"]["input"].clone();
    assert_eq!(input("module.m[\"x\"].terraform_data.b[0]"), "x1N0");
    assert_eq!(input("module.m[\"y\"].terraform_data.b[1]"), "y0N1");
}

#[test]
fn main_json_keeps_its_own_reading_where_terraform_has_another() {
    let input = json!({
        "types": "${[1] == tolist([1])}", "mixed": "${distinct([1, \"1\"])}", "sets": "${concat(toset([1]), [2])}",
        "letters": "${length(\"e\\u0301\")}", "large": "${format(\"%v\", 1000000)}",
        "marked": "${issensitive(lookup({a = 1}, \"a\", sensitive(2)))}",
    });
    let plan = Project::new(json!([data("a", json!({"input": input}))])).plan(&[]);
    assert_eq!(
        plan["resource_changes"][0]["change"]["after"]["input"],
        json!({"types": true, "mixed": [1, "1"], "sets": [1, 2], "letters": 2, "large": "1000000", "marked": true})
    );
}
