//! Lets Terraform's single-dash spellings, such as `-out=FILE`, stand for our double-dash flags.

use std::ffi::OsString;

/// Rewrites `-name` to `--name` where the chosen subcommand has such a flag, and moves a leading `-chdir` behind it.
pub fn normalise(root: &clap::Command, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.into_iter().peekable();
    let mut rewritten: Vec<OsString> = arguments.next().into_iter().collect();
    let chdir = arguments.next_if(|first| first.to_str().is_some_and(|text| flag_name(text) == Some("chdir")));
    let mut command = root;
    while let Some(sub) = arguments.peek().and_then(|name| command.find_subcommand(name)) {
        rewritten.extend(arguments.next());
        command = sub;
    }
    let is_flag = |name: &str| {
        matches!(name, "help" | "version")
            || command.get_arguments().any(|flag| {
                flag.get_long() == Some(name) || flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
            })
    };
    let mut arguments = chdir.into_iter().chain(arguments);
    for argument in arguments.by_ref() {
        let text = argument.to_str().unwrap_or_default();
        let ends_flags = text == "--";
        let single_dash = !text.starts_with("--") && flag_name(text).is_some_and(is_flag);
        rewritten.push(if single_dash { format!("-{text}").into() } else { argument });
        if ends_flags {
            break;
        }
    }
    rewritten.extend(arguments);
    rewritten
}

fn flag_name(argument: &str) -> Option<&str> {
    argument.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}
