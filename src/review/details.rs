//! The attribute diff of one change, redacted.

use similar::{Algorithm, ChangeTag, TextDiff};

use super::report::Detail;
use crate::value::{AttrPath, Difference, Redactor, Value};

/// Past this the line diff, whose cost can be quadratic, gives way to the two shortened values.
const MOST_LINES_COMPARED: usize = 4000;
const MOST_LINES_SHOWN: usize = 40;

pub fn details(before: &Value<'_>, after: &Value<'_>, forced_by: &[AttrPath], redactor: &Redactor) -> Vec<Detail> {
    let forces = |path: &AttrPath| {
        forced_by.iter().any(|forcing| path.0.starts_with(&forcing.0) || forcing.0.starts_with(&path.0))
    };
    // A new object's computed attributes are all unknown, and listing them would bury what the edit does.
    let is_new = before.is_null() || !forced_by.is_empty();
    let differences = redactor.diff(before, after).into_iter();
    (differences.filter(|found| {
        forces(&found.path)
            || !(is_new && (found.after.is_unknown() || found.after.is_null() && found.before.is_zero()))
    }))
    .map(|found| Detail { forces_replacement: forces(&found.path), ..detail(&found, redactor) })
    .collect()
}

pub fn detail(difference: &Difference<'_>, redactor: &Redactor) -> Detail {
    let Difference { path, before, after } = difference;
    let lines = changed_lines(difference, redactor);
    let show =
        |side: &Value<'_>| (lines.is_empty() && !side.is_null()).then(|| redactor.text(redactor.show(path, side)));
    Detail { path: redactor.path(path), before: show(before), after: show(after), lines, forces_replacement: false }
}

fn changed_lines(Difference { path, before, after }: &Difference<'_>, redactor: &Redactor) -> Vec<crate::value::Text> {
    let (Some(old), Some(new)) = (before.as_str(), after.as_str()) else { return Vec::new() };
    let line_count = old.lines().count() + new.lines().count();
    if !(3..=MOST_LINES_COMPARED).contains(&line_count) || redactor.hides(path, before) || redactor.hides(path, after) {
        return Vec::new();
    }
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(old, new);
    let mut changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
    let mut lines: Vec<_> = (changed.by_ref().take(MOST_LINES_SHOWN))
        .map(|line| redactor.text(format_args!("{} {}", line.tag(), line.value().trim_end_matches('\n'))))
        .collect();
    lines.extend(
        Some(changed.count()).filter(|more| *more > 0).map(|more| redactor.text(format!("… and {more} more lines"))),
    );
    lines
}
