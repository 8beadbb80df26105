//! Has Terraform or OpenTofu apply a saved plan, passing on its output and this process's signals.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// Applies a private copy of `saved_plan`, which is removed however the engine ends.
pub fn apply(saved_plan: &[u8], engine: &Path, dir: &Path, flags: &[String]) -> io::Result<ExitStatus> {
    // From before the copy exists, so that no signal leaves it behind.
    let relay = Relay::start()?;
    let copy = super::private_copy(saved_plan)?.into_temp_path();
    let mut command = Command::new(engine);
    command.args(["apply", "-input=false"]).args(flags).arg(std::path::absolute(&copy)?);
    relay.run(command.current_dir(dir).stdin(Stdio::null()))
}

#[cfg(unix)]
struct Relay(signal_hook::iterator::Signals);

#[cfg(unix)]
impl Relay {
    fn start() -> io::Result<Self> {
        use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
        signal_hook::iterator::Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map(Self)
    }

    fn run(mut self, command: &mut Command) -> io::Result<ExitStatus> {
        use std::os::unix::process::CommandExt;

        use rustix::process::{Pid, Signal, kill_process};

        // A hang-up is not passed on: the engine would die of it without saving the state.
        let passed_on =
            |number| [Signal::INT, Signal::TERM, Signal::QUIT].into_iter().find(|signal| signal.as_raw() == number);
        if self.0.pending().any(|number| passed_on(number).is_some()) {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted before the engine started"));
        }
        // In a group of its own it gets a terminal's Ctrl-C only through us. A second one would abort it uncleanly.
        let mut engine = command.process_group(0).spawn()?;
        loop {
            if let Some(status) = engine.try_wait()? {
                return Ok(status);
            }
            for signal in self.0.wait().filter_map(passed_on) {
                // This fails only if the engine has just ended, which the next turn sees.
                let _ = kill_process(Pid::from_child(&engine), signal);
            }
        }
    }
}

/// The console sends Ctrl-C to the engine itself, so all there is to do is outlive it.
#[cfg(not(unix))]
struct Relay;

#[cfg(not(unix))]
impl Relay {
    fn start() -> io::Result<Self> {
        signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default()).map(|_| Self)
    }

    fn run(self, command: &mut Command) -> io::Result<ExitStatus> {
        command.status()
    }
}
