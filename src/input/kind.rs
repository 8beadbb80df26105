//! The one place that decides what a file is. It goes by the content.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Deserializer;

use crate::engine::saved_plan;
use crate::formats::json_plan::{LARGEST_PLAN, PlanError, Window, is_plan_text, mentions_changes, read_documents};
use crate::formats::saved_plan::archive;
use crate::os::files;

/// How much of a file's start tells its kind.
const START_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// What `plangate plan -out` writes for `main.json`.
    BuiltInPlan,
    /// What Terraform and OpenTofu save a plan as.
    Zip,
    /// OpenTofu's envelope around such a zip.
    EncryptedPlan,
    /// What `plan -out` writes when HCP Terraform makes the plan: the id of the run.
    RemotePlan,
    Gzip,
    /// A program, an image, or anything else that is no text.
    Binary,
    Text,
}

impl FileKind {
    /// `bytes` may be the whole file or only its start.
    pub fn of(bytes: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Pointer {
            #[serde(rename = "remote_plan_format")]
            _format: IgnoredAny,
        }
        let start = &bytes[..bytes.len().min(START_BYTES)];
        let holds = |part: &[u8]| memmem::find(start, part).is_some();
        if saved_plan::is_saved_plan(start) {
            Self::BuiltInPlan
        } else if archive::is_zip(start) {
            Self::Zip
        } else if start.starts_with(b"\x1f\x8b") {
            Self::Gzip
        } else if start.starts_with(b"{\"meta\"") && holds(b"\"encrypted_data\"") {
            Self::EncryptedPlan
        } else if start.starts_with(b"{") && serde_json::from_slice::<Pointer>(start).is_ok() {
            Self::RemotePlan
        } else if holds(b"\0\0\0\0") && !start.starts_with(b"{") {
            Self::Binary
        } else {
            Self::Text
        }
    }

    /// Whether `plan -out` writes files of this kind, so that they can be applied.
    pub fn is_saved_plan(self) -> bool {
        matches!(self, Self::BuiltInPlan | Self::Zip | Self::EncryptedPlan | Self::RemotePlan)
    }
}

/// What a file that was found in a directory holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Whole or damaged.
    SavedPlan,
    /// Whole or damaged, and perhaps among log lines or inside other JSON.
    JsonPlan,
    /// What `plan` prints: text for people, or the event stream.
    PlanText,
    /// A state, which is also what `show -json` prints when it is given no plan file.
    State,
    /// `{}`, which may be a configuration or what a filter left of a plan.
    EmptyObject,
    /// Well-formed JSON that has nothing to do with a plan.
    OtherJson,
    /// Text that starts as a script does.
    Script,
    /// Text in which a plan's keys stand, such as a manual, a test or a log.
    QuotesPlan,
    /// A JSON plan or a saved plan inside a gzip file.
    CompressedPlan,
    Unknown,
}

impl Content {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut start = Vec::new();
        File::open(path)?.take(START_BYTES as u64).read_to_end(&mut start)?;
        Ok(match FileKind::of(&start) {
            FileKind::Zip if !zip_may_be_plan(path, &start)? => Self::Unknown,
            FileKind::BuiltInPlan | FileKind::Zip | FileKind::EncryptedPlan | FileKind::RemotePlan => Self::SavedPlan,
            FileKind::Gzip if gzip_holds_plan(path)? => Self::CompressedPlan,
            FileKind::Gzip | FileKind::Binary => Self::Unknown,
            FileKind::Text if start.starts_with(b"#!") => Self::Script,
            // The start is enough for nearly every plan, which then is not read twice.
            FileKind::Text if starts_json_plan(&start) => Self::JsonPlan,
            FileKind::Text => Self::of_text(&ascii_of(&files::read(path, LARGEST_PLAN)?)),
        })
    }

    fn of_text(text: &str) -> Self {
        let text = text.trim();
        let is_json = Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok());
        let is_cut_off = !is_json && first_member(text).is_some_and(|key| key.starts_with("\"format_version\""));
        if holds_json_plan(text) || is_cut_off {
            Self::JsonPlan
        } else if is_json {
            Self::of_json(text)
        } else if mentions_changes(text) {
            Self::QuotesPlan
        } else if is_plan_text(text) {
            Self::PlanText
        } else {
            Self::Unknown
        }
    }

    fn of_json(text: &str) -> Self {
        match text {
            "" | "null" => return Self::Unknown,
            "{}" => return Self::EmptyObject,
            _ => {}
        }
        match read_documents::<()>(Window::of_text(text)).first() {
            Some(Err(PlanError::State | PlanError::Encrypted)) => Self::State,
            Some(Err(PlanError::EventStream)) => Self::PlanText,
            Some(Err(PlanError::Report | PlanError::OtherJson)) => Self::OtherJson,
            Some(Ok(_) | Err(PlanError::Remote)) => Self::JsonPlan,
            _ if text.contains("\"format_version\"") => Self::Unknown,
            _ => Self::OtherJson,
        }
    }
}

/// The variables come before the keys that only a plan has, and may be long.
fn starts_json_plan(start: &[u8]) -> bool {
    let start = ascii_of(start);
    let first_object = start.strip_prefix("{\"format_version\":").and_then(|rest| rest.split_once('{'));
    first_object.is_some_and(|(before, _)| before.ends_with(",\"variables\":")) || holds_json_plan(&start)
}

/// JSON that has a plan's keys, or a log with a plan on one line, as the engines print it.
fn holds_json_plan(text: &str) -> bool {
    let in_array = text.trim_start().strip_prefix('[').unwrap_or(text);
    let is_plan_line = |line: &str| line.contains("\"format_version\"") && mentions_changes(line);
    if first_member(in_array).is_some() { mentions_changes(text) } else { text.lines().any(is_plan_line) }
}

/// The text from the first key on, if it opens a JSON object.
fn first_member(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix('{').map(str::trim_start).filter(|rest| rest.starts_with('"'))
}

/// A plan's keys are ASCII, so they can be found in this whatever the encoding, and in a mix of encodings.
pub fn ascii_of(bytes: &[u8]) -> String {
    bytes.iter().filter(|byte| byte.is_ascii() && **byte != 0).map(|byte| char::from(*byte)).collect()
}

/// The engines write the member `tfplan` or `tfstate` first, so a cut-off plan is known by its start.
fn zip_may_be_plan(path: &Path, start: &[u8]) -> io::Result<bool> {
    Ok(match zip::ZipArchive::new(io::BufReader::new(File::open(path)?)) {
        Ok(archive) if archive.index_for_name("tfplan").is_some() => true,
        _ => memmem::find(start, b"tfplan").is_some() || memmem::find(start, b"tfstate").is_some(),
    })
}

fn gzip_holds_plan(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    // A damaged file is judged by as much as could be unpacked.
    drop(flate2::read::GzDecoder::new(File::open(path)?).take(START_BYTES as u64).read_to_end(&mut start));
    Ok(FileKind::of(&start).is_saved_plan() || starts_json_plan(&start))
}
