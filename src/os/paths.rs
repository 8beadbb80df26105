//! Paths written with `/`, worked out without looking at any file.

/// Without `.`, doubled slashes, or a `..` that a name before it cancels.
pub fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." if is_absolute || steps.last().is_some_and(|last| *last != "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    match steps.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

/// Where `path` leads from `folder`.
pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') || folder.is_empty() { clean(path) } else { clean(&format!("{folder}/{path}")) }
}
