//! The action with `approvals`, and the recipes for GitLab, Azure DevOps and Bitbucket, against the stand-ins.

use std::fs;

use serde_json::{Value, json};

use super::{DANA, database, text};
use crate::forge::posting::Job;
use crate::forge::stand_in::{COMMIT, Fault, Kind, answer};
use crate::pipeline::action::run_action;
use crate::pipeline::recipes::recipe_script;
use crate::pipeline::scripts::path_with_plangate;
use crate::support::{Folder, Run, plan, repository};

/// A checkout whose commit names dana in `gate.toml`, and whose files name nobody.
struct OnGithub {
    job: Job,
    main: String,
}

impl OnGithub {
    fn new() -> Self {
        let job = Job::on(Kind::Github);
        let main = job.folder.write("gate.toml", DANA).commit().tool("git", &["rev-parse", "HEAD"]).stdout;
        job.folder.write("gate.toml", "version = 1\n");
        Self { job, main: main.trim().to_owned() }
    }

    fn action(&self, given: &[(&str, &str)]) -> (Run, String) {
        let usual = [("approvals", "true"), ("arguments", "--policy\ngate.toml\n--name=prod"), ("policy-ref", "main")];
        let blocked = plan(&[database("aws_db_instance.main")]);
        let (run, mut outputs) = run_action(&self.job, &blocked, &[&usual, given].concat());
        (run, outputs.remove("verdict").unwrap())
    }

    fn on_push(&self) -> (Run, String) {
        self.action(&[("github.event.pull_request.head.sha", COMMIT), ("github.run_id", "41")])
    }

    fn on_comment(&self, default_branch: &str) -> (Run, String) {
        self.job.folder.write("event.json", json!({"issue": {"number": 12}}).to_string());
        let event = [("github.event_name", "issue_comment"), ("github.event.issue.number", "12")];
        let checkout = [("github.ref", default_branch), ("github.sha", &self.main)];
        self.action(&[&event[..], &checkout, &[("plan", ""), ("policy-ref", ":target")]].concat())
    }

    fn list_artifacts(&self, artifacts: Value) {
        self.job.server.state().fixed.insert("/actions/artifacts".into(), answer(200, json!({"artifacts": artifacts})));
    }

    fn approve(&self) {
        approve_as_asked(&self.job);
    }
}

fn approve_as_asked(job: &Job) {
    let comment = job.server.bodies().remove(0);
    job.say(
        "dana",
        &comment.lines().find(|line| line.contains("/plangate approve")).unwrap().replace("REASON", "fine"),
    );
}

#[test]
#[ignore = "needs bash, curl and jq"]
fn a_comment_turns_the_status_green_from_the_report_that_the_head_stored() {
    let scene = OnGithub::new();
    let (run, verdict) = scene.on_push();
    run.exits(0).says("::error ");
    assert_eq!(verdict, "block");
    scene.approve();

    let artifact =
        |id, run, head, expired| json!({"id": id, "expired": expired, "workflow_run": {"id": run, "head_sha": head}});
    scene.list_artifacts(json!([artifact(9, 43, "another", false), artifact(8, 42, COMMIT, true)]));
    scene.on_comment("refs/heads/main").0.exits(1).says("No report is stored");
    scene.list_artifacts(json!([
        artifact(9, 43, "another", false),
        artifact(7, 41, COMMIT, false),
        artifact(6, 40, COMMIT, false)
    ]));
    scene.on_comment("refs/heads/trunk").0.exits(0).says("another branch");
    let (run, verdict) = scene.on_comment("refs/heads/main");
    run.exits(0).never_says("::error ");
    assert_eq!(verdict, "pass");
    assert_eq!(
        scene.job.server.state().statuses,
        ["failure", "success"].map(|state| format!("{COMMIT} plangate {state}"))
    );
    assert!(scene.job.folder.read("temp/summary").contains("`dana` approved"));
}

#[test]
#[ignore = "needs bash"]
fn where_nothing_can_be_posted_the_step_carries_the_verdict() {
    let scene = OnGithub::new();
    scene.job.opened_from("someone/infra");
    scene.job.server.fail("POST", Fault::Refuse(answer(403, json!({}))));
    scene.job.server.state().fixed.insert(format!("/statuses/{COMMIT}"), answer(403, json!({})));
    scene.on_push().0.exits(3).says("from a fork").says("::warning ");
}

#[test]
#[ignore = "needs bash, curl and jq"]
fn a_merge_queue_gets_the_status_on_its_own_commit() {
    let scene = OnGithub::new();
    scene.on_push().0.exits(0);
    scene.job.folder.write("event.json", json!({"merge_group": {}}).to_string());
    let queue =
        [("github.event.merge_group.head_ref", "refs/heads/gh-readonly-queue/main/pr-12-abc"), ("github.sha", "def")];
    scene.action(&queue).0.exits(3);
    scene.approve();
    scene.action(&queue).0.exits(0);
    assert_eq!(scene.job.server.state().statuses[1..], ["def plangate failure", "def plangate success"]);
}

#[test]
fn the_job_that_a_comment_starts_neither_checks_out_nor_plans_the_pull_request() {
    for recipe in ["examples/ci/github/gate.yml", "examples/ci/gitea/gate.yml"] {
        let yaml = fs::read_to_string(repository(recipe)).unwrap();
        let (planning, on_comment) = yaml.split_once("\n  approvals:\n").unwrap();
        let conditions = ["if: github.event_name != 'issue_comment'\n", "if: github.event_name == 'pull_request'\n"];
        assert!(conditions.iter().any(|condition| planning.contains(condition)), "{recipe}");
        assert!(!on_comment.contains("terraform") && !on_comment.contains("plangate check"), "{recipe}");
        assert!(
            on_comment.lines().filter(|line| line.contains(" ref: ")).all(|line| line.ends_with(" main")),
            "{recipe}"
        );
    }
}

/// A repository whose database is applied, and a clone with a commit that deletes it.
fn origin_and_clone() -> (Folder, Folder) {
    let origin = Folder::new();
    origin.write("plangate.toml", format!("[stateful]\nadd = [\"terraform_data\"]\n{DANA}"));
    origin.write("main.tf", "resource \"terraform_data\" \"db\" {}\n").commit();
    origin.tool("terraform", &["apply", "-auto-approve"]);
    let clone = Folder::new();
    clone.tool("git", &["clone", "--quiet", origin.path().to_str().unwrap(), "."]);
    clone.write("main.tf", "").commit().write("terraform.tfstate", origin.read("terraform.tfstate"));
    (origin, clone)
}

#[test]
#[ignore = "needs terraform"]
fn on_azure_and_bitbucket_the_short_job_passes_once_it_is_run_again_after_an_approval() {
    let recipes = [
        (Kind::AzureDevops, "examples/ci/azure-pipelines.yml", "bash:"),
        (Kind::BitbucketCloud, "examples/ci/bitbucket-pipelines.yml", "script:"),
    ];
    for (kind, recipe, key) in recipes {
        let (job, (_origin, clone)) = (Job::on(kind), origin_and_clone());
        let (workspace, artifact) = (job.folder.path(), job.folder.path().join("review"));
        fs::create_dir(&artifact).unwrap();
        let run = |position| {
            let mut script = recipe_script(recipe, key, position);
            for command in ["plangate approvals", "plangate comment"] {
                script = script.replace(command, &format!("{command} {}", job.api_flag().unwrap_or_default()));
            }
            let mut bash = job.with_variables(clone.program("bash"));
            bash.env("PATH", path_with_plangate()).env("PLANGATE_RECEIPT_KEY", "a key that is long enough");
            bash.env("BITBUCKET_PR_DESTINATION_BRANCH", "main");
            bash.env("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/main");
            bash.env("BUILD_ARTIFACTSTAGINGDIRECTORY", &artifact);
            bash.envs([("PIPELINE_WORKSPACE", workspace), ("AGENT_TEMPDIRECTORY", workspace)]);
            Run::of(&bash.args(["-ec", &script]).output().unwrap())
        };
        let [plan, gate] = [0, 1];
        run(plan).exits(0);
        run(gate).exits(3);
        approve_as_asked(&job);
        run(gate).exits(0);
        let expected = ["failure", "success"].map(|state| format!("{COMMIT} plangate {state}"));
        assert_eq!(job.server.state().statuses, expected);
    }
}

#[test]
#[ignore = "needs terraform, curl and jq"]
fn on_gitlab_the_short_job_is_run_again_and_the_merge_is_applied() {
    let (origin, clone) = origin_and_clone();
    let before = origin.tool("git", &["rev-parse", "HEAD"]).stdout;

    let job = Job::on(Kind::Gitlab);
    let script = |position| {
        let mut bash = job.with_variables(clone.program("bash"));
        bash.env("PATH", path_with_plangate()).env("PLANGATE_RECEIPT_KEY", "a key that is long enough");
        bash.envs([
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
            ("CI_COMMIT_BRANCH", "main"),
            ("CI_PROJECT_ID", "7"),
        ]);
        bash.env("CI_COMMIT_BEFORE_SHA", before.trim());
        bash.args(["-eo", "pipefail", "-c", &recipe_script("examples/ci/gitlab-ci.yml", "script:", position)]);
        Run::of(&bash.output().unwrap())
    };
    let [plan, gate, apply] = [0, 1, 2];
    script(plan).exits(0);
    script(gate).exits(3);

    let stored = |file: &str| serde_json::from_str::<Value>(&clone.read(file)).unwrap();
    assert_eq!(text(&stored("report.json")["commit"]), COMMIT);
    let routes = [
        (format!("/commits/{COMMIT}/merge_requests"), json!([{"iid": 12, "state": "merged", "target_branch": "main"}])),
        ("/pipelines/70/jobs".into(), json!([{"id": 702, "name": "gate"}, {"id": 701, "name": "plan"}])),
        ("/jobs/701/artifacts/report.json".into(), stored("report.json")),
        ("/jobs/701/artifacts/receipt.json".into(), stored("receipt.json")),
    ];
    job.server.state().fixed.extend(routes.map(|(route, body)| (route, answer(200, body))));
    script(apply).exits(3).says("not approved");

    approve_as_asked(&job);
    script(gate).exits(0);
    script(apply).exits(0);
    assert!(!clone.read("terraform.tfstate").contains("terraform_data"));
}
