//! Replaces parts of a module's text, from the inside out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use regorus::unstable::{Span, Token, TokenKind};

use super::syntax::Parsed;

pub struct Edits<'t> {
    text: &'t str,
    /// By where each starts. None overlap.
    replacements: BTreeMap<usize, Replacement>,
    /// The span of a string leaves its quotes out, and so does that of a term which starts or ends with one.
    string_starts: HashSet<u32>,
    string_ends: HashSet<u32>,
    /// The span of `set()` takes in the next token too. This has the right end for each such span.
    empty_sets: HashMap<Range<u32>, u32>,
}

struct Replacement {
    end: usize,
    text: String,
}

impl<'t> Edits<'t> {
    pub fn new(module: &'t Parsed<'t>) -> Self {
        let is_string = |token: &&Token| matches!(token.0, TokenKind::String | TokenKind::RawString);
        let strings = || module.tokens.iter().filter(is_string).map(|token| &token.1);
        let empty_sets =
            module.tokens.windows(3).filter(|tokens| tokens[0].1.text() == "set(" && !is_string(&&tokens[0]));
        Self {
            empty_sets: empty_sets.map(|tokens| (tokens[0].1.start..tokens[2].1.end, tokens[1].1.end)).collect(),
            text: &module.text,
            replacements: BTreeMap::new(),
            string_starts: strings().map(|span| span.start).collect(),
            string_ends: strings().map(|span| span.end).collect(),
        }
    }

    /// What stands there now.
    pub fn text_of(&self, span: &Span) -> String {
        self.text_in(self.range(span))
    }

    /// `edit` is given what stands there now. Returns that too.
    pub fn replace(&mut self, span: &Span, edit: impl FnOnce(&str) -> String) -> String {
        let range = self.range(span);
        let old = self.text_in(range.clone());
        self.replacements.extract_if(range.clone(), |_, _| true).for_each(drop);
        self.replacements.insert(range.start, Replacement { end: range.end, text: edit(&old) });
        old
    }

    /// Replaces a term, and keeps what follows it on its line.
    pub fn substitute(&mut self, span: &Span, new: &str) {
        self.replace(span, |old| {
            "\n".repeat(old.matches('\n').count().saturating_sub(new.matches('\n').count())) + new
        });
    }

    pub fn finish(self) -> String {
        self.text_in(0..self.text.len())
    }

    fn range(&self, span: &Span) -> Range<usize> {
        if let Some(&end) = self.empty_sets.get(&(span.start..span.end)) {
            return span.start as usize..end as usize;
        }
        let start = span.start - u32::from(self.string_starts.contains(&span.start));
        let end = span.end + u32::from(self.string_ends.contains(&span.end));
        start as usize..end.max(start) as usize
    }

    fn text_in(&self, range: Range<usize>) -> String {
        let (mut text, mut done) = (String::new(), range.start);
        for (&start, replacement) in self.replacements.range(range.clone()) {
            text.extend([self.text.get(done..start).unwrap_or_default(), &replacement.text]);
            done = replacement.end;
        }
        text + self.text.get(done..range.end).unwrap_or_default()
    }
}
