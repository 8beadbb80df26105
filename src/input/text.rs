//! Decodes a plan file piece by piece, so that its text is never in memory whole.

use std::io;

use encoding_rs::{Decoder, DecoderResult, UTF_8};

use super::InputError;
use crate::formats::json_plan::count_plan_keys;
use crate::os::encoding::{self, NotText};

/// Small enough to stay in the processor's cache, and large enough to be worth handing to another thread.
pub const PIECE_BYTES: usize = 128 << 10;

/// Decodes a file that is in memory.
pub fn decode(bytes: Vec<u8>) -> Result<String, InputError> {
    let may_have_utf16 = memchr::memchr(0, &bytes).is_some();
    if !may_have_utf16 {
        return encoding::decode(bytes).map_err(not_text);
    }
    Decoded::new(bytes.chunks(PIECE_BYTES).map(|piece| Ok(piece.to_vec()))).read_all()
}

fn not_text(error: NotText) -> InputError {
    InputError::new(format!("this is not a JSON plan or a saved plan: {error}"))
}

/// The text of a file in UTF-8 or UTF-16. A failure ends the text early, and [`Self::finish`] reports it.
pub struct Decoded<P> {
    pieces: P,
    /// Chosen by the first piece.
    decoder: Option<Decoder>,
    mix: Option<EncodingMix>,
    state: State,
}

enum State {
    Reading,
    Ended,
    Malformed,
    Unreadable(io::Error),
}

impl<P: Iterator<Item = io::Result<Vec<u8>>>> Decoded<P> {
    pub fn new(pieces: P) -> Self {
        Self { pieces, decoder: None, mix: None, state: State::Reading }
    }

    pub fn read_all(mut self) -> Result<String, InputError> {
        let text = self.by_ref().collect();
        self.finish().map(|()| text)
    }

    /// Reads what is left, and says whether the whole file was text.
    pub fn finish(mut self) -> Result<(), InputError> {
        self.by_ref().for_each(drop);
        match self.state {
            State::Unreadable(error) => Err(InputError::unreadable(error)),
            State::Malformed => {
                // Whatever writes to a pipe would fail if it were closed early.
                self.pieces.try_for_each(|piece| piece.map(drop)).map_err(InputError::unreadable)?;
                Err(not_text(NotText))
            }
            _ if self.mix.is_some_and(|mix| mix.hides_a_plan()) => Err(InputError::new(
                "this file mixes UTF-8 and UTF-16, as after `>>` in Windows PowerShell; write each plan to a file of its own",
            )),
            _ => Ok(()),
        }
    }

    /// An empty piece marks the end of the file. `None` if the bytes are no text.
    fn decode_piece(&mut self, mut bytes: Vec<u8>) -> Option<String> {
        let decoder = self.decoder.get_or_insert_with(|| encoding::of(&bytes).new_decoder());
        let may_mix = self.mix.is_some() || memchr::memchr(0, &bytes).is_some();
        let is_between_characters = decoder.latin1_byte_compatible_up_to(&[]).is_some();
        // Whole characters of UTF-8 need no copy.
        if decoder.encoding() == UTF_8 && is_between_characters && !may_mix {
            match String::from_utf8(bytes) {
                Ok(text) => return Some(text),
                Err(error) => bytes = error.into_bytes(),
            }
        }

        let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len())?);
        let (result, _) = decoder.decode_to_string_without_replacement(&bytes, &mut text, bytes.is_empty());
        if may_mix {
            self.mix.get_or_insert_default().add(&bytes, &text);
        }
        (result == DecoderResult::InputEmpty).then_some(text)
    }
}

impl<P: Iterator<Item = io::Result<Vec<u8>>>> Iterator for Decoded<P> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        if !matches!(self.state, State::Reading) {
            return None;
        }
        let bytes = match self.pieces.next() {
            Some(Ok(bytes)) => bytes,
            Some(Err(error)) => {
                self.state = State::Unreadable(error);
                return None;
            }
            None => {
                self.state = State::Ended;
                Vec::new()
            }
        };
        let text = self.decode_piece(bytes);
        if text.is_none() {
            self.state = State::Malformed;
        }
        text
    }
}

/// A plan that was appended in another encoding would decode to gibberish, and pass for a log line.
#[derive(Default)]
struct EncodingMix {
    in_any_encoding: KeyCount,
    in_text: KeyCount,
}

impl EncodingMix {
    fn add(&mut self, bytes: &[u8], text: &str) {
        self.in_any_encoding.add(super::kind::ascii_of(bytes).as_bytes());
        self.in_text.add(text.as_bytes());
    }

    fn hides_a_plan(&self) -> bool {
        self.in_any_encoding.count > self.in_text.count
    }
}

/// Counts a plan's keys, those that lie across two pieces included.
#[derive(Default)]
struct KeyCount {
    count: usize,
    /// The end of what has been counted.
    tail: Vec<u8>,
}

impl KeyCount {
    const LONGEST_KEY: usize = 32;

    fn add(&mut self, piece: &[u8]) {
        let counted_before = count_plan_keys(&self.tail);
        self.tail.extend_from_slice(piece);
        self.count += count_plan_keys(&self.tail) - counted_before;
        self.tail.drain(..self.tail.len().saturating_sub(Self::LONGEST_KEY));
    }
}
