//! The `http` backend, and what becomes of an apply when a backend fails.

use std::net::TcpListener;
use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use md5::{Digest, Md5};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::server::Server;
use super::{ONE_OBJECT, REMOVE, Root, lock_id, sample};

fn root_on(server: &Server) -> Root {
    let root = Root::new(ONE_OBJECT).with_backend("http", &server.as_http_backend());
    root.with_variable("TF_HTTP_USERNAME", "user").with_variable("TF_HTTP_PASSWORD", "a-password")
}

#[test]
fn a_change_is_locked_read_written_and_unlocked() {
    let server = Server::holding("/state", sample());
    root_on(&server).ours(REMOVE).exits(0);
    assert_eq!(server.methods(), ["LOCK", "GET", "POST", "UNLOCK"]);
    assert_eq!(server.object("/state")["serial"], 8);
    let write = &server.content().requests[2];
    assert_eq!(write.header("authorization"), format!("Basic {}", BASE64_STANDARD.encode("user:a-password")));
    assert_eq!(write.header("content-md5"), BASE64_STANDARD.encode(Md5::digest(&write.bytes)));
}

#[test]
fn without_a_lock_address_nothing_is_locked() {
    let server = Server::holding("/state", sample());
    let settings = json!({"update_method": "PUT", "headers": {"X-Team": "platform"}});
    let root = Root::new("").with_backend("http", &settings);
    root.ours(REMOVE).exits(1).says("neither `address` nor TF_HTTP_ADDRESS");
    let root = root.with_variable("TF_HTTP_ADDRESS", &format!("{}/state", server.url));
    root.ours(REMOVE).exits(0);
    assert_eq!(server.methods(), ["GET", "PUT"]);
    assert_eq!(server.content().requests[1].header("x-team"), "platform");
    root.with_variable("TF_WORKSPACE", "dev").ours("state list").exits(1).says("no workspaces");
}

#[test]
fn the_lock_is_released_on_every_way_out_but_a_kill() {
    let server = Server::start();
    let root = root_on(&server);
    root.ours(REMOVE).exits(1).says("the state has nothing at");
    root.asking("plangate").answer("no").exits(1).says("cancelled");
    root.asking("plangate").signal(Signal::INT).exits(1);
    root.asking("plangate").signal(Signal::TERM).exits(1);
    server.content().fault = Some(("GET", 500));
    root.ours("plan").exits(1).says("answered 500");
    server.content().fault = None;
    assert_eq!(server.content().lock, None);

    root.asking("plangate").signal(Signal::KILL);
    let refused = root.ours("plan").exits(1).says("force-unlock");
    root.ours("plan -lock=false").exits(0);
    root.ours("force-unlock another").exits(1);
    root.ours(&format!("force-unlock {}", lock_id(&refused))).exits(0);
    server.content().fault = Some(("UNLOCK", 500));
    root.ours("plan").says("the state is still locked").says("force-unlock");
}

#[test]
fn a_second_signal_ends_a_stuck_run_and_still_releases_the_lock() {
    let (server, silent) = (Server::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let root = root_on(&server);
    let address = format!("http://{}", silent.local_addr().unwrap());
    let stuck = json!({"terraform_remote_state": {"stuck": {"backend": "http", "config": {"address": address}}}});
    root.write("stuck.tf.json", json!({"data": stuck}).to_string());
    let mut plan = root.command("plangate plan").spawn().unwrap();
    let _unanswered = silent.accept().unwrap();
    // Signals that arrive together count as one, so these are far apart.
    for tick in 0.. {
        if tick == 0 || tick % 200 == 5 {
            kill_process(Pid::from_child(&plan), Signal::INT).unwrap();
        }
        std::thread::sleep(Duration::from_millis(100));
        if plan.try_wait().unwrap().is_some() {
            break;
        }
    }
    assert_eq!(plan.wait().unwrap().code(), Some(1));
    assert_eq!(server.methods(), ["LOCK", "GET", "UNLOCK"]);
}

#[test]
fn a_signal_ends_the_wait_for_a_lock_and_leaves_that_lock_alone() {
    let server = Server::start();
    server.content().lock = Some(json!({"ID": "theirs"}));
    let root = root_on(&server);
    let mut waiting = root.command("plangate plan -lock-timeout=1h").stderr(Stdio::null()).spawn().unwrap();
    while server.methods().is_empty() && waiting.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    kill_process(Pid::from_child(&waiting), Signal::INT).unwrap();
    assert_eq!(waiting.wait().unwrap().code(), Some(1));
    assert!(server.methods().iter().all(|method| method == "LOCK"));
}

#[test]
fn a_refusal_is_no_empty_state_and_shows_no_credentials() {
    let server = Server::holding("/state", sample());
    let address = format!("{}/state?token=a-token", server.url.replace("//", "//user:a-password@"));
    let root = Root::new("").with_backend("http", &json!({"address": address, "retry_max": 1, "retry_wait_min": 0}));
    for (status, said, attempts) in [(401, "check `username`", 1), (302, "redirects", 1), (503, "answered 503", 2)] {
        server.content().requests.clear();
        server.content().fault = Some(("GET", status));
        let refused = root.ours("state list").exits(1).says(said);
        refused.never_says("a-password").never_says("a-token").never_says("Basic");
        assert_eq!(server.methods().len(), attempts);
    }
}

#[test]
fn an_apply_that_cannot_save_leaves_a_file_to_push_and_loses_nothing() {
    let server = Server::start();
    let root = root_on(&server);
    server.content().fault = Some(("POST", 500));
    root.ours("apply -auto-approve").exits(1).says("state push errored.tfstate").never_says("finished is in the state");
    let errored: Value = serde_json::from_str(&root.read("errored.tfstate")).unwrap();
    assert_eq!(errored["resources"][0]["name"], "one");
    assert_eq!(server.content().lock, None);

    root.ours("plan").exits(1).says("its journal stays");
    server.content().fault = None;
    root.ours("plan -detailed-exitcode").exits(0).says("is now in the state");
    assert_eq!(server.object("/state")["resources"], errored["resources"]);
}

#[test]
fn an_apply_of_many_steps_does_not_write_the_state_for_each() {
    let server = Server::start();
    let root = root_on(&server);
    root.write("main.tf", "resource \"terraform_data\" \"many\" {\n  count = 200\n}\n");
    root.ours("apply -auto-approve -parallelism=1").exits(0);
    assert_eq!(server.object("/state")["resources"][0]["instances"].as_array().unwrap().len(), 200);
    assert!(server.methods().iter().filter(|method| *method == "POST").count() < 10);
}
