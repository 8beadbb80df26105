//! Keeps a plan's text from acting as a CI command when a report is printed to a job's log.

/// Breaks up `##[`, `##vso[` and a `::` that starts a line.
///
/// The escapes used mean the same character in JSON, HCL and TOML strings, so reports and snippets keep their meaning.
pub fn defuse_log_commands(mut text: String) -> String {
    for (command, defused) in [("##[", "#\\u0023["), ("##vso[", "#\\u0023vso[")] {
        if text.contains(command) {
            text = text.replace(command, defused);
        }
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
