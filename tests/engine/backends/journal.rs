//! What a killed apply leaves, and what the next run makes of it.

use serde_json::{Value, json};

use super::server::Server;
use super::{ONE_OBJECT, Root, STATE, sample};

/// That of the default workspace in the local backend.
const JOURNAL: &str = ".terraform/plangate-f0543f47d07eca9d.journal";
const IN_FLIGHT: &str = "null_resource.in_flight was being created";

/// An apply on the sample state has replaced `a[2]`, created `made` and begun to create `in_flight`.
fn killed() -> Root {
    let root = Root::with_sample();
    root.copy("tests/formats/terraform-journal-v1.jsonl", JOURNAL);
    root
}

/// Takes the lock, which stores what the journal holds.
const OPEN: &str = "state rm -dry-run null_resource.flat";

fn ids(state: &Value) -> Vec<&str> {
    let resources = state["resources"].as_array().unwrap().iter().filter(|it| it["type"] == "terraform_data");
    let instances = resources.flat_map(|resource| resource["instances"].as_array().unwrap());
    instances.map(|instance| instance["attributes"]["id"].as_str().unwrap()).collect()
}

fn changed_by_another_engine(root: &Root, change: impl FnOnce(String) -> String) {
    root.write(STATE, change(root.read(STATE).replace("\"serial\": 7", "\"serial\": 9")));
}

#[test]
fn what_finished_is_kept_and_each_create_in_flight_is_named() {
    let root = killed();
    root.ours("state list").exits(0).says("terraform_data.made").says(IN_FLIGHT).never_says("null_resource.failed");
    assert_eq!(root.read(STATE), sample());
    root.ours(OPEN).exits(0).says("is now in the state").says(IN_FLIGHT).never_says("made was being");
    assert_eq!(ids(&root.state()), ["new-two", "ten", "old", "made"]);
    assert_eq!(root.state()["serial"], 8);
    assert!(!root.has(JOURNAL));
    root.ours(OPEN).exits(0).never_says("did not finish");
}

#[test]
fn what_another_engine_has_done_since_is_kept_too() {
    let root = killed();
    changed_by_another_engine(&root, |state| state.replace("\"ten\"", "\"theirs\""));
    root.ours(OPEN).exits(0).says(IN_FLIGHT).never_says("another run");
    assert_eq!(ids(&root.state()), ["new-two", "theirs", "old", "made"]);
    assert_eq!(root.state()["serial"], 10);
}

#[test]
fn an_object_that_both_have_made_is_named_and_its_record_kept() {
    let root = killed();
    changed_by_another_engine(&root, |state| state.replace("\"two\"", "\"theirs\""));
    let kept = JOURNAL.replace(".journal", ".9.conflicts");
    root.ours(OPEN).exits(0).says("created terraform_data.a[2], but another run").says(&kept);
    assert_eq!(ids(&root.state()), ["theirs", "ten", "old", "made"]);
    assert!(root.read(&kept).contains("new-two") && !root.has(JOURNAL));
}

#[test]
fn what_the_backend_had_is_not_played_again() {
    let root = killed();
    let journal = root.read(JOURNAL);
    root.write(JOURNAL, format!("{}\n{{\"saved\":8}}\n", journal.rsplit_once('\n').unwrap().0));
    // Another engine has since destroyed what the apply made.
    changed_by_another_engine(&root, |state| state);
    root.ours(OPEN).exits(0).says(IN_FLIGHT);
    assert_eq!(ids(&root.state()), ["two", "ten", "old"]);
}

#[test]
fn a_journal_that_does_not_fit_is_an_error_and_stays() {
    let journal = killed().read(JOURNAL);
    for (text, said) in [
        (format!("{journal}\n"), "is damaged at line"),
        (journal.replacen("\"version\":1", "\"version\":2", 1), "upgrade plangate"),
        (journal.replacen("b5c15376", "00000000", 1), "on another state"),
    ] {
        let root = killed();
        root.write(JOURNAL, &text);
        root.ours(OPEN).exits(1).says(said).says(JOURNAL);
        assert_eq!((root.read(JOURNAL), root.read(STATE)), (text, sample()));
    }
}

/// Five objects, and then one whose provisioner runs `command`.
fn ending_with(command: &str) -> String {
    format!(
        "resource \"terraform_data\" \"first\" {{\n  count = 5\n}}\n\
         resource \"terraform_data\" \"last\" {{\n  depends_on = [terraform_data.first]\n  \
           provisioner \"local-exec\" {{\n    command = \"{command}\"\n  }}\n}}\n"
    )
}

#[test]
fn a_real_kill_loses_nothing_that_finished() {
    let server = Server::start();
    let root = Root::new(&ending_with("kill -9 $PPID"));
    let root = root.with_backend("http", &json!({"address": format!("{}/state", server.url)}));
    root.ours("apply -auto-approve -parallelism=1").exits(-1);
    root.ours("plan -lock=false -out=saved.plan").exits(0).says("did not finish").says("1 to add");
    root.write("main.tf", ONE_OBJECT);
    root.ours("plan").exits(0).says("is now in the state");
    assert_eq!(ids(&server.object("/state")).len(), 6);
    // The plan that was made without the lock saw that very state.
    root.ours("apply saved.plan").exits(-1);
}

#[test]
fn the_backend_gets_what_has_finished_while_a_step_is_still_running() {
    let wait = "for i in $(seq 600); do grep -q 'index_key.: 4' terraform.tfstate && exit 0; sleep 0.1; done; exit 1";
    Root::new(&ending_with(wait)).ours("apply -auto-approve -parallelism=1").exits(0);
}

#[test]
fn the_journal_of_a_living_apply_is_left_alone_even_without_a_lock() {
    let (server, plangate) = (Server::start(), env!("CARGO_BIN_EXE_plangate"));
    let root = Root::new(&ending_with(&format!("'{plangate}' plan 2>locked; '{plangate}' state list >listed 2>&1")));
    let root = root.with_backend("http", &json!({"address": format!("{}/state", server.url)}));
    root.ours("apply -auto-approve").exits(0);
    assert!(root.read("locked").contains("another apply is running"));
    assert!(root.read("listed").contains("an apply is running") && root.read("listed").contains("first[4]"));
}
