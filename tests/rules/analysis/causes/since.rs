//! `--since` against repositories in their various states.

use serde_json::{Value, json};

use crate::rules::analysis::causes::case::{Case, check, field, flagged};
use crate::rules::analysis::causes::references::configured;
use crate::support::{Folder, Run, UNKNOWN, create, plan, unchanged, update};

const RESOURCE: &str = "resource \"x_y\" \"a\" {\n  size = 1\n}\n";

pub fn resized() -> Value {
    plan(&[update("x_y.a", json!({"size": 1}), json!({"size": 2}))])
}

pub fn scope(run: &Run) -> String {
    field(run, "scope").into_values().collect::<Vec<_>>().join(" ")
}

/// A repository whose last commit resizes the resource.
fn edited() -> Folder {
    let folder = Folder::new();
    folder.write("main.tf", RESOURCE).commit().write("main.tf", RESOURCE.replace('1', "2")).commit();
    folder
}

#[test]
fn the_comparison_is_with_the_merge_base_and_not_the_tip() {
    let folder = Folder::new();
    folder.write("main.tf", RESOURCE).commit().tool("git", &["branch", "work"]);
    folder.write("main.tf", RESOURCE.replace('1', "3")).commit().tool("git", &["checkout", "-q", "work"]);
    let behind = folder.check(&resized(), &["--since", "main"]).says("Update the branch").never_says("merged earlier");
    assert_eq!(scope(&behind), "unexplained");
    folder.write("main.tf", RESOURCE.replace('1', "2")).commit();
    assert_eq!(scope(&folder.check(&resized(), &["--since", "main"])), "target");
}

#[test]
fn a_shallow_clone_is_told_how_to_fetch_the_base() {
    let origin = edited();
    origin.tool("git", &["branch", "base", "HEAD~1"]);
    let clone = Folder::new();
    let url = format!("file://{}", origin.path().display());
    clone.tool("git", &["clone", "-q", "--depth", "1", "--no-single-branch", &url, "."]);
    clone.check(&resized(), &["--since", "origin/base"]).exits(1).says("git fetch --unshallow");
    clone.check(&resized(), &["--since", "HEAD~1"]).exits(1).says("fetch-depth: 0");
    clone.tool("git", &["fetch", "-q", "--unshallow"]);
    assert_eq!(scope(&clone.check(&resized(), &["--since", "origin/base"])), "target");
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    Folder::new().write("main.tf", RESOURCE).check(&resized(), &["--since", "main"]).exits(1).says("not a git repo");
    edited().check(&resized(), &["--since=--output=x"]).exits(1).says("is not a commit");
    edited().write("main.tf", "").check(&resized(), &["--since", "HEAD~1"]).exits(1).says("--chdir");
    let broken = edited();
    broken.write("b.tf", "locals {\n  password = \"hunter2-canary\" oops\n}\n");
    broken.check(&resized(), &["--since", "HEAD~1"]).exits(1).says("b.tf:2").never_says("hunter2");
}

#[test]
fn line_ends_and_encodings_are_no_edit() {
    let heredoc = "resource \"x_y\" \"a\" {\n  size = <<-EOT\n    one\n    two\n  EOT\n}\n";
    let utf16: Vec<_> = format!("\u{feff}{heredoc}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let indented = heredoc.replace("    ", "      ");
    for saved in [format!("\u{feff}{}", heredoc.replace('\n', "\r\n")).into_bytes(), utf16, indented.into_bytes()] {
        let folder = Folder::new();
        folder.write("main.tf", heredoc).commit().write("main.tf", saved);
        assert_eq!(scope(&folder.check(&resized(), &["--since", "HEAD"])), "unexplained");
    }
}

#[test]
fn json_override_and_tofu_files_are_sources() {
    let json = r#"{"resource": {"x_y": {"a": {"size": "${local.size}"}}}, "locals": [{"size": 1}]}"#;
    let folder = Folder::new();
    folder.write("main.tf.json", json).commit().write("main.tf.json", json.replace('1', "2"));
    assert_eq!(scope(&folder.check(&resized(), &["--since", "HEAD"])), "target");

    for (name, terraform) in [("a_override.tf", "target"), ("main.tofu", "unexplained")] {
        let folder = Folder::new();
        folder.write("main.tf", RESOURCE).commit().write(name, RESOURCE.replace('1', "2"));
        assert_eq!(scope(&folder.check(&resized(), &["--since", "HEAD"])), "target", "{name}");
        let mut by_terraform = resized();
        by_terraform["complete"] = true.into();
        assert_eq!(scope(&folder.check(&by_terraform, &["--since", "HEAD"])), terraform, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn an_edit_shows_through_a_link() {
    let folder = Folder::new();
    folder.write("shared/main.tf", RESOURCE).write("live/README", "");
    std::os::unix::fs::symlink("../shared/main.tf", folder.path().join("live/main.tf")).unwrap();
    folder.commit().write("shared/main.tf", RESOURCE.replace('1', "2"));
    assert_eq!(scope(&folder.check(&resized(), &["--since", "HEAD", "--chdir", "live"])), "target");
}

#[test]
fn a_provider_bump_is_named_and_excuses_nothing() {
    let lock = "provider \"registry.terraform.io/acme/x\" {\n  version = \"5.1.0\"\n}\n";
    let required = "terraform {\n  required_providers {\n    x = { version = \"5.1.0\" }\n  }\n}\n";
    let other = lock.replace("/x", "/z");
    for (name, text, said) in [
        (".terraform.lock.hcl", lock, "provider x went from 5.1.0 to 6.1.0"),
        ("versions.tf", required, "the required version of provider x"),
        ("provider.tf", "provider \"x\" { region = 5 }", "`region` of provider x"),
        (".terraform.lock.hcl", &other, "no known cause"),
    ] {
        let folder = Folder::new();
        folder.write("main.tf", RESOURCE).write(name, text).commit().write(name, text.replace('5', "6"));
        let run = folder.check(&resized(), &["--since", "HEAD"]).says(said);
        assert_eq!(run.findings(), ["review out-of-scope x_y.a"]);
    }
}

#[test]
fn default_tags_explain_changes_of_tags_alone() {
    let provider = "locals { team = 1 }\nprovider \"x\" {\n  default_tags { tags = { team = local.team } }\n}\n";
    let folder = Folder::new();
    folder.write("main.tf", RESOURCE).write("p.tf", provider).commit().write("p.tf", provider.replace('1', "2"));
    let tagged = plan(&[update("x_y.a", json!({"tags_all": {"team": "1"}}), json!({"tags_all": {"team": "2"}}))]);
    assert_eq!(scope(&folder.check(&tagged, &["--since", "HEAD"])), "target");
    assert_eq!(scope(&folder.check(&resized(), &["--since", "HEAD"])), "unexplained");
}

#[test]
fn a_remote_module_is_followed_through_the_plan() {
    let call = "module \"m\" {\n  source = \"acme/m/x\"\n  version = \"1.0\"\n  size = 2\n  name = 3\n}\n";
    let changes = ["a", "b"].map(|name| update(&format!("module.m.x_y.{name}"), json!({"v": 1}), json!({"v": 2})));
    let mut plan = plan(&changes);
    let resources = [configured("a", "v", &["var.size"]), configured("b", "v", &["var.name"])];
    plan["configuration"]["root_module"] = json!({"module_calls": {"m": {"module": {"resources": resources}}}});
    for (old, new, scopes) in [("2", "4", "target unexplained"), ("1.0", "1.1", "target target")] {
        let folder = Folder::new();
        folder.write("main.tf", call).commit().write("main.tf", call.replace(old, new));
        assert_eq!(scope(&folder.check(&plan, &["--since", "HEAD"])), scopes);
    }
}

#[test]
fn a_root_module_in_a_subfolder_is_found_unless_several_fit() {
    let case = Case::named("for-each-modules");
    let folder = case.checkout(&case.recorded_plan());
    assert_eq!(flagged(&check(&folder, &["--since", "HEAD"])).len(), 2);
    folder.write("copy/main.tf", folder.read("live/main.tf"));
    check(&folder, &["--since", "HEAD"]).exits(1).says("copy and live");
}

#[test]
fn each_terragrunt_unit_is_compared_with_its_own_inputs() {
    let mut plan = resized();
    plan["variables"] = json!({"size": {"value": "2"}});
    plan["configuration"]["root_module"] = json!({"resources": [configured("a", "size", &["var.size"])]});
    for source in ["../../modules//app", "git::https://example.invalid/app.git?ref=v1"] {
        let unit = |size| format!("terraform {{ source = \"{source}\" }}\ninputs = {{ size = {size} }}\n");
        let folder = Folder::new();
        folder.write("modules/app/main.tf", format!("variable \"size\" {{}}\n{}", RESOURCE.replace('1', "var.size")));
        folder.write("prod/app/terragrunt.hcl", unit(2)).write("staging/app/terragrunt.hcl", unit(1)).commit();
        folder.write("staging/app/terragrunt.hcl", unit(2));
        folder
            .write("out/prod/app/tfplan.json", plan.to_string())
            .write("out/staging/app/tfplan.json", plan.to_string());
        let report = folder.run(&["check", "out", "--since", "HEAD", "--format", "json"]).exits(0).json();
        let scopes = [0, 1].map(|at| report["plans"][at]["changes"][0]["scope"].clone());
        assert_eq!(scopes, ["unexplained", "target"], "{source}");
    }
}

#[test]
fn with_a_target_too_a_change_must_satisfy_both() {
    let both = |since, target| scope(&edited().check(&resized(), &["--since", since, "--target", target]));
    assert_eq!(both("HEAD~1", "x_y.a"), "target");
    assert_eq!(both("HEAD~1", "x_y.b"), "unexplained");
    assert_eq!(both("HEAD", "x_y.a"), "unexplained");
}

/// The review of `plan` when `main.tf` goes from `before` to `after`.
pub fn since(before: &str, after: &str, plan: &Value) -> Run {
    Folder::new().write("main.tf", before).commit().write("main.tf", after).check(plan, &["--since", "HEAD"])
}

#[test]
fn a_new_moved_block_explains_its_move() {
    let mut moved = unchanged("x_y.b", json!({"size": 1}));
    moved["previous_address"] = json!("x_y.a");
    let renamed = RESOURCE.replace("\"a\"", "\"b\"") + "moved {\n  from = x_y.a\n  to = x_y.b\n}\n";
    assert_eq!(scope(&since(RESOURCE, &renamed, &plan(&[moved]))), "target");
}

#[test]
fn an_edit_excuses_the_undoing_of_drift_only_if_it_takes_effect() {
    let mut reverting = resized();
    reverting["resource_drift"] = json!([update("x_y.a", json!({"size": 2}), json!({"size": 1}))]);
    let block = |body: &str| format!("resource \"x_y\" \"a\" {{\n{body}\n}}\n");
    let scope_after = |before, plan: &Value| scope(&since(&block(before), &block("size = 2"), plan));
    assert_eq!(scope_after("size = 2\nnote = 1", &reverting), "drift");
    assert_eq!(scope_after("size = 2\nnote = 1", &resized()), "target");
    assert_eq!(scope_after("size = 3", &reverting), "target");
    assert_eq!(scope_after("size = 2\nlifecycle { ignore_changes = [size] }", &reverting), "target");
}

#[test]
fn any_argument_of_a_remote_module_may_feed_its_dynamic_blocks() {
    let call = "module \"m\" {\n  source = \"acme/m/x\"\n  port = 1\n}\n";
    let scope_with = |rules| {
        let mut plan = plan(&[update("module.m.x_y.a", json!({"rule": [{"port": 1}]}), json!({"rule": rules}))]);
        let module = json!({"resources": [configured("a", "name", &[])]});
        plan["configuration"]["root_module"] = json!({"module_calls": {"m": {"module": module}}});
        scope(&since(call, &call.replace('1', "2"), &plan))
    };
    assert_eq!([scope_with(json!([{"port": 2}])), scope_with(json!(UNKNOWN))], ["target", "unexplained"]);
}

#[test]
fn the_suspect_is_the_blocks_own_provider_and_never_explains_a_create() {
    let sources = |region| format!("{RESOURCE}provider \"z\" {{ region = {region} }}\n");
    let review = |mut plan: Value| {
        let block = json!({"type": "x_y", "name": "a", "provider_config_key": "z"});
        plan["configuration"]["root_module"]["resources"] = json!([block]);
        since(&sources(5), &sources(6), &plan)
    };
    review(resized()).says("`region` of provider z");
    review(plan(&[create("x_y.a", json!({"size": 1}))])).says("no known cause");
}

#[test]
fn a_base_that_moved_on_elsewhere_is_not_blamed() {
    let folder = Folder::new();
    folder.write("main.tf", RESOURCE).commit().tool("git", &["branch", "work"]);
    folder.write("other/main.tf", RESOURCE).write("README.md", "").commit().tool("git", &["checkout", "-q", "work"]);
    folder.check(&resized(), &["--since", "main"]).says("merged earlier");
}

/// Two instances whose sizes both change in the plan.
pub fn both_resized() -> Value {
    plan(&["a", "b"].map(|key| update(&format!("x_y.a[\"{key}\"]"), json!({"size": 1}), json!({"size": 2}))))
}

#[test]
fn an_edit_to_one_key_is_followed_through_any_function() {
    for each in [
        "{ for name, size in local.sizes : lower(name) => max(size, 0) }",
        "zipmap(sort(keys(local.sizes)), values(local.sizes))",
        "jsondecode(jsonencode(local.sizes))",
        "{ for pair in setproduct(keys(local.sizes), [0]) : pair[0] => local.sizes[pair[0]] }",
    ] {
        let sources = |size| {
            let resource = format!("resource \"x_y\" \"a\" {{\n  for_each = {each}\n  size = each.value\n}}\n");
            format!("locals {{ sizes = {{ a = {size}, b = 2 }} }}\n{resource}")
        };
        assert_eq!(scope(&since(&sources(1), &sources(2), &both_resized())), "target unexplained", "{each}");
    }
}

#[test]
fn another_way_to_compute_the_same_value_is_no_edit() {
    let after = RESOURCE.replace('1', "length(cidrsubnets(\"10.0.0.0/8\", 8))");
    assert_eq!(scope(&since(RESOURCE, &after, &resized())), "unexplained");
}

#[test]
fn what_cannot_be_evaluated_is_compared_by_what_it_reads() {
    for size in ["provider::x::double(local.n)", "local.n.missing", "[1][local.n + 5]"] {
        let sources =
            |n, other| format!("locals {{\n  n = {n}\n  other = {other}\n}}\n{}", RESOURCE.replace('1', size));
        assert_eq!(scope(&since(&sources(1, 1), &sources(2, 1), &resized())), "target", "{size}");
        assert_eq!(scope(&since(&sources(1, 1), &sources(1, 2), &resized())), "unexplained", "{size}");
    }
}

#[test]
fn an_edit_to_one_key_of_a_yaml_file_explains_that_key_alone() {
    let resource = "resource \"x_y\" \"a\" {\n  for_each = yamldecode(file(\"sizes.yaml\"))\n  size = each.value\n}\n";
    for (edited, scopes) in
        [("a: 2\nb: 2\n", "target unexplained"), ("# Sizes\nb: 2\na: 1\n", "unexplained unexplained")]
    {
        let folder = Folder::new();
        folder.write("main.tf", resource).write("sizes.yaml", "a: 1\nb: 2\n").commit().write("sizes.yaml", edited);
        assert_eq!(scope(&folder.check(&both_resized(), &["--since", "HEAD"])), scopes);
    }
}
