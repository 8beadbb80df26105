//! The backends and their locks, shared with real engines. AWS is moto, started on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::server::Server;
use super::{Root, STATE, lock_id};
use crate::support::Folder;

const ROLE: &str = "arn:aws:iam::123456789012:role/state";

fn objects(count: usize) -> String {
    format!(
        "resource \"terraform_data\" \"each\" {{\n  count = {count}\n  \
           input = {{ map = tomap({{ k = sensitive(\"<\") }}), set = toset([80, 443]), tenth = 0.1 }}\n}}\n\
         output \"first\" {{\n  value = terraform_data.each[0].id\n}}\n"
    )
}

/// The engines apply in turn, each is kept out by the other's lock, and each finds nothing left to do.
#[track_caller]
fn take_turns(root: &Root, engine: &str) {
    for (count, (holder, other)) in (1..).zip([(engine, "plangate"), ("plangate", engine)]) {
        root.write("main.tf", objects(count));
        let asking = root.asking(holder);
        root.call(&format!("{other} plan -no-color")).exits(1).says(if other == engine {
            "plangate"
        } else {
            "lock id"
        });
        asking.answer("yes").exits(0);
        root.call(&format!("{other} plan -detailed-exitcode")).exits(0);
    }
}

/// Each releases the lock that the other left when it was killed.
#[track_caller]
fn unlock_for_each_other(root: &Root) {
    root.write("main.tf", objects(9));
    for (killed, other) in [("tofu", "plangate"), ("plangate", "tofu")] {
        root.asking(killed).signal(Signal::KILL);
        let refused = root.ours("plan").exits(1);
        root.call(&format!("{other} force-unlock -force {}", lock_id(&refused))).exits(0);
    }
    root.ours("plan").exits(0);
}

#[test]
#[ignore = "needs terraform and tofu"]
fn the_local_backend_is_shared() {
    for engine in ["terraform", "tofu"] {
        let root = Root::new("");
        take_turns(&root, engine);
        root.call(&format!("{engine} workspace new dev")).exits(0);
        root.ours("apply -auto-approve").exits(0).says("2 added");
        root.call(&format!("{engine} plan -detailed-exitcode")).exits(0);
    }
}

#[test]
#[ignore = "needs terraform"]
fn terraforms_own_state_comes_back_byte_for_byte() {
    let root = Root::new(&objects(11));
    root.call("terraform apply -auto-approve").exits(0);
    let (theirs, serial) = (root.read(STATE), root.state()["serial"].as_u64().unwrap());
    root.ours("apply -auto-approve").exits(0);
    assert_eq!(root.read(STATE), theirs);
    root.ours("state mv terraform_data.each terraform_data.other").exits(0);
    root.ours("state mv terraform_data.other terraform_data.each").exits(0);
    assert_eq!(
        root.read(STATE),
        theirs.replace(&format!("\"serial\": {serial}"), &format!("\"serial\": {}", serial + 2))
    );
}

#[test]
#[ignore = "needs tofu"]
fn the_http_backend_is_shared_and_an_errored_state_can_be_pushed() {
    let server = Server::start();
    let root = Root::new("").with_block("http", &server.as_http_backend());
    root.call("tofu init").exits(0);
    take_turns(&root, "tofu");
    unlock_for_each_other(&root);

    server.content().fault = Some(("POST", 500));
    root.ours("apply -auto-approve").exits(1);
    server.content().fault = None;
    root.call("tofu state push errored.tfstate").exits(0);
    root.call("tofu plan -detailed-exitcode").exits(0);
    root.ours("plan -detailed-exitcode").exits(0).never_says("another run");
}

#[test]
#[ignore = "needs terraform and tofu"]
fn a_block_is_recognised_beside_the_flags_of_init() {
    let (moto, server) = (Moto::start(), Server::start());
    let mut of_http = server.as_http_backend();
    let of_s3 = moto.settings(json!({
        "max_retries": "3", "shared_config_files": ["b", "a"], "allowed_account_ids": [123_456_789_012_u64],
        "assume_role": {"role_arn": ROLE, "tags": {"team": "é \"x\""}, "duration": "1h"},
    }));
    for engine in ["terraform", "tofu"] {
        if engine == "tofu" {
            of_http["headers"] = json!({"X-Team": "platform"});
        }
        for (kind, settings, flag) in [("http", &of_http, "username=u"), ("s3", &of_s3, "key=flagged")] {
            let root = moto.root().with_block(kind, settings);
            root.call(&format!("{engine} init -backend-config={flag}")).exits(0);
            root.ours("state list").exits(0);
            let mut fewer = settings.clone();
            fewer.as_object_mut().unwrap().retain(|name, _| !name.contains("retr"));
            root.with_block(kind, &fewer).ours("state list").exits(1).says("have changed");
        }
    }
}

#[test]
#[ignore = "needs tofu and moto"]
fn the_s3_backend_is_shared_with_each_kind_of_lock() {
    let moto = Moto::start();
    for (workspace, locks) in [
        ("default", json!({"use_lockfile": true, "encrypt": true})),
        ("table", json!({"dynamodb_table": "locks"})),
        ("both", json!({"dynamodb_table": "locks", "use_lockfile": true, "workspace_key_prefix": "of/team"})),
    ] {
        let root = moto.root().with_block("s3", &moto.settings(locks));
        root.call("tofu init").exits(0);
        root.call(&format!("tofu workspace select -or-create {workspace}")).exits(0);
        take_turns(&root, "tofu");
        unlock_for_each_other(&root);
    }
}

#[test]
#[ignore = "needs moto"]
fn a_state_without_its_recorded_digest_is_refused() {
    let moto = Moto::start();
    let [with_table, without] = [json!({"dynamodb_table": "locks"}), json!({})]
        .map(|locks| moto.root().with_backend("s3", &moto.settings(locks)));
    with_table.write("main.tf", objects(1));
    with_table.ours("apply -auto-approve").exits(0);
    without.ours("state rm terraform_data.each").exits(0);
    with_table.ours("plan").exits(1).says("does not have the digest").says("states/net/a b&c-md5");
    let elsewhere = moto.root().with_backend("s3", &moto.settings(json!({"bucket": "missing"})));
    elsewhere.ours("state list").exits(1).says("NoSuchBucket");
}

#[test]
#[ignore = "needs moto"]
fn roles_are_assumed_and_accounts_checked() {
    const OTHER_ROLE: &str = "arn:aws:iam::210987654321:role/state";
    let moto = Moto::start();
    let profiles = format!(
        "[profile chained]\nrole_arn = {OTHER_ROLE}\nsource_profile = keys\n\
         [profile keys]\naws_access_key_id = a\naws_secret_access_key = s\n"
    );
    for mut settings in [
        json!({"assume_role": {"role_arn": OTHER_ROLE, "external_id": "id", "duration": "15m"}}),
        json!({"assume_role_with_web_identity": {"role_arn": OTHER_ROLE, "web_identity_token_file": "token"}}),
        json!({"profile": "chained"}),
    ] {
        settings["allowed_account_ids"] = json!(["123456789012"]);
        let root = moto.root().with_backend("s3", &moto.settings(settings));
        root.write("token", "a-token\n").write(".aws/config", &profiles);
        root.ours("state list").exits(1).says("rules out the account 210987654321");
    }
}

/// With the bucket `states` and the table `locks`.
struct Moto {
    url: String,
    process: Child,
    _folder: Folder,
}

impl Moto {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = Folder::new();
        let mut command = folder.program("moto_server");
        command.args(["-H", "127.0.0.1", "-p", &port.to_string()]).env("AWS_EC2_METADATA_DISABLED", "true");
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let moto = Self { url: format!("http://127.0.0.1:{port}"), process, _folder: folder };
        let deadline = Instant::now() + Duration::from_secs(120);
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(Instant::now() < deadline, "moto did not start");
            std::thread::sleep(Duration::from_millis(100));
        }
        moto.furnish();
        moto
    }

    /// Moto tells the services apart by the scope of a signature, which it does not check.
    fn furnish(&self) {
        let scope = |service| format!("AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/{service}/aws4_request");
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        agent.put(format!("{}/states", self.url)).header("authorization", scope("s3")).send_empty().unwrap();
        let table = json!({
            "TableName": "locks", "BillingMode": "PAY_PER_REQUEST",
            "KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}],
        });
        let request = agent.post(&self.url).header("authorization", scope("dynamodb"));
        let request = request.header("x-amz-target", "DynamoDB_20120810.CreateTable");
        request.content_type("application/x-amz-json-1.0").send(table.to_string()).unwrap();
    }

    fn root(&self) -> Root {
        let root = Root::new("").with_variable("AWS_ENDPOINT_URL", &self.url);
        root.with_variable("AWS_ACCESS_KEY_ID", "test").with_variable("AWS_SECRET_ACCESS_KEY", "test")
    }

    fn settings(&self, more: Value) -> Value {
        let mut settings = json!({
            "bucket": "states", "key": "net/a b&c", "region": "us-east-1", "use_path_style": true,
            "skip_metadata_api_check": true,
            "endpoints": {"s3": self.url, "dynamodb": self.url, "sts": self.url, "iam": self.url},
        });
        settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        settings
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
