//! Runs the `console` blocks of each page, in order, in a folder that holds a copy of `examples/`.

use std::path::Path;

use crate::docs::pages;
use crate::support::{Folder, Run};

/// Each `$` line of the page's `console` blocks, with the lines under it.
fn commands(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commands: Vec<(&str, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => commands.push((command, Vec::new())),
                None => commands.last_mut().unwrap().1.push(line),
            }
        }
    }
    commands
}

/// A line of `...` stands for any lines. An example that shows no output promises none in particular.
fn matches(shown: &[&str], output: &[&str]) -> bool {
    match shown.split_first() {
        None => output.iter().all(|line| line.is_empty()),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=output.len()).any(|skipped| matches(rest, &output[skipped..]))
        }
        Some((line, rest)) => {
            output.first().is_some_and(|first| first.trim_end() == line.trim_end()) && matches(rest, &output[1..])
        }
    }
}

#[test]
fn every_example_prints_what_the_page_shows() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_plangate")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut ran = 0;
    for (page, text) in pages() {
        // The README shows a terminal, and the other pages a log.
        let columns = if page.ends_with("README.md") { "110" } else { "" };
        let folder = Folder::new();
        folder.copy("examples", "examples");
        let (mut dir, mut code) = (folder.path().to_owned(), 0);
        for (command, shown) in commands(&text) {
            if let Some(into) = command.strip_prefix("cd ").filter(|into| !into.contains(' ')) {
                dir.push(into);
                continue;
            }
            let script = format!("exec 2>&1; (exit {code}); {}", command.replace("cargo run -q -- ", "plangate "));
            let mut shell = folder.program("sh");
            let run = Run::of(
                &shell
                    .args(["-c", &script])
                    .current_dir(&dir)
                    .env("PATH", &path)
                    .env("COLUMNS", columns)
                    .output()
                    .unwrap(),
            );
            let is_right =
                if shown.is_empty() { run.code != 1 } else { matches(&shown, &run.stdout.lines().collect::<Vec<_>>()) };
            assert!(is_right, "{}: `{command}` printed:\n{}", page.display(), run.stdout);
            (code, ran) = (run.code, ran + 1);
        }
    }
    assert!(ran > 5);
}
