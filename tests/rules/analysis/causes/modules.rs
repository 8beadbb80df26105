//! `--since` on modules from a registry, with and without their sources.

use serde_json::{Value, json};

use crate::rules::analysis::causes::references::configured;
use crate::rules::analysis::causes::since::{scope, since};
use crate::support::{Folder, plan, update};

pub const CALL: &str =
    "module \"m\" {\n  source  = \"acme/m/x\"\n  version = \"1.0\"\n  size    = 5\n  name    = 7\n}\n";

/// Updates `a` and `b` inside the module, whose attribute `v` has these references.
pub fn in_module(references: [&str; 2]) -> Value {
    let changes = ["a", "b"].map(|name| update(&format!("module.m.x_y.{name}"), json!({"v": 1}), json!({"v": 2})));
    let resources = [configured("a", "v", &references[..1]), configured("b", "v", &references[1..])];
    let mut plan = plan(&changes);
    plan["configuration"]["root_module"] = json!({"module_calls": {"m": {"module": {"resources": resources}}}});
    plan
}

#[test]
fn an_edit_to_a_file_that_a_module_is_pointed_at_explains_its_readers() {
    for path in ["\"${path.module}/src\"", "[\"src/app.py\"]", "[{ path = \"src\", patterns = [\"docs\"] }]"] {
        for (edited, scopes) in [("src/app.py", "target unexplained"), ("docs/a.md", "unexplained unexplained")] {
            let folder = Folder::new();
            folder.write("main.tf", CALL.replace("size    = 5", &format!("source_path = {path}")));
            folder.write("src/app.py", "1").write("docs/a.md", "1").commit().write(edited, "2");
            let run = folder.check(&in_module(["local.hash", "var.name"]), &["--since", "HEAD"]);
            assert_eq!(scope(&run), scopes, "{path}");
        }
    }
}

#[test]
fn a_branch_that_lacks_an_edit_to_such_a_file_is_behind() {
    for (edited, advice) in [("src/app.py", "Update the branch"), ("docs/a.md", "merged earlier")] {
        let folder = Folder::new();
        folder.write("main.tf", CALL.replace("size    = 5", "source_path = \"src\""));
        folder.write("src/app.py", "1").commit().tool("git", &["branch", "work"]);
        folder.write(edited, "2").commit().tool("git", &["checkout", "-q", "work"]);
        folder.check(&in_module(["local.hash", "var.name"]), &["--since", "main"]).says(advice);
    }
}

#[test]
fn any_argument_may_feed_a_policy_document_of_a_module_without_sources() {
    let mut plan = in_module(["data.aws_iam_policy_document.this.json", "data.aws_region.this.name"]);
    let resources = &mut plan["configuration"]["root_module"]["module_calls"]["m"]["module"]["resources"];
    for kind in ["aws_iam_policy_document", "aws_region"] {
        resources.as_array_mut().unwrap().push(json!({"mode": "data", "type": kind, "name": "this"}));
    }
    assert_eq!(scope(&since(CALL, &CALL.replace('5', "6"), &plan)), "target unexplained");
    assert_eq!(scope(&since(CALL, CALL, &plan)), "unexplained unexplained");
}

#[test]
fn an_installed_module_is_followed_through_its_locals() {
    let module = "locals {\n  size = var.size\n  name = var.name\n}\n\
                  resource \"x_y\" \"a\" { v = local.size }\nresource \"x_y\" \"b\" { v = local.name }\n";
    let manifest = json!({"Modules": [{"Key": "", "Dir": "."}, {"Key": "m", "Dir": ".terraform/modules/m"}]});
    let stale = module.replace("\"b\"", "\"c\"");
    for (installed, scopes) in [(module, "target unexplained"), (&stale, "target target")] {
        let folder = Folder::new();
        folder.write("main.tf", CALL).commit().write("main.tf", CALL.replace('5', "6"));
        folder.write(".terraform/modules/modules.json", manifest.to_string());
        folder.write(".terraform/modules/m/main.tf", installed);
        assert_eq!(scope(&folder.check(&in_module(["local.size", "local.name"]), &["--since", "HEAD"])), scopes);
    }
}

#[test]
#[ignore = "needs tofu"]
fn a_saved_plan_brings_the_sources_of_its_remote_modules() {
    let module = Folder::new();
    let part = |name| {
        format!(
            "variable \"{name}\" {{}}\nlocals {{ {name} = upper(var.{name}) }}\n\
             resource \"terraform_data\" \"{name}\" {{ input = local.{name} }}\n"
        )
    };
    module.write("main.tf", part("a") + &part("b")).commit();
    let source = format!("git::file://{}", module.path().display());
    let call = |a| format!("variable \"b\" {{}}\nmodule \"m\" {{\n source = \"{source}\"\n a = {a}\n b = var.b\n}}\n");
    let folder = Folder::new();
    folder.write("main.tf", call(1)).commit().tool("tofu", &["init"]);
    folder.tool("tofu", &["apply", "-auto-approve", "-var=b=1"]);
    folder.write("main.tf", call(2)).tool("tofu", &["plan", "-var=b=2", "-out=tfplan"]);
    std::fs::remove_dir_all(folder.path().join(".terraform")).unwrap();
    assert_eq!(scope(&folder.run(&["check", "tfplan", "--since", "HEAD", "--format", "json"])), "target unexplained");
}
