//! Approvals, from the comment to the apply.

mod azure_and_bitbucket;
mod codes;
mod commands;
mod forges;
mod life;
mod on_gitea;
mod policy;
mod receipts;
mod recipes;
mod stored;

use serde_json::{Value, json};

use crate::forge::posting::Job;
use crate::forge::stand_in::{Kind, TOKEN};
use crate::support::{Run, delete, plan};

const DANA: &str = "[[approvers]]\nwho = [\"dana\"]\n";
const TEAM: &str = "[[approvers]]\nwho = [\"team:acme/platform\"]\n";

fn database(address: &str) -> Value {
    delete(address, json!({"id": "db-1"}))
}

/// A finding at the level of a review.
fn unclassified(address: &str) -> Value {
    delete(address, json!({"id": "thing-1"}))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string")).to_owned()
}

impl Job {
    fn with_policy(kind: Kind, policy: &str) -> Self {
        let job = Self::on(kind);
        job.folder.write("plangate.toml", policy);
        job
    }

    /// Runs plangate in the job, with the arguments of this line.
    fn run(&self, line: &str) -> Run {
        self.run_with(line, &[])
    }

    fn run_with(&self, line: &str, variables: &[(&str, &str)]) -> Run {
        let mut command = self.with_variables(self.folder.plangate());
        command.args(line.split_whitespace()).envs(variables.iter().copied());
        if line.starts_with("comment") || line.starts_with("approvals") {
            command.args(self.api_flag());
        }
        Run::of(&command.output().unwrap()).never_says(TOKEN)
    }

    /// Reviews these entries into `report.json` and `receipt.json`, and returns the report.
    fn review(&self, entries: &[Value], flags: &str) -> Value {
        self.folder.write("plan.json", plan(entries).to_string());
        self.run(&format!("check plan.json --json --output json=report.json --receipt receipt.json {flags}")).json()
    }

    /// Reviews the delete of a database, and returns the code that approves it.
    fn blocked(&self) -> String {
        text(&self.review(&[database("aws_db_instance.main")], "")["approval_code"])
    }

    fn say(&self, author: &str, body: &str) {
        self.server.state().add(author, body);
    }

    fn approve(&self, author: &str, code: &str) {
        self.say(author, &format!("/plangate approve {code} the data has moved"));
    }

    /// Reads the approvals, and returns the report that they settle.
    fn settled(&self) -> Value {
        self.run("approvals report.json --out approvals.json").exits(0);
        self.run("report report.json --approvals approvals.json --json").json()
    }

    fn markdown(&self) -> String {
        self.run("comment report.json --approvals approvals.json --dry-run").exits(0).stdout
    }
}

/// Asserts the verdict, and that the newest command that did not count was told `why`.
#[track_caller]
fn refused(report: &Value, why: &str) {
    assert_eq!(report["verdict"], "block", "{report:#}");
    let newest = report["ignored_commands"].as_array().and_then(|commands| commands.last());
    assert!(newest.is_some_and(|command| text(&command["why"]).contains(why)), "no {why:?} in {report:#}");
}

/// The addresses of the approved findings, sorted.
fn approved(report: &Value) -> Vec<String> {
    let findings = report["plans"].as_array().unwrap().iter().flat_map(|plan| plan["findings"].as_array().unwrap());
    let approved = findings.filter(|finding| finding["approved"].is_object());
    let mut addresses: Vec<_> = approved.map(|finding| text(&finding["address"])).collect();
    addresses.sort();
    addresses
}
