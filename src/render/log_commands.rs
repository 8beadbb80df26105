//! Keeps a plan's text from acting as a CI command when a report is printed to a job's log.

/// What follows `##` in a command of GitHub, Azure Pipelines and TeamCity. Azure's agent ignores case.
const COMMANDS: [&str; 3] = ["[", "vso[", "teamcity["];

/// Breaks up `##[`, `##vso[`, `##teamcity[` and a `::` that starts a line.
///
/// The escapes used mean the same character in JSON, HCL and TOML strings, so reports and snippets keep their meaning.
pub fn defuse_log_commands(mut text: String) -> String {
    if text.contains("##") {
        text = without_hash_commands(&text);
    }
    if !text.contains("::") {
        return text;
    }
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ":\\u003a", 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(defuse).collect()
}

fn without_hash_commands(text: &str) -> String {
    let (mut defused, mut done) = (String::with_capacity(text.len()), 0);
    for (at, _) in text.match_indices('#').filter(|(at, _)| text[..*at].ends_with('#')) {
        let follows = |command: &&str| {
            text.get(at + 1..at + 1 + command.len()).is_some_and(|word| word.eq_ignore_ascii_case(command))
        };
        if COMMANDS.iter().any(follows) {
            defused.extend([&text[done..at], "\\u0023"]);
            done = at + 1;
        }
    }
    defused + &text[done..]
}
