//! The attribute diff of one change, redacted.

use std::collections::HashSet;

use similar::{Algorithm, ChangeTag, TextDiff};

use super::report::Detail;
use crate::value::{AttrPath, Difference, Redactor, Step, Text, Value};

/// Past this the line diff, whose cost can be quadratic, gives way to the two shortened values.
const MOST_LINES_COMPARED: usize = 4000;
const MOST_LINES_SHOWN: usize = 40;

pub fn details(before: &Value<'_>, after: &Value<'_>, forced_by: &[AttrPath], redactor: &Redactor) -> Vec<Detail> {
    let forcing: HashSet<&[Step]> = forced_by.iter().map(|path| path.0.as_slice()).collect();
    let around_forcing: HashSet<&[Step]> = forced_by.iter().flat_map(beginnings).collect();
    // A new object's computed attributes are all unknown, and listing them would bury what the edit does.
    let is_new = before.is_null() || !forced_by.is_empty();
    let mut details = Vec::new();
    for found in redactor.diff(before, after) {
        let forces_replacement = around_forcing.contains(found.path.0.as_slice())
            || beginnings(&found.path).any(|beginning| forcing.contains(beginning));
        let is_computed = found.after.is_unknown() || found.after.is_null() && found.before.is_zero();
        if forces_replacement || !(is_new && is_computed) {
            details.push(Detail { forces_replacement, ..detail(&found, redactor) });
        }
    }
    details
}

fn beginnings(path: &AttrPath) -> impl Iterator<Item = &[Step]> {
    (0..=path.0.len()).map(|length| &path.0[..length])
}

pub fn detail(difference: &Difference<'_>, redactor: &Redactor) -> Detail {
    let Difference { path, before, after } = difference;
    let mut detail = Detail { path: redactor.path(path), ..Detail::default() };
    detail.lines = changed_lines(difference, redactor).unwrap_or_default();
    if detail.lines.is_empty() {
        let [old, new] = redactor.show_change(path, before, after);
        detail.before = (!before.is_null()).then(|| redactor.text(old));
        detail.after = (!after.is_null()).then(|| redactor.text(new));
    }
    detail
}

/// The real lines are compared and the redacted ones shown, so that a line in which only a secret changes is listed.
fn changed_lines(Difference { path, before, after }: &Difference<'_>, redactor: &Redactor) -> Option<Vec<Text>> {
    let (old, new) = (before.as_str()?, after.as_str()?);
    if !(3..=MOST_LINES_COMPARED).contains(&(old.lines().count() + new.lines().count())) {
        return None;
    }
    let (old_shown, new_shown) = (redactor.show_lines(path, before)?, redactor.show_lines(path, after)?);
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_slices(&old, &new);
    let mut changed = diff.iter_all_changes().filter_map(|line| match line.tag() {
        ChangeTag::Equal => None,
        ChangeTag::Delete => Some(('-', old_shown.get(line.old_index()?)?)),
        ChangeTag::Insert => Some(('+', new_shown.get(line.new_index()?)?)),
    });
    let shown = changed.by_ref().take(MOST_LINES_SHOWN);
    let mut lines: Vec<_> = shown.map(|(sign, line)| redactor.text(format_args!("{sign} {line}"))).collect();
    let more = changed.count();
    if more > 0 {
        lines.push(redactor.text(format_args!("… and {more} more lines")));
    }
    Some(lines)
}
