//! Asks the real engines.

use std::fs::{self, File};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use super::{ERROR, FILES};

/// The console reads one line of at most 64 KiB.
const AT_ONCE: usize = 40;
const START: &str = "outcome:";

fn run(engine: &str, arguments: &[&str], input: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in FILES.into_iter().chain([("input", input)]) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut command = Command::new(engine);
    command.args(arguments).current_dir(folder.path()).env("CHECKPOINT_DISABLE", "1");
    let output = command.stdin(File::open(folder.path().join("input")).unwrap()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub fn function_names(engine: &str) -> Vec<String> {
    let printed = run(engine, &["metadata", "functions", "-json"], "").unwrap();
    let listing: serde_json::Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    listing["function_signatures"].as_object().unwrap().keys().cloned().collect()
}

/// What `tofu console` makes of each expression, in the form of [`super::outcome`].
pub fn outcomes(expressions: &[String]) -> Vec<String> {
    let collection = Regex::new(r"\bto(list|set|map)\([\[{]").unwrap();
    let read = |printed: &str| {
        let (json, value) = printed.split_once('"').unwrap();
        let collections = collection.captures_iter(value).map(|found| format!(" {}", &found[1]));
        String::from_utf8(BASE64_STANDARD.decode(json).unwrap()).unwrap() + &collections.collect::<String>()
    };
    let failed = format!("\"{START}{}\"", BASE64_STANDARD.encode(ERROR));
    let ask = |text: &String| format!("try([\"{START}${{base64encode(jsonencode({text}))}}\", {text}], {failed})");
    let mut all = Vec::new();
    for some in expressions.chunks(AT_ONCE) {
        let line = format!("[{}]\n", some.iter().map(ask).collect::<Vec<_>>().join(", "));
        all.extend(run("tofu", &["console", "-no-color"], &line).unwrap().split(START).skip(1).map(read));
    }
    all
}
