//! Marked and named secrets, and their plain copies.

use crate::support::{UNKNOWN, repository, unchanged};
use crate::value::secrets::*;

fn real_plan(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(repository(&format!("tests/plans/{name}.json"))).unwrap()).unwrap()
}

#[test]
fn real_plans_keep_their_secrets() {
    details(&real_plan("secret-copied-to-output")).says("(sensitive)").never_says("CANARY");
    details(&real_plan("secret-copied-to-tags-all")).says("tags_all").never_says("CANARY");
}

#[test]
fn either_mask_hides_both_sides_at_any_depth() {
    let entry = update("a_b.c", json!({"x": [{"y": "old", "z": "seen"}]}), json!({"x": [{"y": "new", "z": "shown"}]}));
    for side in ["before_sensitive", "after_sensitive"] {
        let run = details(&plan(&[masked(entry.clone(), side, json!({"x": [{"y": true}]}))]));
        run.says("shown").never_says("old").never_says("new");
    }
    details(&plan(&[masked(entry.clone(), "after_sensitive", json!({"x": true}))]))
        .never_says("shown")
        .never_says(".z");
    details(&plan(&[masked(entry.clone(), "after_sensitive", json!({"x": {"misfit": true}}))])).never_says("shown");
    details(&plan(&[masked(entry, "after_sensitive", json!({"x": [{}], "w": [false]}))])).says("new");
}

#[test]
fn a_copy_is_hidden_wherever_the_secret_comes_from() {
    let copy = setting(json!({"note": format!("a{SECRET}b"), "tags": {SECRET: "x"}, "plain": "readable"}));
    let holder = || unchanged("a_b.holder", json!({"value": SECRET}));
    let variable = |name: &str, declared: Value| json!({"variables": {name: {"value": SECRET}}, "configuration": {"root_module": {"variables": {name: declared}}}});
    let state = |values: Value| json!({"prior_state": {"values": values}});
    let data_source =
        json!({"address": "data.a.b", "mode": "data", "values": {"v": SECRET}, "sensitive_values": {"v": true}});
    let call =
        json!({"expressions": {"v": {"constant_value": SECRET}}, "module": {"variables": {"v": {"sensitive": true}}}});
    let embedded = json!({"doc": json!({"user": "readable", "password": SECRET}).to_string()});
    for source in [
        json!({"resource_changes": [copy, masked(holder(), "after_sensitive", json!({"value": true}))]}),
        json!({"resource_changes": [copy, unchanged("a_b.unmasked", json!({"master_password": SECRET}))]}),
        json!({"resource_changes": [copy, masked(unchanged("a_b.json", embedded), "after_sensitive", json!({"doc": true}))]}),
        json!({"resource_drift": [masked(holder(), "before_sensitive", json!(true))]}),
        json!({"output_changes": {"o": {"actions": ["create"], "after": SECRET, "after_sensitive": true}}}),
        variable("v", json!({"sensitive": true})),
        variable("api_token", json!({})),
        state(json!({"root_module": {"resources": [data_source]}})),
        state(json!({"outputs": {"o": {"sensitive": true, "value": [SECRET]}}})),
        json!({"configuration": {"root_module": {"module_calls": {"m": call}}}}),
        json!({"configuration": {"provider_config": {"p": {"expressions": {"secret_key": {"constant_value": SECRET}}}}}}),
    ] {
        details(&with(plan(std::slice::from_ref(&copy)), source)).says("readable").never_says(SECRET);
    }
}

#[test]
fn names_and_looks_give_secrets_away() {
    for after in [
        json!({"admin_password": SECRET}),
        json!({"settings": [{"clientSecret": SECRET}]}),
        json!({"tokens": [SECRET]}),
        json!({"secret": [{"name": "a", "value": SECRET}]}),
        json!({"set": [{"name": "db.password", "value": SECRET}]}),
        json!({"environment": [{"variables": {"ANYTHING": SECRET}}]}),
        json!({"definitions": json!([{"environment": [{"name": "A", "value": SECRET}]}]).to_string()}),
        json!({"user_data": format!("#!/bin/sh\nexport A={SECRET}\n")}),
        json!({"url": format!("postgres://app:{SECRET}@db/app")}),
        json!({"mirrors": format!("https://example.com/a, https://app:{SECRET}@example.com/b")}),
        json!({"pem": format!("-----BEGIN PRIVATE KEY-----\n{SECRET}")}),
    ] {
        details(&plan(&[setting(after)])).says("(sensitive)").never_says(SECRET);
    }
    for name in ["secret_arn", "secretId", "password_length", "http_tokens", "environment", "url"] {
        details(&plan(&[setting(json!({name: "https://example.com:8443/a@b"}))])).says("example.com");
    }
    details(&plan(&[setting(json!({"tags": {"env": "prod-eu"}, "env": [{"name": "LOG_LEVEL"}]}))]))
        .says("prod-eu")
        .says("LOG_LEVEL");
}

#[test]
fn a_digest_of_a_secret_is_a_secret() {
    let (md5, sha1) = ("1a79a4d60de6718e8e5b326e338ae533", "c3499c2729730a7f807efb8676a92dcb6f8a3f8f");
    let file =
        || setting(json!({"content": SECRET, "content_md5": md5, "id": sha1, "content_base64sha256": "UNhY4JhezH9g="}));
    let copy = update("a_b.other", json!({}), json!({"triggers": {"checksum": md5}}));
    let marked = plan(&[masked(file(), "after_sensitive", json!({"content": true})), copy]);
    let unmarked = with(plan(&[file()]), json!({"variables": {"password": {"value": SECRET}}}));
    for plan in [marked, unmarked] {
        details(&plan).never_says(md5).never_says(sha1).never_says("UNhY4");
    }
    details(&plan(&[file()])).says(md5);
}

#[test]
fn keys_messages_and_multi_line_texts_are_covered() {
    let checks = json!([{"address": {"to_display": "check.a"}, "status": "fail", "problems": [{"message": format!("got {SECRET}")}]}]);
    let entries = [
        crate::support::delete(&format!("aws_s3_bucket.a[\"x-{SECRET}\"]"), json!({})),
        update("a_b.c", json!({"script": "one\ntwo\n"}), json!({"script": format!("one\n{SECRET}\n")})),
    ];
    let plan = with(plan(&entries), json!({"checks": checks, "variables": {"password": {"value": SECRET}}}));
    details(&plan).says("x-(sensitive)").never_says(SECRET);
}

#[test]
fn a_short_or_wordlike_secret_does_not_mangle_the_report() {
    let entries = [
        crate::support::delete("aws_db_instance.postgres", json!({})),
        setting(json!({"a": "postgres", "b": "production", "c": "x-prod", "d": 4711})),
    ];
    let secrets = json!({"variables": {"password": {"value": "postgres"}, "token": {"value": "prod"}, "pin": {"value": 4711}},
        "configuration": {"root_module": {"variables": {"pin": {"sensitive": true}}}}});
    let run = details(&with(plan(&entries), secrets)).says("aws_db_instance.postgres").says("production");
    run.never_says(r#"\"postgres\""#).never_says("x-prod").never_says("4711");
}

#[test]
fn a_fingerprint_owes_nothing_to_a_secret() {
    let fingerprint =
        |after: Value| details(&plan(&[setting(after)])).json()["plans"][0]["changes"][0]["fingerprint"].clone();
    let of = |password: &str, size: Value| fingerprint(json!({"password": password, "size": size}));
    assert_eq!(of("one", json!([1, 2])), of("two", json!([2, 1])));
    assert_ne!(of("one", json!([1, 2])), of("one", json!([1, 3])));
    assert_eq!(of("one", json!([1, ""])), of("one", json!([1, null])));
    // Policies store fingerprints, so this one may never change.
    assert_eq!(of("one", json!({"a": [true, "b", 1]})), "355a0cbe7c2a8c93");
}

/// The `path: before > after` of each difference in a plan whose one variable is the secret.
fn differences(secret: &str, entry: Value) -> Vec<String> {
    let report = details(&with(plan(&[entry]), json!({"variables": {"password": {"value": secret}}}))).json();
    let text = |part: &Value| part.as_str().unwrap_or("-").to_owned();
    let line =
        |found: &Value| format!("{}: {} > {}", text(&found["path"]), text(&found["before"]), text(&found["after"]));
    report["plans"][0]["changes"][0]["details"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_map_key_is_hidden_and_an_attributes_own_name_is_not() {
    let after =
        json!({"postgres": 1, "size": 1, "list": [{"postgres": 2, "size": 2}], "tags": {"postgres": 3, "a": 4}});
    let expected = [
        r#"list[0]: - > {["(sensitive)"] = 2, size = 2}"#,
        "postgres: - > 1",
        "size: - > 1",
        "tags.a: - > 4",
        r#"tags["(sensitive)"]: - > 3"#,
    ];
    assert_eq!(differences("postgres", setting(after)), expected);
    let short = differences("s3cr", setting(json!({"s3cr": 1, "tags": {"s3cr": 2}})));
    assert_eq!(short, ["s3cr: - > 1", r#"tags["(sensitive)"]: - > 2"#]);
    assert_eq!(differences(SECRET, setting(json!({SECRET: 1}))), [r#"["(sensitive)"]: - > 1"#]);
}

#[test]
fn an_unknown_or_empty_value_is_no_secret() {
    let entry = update("a_b.c", json!({"key": "one", "token": "two"}), json!({"key": UNKNOWN, "token": ""}));
    let found = differences(SECRET, masked(entry, "after_sensitive", json!({"key": true})));
    assert_eq!(found, ["key: (sensitive) > (known after apply)", r#"token: (sensitive) > """#]);
}

#[test]
fn beside_a_secret_only_checksums_are_hidden() {
    let found = differences(SECRET, setting(json!({"content": SECRET, "filename": "deadbeef", "sha256_mode": "on"})));
    assert_eq!(found, ["content: - > (sensitive)", r#"filename: - > "deadbeef""#, r#"sha256_mode: - > "on""#]);
}

#[test]
fn a_long_value_is_cut_at_400_characters() {
    let found = differences(SECRET, setting(json!({"list": [{"items": vec!["é"; 500]}]})));
    let shown = found[0].strip_prefix("list[0]: - > ").unwrap();
    assert_eq!((shown.chars().count(), shown.ends_with('…')), (401, true));
}

#[test]
fn a_marked_value_is_a_secret_at_any_length_and_a_part_of_marked_json_when_long() {
    let document = json!({"long": "twelve-chars", "short": "eu-west-1"}).to_string();
    let holder = masked(unchanged("a_b.holder", json!({"pin": "x7", "doc": document})), "after_sensitive", json!(true));
    let copies = setting(json!({"a": "x7", "b": "twelve-chars", "c": "eu-west-1"}));
    details(&plan(&[copies, holder])).says("eu-west-1").never_says("x7").never_says("twelve-chars");
}

#[test]
fn a_nested_secret_hides_its_objects_checksum() {
    let object = json!({"users": [{"password": SECRET}], "content_md5": "UNhY4JhezH9g="});
    assert_eq!(differences("other", setting(object))[0], "content_md5: - > (sensitive)");
}

#[test]
fn an_escaped_copy_is_a_copy_and_a_flag_is_no_secret() {
    assert_eq!(differences(r#"""<<""#, setting(json!({"a": r#"x=\"\"<<\""#}))), ["a: - > (sensitive)"]);
    assert_eq!(differences("true", setting(json!({"a": "true"}))), [r#"a: - > "true""#]);
}

#[test]
fn a_wordlike_secret_is_cut_out_of_a_key_and_left_in_the_names_around_it() {
    let address = r#"module.postgres["postgres"].aws_db_instance.postgres"#;
    let plan = with(
        plan(&[crate::support::delete(address, json!({}))]),
        json!({"variables": {"password": {"value": "postgres"}}}),
    );
    let shown = &details(&plan).json()["plans"][0]["changes"][0]["address"];
    assert_eq!(shown, r#"module.postgres["(sensitive)"].aws_db_instance.postgres"#);
}

#[test]
fn a_copy_without_the_final_newline_is_a_copy() {
    assert_eq!(differences("hunter2\n", setting(json!({"a": "hunter2"}))), ["a: - > (sensitive)"]);
}

#[test]
fn an_object_that_a_targeted_plan_leaves_out_still_has_secrets() {
    let stored = |name, values| json!({"address": format!("a_b.{name}"), "mode": "managed", "values": values});
    let resources = [stored("c", json!({})), stored("left_out", json!({"password": SECRET}))];
    let state = json!({"prior_state": {"values": {"root_module": {"resources": resources}}}});
    let created = ["a_b.d", "a_b.e"].map(|address| crate::support::create(address, json!({})));
    let entries = [&[setting(json!({"note": SECRET}))][..], &created].concat();
    details(&with(plan(&entries), state)).never_says(SECRET);
}

#[test]
fn a_list_or_a_map_without_secrets_leaves_its_objects_checksum_alone() {
    let object = json!({"users": [{"name": "a"}], "content_md5": "UNhY4JhezH9g="});
    assert_eq!(differences("other", setting(object))[0], r#"content_md5: - > "UNhY4JhezH9g=""#);
}

#[test]
fn a_changed_objects_old_secret_is_known_even_if_its_masks_flag_nothing() {
    let rotated =
        update("a_b.c", json!({"password": SECRET, "note": SECRET}), json!({"password": "new", "note": "new"}));
    let masks_nothing = masked(masked(rotated, "before_sensitive", json!({})), "after_sensitive", json!({}));
    details(&plan(&[masks_nothing])).never_says(SECRET);
}
