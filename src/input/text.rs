//! Decodes a plan file piece by piece, so that its text is never in memory whole.

use std::io::{self, Read};
use std::mem;

use encoding_rs::{Decoder, DecoderResult, UTF_8};

use super::InputError;
use crate::formats::json_plan::{TextStream, count_plan_keys};
use crate::os::encoding::{self, NotText};

/// Small enough to stay in the processor's cache.
pub const PIECE_BYTES: usize = 64 << 10;

/// Decodes a file that is in memory.
pub fn decode(bytes: Vec<u8>) -> Result<String, InputError> {
    let may_have_utf16 = memchr::memchr(0, &bytes).is_some();
    if !may_have_utf16 {
        return encoding::decode(bytes).map_err(not_text);
    }
    let (start, rest) = bytes.split_at(bytes.len().min(PIECE_BYTES));
    Decoded::new(start.to_vec(), rest).read_all()
}

fn not_text(error: NotText) -> InputError {
    InputError::new(format!("this is not a JSON plan or a saved plan: {error}"))
}

/// The text of a file in UTF-8 or UTF-16. A failure ends the text early, and [`Self::finish`] reports it.
pub struct Decoded<R> {
    bytes: R,
    decoder: Decoder,
    undecoded: Vec<u8>,
    piece: String,
    mix: Option<EncodingMix>,
    state: State,
}

enum State {
    Reading,
    Ended,
    Malformed,
    Unreadable(io::Error),
}

impl<R: Read> Decoded<R> {
    /// `start` has already been taken from `bytes`.
    pub fn new(start: Vec<u8>, bytes: R) -> Self {
        let decoder = encoding::of(&start).new_decoder();
        Self { bytes, decoder, undecoded: start, piece: String::new(), mix: None, state: State::Reading }
    }

    pub fn read_all(mut self) -> Result<String, InputError> {
        let mut text = String::new();
        while let Some(piece) = self.next_piece() {
            text.push_str(piece);
        }
        self.finish().map(|()| text)
    }

    /// Reads what is left, and says whether the whole file was text.
    pub fn finish(mut self) -> Result<(), InputError> {
        while self.next_piece().is_some() {}
        match self.state {
            State::Unreadable(error) => Err(InputError::unreadable(error)),
            State::Malformed => {
                // Whatever writes to a pipe would fail if it were closed early.
                io::copy(&mut self.bytes, &mut io::sink()).map_err(InputError::unreadable)?;
                Err(not_text(NotText))
            }
            _ if self.mix.is_some_and(|mix| mix.hides_a_plan()) => Err(InputError::new(
                "this file mixes UTF-8 and UTF-16, as after `>>` in Windows PowerShell; write each plan to a file of its own",
            )),
            _ => Ok(()),
        }
    }

    fn decode_piece(&mut self) -> io::Result<State> {
        let room = PIECE_BYTES.saturating_sub(self.undecoded.len());
        self.undecoded.reserve_exact(room);
        self.bytes.by_ref().take(room as u64).read_to_end(&mut self.undecoded)?;
        let is_last = self.undecoded.len() < PIECE_BYTES;

        let may_mix = self.mix.is_some() || memchr::memchr(0, &self.undecoded).is_some();
        if !may_mix && !is_last && self.take_without_copy() {
            return Ok(State::Reading);
        }

        self.piece.clear();
        let longest = self.decoder.max_utf8_buffer_length_without_replacement(self.undecoded.len());
        self.piece.reserve(longest.unwrap_or_default());
        let (result, _) = self.decoder.decode_to_string_without_replacement(&self.undecoded, &mut self.piece, is_last);

        if may_mix {
            self.mix.get_or_insert_default().add(&self.undecoded, &self.piece);
        }
        self.undecoded.clear();
        Ok(match result {
            DecoderResult::InputEmpty if is_last => State::Ended,
            DecoderResult::InputEmpty => State::Reading,
            _ => State::Malformed,
        })
    }

    /// Makes the bytes the next piece, if they are whole characters of UTF-8. Says whether they were.
    fn take_without_copy(&mut self) -> bool {
        let is_between_characters = self.decoder.latin1_byte_compatible_up_to(&[]).is_some();
        if self.decoder.encoding() != UTF_8 || !is_between_characters {
            return false;
        }
        match String::from_utf8(mem::take(&mut self.undecoded)) {
            Ok(text) => {
                self.undecoded = mem::replace(&mut self.piece, text).into_bytes();
                self.undecoded.clear();
                true
            }
            Err(error) => {
                self.undecoded = error.into_bytes();
                false
            }
        }
    }
}

impl<R: Read> TextStream for Decoded<R> {
    fn next_piece(&mut self) -> Option<&str> {
        if !matches!(self.state, State::Reading) {
            return None;
        }
        self.state = self.decode_piece().unwrap_or_else(State::Unreadable);
        matches!(self.state, State::Reading | State::Ended).then_some(&self.piece)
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
