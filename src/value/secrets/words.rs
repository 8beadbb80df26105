//! Searches a short text, such as a name, for any of a few fixed words.
//!
//! An Aho-Corasick automaton takes longer to build than a small plan takes to search. This needs only a table of the
//! words' first letters, which rules out nearly every position in a text.

use std::ops::Range;

/// How many letters of each word are in the table. No word may be shorter.
const FIRST_LETTERS: usize = 3;
/// Each word has one bit, which it shares with others if there are more words than bits.
const BITS: usize = u64::BITS as usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Matters,
    Ignored,
}

pub struct Words {
    words: Vec<String>,
    case: Case,
    /// For each of the first positions in a word, and each byte, the bits of the words that have that byte there.
    first_letters: [[u64; 256]; FIRST_LETTERS],
}

pub struct Match {
    /// The word's position in the list.
    pub word: usize,
    pub range: Range<usize>,
}

impl Words {
    pub fn new(words: impl IntoIterator<Item = impl Into<String>>, case: Case) -> Self {
        let words: Vec<String> = words.into_iter().map(Into::into).collect();
        let mut first_letters = [[0; 256]; FIRST_LETTERS];
        for (position, word) in words.iter().enumerate() {
            debug_assert!(word.len() >= FIRST_LETTERS);
            let bit = 1 << (position % BITS);
            for (table, letter) in first_letters.iter_mut().zip(word.bytes()) {
                table[usize::from(letter)] |= bit;
                if case == Case::Ignored {
                    table[usize::from(letter.to_ascii_lowercase())] |= bit;
                    table[usize::from(letter.to_ascii_uppercase())] |= bit;
                }
            }
        }
        Self { words, case, first_letters }
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.find_all(text).next().is_some()
    }

    /// Every match, overlapping ones included, in the order in which they start.
    pub fn find_all<'s>(&'s self, text: &'s str) -> Matches<'s> {
        Matches { words: self, text: text.as_bytes(), start: 0, next_start: 0, candidates: 0, word: usize::MAX }
    }

    /// The first position from `start` on at which a word may begin, with the bits of those that may.
    fn next_candidates(&self, text: &[u8], start: usize) -> Option<(usize, u64)> {
        let [first, second, third] = &self.first_letters;
        for (skipped, letters) in text.get(start..)?.windows(FIRST_LETTERS).enumerate() {
            let letter = |position: usize| usize::from(letters[position]);
            let candidates = first[letter(0)] & second[letter(1)] & third[letter(2)];
            if candidates != 0 {
                return Some((start + skipped, candidates));
            }
        }
        None
    }

    fn begins(&self, text: &[u8], word: &str) -> bool {
        text.get(..word.len()).is_some_and(|beginning| match self.case {
            Case::Matters => beginning == word.as_bytes(),
            Case::Ignored => beginning.eq_ignore_ascii_case(word.as_bytes()),
        })
    }
}

pub struct Matches<'s> {
    words: &'s Words,
    text: &'s [u8],
    /// The position being tried, and the first one that has not been.
    start: usize,
    next_start: usize,
    /// The bits still to try at `start`.
    candidates: u64,
    /// The next word to try of the bit in hand; past the list if there is none.
    word: usize,
}

impl Iterator for Matches<'_> {
    type Item = Match;

    fn next(&mut self) -> Option<Match> {
        loop {
            while let Some(spelling) = self.words.words.get(self.word) {
                let word = self.word;
                self.word += BITS;
                if self.words.begins(&self.text[self.start..], spelling) {
                    return Some(Match { word, range: self.start..self.start + spelling.len() });
                }
            }
            if self.candidates == 0 {
                (self.start, self.candidates) = self.words.next_candidates(self.text, self.next_start)?;
                self.next_start = self.start + 1;
            }
            self.word = self.candidates.trailing_zeros() as usize;
            self.candidates &= !(1 << self.word);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'t>(words: &Words, text: &'t str) -> Vec<&'t str> {
        words.find_all(text).map(|found| &text[found.range]).collect()
    }

    #[test]
    fn overlapping_words_are_all_found() {
        let words = ["pass", "password", "word", "key"];
        assert_eq!(found(&Words::new(words, Case::Ignored), "é PassWord ke"), ["Pass", "PassWord", "Word"]);
        assert_eq!(found(&Words::new(words, Case::Matters), "PassWord key"), ["key"]);
    }

    #[test]
    fn there_may_be_more_words_than_bits() {
        let words = Words::new((0..200).map(|number| format!("w{number:03}")), Case::Matters);
        for number in 0..200 {
            let positions: Vec<_> = words.find_all(&format!("a w{number:03}")).map(|found| found.word).collect();
            assert_eq!(positions, [number]);
        }
    }
}
