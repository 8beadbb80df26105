//! Runs a program so that it, and all that it starts, can be stopped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::files;
use super::signals::Cancellation;

/// How long a program gets to release its lock and stop its providers before it is killed.
const GRACE: Duration = Duration::from_secs(5);
const CANCELLATION_POLL: Duration = Duration::from_millis(50);
/// Errors come last, so only this much of the end of a log is read.
const LOG_TAIL_BYTES: u64 = 256 * 1024;

/// The variables that a program inherits from us, and whose secrets it may repeat.
pub fn environment() -> impl Iterator<Item = (String, String)> {
    // This one is only the working folder, though its name reads like a password's.
    let variables = std::env::vars_os().filter(|(name, _)| name != "PWD");
    variables.map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

/// The time that one root has left. It runs down only while that root's own work runs.
pub struct Allowance<'c> {
    pub left: Duration,
    pub cancellation: &'c Cancellation,
}

#[derive(Debug)]
pub enum Stopped {
    TimedOut,
    Cancelled,
    Broken(io::Error),
}

impl From<io::Error> for Stopped {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

/// A program that ended by itself. What it printed is in files that have no name and vanish with this value.
pub struct Finished {
    pub succeeded: bool,
    stdout: File,
    stderr: File,
}

impl Allowance<'_> {
    /// Runs `command` with no input. When the time is up or the run is cancelled, its whole process group is ended.
    pub fn run(&mut self, mut command: Command) -> Result<Finished, Stopped> {
        self.check()?;
        // With pipes, a stray grandchild that kept them open would keep us waiting.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        group::lead(&mut command);
        let mut child = command.spawn()?;
        let group = child.id();
        let ended = in_background(move || child.wait()).inspect_err(|_| group::kill(group))?;
        match self.wait(&ended) {
            Ok(status) => Ok(Finished { succeeded: status?.success(), stdout, stderr }),
            Err(stopped) => {
                group::interrupt(group);
                drop(ended.recv_timeout(GRACE));
                group::kill(group);
                drop(ended.recv_timeout(GRACE));
                Err(stopped)
            }
        }
    }

    /// The same for work in this process, which cannot be ended and is abandoned instead.
    pub fn call<T: Send + 'static>(&mut self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Stopped> {
        self.check()?;
        self.wait(&in_background(work)?)
    }

    /// The same for work that is first asked to end, so that it can stop what it has started.
    pub fn call_cancellable<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(Cancellation) -> T + Send + 'static,
    ) -> Result<T, Stopped> {
        self.check()?;
        let ours = Cancellation::default();
        let theirs = ours.clone();
        let ended = in_background(move || work(theirs))?;
        self.wait(&ended).inspect_err(|_| {
            ours.flag().store(true, Ordering::Relaxed);
            drop(ended.recv_timeout(GRACE));
        })
    }

    fn check(&self) -> Result<(), Stopped> {
        if self.cancellation.is_requested() {
            return Err(Stopped::Cancelled);
        }
        if self.left.is_zero() {
            return Err(Stopped::TimedOut);
        }
        Ok(())
    }

    fn wait<T>(&mut self, done: &Receiver<T>) -> Result<T, Stopped> {
        loop {
            let started = Instant::now();
            let result = done.recv_timeout(self.left.min(CANCELLATION_POLL));
            self.left = self.left.saturating_sub(started.elapsed());
            match result {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(RecvTimeoutError::Disconnected) => return Err(io::Error::other("its thread ended early").into()),
            }
        }
    }
}

/// Runs `work` on a thread of its own, so that the caller can wait for it with a time limit.
pub fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Receiver<T>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    Ok(receiver)
}

impl Finished {
    /// All of standard output, unless that is over `limit` bytes.
    pub fn output(&self, limit: u64) -> io::Result<Vec<u8>> {
        (&self.stdout).rewind()?;
        files::read_stream(&self.stdout, self.stdout.metadata()?.len().min(limit), limit)
    }

    /// The end of standard error, or of standard output where a wrapper has sent everything there. It may hold secrets.
    pub fn log(&self) -> String {
        let errors = tail(&self.stderr);
        if !errors.trim().is_empty() {
            return errors;
        }
        // What comes before an error there is the plan for people, values and all.
        let output = tail(&self.stdout);
        let from_first_error = output.find("Error: ").and_then(|start| output.get(start..));
        from_first_error.unwrap_or_default().to_owned()
    }
}

fn tail(mut file: &File) -> String {
    let start = file.metadata().map_or(0, |found| found.len().saturating_sub(LOG_TAIL_BYTES));
    let mut bytes = Vec::new();
    // A log that cannot be read is an empty one: the failure is reported either way.
    drop(file.seek(SeekFrom::Start(start)).and_then(|_| file.take(LOG_TAIL_BYTES).read_to_end(&mut bytes)));
    let text = String::from_utf8_lossy(&bytes);
    if start == 0 {
        return text.into_owned();
    }
    // A line that lost its beginning may hold part of a secret, which would no longer be recognised.
    let (_, whole_lines) = text.split_once('\n').unwrap_or_default();
    whole_lines.to_owned()
}

/// Process groups, each named by the id of its leader.
#[cfg(unix)]
pub mod group {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, kill_process_group};

    pub fn lead(command: &mut std::process::Command) {
        command.process_group(0);
    }

    #[cfg(feature = "plugins")]
    pub fn join(command: &mut std::process::Command, group: u32) {
        command.process_group(group.cast_signed());
    }

    pub fn interrupt(group: u32) {
        signal(group, Signal::INT);
    }

    pub fn kill(group: u32) {
        signal(group, Signal::KILL);
    }

    fn signal(group: u32, signal: Signal) {
        if let Some(group) = i32::try_from(group).ok().and_then(Pid::from_raw) {
            // This fails when the group has already gone, which is the aim.
            let _ = kill_process_group(group, signal);
        }
    }
}

#[cfg(not(unix))]
pub mod group {
    use std::process::Command;

    pub fn lead(_: &mut Command) {}

    #[cfg(feature = "plugins")]
    pub fn join(_: &mut Command, _: u32) {}

    /// Windows has no polite way to ask, and finds the children only while their parent lives.
    pub fn interrupt(process: u32) {
        drop(Command::new("taskkill").args(["/T", "/F", "/PID", &process.to_string()]).output());
    }

    pub fn kill(_: u32) {}
}
