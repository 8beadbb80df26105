//! Plants a secret, copies it through encodings, and searches every format and every error. Seeded, so a failure repeats.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use plangate::{Format, PlanFile, Policy, Review, Verdict};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{create, delete, replace, unchanged};
use crate::value::secrets::*;

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(11), failure_persistence: None, max_shrink_iters: 16, ..Config::default() }
}

/// Where the plan says that the text is a secret.
#[derive(Debug, Clone, Copy)]
enum Source {
    Marked,
    Named,
    SensitiveVariable,
    NamedInJson,
    SecretManifest,
    Pair,
}

impl Source {
    const ALL: &[Self] =
        &[Self::Marked, Self::Named, Self::SensitiveVariable, Self::NamedInJson, Self::SecretManifest, Self::Pair];

    fn plant(self, secret: &str, plan: &mut Value) {
        let (values, mask) = match self {
            Self::Marked => (json!({"a": secret}), json!({"a": true})),
            Self::Named => (json!({"login": [{"adminPassword": secret}]}), json!({})),
            Self::NamedInJson => (json!({"a": json!({"api_key": secret}).to_string()}), json!({})),
            Self::SecretManifest => {
                (json!({"kind": "Secret", "data": {"a": BASE64_STANDARD.encode(secret)}}), json!({}))
            }
            Self::Pair => (json!({"set": [{"name": "db.password", "value": secret}]}), json!({})),
            Self::SensitiveVariable => {
                plan["variables"] = json!({"a": {"value": secret}});
                plan["configuration"]["root_module"]["variables"] = json!({"a": {"sensitive": true}});
                return;
            }
        };
        let source = masked(unchanged("a_b.source", values), "after_sensitive", mask);
        plan["resource_changes"].as_array_mut().unwrap().push(source);
    }
}

#[derive(Debug, Clone, Copy)]
enum Encoding {
    Base64,
    WrappedBase64,
    UrlBase64,
    BasicAuth,
    Hex,
    Percent,
    Json,
    Yaml,
    Sentence,
}

impl Encoding {
    const ALL: &[Self] = &[
        Self::Base64,
        Self::WrappedBase64,
        Self::UrlBase64,
        Self::BasicAuth,
        Self::Hex,
        Self::Percent,
        Self::Json,
        Self::Yaml,
        Self::Sentence,
    ];

    /// The new text, and the part of it that stands for `text`.
    fn apply(self, text: &str) -> (String, String) {
        let around = |before: &str, part: String, after: &str| (format!("{before}{part}{after}"), part);
        match self {
            Self::Base64 => around("", BASE64_STANDARD.encode(text), ""),
            Self::WrappedBase64 => {
                let digits = BASE64_STANDARD.encode(format!("{}{text}", "filling ".repeat(5)));
                let lines: Vec<_> = digits.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
                around("", lines.join("\n"), "\n")
            }
            Self::UrlBase64 => around("https://example.com/hooks/", BASE64_URL_SAFE_NO_PAD.encode(text), "?a=b"),
            Self::BasicAuth => around("login ", BASE64_STANDARD.encode(format!("admin:{text}")), ""),
            Self::Hex => around("0x", hex::encode(text), ""),
            Self::Percent => {
                around("https://example.com/?q=", utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(), "&a=b")
            }
            Self::Json => around(r#"{"note": "#, json!(text).to_string(), "}"),
            Self::Yaml => around("size: 1\nnote: ", format!("'{}'", text.replace('\'', "''")), "\n"),
            Self::Sentence => around("made from ", text.to_owned(), " today"),
        }
    }
}

/// The secret after these encodings, and pieces of each of its forms, none of which may be printed.
fn copied(secret: &str, encodings: &[Encoding]) -> (String, Vec<String>) {
    let (mut copy, mut pieces) =
        (secret.to_owned(), vec![secret[..8].to_owned(), secret[secret.len() - 8..].to_owned()]);
    for encoding in encodings {
        let (whole, part) = encoding.apply(&copy);
        let is_opaque = !matches!(encoding, Encoding::Json | Encoding::Yaml | Encoding::Sentence | Encoding::Percent);
        if is_opaque {
            let longest_line = part.lines().max_by_key(|line| line.len()).unwrap();
            pieces.push(longest_line[longest_line.len() - 12..].to_owned());
        }
        copy = whole;
    }
    (copy, pieces)
}

/// A plan that has `copy` wherever a report takes text from.
fn plan_with_copies(copy: &str) -> Value {
    let forced = replace("aws_db_instance.a", json!({"identifier": "a"}), json!({"identifier": copy}));
    let entries = [
        create("a_b.created", json!({"input": copy, "list": [{"a": copy}], "tags": {copy: "a"}, "size": "readable"})),
        update("a_b.lines", json!({"content": "a\nb\nc\n"}), json!({"content": format!("a\n{copy}\nc\n")})),
        masked(forced, "replace_paths", json!([["identifier"]])),
        delete("aws_s3_bucket.old", json!({"id": copy, "bucket": copy})),
        create("aws_s3_bucket.new", json!({"bucket": copy})),
    ];
    let checks = json!([{"address": {"to_display": "check.a"}, "status": "fail", "problems": [{"message": copy}]}]);
    let more = json!({
        "checks": checks,
        "output_changes": {"a": {"actions": ["create"], "after": copy}},
        "resource_drift": [update("a_b.lines", json!({"note": "a"}), json!({"note": copy}))],
    });
    with(plan(&entries), more)
}

fn every_format(plan: Vec<u8>) -> (Verdict, String) {
    static POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
    let report = Review::new(&POLICY).details(true).run(&[PlanFile::from_bytes("plan", plan)]);
    let formats = <Format as clap::ValueEnum>::value_variants().iter();
    (report.verdict, formats.map(|format| report.render(*format)).collect())
}

/// What the searches look for, to be joined at random.
const PIECES: &str = "password¦--token¦ -u ¦Bearer ¦=¦:¦: ¦ ¦\n¦\n  ¦\r\n¦- ¦|¦\"¦'¦\\¦;¦&¦<¦>¦é¦\u{2028}¦://¦@¦/¦%¦%41¦+¦ghp_¦eyJ¦.¦\
    aB3dEaB3dEaB3dEaB3dE¦-----BEGIN ¦PRIVATE KEY-----¦kind: Secret¦data:¦\n---¦[\"¦\"]¦{¦${¦H4sI¦@tcp(¦0123456789abcdef";

/// Its ends are plain, so that they are the same however the middle is escaped.
fn secrets() -> impl Strategy<Value = String> {
    r#"[A-Z][a-z0-9]{6}[0-9][ !"$#%&'()*+,/:;<=>?@\\é-]{0,3}[A-Za-z0-9]{8}"#
}

fn encodings() -> impl Strategy<Value = Vec<Encoding>> {
    prop::collection::vec(select(Encoding::ALL), 0..4)
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn no_format_prints_a_copy(secret in secrets(), source in select(Source::ALL), encodings in encodings()) {
        let (copy, pieces) = copied(&secret, &encodings);
        let mut plan = plan_with_copies(&copy);
        source.plant(&secret, &mut plan);
        let (verdict, printed) = every_format(plan.to_string().into_bytes());
        prop_assert!(verdict == Verdict::Block && printed.contains("readable"));
        for piece in pieces {
            let line = printed.lines().find(|line| line.contains(&piece));
            prop_assert!(line.is_none(), "{piece} in {line:?}");
        }
    }

    #[test]
    fn any_text_can_be_searched(pieces in prop::collection::vec(select(PIECES.split('¦').collect::<Vec<_>>()), 0..24)) {
        let text = pieces.concat();
        let entries = [update("a_b.c", json!({"a": "1\n2\n"}), json!({"a": text, "env": [text], "tags": {&text: 1}}))];
        prop_assert_eq!(every_format(plan(&entries).to_string().into_bytes()).0, Verdict::Pass);
    }

    #[test]
    fn no_error_about_a_damaged_plan_quotes_it(secret in secrets(), at: Index, damage in 0..4) {
        let mut plan = plan_with_copies("a");
        Source::Marked.plant(&secret, &mut plan);
        let mut bytes = plan.to_string().into_bytes();
        let (at, quoted) = (at.index(bytes.len()), json!(secret).to_string());
        let next_value = bytes[at..].iter().position(|byte| *byte == b':').map_or(at, |colon| at + colon + 1);
        match damage {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(..at)),
            2 => drop(bytes.splice(at..at, secret.bytes())),
            _ => drop(bytes.splice(next_value..next_value, format!("{quoted},\"other\":").into_bytes())),
        }
        let (verdict, printed) = every_format(bytes);
        prop_assert!(verdict != Verdict::Error || !printed.contains(&secret[..8]), "{printed}");
    }
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn no_other_command_prints_a_copy(secret in secrets(), source in select(Source::ALL), encodings in encodings()) {
        let (copy, pieces) = copied(&secret, &encodings);
        let folder = Folder::new();
        for (name, copy) in [("plan.json", copy.as_str()), ("other.json", "other")] {
            let mut plan = plan_with_copies(copy);
            source.plant(&secret, &mut plan);
            folder.write(name, plan.to_string());
        }
        folder.write("secret.json", json!({"format_version": "1.0", "kind": "drift", "verdict": copy}).to_string());
        let mut printed = String::new();
        for (command, code) in [
            ("check plan.json --fail-on never --receipt receipt.json", 0),
            ("verify other.json --name plan.json --receipt receipt.json --replanned", 3),
            ("drift plan.json --output markdown=drift.md --output json=drift.json --output junit=drift.xml", 2),
            ("report secret.json", 1),
            ("verify plan.json --receipt secret.json", 1),
            ("drift plan.json --baseline secret.json", 1),
        ] {
            let output = folder.plangate().args(command.split(' ')).env("PLANGATE_RECEIPT_KEY", "k".repeat(32)).output();
            printed += &Run::of(&output.unwrap()).exits(code).all();
        }
        printed.extend(["receipt.json", "drift.md", "drift.json", "drift.xml"].map(|file| folder.read(file)));
        for piece in pieces {
            let line = printed.lines().find(|line| line.contains(&piece));
            prop_assert!(line.is_none(), "{piece} in {line:?}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn no_error_of_an_engine_prints_a_copy(secret in secrets(), encodings in encodings()) {
        use std::os::unix::fs::PermissionsExt;
        let (copy, pieces) = copied(&secret, &encodings);
        let folder = Folder::new();
        folder.write("app/main.tf", "resource \"a_b\" \"c\" {}\n").write("app/.terraform/a", "");
        folder.write("log", format!("Error: turned down\n\n{copy}\n")).write("engine", "#!/bin/sh\ncat ../log >&2\nexit 1\n");
        let engine = folder.path().join("engine");
        std::fs::set_permissions(&engine, PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = folder.plangate();
        command.args(["drift", "--run", "app", "--json", "--engine"]).arg(engine).env("CLOUD_TOKEN", &secret);
        let printed = Run::of(&command.output().unwrap()).exits(1).says("turned down").all();
        prop_assert!(!pieces.iter().any(|piece| printed.contains(piece)), "{printed}");
    }
}
