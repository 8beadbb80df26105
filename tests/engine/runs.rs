//! `--run --engine builtin` on folders of `.tf` files.

use crate::support::Folder;

const ROOT: &str = r#"
variable "size" {
  default = 1
}
resource "terraform_data" "a" {
  triggers_replace = "${terraform.workspace}-${var.size}"
}
"#;

fn applied() -> Folder {
    let folder = Folder::new();
    folder.write("site/main.tf", ROOT).run(&["-chdir=site", "apply", "-auto-approve"]).exits(0);
    folder
}

#[test]
fn a_root_is_planned_with_no_other_engine() {
    let folder = applied();
    folder.run_without_engines("drift --run . --engine builtin").exits(0);
    folder
        .run_without_engines("drift --run . --engine builtin -- -lock=false -var size=2")
        .exits(2)
        .says("terraform_data.a");
    folder.run_without_engines("drift --run .").exits(1).says("not on PATH");
}

#[test]
fn a_kept_plan_is_the_one_that_was_reviewed() {
    let folder = applied();
    let line = "check --run . --engine builtin --json --keep-plans kept -- -var=size=2 -target=terraform_data.a";
    let reviewed = folder.run_without_engines(line).says("partial-plan").findings();
    assert_eq!(folder.run_without_engines("check kept/site/tfplan --json").findings(), reviewed);
    folder.run(&["-chdir=site", "apply", "../kept/site/tfplan"]).exits(0);
    assert!(folder.read("site/terraform.tfstate").contains("default-2"));
}

#[test]
fn a_workspace_must_exist_and_is_not_created() {
    let folder = applied();
    let line = "check --run . --engine builtin --details --workspace staging";
    folder.run_without_engines(line).exits(1).says("no workspace `staging`");
    assert!(!folder.path().join("site/terraform.tfstate.d").exists());
    folder.write("site/terraform.tfstate.d/staging/terraform.tfstate", folder.read("site/terraform.tfstate"));
    folder.run_without_engines(line).says("staging-1");
}

#[test]
fn what_the_engine_cannot_do_fails_that_root_alone() {
    let folder = applied();
    folder.write("new/main.tf", "resource \"null_resource\" \"a\" {}").write("unit/terragrunt.hcl", "");
    let run = folder.run_without_engines("drift --run . --engine builtin").exits(1).says("site: clean");
    run.says("does not run Terragrunt units").says("hashicorp/null");
    let run = folder.run_without_engines("drift --run site --engine builtin -- --exclude=hunter2hunter2").exits(1);
    run.says("cannot use the arguments after `--`").says("--exclude").never_says("hunter2");
}

/// The provider blocks while it reads a pipe that nobody writes to.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs tofu and providers"]
fn a_root_that_times_out_leaves_no_provider_behind() {
    let (folder, mirror) = (applied(), crate::support::mirror());
    folder.write("stuck/main.tf", "data \"local_file\" \"a\" {\nfilename = \"pipe\"\n}");
    folder.tool("mkfifo", &["stuck/pipe"]);
    folder.tool("tofu", &["-chdir=stuck", "init", &format!("-plugin-dir={}", mirror.path().display())]);
    let run = folder.run_without_engines("drift --run . --engine builtin --timeout 10s");
    run.exits(1).says("timed out").says("site: clean");
    let works_there = |process: std::fs::DirEntry| {
        process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder.path().join("stuck"))
    };
    let is_gone = |_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        !std::fs::read_dir("/proc").unwrap().flatten().any(works_there)
    };
    assert!((0..100).any(is_gone));
}
