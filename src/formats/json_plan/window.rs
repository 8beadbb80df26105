//! The part of a text that is in memory: all of a string, or as little of a stream as its reader needs.
//!
//! The text is read in sections, each a JSON document or a log line. A section stays in memory to its end, since
//! telling what is wrong with it takes a second look. The exception is a long document that has a plan's keys: its
//! opening stands in for it. Positions count from the start of the whole text.

use std::borrow::Cow;
use std::ops::Range;

use super::recognise::{mentions_changes, next_plan_line};
use super::store::{Interner, Store};

/// A shorter section is always held whole.
const LONG_SECTION: usize = 256 << 10;
/// How far the text at hand reaches past whatever is looked at, unless it ends first.
const LOOKAHEAD: usize = 4096;
/// How much stays in memory before what is needed, so that the start of its line can be seen.
const LOOKBEHIND: usize = 256;

/// A text that arrives in pieces.
pub type Pieces<'s> = &'s mut dyn Iterator<Item = String>;

/// A line and a column, both counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
}

/// A position, and the line that it is in.
#[derive(Clone, Copy, Default)]
struct Position {
    offset: usize,
    lines_before: usize,
    line_start: usize,
}

impl Position {
    fn after(self, text: &[u8]) -> Self {
        let last_newline = memchr::memrchr(b'\n', text);
        let newlines = last_newline.map_or(0, |last| memchr::memchr_iter(b'\n', &text[..=last]).count());
        Self {
            offset: self.offset + text.len(),
            lines_before: self.lines_before + newlines,
            line_start: last_newline.map_or(self.line_start, |newline| self.offset + newline + 1),
        }
    }
}

/// What is kept of a section whose text is being let go.
struct Opening {
    text: String,
    start: Position,
}

pub struct Window<'a, 's> {
    text: Cow<'a, str>,
    /// Where `text` starts.
    start: Position,
    /// How far the text has been read.
    pub cursor: usize,
    stream: Option<Pieces<'s>>,
    interner: Option<Interner<'a>>,
    section_start: usize,
    /// Whether what came before the section is held too.
    holds_earlier: bool,
    opening: Option<Opening>,
    /// The length at which the section is next searched for a plan's keys.
    next_search: usize,
}

impl<'a, 's> Window<'a, 's> {
    /// What is read will borrow from `text`.
    pub fn of_text(text: &'a str) -> Self {
        Self {
            text: Cow::Borrowed(text),
            start: Position::default(),
            cursor: 0,
            stream: None,
            interner: None,
            section_start: 0,
            holds_earlier: true,
            opening: None,
            next_search: LONG_SECTION,
        }
    }

    /// What is read will borrow from `store`.
    pub fn of_stream(stream: Pieces<'s>, store: &'a mut Store) -> Self {
        let text = Cow::Owned(String::new());
        Self { text, stream: Some(stream), interner: Some(Interner::new(store)), ..Self::of_text("") }
    }

    /// The text at hand, and the position of its start.
    pub fn at_hand(&self) -> (&str, usize) {
        (&self.text, self.start.offset)
    }

    pub fn slice(&self, range: Range<usize>) -> &str {
        &self.text[self.within(range)]
    }

    /// The text at hand from the cursor on.
    pub fn rest(&self) -> &str {
        self.slice(self.cursor..self.end())
    }

    /// A part of the text at hand, for as long as the plan lives.
    pub fn keep(&mut self, range: Range<usize>) -> &'a str {
        let range = self.within(range);
        match (&self.text, &mut self.interner) {
            (Cow::Borrowed(text), _) => &text[range],
            (Cow::Owned(text), Some(interner)) => interner.keep(&text[range]),
            (Cow::Owned(_), None) => "",
        }
    }

    /// Reads on until `find` gives a position in the rest of the text. Without one, it gives the length of the rest.
    pub fn search(&mut self, find: impl Fn(&str) -> Option<usize>) -> usize {
        loop {
            let found = find(self.rest()).unwrap_or(self.rest().len());
            if found + LOOKAHEAD <= self.rest().len() || !self.read_more(self.cursor) {
                return found;
            }
        }
    }

    /// Whether any text follows the cursor.
    pub fn has_more(&mut self) -> bool {
        !self.rest().is_empty() || self.read_more(self.cursor)
    }

    /// Starts a section at the cursor.
    pub fn start_section(&mut self, holds_earlier: bool) {
        self.section_start = self.cursor;
        self.holds_earlier = holds_earlier;
        self.opening = None;
        self.next_search = LONG_SECTION;
    }

    /// The section up to the cursor, or the opening that stands in for it.
    pub fn section(&self) -> &str {
        match &self.opening {
            Some(opening) => &opening.text,
            None => self.slice(self.section_start..self.cursor),
        }
    }

    /// The section up to the cursor, unless it comes from a stream.
    pub fn borrowed_section(&self) -> Option<&'a str> {
        if let Cow::Borrowed(text) = self.text { text.get(self.section_start..self.cursor) } else { None }
    }

    /// As much as is held of the text before the section.
    pub fn before_section(&self) -> &str {
        self.slice(self.start.offset..self.earliest_of_section())
    }

    /// Moves the cursor back to as much of the section as is at hand.
    pub fn rewind(&mut self) {
        self.cursor = self.earliest_of_section();
    }

    /// The line in which the section starts.
    pub fn section_line(&self) -> usize {
        let start = self.opening.as_ref().map_or_else(|| self.position_of(self.section_start), |opening| opening.start);
        start.lines_before + 1
    }

    /// Where a position is, counting from the start of the section.
    pub fn locate(&self, offset: usize) -> LineColumn {
        let (section, found) = match &self.opening {
            Some(opening) => (opening.start, self.position_of(offset)),
            None => {
                let section = Position { offset: self.section_start, ..Position::default() };
                (section, section.after(&self.text.as_bytes()[self.within(self.section_start..offset)]))
            }
        };
        let line_start = found.line_start.max(section.offset);
        LineColumn { line: found.lines_before - section.lines_before + 1, column: offset - line_start + 1 }
    }

    /// Reads more of a JSON document, of which the parser needs nothing before `needed`. Says whether there was more.
    pub fn read_more_json(&mut self, needed: usize) -> bool {
        if self.stream.is_some() && self.opening.is_none() && self.end() - self.section_start >= self.next_search {
            let text = self.slice(self.section_start..self.end());
            let opening = || Opening { text: text.to_owned(), start: self.position_of(self.section_start) };
            self.opening = mentions_changes(text).then(opening);
            self.next_search = self.next_search.saturating_mul(2);
        }
        self.read_more(needed)
    }

    /// At least doubles the text after the cursor, so that reading that again and again takes linear time.
    fn read_more(&mut self, needed: usize) -> bool {
        if self.stream.is_none() {
            return false;
        }
        match self.opening {
            Some(_) => self.let_go(self.inner_plan(needed).unwrap_or(needed)),
            None if self.holds_earlier => {}
            None => self.let_go(self.section_start),
        }
        let length = self.text.len();
        let wanted = length + self.rest().len();
        while self.text.len() <= wanted {
            let Some(piece) = self.stream.as_mut().and_then(Iterator::next) else {
                self.stream = None;
                break;
            };
            self.text.to_mut().push_str(&piece);
        }
        self.text.len() > length
    }

    /// Where a line of the section opens a plan. If the section turns out to be cut off, reading goes on from there.
    fn inner_plan(&self, before: usize) -> Option<usize> {
        let start = self.earliest_of_section();
        next_plan_line(self.slice(start..before)).map(|length| start + length)
    }

    fn let_go(&mut self, needed: usize) {
        let length = self.text.floor_char_boundary((needed - self.start.offset).saturating_sub(LOOKBEHIND));
        self.start = self.position_of(self.start.offset + length);
        self.text.to_mut().drain(..length);
    }

    fn position_of(&self, offset: usize) -> Position {
        self.start.after(&self.text.as_bytes()[..offset - self.start.offset])
    }

    fn earliest_of_section(&self) -> usize {
        self.section_start.max(self.start.offset)
    }

    fn end(&self) -> usize {
        self.start.offset + self.text.len()
    }

    fn within(&self, range: Range<usize>) -> Range<usize> {
        range.start - self.start.offset..range.end - self.start.offset
    }
}
