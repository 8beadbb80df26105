//! `policy-changed`.

use crate::support::{Folder, Run, plan};

const BASE: &[&str] = &["--policy-ref", "main"];
const WAIVER: &str = "[[waivers]]\nrule = 'stateful-delete'\naddress = 'aws_db_instance.main'\nreason = 'Retired.'\n";
const CUSTOM: &str = "[[custom]]\nid = 'small'\nmessage = 'Too large.'\n";

fn pull_request(old: &str, new: &str) -> Folder {
    let folder = Folder::new();
    folder.write("plangate.toml", old).commit().tool("git", &["switch", "-qc", "pull-request"]);
    folder.write("plangate.toml", new).commit();
    folder
}

/// The level and the message of the `policy-changed` finding.
fn change_in(run: &Run) -> Option<String> {
    let report = run.json();
    let finding = report["plans"][0]["findings"].as_array()?.iter().find(|found| found["rule"] == "policy-changed")?;
    Some(format!("{} {}", finding["level"].as_str()?, finding["message"].as_str()?))
}

fn edit(old: &str, new: &str) -> Option<String> {
    change_in(&pull_request(old, new).check(&plan(&[]), BASE))
}

#[test]
fn a_looser_policy_is_a_review_and_the_same_edit_undone_is_a_notice() {
    let custom = |rest: &str| format!("{CUSTOM}when = 'true'\n{rest}");
    let approvers = |rest: &str| format!("[[approvers]]\n{rest}");
    let edits = [
        (String::new(), "[rules]\nstateful-delete = 'off'".to_owned(), "lowers `stateful-delete` from block to off"),
        ("extends = ['strict']".into(), String::new(), "lowers `rename-destroys` from block to review"),
        (String::new(), WAIVER.into(), "adds a waiver of `stateful-delete` for `aws_db_instance.main`"),
        (format!("{WAIVER}expires = 2090-01-01"), WAIVER.into(), "changes `expires` of a waiver"),
        ("protect = ['module.core']".into(), String::new(), "removes the protection of `module.core`"),
        (String::new(), "stateful.remove = ['aws_sqs_queue']".into(), "`aws_sqs_queue` as a type that holds no data"),
        ("stateful.add = ['my_db']".into(), String::new(), "removes `my_db` as a type that holds data"),
        (String::new(), "[[classify]]\ntypes = ['my_*']\nclass = 'harmless'".into(), "the class `harmless` for `my_*`"),
        (custom(""), String::new(), "removes the custom rule `small`"),
        (custom(""), custom("on_unknown = 'off'"), "changes `on_unknown` of the custom rule `small`"),
        (String::new(), "[[drift.ignore]]\nattributes = ['tags']".into(), "adds `tags` as drift to ignore"),
        (String::new(), "[[receipt.volatile]]\nattributes = ['ami']".into(), "adds `ami` as volatile"),
        (String::new(), approvers("who = ['a']"), "adds the approvers `a`"),
        (approvers("who = ['a']"), approvers("who = ['a', 'b']"), "changes `who` of the approvers `a` and `b`"),
        (approvers("who = ['a', 'b']\ncount = 2"), approvers("who = ['a', 'b']"), "changes `count`"),
    ];
    for (old, new, words) in edits {
        let loosened = edit(&old, &new).unwrap();
        assert!(loosened.starts_with("review") && loosened.contains(words), "{loosened}");
        assert!(loosened.contains("counts once it is merged"), "{loosened}");
        let tightened = edit(&new, &old).unwrap();
        assert!(tightened.starts_with("notice"), "{tightened}");
    }
}

#[test]
fn what_cannot_be_shown_to_be_stricter_is_a_review() {
    let class = |class: &str| format!("[[classify]]\ntypes = ['my_db']\nclass = '{class}'\n");
    let edits = [
        (format!("{CUSTOM}when = 'true'"), format!("{CUSTOM}when = 'false'")),
        (class("harmless") + &class("stateful"), class("stateful") + &class("harmless")),
        (String::new(), "[[custom]]\nid = 'unclassified-destroy'\nmessage = 'Never.'\nwhen = 'false'".into()),
        (String::new(), "[rules]\npolicy-changed = 'off'".into()),
        (String::new(), "protect = 3".into()),
    ];
    for (old, new) in edits {
        assert!(edit(&old, &new).unwrap().starts_with("review"), "{new}");
    }
}

#[test]
fn comments_and_order_are_no_change() {
    assert_eq!(edit("protect = ['a.b', 'c.d']", "# Why.\nversion = 1\nprotect = ['c.d', 'a.b']"), None);
    assert_eq!(change_in(&pull_request("", WAIVER).check(&plan(&[]), &[])), None);
}

#[test]
fn a_branch_that_is_only_behind_changes_nothing() {
    let folder = pull_request(WAIVER, WAIVER);
    folder.tool("git", &["switch", "-q", "main"]);
    folder.write("plangate.toml", "").commit().tool("git", &["switch", "-q", "pull-request"]);
    assert_eq!(change_in(&folder.check(&plan(&[]), BASE)), None);
}

#[test]
fn the_comment_says_what_becomes_of_the_policy() {
    let comment = |old: &str, new: &str| {
        let folder = pull_request(old, new);
        folder.write("plan.json", plan(&[]).to_string());
        folder.run(&[&["check", "plan.json", "--format", "markdown"], BASE].concat())
    };
    comment("", WAIVER).says("Review: read this").says("adds a waiver").never_says("no changes");
    comment(WAIVER, "").says("Pass: only the policy changes").says("removes a waiver");
}
