//! The tutorial, followed step by step with real Terraform and a real Gitea.
//!
//! Its `sh` blocks are run, and must print the `text` block that follows them. Its `bash` blocks hold the reader's own
//! settings, which are made here.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde_json::{Value, json};

use crate::forge::gitea::{Gitea, eventually};
use crate::pipeline::scripts::path_with_plangate;
use crate::support::{Folder, Run, repository};

struct Reader {
    gitea: Gitea,
    token: String,
    home: Folder,
    /// What the last `sh` block printed.
    printed: String,
}

impl Reader {
    fn new() -> Self {
        let gitea = Gitea::start("http");
        let token = gitea.user("reader", "all");
        gitea.send(&token, "POST", "user/repos", json!({"name": "shop", "default_branch": "main"})).unwrap();

        let home = Folder::new();
        let remote = gitea.url.replace("://", &format!("://reader:{token}@"));
        let user = "[user]\nname = reader\nemail = reader@example.invalid";
        let fetch = "fetch = +refs/heads/*:refs/remotes/origin/*";
        home.write(".gitconfig", format!("{user}\n[remote \"origin\"]\nurl = {remote}/reader/shop.git\n{fetch}\n"));
        let mirror = std::env::var("PLANGATE_TEST_PLUGINS").unwrap();
        home.write(
            ".terraformrc",
            format!("provider_installation {{\n filesystem_mirror {{ path = {mirror:?} }}\n}}\n"),
        );
        Self { gitea, token, home, printed: String::new() }
    }

    fn run(&mut self, commands: &str) {
        let forge = format!("--platform gitea --api-url {}/api/v1 --repo reader/shop --number 1", self.gitea.url);
        // A refusal is part of the story, and any other failure ends it.
        let stop_on_errors = "trap 'code=$?; [ $code = 3 ] || exit $code' ERR";
        let script = format!("exec 2>&1; {stop_on_errors}; pull_request=({forge})\n{commands}\nexit 0");
        let mut bash = self.home.program("bash");
        bash.env("PATH", path_with_plangate()).env("ME", "reader").env("GITEA_TOKEN", &self.token);
        bash.env("TF_CLI_ARGS", "-no-color");
        if self.home.path().join("shop").exists() {
            bash.current_dir(self.home.path().join("shop"));
        }
        self.printed = Run::of(&bash.args(["-c", &script]).output().unwrap()).exits(0).stdout;
    }

    fn sees(&self, shown: &str) {
        for part in shown.split("...\n") {
            assert!(self.printed.contains(part), "no {part:?} in:\n{}", self.printed);
        }
    }

    fn api(&self, method: &str, route: &str, body: Value) -> Value {
        eventually(|| self.gitea.send(&self.token, method, &format!("repos/reader/shop/{route}"), body.clone()))
    }

    fn status(&self) -> Value {
        self.api("GET", "commits/retire/status", Value::Null)["state"].clone()
    }

    /// Does what the page asks the reader to do in the browser.
    fn follows(&self, instruction: &str) {
        if instruction.starts_with("Open a pull request") {
            self.api("POST", "pulls", json!({"title": "Retire the orders", "head": "retire", "base": "main"}));
        } else if instruction.starts_with("Post that line") {
            assert_eq!(self.status(), "failure");
            let comments = self.api("GET", "issues/1/comments", Value::Null);
            let mut lines = comments[0]["body"].as_str().unwrap().lines().map(str::trim);
            let line = lines.find(|line| line.starts_with("/plangate approve")).unwrap();
            self.api("POST", "issues/1/comments", json!({"body": line.replace("REASON", "They are archived.")}));
        }
    }
}

#[test]
#[ignore = "needs terraform, the local provider and gitea"]
fn the_tutorial_works_as_written() {
    let page = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let events: Vec<_> = Parser::new(&page).collect();
    let mut reader = Reader::new();
    for pair in events.windows(2) {
        let [Event::Start(tag), Event::Text(text)] = pair else { continue };
        match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) if &**language == "sh" => reader.run(text),
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) if &**language == "text" => reader.sees(text),
            Tag::Strong => reader.follows(text),
            _ => {}
        }
    }
    assert_eq!(reader.status(), "success");
    assert!(!reader.home.path().join("shop/orders.csv").exists());
}
