//! The file and line that a finding points at.

use std::sync::{Mutex, PoisonError};

use super::Intent;
use crate::plan::{Action, Change, Plan};
use crate::source::{self, EditedLines, Edits, SourceLine};
use crate::value::AttrPath;

type Find<'r> = Box<dyn Fn(&Change<'_>, Option<&str>) -> Option<SourceLine> + Send + Sync + 'r>;

pub struct Locator<'r>(Find<'r>);

impl<'r> Locator<'r> {
    pub fn new(plan: &'r Plan<'_>, intent: &'r Intent) -> Self {
        let edits = intent.base.as_ref().zip(intent.sources()).map(|(base, now)| Edits::new(base, now, plan));
        let lines = edits.map(EditedLines::new).map(Mutex::new);
        Self(Box::new(move |change, attribute| {
            let lines = lines.as_ref().map(|lines| lines.lock().unwrap_or_else(PoisonError::into_inner));
            let edited = lines.and_then(|lines| edited_line(&lines, change, attribute));
            edited.or_else(|| source::locate(intent.sources()?, plan, &change.address, attribute))
        }))
    }

    /// The line that was edited, if that is known; else the one that declares the object or sets its attribute.
    /// The path is relative to the repository's root.
    pub fn find(&self, change: &Change<'_>, attribute: Option<&AttrPath>) -> Option<(String, usize)> {
        let place = self.0(change, attribute.and_then(AttrPath::root))?;
        Some((place.file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"), place.line))
    }
}

fn edited_line(lines: &EditedLines<'_>, change: &Change<'_>, attribute: Option<&str>) -> Option<SourceLine> {
    let of_presence = || lines.of_presence(&change.address);
    match change.action {
        Action::Delete | Action::Forget => of_presence(),
        Action::Create if attribute.is_none() => of_presence(),
        _ => lines.of_update(&change.address, attribute),
    }
}
