//! `policy test` on tests in Rego. Those in the folders beside this file hold regorus to what OPA does.

use super::{DENY_EACH, one_network, with_rules};
use crate::support::Folder;

const SUITES: [(&str, &str); 2] = [("like_opa", "v1"), ("like_old_opa", "v0")];

fn with_suite(name: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(&format!("tests/policy/rego/{name}"), "policy");
    folder
}

#[test]
fn the_language_and_the_built_ins_work_as_in_opa() {
    for (name, _) in SUITES {
        let run = with_suite(name).run(&["policy", "test", "policy"]).exits(0);
        assert_eq!(run.stderr, "");
    }
}

#[test]
#[ignore = "needs conftest"]
fn conftest_passes_the_same_tests() {
    for (name, syntax) in SUITES {
        with_suite(name)
            .tool("conftest", &["verify", "--show-builtin-errors=false", "--rego-version", syntax])
            .says(" 0 failures");
    }
}

#[test]
fn each_test_passes_or_fails_on_its_own() {
    let folder = with_rules(DENY_EACH);
    let tests = r#"package main
        test_quiet if count(deny) == 0 with input as {"resource_changes": []}
        test_quiet if count(deny) == 0 with input as {"resource_changes": [{"address": "a.b"}]}
        todo_test_later if false"#;
    folder.write("policy/main_test.rego", tests).write("policy/fixture.json", one_network().to_string());
    let run = folder.run(&["policy", "test", "policy"]).exits(3);
    run.says("FAIL  main.test_quiet\n      policy/main_test.rego:3: ").says("2 tests: 1 passed, 1 failed.");
}

#[test]
fn a_built_in_that_only_a_test_lacks_does_not_stop_the_gate() {
    let folder = with_rules(DENY_EACH);
    folder.write("policy/main_test.rego", "package main\ntest_token if io.jwt.decode(\"a\")");
    folder.check(&one_network(), super::REGO).exits(3);
    folder.run(&["policy", "test", "policy"]).exits(1).says("main_test.rego:2: could not find function io.jwt.decode");
}

#[test]
fn a_plan_may_expect_a_rego_finding() {
    let folder = with_rules(DENY_EACH);
    folder.write("tests/new/plan.json", one_network().to_string());
    let expected = r#"{"version": 1, "findings": [{"rule": "rego/main", "address": "aws_vpc.main"}]}"#;
    folder.write("tests/new/expect.json", expected);
    folder.run(&["policy", "test", "tests", "--rego", "policy"]).exits(0).says("1 passed");
}
