//! Hiding too much is a fault as well.

use crate::support::unchanged;
use crate::value::secrets::*;

#[test]
fn the_conditions_of_a_policy_are_shown() {
    for key in [
        "token.actions.githubusercontent.com:sub",
        "vstoken.dev.azure.com/a:sub",
        "secretsmanager:ResourceTag/team",
        "kms:EncryptionContext:SecretOwner",
    ] {
        let role = |subject: &str| json!({"policy": json!({"Statement": [{"Condition": {"StringLike": {key: subject}}}]}).to_string()});
        let found = shown(&[update("a_b.c", role("repo:acme/token:ref:main"), role("repo:acme/other:*"))]);
        assert_eq!(found, [r#""repo:acme/token:ref:main""#, r#""repo:acme/other:*""#]);
    }
}

#[test]
fn settings_and_references_under_a_secrets_name_are_shown() {
    for after in [
        json!({"authorization": "NONE"}),
        json!({"secret_permissions": ["Get", "Purge"]}),
        json!({"credentials": "arn:aws:iam::111122223333:role/invoke"}),
        json!({"token_url": "https://example.com/oauth"}),
        json!({"password_policy": [{"minimum_length": 6, "complexity": "LOW"}]}),
        json!({"binary_authorization": [{"evaluation": "DISABLED"}]}),
        json!({"secrets": [{"name": "DB", "valueFrom": "/app/db"}]}),
        json!({"credentials": [{"username": "app"}]}),
        json!({"env": [{"name": "A", "value_from": [{"secret_key_ref": [{"name": "db", "key": "main"}]}]}]}),
        json!({"annotations": {"secrets-store.csi.k8s.io/used": "yes"}}),
        json!({"parameters": {"Environment": "prod"}, "tags": {"Environment": "a=b"}, "bypass": "AzureServices"}),
    ] {
        details(&plan(&[setting(after)])).never_says("(sensitive)");
    }
}

#[test]
fn ordinary_text_that_resembles_a_secret_is_shown() {
    for text in [
        "secretsmanager:GetSecretValue",
        "arn:aws:secretsmanager:eu-west-1:111122223333:secret:app-AbC123",
        "system:serviceaccount:external-secrets:external-secrets",
        "ghcr.io/external-secrets/external-secrets:v0.9.1",
        "docker://registry:5000/app@sha256:1a79a4d60de6718e",
        "abfss://a-container-with-a-long-name@account.dfs.core.windows.net",
        "run --password-file /run/db --token-ttl 60 --user 1000:1000",
        "run --password=$DB_PASSWORD --token={{token}}",
        "Holds the password of the database",
        "task-for-the-nightly-reconciliation-of-accounts",
        "module.ghr_linux_x64.aws_launch_template.Runner2",
        "module.hvs.aws_cloudwatch_log_group.app2",
        "npm_registry_mirror_for_the_build_machines",
        "YW4gb3JkaW5hcnkgdGV4dA==",
    ] {
        assert_eq!(shown(&[setting(json!({"input": text}))]), [format!("\"{text}\"")]);
    }
}

#[test]
fn a_document_shows_all_but_its_secrets() {
    let task = |image: &str| json!({"input": json!([{"image": image, "password": SECRET}]).to_string()});
    assert_eq!(shown(&[update("a_b.c", task("app:1"), task("app:2"))]), [r#""app:1""#, r#""app:2""#]);
    assert_eq!(shown(&[setting(json!({"env": ["LOG_LEVEL=debug"]}))]), [r#""LOG_LEVEL=(sensitive)""#]);
}

#[test]
fn one_sensitive_policy_does_not_hide_the_others() {
    let policy = |sid: &str| {
        let statement = json!({"Sid": sid, "Action": "sts:AssumeRole", "Resource": "arn:aws:iam::111122223333:role/a"});
        json!({"policy": json!({"Statement": [statement]}).to_string()})
    };
    let marked = masked(unchanged("a_b.marked", policy("a")), "after_sensitive", json!({"policy": true}));
    details(&plan(&[setting(policy("b")), marked])).says("sts:AssumeRole").never_says("(sensitive)");
}

#[test]
fn a_setting_that_a_secret_document_repeats_is_shown() {
    let document = unchanged("a_b.marked", json!({"text": json!({"runtime": "python3.13"}).to_string()}));
    let marked = masked(document, "after_sensitive", json!({"text": true}));
    assert_eq!(shown(&[setting(json!({"runtime": "python3.13"})), marked]), [r#""python3.13""#]);
}

#[test]
fn a_huge_changed_line_is_cut() {
    let file = |line: &str| json!({"content": format!("top\n{line}\nend\n")});
    let lines = shown(&[update("local_file.a", file("old"), file(&"x".repeat(5000)))]);
    assert_eq!(lines, ["- old".to_owned(), format!("+ {}…", "x".repeat(400))]);
}
