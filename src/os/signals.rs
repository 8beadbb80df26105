//! What becomes of Ctrl-C, and of the signals that a CI system ends a job with.

use std::collections::BTreeMap;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};

#[cfg(unix)]
const ENDING_SIGNALS: &[i32] = &[SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const ENDING_SIGNALS: &[i32] = signal_hook::consts::TERM_SIGNALS;

/// Set once the user or the CI system asks the run to end.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// From now on the usual signals set the flag instead of ending this process.
    pub fn on_signals() -> io::Result<Self> {
        let cancellation = Self::default();
        for &signal in ENDING_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&cancellation.0))?;
        }
        ending().spared = usize::MAX;
        Ok(cancellation)
    }

    /// The first Ctrl-C or SIGTERM sets the flag, and a second ends this process with exit code 1.
    pub fn on_first_signal() -> io::Result<Self> {
        let cancellation = Self::default();
        let mut ending = ending();
        ending.spared = ending.spared.max(1);
        ending.watch()?;
        for signal in [SIGINT, SIGTERM] {
            if cfg!(not(unix)) {
                signal_hook::flag::register_conditional_shutdown(signal, 1, Arc::clone(&cancellation.0))?;
            }
            signal_hook::flag::register(signal, Arc::clone(&cancellation.0))?;
        }
        Ok(cancellation)
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn flag(&self) -> &AtomicBool {
        &self.0
    }
}

/// How Ctrl-C and SIGTERM end this process, once they are watched.
struct Ending {
    is_watched: bool,
    /// So many signals are left to a [`Cancellation`].
    spared: usize,
    was_interrupted: bool,
    tasks: BTreeMap<u64, Box<dyn FnOnce() + Send>>,
}

fn ending() -> MutexGuard<'static, Ending> {
    static ENDING: Mutex<Ending> =
        Mutex::new(Ending { is_watched: false, spared: 0, was_interrupted: false, tasks: BTreeMap::new() });
    ENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ending {
    fn watch(&mut self) -> io::Result<()> {
        if !self.is_watched {
            #[cfg(unix)]
            end_on_signals()?;
            self.is_watched = true;
        }
        Ok(())
    }
}

#[cfg(unix)]
fn end_on_signals() -> io::Result<()> {
    // A task may hang, so one more signal ends the process at once.
    let is_ending = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 1, Arc::clone(&is_ending))?;
    }
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let watch = move || {
        for _ in signals.forever() {
            let mut ending = ending();
            if ending.spared > 0 {
                ending.spared -= 1;
                ending.was_interrupted = true;
                continue;
            }
            is_ending.store(true, Ordering::SeqCst);
            for task in std::mem::take(&mut ending.tasks).into_values() {
                task();
            }
            signal_hook::low_level::exit(1);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Whether a signal has asked a [`Cancellation`] to end the run.
pub fn was_interrupted() -> bool {
    ending().was_interrupted
}

/// While this value lives, its task runs before Ctrl-C or SIGTERM ends this process, with exit code 1.
pub struct BeforeEnding(u64);

impl BeforeEnding {
    pub fn run(task: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        let mut ending = ending();
        ending.watch()?;
        let id = ending.tasks.last_key_value().map_or(0, |(last, _)| last + 1);
        ending.tasks.insert(id, Box::new(task));
        Ok(Self(id))
    }
}

impl Drop for BeforeEnding {
    fn drop(&mut self) {
        ending().tasks.remove(&self.0);
    }
}

/// Passes the signals that this process gets on to one child.
#[cfg(unix)]
pub struct Relay(signal_hook::iterator::Signals);

#[cfg(unix)]
impl Relay {
    pub fn start() -> io::Result<Self> {
        use signal_hook::consts::{SIGCHLD, SIGHUP, SIGQUIT};

        signal_hook::iterator::Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map(Self)
    }

    pub fn run(mut self, command: &mut Command) -> io::Result<ExitStatus> {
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
pub struct Relay;

#[cfg(not(unix))]
impl Relay {
    pub fn start() -> io::Result<Self> {
        signal_hook::flag::register(SIGINT, Arc::default()).map(|_| Self)
    }

    pub fn run(self, command: &mut Command) -> io::Result<ExitStatus> {
        command.status()
    }
}
