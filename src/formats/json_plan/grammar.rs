//! JSON's grammar, one step at a time, over a text that may end anywhere.
//!
//! A step that fails changes nothing, so it can be taken again once more text has been read.

use crate::value::plain_string_end;

/// Why a step could not be taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    TextEnds,
    Invalid { at: usize, why: &'static str },
}

/// A scalar, or the bracket that opens a collection.
#[derive(Clone, Copy)]
pub enum Token {
    Null,
    Bool(bool),
    Number,
    String(Quoted),
    Array,
    Object,
}

/// Where a string stands, with its quotes.
#[derive(Clone, Copy)]
pub struct Quoted {
    pub start: usize,
    pub end: usize,
    pub has_escapes: bool,
}

/// What comes next in the innermost collection.
#[derive(Clone, Copy)]
pub enum Member {
    Item,
    Entry { key: Quoted },
    End,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Value,
    FirstMember,
    LaterMember,
}

/// How far one JSON value has been read.
#[derive(Default)]
pub struct Grammar {
    /// The bracket that will close each open collection.
    closers: Vec<u8>,
    next: Next,
}

impl Grammar {
    pub fn depth(&self) -> usize {
        self.closers.len()
    }

    /// Whether the value that began at this depth has ended.
    pub fn has_finished(&self, depth: usize) -> bool {
        self.depth() <= depth && self.next == Next::LaterMember
    }

    /// Counts a value that is known to be valid as read.
    pub fn pass_value(&mut self) {
        self.next = Next::LaterMember;
    }

    /// Reads on to the end of the value that began at `depth`. On failure, `at` is after the last whole step.
    pub fn skip(&mut self, text: &[u8], at: &mut usize, depth: usize) -> Result<(), Stop> {
        loop {
            if self.next == Next::Value {
                self.token(text, at)?;
            }
            if self.depth() <= depth {
                return Ok(());
            }
            self.member(text, at)?;
        }
    }

    /// Reads the start of a value.
    #[inline(always)]
    pub fn token(&mut self, text: &[u8], at: &mut usize) -> Result<Token, Stop> {
        let (start, first) = next_byte(text, *at)?;
        let (token, end) = match first {
            b'"' => string(text, start).map(|quoted| (Token::String(quoted), quoted.end))?,
            b'n' => (Token::Null, keyword_end(text, start, b"null")?),
            b't' => (Token::Bool(true), keyword_end(text, start, b"true")?),
            b'f' => (Token::Bool(false), keyword_end(text, start, b"false")?),
            b'-' | b'0'..=b'9' => (Token::Number, number_end(text, start)?),
            b'[' | b'{' => {
                let (token, closer) = if first == b'[' { (Token::Array, b']') } else { (Token::Object, b'}') };
                self.closers.push(closer);
                self.next = Next::FirstMember;
                *at = start + 1;
                return Ok(token);
            }
            _ => return Err(Stop::Invalid { at: start, why: "expected value" }),
        };
        self.next = Next::LaterMember;
        *at = end;
        Ok(token)
    }

    /// Reads up to the next value in the innermost collection, or closes it.
    #[inline(always)]
    pub fn member(&mut self, text: &[u8], at: &mut usize) -> Result<Member, Stop> {
        let Some(&closer) = self.closers.last() else { return Ok(Member::End) };
        let (mut start, first) = next_byte(text, *at)?;
        if first == closer {
            self.closers.pop();
            self.next = Next::LaterMember;
            *at = start + 1;
            return Ok(Member::End);
        }
        let is_array = closer == b']';
        if self.next == Next::LaterMember {
            if first != b',' {
                let why = if is_array { "expected `,` or `]`" } else { "expected `,` or `}`" };
                return Err(Stop::Invalid { at: start, why });
            }
            start += 1;
        }
        let (member, end) = if is_array { (Member::Item, start) } else { entry(text, start)? };
        self.next = Next::Value;
        *at = end;
        Ok(member)
    }
}

/// The next byte that is no white space, after its position.
#[inline(always)]
pub fn next_byte(text: &[u8], mut at: usize) -> Result<(usize, u8), Stop> {
    loop {
        let byte = *text.get(at).ok_or(Stop::TextEnds)?;
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
            return Ok((at, byte));
        }
        at += 1;
    }
}

/// A key, and the position after its colon.
#[inline(always)]
fn entry(text: &[u8], at: usize) -> Result<(Member, usize), Stop> {
    let key = match next_byte(text, at)? {
        (start, b'"') => string(text, start)?,
        (at, _) => return Err(Stop::Invalid { at, why: "key must be a string" }),
    };
    match next_byte(text, key.end)? {
        (colon, b':') => Ok((Member::Entry { key }, colon + 1)),
        (at, _) => Err(Stop::Invalid { at, why: "expected `:`" }),
    }
}

#[inline(always)]
fn string(text: &[u8], start: usize) -> Result<Quoted, Stop> {
    let mut at = start + 1;
    let mut has_escapes = false;
    loop {
        at = plain_string_end(text, at);
        match text.get(at).ok_or(Stop::TextEnds)? {
            b'"' => return Ok(Quoted { start, end: at + 1, has_escapes }),
            b'\\' => at = escape_end(text, at)?,
            _ => return Err(Stop::Invalid { at, why: "control character in a string" }),
        }
        has_escapes = true;
    }
}

#[inline(always)]
fn escape_end(text: &[u8], backslash: usize) -> Result<usize, Stop> {
    let invalid = Stop::Invalid { at: backslash + 1, why: "invalid escape" };
    match text.get(backslash + 1).ok_or(Stop::TextEnds)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Ok(backslash + 2),
        b'u' => {
            let digits = text.get(backslash + 2..backslash + 6).ok_or(Stop::TextEnds)?;
            if digits.iter().all(u8::is_ascii_hexdigit) { Ok(backslash + 6) } else { Err(invalid) }
        }
        _ => Err(invalid),
    }
}

#[inline(always)]
fn keyword_end<const N: usize>(text: &[u8], start: usize, keyword: &[u8; N]) -> Result<usize, Stop> {
    if text[start..].first_chunk() == Some(keyword) {
        return Ok(start + N);
    }
    let matching = text[start..].iter().zip(keyword).take_while(|(found, wanted)| found == wanted).count();
    Err(stop_at(text, start + matching, "expected `true`, `false` or `null`"))
}

fn number_end(text: &[u8], start: usize) -> Result<usize, Stop> {
    let is_one_of = |at: usize, bytes: &[u8]| text.get(at).is_some_and(|byte| bytes.contains(byte));
    let integer = start + usize::from(is_one_of(start, b"-"));
    let mut at = digits_end(text, integer)?;
    if text[integer] == b'0' && at > integer + 1 {
        return Err(Stop::Invalid { at: integer + 1, why: "invalid number" });
    }
    if is_one_of(at, b".") {
        at = digits_end(text, at + 1)?;
    }
    if is_one_of(at, b"eE") {
        let exponent = at + 1 + usize::from(is_one_of(at + 1, b"+-"));
        at = digits_end(text, exponent)?;
    }
    Ok(at)
}

/// There must be a digit, and something after the last one to show that it is the last.
fn digits_end(text: &[u8], start: usize) -> Result<usize, Stop> {
    let end = start + text.iter().skip(start).take_while(|byte| byte.is_ascii_digit()).count();
    if end == start || end == text.len() { Err(stop_at(text, end, "invalid number")) } else { Ok(end) }
}

fn stop_at(text: &[u8], at: usize, why: &'static str) -> Stop {
    if at < text.len() { Stop::Invalid { at, why } } else { Stop::TextEnds }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde::de::IgnoredAny;

    use super::*;

    const SAMPLE: &str =
        r#"{"a": [1, -0.5e+3, 10E2, true, false, null, {}, []], "b\n": {"c": "é \u00e9 \" and so on"}}"#;

    fn length_of_value(text: &[u8]) -> Result<usize, Stop> {
        let mut at = 0;
        Grammar::default().skip(text, &mut at, 0).map(|()| at)
    }

    #[test]
    fn a_value_is_read_on_from_wherever_the_text_ended() {
        let (mut grammar, mut at) = (Grammar::default(), 0);
        for end in 0..SAMPLE.len() {
            assert_eq!(grammar.skip(&SAMPLE.as_bytes()[..end], &mut at, 0), Err(Stop::TextEnds), "{end}");
        }
        assert_eq!(grammar.skip(SAMPLE.as_bytes(), &mut at, 0), Ok(()));
        assert_eq!(at, SAMPLE.len());
    }

    proptest! {
        #![proptest_config(Config {
            cases: 20_000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn it_accepts_what_serde_json_accepts(
            start in 1..SAMPLE.len(),
            length in 0..4usize,
            junk in prop::collection::vec(prop::sample::select(&b"{}[],:\"\\ \n\x0c\0-+.01eun"[..]), 0..3),
        ) {
            let mut text = SAMPLE.as_bytes().to_vec();
            text.splice(start..text.len().min(start + length), junk);
            let mut values = serde_json::Deserializer::from_slice(&text).into_iter::<IgnoredAny>();
            let expected = values.next().unwrap().ok().map(|_| values.byte_offset());
            prop_assert_eq!(length_of_value(&text).ok(), expected);
        }
    }
}
