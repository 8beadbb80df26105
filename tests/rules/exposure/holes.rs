//! A hole never takes away a finding that some value of it would raise.
//!
//! Each case is generated twice over: as sources with holes, and as the value that one outcome of those holes gives.

use std::io::{Cursor, Read, Write};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::rules::exposure::pending_values::{check_saved, recording, verdicts};
use crate::support::{Folder, create, plan};

/// The `count` of each resource in the recording.
const INSTANCES: usize = 60;
const ROUNDS: usize = 8;

#[derive(Clone, Debug)]
struct Case {
    source: String,
    outcome: Value,
}

fn case(source: impl Into<String>, outcome: impl Into<Value>) -> Case {
    Case { source: source.into(), outcome: outcome.into() }
}

type Texts = &'static [&'static str];
/// Expressions of which the catalogue says what they can be, each with such a value.
type Names = &'static [(&'static str, &'static str)];

const PRINCIPALS: Texts = &["*", "arn:aws:iam::*:root", "arn:aws:iam::111111111111:root"];
const IDENTITIES: Names = &[("aws_iam_user.app.arn", "arn:aws:iam::111111111111:user/app")];
const ACTIONS: Texts = &["*", "s3:*", "s3:GetObject", "s3:GetObject", "iam:PassRole"];
const RESOURCES: Texts = &["*", "arn:aws:s3:::*", "arn:aws:s3:::logs/*", "arn:aws:iam::111111111111:role/*"];
const BUCKETS: Names = &[
    ("aws_s3_bucket.files.arn", "arn:aws:s3:::files1"),
    (r#""${aws_s3_bucket.files.arn}/*""#, "arn:aws:s3:::files1/*"),
];
const RANGES: Texts = &["0.0.0.0/0", "128.0.0.0/1", "10.0.0.0/8", "203.0.113.7/32", "203.0.113.0/24"];
const HOSTS: Names = &[
    (r#""${aws_eip.office.public_ip}/32""#, "198.51.100.1/32"),
    (r#""${aws_eip.office.public_ip}/32""#, "198.51.100.1/32"),
    (r#""${aws_eip.office.public_ip}/2""#, "198.51.100.1/2"),
];

/// A text that is written out, a name, or has a hole in place of any part of it.
fn text(texts: Texts, names: Names) -> BoxedStrategy<Case> {
    let written = || select(texts).prop_map(|text| case(json!(text).to_string(), text));
    let with_hole =
        (select(texts), 0..32usize, 0..32usize, any::<bool>()).prop_map(|(text, kept, after, is_formatted)| {
            let (start, rest) = text.split_at(kept % text.len());
            let end = &rest[rest.len() - after % rest.len()..];
            match is_formatted {
                true => case(format!(r#"format("{start}%s{end}", local.anything.text)"#), text),
                false => case(format!(r#""{start}${{local.anything.text}}{end}""#), text),
            }
        });
    let chosen = (written(), written(), any::<bool>()).prop_map(|(then, otherwise, holds)| {
        let source = format!("(local.anything.flag ? {} : {})", then.source, otherwise.source);
        case(source, if holds { then.outcome } else { otherwise.outcome })
    });
    let fallback =
        written().prop_map(|it| case(format!(r#"try("${{local.anything.absent}}/32", {})"#, it.source), it.outcome));
    let named = match names {
        [] => written().boxed(),
        _ => select(names).prop_map(|(source, outcome)| case(source, outcome)).boxed(),
    };
    prop_oneof![4 => written(), 6 => named, 3 => with_hole, 1 => chosen, 1 => fallback].boxed()
}

/// One or two members, of which the second may be there only if an unknown flag is set.
fn list(member: BoxedStrategy<Case>, wrappers: Texts) -> impl Strategy<Value = Case> {
    (member.clone(), member, 0..7, select(wrappers)).prop_map(|(first, second, shape, wrapper)| {
        let (one, other) = (first.source, second.source);
        let (source, has_second) = match shape {
            0..=2 => (format!("[{one}]"), false),
            3 => (format!("[{one}, {other}]"), true),
            4 => (format!("concat([{one}], [for it in [{other}] : it if local.anything.flag])"), false),
            5 => (format!("concat([{one}], local.anything.flag ? [{other}] : [])"), true),
            _ => (format!("concat([{one}], local.anything.flag ? [{other}] : [])"), false),
        };
        let outcome: Value = [first.outcome].into_iter().chain(has_second.then_some(second.outcome)).collect();
        case(wrapper.replace("LIST", &source), outcome)
    })
}

fn texts(texts: Texts, names: Names) -> impl Strategy<Value = Case> {
    let wrappers = &["LIST", "compact(LIST)", "toset(LIST)", "flatten([LIST])", "[for it in sort(LIST) : it]"];
    list(text(texts, names), wrappers)
}

fn object(entries: Vec<(&str, Case)>) -> Case {
    let sources: Vec<_> = entries.iter().map(|(key, it)| format!("{key:?} = {}", it.source)).collect();
    case(
        format!("{{ {} }}", sources.join(", ")),
        entries.into_iter().map(|(key, it)| (key, it.outcome)).collect::<Value>(),
    )
}

fn condition() -> impl Strategy<Value = Case> {
    let test = |operator, key| move |values| object(vec![(operator, object(vec![(key, values)]))]);
    prop_oneof![
        3 => Just(object(Vec::new())),
        1 => texts(RESOURCES, BUCKETS).prop_map(test("ArnLike", "aws:SourceArn")),
        1 => texts(RESOURCES, BUCKETS).prop_map(test("ArnNotLike", "aws:SourceArn")),
        1 => texts(RANGES, HOSTS).prop_map(test("IpAddress", "aws:SourceIp")),
        1 => texts(RANGES, HOSTS).prop_map(test("NotIpAddress", "aws:SourceIp")),
        1 => texts(RESOURCES, BUCKETS).prop_map(test("StringLike", "aws:ResourceTag/team")),
        1 => Just(case("local.anything.conditions", json!({}))),
    ]
}

fn policy(has_principals: bool) -> impl Strategy<Value = Case> {
    let effect = select(&["Allow", "Allow", "Deny"][..]).prop_map(|word| case(format!("{word:?}"), word));
    let effect = prop_oneof![12 => effect, 1 => Just(case("local.anything.effect", "Allow"))];
    let parts = (effect, texts(ACTIONS, &[]), texts(RESOURCES, BUCKETS), condition(), texts(PRINCIPALS, IDENTITIES));
    let statement = parts.prop_map(move |(effect, actions, resources, condition, principals)| {
        let mut entries =
            vec![("Effect", effect), ("Action", actions), ("Resource", resources), ("Condition", condition)];
        entries.extend(has_principals.then(|| ("Principal", object(vec![("AWS", principals)]))));
        object(entries)
    });
    let statements = list(statement.boxed(), &["LIST", "[for it in LIST : merge({ Sid = \"\" }, it)]"]);
    let encodings = select(&["jsonencode({ Statement = LIST })", r#""{\"Statement\": ${jsonencode(LIST)}}""#][..]);
    (statements, encodings).prop_map(|(statements, encoding)| {
        case(encoding.replace("LIST", &statements.source), json!({"Statement": statements.outcome}).to_string())
    })
}

/// The blank recording, with these lists as its locals.
fn saved_plan(locals: &[(&str, &[Case])]) -> Vec<u8> {
    let mut sources = "locals {\n".to_owned();
    for (name, cases) in locals {
        let members: Vec<_> = cases.iter().map(|case| case.source.as_str()).collect();
        sources += &format!("{name} = [\n{}\n]\n", members.join(",\n"));
    }
    sources += "}\n";
    let mut recorded = zip::ZipArchive::new(Cursor::new(recording("blank"))).unwrap();
    let mut edited = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for name in recorded.file_names().flatten().map(String::from).collect::<Vec<_>>() {
        let mut content = Vec::new();
        recorded.by_name(&name).unwrap().read_to_end(&mut content).unwrap();
        edited.start_file(&name, options).unwrap();
        edited.write_all(if name.ends_with("cases.tf") { sources.as_bytes() } else { &content }).unwrap();
    }
    edited.finish().unwrap().into_inner()
}

fn sample(strategy: &impl Strategy<Value = Case>, runner: &mut TestRunner) -> Vec<Case> {
    (0..INSTANCES).map(|_| strategy.new_tree(runner).unwrap().current()).collect()
}

#[test]
fn what_passes_with_holes_passes_with_any_values_in_them() {
    let mut runner = TestRunner::deterministic();
    let mut seen = Vec::new();
    for _ in 0..ROUNDS {
        let buckets = sample(&policy(true), &mut runner);
        let identities = sample(&policy(false), &mut runner);
        let ranges = sample(&texts(RANGES, HOSTS), &mut runner);
        let saved =
            saved_plan(&[("bucket_policies", &buckets), ("identity_policies", &identities), ("ranges", &ranges)]);
        let with_holes = verdicts(&check_saved(&Folder::new(), &saved));

        let mut cases = Vec::new();
        for at in 0..INSTANCES {
            let rule = json!({"from_port": 22, "to_port": 22, "protocol": "tcp", "cidr_blocks": ranges[at].outcome});
            cases.extend([
                (format!("aws_s3_bucket_policy.it[{at}]"), &buckets[at], json!({"policy": buckets[at].outcome})),
                (format!("aws_iam_policy.it[{at}]"), &identities[at], json!({"policy": identities[at].outcome})),
                (format!("aws_security_group.it[{at}]"), &ranges[at], json!({"ingress": [rule]})),
            ]);
        }
        let entries: Vec<_> = cases.iter().map(|(address, _, after)| create(address, after.clone())).collect();
        let with_values = verdicts(&Folder::new().check(&plan(&entries), &[]));
        for (address, case, _) in &cases {
            let verdicts = (with_holes[address], with_values[address]);
            assert!(verdicts.0 != "pass" || verdicts.1 == "pass", "{address}: {}\n{}", case.source, case.outcome);
            seen.push(verdicts);
        }
    }
    // Calling everything a review would have the property too.
    for verdicts in [("pass", "pass"), ("block", "block"), ("review", "block"), ("review", "pass")] {
        assert!(seen.iter().filter(|it| **it == verdicts).count() > seen.len() / 40, "few cases give {verdicts:?}");
    }
}

#[test]
fn an_approval_code_follows_what_is_filled_in() {
    let code = |action: &str| {
        let statement =
            format!(r#"Effect = "Allow", Principal = "*", Action = "{action}", Resource = aws_s3_bucket.files.arn"#);
        let policy = case(format!("jsonencode({{ Statement = [{{ {statement} }}] }})"), Value::Null);
        let saved = saved_plan(&[("bucket_policies", &[policy]), ("identity_policies", &[]), ("ranges", &[])]);
        let report = check_saved(&Folder::new(), &saved).json();
        let mut findings = report["plans"][0]["findings"].as_array().unwrap().iter();
        findings.find(|finding| finding["rule"] == "public-access").unwrap()["code"].as_str().unwrap().to_owned()
    };
    assert_eq!(code("s3:GetObject"), code("s3:GetObject"));
    assert_ne!(code("s3:GetObject"), code("s3:PutObject"));
}

#[test]
fn sources_that_double_themselves_end_as_a_review() {
    let doubled = |template: &str| {
        let step = |inner: String, _| format!("[for it in [{inner}] : {template}][0]");
        vec![case((0..18).fold("aws_s3_bucket.files.arn".to_owned(), step), Value::Null); INSTANCES]
    };
    let (texts, encoded) = (doubled(r#""${it}${it}${it}${it}""#), doubled("jsonencode([it, it, it, it])"));
    let saved = saved_plan(&[("bucket_policies", &texts), ("identity_policies", &encoded), ("ranges", &[])]);
    let verdicts = verdicts(&check_saved(&Folder::new(), &saved));
    assert_eq!([verdicts["aws_s3_bucket_policy.it[0]"], verdicts["aws_iam_policy.it[0]"]], ["review"; 2]);
}
