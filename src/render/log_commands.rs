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
    text.split_inclusive('\n').map(without_colon_command).collect()
}

fn without_colon_command(line: &str) -> String {
    if line.trim_start().starts_with("::") { line.replacen("::", ":\\u003a", 1) } else { line.to_owned() }
}

fn without_hash_commands(text: &str) -> String {
    let mut defused = String::with_capacity(text.len());
    let mut copied_to = 0;
    for (position, _) in text.match_indices('#') {
        let is_second_hash = text[..position].ends_with('#');
        if is_second_hash && starts_with_command(&text[position + 1..]) {
            defused.extend([&text[copied_to..position], "\\u0023"]);
            copied_to = position + 1;
        }
    }
    defused + &text[copied_to..]
}

fn starts_with_command(text: &str) -> bool {
    COMMANDS.iter().any(|command| text.get(..command.len()).is_some_and(|start| start.eq_ignore_ascii_case(command)))
}
