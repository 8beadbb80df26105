//! Reads one input to its end: a JSON plan as a stream, and any other kind of file whole.

use std::fs::File;
use std::io::{self, IsTerminal, Read};

use sha2::{Digest, Sha256};

use super::find::{Input, InputSource};
use super::text::{Decoded, PIECE_BYTES};
use super::{FileKind, InputError, InputFile};
use crate::formats::json_plan::Store;
use crate::os::{files, threads};
use crate::plan::{LARGEST_PLAN, Plan, PlanError, read_plans, stream_plans};
use crate::policy::Policy;

const PIECES_WORTH_THREADS: usize = 6;

/// What an input holds.
pub enum FileBody<'a> {
    /// A file of any kind, not yet opened.
    Bytes(Vec<u8>),
    Text(ParsedText<'a>),
}

/// What was gathered from a text as it went by.
pub struct ParsedText<'a> {
    /// Of the file's bytes, if it was asked for.
    pub sha256: [u8; 32],
    pub(super) plans: Vec<Result<Plan<'a>, PlanError>>,
    /// Whether it is the only input.
    pub(super) is_alone: bool,
}

/// What to gather from a text.
#[derive(Clone, Copy)]
pub struct Wanted<'p> {
    pub sha256: bool,
    /// The policy that the plans will be judged by. Without one they are not parsed.
    pub policy: Option<&'p Policy>,
}

/// Freeing what a large plan took, piece by piece, is a tenth of the run. That is wasted on the only input, after which
/// the process ends.
pub(super) fn release<T>(large: T, is_alone: bool) {
    if is_alone {
        std::mem::forget(large);
    }
}

/// Calls `work` on an input that has been read to its end.
pub fn with_file<T>(
    input: &Input,
    wanted: Wanted<'_>,
    is_alone: bool,
    work: impl FnOnce(InputFile<'_>) -> T,
) -> Result<T, InputError> {
    let mut store = Store::default();
    let whole_text;
    let file = |body| InputFile { name: &input.name, names_root: input.names_root, path: input.path(), body };
    let mut bytes = Metered { source: open(&input.source)?, length: 0, hash: wanted.sha256.then(Sha256::new) };
    let mut start = bytes.next_piece().map_err(InputError::unreadable)?;
    if !matches!(FileKind::of(&start), FileKind::Text | FileKind::Binary) {
        bytes.hash = None;
        for piece in bytes {
            start.extend(piece.map_err(InputError::unreadable)?);
        }
        return Ok(work(file(FileBody::Bytes(start))));
    }

    let mut pieces = std::iter::once(Ok(start)).chain(&mut bytes);
    let plans = match wanted.policy {
        None => {
            pieces.try_for_each(|piece| piece.map(drop)).map_err(InputError::unreadable)?;
            Vec::new()
        }
        // Rego is given the plan as it was written.
        Some(policy) if policy.rego.is_some() => {
            whole_text = Decoded::new(pieces).read_all()?;
            read_plans(&whole_text)
        }
        Some(_) => {
            let mut text = Decoded::new(pieces);
            let plans =
                if is_alone { stream_on_all_cores(&mut text, &mut store) } else { stream_plans(&mut text, &mut store) };
            text.finish()?;
            plans
        }
    };
    let sha256 = bytes.hash.map(|hash| hash.finalize().into()).unwrap_or_default();
    Ok(work(file(FileBody::Text(ParsedText { sha256, plans, is_alone }))))
}

/// Threads are started only for a text that turns out to be long.
fn stream_on_all_cores<'a>(
    mut text: impl Iterator<Item = String> + Send,
    store: &'a mut Store,
) -> Vec<Result<Plan<'a>, PlanError>> {
    let opening: Vec<_> = text.by_ref().take(PIECES_WORTH_THREADS).collect();
    if opening.len() < PIECES_WORTH_THREADS {
        return stream_plans(&mut opening.into_iter(), store);
    }
    threads::work_along();
    threads::read_ahead(text, |rest| stream_plans(&mut opening.into_iter().chain(rest), store))
}

fn open(source: &InputSource) -> Result<Box<dyn Read + Send>, InputError> {
    match source {
        InputSource::Missing(why) => Err(InputError::new(why)),
        InputSource::StandardInput if io::stdin().is_terminal() => {
            Err(InputError::new("nothing is piped in; run `terraform show -json tfplan | plangate check -`"))
        }
        InputSource::StandardInput => Ok(Box::new(io::stdin())),
        InputSource::File(path) => {
            let file = File::open(path).map_err(InputError::unreadable)?;
            if file.metadata().map_err(InputError::unreadable)?.len() > LARGEST_PLAN {
                return Err(InputError::unreadable(files::too_large(LARGEST_PLAN)));
            }
            Ok(Box::new(file))
        }
    }
}

/// A file's bytes in pieces. It hashes those that pass, and refuses more than a plan may have.
struct Metered {
    source: Box<dyn Read + Send>,
    length: u64,
    hash: Option<Sha256>,
}

impl Metered {
    /// Empty at the end.
    fn next_piece(&mut self) -> io::Result<Vec<u8>> {
        // A short piece was the last.
        if !self.length.is_multiple_of(PIECE_BYTES as u64) {
            return Ok(Vec::new());
        }
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        self.source.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)?;
        self.length += piece.len() as u64;
        if self.length > LARGEST_PLAN {
            return Err(files::too_large(LARGEST_PLAN));
        }
        if let Some(hash) = &mut self.hash {
            hash.update(&piece);
        }
        Ok(piece)
    }
}

impl Iterator for Metered {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.next_piece() {
            Ok(piece) if piece.is_empty() => None,
            read => Some(read),
        }
    }
}
