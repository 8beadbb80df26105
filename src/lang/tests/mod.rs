//! `expressions.txt` holds `EXPRESSION => OUTCOME`. We must give that outcome, and so must `tofu console`.

mod console;
mod generated;

use std::sync::Arc;

use super::error::Result;
use super::syntax::Parser;
use super::{Data, Edition, Mark, Reference, RunFacts, Scope, Type, Value};

const FILES: [(&str, &str); 2] = [("notes/a.txt", "text\n"), ("notes/deep/b.tpl", "Hi ${name}!")];
const ERROR: &str = "error";

/// Has [`FILES`], and one value that every reference stands for.
#[derive(Default)]
struct Sample {
    referred: Value,
    run: Option<RunFacts>,
}

impl Scope for Sample {
    fn edition(&self) -> Edition {
        Edition::Terraform
    }

    fn lookup(&self, _: Reference<'_>) -> Result<Value> {
        Ok(self.referred.clone())
    }

    fn read_file(&self, path: &str) -> Result<Option<Arc<[u8]>>> {
        Ok(FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| text.as_bytes().into()))
    }

    fn list_files(&self, folder: &str) -> Result<Vec<String>> {
        Ok(FILES
            .iter()
            .filter_map(|(name, _)| Some(name.strip_prefix(folder)?.strip_prefix('/')?.to_owned()))
            .collect())
    }

    fn run(&self) -> Option<&RunFacts> {
        self.run.as_ref()
    }
}

impl Sample {
    fn referring_to(referred: Value) -> Self {
        Self { referred, run: None }
    }

    fn evaluate(&self, text: &str) -> Result<Value> {
        Parser::default().expression(text).unwrap().evaluate(self)
    }
}

/// The value as JSON, and then each list, set and map in it, which JSON does not tell from tuples and objects.
fn outcome(text: &str) -> String {
    fn collections(value: &Value) -> String {
        let own = match value.data {
            Data::List(_) => " list",
            Data::Set(_) => " set",
            Data::Map(_) => " map",
            _ => "",
        };
        own.to_owned() + &value.members().map(collections).collect::<String>()
    }
    let both = Sample::default().evaluate(&format!("[jsonencode({text}), {text}]"));
    match both.as_ref().map(|both| both.items().unwrap()) {
        Ok([json, value]) => format!("{}{}", json.as_str().unwrap(), collections(value)),
        _ => ERROR.to_owned(),
    }
}

fn table() -> (Vec<String>, Vec<String>) {
    let rows = include_str!("expressions.txt").lines().map(|line| line.rsplit_once(" => ").unwrap());
    rows.map(|(text, expected)| (text.to_owned(), expected.to_owned())).unzip()
}

fn assert_same(expressions: &[String], found: &[String], expected: &[String]) {
    assert_eq!((found.len(), expected.len()), (expressions.len(), expressions.len()));
    let differing =
        expressions.iter().zip(found.iter().zip(expected)).filter(|(_, (found, expected))| found != expected);
    let lines: Vec<_> =
        differing.map(|(text, (found, wanted))| format!("{text}\n  is  {found}\n  not {wanted}")).collect();
    assert!(lines.is_empty(), "{} of {} differ:\n{}", lines.len(), expressions.len(), lines.join("\n"));
}

#[test]
fn the_table_holds() {
    let (expressions, expected) = table();
    assert_same(&expressions, &expressions.iter().map(|text| outcome(text)).collect::<Vec<_>>(), &expected);
}

#[test]
#[ignore = "needs tofu"]
fn the_table_holds_for_opentofu() {
    let (expressions, expected) = table();
    assert_same(&expressions, &console::outcomes(&expressions), &expected);
}

#[test]
#[ignore = "needs terraform and tofu"]
fn every_function_of_both_engines_is_built_in() {
    for engine in ["terraform", "tofu"] {
        let names = console::function_names(engine);
        assert!(names.len() > 100);
        assert_eq!(names.iter().find(|name| !name.contains("::") && !super::is_built_in(name)), None);
    }
}

#[test]
fn an_unknown_keeps_its_type_and_its_place() {
    let sample = Sample::referring_to(Value::unknown_of(Type::String));
    for (text, kind) in [
        ("upper(var.x)", Type::String),
        ("var.x == \"\" ? 1 : 2", Type::Number),
        ("split(\",\", var.x)", Type::list(Type::String)),
        ("length(toset([var.x, \"a\"]))", Type::Number),
        ("timestamp()", Type::String),
    ] {
        assert_eq!(sample.evaluate(text), Ok(Value::unknown_of(kind)), "{text}");
    }
    for text in
        ["length(flatten([[var.x], 1])) == 2", "merge({ a = var.x }, { b = true }).b", "contains([var.x, 1], 1)"]
    {
        assert_eq!(sample.evaluate(text), Ok(true.into()), "{text}");
    }
}

#[test]
fn convert_takes_a_type() {
    let converted = outcome("convert({ a = [1] }, object({ a = set(string), b = optional(number, 2) }))");
    assert_eq!(converted, r#"{"a":["1"],"b":2} set"#);
}

#[test]
fn an_apply_reads_the_clock_and_chance() {
    let (folder, planned_at) = ("/srv/app".to_owned(), "2030-01-01T00:00:00Z".to_owned());
    let run = Some(RunFacts { folder, home: Some("/home/a".to_owned()), planned_at, is_applying: true });
    let text = |written| Sample::evaluate(&Sample { run: run.clone(), ..Sample::default() }, written).unwrap();
    let paths = text("join(\" \", [abspath(\"../b\"), pathexpand(\"~/c\"), plantimestamp()])");
    assert_eq!(paths, "/srv/b /home/a/c 2030-01-01T00:00:00Z".into());
    assert_eq!(text("uuid() != uuid() && timecmp(timestamp(), \"2020-01-01T00:00:00Z\") == 1"), true.into());
    assert!(bcrypt::verify("word", text("bcrypt(\"word\", 4)").as_str().unwrap()).unwrap());
}

#[test]
fn rsadecrypt_undoes_an_encryption() {
    use aws_lc_rs::encoding::AsDer;
    use aws_lc_rs::rsa::{KeySize, Pkcs1PublicEncryptingKey, PrivateDecryptingKey};
    use base64::prelude::{BASE64_STANDARD, Engine};

    let key = PrivateDecryptingKey::generate(KeySize::Rsa2048).unwrap();
    let mut sealed = [0; 256];
    Pkcs1PublicEncryptingKey::new(key.public_key()).unwrap().encrypt(b"hello", &mut sealed).unwrap();
    let body = BASE64_STANDARD.encode(key.as_der().unwrap().as_ref());
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n");
    let call = format!("rsadecrypt(\"{}\", var.key)", BASE64_STANDARD.encode(sealed));
    let opened = Sample::referring_to(Value::from(pem).marked(Mark::Sensitive)).evaluate(&call);
    assert_eq!(opened, Ok(Value::from("hello").marked(Mark::Sensitive)));
}
