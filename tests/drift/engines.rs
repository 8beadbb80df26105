//! Real engines, with the `local` provider.

use crate::drift::stand_in::script;
use crate::drift::*;

const FILE: &str = r#"resource "local_file" "a" {
  filename = "a.txt"
  content  = "hello"
}
"#;

/// The mirror holds the provider under this name only.
const PROVIDERS: &str = r#"terraform {
  required_providers {
    local = { source = "registry.terraform.io/hashicorp/local" }
  }
}"#;

/// A folder whose engines install providers from the mirror.
fn with_mirror() -> Folder {
    let plugins = std::env::var("PLANGATE_TEST_PLUGINS").expect("PLANGATE_TEST_PLUGINS names the provider mirror");
    let folder = Folder::new();
    folder.write(".terraformrc", format!("provider_installation {{\n filesystem_mirror {{ path = {plugins:?} }}\n}}"));
    folder
}

fn apply(folder: &Folder, engine: &str, root: &str, source: &str) {
    let chdir = format!("-chdir={root}");
    folder.write(&format!("{root}/main.tf"), source).tool(engine, &[&chdir, "init"]);
    folder.tool(engine, &[&chdir, "apply", "-auto-approve"]);
}

#[test]
#[ignore = "needs tofu"]
fn a_tree_of_clean_edited_unapplied_broken_and_hanging_roots_also_behind_a_wrapper() {
    let folder = with_mirror();
    let follower = r#"resource "terraform_data" "b" { input = local_file.a.id }"#;
    for root in ["clean", "edited", "unapplied", "broken", "hanging"] {
        folder.write(&format!("roots/{root}/providers.tf"), PROVIDERS);
    }
    apply(&folder, "tofu", "roots/clean", FILE);
    apply(&folder, "tofu", "roots/edited", &format!("{FILE}{follower}"));
    apply(&folder, "tofu", "roots/unapplied", FILE);
    folder.write("roots/edited/a.txt", "edited").write("roots/unapplied/main.tf", FILE.replace("hello", "new"));
    folder.write("roots/broken/main.tf", FILE.replace("hello", "canary ${var.missing}"));
    // The provider waits for ever for someone to write to the pipe.
    folder.write("roots/hanging/main.tf", r#"data "local_file" "a" { filename = "pipe" }"#);
    folder.tool("mkfifo", &["roots/hanging/pipe"]);
    let wrapper =
        "#!/bin/sh\n[ $1 = plan ] && set -- \"$@\" -detailed-exitcode\ntofu \"$@\"\ns=$?\n[ $s = 2 ] || exit $s\n";
    script(&folder, "wrapper", wrapper);
    let state = folder.read("roots/edited/terraform.tfstate");

    for engine in ["tofu", "./wrapper"] {
        let run = folder.run(&["drift", "--run", "roots", "--engine", engine, "--timeout", "20s", "-j", "5", "--json"]);
        let run = run.exits(1).says("undeclared input variable").says("timed out").never_says("canary");
        assert_eq!(verdicts(&run), ["broken error", "clean clean", "edited drift", "hanging error", "unapplied drift"]);
        let (edited, unapplied) = (&run.json()["plans"][2], &run.json()["plans"][4]);
        // This provider reports a file with other content as gone.
        assert_eq!(rows(&edited["drift"], &["kind", "downstream"]), [r#"deleted ["terraform_data.b"]"#]);
        assert_eq!(rows(&unapplied["unapplied"], &["action", "address"]), ["replace local_file.a"]);
        assert_eq!([&edited["unapplied"], &unapplied["drift"]], [&json!([]); 2]);
        // Opening a pipe to write without waiting fails unless a reader is still there.
        let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK;
        assert!(rustix::fs::open(folder.path().join("roots/hanging/pipe"), flags, rustix::fs::Mode::empty()).is_err());

        folder.run(&["drift", "--run", "roots/edited", "--engine", engine]).exits(2);
        folder.run(&["drift", "--run", "roots/clean", "--engine", engine]).exits(0);
    }
    folder.run(&["drift", "--run", "roots/unapplied", "--refresh-only"]).exits(0);
    folder.run(&["drift", "--run", "roots/edited", "--refresh-only"]).exits(2);
    assert_eq!(folder.read("roots/edited/terraform.tfstate"), state);
    assert_eq!(folder.read("roots/edited/a.txt"), "edited");
}

#[test]
#[ignore = "needs terraform"]
fn a_workspace_is_planned_and_a_misspelt_one_is_not_created() {
    let folder = with_mirror();
    folder.write("a/main.tf", FILE);
    folder.run(&["drift", "--run", "a", "--workspace", "blue"]).exits(1).says("no workspace `blue`");
    assert!(!folder.path().join("a/terraform.tfstate.d").exists());
    folder.tool("terraform", &["-chdir=a", "workspace", "new", "blue"]);
    folder.tool("terraform", &["-chdir=a", "apply", "-auto-approve"]);
    folder.tool("terraform", &["-chdir=a", "workspace", "select", "default"]);
    folder.run(&["drift", "--run", "a", "--workspace", "blue"]).exits(0);
    folder.run(&["drift", "--run", "a"]).exits(2);
}

#[test]
#[ignore = "needs terragrunt and tofu"]
fn terragrunt_units_are_planned_with_their_dependencies() {
    let folder = with_mirror();
    let source = "terraform { source = \"../parts//echo\" }\n";
    folder.write("parts/echo/main.tf", "variable \"x\" {}\noutput \"x\" { value = var.x }");
    folder.write("base/terragrunt.hcl", format!("{source}inputs = {{ x = 1 }}"));
    let dependency = "dependency \"base\" { config_path = \"../base\" }\ninputs = { x = dependency.base.outputs.x }";
    folder
        .write("app/terragrunt.hcl", format!("{source}{dependency}"))
        .write("bad/terragrunt.hcl", "inputs = local.none");
    folder.tool("terragrunt", &["run", "--working-dir", "base", "--non-interactive", "--", "apply", "-auto-approve"]);
    let run = folder.run(&["drift", "--run", ".", "--json"]).exits(1).says("Unsupported attribute");
    assert_eq!(verdicts(&run), ["app drift", "bad error", "base clean"]);
}

#[test]
#[ignore = "needs terragrunt and tofu"]
fn the_units_of_a_stack_are_planned_and_excluded_units_are_not() {
    let folder = with_mirror();
    let exclude = |more: &str| format!("exclude {{\n if = true\n {more}\n}}\n");
    for (unit, text) in [
        ("template", String::new()),
        ("excluded", exclude("actions = [\"all\"]")),
        ("never-run", exclude("actions = [\"plan\"]\n no_run = true")),
        ("not-applied", exclude("actions = [\"apply\"]")),
    ] {
        folder.write(&format!("{unit}/terragrunt.hcl"), text);
        folder.write(&format!("{unit}/main.tf"), r#"resource "terraform_data" "it" {}"#);
    }
    folder.write("stack/terragrunt.stack.hcl", "unit \"app\" {\n source = \"../template\"\n path = \"app\"\n}\n");
    let run = folder.run(&["drift", "--run", ".", "--json", "--expect", "2"]).exits(2);
    assert_eq!(verdicts(&run), ["not-applied drift", "stack/.terragrunt-stack/app drift"]);
    let skipped = rows(&run.json()["skipped"], &["path", "reason"]);
    assert_eq!(skipped, ["template no-root", "excluded excluded", "never-run excluded"]);
    folder.run(&["drift", "--run", "excluded"]).exits(2);
}

#[test]
#[ignore = "needs tofu"]
fn an_encryption_key_may_come_from_a_variable() {
    let source = r#"variable "passphrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "it" { passphrase = var.passphrase }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.it }
    plan { method = method.aes_gcm.it }
  }
}
resource "terraform_data" "it" {}
"#;
    let folder = with_mirror();
    folder.write("main.tofu", source).write("key.tfvars", r#"passphrase = "made-up-passphrase-for-a-test""#);
    folder.run(&["drift", "--run", ".", "--", "-var-file=key.tfvars"]).exits(2);

    folder.tool("tofu", &["plan", "-var-file=key.tfvars", "-out=tfplan"]);
    folder.run(&["check", "tfplan", "--engine", "tofu"]).exits(1).says("TF_CLI_ARGS_show=-var-file=FILE");
    let mut check = folder.plangate();
    check.env("TF_CLI_ARGS_show", "-var-file=key.tfvars").args(["check", "tfplan", "--engine", "tofu"]);
    Run::of(&check.output().unwrap()).exits(0);
}
