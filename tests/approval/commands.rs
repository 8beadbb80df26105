//! Which comments are commands.

use super::{DANA, refused, text};
use crate::forge::posting::Job;
use crate::forge::stand_in::Kind;

#[test]
fn a_command_counts_as_people_type_and_paste_it() {
    let job = Job::with_policy(Kind::Github, DANA);
    let code = job.blocked();
    let bodies = [
        "/plangate approve CODE it has moved",
        " /plangate approve CODE it has moved \r\n",
        "/Plangate Approve UPPER   it has\tmoved",
        "/plangate approve `CODE`: it has moved",
        "/plangate\u{a0}approve CODE it has moved",
        "I checked.\r\n/plangate approve CODE it has moved\r\nThanks!",
        "> /plangate approve CODE REASON\n\n/plangate approve CODE it has moved",
        "```\nlog\n```\n/plangate approve CODE it has moved",
        "<blockquote>Sure?</blockquote>\n\n/plangate approve CODE it has moved",
        ">>>\nSure?\n>>>\n/plangate approve CODE it has moved",
        "/plangate approve CODE it has moved\n-- \nSent from a phone",
    ];
    for body in bodies {
        job.server.state().comments.clear();
        job.say("Dana", &body.replace("CODE", &code).replace("UPPER", &code.to_uppercase()));
        let report = job.settled();
        assert_eq!(report["plans"][0]["findings"][0]["approved"]["reason"], "it has moved", "{body:?}");
        assert!(report["verdict"] == "pass" && report["ignored_commands"].is_null(), "{body:?}");
    }
}

#[test]
fn each_command_that_does_not_count_is_told_why() {
    let job = Job::with_policy(Kind::Github, DANA);
    let code = job.blocked();
    let quoted = [
        "> LINE",
        "> The author asks:\nLINE",
        ">>>\nLINE\n>>>",
        ">>>\n\nThey said:\n\nLINE",
        "```\nLINE\n```",
        "~~~text\n\nLINE",
        "````\n```\nLINE\n````",
        "    LINE",
        "\tLINE",
        "`LINE`",
        "Run `\nLINE\n`",
        "- LINE",
        "1. Post:\n\n   LINE",
        "<!--\n\nLINE\n\n-->",
        "<pre>\n\nLINE\n\n</pre>",
        "<BLOCKQUOTE class=\"mail\">\n\nLINE\n\n</BLOCKQUOTE>",
        "See <code>\nLINE\n</code>",
        "Do not post LINE",
    ];
    let flawed = [
        ("/plangate approve CODE", "no reason"),
        ("/plangate approve CODE REASON", "no reason"),
        ("/plangate approve CODE ...\nit has moved", "no reason"),
        ("/plangate approve it has moved", "no code"),
        ("/plangate approve CODE0 it has moved", "no code"),
        ("/plangate aprove CODE it has moved", "The only command"),
        ("/plangate approve 00000000000000000000000000000000 it has moved", "Nothing in this review has that code"),
    ];
    for (body, why) in quoted.map(|body| (body, "must start its own line")).into_iter().chain(flawed) {
        job.server.state().comments.clear();
        job.say("dana", &body.replace("LINE", "/plangate approve CODE it has moved").replace("CODE", &code));
        let report = job.settled();
        assert_eq!(report["verdict"], "block", "{body:?}");
        refused(&report, why);
    }
    assert!(job.markdown().contains("- The command by `dana` for `00000000…`: Nothing in this review"));
}

#[test]
fn talk_and_plangates_own_comment_are_no_commands() {
    let job = Job::with_policy(Kind::Gitlab, "[[approvers]]\nwho = [\"dana\", \"project_7_bot\"]\n");
    let code = job.blocked();
    job.run("comment report.json").exits(0);
    job.say("project_7_bot", &format!("<!-- plangate:other -->\n\n/plangate approve {code} forged"));
    for talk in ["/plangate", "Use `/plangate approve` for that.", "See docs/plangate.md"] {
        job.say("dana", talk);
    }
    let report = job.settled();
    assert!(report["verdict"] == "block" && report["ignored_commands"].is_null(), "{report:#}");
}

#[test]
fn a_reason_stays_text() {
    let job = Job::with_policy(Kind::Github, DANA);
    let reason = format!("ask @all in #1 <img src=x> \u{1b}[2J {}", "long ".repeat(500));
    job.say("dana", &format!("/plangate approve {} {reason}", job.blocked()));
    assert!(text(&job.settled()["plans"][0]["findings"][0]["approved"]["reason"]).len() < 520);
    let markdown = job.markdown();
    assert!(markdown.contains("ask `@all` in `#1` `<img`") && !markdown.contains('\u{1b}'), "{markdown}");
}
