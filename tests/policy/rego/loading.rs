//! Which files are read, from where, and what is wrong with them.

use super::{DENY_EACH, REGO, messages, one_network, with_rules};
use crate::support::Folder;

const IS_NEW: &str = "block rego/main: aws_vpc.main is new";

#[test]
fn a_policy_names_its_rego_from_its_own_folder() {
    let folder = with_rules(DENY_EACH);
    folder.write("team/plangate.toml", "[[rego]]\npath = '../policy'");
    assert_eq!(messages(&folder.check(&one_network(), &["--policy", "team/plangate.toml"])), [IS_NEW]);
    folder.write("policy/plangate.toml", "[[rego]]\npath = '.'");
    let twice = ["--policy", "policy/plangate.toml", "--rego", "policy/main.rego"];
    assert_eq!(messages(&folder.check(&one_network(), &twice)), [IS_NEW]);
    let policy = plangate::Policy::load([folder.path().join("policy/plangate.toml")]).unwrap();
    let plan = plangate::PlanFile::read(folder.path().join("plan.json"));
    assert_eq!(plangate::Review::new(&policy).run(&[plan]).verdict, plangate::Verdict::Block);
}

#[test]
fn a_file_from_windows_gives_the_same_result() {
    let folder = Folder::new();
    folder.write("policy/main.rego", format!("\u{feff}package main\r\n\r\n# Why.\r\n{DENY_EACH}\r\n"));
    assert_eq!(messages(&folder.check(&one_network(), REGO)), [IS_NEW]);
}

#[test]
fn namespaces_pick_packages_and_a_wrong_one_is_an_error() {
    let folder = with_rules(DENY_EACH);
    folder.write("policy/aws/s3.rego", "package aws.s3\nwarn contains \"s3\"");
    let pick = |name| folder.check(&one_network(), &["--rego", "policy", "--rego-namespace", name]);
    assert_eq!(messages(&pick("main")), [IS_NEW]);
    assert_eq!(messages(&pick("aws.*")), ["review rego/aws.s3: s3"]);
    pick("mian").exits(1).says("there is no package `mian`; did you mean `main`?");
    folder.check(&one_network(), &["--rego-namespace", "main"]).exits(1).says("add `--rego PATH`");
    folder.write("plangate.toml", "[[rego]]\npath = 'policy'\nnamespaces = ['main']");
    assert_eq!(messages(&folder.check(&one_network(), &[])), [IS_NEW]);
}

#[test]
fn data_lies_under_its_folders_and_other_files_are_left_alone() {
    let folder = with_rules(
        r#"import data.limits
           deny contains concat(" ", [data.team, limits.network.size, data.extra, data.conftest.file.name])"#,
    );
    folder.write("policy/team.json", r#"{"team": "a"}"#).write("policy/limits/network/any.yaml", "size: small");
    folder.write("policy/fixtures/broken.json", "{").write("data/more.yml", "extra: b");
    let both = ["--rego", "policy", "--rego", "data"];
    assert_eq!(messages(&folder.check(&one_network(), &both)), ["block rego/main: a small b plan.json"]);
    folder.write("data/more.yml", "team: b").check(&one_network(), &both).exits(1).says("data/more.yml: it sets a key");
    folder.write("policy/team.json", "{").check(&one_network(), REGO).exits(1).says("policy/team.json: not valid JSON");
}

#[test]
fn a_policy_that_cannot_run_is_an_error_with_its_line() {
    let cases = [
        ("deny contains msg if {\n true\n msg := ]\n}", "main.rego:4: "),
        ("deny[msg] {\n true\n msg := ]\n}", "main.rego:4: "),
        ("deny contains msg if {\n false\n msg := io.jwt.decode(1)\n}", "main.rego:4: `io.jwt.decode` is neither"),
        ("deny contains \"a\" if http.send({})", "main.rego:2: `http.send` is refused"),
        ("deny contains opa.runtime().env.HOME", "main.rego:2: `opa.runtime` is refused"),
        ("deny contains \"a\" if rand.intn(\"a\", 2)", "main.rego:2: `rand.intn` is refused"),
        ("deny contains \"a\" if startswith(\"a\")", "main.rego:2: `startswith` takes 2 arguments"),
        ("deny contains msg if {\n false\n msg := unbound\n}", "main.rego:4: `unbound` is not a rule"),
        ("deny[msg] if msg := \"a\"", "main.rego:2: `deny[...] if` gives no messages"),
        ("deny contains {\"text\": \"a\"}", "main.rego:2: a result of `deny` is an object without"),
        ("size := 1\nsize := 2\ndeny contains \"a\" if size", "main.rego:3: "),
        ("f(x) := f(x)\ndeny contains \"a\" if f(1)", "main.rego:3: this rule leads to a function that calls itself"),
        ("deny contains \"a\" if numbers.range(1, 1000000000)", "main.rego:2: the range is longer"),
        ("allow := true", "no `deny`, `violation` or `warn` rule"),
    ];
    for (rules, error) in cases {
        with_rules(rules).check(&one_network(), &["--rego", "policy", "--fail-on", "never"]).exits(1).says(error);
    }
}

#[test]
fn a_path_without_rego_is_an_error() {
    let folder = Folder::new();
    folder.check(&one_network(), REGO).exits(1).says("policy: cannot read the Rego there");
    folder.write("policy/data.json", "{}").check(&one_network(), REGO).exits(1).says("it holds no .rego file");
}

#[test]
fn a_rule_that_runs_too_long_is_named() {
    let endless = "deny contains \"a\" if {\n n := numbers.range(1, 9999)\n n[_] + n[_] + n[_] < 0\n}";
    let folder = with_rules(&format!("{DENY_EACH}\n{endless}"));
    folder.write("plangate.toml", "[[rego]]\npath = 'policy'\ntimeout_seconds = 1");
    folder.check(&one_network(), &[]).exits(1).says("policy/main.rego:3: the time limit of 1 s ran out");
}

#[test]
fn a_pull_request_cannot_change_the_rego_that_judges_it() {
    let folder = with_rules(&format!("{DENY_EACH}\nexception contains [\"\"] if data.lenient"));
    folder.write("policy/data.json", r#"{"lenient": false}"#).commit();
    let at_base = || folder.check(&one_network(), &["--rego", "policy", "--policy-ref", "main"]);
    assert_eq!(at_base().findings(), ["block rego/main aws_vpc.main"]);
    folder.write("policy/data.json", r#"{"lenient": true}"#);
    folder.write("policy/more.rego", "package main\nexception contains [\"\"]");
    folder.check(&one_network(), REGO).exits(0);
    let run = at_base().says("It edits `policy/data.json`. It adds `policy/more.rego`.");
    assert_eq!(run.findings(), ["block rego/main aws_vpc.main", "review policy-changed -"]);
    folder.check(&one_network(), &["--rego", "other", "--policy-ref", "main"]).exits(1).says("it is not in `main`");
}

#[test]
fn a_receipt_holds_the_digest_of_the_rego() {
    let digest = |rules: &str| {
        let folder = with_rules(rules);
        folder.check(&one_network(), &["--rego", "policy", "--receipt", "receipt.json"]).exits(0);
        let receipt = folder.read("receipt.json");
        receipt.split("\"policy_digest\"").nth(1).unwrap().split('"').nth(1).unwrap().to_owned()
    };
    assert_eq!(digest("warn contains \"a\""), digest("warn contains \"a\""));
    assert_ne!(digest("warn contains \"a\""), digest("warn contains \"b\""));
}
