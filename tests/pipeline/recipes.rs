//! The shipped workflows, recipes, prompt and skill.

use std::fs;

use crate::pipeline::scripts::{blocks_under, path_with_plangate, shell_blocks};
use crate::support::{Folder, Run, repository};

/// The action, the release workflow and every recipe, each with its path.
fn pipelines() -> Vec<(String, String)> {
    let walk = |place| walkdir::WalkDir::new(repository(place)).into_iter().map(Result::unwrap);
    let files = ["action.yml", ".github", "examples/ci"].into_iter().flat_map(walk);
    let files = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "yml" || ending == "yaml"));
    files.map(|file| (file.path().display().to_string(), fs::read_to_string(file.path()).unwrap())).collect()
}

fn scripts(yaml: &str) -> Vec<String> {
    ["run:", "bash:", "script:", "after_script:"].iter().flat_map(|key| blocks_under(key, yaml)).collect()
}

#[test]
fn no_script_has_an_expression_pasted_into_it() {
    for (path, yaml) in pipelines() {
        let scripts = scripts(&yaml);
        assert!(!scripts.is_empty() && scripts.iter().all(|script| !script.contains("${{")), "{path}");
    }
}

#[test]
fn no_recipe_publishes_a_plan() {
    let published = |yaml: &str| [blocks_under("path:", yaml), blocks_under("artifacts:", yaml)].concat();
    let published: Vec<String> = pipelines().iter().flat_map(|(_, yaml)| published(yaml)).collect();
    assert!(published.len() >= 3 && published.iter().all(|paths| !paths.contains("plan")), "{published:?}");
}

#[test]
fn every_flag_in_a_recipe_exists() {
    let folder = Folder::new();
    let mut lines = Vec::new();
    for (_, yaml) in pipelines() {
        lines.extend(scripts(&yaml).concat().replace("\\\n", "").lines().map(str::to_owned));
        let for_the_action = blocks_under("arguments:", &yaml).concat().replace('\n', " ");
        lines.push(format!("plangate check {for_the_action}"));
    }
    let mut flags_seen = 0;
    for call in lines.iter().filter_map(|line| line.trim_start_matches("- ").strip_prefix("plangate ")) {
        let help = folder.run(&[call.split(' ').next().unwrap(), "--help"]).exits(0).stdout;
        for flag in call.split([' ', '=']).filter(|word| word.starts_with("--")) {
            assert!(help.split([' ', '\n', ',']).any(|word| word == flag), "{flag} in: plangate {call}");
            flags_seen += 1;
        }
    }
    assert!(flags_seen > 20);
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint_against_the_actions_own_inputs() {
    let folder = Folder::new();
    folder.copy("action.yml", "action.yml").commit();
    let mut workflows: Vec<_> = pipelines().into_iter().map(|(_, yaml)| yaml).collect();
    workflows.retain(|yaml| yaml.contains("\non:") && yaml.contains("\njobs:\n"));
    let manual = fs::read_to_string(repository("docs/ci.md")).unwrap();
    let shortest = manual.split("```").nth(1).and_then(|block| block.strip_prefix("yaml\n")).unwrap();
    workflows.push(shortest.to_owned());
    assert!(workflows.len() >= 5);
    for (number, yaml) in workflows.iter().enumerate() {
        let published = concat!("OWNER/plangate@v", env!("CARGO_PKG_VERSION"));
        let local = yaml.replace(published, "./");
        assert!(!local.contains("OWNER/plangate"), "a recipe names another version");
        folder.write(&format!(".github/workflows/{number}.yml"), local);
    }
    // GitHub added `concurrency.queue` after this actionlint was released.
    folder.tool("actionlint", &["-ignore", "unexpected key \"queue\" for \"concurrency\""]);
}

/// A repository whose `origin/main` has been applied, with `edit` made to it since.
fn root_module(edit: &str) -> Folder {
    let folder = Folder::new();
    let resource = "resource \"terraform_data\" \"db\" {\n  input = \"small\"\n  triggers_replace = \"zone-a\"\n}\n";
    folder.write("main.tf", resource).write("plangate.toml", "[stateful]\nadd = [\"terraform_data\"]\n").commit();
    folder.tool("git", &["update-ref", "refs/remotes/origin/main", "HEAD"]);
    folder.tool("terraform", &["apply", "-auto-approve"]);
    folder.write("main.tf", resource.replace(edit, "edited"));
    folder
}

/// Runs a shipped document's commands in one shell, which stops at the first that fails.
fn follow(document: &str, folder: &Folder) -> Run {
    let script = shell_blocks(&fs::read_to_string(repository(document)).unwrap()).concat();
    let mut bash = folder.program("bash");
    bash.env("PATH", path_with_plangate()).env("TMPDIR", folder.path());
    Run::of(&bash.args(["-eo", "pipefail", "-c", &script]).output().unwrap())
}

#[test]
#[ignore = "needs terraform and jq"]
fn the_skills_commands_apply_a_safe_change_and_stop_at_a_destroy() {
    let safe = root_module("small");
    follow("outputs/skill-plan-review.md", &safe).exits(0).says("update\tterraform_data.db");
    assert!(safe.read("terraform.tfstate").contains("edited"));

    let destructive = root_module("zone-a");
    follow("outputs/skill-plan-review.md", &destructive).exits(3).says("stateful-replace");
    assert!(!destructive.read("terraform.tfstate").contains("edited"));
}

#[test]
#[ignore = "needs terraform"]
fn the_prompts_commands_make_the_report_to_paste() {
    let folder = root_module("zone-a");
    follow("outputs/prompt-review-terraform-plan.md", &folder).exits(0);
    let report = folder.read("review.md");
    assert!(report.contains("triggers_replace") && report.contains("zone-a"), "{report}");
}

/// A script under `key` in a recipe, counted from 0, as one shell runs it.
pub fn recipe_script(recipe: &str, key: &str, position: usize) -> String {
    let yaml = fs::read_to_string(repository(recipe)).unwrap();
    let commands = |line: &str| format!("{}\n", line.trim_start_matches("- ").trim_start_matches('|'));
    blocks_under(key, &yaml)[position].lines().map(commands).collect()
}

#[test]
#[ignore = "needs terraform"]
fn on_gitlab_an_old_branch_is_planned_as_merged_and_under_the_current_policy() {
    let database = "resource \"terraform_data\" \"db\" {}\n";
    let origin = Folder::new();
    origin.write("main.tf", database).commit();
    origin.tool("git", &["branch", "-M", "trunk"]);
    origin.tool("git", &["branch", "old"]);
    origin.write("plangate.toml", "[stateful]\nadd = [\"terraform_data\"]\n");
    origin.write("later.tf", database.replace("db", "later")).commit();
    origin.tool("terraform", &["apply", "-auto-approve"]);

    let job = Folder::new();
    job.tool("git", &["clone", "--quiet", "--branch", "old", origin.path().to_str().unwrap(), "."]);
    job.write("main.tf", "").commit();
    job.write("terraform.tfstate", origin.read("terraform.tfstate"));
    let mut bash = job.program("bash");
    bash.env("PATH", path_with_plangate()).env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "trunk");
    bash.args(["-eo", "pipefail", "-c", &recipe_script("examples/ci/gitlab-ci.yml", "script:", 0)]);
    Run::of(&bash.output().unwrap()).exits(0).says("block[stateful-delete] terraform_data.db");
    assert!(!job.read("report.json").contains("terraform_data.later"));
}

#[test]
#[ignore = "needs terragrunt, tofu and jq"]
fn the_terragrunt_recipe_expects_the_units_of_stacks_but_not_excluded_ones() {
    let folder = Folder::new();
    for unit in ["live/plain", "live/excluded", "template"] {
        folder.write(&format!("{unit}/main.tf"), "resource \"terraform_data\" \"it\" {}\n");
        folder.write(&format!("{unit}/terragrunt.hcl"), "");
    }
    folder.write("live/excluded/terragrunt.hcl", "exclude {\n  if = true\n  actions = [\"all\"]\n}\n");
    let stack = "unit \"app\" {\n  source = \"../../template\"\n  path = \"app\"\n}\n";
    folder.write("live/stack/terragrunt.stack.hcl", stack);

    let mut bash = folder.program("bash");
    bash.current_dir(folder.path().join("live")).env("TMPDIR", folder.path());
    bash.env("GITHUB_OUTPUT", folder.path().join("outputs"));
    bash.args(["-eo", "pipefail", "-c", &recipe_script("examples/ci/github/terragrunt.yml", "run:", 0)]);
    Run::of(&bash.output().unwrap()).exits(0);
    let outputs = folder.read("outputs");
    assert!(outputs.contains("units=2\n"), "{outputs}");
    let plans = outputs.lines().find_map(|line| line.strip_prefix("plans=")).unwrap();
    folder.run(&["check", plans, "--expect=2"]).exits(0);
}
