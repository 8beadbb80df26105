//! The gate on a pull request in a real Gitea, started on loopback with SQLite.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Folder, Run, create, delete, plan};

pub struct Gitea {
    folder: Folder,
    pub url: String,
    process: Child,
}

impl Gitea {
    pub fn start(scheme: &str) -> Self {
        let folder = Folder::new();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("{scheme}://127.0.0.1:{port}");
        let home = folder.path().display();
        let settings = format!(
            "WORK_PATH = {home}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nPROTOCOL = {scheme}\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\n\
             CERT_FILE = {home}/cert.pem\nKEY_FILE = {home}/key.pem\nOFFLINE_MODE = true\nDISABLE_SSH = true\n\
             [database]\nDB_TYPE = sqlite3\nPATH = {home}/gitea.db\n[security]\nINSTALL_LOCK = true\n\
             [picture]\nDISABLE_GRAVATAR = true\nENABLE_FEDERATED_AVATAR = false\n[mailer]\nENABLED = false\n\
             [cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n[log]\nLEVEL = Error\n\
             [api]\nMAX_RESPONSE_ITEMS = 2\n"
        );
        folder.write("app.ini", settings);
        folder.tool("gitea", &["cert", "--host", "127.0.0.1", "--ecdsa-curve", "P256"]);
        Run::of(&program(&folder, "migrate").output().unwrap()).exits(0);
        let process = program(&folder, "web").stdout(Stdio::null()).spawn().unwrap();
        let gitea = Self { folder, url, process };
        let deadline = Instant::now() + Duration::from_secs(120);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(Instant::now() < deadline, "Gitea did not start");
            std::thread::sleep(Duration::from_millis(100));
        }
        gitea
    }

    /// Makes an account and returns a token of it.
    pub fn user(&self, name: &str, scopes: &str) -> String {
        let admin = |line: String| Run::of(&program(&self.folder, &line).output().unwrap()).exits(0).stdout;
        let account = format!("--username {name} --email {name}@example.invalid --must-change-password=false");
        admin(format!("admin user create {account} --random-password"));
        let printed = admin(format!("admin user generate-access-token --username {name} --scopes {scopes} --raw"));
        printed.lines().last().unwrap().to_owned()
    }

    fn api(&self, token: &str, path: &str, body: Option<Value>) -> Value {
        self.send(token, if body.is_some() { "POST" } else { "GET" }, path, body.unwrap_or_default()).unwrap()
    }

    /// The answer, or the status and the text of a refusal.
    pub fn send(&self, token: &str, method: &str, path: &str, body: Value) -> Result<Value, String> {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}/api/v1/{path}", self.url));
        let request = request.header("authorization", format!("token {token}"));
        let reply = match body {
            Value::Null => agent.run(request.body(()).unwrap()),
            body => agent.run(request.header("content-type", "application/json").body(body.to_string()).unwrap()),
        };
        let mut reply = reply.unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        match reply.status().is_success() {
            true => Ok(serde_json::from_str(&text).unwrap_or_default()),
            false => Err(format!("{method} {path}: {} {text}", reply.status())),
        }
    }

    /// `comment` as a Gitea Actions job on the first pull request runs it.
    fn comment(&self, token: &str) -> Command {
        let mut command = self.folder.plangate();
        command.envs([("GITHUB_ACTIONS", "true"), ("GITEA_ACTIONS", "true"), ("GITHUB_TOKEN", token)]);
        command.envs([("GITHUB_REPOSITORY", "owner/infra"), ("GITHUB_REF", "refs/pull/1/head")]);
        command.env("GITHUB_SERVER_URL", &self.url).args(["comment", "report.json"]);
        command
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Gitea does the work of a push in the background.
pub fn eventually<T, E: std::fmt::Debug>(attempt: impl Fn() -> Result<T, E>) -> T {
    for _ in 0..120 {
        match attempt() {
            Ok(value) => return value,
            Err(_) => std::thread::sleep(Duration::from_millis(500)),
        }
    }
    attempt().unwrap()
}

fn program(folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.program("gitea");
    command.arg("--config").arg(folder.path().join("app.ini")).args(arguments.split(' '));
    command
}

#[test]
#[ignore = "needs gitea"]
fn two_runs_of_the_gate_leave_one_updated_comment() {
    let gitea = Gitea::start("http");
    let (owner, gate) = (gitea.user("owner", "all"), gitea.user("gate", "write:issue,read:user"));
    let post = |path: &str, body| gitea.api(&owner, path, Some(body));
    post("user/repos", json!({"name": "infra", "auto_init": true, "default_branch": "main"}));
    post("repos/owner/infra/contents/main.tf", json!({"content": "IyBlbXB0eQo=", "new_branch": "change"}));
    post("repos/owner/infra/pulls", json!({"title": "Change", "head": "change", "base": "main"}));
    let look_alike = "<!-- plangate:review -->\n\nNot the gate's.";
    post("repos/owner/infra/issues/1/comments", json!({"body": look_alike}));

    let run_gate = |entry, exit, outcome| {
        gitea.folder.check(&plan(&[entry]), &["--output", "json=report.json"]).exits(exit);
        Run::of(&gitea.comment(&gate).output().unwrap()).exits(0).says(outcome).never_says(&gate);
        let comments = gitea.api(&owner, "repos/owner/infra/issues/1/comments", None);
        let [theirs, ours] = &comments.as_array().unwrap()[..] else { panic!("not two comments: {comments}") };
        assert_eq!((&theirs["body"], &ours["user"]["login"]), (&json!(look_alike), &json!("gate")));
        (ours["id"].clone(), ours["body"].as_str().unwrap().to_owned())
    };
    let (first_id, first) = run_gate(delete("aws_db_instance.main", json!({})), 3, "Created the comment");
    let (second_id, second) = run_gate(create("aws_sns_topic.news", json!({})), 0, "Updated the comment");
    assert_eq!(first_id, second_id);
    assert!(first.contains("aws_db_instance.main"), "{first}");
    assert!(second.contains("aws_sns_topic.news") && !second.contains("aws_db_instance.main"), "{second}");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs gitea"]
fn a_private_certificate_is_trusted_only_when_named() {
    let gitea = Gitea::start("https");
    gitea.folder.check(&plan(&[]), &["--output", "json=report.json"]).exits(0);
    let mut command = gitea.comment(&gitea.user("gate", "write:issue,read:user"));
    Run::of(&command.output().unwrap()).exits(1).says("cannot trust").says("SSL_CERT_FILE");
    // There is no such repository, which only a server that was reached can say.
    Run::of(&command.env("SSL_CERT_FILE", "cert.pem").output().unwrap()).exits(1).says("answered 404");
}
