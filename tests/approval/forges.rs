//! What is read from the forges, what is done when it cannot be, and the status.

use serde_json::{Value, json};

use super::{DANA, TEAM, approved, database, refused, text, unclassified};
use crate::forge::posting::{Job, on, on_each};
use crate::forge::stand_in::{COMMIT, Fault, Kind, answer};
use crate::support::plan;

const OTHER_COMMIT: &str = "ffffffffffffffffffffffffffffffffffffffff";

fn review(by: &str, state: &str, commit: &str) -> Value {
    json!({"user": {"login": by}, "state": state, "commit_id": commit, "body": ""})
}

#[test]
fn an_approving_review_of_the_head_covers_reviews_but_no_block() {
    let job = Job::with_policy(Kind::Github, DANA);
    let entries = [database("aws_db_instance.main"), unclassified("acme_thing.a")];
    job.review(&entries, "");
    let by_dana = |state| review("dana", state, COMMIT);
    let cases = [
        (vec![by_dana("APPROVED")], true),
        (vec![by_dana("CHANGES_REQUESTED"), by_dana("COMMENTED"), by_dana("APPROVED"), by_dana("COMMENTED")], true),
        (vec![by_dana("APPROVED"), by_dana("COMMENTED"), by_dana("CHANGES_REQUESTED")], false),
        (vec![by_dana("APPROVED"), by_dana("DISMISSED")], false),
        (vec![by_dana("PENDING")], false),
        (vec![review("dana", "APPROVED", OTHER_COMMIT)], false),
        (vec![review("outsider", "APPROVED", COMMIT)], false),
    ];
    for (reviews, counts) in cases {
        job.server.state().reviews.clone_from(&reviews);
        let expected = if counts { vec!["acme_thing.a"] } else { Vec::new() };
        assert_eq!(approved(&job.settled()), expected, "{reviews:?}");
    }

    job.server.state().reviews = vec![by_dana("APPROVED")];
    job.settled();
    job.folder.write("plangate.toml", format!("[rules]\nunclassified-destroy = \"block\"\n{DANA}"));
    assert!(approved(&job.review(&entries, "--approvals approvals.json")).is_empty());
    job.folder.write("plangate.toml", DANA);
    job.review(&entries, &format!("--commit {OTHER_COMMIT}"));
    assert!(approved(&job.settled()).is_empty());
}

#[test]
fn a_command_in_a_review_is_sent_to_a_comment() {
    let job = Job::with_policy(Kind::Github, DANA);
    let mut with_command = review("dana", "APPROVED", COMMIT);
    with_command["body"] = json!(format!("/plangate approve {} it has moved", job.blocked()));
    job.server.state().reviews.push(with_command);
    refused(&job.settled(), "Post it as a new comment");
}

#[test]
fn on_github_an_edit_within_the_first_second_is_seen() {
    let job = Job::with_policy(Kind::Github, DANA);
    job.approve("dana", &job.blocked());
    job.server.state().comments[0].is_edited = true;
    refused(&job.settled(), "was edited");
}

#[test]
fn on_gitlab_a_reaction_is_no_edit_unless_that_cannot_be_told() {
    let job = Job::with_policy(Kind::Gitlab, DANA);
    job.approve("dana", &job.blocked());
    job.server.state().comments[0].is_touched = true;
    assert_eq!(job.settled()["verdict"], "pass");
    job.server.state().fixed.insert("/graphql".into(), answer(200, json!({"errors": [{"message": "No such field"}]})));
    refused(&job.settled(), "was edited");
}

#[test]
fn on_gitlab_guests_blocked_members_and_system_notes_do_not_count() {
    let job = Job::with_policy(Kind::Gitlab, TEAM);
    let code = job.blocked();
    let member = |name, state, level| json!({"username": name, "state": state, "access_level": level});
    let members = vec![member("guest", "active", 10), member("gone", "blocked", 40), member("dana", "active", 20)];
    job.server.state().teams.insert("acme%2Fplatform", members);
    for account in ["guest", "gone"] {
        job.approve(account, &code);
        refused(&job.settled(), "does not name this account");
    }
    for (system, verdict) in [(true, "block"), (false, "pass")] {
        let note = json!({
            "id": 1, "author": {"username": "dana"}, "body": format!("/plangate approve {code} so"),
            "created_at": "now", "updated_at": "now", "system": system
        });
        job.server.state().fixed.insert("/notes".into(), answer(200, json!([note])));
        assert_eq!(job.settled()["verdict"], verdict);
    }
}

#[test]
fn plangates_account_does_not_approve_as_a_member_of_a_team() {
    on(&[Kind::Gitlab, Kind::AzureDevops, Kind::BitbucketDataCenter], |job| {
        job.folder.write("plangate.toml", TEAM);
        let login = job.server.state().login;
        job.server.state().set_team(&[login]);
        job.approve(login, &job.blocked());
        refused(&job.settled(), "plangate's own account");
    });
}

#[test]
fn plangates_own_comment_is_no_command() {
    on_each(|job| {
        job.folder.write("plangate.toml", DANA);
        job.blocked();
        job.run("comment report.json").exits(0);
        assert!(job.server.bodies()[0].contains("/plangate approve"));
        let report = job.settled();
        assert!(report["ignored_commands"][0].is_null() && report["approval_problems"][0].is_null(), "{report:#}");
    });
}

#[test]
fn a_team_that_cannot_be_listed_approves_nothing_and_the_permission_is_named() {
    on_each(|job| {
        job.folder.write("plangate.toml", format!("{TEAM}[[approvers]]\nwho = [\"erin\"]\n"));
        let code = job.blocked();
        job.approve("dana", &code);
        let permission = match job.kind {
            Kind::Github => "`members: read`",
            Kind::Gitlab => "may see the group's members",
            Kind::AzureDevops => "`Project and Team (read)`",
            Kind::BitbucketCloud => "name each approver by account id",
            Kind::BitbucketDataCenter => "who may list users",
        };
        job.run("approvals report.json --out approvals.json").exits(0).says(permission);
        refused(&job.settled(), "could not be listed");
        assert!(job.markdown().contains(permission), "{}", job.markdown());
        job.approve("erin", &code);
        assert_eq!(job.settled()["verdict"], "pass");
    });
}

#[test]
fn a_forge_that_cannot_be_read_approves_nothing_and_leaves_no_older_file() {
    on_each(|job| {
        job.folder.write("plangate.toml", DANA);
        job.approve("dana", &job.blocked());
        assert_eq!(job.settled()["verdict"], "pass");
        job.server.fail("GET", Fault::Refuse(answer(403, json!({"message": "Forbidden"}))));
        let report = job.settled();
        let permission = job.permission();
        assert!(
            report["verdict"] == "block" && text(&report["approval_problems"][0]).contains(permission),
            "{report:#}"
        );
    });
}

#[test]
fn the_status_follows_the_verdict_the_threshold_and_the_key() {
    on_each(|job| {
        job.review(&[unclassified("acme_thing.a")], "");
        for flags in ["", "--fail-on review", "--key prod"] {
            job.run(&format!("comment report.json --status {flags}")).exits(0);
        }
        job.run("comment report.json missing.json --status --fail-on never").exits(1);
        let expected = ["plangate success", "plangate failure", "plangate/prod success", "plangate failure"];
        assert_eq!(job.server.state().statuses, expected.map(|status| format!("{COMMIT} {status}")));
    });
}

#[test]
fn a_report_of_another_commit_or_of_none_never_turns_the_status_green() {
    on_each(|job| {
        job.review(&[], &format!("--commit {OTHER_COMMIT}"));
        job.run("comment report.json --status").exits(0).says("another commit");
        assert!(job.server.bodies()[0].contains(OTHER_COMMIT));
        job.run("comment pass.json --status").exits(0).says("do not name one commit");
        job.folder.write("old.json", job.folder.read("report.json"));
        job.review(&[], "");
        job.run("comment report.json old.json --status").exits(0).says("do not name one commit");
        assert_eq!(job.server.state().statuses, vec![format!("{COMMIT} plangate failure"); 3]);
    });
}

#[test]
fn outside_ci_a_report_is_of_the_checked_out_commit() {
    let job = Job::on(Kind::Github);
    let head = job.folder.commit().tool("git", &["rev-parse", "HEAD"]).stdout;
    assert_eq!(job.folder.check(&plan(&[]), &[]).json()["commit"], head.trim());
}

#[test]
fn the_comment_and_the_status_are_each_tried_when_the_other_is_refused() {
    on_each(|job| {
        job.blocked();
        job.server.fail("POST", Fault::Refuse(answer(403, json!({"message": "The conversation is locked"}))));
        job.run("comment report.json --status").exits(1).says("unlock");
        assert_eq!(job.server.state().statuses, [format!("{COMMIT} plangate failure")]);
        let (route, refusal, permission) = match job.kind {
            Kind::Github => (COMMIT, 403, "statuses: write"),
            Kind::Gitlab => (COMMIT, 403, "Developer role"),
            Kind::AzureDevops => ("/statuses", 401, "Code (status)"),
            Kind::BitbucketCloud => ("/statuses/build", 403, "the scope `repository`"),
            Kind::BitbucketDataCenter => ("/builds", 401, "may read the repository, and version"),
        };
        job.server.state().fixed.insert(route.into(), answer(refusal, json!({})));
        job.run("comment report.json --status").exits(1).says("Created the comment").says(permission);
    });
}

/// The requests of `approvals` and of `comment --status`, on 2,000 comments of which every tenth is a command.
fn requests_for(job: &Job, plans: usize) -> [usize; 2] {
    for number in 0..plans {
        job.folder.write(&format!("plans/{number}.json"), plan(&[database("aws_db_instance.main")]).to_string());
    }
    let code = text(&job.run("check plans --json --output json=report.json").exits(3).json()["approval_code"]);
    job.run("comment report.json --dry-run").exits(0).says(&format!("/plangate approve {code}")).says("may approve");
    job.server.state().comments.clear();
    for number in 1..2000 {
        let account = format!("visitor{number}");
        if number % 10 == 0 { job.approve(&account, &code) } else { job.say(&account, "Any news?") }
    }
    job.approve("member249", &code);
    let count = |line: &str| {
        job.server.state().requests.clear();
        job.run(line).exits(0);
        job.server.state().requests.len()
    };
    let counts =
        ["approvals report.json --out approvals.json", "comment report.json --approvals approvals.json --status"]
            .map(count);
    assert!(job.server.state().statuses.last().unwrap().ends_with("success"));
    counts
}

#[test]
fn requests_grow_with_the_pages_and_not_with_the_findings() {
    on_each(|job| {
        let by_name = "[[approvers]]\nwho = [\"member249\"]\n";
        job.folder.write("plangate.toml", if job.kind == Kind::BitbucketCloud { by_name } else { TEAM });
        let members: Vec<_> = (0..250).map(|number| format!("member{number}")).collect();
        job.server.state().set_team(&members.iter().map(String::as_str).collect::<Vec<_>>());
        job.server.state().page_size = 100;
        // 20 pages of comments and 3 of members. GitHub adds the app's name, 2 questions about edits, and the reviews.
        let expected = match job.kind {
            Kind::Github => [29, 25],
            Kind::Gitlab => [25, 24],
            Kind::AzureDevops => [8, 7],
            Kind::BitbucketCloud => [23, 26],
            Kind::BitbucketDataCenter => [27, 25],
        };
        assert_eq!([requests_for(&job, 1), requests_for(&job, 500)], [expected; 2]);
    });
}
