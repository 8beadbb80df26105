//! Gives serde one JSON document from a [`Window`].
//!
//! serde_json reads a stream only byte by byte, and cannot lend out what it has read from one.

use std::borrow::Cow;

use serde::de::value::CowStrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::grammar::{Grammar, Member, Quoted, Stop, Token, next_byte};
use super::json_error::{Fault, JsonError};
use super::repeats::Repeats;
use super::window::Window;
use crate::value::{DEEPEST, RawJson};

type Result<T> = std::result::Result<T, JsonError>;

pub struct Parser<'p, 'a, 's> {
    window: &'p mut Window<'a, 's>,
    grammar: Grammar,
    /// Where the raw value that is being read starts.
    raw_start: Option<usize>,
    repeats: Repeats<'a>,
    /// Whether the key that was read last is `address`.
    is_at_address: bool,
}

impl<'p, 'a, 's> Parser<'p, 'a, 's> {
    pub fn new(window: &'p mut Window<'a, 's>) -> Self {
        Self { window, grammar: Grammar::default(), raw_start: None, repeats: Repeats::default(), is_at_address: false }
    }

    /// Reads to the end of the document, from wherever an error left off.
    pub fn skip_rest(&mut self) -> Result<()> {
        self.finish_value(0)
    }

    /// Takes a step of the grammar, reading on until the text suffices. Positions in the result are within that text.
    #[inline(always)]
    fn step<T>(&mut self, take: impl Fn(&mut Grammar, &[u8], &mut usize) -> std::result::Result<T, Stop>) -> Result<T> {
        loop {
            let (text, offset) = self.window.at_hand();
            let mut at = self.window.cursor - offset;
            let taken = take(&mut self.grammar, text.as_bytes(), &mut at);
            self.window.cursor = offset + at;
            match taken {
                Ok(found) => return Ok(found),
                Err(stop) => self.get_past(stop)?,
            }
        }
    }

    #[cold]
    fn get_past(&mut self, stop: Stop) -> Result<()> {
        let Stop::Invalid { at, why } = stop else {
            let has_more = self.window.read_more_json(self.raw_start.unwrap_or(self.window.cursor));
            return if has_more { Ok(()) } else { Err(Fault::CutOff.into()) };
        };
        let (text, offset) = self.window.at_hand();
        let location = self.window.locate(offset + at);
        // The engines print a plan on one line, so what follows a cut one is a line break, or starts the next line.
        let is_at_line_end = text.as_bytes().get(at) == Some(&b'\n') || location.line == 2 && location.column == 1;
        Err(JsonError::from(if is_at_line_end { Fault::CutOff } else { Fault::Syntax(why) }).or_at(|| location))
    }

    /// Skips what is left of the value that began at `depth`.
    #[inline(always)]
    fn finish_value(&mut self, depth: usize) -> Result<()> {
        if self.grammar.has_finished(depth) { Ok(()) } else { self.skip_out_to(depth) }
    }

    #[inline(never)]
    fn skip_out_to(&mut self, depth: usize) -> Result<()> {
        self.step(|grammar, text, at| grammar.skip(text, at, depth))
    }

    /// Skips white space, and gives the byte after it.
    #[inline(always)]
    fn peek(&mut self) -> Result<u8> {
        self.step(|_, text, at| {
            let (position, byte) = next_byte(text, *at)?;
            *at = position;
            Ok(byte)
        })
    }

    fn raw(&mut self) -> Result<&'a str> {
        if self.peek()? == b'{'
            && let Some(repeated) = self.repeats.at_start_of(self.window.rest())
        {
            self.window.cursor += repeated.len();
            self.grammar.pass_value();
            return Ok(repeated);
        }
        let start = self.window.cursor;
        self.raw_start = Some(start);
        let finished = self.finish_value(self.grammar.depth());
        self.raw_start = None;
        finished?;
        let value = self.window.keep(start..self.window.cursor);
        self.repeats.note(value);
        Ok(value)
    }

    /// A string that has just been read.
    #[inline(always)]
    fn text(&self, quoted: Quoted) -> Result<Cow<'_, str>> {
        let (text, _) = self.window.at_hand();
        if !quoted.has_escapes {
            return Ok(Cow::Borrowed(&text[quoted.start + 1..quoted.end - 1]));
        }
        unescaped(&text[quoted.start..quoted.end]).map(Cow::Owned)
    }

    fn visit_string<V: Visitor<'a>>(&mut self, quoted: Quoted, visitor: V) -> Result<V::Value> {
        if quoted.has_escapes {
            return visitor.visit_string(self.text(quoted)?.into_owned());
        }
        let (_, offset) = self.window.at_hand();
        visitor.visit_borrowed_str(self.window.keep(offset + quoted.start + 1..offset + quoted.end - 1))
    }

    /// Most addresses are soon parsed or dropped, so none goes into the store.
    fn visit_address<V: Visitor<'a>>(&mut self, quoted: Quoted, visitor: V) -> Result<V::Value> {
        let address = self.text(quoted)?.into_owned();
        self.repeats.enter_address(&address);
        visitor.visit_string(address)
    }

    fn visit_token<V: Visitor<'a>>(&mut self, token: Token, visitor: V) -> Result<V::Value> {
        match token {
            Token::Null => visitor.visit_unit(),
            Token::Bool(flag) => visitor.visit_bool(flag),
            Token::String(quoted) if self.is_at_address => self.visit_address(quoted, visitor),
            Token::String(quoted) => self.visit_string(quoted, visitor),
            // A plan has numbers only inside values, which stay raw.
            Token::Number => Err(Fault::WrongKind.into()),
            Token::Array | Token::Object if self.grammar.depth() >= DEEPEST => Err(Fault::TooDeep.into()),
            Token::Object => visitor.visit_map(self),
            Token::Array => {
                let mut items = Items { parser: self, has_ended: false };
                let value = visitor.visit_seq(&mut items)?;
                if items.has_next()? { Err(Fault::WrongKind.into()) } else { Ok(value) }
            }
        }
    }

    fn token(&mut self) -> Result<Token> {
        self.step(Grammar::token)
    }

    fn member(&mut self) -> Result<Member> {
        self.step(Grammar::member)
    }

    /// An error that has no location yet is at the last byte that was read.
    fn located<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.or_at(|| self.window.locate(self.window.cursor - 1)))
    }
}

#[cold]
fn unescaped(quoted: &str) -> Result<String> {
    serde_json::from_str(quoted).map_err(|_| Fault::Syntax("invalid escape").into())
}

impl<'a> Deserializer<'a> for &mut Parser<'_, 'a, '_> {
    type Error = JsonError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let token = self.token()?;
        let visited = self.visit_token(token, visitor);
        self.located(visited)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek()? != b'n' {
            return visitor.visit_some(self);
        }
        self.token()?;
        visitor.visit_none()
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name == RawJson::NAME { visitor.visit_borrowed_str(self.raw()?) } else { visitor.visit_newtype_struct(self) }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let visited = match self.token()? {
            Token::String(quoted) => self.text(quoted).and_then(|it| visitor.visit_enum(CowStrDeserializer::new(it))),
            _ => Err(Fault::WrongKind.into()),
        };
        self.located(visited)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.finish_value(self.grammar.depth())?;
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier
    }
}

/// The array that has just been opened.
struct Items<'i, 'p, 'a, 's> {
    parser: &'i mut Parser<'p, 'a, 's>,
    has_ended: bool,
}

impl Items<'_, '_, '_, '_> {
    fn has_next(&mut self) -> Result<bool> {
        self.has_ended = self.has_ended || matches!(self.parser.member()?, Member::End);
        Ok(!self.has_ended)
    }
}

impl<'a> SeqAccess<'a> for Items<'_, '_, 'a, '_> {
    type Error = JsonError;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.has_next()? { self.parser.next_value_seed(seed).map(Some) } else { Ok(None) }
    }
}

impl<'a> MapAccess<'a> for Parser<'_, 'a, '_> {
    type Error = JsonError;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Member::Entry { key } = self.member()? else { return Ok(None) };
        let (text, _) = self.window.at_hand();
        self.is_at_address = text.as_bytes()[key.start..key.end] == *br#""address""#;
        seed.deserialize(Key { parser: self, quoted: key }).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        let depth = self.grammar.depth();
        let value = seed.deserialize(&mut *self)?;
        // A type that tolerates errors has stopped at the first.
        self.finish_value(depth)?;
        Ok(value)
    }
}

/// The key that has just been read.
struct Key<'k, 'p, 'a, 's> {
    parser: &'k mut Parser<'p, 'a, 's>,
    quoted: Quoted,
}

impl<'a> Deserializer<'a> for Key<'_, '_, 'a, '_> {
    type Error = JsonError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.parser.visit_string(self.quoted, visitor)
    }

    /// The name of a field need not be kept.
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(&self.parser.text(self.quoted)?)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _name: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map struct enum ignored_any
    }
}
