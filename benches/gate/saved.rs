//! Reviews a saved AWS plan directly, and by way of `terraform show -json`.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use crate::measure::{Job, measure};
use crate::{PLANGATE, gate, target};

const SOURCES: &str = include_str!("saved.tf");

pub fn against_the_engine(dir: &Path) -> bool {
    make_plan(dir);
    let by_engine = r#"export CHECKPOINT_DISABLE=1; terraform show -json tfplan >plan.json &&
                       "$0" check --format markdown plan.json"#;
    let by_engine = Job { dir, command: vec!["sh", "-c", by_engine, PLANGATE], good_codes: &[0, 3] };
    let [engine] = measure(5, [by_engine]);
    let [direct, json] = measure(21, [gate(dir, &["tfplan"]), gate(dir, &["plan.json"])]);
    assert_eq!(report(dir, "tfplan"), report(dir, "plan.json"), "the two reports differ");

    println!("  show -json, then check {engine}\n  check of that JSON     {json}\n  check of the saved plan{direct}");
    let faster = engine.seconds / direct.seconds;
    target(format_args!("{faster:.0} times faster than by way of the engine (at least 100)"), faster >= 100.0)
}

fn make_plan(dir: &Path) {
    let plugins = std::env::var("PLANGATE_TEST_PLUGINS").expect("PLANGATE_TEST_PLUGINS names the provider mirror");
    // Planning new objects calls no API. If it did, the call would end at this port.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    fs::write(dir.join("main.tf"), SOURCES).unwrap();
    for arguments in [["init", &format!("-plugin-dir={plugins}")], ["plan", "-out=tfplan"]] {
        let mut terraform = Command::new("terraform");
        terraform.args(arguments).current_dir(dir).env("CHECKPOINT_DISABLE", "1");
        terraform.envs(["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &endpoint)));
        let output = terraform.env("AWS_EC2_METADATA_DISABLED", "true").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

fn report(dir: &Path, file: &str) -> String {
    let mut check = Command::new(PLANGATE);
    check.args(["check", file, "--json", "--details", "--name", "root"]).current_dir(dir).env("PATH", "");
    String::from_utf8(check.output().unwrap().stdout).unwrap()
}
