//! Secrets that no mask flags.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use crate::support::{replace, unchanged};
use crate::value::secrets::*;

#[track_caller]
fn assert_hidden(after: Value) {
    details(&plan(&[setting(after)])).says("(sensitive)").never_says(SECRET);
}

#[test]
fn environments_and_start_up_scripts_are_hidden_on_every_cloud() {
    let script = format!("#!/bin/sh\nregister {SECRET}\n");
    let variables = json!({"Resources": {"Worker": {"Properties": {"Environment": {"Variables": {"A": SECRET}}}}}});
    for after in [
        json!({"env": [format!("LICENCE={SECRET}")]}),
        json!({"metadata": {"startup-script": script}}),
        json!({"metadata": {"user-data": script}}),
        json!({"metadata": {"windows-startup-script-ps1": script}}),
        json!({"part": [{"content": script}]}),
        json!({"rendered": format!("#cloud-config\nruncmd: [register {SECRET}]")}),
        json!({"template_body": variables.to_string()}),
        json!({"stack": json!({"template": variables.to_string()}).to_string()}),
        json!({"template_body": format!("Worker:\n  Environment:\n    Variables:\n      A: {SECRET}\n")}),
        json!({"values": [format!("app:\n  extraEnv:\n  - name: A\n    value: {SECRET}\n")]}),
        json!({"compose": format!("web:\n  environment:\n    - A={SECRET}\n")}),
        json!({"properties": {"environmentVariables": [{"name": "A", "value": SECRET}]}}),
        json!({"env_variables": {"A": SECRET}}),
        json!({"settings": json!({"commandToExecute": script}).to_string()}),
    ] {
        assert_hidden(after);
    }
    let copy = update("a_b.copy", json!({}), json!({"input": script}));
    details(&plan(&[setting(json!({"user_data": script})), copy])).never_says(SECRET);
}

#[test]
fn the_data_of_a_secret_manifest_is_hidden_in_any_syntax() {
    let manifest = |kind: &str| json!({"kind": kind, "metadata": {"name": "vendor"}, "stringData": {"a": SECRET}});
    let yaml = |kind: &str| format!("kind: {kind}\nmetadata:\n  name: vendor\ndata:\n  a: |\n    b: {SECRET}\n");
    for kind in ["Secret", "ConfigMap"] {
        for written in [manifest(kind), manifest(kind).to_string().into(), yaml(kind).into()] {
            let run = details(&plan(&[setting(json!({"manifest": written}))])).says("vendor");
            assert_eq!(run.all().contains(SECRET), kind == "ConfigMap", "{}", run.all());
        }
    }
    let short = json!({"manifest": {"kind": "Secret", "data": {"user": "root"}}, "owner": "root"});
    assert_eq!(shown(&[setting(short)]), ["(sensitive)", r#""Secret""#, r#""root""#]);
}

#[test]
fn a_secret_that_a_text_names_is_cut_out_of_it() {
    for pattern in [
        "Server=db;User Id=app;Password=@;Port=5432",
        "AccountKey=@;EndpointSuffix=core.windows.net",
        "jdbc:postgresql://db/app?user=app&password=@&ssl=true",
        "https://a.blob.core.windows.net/b?sv=2024&sig=@",
        "migrate --password=@ --force",
        "migrate --api-key @ --force",
        "migrate --password '@' --force",
        "export DB_PASS=@ && run",
        "curl -H Authorization: Bearer @ https://example.com",
        "curl -u app:@ https://example.com",
        "sent map[password:@ user:app]",
        "CREATE USER app WITH PASSWORD '@' LOGIN",
        "CREATE USER app IDENTIFIED BY '@';",
        "<user>app</user><password>@</password>",
        "{'client_secret': '@', 'user': 'app'}",
        "password: @",
    ] {
        let expected = format!("\"{}\"", pattern.replace('@', "(sensitive)"));
        assert_eq!(shown(&[setting(json!({"input": pattern.replace('@', SECRET)}))]), [expected]);
    }
    for text in [
        format!("sent password = \"green {SECRET}\""),
        format!("sent password = \"a\\\"b {SECRET}\""),
        format!("[db]\npassword = green {SECRET}\n"),
        format!("db:\n  private_key: |\n    first: a\n    {SECRET}\n"),
        format!("- name: DB_PASSWORD\n  value: {SECRET}\n"),
        format!("passwords:\n  admin: {SECRET}\n"),
        format!("postgres://app:{SECRET}/x@db/app"),
        format!("postgres://app:x@{SECRET}@db/app"),
        format!("app:{SECRET}@tcp(db:3306)/app"),
        BASE64_STANDARD.encode(format!("password={SECRET}")),
    ] {
        assert_hidden(json!({"input": text}));
    }
}

#[test]
fn a_line_diff_lists_the_line_of_a_changed_secret() {
    let file = |password: &str, port: u16| json!({"content": format!("[db]\npassword={password}\nport={port}\n")});
    let lines = shown(&[update("local_file.ini", file("first", 1), file(SECRET, 2))]);
    assert_eq!(lines, ["- password=(sensitive)", "- port=1", "+ password=(sensitive)", "+ port=2"]);
}

#[test]
fn a_name_covers_numbers_maps_pairs_and_arguments() {
    for after in [
        json!({"passwords": {"admin": SECRET}}),
        json!({"secrets": {"db": {"main": SECRET}}}),
        json!({"parameters": [{"ParameterKey": "DBPassword", "ParameterValue": SECRET}]}),
        json!({"variable": [{"key": "API_TOKEN", "value": SECRET}]}),
        json!({"args": ["--user", "app", "--password", SECRET]}),
        json!({"db_pass": SECRET}),
        json!({"accountKey": SECRET}),
    ] {
        assert_hidden(after);
    }
    assert_eq!(shown(&[setting(json!({"password": 73_914_482, "max_tokens": 4096}))]), ["4096", "(sensitive)"]);
}

#[test]
fn a_token_is_known_by_its_form_in_a_reason_and_in_an_address() {
    let prefixes = ["ghp_", "github_pat_", "glpat-", "hvs.", "xoxb-", "sk_live_", "AIza", "npm_", "eyJhbGci.eyJ"];
    let tokens = prefixes.map(|prefix| format!("{prefix}{}", "aB3dE".repeat(8)));
    for token in tokens.into_iter().chain([format!("AKIA{}", "B3DE".repeat(4))]) {
        let entry =
            replace(&format!("a_b.c[\"{token}\"]"), json!({"input": "a"}), json!({"input": format!("is {token}")}));
        let entry = masked(entry, "replace_paths", json!([["input"]]));
        details(&plan(&[entry])).says("forced by").never_says(&token[token.len() - 12..]);
    }
}

#[test]
fn a_named_secret_of_an_unchanged_object_has_copies() {
    let source = masked(unchanged("a_b.source", json!({"password": SECRET})), "after_sensitive", json!({}));
    let source = masked(source, "before_sensitive", json!({}));
    assert_eq!(shown(&[setting(json!({"input": SECRET})), source]), ["(sensitive)"]);
}

#[test]
fn the_value_that_a_copy_replaces_is_hidden_too() {
    let rotated = update("a_b.c", json!({"input": "the-old-one"}), json!({"input": SECRET}));
    let source = unchanged("a_b.source", json!({"password": SECRET}));
    assert_eq!(shown(&[rotated, source]), ["(sensitive)", "(sensitive)"]);
}

#[test]
fn a_secret_document_is_known_in_another_syntax() {
    let before = json!({"chart": "a", "values": ["pin: x7\n"], "metadata": [{"values": r#"{"pin":"x7"}"#}]});
    let after = json!({"chart": "a", "values": ["pin: y8\n"], "metadata": [{"values": r#"{"pin":"y8"}"#}]});
    let release = masked(update("helm_release.a", before, after), "after_sensitive", json!({"values": [true]}));
    assert_eq!(shown(&[release]), ["(sensitive)"; 4]);

    let yaml = unchanged("a_b.source", json!({"text": format!("region: eu-west-1\nlicence: {SECRET}\n")}));
    let copy = setting(json!({"input": json!({"licence": SECRET, "region": "eu-west-1"}).to_string()}));
    let found = shown(&[copy, masked(yaml, "after_sensitive", json!({"text": true}))]);
    assert_eq!(found, [r#"{licence = (sensitive), region = "eu-west-1"}"#]);
}

#[test]
fn checksums_of_secrets_are_hidden_and_a_commit_beside_them_is_not() {
    let (md5, commit) = ("1a79a4d60de6718e8e5b326e338ae533", "c3499c2729730a7f807efb8676a92dcb6f8a3f8f");
    let of_url = json!({"content": format!("postgres://app:{SECRET}@db/app"), "content_md5": md5});
    let nested = json!({"password": SECRET, "triggers": {"a": md5}, "tags": {"commit": commit}});
    details(&plan(&[setting(of_url)])).never_says(md5);
    details(&plan(&[setting(nested)])).never_says(md5).says(commit);

    let sha256 = Sha256::digest(SECRET);
    let elsewhere = setting(json!({"a": hex::encode(sha256), "b": BASE64_STANDARD.encode(sha256)}));
    assert_eq!(shown(&[elsewhere, unchanged("a_b.source", json!({"password": SECRET}))]), ["(sensitive)"; 2]);
}
