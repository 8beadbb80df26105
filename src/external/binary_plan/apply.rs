//! Has Terraform or OpenTofu apply a saved plan, passing on its output and this process's signals.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use crate::os::signals::Relay;

/// Applies a private copy of `saved_plan`, which is removed however the engine ends.
pub fn apply(saved_plan: &[u8], engine: &Path, dir: &Path, flags: &[String]) -> io::Result<ExitStatus> {
    // From before the copy exists, so that no signal leaves it behind.
    let relay = Relay::start()?;
    let copy = super::private_copy(saved_plan)?.into_temp_path();
    let mut command = Command::new(engine);
    command.args(["apply", "-input=false"]).args(flags).arg(std::path::absolute(&copy)?);
    relay.run(command.current_dir(dir).stdin(Stdio::null()))
}
