//! Reads a large JSON plan without keeping its `planned_values`: a quarter of the text, which only Rego looks at.
//!
//! That part is read apart from the rest, checked to be whole, and dropped. Anything out of the ordinary is left to the
//! ordinary reader, which also has the words for what is wrong.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
use serde::de::IgnoredAny;

use crate::os::files::{self, MIB};
use crate::plan::{LARGEST_PLAN, Plan, read_plans};

const SMALLEST: u64 = 8 * MIB;
const KEY: &[u8] = b"\"planned_values\":";
/// What the engines write next.
const NEXT_KEYS: [&[u8]; 2] = [b"\"resource_changes\":", b"\"resource_drift\":"];

/// Calls `work` on the plan, if the file is large and holds just one, as an engine writes it.
pub fn with_plan<T>(path: &Path, work: impl FnOnce(Plan<'_>) -> T) -> Option<T> {
    let size = path.metadata().ok().map(|found| found.len()).filter(|size| (SMALLEST..=LARGEST_PLAN).contains(size))?;
    let file = File::open(path).ok()?;
    let (head, skipped) = read_head(&file, size)?;
    let start = [&head[..skipped.start], b"{}"].concat();
    let text = String::from_utf8(files::read_part(&file, &start, skipped.end as u64..size).ok()?).ok()?;
    let (is_whole, plans) = rayon::join(move || is_json(&head[skipped]), || read_plans(&text));
    match <[_; 1]>::try_from(plans) {
        // Without changes, the planned values tell an empty plan from one that has lost them.
        Ok([Ok(mut plan)]) if is_whole && !plan.changes.is_empty() => {
            plan.json = None;
            Some(work(plan))
        }
        _ => None,
    }
}

/// The file up to the key after `planned_values`, and where in that their value seems to lie.
fn read_head(file: &File, size: u64) -> Option<(Vec<u8>, Range<usize>)> {
    let mut head = Vec::new();
    let read_more = |head: &mut Vec<u8>| file.take(MIB).read_to_end(head).ok().filter(|count| *count > 0);
    read_more(&mut head)?;
    let start = memmem::find(&head, KEY)? + KEY.len();
    let is_top_level = is_json(&[&head[..start], b"{}}"].concat());
    let mut searched = start;
    while is_top_level && (head.len() as u64) < size / 2 {
        if let Some(next) = NEXT_KEYS.iter().filter_map(|key| memmem::find(&head[searched..], key)).min() {
            let end = head[..searched + next].trim_ascii_end().strip_suffix(b",")?.len();
            return Some((head, start..end));
        }
        // A key may lie across two reads.
        searched = head.len().saturating_sub(NEXT_KEYS[0].len()).max(start);
        read_more(&mut head)?;
    }
    None
}

fn is_json(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}
