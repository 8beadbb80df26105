//! Lists and nested blocks before and after. Members are matched by their content, so an insertion shifts nothing.

use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::diff::{DIFF_TIME, Holder, Label, Lines, is_unchanged};
use crate::lang::value::{Data, Mark, NULL, Type, Value};
use crate::value::counted;

/// A member that is added, removed or changed.
struct Edit<'a> {
    old: Option<&'a Value>,
    new: Option<&'a Value>,
}

/// A saved plan has no schemas, and nearly every list of objects in a resource is written as blocks.
pub fn are_blocks(value: &Value) -> bool {
    let is_of_objects = matches!(&value.data, Data::List(items) if matches!(items.member, Type::Object(_)));
    is_of_objects
        && value.mark == Mark::Plain
        && value.members().all(|it| it.entries().is_some() && it.mark == Mark::Plain)
}

/// The edits, and how many members stay as they are.
fn compare<'a>(olds: &'a [Value], news: &'a [Value]) -> (Vec<Edit<'a>>, usize) {
    let digests = |items: &[Value]| items.iter().map(|item| item.unmarked().digest()).collect::<Vec<_>>();
    let deadline = Some(Instant::now() + DIFF_TIME);
    let (mut edits, mut unchanged) = (Vec::new(), 0);
    for run in capture_diff_slices_deadline(Algorithm::Myers, &digests(olds), &digests(news), deadline) {
        let (olds, news) = (&olds[run.old_range()], &news[run.new_range()]);
        if run.tag() != DiffTag::Equal && olds.len() != news.len() {
            edits.extend(olds.iter().map(|old| Edit { old: Some(old), new: None }));
            edits.extend(news.iter().map(|new| Edit { old: None, new: Some(new) }));
            continue;
        }
        for (old, new) in olds.iter().zip(news) {
            match is_unchanged(old, new) {
                true => unchanged += 1,
                false => edits.push(Edit { old: Some(old), new: Some(new) }),
            }
        }
    }
    (edits, unchanged)
}

impl Edit<'_> {
    /// What has become secret may be in a member that is removed, so that is as secret as any new one.
    fn old_beside(&self, news: &Value) -> Option<Value> {
        let mark = if self.new.is_some() { Mark::Plain } else { news.deep_mark() };
        let hide = |old: &Value| match old.entries() {
            Some(entries) => old.with(entries.iter().map(|(name, it)| (name.as_str(), it.clone().marked(mark)))),
            None => old.clone().marked(mark),
        };
        self.old.map(hide)
    }
}

impl Lines {
    pub fn list(&mut self, depth: usize, label: Label<'_>, old: &Value, new: &Value) {
        let (edits, unchanged) = compare(old.items().unwrap_or_default(), new.items().unwrap_or_default());
        self.signed(depth, "~", &format!("{}[{}", label.before, label.remark));
        for edit in edits {
            self.change(depth + 1, Label { before: "", remark: "" }, edit.old_beside(new).as_ref(), edit.new);
        }
        self.hidden(depth + 1, unchanged, "unchanged element");
        self.signed(depth, "", "]");
    }

    /// Returns how many of them are unchanged, and so not shown.
    pub fn blocks(&mut self, depth: usize, label: Label<'_>, old: &Value, new: &Value) -> usize {
        let (edits, unchanged) = compare(old.items().unwrap_or_default(), new.items().unwrap_or_default());
        for edit in edits {
            let sign = match edit {
                Edit { old: None, .. } => "+",
                Edit { new: None, .. } => "-",
                _ => "~",
            };
            self.signed(depth, sign, &format!("{} {{{}", label.before, label.remark));
            self.entries(
                depth + 1,
                &edit.old_beside(new).unwrap_or_default(),
                edit.new.unwrap_or(&NULL),
                Holder::Block,
            );
            self.signed(depth, "", "}");
        }
        unchanged
    }

    pub fn hidden(&mut self, depth: usize, count: usize, what: &str) {
        if count > 0 {
            self.signed(depth, "", &format!("# ({} hidden)", counted(count, what)));
        }
    }
}
