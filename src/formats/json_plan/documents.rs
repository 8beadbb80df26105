//! Finds the plans in a text: one, several in a row, or wrapped in a CI job's log lines.
//!
//! Whatever is left over must look like a log line. Anything that looks like part of a plan is an error, since the
//! missing part may be the one that deletes the database.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::wire::Document;
use super::{PlanError, parallel, recognise};
use crate::value::json_error;

pub const LARGEST_PLAN: u64 = 2048 * crate::os::files::MIB;

/// Each failure may have cost a pass over the rest of the input, so their number is bounded.
const MOST_FAILURES: usize = 8;

const PLAN_KEYS: [&str; 7] = [
    "format_version\"",
    "planned_values\"",
    "resource_changes\"",
    "root_module\"",
    "after_unknown\"",
    "\"actions\":",
    "\"errored\":",
];

/// How the old `setup-terraform` wrapper starts the lines in which it repeats the plan that it has just printed.
const REPEATS: [&str; 3] = ["::debug::stdout:", "##[debug]stdout:", "::set-output name=stdout::"];

/// Every plan in `text`, in order. Never empty: a text without a plan yields the error that says what it is.
pub fn read_documents<'a, E: Deserialize<'a> + Send>(text: &'a str) -> Vec<Result<Document<'a, E>, PlanError>> {
    let mut scan = Scan { text, rest: text, found: Vec::new(), failures: 0, passed_over: None };
    while scan.failures < MOST_FAILURES && scan.skip_blanks() {
        scan.step();
    }
    if scan.found.is_empty() {
        return vec![Err(scan.passed_over.unwrap_or_else(|| name_text(text)))];
    }
    scan.found
}

struct Scan<'a, E> {
    text: &'a str,
    rest: &'a str,
    found: Vec<Result<Document<'a, E>, PlanError>>,
    failures: usize,
    /// JSON that counts as logging beside a plan, but explains the input when there is none.
    passed_over: Option<PlanError>,
}

impl<'a, E: Deserialize<'a> + Send> Scan<'a, E> {
    fn skip_blanks(&mut self) -> bool {
        self.rest = self.rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
        !self.rest.is_empty()
    }

    fn step(&mut self) {
        if opens_object(self.rest) {
            return self.read_object();
        }
        if self.rest.strip_prefix('[').is_some_and(|inside| opens_object(inside.trim_start())) {
            return self.fail(PlanError::Array, "");
        }
        if self.rest.starts_with("::") || self.rest.starts_with("##[") {
            let (command, next) = self.rest.split_once(['\n', '\r']).unwrap_or((self.rest, ""));
            let is_repeat = !self.found.is_empty() && REPEATS.iter().any(|start| command.starts_with(start));
            if is_repeat || !has_plan_key(command) {
                self.rest = next;
                return;
            }
        }
        let mut stops = memchr::memchr2_iter(b'\n', b'{', self.rest.as_bytes());
        let end = stops.find(|&at| self.rest[at..].starts_with('\n') || opens_plan(&self.rest[at..]));
        let (logged, next) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if is_fragment(logged, next.starts_with('{')) {
            return self.fail(PlanError::Fragment { line: self.line() }, next_document(self.rest));
        }
        self.rest = next;
    }

    fn read_object(&mut self) {
        // Only for the first plan: each attempt searches the rest of the text.
        let quick = (self.found.is_empty() && self.passed_over.is_none()).then(|| parallel::parse(self.rest)).flatten();
        let ordinary = || {
            let mut documents = Deserializer::from_str(self.rest).into_iter::<Document<'a, E>>();
            Some(documents.next()?.map(|document| (document, documents.byte_offset())))
        };
        match quick.map(Ok).or_else(ordinary) {
            Some(Ok((document, length))) => {
                let (json, after) = self.rest.split_at(length);
                match recognise::check_is_plan(&document, json) {
                    Err(error @ (PlanError::OtherJson | PlanError::EventStream)) => self.pass_over(error),
                    checked => self.found.push(checked.map(|()| Document { json, ..document })),
                }
                self.rest = after;
            }
            Some(Err(error)) => self.explain_failure(&error),
            None => self.rest = "",
        }
    }

    fn explain_failure(&mut self, error: &serde_json::Error) {
        let mut values = Deserializer::from_str(self.rest).into_iter::<IgnoredAny>();
        if !matches!(values.next(), Some(Ok(_))) {
            let cut_at_line_end = error.column() == 0 || error.line() == 2 && error.column() == 1;
            let error = match error.is_eof() || cut_at_line_end {
                true => PlanError::Truncated { line: self.line() },
                false => PlanError::Damaged(json_error(error)),
            };
            return self.fail(error, next_document(self.rest));
        }
        let (json, after) = self.rest.split_at(values.byte_offset());
        if !has_plan_key(json) {
            self.pass_over(PlanError::OtherJson);
            self.rest = after;
        } else if error.to_string().starts_with("recursion limit") {
            self.fail(PlanError::PastLimit("modules are nested deeper than the limit of 40 levels".into()), after);
        } else {
            self.fail(PlanError::Damaged(json_error(error)), after);
        }
    }

    fn pass_over(&mut self, error: PlanError) {
        self.passed_over.get_or_insert(error);
    }

    fn fail(&mut self, error: PlanError, resume_at: &'a str) {
        // Plan text shows JSON attributes, which are no cut-off plan.
        let is_text = self.found.is_empty() && is_plan_text(&self.text[..self.position()]);
        if !is_text || has_plan_key(&self.rest[..self.rest.len() - resume_at.len()]) {
            self.found.push(Err(error));
        }
        self.failures += 1;
        if self.failures == MOST_FAILURES && !resume_at.is_empty() {
            self.found.push(Err(if is_text { PlanError::PlanText } else { PlanError::Fragment { line: self.line() } }));
        }
        self.rest = resume_at;
    }

    fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn line(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..self.position()]).count() + 1
    }
}

fn has_plan_key(text: &str) -> bool {
    PLAN_KEYS.iter().any(|key| text.contains(key)) || recognise::mentions_changes(text)
}

/// How often the keys that only a plan has stand in these bytes.
pub fn count_plan_keys(bytes: &[u8]) -> usize {
    PLAN_KEYS.iter().map(|key| memchr::memmem::find_iter(bytes, key).count()).sum()
}

fn opens_object(text: &str) -> bool {
    text.strip_prefix('{')
        .map(str::trim_start)
        .is_some_and(|inside| inside.is_empty() || inside.starts_with(['"', '}']))
}

fn opens_plan(text: &str) -> bool {
    let first_key = text.strip_prefix('{').unwrap_or_default().trim_start();
    ["\"format_version\"", "\"applyable\"", "\"configuration\""].iter().any(|key| first_key.starts_with(key))
}

/// Where the next plan may start after a broken one: at a line that opens one.
fn next_document(text: &str) -> &str {
    let start = text.match_indices("\n{").map(|(at, _)| at + 1).find(|&at| opens_plan(&text[at..]));
    start.map_or("", |at| &text[at..])
}

/// Whether text outside any document is a piece of JSON rather than a log line.
fn is_fragment(text: &str, before_plan: bool) -> bool {
    let text = text.trim();
    let unbalanced = |open, close| text.matches(open).count() != text.matches(close).count();
    let has_member = text.contains("\":");
    has_plan_key(text)
        || has_member && (before_plan || text.starts_with('"') || unbalanced('{', '}'))
        || text.ends_with('{') && text.len() == 1
        || !text.is_empty() && text.chars().all(|c| matches!(c, '}' | ']' | ',' | ' '))
}

/// Whether this is what `plan` prints for people.
pub fn is_plan_text(text: &str) -> bool {
    let marks = ["will perform the following", "Refreshing state...", " to add, ", "No changes.", "execution plan"];
    marks.iter().any(|mark| text.contains(mark))
}

fn name_text(text: &str) -> PlanError {
    if text.trim().is_empty() {
        PlanError::Empty
    } else if is_plan_text(text) {
        PlanError::PlanText
    } else {
        PlanError::OtherText
    }
}
