//! Where Terraform's state is kept, with locks that Terraform and OpenTofu respect. A backend sees only bytes.

mod block;
mod chosen;
mod http;
mod local;
mod lock;
mod pull;
mod s3;
mod settings;
mod web;

use std::path::Path;
use std::time::Duration;

pub use chosen::{DEFAULT_WORKSPACE, of_folder, of_workspace, workspace};
pub use lock::Locked;
use lock::{Attempt, LockRecord};
use settings::Settings;

use crate::lang::Value;
use crate::lang::error::{At, Result, fail};

/// The backends that are reached without another engine.
const NATIVE: [&str; 3] = ["local", "http", "s3"];

/// The place of one workspace's state.
pub trait Backend: Send {
    /// Tells this state from the folder's others, and holds no secret.
    fn place(&self) -> String;

    /// `None` where there is no state yet.
    fn read(&mut self) -> Result<Option<Vec<u8>>>;

    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    fn try_lock(&mut self, record: &LockRecord) -> Result<Attempt>;

    /// Releases the lock that [`Backend::try_lock`] took.
    fn unlock(&mut self, record: &LockRecord) -> Result<()>;

    /// Releases the lock of another run.
    fn force_unlock(&mut self, id: &str) -> Result<()>;

    /// Whether the workspace exists even while it has no state. Elsewhere a new workspace gets an empty one.
    fn has_room_for_state(&self) -> bool {
        false
    }

    fn check_writable(&self) -> Result<()> {
        Ok(())
    }

    /// The least time between two writes during an apply, and between two attempts at the lock.
    fn pace(&self) -> Pace {
        Pace { write: Duration::from_secs(20), lock: Duration::from_secs(1) }
    }
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub write: Duration,
    pub lock: Duration,
}

pub fn check_native(kind: &str) -> Result<()> {
    if !NATIVE.contains(&kind) {
        fail!("the backend `{kind}` is not supported here, only {}", NATIVE.join(", "));
    }
    Ok(())
}

/// The backend of the type `kind`. Paths in its `settings` are relative to `dir`. Nothing is contacted yet.
pub fn open(kind: &str, settings: &Value, dir: &Path, workspace: &str) -> Result<Box<dyn Backend>> {
    check_native(kind)?;
    chosen::check_workspace_name(workspace)?;
    configure(kind, settings, dir, workspace).at(format_args!("the {kind} backend"))
}

fn configure(kind: &str, settings: &Value, dir: &Path, workspace: &str) -> Result<Box<dyn Backend>> {
    let mut settings = Settings::new(settings)?;
    let backend: Box<dyn Backend> = match kind {
        "http" => Box::new(http::Http::new(&mut settings, workspace)?),
        "s3" => Box::new(s3::S3::new(&mut settings, dir, workspace)?),
        _ => Box::new(local::Local::new(&mut settings, dir, workspace)?),
    };
    settings.refuse_the_rest()?;
    Ok(backend)
}
