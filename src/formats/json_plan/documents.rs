//! Finds the plans in a text: one, several in a row, or wrapped in a CI job's log lines.
//!
//! Whatever is left over must look like a log line. Anything that looks like part of a plan is an error, since the
//! missing part may be the one that deletes the database.

use super::json_error::{Fault, JsonError};
use super::long_parts::{self, Share};
use super::parser::Parser;
use super::recognise::{next_plan_line, opens_plan};
use super::window::Window;
use super::wire::Document;
use super::{PlanError, recognise};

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

/// A plan, and the shares into which its entries went.
type ReadDocument<'a, S> = Result<(Document<'a>, Vec<S>), PlanError>;

/// Every plan in a text, in order. Never empty: a text without a plan yields the error that says what it is.
pub fn read_documents<'a, S: Share<'a>>(window: Window<'a, '_>) -> Vec<ReadDocument<'a, S>> {
    let mut scan = Scan { window, found: Vec::new(), failures: 0, passed_over: None };
    while scan.failures < MOST_FAILURES && scan.start_section() {
        scan.read_section();
    }
    if scan.found.is_empty() {
        let (text, _) = scan.window.at_hand();
        return vec![Err(scan.passed_over.unwrap_or_else(|| name_text(text)))];
    }
    scan.found
}

struct Scan<'a, 's, S> {
    window: Window<'a, 's>,
    found: Vec<ReadDocument<'a, S>>,
    failures: usize,
    /// JSON that counts as logging beside a plan, but explains the input when there is none.
    passed_over: Option<PlanError>,
}

impl<'a, S: Share<'a>> Scan<'a, '_, S> {
    /// Says whether any text is left.
    fn start_section(&mut self) -> bool {
        let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}');
        self.skip_to(|rest| rest.find(|c| !is_blank(c)));
        // Until there is a plan, the text so far may be needed to say what it is instead.
        self.window.start_section(self.found.is_empty());
        !self.window.rest().is_empty()
    }

    fn read_section(&mut self) {
        let rest = self.window.rest();
        if opens_object(rest) {
            self.read_object();
        } else if rest.strip_prefix('[').is_some_and(|inside| opens_object(inside.trim_start())) {
            self.skip_to(|_| None);
            self.fail(PlanError::Array);
        } else if !self.skip_workflow_command() {
            self.read_log_line();
        }
    }

    /// Says whether there was one that holds no plan of its own.
    fn skip_workflow_command(&mut self) -> bool {
        if !["::", "##["].iter().any(|start| self.window.rest().starts_with(start)) {
            return false;
        }
        self.skip_to(|rest| memchr::memchr2(b'\n', b'\r', rest.as_bytes()));
        let command = self.window.section();
        let is_repeat = !self.found.is_empty() && REPEATS.iter().any(|start| command.starts_with(start));
        let is_harmless = is_repeat || !has_plan_key(command);
        if !is_harmless {
            self.window.rewind();
        }
        is_harmless
    }

    fn read_log_line(&mut self) {
        self.skip_to(end_of_log_line);
        let is_before_plan = self.window.rest().starts_with('{');
        if is_fragment(self.window.section(), is_before_plan) {
            self.skip_broken_plan();
            self.fail(PlanError::Fragment { line: self.window.section_line() });
        }
    }

    fn read_object(&mut self) {
        let mut parser = Parser::new(&mut self.window);
        match long_parts::read(&mut parser) {
            Ok((mut document, shares)) => match recognise::check_is_plan(&document, self.window.section()) {
                Ok(()) => {
                    document.json = self.window.borrowed_section();
                    self.found.push(Ok((document, shares)));
                }
                Err(error @ (PlanError::OtherJson | PlanError::EventStream)) => self.pass_over(error),
                Err(error) => self.found.push(Err(error)),
            },
            Err(error) if parser.skip_rest().is_ok() => self.explain_misshapen(&error),
            Err(error) => self.explain_malformed(&error),
        }
    }

    /// For an object that is valid JSON.
    fn explain_misshapen(&mut self, error: &JsonError) {
        if !has_plan_key(self.window.section()) {
            self.pass_over(PlanError::OtherJson);
        } else if error.fault() == Fault::TooDeep {
            self.fail(PlanError::PastLimit("modules are nested deeper than the limit of 40 levels".into()));
        } else {
            self.fail(PlanError::Damaged(error.to_string()));
        }
    }

    fn explain_malformed(&mut self, error: &JsonError) {
        self.skip_broken_plan();
        self.fail(match error.fault() {
            Fault::CutOff => PlanError::Truncated { line: self.window.section_line() },
            _ => PlanError::Damaged(error.to_string()),
        });
    }

    /// Ends the section where the next plan may start.
    fn skip_broken_plan(&mut self) {
        self.window.rewind();
        self.skip_to(next_plan_line);
    }

    /// Moves on to the position that `find` gives in the rest of the text, or else to its end.
    fn skip_to(&mut self, find: impl Fn(&str) -> Option<usize>) {
        let length = self.window.search(find);
        self.window.cursor += length;
    }

    fn pass_over(&mut self, error: PlanError) {
        self.passed_over.get_or_insert(error);
    }

    /// Records what is wrong with the section that has just ended.
    fn fail(&mut self, error: PlanError) {
        // Plan text shows JSON attributes, which are no cut-off plan.
        let is_text = self.found.is_empty() && is_plan_text(self.window.before_section());
        if !is_text || has_plan_key(self.window.section()) {
            self.found.push(Err(error));
        }
        self.failures += 1;
        if self.failures == MOST_FAILURES && self.window.has_more() {
            let line = self.window.section_line();
            self.found.push(Err(if is_text { PlanError::PlanText } else { PlanError::Fragment { line } }));
        }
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

/// A plan may follow a log's prefix on the same line.
fn end_of_log_line(text: &str) -> Option<usize> {
    let mut stops = memchr::memchr2_iter(b'\n', b'{', text.as_bytes());
    stops.find(|&at| text[at..].starts_with('\n') || opens_plan(&text[at..]))
}

/// Whether text outside any document is a piece of JSON rather than a log line.
fn is_fragment(text: &str, before_plan: bool) -> bool {
    let text = text.trim();
    let unbalanced = |open, close| text.matches(open).count() != text.matches(close).count();
    let has_member = text.contains("\":");
    let is_member = || has_member && (before_plan || text.starts_with('"') || unbalanced('{', '}'));
    let only_closes = || !text.is_empty() && text.chars().all(|c| matches!(c, '}' | ']' | ',' | ' '));
    has_plan_key(text) || is_member() || text == "{" || only_closes()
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

#[cfg(test)]
mod tests {
    use super::super::{EntryBatch, Store};
    use super::*;

    fn pieces(mut rest: &str, length: usize) -> impl Iterator<Item = String> {
        std::iter::from_fn(move || {
            let piece;
            (piece, rest) = rest.split_at(rest.ceil_char_boundary(length));
            (!piece.is_empty()).then(|| piece.to_owned())
        })
    }

    /// The address and the new value of each entry, after its position.
    #[derive(Default)]
    struct Lines(Vec<(usize, String)>);

    impl<'a> Share<'a> for Lines {
        fn add(&mut self, batch: EntryBatch<'a>) {
            for (position, entry) in (batch.start..).zip(batch.entries) {
                self.0.push((position, format!("{} {}", entry.address, entry.change.sides().after.unwrap().get())));
            }
        }
    }

    fn in_order(shares: Vec<Lines>) -> Vec<String> {
        let mut lines: Vec<_> = shares.into_iter().flat_map(|share| share.0).collect();
        lines.sort();
        lines.into_iter().map(|(_, line)| line).collect()
    }

    fn read(window: Window<'_, '_>) -> Vec<Result<Vec<String>, PlanError>> {
        read_documents(window).into_iter().map(|read| read.map(|(_, shares)| in_order(shares))).collect()
    }

    /// Also checks that a stream gives the same, however it is cut into pieces.
    fn read_both_ways(text: &str) -> Vec<Result<Vec<String>, PlanError>> {
        let whole = read(Window::of_text(text));
        for length in [1, 37, 50_000] {
            let mut store = Store::default();
            assert!(read(Window::of_stream(&mut pieces(text, length), &mut store)) == whole, "{length}");
        }
        whole
    }

    const OBJECT: &str = r#"{"text": "é \" \u00e9", "list": [1.5e3, true, null]}"#;
    /// A plan with this many entries is long enough for its start to be let go.
    const MANY: usize = 2000;

    fn plan(entries: usize) -> String {
        let change = format!(r#"{{"actions": ["no-op"], "before": {OBJECT}, "after": {OBJECT}}}"#);
        let entry = |number| format!(r#"{{"address": "a.b[\"{number}\"]", "change": {change}}}"#);
        let entries: Vec<_> = (0..entries).map(entry).collect();
        format!(
            "{{\"format_version\": \"1.2\", \"resource_changes\": [\n{}\n], \"errored\": false}}",
            entries.join(",\n")
        )
    }

    #[test]
    fn plans_among_log_lines_are_read_from_a_stream() {
        let long = plan(MANY).replace('\n', "");
        let text = format!("log\n{{\"level\": 1}}\n12:00 {long}\n::debug::stdout: {long}\n{}done", plan(40));
        let plans: Vec<_> = read_both_ways(&text).into_iter().map(Result::unwrap).collect();
        assert_eq!(plans.iter().map(Vec::len).collect::<Vec<_>>(), [MANY, 40]);
        assert_eq!(plans[0][1999], format!("a.b[\"1999\"] {OBJECT}"));
    }

    #[test]
    fn damage_is_located_after_the_start_has_been_let_go() {
        let damaged = |why: &str| Err(PlanError::Damaged(why.to_owned()));
        let long = plan(MANY);
        for (broken, expected) in [
            (long.replace("false}", "0}"), damaged("a value of the wrong kind at line 2002 column 15")),
            (long.replace("\n], ", "\n] "), damaged("expected `,` or `}` at line 2002 column 3")),
            (
                long.replace("errored", "format_version"),
                damaged("duplicate field `format_version` at line 2002 column 20"),
            ),
            (long.replace("ored\": false}", ""), Err(PlanError::Truncated { line: 3 })),
        ] {
            let plans = read_both_ways(&format!("log\nlog\n{broken}\n{}", plan(1)));
            assert_eq!(plans.len(), 2);
            assert_eq!(plans[0], expected);
            assert!(plans[1].is_ok());
        }
    }

    #[test]
    fn a_plan_that_follows_a_cut_is_read_though_it_fits_in_as_a_value() {
        let long = plan(MANY);
        let plans = read_both_ways(&format!("{}\n{long}", long.replace("errored\": false}", "other\":")));
        assert_eq!(plans[0], Err(PlanError::Truncated { line: 1 }));
        assert_eq!(plans[1].as_ref().map(Vec::len), Ok(MANY));
    }

    #[test]
    fn a_plan_nested_late_in_a_long_document_is_not_passed_over() {
        let text = format!(r#"{}{{"padding": "{}", "plan": {}}}"#, plan(1), "x".repeat(600_000), plan(MANY));
        assert_eq!(read_both_ways(&text)[1], Err(PlanError::Nested));
    }
}
