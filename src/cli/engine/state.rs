//! `state list`, `state show`, `state mv`, `state rm` and `force-unlock`.

use super::arguments::{Folder, Locking};
use crate::cli::{Exit, Failure, terminal};
use crate::engine::{Target, human, state};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the addresses in the state
    #[command(after_help = "Example:\n  plangate state list module.blog")]
    List {
        /// Only what is at or inside these
        addresses: Vec<Target>,
        #[command(flatten)]
        folder: Folder,
    },
    /// Show the attributes of an object, with sensitive ones hidden
    #[command(after_help = "Example:\n  plangate state show local_file.index")]
    Show {
        /// An instance, a resource or a module
        address: Target,
        #[command(flatten)]
        folder: Folder,
    },
    /// Give objects another address, without touching them
    #[command(after_help = "Example:\n  plangate state mv local_file.old local_file.index")]
    Mv {
        /// An instance, a resource or a module
        from: Target,
        /// Its new address
        to: Target,
        #[command(flatten)]
        edit: Edit,
    },
    /// Forget objects, without deleting them
    #[command(after_help = "Example:\n  plangate state rm 'local_file.page[\"about\"]'")]
    Rm {
        /// Instances, resources or modules
        #[arg(required = true)]
        addresses: Vec<Target>,
        #[command(flatten)]
        edit: Edit,
    },
}

#[derive(clap::Args)]
pub struct Edit {
    /// Say what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    locking: Locking,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(command: &Command) -> Result<Exit, Failure> {
    match command {
        Command::List { addresses, folder } => {
            let state = folder.state()?;
            let mut slots =
                if addresses.is_empty() { state.objects.keys().cloned().collect() } else { state.select(addresses)? };
            slots.dedup_by(|a, b| a.address == b.address);
            folder.print(slots.iter().map(|slot| format!("{}\n", slot.address)).collect())
        }
        Command::Show { address, folder } => {
            let state = folder.state()?;
            let slots = state.select(std::slice::from_ref(address))?;
            folder.print(human::objects_text(slots.iter().filter_map(|slot| state.objects.get_key_value(slot))))
        }
        Command::Mv { from, to, edit } => edit.change(("Moved", "Would move"), |state| {
            Ok(state.move_objects(from, to)?.iter().map(|(old, new)| format!("{old} to {new}")).collect())
        }),
        Command::Rm { addresses, edit } => edit.change(("Removed", "Would remove"), |state| {
            let slots = state.select(addresses)?;
            slots.iter().for_each(|slot| drop(state.objects.remove(slot)));
            Ok(slots.iter().map(ToString::to_string).collect())
        }),
    }
    .map(|()| Exit::Fine)
}

impl Edit {
    /// `edit` returns a line for each thing that it did, to follow one of the two verbs.
    fn change(
        &self,
        (did, would): (&str, &str),
        edit: impl FnOnce(&mut state::State) -> Result<Vec<String>, Failure>,
    ) -> Result<(), Failure> {
        let mut store = self.locking.open(self.folder.dir()?)?;
        let mut state = store.state().clone();
        let lines = edit(&mut state)?;
        if !self.dry_run {
            store.save(state)?;
        }
        let verb = if self.dry_run { would } else { did };
        self.folder.print(lines.iter().map(|line| format!("{verb} {line}\n")).collect())
    }
}

#[derive(clap::Args)]
pub struct ForceUnlock {
    /// The id that the error about the lock gives
    id: String,
    /// Accepted for Terraform's scripts; nothing is asked, and the living holder of a local lock is refused
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    folder: Folder,
}

pub fn force_unlock(arguments: &ForceUnlock) -> Result<Exit, Failure> {
    state::force_unlock(arguments.folder.dir()?, &arguments.id)?;
    terminal::print("The state is unlocked.\n").map(|()| Exit::Fine)
}
