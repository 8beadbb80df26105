//! Catches type names and address patterns that are well formed but would never match.

use super::catalogue;
use crate::address::{Address, NameGlob, Pattern};

/// Shorter names are a slip away from each other by chance, and no real one is longer.
const CHECKED_LENGTHS: std::ops::RangeInclusive<usize> = 8..=128;

/// Says what is wrong with a glob over resource types, if anything.
pub fn check_type(text: &str) -> Result<(), String> {
    let glob = text.parse::<NameGlob>().map_err(|error| error.to_string())?;
    let is_list = text.contains(',') && !text.contains('{');
    if text.is_empty() || is_list || text.contains(|c: char| c == '.' || c.is_whitespace()) {
        return Err(format!("`{text}` is not a type; give one type or glob to a string, such as \"aws_db_*\""));
    }
    let (name, ending) = match &glob {
        NameGlob::Exact(name) => (name, ""),
        NameGlob::Prefix(name) => (name, "*"),
        NameGlob::Other(_) => return Ok(()),
    };
    // The start of a name is often a slip away from a whole one, so only its provider is looked at.
    let meant = if ending.is_empty() { meant_type(name) } else { meant_provider(name) };
    meant.map_or(Ok(()), |meant| {
        Err(format!(
            "`{text}` looks misspelt; did you mean `{meant}{ending}`? If it is right, write `{{{name}}}{ending}`"
        ))
    })
}

/// Says what is wrong with an address pattern, if anything.
pub fn check_pattern(text: &str) -> Result<(), String> {
    text.parse::<Pattern>().map_err(|error| error.to_string())?;
    let Ok(address) = text.trim().replacen("**.", "", 1).parse::<Address>() else { return Ok(()) };
    if strsim::osa_distance(&address.type_name.to_lowercase(), "module") <= 1 {
        return Err(format!("`{}` is not a type; did you mean `module`?", address.type_name));
    }
    Ok(())
}

/// As [`check_pattern`], and the type must not look misspelt. For patterns that fail silently when they miss.
pub fn check_protected(text: &str) -> Result<(), String> {
    check_pattern(text)?;
    text.trim().replacen("**.", "", 1).parse::<Address>().map_or(Ok(()), |address| check_type(&address.type_name))
}

fn meant_type(name: &str) -> Option<String> {
    let is_listed = |name: &str| catalogue::class_of(name).is_some();
    if is_listed(name) || !CHECKED_LENGTHS.contains(&name.len()) {
        return None;
    }
    let normal = name.to_ascii_lowercase().replace('-', "_");
    if is_listed(&normal) { Some(normal) } else { one_slip_from(&normal).find(|candidate| is_listed(candidate)) }
}

fn meant_provider(start: &str) -> Option<String> {
    let (provider, rest) = start.split_once('_').filter(|_| catalogue::provider_of(start).is_none())?;
    let provider = provider.to_ascii_lowercase();
    // Real providers lie close together (`aws`, `awx`), so only capitals and swapped letters count.
    let swapped = (1..provider.len().min(16)).filter_map(|at| {
        let mut letters = provider.clone().into_bytes();
        letters.swap(at - 1, at);
        String::from_utf8(letters).ok()
    });
    let mut candidates = swapped.chain([provider.clone()]).map(|provider| format!("{provider}_{rest}"));
    candidates.find(|candidate| catalogue::provider_of(candidate).is_some())
}

/// Every name with one letter dropped, added or changed, or two swapped. Digits tell versions apart, and stay.
fn one_slip_from(name: &str) -> impl Iterator<Item = String> {
    let letters = || ('a'..='z').chain(['_']);
    (0..=name.len()).filter_map(|at| name.split_at_checked(at)).flat_map(move |(start, end)| {
        let mut slips: Vec<_> = letters().map(|letter| format!("{start}{letter}{end}")).collect();
        let mut rest = end.chars();
        if let Some(first) = rest.next().filter(|first| !first.is_ascii_digit()) {
            slips.push(format!("{start}{}", rest.as_str()));
            slips.extend(letters().map(|letter| format!("{start}{letter}{}", rest.as_str())));
            slips.extend(rest.next().map(|second| format!("{start}{second}{first}{}", rest.as_str())));
        }
        slips
    })
}

/// A type's name as a policy must write it to mean that type alone: in braces if it looks like a slip.
pub fn type_as_written(name: &str) -> String {
    let literal = globset::escape(name);
    if check_type(&literal).is_ok() { literal } else { format!("{{{literal}}}") }
}
