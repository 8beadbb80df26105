//! What a condition means: unknown values, nulls, numbers and failures.

use serde_json::{Value, json};

use crate::support::{Folder, Run, UNKNOWN, plan, update};

fn subject() -> Value {
    let before = json!({"size": 100, "name": "web", "serial": "LONG1", "tags": {"env": "dev", "team": "a"}});
    let after = json!({
        "size": 160, "name": "web", "serial": "LONG2", "ratio": 0.5, "port": "22", "on": "true", "unset": null,
        "id": UNKNOWN, "cidrs": ["10.0.0.0/8", UNKNOWN], "tags": {"env": "prod", "team": "a", "a.b": UNKNOWN},
        "rule": [{"port": 22, "cidr": UNKNOWN}, {"port": 80, "cidr": "any"}], "policy": r#"{"Statement": [{"Action": "*"}]}"#,
        "note": "CANARY-plain"
    });
    plan(&[update("module.m.acme_thing.x[0]", before, after)])
}

/// Checks [`subject`] with a rule for each condition, named by its position.
fn run(conditions: &[&str]) -> Run {
    let rule = |(position, when)| json!({"id": format!("r{position}"), "when": when, "message": "Raised."});
    let rules: Vec<_> = conditions.iter().enumerate().map(rule).collect();
    let plan = subject().to_string().replace("\"LONG1\"", "12345678901234567890123");
    let folder = Folder::new();
    folder.write("policy.json", json!({"custom": rules}).to_string());
    folder.write("plan.json", plan.replace("\"LONG2\"", "12345678901234567890124"));
    folder.run(&["check", "plan.json", "--policy", "policy.json", "--format", "json"])
}

/// Each condition's message, if it raised a finding.
fn messages(conditions: &[&str]) -> Vec<Option<String>> {
    let run = run(conditions).never_says("error:");
    let findings = run.json()["plans"][0]["findings"].as_array().unwrap().clone();
    let message = |position| {
        let found = findings.iter().find(|finding| finding["rule"] == format!("r{position}"));
        found.map(|finding| finding["message"].as_str().unwrap().to_owned())
    };
    (0..conditions.len()).map(message).collect()
}

/// Each condition is true, and its negation false.
fn assert_true(conditions: &[&str]) {
    let negated: Vec<_> = conditions.iter().map(|condition| format!("!({condition})")).collect();
    let negations = messages(&Vec::from_iter(negated.iter().map(String::as_str)));
    for ((condition, message), negation) in conditions.iter().zip(messages(conditions)).zip(negations) {
        assert_eq!((message.as_deref(), negation), (Some("Raised."), None), "{condition}");
    }
}

#[test]
fn every_variable_and_function_works() {
    assert_true(&[
        "action == 'update' && type == 'acme_thing' && address == 'module.m.acme_thing.x[0]'",
        "before.tags.env == 'dev' && after['tags']['env'] == 'prod'",
        "['name'].all(key, before[key] == after[key])",
        "'size' in changed && 'tags' in changed && 'tags.env' in changed && 'id' in changed",
        r#"'tags["a.b"]' in changed && !('name' in changed) && !('tags.team' in changed)"#,
        "after.name.matches('^w.b$') && matches(after.name, 'e') && !after.name.matches('x')",
        "after.name.startsWith('w') && after.name.endsWith('b') && after.name.contains('e')",
        "' Web'.trim().lowerAscii().upperAscii() == 'WEB' && 'a/b'.split('/')[1] == 'b'",
        "'éab'.indexOf('b') == 2 && 'a'.indexOf('b') == -1 && 'é/'.split('') == ['é', '/'] && '/'.split('/') == ['', '']",
        "after.name.indexOf('e') == 1 && after.name.substring(1) == 'eb' && after.name.substring(0, 1) == 'w'",
        "int(after.port) == uint(22) && double(after.size) == 160.0 && string(after.size) + 'g' == '160g'",
        "fromJson(after.policy).Statement.exists(s, s.Action == '*')",
        "after.rule.map(r, r.port) == [22, 80] && after.rule.exists_one(r, r.port > 22)",
        "after.tags.map(key, key) == ['a.b', 'env', 'team']",
        "{'prod': 1}[after.tags.env] == 1 && (after.size > 1 ? true : false) // a comment\n",
    ]);
}

#[test]
fn numbers_compare_however_they_are_written() {
    assert_true(&[
        "after.size == 160.0 && after.size > 159.5 && after.ratio < 1 && -after.size < 0",
        "after.size > before.size * 1.5 && after.size - before.size == 60 && after.size % 7 == 6",
        "after.port == 22 && after.port < 100 && after.port in [22, 3389] && after.port < '100'",
        "after.port + 1 == 23 && after.port + '1' == '221' && '1.10' != '1.1'",
        "after.serial != before.serial && after.serial > before.serial && after.serial > 1e22",
        "after.on == true && after.on != false",
    ]);
}

#[test]
fn null_is_absent_and_empty() {
    assert_true(&[
        "after.unset == null && !has(after.unset) && !has(after.missing) && !has(after.unset.key) && has(after.name)",
        "!('a' in after.unset) && size(after.unset) == 0 && !after.unset.exists(x, true)",
    ]);
}

#[test]
fn an_unknown_value_is_absorbed_where_the_answer_is_certain() {
    assert_true(&[
        "after.id == 'x' || after.size > 1",
        "after.size > 1 || after.id == 'x'",
        "!(after.id == 'x' && after.size < 1)",
        "!(after.size < 1 && after.id == 'x')",
        "after.rule.exists(r, r.cidr == 'any')",
        "!after.rule.all(r, r.cidr == 'none')",
        "!after.rule.exists(r, r.cidr == 'any' && r.port == 443)",
        "after.cidrs.exists(c, c.startsWith('10.')) && '10.0.0.0/8' in after.cidrs && after.cidrs.size() == 2",
        "after.rule.filter(r, r.port == 22).size() == 1",
        "'a.b' in after.tags && after.tags != before.tags && after.cidrs != ['a', 'b']",
    ]);
}

#[test]
fn otherwise_it_is_undecided_and_the_finding_names_the_attribute() {
    let cases = [
        ("after.id == 'x'", "`id`"),
        ("after.id != 'x'", "`id`"),
        ("has(after.id)", "`id`"),
        ("after.id.nested.startsWith('x')", "`id`"),
        ("after.id == 'x' ? false : false", "`id`"),
        ("'0.0.0.0/0' in after.cidrs", "`cidrs[1]`"),
        ("after.cidrs == ['10.0.0.0/8', 'b']", "`cidrs[1]`"),
        ("after.cidrs.all(c, c.startsWith('10.'))", "`cidrs[1]`"),
        ("after.cidrs.filter(c, c == 'x').size() > 0", "`cidrs[1]`"),
        ("after.rule.exists(r, r.port == 22 && r.cidr == 'any')", "`rule[0].cidr`"),
        ("after.tags.exists(key, after.tags[key] == 'x')", r#"`tags["a.b"]`"#),
        ("after.id == 'x' || after.cidrs[1] == 'x'", "`cidrs[1]` and `id`"),
        ("(after.id == 'x' || true) && after.cidrs[1] == 'x'", "`cidrs[1]`"),
        ("after.id == 'x' && after.unset.size > 1", "`id`"),
    ];
    for ((condition, names), message) in cases.iter().zip(messages(&cases.map(|case| case.0))) {
        let wanted = format!("Undecided: the rule depends on {names}, known only after apply. Raised.");
        assert_eq!(message, Some(wanted), "{condition}");
    }
}

#[test]
fn a_failure_fails_the_run_and_shows_no_value() {
    for (condition, why) in [
        ("after.nmae == 'x'", "`after` has no `nmae`"),
        ("(after.id == 'x' || true) && after.nmae == 'x'", "`after` has no `nmae`"),
        ("after.tags[after.note] == 'x'", "`after.tags` has no `after.note`"),
        ("after.rule.port == 22", "`after.rule` is a list"),
        ("has(after.rule.port)", "has() needs a map"),
        ("after.unset > 1", "`>` cannot take null and int; test the attribute with has() first"),
        ("after.note > 1", "`>` cannot take string and int"),
        ("after.unset.endsWith('x')", "`endsWith` cannot take null and string"),
        ("int(after.note) > 1", "`int` cannot take"),
        ("'x'.matches(after.note + '(')", "invalid regular expression"),
        ("after.size / 0 > 1", "divides by zero"),
        ("after.note", "not true or false"),
    ] {
        let run = run(&[condition]).exits(1).says(why).never_says("CANARY");
        assert_eq!(run.says("the rule `r0` (policy.json:1)").json()["verdict"], "error");
    }
}

#[test]
fn runaway_work_is_stopped() {
    let doubling = format!("[after.note]{}.size() > 0", ".map(x, x + x)".repeat(40));
    run(&[&doubling]).exits(1).says("limit of 5000000 steps");
}

#[test]
fn work_on_a_long_text_counts_towards_the_limit() {
    // The inner loop is paid for first, and leaves about 10,000 steps for the work on the text.
    let burn = "after.items.all(a, after.padding.all(b, true))";
    let text = "Some Text ".repeat(100_000);
    let after =
        json!({"items": vec![0; 100], "padding": ["x".repeat(798_000)], "text": text, "copy": text, "tags": {}});
    let check = |work: &str| {
        let rule = json!({"id": "scan", "when": format!("{burn} && after.items.all(a, {work})"), "message": "Raised."});
        let folder = Folder::new();
        folder.write("policy.json", json!({"custom": [rule]}).to_string());
        folder.check(&plan(&[update("a.b", json!({}), after.clone())]), &["--policy", "policy.json"])
    };
    check("after.text.startsWith('Some') && after.text != 'x'").says("Raised.");
    for work in [
        "after.text.lowerAscii() != ''",
        "after.text.trim() != ''",
        "after.text.substring(1) != ''",
        "string(after.text) != ''",
        "!after.text.matches('[A-Z]{3}')",
        "!after.text.contains('other')",
        "after.text.indexOf('other') < 0",
        "after.text.split('other') != []",
        "after.text.endsWith(after.copy)",
        "after.text == after.copy",
        "after.text <= after.copy",
        "size(after.text) > 0",
        "!(after.text in after.tags)",
        "fromJson(after.text) == 1",
    ] {
        check(work).exits(1).says("limit of 5000000 steps");
    }
}

#[test]
fn no_length_or_nesting_overflows_the_stack() {
    let nested = |open: &str, close: &str, depth| format!("{}true{}", open.repeat(depth), close.repeat(depth));
    let too_deep = [
        nested("(", ")", 2000),
        nested("[", "]", 2000),
        nested("", "+1", 2000),
        nested("", ".a", 2000),
        nested("true?true:", "", 400),
    ];
    for condition in &too_deep {
        run(&[condition]).exits(1).says("nested deeper than the limit of 64");
    }
    run(&[&nested("(", ")", 100_000)]).exits(1).says("longer than the limit of 4096 bytes");
    assert_true(&[&nested("(", ")", 60), &nested("(true == ", ")", 25), &nested("", "&&true", 600)]);
}
