//! Takes the shell scripts out of the YAML and Markdown files that are shipped.

use std::ffi::OsString;
use std::path::Path;

/// What follows each `key` in a YAML file, on its line and indented below it.
pub fn blocks_under(key: &str, yaml: &str) -> Vec<String> {
    let text_column = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let lines: Vec<&str> = yaml.lines().collect();
    let block = |(number, line): (usize, &&str)| {
        let column = text_column(line);
        let on_the_line = line[column..].strip_prefix(key)?.trim_start_matches([' ', '|']);
        let below = lines[number + 1..].iter().take_while(|line| line.is_empty() || text_column(line) > column);
        Some([on_the_line].iter().chain(below).map(|line| format!("{}\n", line.trim_start())).collect())
    };
    lines.iter().enumerate().filter_map(block).collect()
}

/// The `sh` blocks of a Markdown file.
pub fn shell_blocks(markdown: &str) -> Vec<&str> {
    markdown.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

/// `PATH` with the binary under test first.
pub fn path_with_plangate() -> OsString {
    let binaries = Path::new(env!("CARGO_BIN_EXE_plangate")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths([binaries].into_iter().chain(std::env::split_paths(&path))).unwrap()
}
