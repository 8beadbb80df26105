//! Approvals on a real Gitea, through the scripts of the shipped recipes and with real Terraform.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::life::{Scene, whole_life};
use super::{TEAM, text, unclassified};
use crate::forge::gitea::{Gitea, eventually};
use crate::pipeline::runner::Runner;
use crate::support::{Folder, Run, plan};

const GATE: &str = "examples/ci/gitea/gate.yml";
/// Those that the recipe asks for.
const SCOPES: &str = "write:issue,write:repository,read:organization,read:user";

struct OnGitea {
    gitea: Gitea,
    tokens: HashMap<&'static str, String>,
    /// The author's clone, which also keeps the state.
    work: Folder,
    /// The commit on main before the merge, once there is one.
    before_merge: RefCell<Option<String>>,
}

impl OnGitea {
    fn new() -> Self {
        let gitea = Gitea::start("http");
        let account = |name| (name, gitea.user(name, if name == "gate" { SCOPES } else { "all" }));
        let tokens = ["owner", "author", "dana", "outsider", "gate"].map(account).into();
        let scene = Self { gitea, tokens, work: Folder::new(), before_merge: RefCell::new(None) };
        scene.send("owner", "POST", "orgs", json!({"username": "acme"}));
        scene.send(
            "owner",
            "POST",
            "orgs/acme/repos",
            json!({"name": "infra", "default_branch": "main", "private": true}),
        );
        // Two to a page, so the team and its last member are each on a second one.
        for (team, members) in [("developers", &["outsider"][..]), ("platform", &["author", "gate", "dana"])] {
            let units = ["repo.code", "repo.issues", "repo.pulls"];
            let options =
                json!({"name": team, "permission": "write", "units": units, "includes_all_repositories": true});
            let id = &scene.send("owner", "POST", "orgs/acme/teams", options)["id"];
            for member in members {
                scene.send("owner", "PUT", &format!("teams/{id}/members/{member}"), json!({}));
            }
        }

        scene.work.write(".gitignore", "*.tfstate*\n.terraform*\n.gitconfig\n");
        scene.work.write("plangate.toml", format!("[stateful]\nadd = [\"terraform_data\"]\n{TEAM}"));
        scene.commit(&["old", "live"], "main");
        scene.work.tool("terraform", &["apply", "-auto-approve"]);
        scene.commit(&["live"], "change");
        let pull = json!({"title": "Drop the old database", "head": "change", "base": "main"});
        eventually(|| scene.try_send("author", "POST", "repos/acme/infra/pulls", pull.clone()));
        scene
    }

    fn try_send(&self, by: &str, method: &str, path: &str, body: Value) -> Result<Value, String> {
        self.gitea.send(&self.tokens[by], method, path, body)
    }

    #[track_caller]
    fn send(&self, by: &str, method: &str, path: &str, body: Value) -> Value {
        self.try_send(by, method, path, body).unwrap()
    }

    fn get(&self, route: &str) -> Value {
        self.send("owner", "GET", &format!("repos/acme/infra/{route}"), Value::Null)
    }

    fn remote(&self) -> String {
        format!("{}/acme/infra.git", self.gitea.url.replace("://", &format!("://author:{}@", self.tokens["author"])))
    }

    fn commit(&self, databases: &[&str], branch: &str) {
        let resource = |name: &&str| format!("resource \"terraform_data\" \"{name}\" {{}}\n");
        self.work.write("main.tf", databases.iter().map(resource).collect::<String>()).commit();
        self.work.tool("git", &["push", "--quiet", &self.remote(), &format!("HEAD:refs/heads/{branch}")]);
    }

    fn head(&self) -> String {
        revision(&self.work, "HEAD")
    }

    fn wait_for_head(&self) {
        eventually(|| Some(self.get("pulls/1")).filter(|pull| pull["head"]["sha"] == self.head()).ok_or("no new head"));
    }

    /// Runs a job of a recipe in a fresh clone of `branch`, as Gitea Actions would for this event.
    fn job(&self, workflow: &str, job: &str, branch: &str, event: Value) -> Run {
        let clone = Folder::new();
        clone.tool("git", &["clone", "--quiet", "--branch", branch, &self.remote(), "."]);
        clone
            .write("terraform.tfstate", self.work.read("terraform.tfstate"))
            .write("temp/event.json", event.to_string());
        let mut runner = Runner::new(&clone, |mut bash| {
            bash.envs([("GITHUB_ACTIONS", "true"), ("GITEA_ACTIONS", "true"), ("GITHUB_REPOSITORY", "acme/infra")]);
            bash.env("GITHUB_SERVER_URL", &self.gitea.url).env("GITHUB_EVENT_PATH", "temp/event.json");
            bash
        });
        for kind in ["pull_request", "issue"].into_iter().filter(|kind| event[kind].is_object()) {
            runner.set(&format!("github.event.{kind}.number"), "1");
        }
        runner.set("github.sha", &revision(&clone, "HEAD"));
        runner.set("github.event.before", event["before"].as_str().unwrap_or_default());
        runner.set("secrets.PLANGATE_TOKEN", &self.tokens["gate"]);
        runner.set("secrets.PLANGATE_RECEIPT_KEY", "a key that is long enough");
        let run = runner.job(workflow, job).never_says(&self.tokens["gate"]);
        self.work.write("terraform.tfstate", clone.read("terraform.tfstate"));
        run
    }

    fn merge(&self) -> String {
        let before = text(&self.get("branches/main")["commit"]["id"]);
        eventually(|| self.try_send("author", "POST", "repos/acme/infra/pulls/1/merge", json!({"Do": "merge"})));
        before
    }
}

fn revision(folder: &Folder, name: &str) -> String {
    folder.tool("git", &["rev-parse", name]).stdout.trim().to_owned()
}

impl Scene for OnGitea {
    fn push(&self, kept: &[&str]) {
        self.commit(kept, "change");
        self.wait_for_head();
        let event = json!({"pull_request": self.get("pulls/1")});
        self.job(GATE, "plan", "change", event.clone()).exits(0);
        self.job(GATE, "approvals", "main", event).exits(0);
    }

    fn comment(&self, by: &str, body: &str) -> u64 {
        self.send(by, "POST", "repos/acme/infra/issues/1/comments", json!({"body": body}))["id"].as_u64().unwrap()
    }

    fn edit(&self, id: u64, body: &str) {
        // Gitea shows an edit only by its time, which is in whole seconds.
        std::thread::sleep(Duration::from_millis(1100));
        self.send("author", "PATCH", &format!("repos/acme/infra/issues/comments/{id}"), json!({"body": body}));
    }

    fn delete(&self, id: u64) {
        self.send("dana", "DELETE", &format!("repos/acme/infra/issues/comments/{id}"), Value::Null);
    }

    fn read_approvals(&self) {
        self.job(GATE, "approvals", "main", json!({"issue": {"number": 1}})).exits(0);
    }

    fn status(&self) -> String {
        let combined = self.get(&format!("commits/{}/status", self.head()));
        assert_eq!(combined["statuses"][0]["context"], "plangate");
        text(&combined["state"])
    }

    fn gates_comment(&self) -> String {
        text(&self.get("issues/1/comments")[0]["body"])
    }

    fn apply(&self) -> Run {
        let before = self.before_merge.borrow_mut().get_or_insert_with(|| self.merge()).clone();
        self.job("examples/ci/gitea/apply.yml", "apply", "main", json!({"before": before}))
    }

    fn exists(&self, database: &str) -> bool {
        self.work.read("terraform.tfstate").contains(&format!("\"name\": \"{database}\""))
    }
}

#[test]
#[ignore = "needs gitea, terraform, curl and jq"]
fn a_destroy_is_blocked_approved_and_applied() {
    whole_life(&OnGitea::new());
}

#[test]
#[ignore = "needs gitea and terraform"]
fn reviews_reactions_and_missing_permissions() {
    let scene = OnGitea::new();
    let run = |token: &str, line: &str| {
        let mut command = scene.work.plangate();
        command.args(line.split(' ')).args(["--platform", "gitea", "--repo", "acme/infra", "--number", "1"]);
        command.args(["--api-url", &format!("{}/api/v1", scene.gitea.url)]).env("GITEA_TOKEN", token);
        Run::of(&command.output().unwrap())
    };
    let check = || scene.work.check(&plan(&[unclassified("acme_thing.a")]), &["--output", "json=report.json"]).json();
    let read = |token: &str| run(token, "approvals report.json --out approvals.json").exits(0);
    let (gate, code) = (&scene.tokens["gate"], text(&check()["approval_code"]));
    let review = |by, event| {
        scene.send(by, "POST", "repos/acme/infra/pulls/1/reviews", json!({"event": event, "body": "Read."}))
    };

    review("outsider", "COMMENT");
    review("outsider", "APPROVED");
    read(gate).says("0 findings approved");
    let id = &review("dana", "APPROVED")["id"];
    read(gate).says("1 finding approved");
    scene.send(
        "owner",
        "POST",
        &format!("repos/acme/infra/pulls/1/reviews/{id}/dismissals"),
        json!({"message": "No."}),
    );
    read(gate).says("0 findings approved");
    review("dana", "APPROVED");
    read(gate).says("1 finding approved");
    scene.commit(&["live"], "change");
    scene.wait_for_head();
    check();
    read(gate).says("0 findings approved");

    let id = scene.comment("dana", &format!("/plangate approve {code} it is unused"));
    std::thread::sleep(Duration::from_millis(1100));
    scene.send("author", "POST", &format!("repos/acme/infra/issues/comments/{id}/reactions"), json!({"content": "+1"}));
    read(gate).says("1 finding approved");

    read(&scene.tokens["outsider"]).says("0 findings approved").says("an account that is in the team");
    let narrow = scene.gitea.user("narrow", "write:issue,read:user");
    scene.send("owner", "PUT", "repos/acme/infra/collaborators/narrow", json!({"permission": "write"}));
    read(&narrow).says("0 findings approved").says("the scope `read:repository`");
    let reader = scene.gitea.user("reader", "write:issue,read:user,read:repository");
    scene.send("owner", "PUT", "repos/acme/infra/collaborators/reader", json!({"permission": "write"}));
    read(&reader).says("0 findings approved").says("the scope `read:organization`");
    run(&reader, "comment report.json --status").exits(1).says("the scope `write:repository`");
}
