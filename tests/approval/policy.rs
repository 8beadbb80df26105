//! Who may approve what.

use serde_json::json;

use super::{DANA, approved, database, refused, text};
use crate::forge::posting::Job;
use crate::forge::stand_in::Kind;
use crate::support::{entry, plan};

#[test]
fn an_approver_counts_only_for_the_rules_plans_and_addresses_of_the_entry() {
    let (inside, outside) = ("module.data.aws_db_instance.a", "module.web.aws_db_instance.a");
    let cases: [(&str, &[&str]); 6] = [
        ("rules = [\"stateful-*\"]", &[inside, outside]),
        ("rules = [\"public-*\"]", &[]),
        ("plans = [\"prod/*\"]", &[inside, outside]),
        ("plans = [\"staging/*\"]", &[]),
        ("addresses = [\"module.data\"]", &[inside]),
        ("addresses = [\"module.data\"]\nplans = [\"staging/*\"]", &[]),
    ];
    for (limit, expected) in cases {
        let job = Job::with_policy(Kind::Github, &format!("{DANA}{limit}\n"));
        let report = job.review(&[database(inside), database(outside)], "--name prod/app");
        job.approve("dana", &text(&report["approval_code"]));
        let report = job.settled();
        assert_eq!(approved(&report), expected, "{limit}");
        assert_eq!(report["verdict"] == "pass", expected.len() == 2, "{limit}");
    }
}

#[test]
fn a_moved_block_does_not_choose_the_approvers() {
    let job = Job::with_policy(Kind::Github, &format!("{DANA}addresses = [\"module.scratch\"]\n"));
    let mut moved = database("module.scratch.aws_db_instance.a");
    moved["previous_address"] = json!("module.data.aws_db_instance.a");
    job.approve("dana", &text(&job.review(&[moved], "")["approval_code"]));
    refused(&job.settled(), "names no approvers");
}

#[test]
fn two_teams_approve_their_parts_with_one_line_or_with_each_findings_own() {
    let policy =
        format!("{DANA}addresses = [\"module.a\"]\n[[approvers]]\nwho = [\"erin\"]\naddresses = [\"module.b\"]\n");
    let job = Job::with_policy(Kind::Github, &policy);
    let report = job.review(&[database("module.a.aws_db_instance.x"), database("module.b.aws_db_instance.x")], "");
    let second = text(&report["plans"][0]["findings"][1]["code"]);
    job.approve("dana", &second);
    refused(&job.settled(), "does not name this account");
    job.approve("erin", &second);
    let partly = job.settled();
    assert_eq!(approved(&partly), ["module.b.aws_db_instance.x"]);
    assert!(job.markdown().contains(&format!("/plangate approve {} REASON", text(&partly["approval_code"]))));
    job.approve("dana", &text(&partly["approval_code"]));
    let whole = job.settled();
    assert!(whole["verdict"] == "pass" && whole["approval_code"].is_null(), "{whole:#}");
}

#[test]
fn a_count_takes_different_people_of_one_entry() {
    let policy = "[[approvers]]\nwho = [\"dana\", \"erin\", \"author\"]\ncount = 2\n\
                  [[approvers]]\nwho = [\"femi\", \"gus\"]\ncount = 2\n";
    let job = Job::with_policy(Kind::Github, policy);
    let code = job.blocked();
    for account in ["dana", "DANA", "femi", "author"] {
        job.approve(account, &code);
    }
    refused(&job.settled(), "The author");
    assert!(job.markdown().contains("So far: `dana` and `femi`."), "{}", job.markdown());
    job.say("erin", &format!("/plangate approve {code} I saw the backup"));
    let expected = json!({"by": ["dana", "erin"], "reason": "the data has moved; I saw the backup"});
    assert_eq!(job.settled()["plans"][0]["findings"][0]["approved"], expected);
}

#[test]
fn the_author_counts_where_allowed() {
    let job = Job::with_policy(Kind::Gitlab, "[[approvers]]\nwho = [\"author\"]\nallow_author = true\n");
    job.approve("author", &job.blocked());
    assert_eq!(job.settled()["verdict"], "pass");
}

#[test]
fn a_pull_request_cannot_name_its_own_approvers() {
    let job = Job::with_policy(Kind::Github, "version = 1\n");
    job.folder.commit().write("plangate.toml", DANA);
    job.approve("dana", &text(&job.review(&[database("aws_db_instance.main")], "--policy-ref main")["approval_code"]));
    job.run("approvals report.json --policy-ref main --out approvals.json").exits(0).says("no [[approvers]]");
    job.run("report report.json --approvals approvals.json").exits(3);
    let markdown = job.markdown();
    assert!(
        markdown.contains("a waiver must be merged first") && !markdown.contains("/plangate approve"),
        "{markdown}"
    );
}

#[test]
fn what_was_not_understood_is_never_approved() {
    let mut errored = plan(&[]);
    errored["errored"] = json!(true);
    for broken in [errored, plan(&[entry("aws_sns_topic.a", &["levitate"], json!({}), json!({}))])] {
        let job = Job::with_policy(Kind::Github, DANA);
        job.folder.write("plan.json", broken.to_string());
        let report = job.run("check plan.json --json --output json=report.json --receipt receipt.json").exits(3).json();
        let finding = &report["plans"][0]["findings"][0];
        job.approve("dana", &text(&finding["code"]));
        refused(&job.settled(), "can never be approved");

        let mut forged: serde_json::Value = serde_json::from_str(&job.folder.read("approvals.json")).unwrap();
        forged["approved"] = json!([{"code": finding["code"], "level": "block", "plan": "", "rule": "", "by": ["dana"], "reason": "so"}]);
        job.folder.write("approvals.json", forged.to_string());
        assert!(approved(&job.run("report report.json --approvals approvals.json --json").exits(3).json()).is_empty());
        job.run("verify plan.json --receipt receipt.json --approvals approvals.json").exits(3);
    }
}

#[test]
fn the_reports_of_a_matrix_are_approved_together_or_one_by_one() {
    let job = Job::with_policy(Kind::Github, &format!("{DANA}plans = [\"plan.json\"]\n"));
    let mut codes = Vec::new();
    for name in ["a", "b"] {
        codes.push(text(&job.review(&[database(&format!("aws_db_instance.{name}"))], "")["approval_code"]));
        job.folder.write(&format!("{name}.json"), job.folder.read("report.json"));
    }
    let merged = text(&job.run("report a.json b.json --json").json()["approval_code"]);
    for (code, expected) in [(&codes[1], 1), (&merged, 2)] {
        job.approve("dana", code);
        job.run("approvals a.json b.json --out approvals.json").exits(0);
        assert_eq!(approved(&job.run("report a.json b.json --approvals approvals.json --json").json()).len(), expected);
    }
}

#[test]
fn an_entry_that_could_never_approve_is_a_mistake() {
    let job = Job::on(Kind::Github);
    let cases = [
        ("who = []", "who"),
        ("who = [\"@dana\"]", "leave the `@` out"),
        ("who = [\"group:platform\"]", "as its URL spells it"),
        ("who = [\"Dana Smith\"]", "as its URL spells it"),
        ("who = [\"team:../admin\"]", "as its URL spells it"),
        ("who = [\"dana\", \"Dana\"]\ncount = 2", "more people than"),
        ("who = [\"dana\"]\ncount = 0", "count"),
        ("who = [\"dana\"]\nrules = [\"stateful-delet\"]", "stateful-delete"),
        ("who = [\"dana\"]\nplans = []", "plans"),
    ];
    for (entry, why) in cases {
        job.folder.write("plangate.toml", format!("[[approvers]]\n{entry}\n"));
        job.run("policy validate").exits(1).says(why);
    }
}
