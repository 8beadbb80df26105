//! What only Azure DevOps, Bitbucket Cloud or Bitbucket Data Center has: their names, threads, drafts and reviews.

use serde_json::{Value, json};

use super::{DANA, TEAM, approved, database, refused, text, unclassified};
use crate::forge::posting::Job;
use crate::forge::stand_in::{COMMIT, Kind, answer, azure_devops, bitbucket_cloud, bitbucket_data_center};
use crate::support::plan;

fn command(job: &Job) -> String {
    format!("/plangate approve {} it has moved", job.blocked())
}

/// `base` with the fields of `changes`.
fn with(base: &Value, changes: Value) -> Value {
    let fields = [base, &changes].into_iter().flat_map(|object| object.as_object().unwrap().clone());
    fields.collect()
}

fn verdict_with(job: &Job, route: &str, body: Value) -> String {
    job.server.state().fixed.insert(route.into(), answer(200, body));
    let report = job.settled();
    assert!(report["approval_problems"][0].is_null(), "{report:#}");
    text(&report["verdict"])
}

#[test]
fn an_account_is_named_as_its_forge_names_it_and_never_by_a_name_that_anyone_can_take() {
    let accounts = [
        (Kind::AzureDevops, "dana.o'neil+ops@example.com"),
        (Kind::AzureDevops, "EXAMPLE\\dana"),
        (Kind::BitbucketCloud, "557058:c0b72ad0-1cb5-4018-9cdc-0cde8492c443"),
        (Kind::BitbucketCloud, "5b10ac8d82e05b22cc7d4ef5"),
        (Kind::BitbucketDataCenter, "dana@example.com"),
    ];
    for (kind, account) in accounts {
        let job = Job::with_policy(kind, &format!("[[approvers]]\nwho = [\"dana\", {}]\n", json!(account)));
        let code = job.blocked();
        job.approve("outsider", &code);
        refused(&job.settled(), "does not name this account");
        job.approve(account, &code);
        assert_eq!(job.settled()["plans"][0]["findings"][0]["approved"]["by"], json!([account]));
        job.server.state().author = account;
        refused(&job.settled(), "The author of the pull request");
    }
}

#[test]
fn on_azure_a_reply_and_a_liked_comment_count_but_no_system_deleted_or_undated_one() {
    let job = Job::with_policy(Kind::AzureDevops, DANA);
    let reply = json!({
        "id": 2, "parentCommentId": 1, "author": azure_devops::identity("dana"), "content": command(&job),
        "commentType": "text", "publishedDate": "2026-01-05T10:00:00.74Z", "lastUpdatedDate": "2026-01-06T10:00:00Z",
        "lastContentUpdatedDate": "2026-01-05T10:00:00.740Z"
    });
    let cases = [
        (json!({}), "pass"),
        (json!({"commentType": "system"}), "block"),
        (json!({"isDeleted": true}), "block"),
        (json!({"lastContentUpdatedDate": "2026-01-05T10:00:00.75Z"}), "block"),
        (json!({"lastContentUpdatedDate": null}), "block"),
    ];
    for (changes, verdict) in cases {
        let thread = json!({"id": 7, "comments": [{"id": 1, "isDeleted": true}, with(&reply, changes.clone())]});
        assert_eq!(verdict_with(&job, "/threads", json!({"value": [thread]})), verdict, "{changes}");
    }
}

#[test]
fn on_azure_a_team_may_have_spaces_and_its_groups_and_inactive_members_do_not_count() {
    let job = Job::with_policy(Kind::AzureDevops, "[[approvers]]\nwho = [\"team:Platform Team\"]\n");
    let member = |name, changes| json!({"identity": with(&azure_devops::identity(name), changes)});
    let members = vec![
        member("group", json!({"isContainer": true})),
        member("gone", json!({"inactive": true})),
        member("dana", json!({})),
    ];
    job.server.state().teams.insert("acme/teams/Platform%20Team", members);
    let code = job.blocked();
    for account in ["group", "gone"] {
        job.approve(account, &code);
        refused(&job.settled(), "does not name this account");
    }
    job.approve("dana", &code);
    assert_eq!(job.settled()["verdict"], "pass");
}

#[test]
fn on_bitbucket_cloud_no_draft_or_deleted_comment_counts() {
    let job = Job::with_policy(Kind::BitbucketCloud, DANA);
    let comment = json!({
        "id": 1, "user": bitbucket_cloud::account("dana"), "content": {"raw": command(&job)},
        "created_on": "2026-01-05T10:00:00+00:00", "updated_on": "2026-01-05T10:00:00.016+00:00"
    });
    let cases = [
        (json!({}), "pass"),
        (json!({"pending": true}), "block"),
        (json!({"deleted": true}), "block"),
        (json!({"user": null}), "block"),
        (json!({"updated_on": "2026-01-05T10:00:01+00:00"}), "block"),
        (json!({"updated_on": null}), "block"),
    ];
    for (changes, verdict) in cases {
        let page = json!({"values": [with(&comment, changes.clone())]});
        assert_eq!(verdict_with(&job, "/comments", page), verdict, "{changes}");
    }
}

#[test]
fn on_bitbucket_cloud_a_shortened_commit_is_taken_in_full_and_must_be_the_head() {
    let job = Job::on(Kind::BitbucketCloud);
    let head = job.folder.commit().tool("git", &["rev-parse", "HEAD"]).stdout.trim().to_owned();
    job.server.state().head.clone_from(&head);
    job.folder.write("plan.json", plan(&[]).to_string());
    job.run_with("check plan.json --output json=report.json", &[("BITBUCKET_COMMIT", &head[..12])]).exits(0);
    job.run("comment report.json --status").exits(0);
    job.server.state().fixed.insert(format!("/commit/{head:.12}"), answer(200, json!({"hash": COMMIT})));
    job.run("comment report.json --status").exits(1).says("another commit than the one asked for");
    assert_eq!(job.server.state().statuses, [format!("{head} plangate success")]);
}

#[test]
fn on_bitbucket_cloud_long_keys_keep_statuses_of_their_own() {
    let job = Job::on(Kind::BitbucketCloud);
    job.review(&[], "");
    for end in ["a", "b"] {
        job.run(&format!("comment report.json --status --key {}{end}", "production/".repeat(4))).exits(0);
    }
    let statuses = job.server.state().statuses.clone();
    assert!(statuses.len() == 2 && statuses[0] != statuses[1], "{statuses:?}");
}

#[test]
fn on_data_center_a_reply_counts_but_no_draft_and_nothing_that_a_later_activity_has_changed() {
    let job = Job::with_policy(Kind::BitbucketDataCenter, DANA);
    let comment = json!({"id": 2, "version": 0, "author": bitbucket_data_center::user("dana"), "text": command(&job)});
    let activity = |what, changes| json!({"commentAction": what, "comment": with(&comment, changes)});
    let added = activity("ADDED", json!({}));
    let cases = [
        (json!([activity("ADDED", json!({"id": 1, "text": "Sure?", "comments": [comment]}))]), "pass"),
        (json!([activity("ADDED", json!({"state": "PENDING"}))]), "block"),
        (json!([activity("ADDED", json!({"version": null}))]), "block"),
        (json!([activity("DELETED", json!({})), added]), "block"),
        (json!([activity("EDITED", json!({"version": 1, "text": "On second thought, no."})), added]), "block"),
    ];
    for (activities, verdict) in cases {
        let page = json!({"values": activities, "isLastPage": true});
        assert_eq!(verdict_with(&job, "/activities", page), verdict, "{activities}");
    }
}

#[test]
fn on_data_center_an_inactive_member_does_not_count() {
    let job = Job::with_policy(Kind::BitbucketDataCenter, TEAM);
    job.server.state().teams.insert("acme/platform", vec![json!({"name": "dana", "active": false})]);
    job.approve("dana", &job.blocked());
    refused(&job.settled(), "does not name this account");
}

#[test]
fn on_data_center_an_approval_of_the_head_covers_reviews_but_no_block() {
    let job = Job::with_policy(Kind::BitbucketDataCenter, DANA);
    job.review(&[database("aws_db_instance.main"), unclassified("acme_thing.a")], "");
    let participant = |name, status, commit: Option<&str>| json!({"user": bitbucket_data_center::user(name), "status": status, "lastReviewedCommit": commit});
    let cases = [
        (participant("dana", "APPROVED", Some(COMMIT)), true),
        (participant("dana", "APPROVED", Some(&"f".repeat(40))), false),
        (participant("dana", "APPROVED", None), false),
        (participant("dana", "NEEDS_WORK", Some(COMMIT)), false),
        (participant("dana", "UNAPPROVED", Some(COMMIT)), false),
        (participant("outsider", "APPROVED", Some(COMMIT)), false),
    ];
    for (last, counts) in cases {
        let others = ["erin", "femi"].map(|name| participant(name, "UNAPPROVED", None));
        job.server.state().reviews = others.into_iter().chain([last.clone()]).collect();
        let expected = if counts { vec!["acme_thing.a"] } else { Vec::new() };
        assert_eq!(approved(&job.settled()), expected, "{last}");
    }
}

#[test]
fn on_bitbucket_cloud_an_approval_covers_nothing_as_it_names_no_commit() {
    let job = Job::with_policy(Kind::BitbucketCloud, DANA);
    job.review(&[unclassified("acme_thing.a")], "");
    assert_eq!(job.settled()["verdict"], "review");
}
