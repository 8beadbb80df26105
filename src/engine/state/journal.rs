//! The journal: one JSON line for each thing that an apply does, so that a killed apply loses nothing.
//!
//! A step that touches the world is announced, and the announcement synced, before it starts. If its outcome is
//! missing, recovery looks at the world to find it. Outcomes reach the operating system at once, and the disk with
//! the next announcement.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::terraform::journal::{Line, Writer};
use super::{Object, Slot, State};
use crate::engine::disk;
use crate::engine::provider::{Providers, Root, RootedPath};
use crate::engine::v1::journal::{Header, StoredRecord, VERSION};
use crate::lang::error::{At, Result, error, fail};

pub const FILE_NAME: &str = "state.journal";

/// An object to put in a slot.
#[derive(Clone)]
pub struct Write {
    pub slot: Slot,
    pub object: Object,
    /// The key under which the slot's present object is kept, to be deleted later.
    pub deposes: Option<String>,
}

#[derive(Clone)]
pub enum Record {
    /// The plan's refreshed, moved and imported state, where that is not the stored one.
    Start(Box<State>),
    /// Directories that the next write will make.
    Directories(Vec<RootedPath>),
    WillWrite(Write),
    WillDelete(Slot),
    Wrote(Write),
    Deleted(Slot),
    Failed(Slot),
}

impl Record {
    /// Makes the change to `state` that this record stands for.
    pub fn play(self, state: &mut State) {
        match self {
            Self::Start(start) => *state = *start,
            Self::Directories(places) => state.made_directories.extend(places),
            Self::Wrote(Write { slot, object, deposes }) => {
                let aside = deposes.map(|key| Slot { address: slot.address.clone(), deposed: Some(key) });
                let replaced = state.objects.insert(slot, object);
                state.objects.extend(aside.zip(replaced));
            }
            Self::Deleted(slot) => drop(state.objects.remove(&slot)),
            Self::WillWrite(_) | Self::WillDelete(_) | Self::Failed(_) => {}
        }
    }
}

/// The file is made when the first record comes, so an apply with nothing to do writes nothing.
pub struct Journal {
    path: PathBuf,
    pub(super) format: Format,
    file: Option<File>,
    folder_synced: bool,
    /// After a failed write the last line may be torn, and only the last line may be.
    broken: bool,
}

pub(super) enum Format {
    MainJson(Header),
    Terraform(Box<Writer>),
}

impl Journal {
    pub(super) fn new(path: PathBuf, format: Format) -> Self {
        Self { path, format, file: None, folder_synced: false, broken: false }
    }

    /// The serial that the apply's first write gives the state.
    pub fn serial(&self) -> u64 {
        match &self.format {
            Format::MainJson(header) => header.serial,
            Format::Terraform(writer) => writer.header.serial.unwrap_or(0).saturating_add(1),
        }
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        match &mut self.format {
            Format::MainJson(_) => self.append_line(&StoredRecord::from(record)),
            Format::Terraform(writer) => writer.line(record)?.map_or(Ok(()), |line| self.append_line(&line)),
        }
    }

    /// Notes that the backend has all that came before, in the state of this serial.
    pub(super) fn mark_saved(&mut self, serial: u64) {
        if let Format::Terraform(writer) = &mut self.format {
            writer.has_unsaved = false;
            // Recovery can do without this line, and the next record reports a broken journal.
            let _ = self.append_line(&Line::Saved(serial));
        }
    }

    fn name(&self) -> impl Display {
        self.path.file_name().unwrap_or_default().display()
    }

    fn append_line(&mut self, line: &impl Serialize) -> Result<()> {
        if self.broken {
            fail!("{} can no longer be written", self.name());
        }
        let written = self.write(line);
        self.broken = written.is_err();
        written.at(format_args!("cannot write {}", self.name()))
    }

    fn write(&mut self, line: &impl Serialize) -> std::io::Result<()> {
        let mut lines = Vec::with_capacity(1024);
        let file = match &mut self.file {
            Some(file) => file,
            unopened => {
                match &self.format {
                    Format::MainJson(header) => serde_json::to_writer(&mut lines, header),
                    Format::Terraform(writer) => serde_json::to_writer(&mut lines, &writer.header),
                }?;
                lines.push(b'\n');
                unopened.insert(create(&self.path)?)
            }
        };
        serde_json::to_writer(&mut lines, line)?;
        lines.push(b'\n');
        file.write_all(&lines)
    }

    /// Returns once everything appended is on the disk.
    pub fn sync(&mut self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), File::sync_data).at(format_args!("cannot sync {}", self.name()))?;
        if !std::mem::replace(&mut self.folder_synced, true) {
            disk::sync_folder_of(&self.path).at(format_args!("cannot sync {}", self.name()))?;
        }
        Ok(())
    }
}

fn create(path: &Path) -> std::io::Result<File> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let file = disk::private_file().create_new(true).open(path)?;
    // This only tells others that the apply is alive. On Windows it would keep them from reading.
    if cfg!(unix) {
        let _ = file.lock();
    }
    Ok(file)
}

/// A last line without its newline was cut short, so the step that it announces never started.
pub(super) fn whole_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
}

/// What an unfinished apply had done.
pub struct Recovered {
    pub state: State,
    /// Half-written files that it may have left.
    pub drafts: Vec<PathBuf>,
}

/// Plays the journal's `bytes` over the `stored` state; `None` if that state already includes them. Writes nothing.
pub fn recover(dir: &Path, bytes: &[u8], stored: &State) -> Result<Option<Recovered>> {
    let damaged =
        |line: usize| error!("{FILE_NAME} is damaged at line {line}; repair it, or remove it and import what it lists");
    let mut lines = whole_lines(bytes);
    let Some(first) = lines.next() else { return Ok(None) };
    let header: Header = serde_json::from_slice(first).map_err(|_| damaged(1))?;
    if header.version != VERSION {
        fail!("{FILE_NAME} has version {} and this plangate reads version {VERSION}; upgrade plangate", header.version);
    }
    if header.lineage == stored.lineage && header.serial <= stored.serial {
        return Ok(None);
    }
    if Some(header.serial) != stored.serial.checked_add(1)
        || !(stored.lineage.is_empty() || stored.lineage == header.lineage)
    {
        fail!("{FILE_NAME} is from an unfinished apply on another state; put that state back, or remove the journal");
    }
    let (mut state, mut unfinished) = (stored.clone(), BTreeMap::new());
    for (index, line) in lines.enumerate() {
        let stored: StoredRecord<'_> = serde_json::from_slice(line).map_err(|_| damaged(index + 2))?;
        match stored.into() {
            Record::WillWrite(write) => drop(unfinished.insert(write.slot.clone(), Some(write))),
            Record::WillDelete(slot) => drop(unfinished.insert(slot, None)),
            outcome => {
                if let Record::Wrote(Write { slot, .. }) | Record::Deleted(slot) | Record::Failed(slot) = &outcome {
                    unfinished.remove(slot);
                }
                outcome.play(&mut state);
            }
        }
    }
    let drafts = settle(dir, &mut state, unfinished).at("cannot find out what the interrupted apply did")?;
    state.succeed(header.serial, &header.lineage, Some(&header.plan));
    Ok(Some(Recovered { state, drafts }))
}

/// Asks the providers whether each announced step happened: a write if it is `Some`, else a delete.
fn settle(dir: &Path, state: &mut State, unfinished: BTreeMap<Slot, Option<Write>>) -> Result<Vec<PathBuf>> {
    let providers = Providers::built_in(Root::new(dir, state.root.as_deref())?);
    let mut drafts = Vec::new();
    for (slot, write) in unfinished {
        let kind = providers.type_of(&slot.address, None)?;
        if let Some(mut write) = write {
            let planned = &write.object.attrs;
            let place = providers.place_of(&slot.address, planned);
            drafts
                .extend(place.and_then(|place| providers.root.resolve(&place).ok()).map(|path| disk::draft_of(&path)));
            // Something else at that path is not ours to adopt.
            if let Some(found) =
                kind.read(&write.object.remote()).at(&slot)?.filter(|found| planned.allows(&found.attrs))
            {
                write.object.attrs = found.attrs;
                Record::Wrote(write).play(state);
            }
        } else if let Some(object) = state.objects.get(&slot)
            && kind.read(&object.remote()).at(&slot)?.is_none()
        {
            state.objects.remove(&slot);
        }
    }
    Ok(drafts)
}
