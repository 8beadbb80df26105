//! The whole life of an intended destroy, on any forge.

use std::cell::Cell;

use serde_json::json;

use super::TEAM;
use crate::forge::posting::{Job, on_each};
use crate::forge::stand_in::Kind;
use crate::support::Run;

/// A repository whose applied databases are `old` and `live`, and a pull request by `author`.
///
/// `dana` and `author` are in the team that may approve, and `outsider` is not.
pub trait Scene {
    /// How the comment names that team.
    fn approvers(&self) -> &str {
        "`team:acme/platform`"
    }
    /// Pushes a commit that keeps these databases, and runs the gate.
    fn push(&self, kept: &[&str]);
    /// Returns the comment's id.
    fn comment(&self, by: &str, body: &str) -> u64;
    /// The author edits it.
    fn edit(&self, id: u64, body: &str);
    fn delete(&self, id: u64);
    /// Runs the job that a comment starts.
    fn read_approvals(&self);
    /// The state of the status `plangate` on the head.
    fn status(&self) -> String;
    fn gates_comment(&self) -> String;
    /// Plans again and applies, as after the merge.
    fn apply(&self) -> Run;
    fn exists(&self, database: &str) -> bool;
}

pub fn whole_life(scene: &impl Scene) {
    let expect = |state: &str, words: &str| {
        let comment = scene.gates_comment();
        assert!(comment.contains(words), "no {words:?} in:\n{comment}");
        assert_eq!(scene.status(), state, "{comment}");
    };
    let expect_after_comment = |state: &str, words: &str| {
        scene.read_approvals();
        expect(state, words);
    };
    scene.push(&["live"]);
    expect("failure", &format!("{} may approve `stateful-delete`", scene.approvers()));
    let comment = scene.gates_comment();
    let to_paste = comment.lines().find(|line| line.contains("/plangate approve")).unwrap();
    let command = to_paste.replace("REASON", "the data has moved");

    scene.comment("author", &command);
    expect_after_comment("failure", "The author of the pull request may not approve it");
    scene.comment("outsider", &command);
    expect_after_comment("failure", "does not name this account");
    scene.edit(scene.comment("dana", "Is the data safe?"), &command);
    expect_after_comment("failure", "The comment was edited");

    let approval = scene.comment("dana", &command);
    expect_after_comment("success", "`dana` approved `stateful-delete`");
    scene.delete(approval);
    expect_after_comment("failure", "may approve");
    let approval = scene.comment("dana", &command);
    expect_after_comment("success", "the data has moved");

    scene.push(&["live"]);
    expect("success", "`dana` approved");
    scene.push(&[]);
    expect("failure", "the plan has changed since");
    scene.push(&["live"]);
    expect("success", "`dana` approved");

    scene.delete(approval);
    scene.apply().exits(3).says("not approved");
    assert!(scene.exists("old"));
    scene.comment("dana", &command);
    scene.apply().exits(0);
    assert!(!scene.exists("old") && scene.exists("live"));
}

/// The databases are files of the built-in engine.
struct OnStandIn {
    job: Job,
    pushes: Cell<u64>,
}

impl OnStandIn {
    fn new(job: Job) -> Self {
        let scene = Self { job, pushes: Cell::new(0) };
        scene.job.server.state().set_team(&["author", "erin", "femi", "gus", "Dana"]);
        scene.configure(&["old", "live"]);
        scene.run("apply -chdir=site -auto-approve").exits(0);
        let approvers = if scene.has_teams() { TEAM } else { "[[approvers]]\nwho = [\"author\", \"dana\"]\n" };
        scene.job.folder.write("plangate.toml", format!("[stateful]\nadd = [\"local_file\"]\n{approvers}"));
        scene
    }

    fn has_teams(&self) -> bool {
        self.job.kind != Kind::BitbucketCloud
    }

    fn configure(&self, databases: &[&str]) {
        let file = |name: &&str| json!({"type": "local_file", "name": name, "path": name, "content": "rows"});
        let resources: Vec<_> = databases.iter().map(file).collect();
        self.job.folder.write("site/main.json", json!({"resources": resources}).to_string());
    }

    fn run(&self, line: &str) -> Run {
        self.job.run_with(line, &[("PLANGATE_RECEIPT_KEY", "a key that is long enough")])
    }
}

impl Scene for OnStandIn {
    fn approvers(&self) -> &str {
        if self.has_teams() { "`team:acme/platform`" } else { "`author` or `dana`" }
    }

    fn push(&self, kept: &[&str]) {
        let head = format!("{:040x}", self.pushes.replace(self.pushes.get() + 1));
        self.configure(kept);
        self.run("plan -chdir=site -out=tfplan").exits(0);
        self.run(&format!("check site/tfplan --commit {head} --receipt receipt.json --output json=report.json"))
            .exits(3);
        self.job.server.state().head = head;
        self.read_approvals();
    }

    fn comment(&self, by: &str, body: &str) -> u64 {
        self.job.server.state().add(by, body).id
    }

    fn edit(&self, id: u64, body: &str) {
        let mut state = self.job.server.state();
        let comment = state.comments.iter_mut().find(|comment| comment.id == id).unwrap();
        (comment.body, comment.is_edited, comment.is_touched) = (body.to_owned(), true, true);
    }

    fn delete(&self, id: u64) {
        self.job.server.state().comments.retain(|comment| comment.id != id);
    }

    fn read_approvals(&self) {
        self.run("approvals report.json --out approvals.json").exits(0);
        self.run("comment report.json --approvals approvals.json --status").exits(0);
    }

    fn status(&self) -> String {
        let state = self.job.server.state();
        state.statuses.last().unwrap().strip_prefix(&format!("{} plangate ", state.head)).unwrap().to_owned()
    }

    fn gates_comment(&self) -> String {
        self.job.server.bodies().remove(0)
    }

    fn apply(&self) -> Run {
        self.run("plan -chdir=site -out=tfplan").exits(0);
        self.run("approvals report.json --out approvals.json").exits(0);
        self.run("apply -chdir=site tfplan --receipt receipt.json --approvals approvals.json --replanned")
    }

    fn exists(&self, database: &str) -> bool {
        self.job.folder.path().join("site").join(database).exists()
    }
}

#[test]
fn on_each_stand_in_a_destroy_is_blocked_approved_and_applied() {
    on_each(|job| whole_life(&OnStandIn::new(job)));
}
