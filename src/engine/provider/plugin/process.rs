//! One provider's process, from its handshake to its end.

use std::io::{self, BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use super::grpc::Endpoint;
use super::last_words::LastWords;
use super::protocol::Protocol;
use super::watchdog::Watchdog;
use crate::lang::error::{At, Result, error, fail};
use crate::os::files;
use crate::os::process::{group, in_background};

/// Tells a provider that an engine started it. It is public, and the same everywhere.
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HANDSHAKE_TIME: Duration = Duration::from_secs(60);
const HANDSHAKE_BYTES: u64 = 16 * 1024;
/// How long a provider that is ending gets to finish.
const GRACE: Duration = Duration::from_millis(500);
const EXIT_POLL: Duration = Duration::from_millis(1);
/// A socket's whole path must fit in about 100 bytes.
const TEMPORARY_PATH_BYTES: usize = 60;

/// Dropping it kills the provider and all that it started.
pub struct Process {
    child: Mutex<Child>,
    last_words: Mutex<Receiver<LastWords>>,
    cause_of_death: OnceLock<String>,
    watchdog: Option<Watchdog>,
    _socket_folder: TempDir,
}

/// What a provider says first.
pub struct Handshake {
    pub protocol: Protocol,
    pub endpoint: Endpoint,
}

impl Process {
    /// `type_name` is the last part of the provider's source address.
    pub fn start(executable: &Path, type_name: &str, working_folder: &Path) -> Result<(Self, Handshake)> {
        let socket_folder = files::private_folder_in(&short_temporary_path()).at("cannot make a temporary folder")?;
        let watchdog = Watchdog::start(socket_folder.path());
        let mut command = command(executable, type_name, socket_folder.path());
        match &watchdog {
            Some(watchdog) => watchdog.watch(&mut command),
            None => group::lead(&mut command),
        }
        let (stdout, stdout_end) = io::pipe().at("cannot make a pipe")?;
        let (stderr, stderr_end) = io::pipe().at("cannot make a pipe")?;
        let first_line = first_line_of(stdout).at("cannot start a thread")?;
        let last_words = in_background(move || LastWords::read(stderr)).at("cannot start a thread")?;
        command.current_dir(working_folder).stdin(Stdio::null()).stdout(stdout_end).stderr(stderr_end);
        let child = command.spawn().at(format_args!("cannot run {}", executable.display()))?;
        // The command holds our copies of the pipes' ends, which would hide the provider's death.
        drop(command);
        let process = Self {
            child: Mutex::new(child),
            last_words: Mutex::new(last_words),
            cause_of_death: OnceLock::new(),
            watchdog,
            _socket_folder: socket_folder,
        };
        let handshake = process.await_handshake(&first_line)?;
        Ok((process, handshake))
    }

    fn await_handshake(&self, first_line: &Receiver<String>) -> Result<Handshake> {
        let Ok(line) = first_line.recv_timeout(HANDSHAKE_TIME) else {
            fail!("it did not answer within {} seconds", HANDSHAKE_TIME.as_secs());
        };
        if line.is_empty() {
            fail!("it ended at once: {}", self.cause_of_death().unwrap_or("it closed its output"));
        }
        Handshake::parse(&line)
    }

    /// Its exit status and last words, or `None` if it is still running after a moment.
    pub fn cause_of_death(&self) -> Option<&str> {
        let status = self.await_exit()?;
        Some(self.cause_of_death.get_or_init(|| {
            let last_words = self.last_words.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(GRACE);
            match last_words.unwrap_or_default().into_line() {
                words if words.is_empty() => status.to_string(),
                words => format!("{status}: {words}"),
            }
        }))
    }

    /// Gives it a moment to end by itself.
    pub fn await_exit(&self) -> Option<ExitStatus> {
        let deadline = Instant::now() + GRACE;
        loop {
            let status = self.child.lock().unwrap_or_else(PoisonError::into_inner).try_wait().ok()?;
            if status.is_some() || Instant::now() > deadline {
                return status;
            }
            thread::sleep(EXIT_POLL);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = self.child.get_mut().unwrap_or_else(PoisonError::into_inner);
        if self.watchdog.take().is_none() && matches!(child.try_wait(), Ok(None)) {
            group::kill(child.id());
        }
        drop(child.kill());
        drop(child.wait());
    }
}

fn short_temporary_path() -> PathBuf {
    let usual = std::path::absolute(env::temp_dir()).unwrap_or_default();
    if cfg!(unix) && usual.as_os_str().len() > TEMPORARY_PATH_BYTES { "/tmp".into() } else { usual }
}

/// The provider inherits the rest of the environment, where its credentials are.
fn command(executable: &Path, type_name: &str, socket_folder: &Path) -> Command {
    let mut command = Command::new(executable);
    command.env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
    // The private folder keeps others from the socket, so there is no need for TLS.
    command.env("PLUGIN_UNIX_SOCKET_DIR", socket_folder).env_remove("PLUGIN_CLIENT_CERT");
    command.env_remove("PLUGIN_UNIX_SOCKET_GROUP").env_remove("PLUGIN_MULTIPLEX_GRPC");
    // Unless told otherwise, a provider spends much of its time on a trace that nobody reads.
    let own_log = format!("TF_LOG_PROVIDER_{}", type_name.to_uppercase().replace('-', "_"));
    command.env("TF_LOG_SDK", "off").env("TF_LOG_PROVIDER", "off").env(own_log, "off");
    // At Go's default of 100, collecting garbage takes a large part of a provider's time.
    if std::env::var_os("GOGC").is_none() {
        command.env("GOGC", "200");
    }
    command
}

/// The line is empty if the stream ends first. What follows it is discarded.
fn first_line_of(stream: impl Read + Send + 'static) -> io::Result<Receiver<String>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        drop(stream.by_ref().take(HANDSHAKE_BYTES).read_until(b'\n', &mut line));
        drop(sender.send(String::from_utf8_lossy(&line).into_owned()));
        drop(io::copy(&mut stream, &mut io::sink()));
    })?;
    Ok(receiver)
}

impl Handshake {
    /// Reads a line such as `1|6|unix|/tmp/plugin42|grpc|`.
    fn parse(line: &str) -> Result<Self> {
        let fields: Vec<&str> = line.trim().split('|').collect();
        let ["1", version, network, address, rest @ ..] = fields.as_slice() else {
            fail!("its first line of output is not a provider's handshake");
        };
        let protocol = version.parse().ok().and_then(Protocol::numbered).filter(|_| rest.first() == Some(&"grpc"));
        let protocol =
            protocol.ok_or_else(|| error!("it speaks neither protocol 5 nor 6; use another version of it"))?;
        let endpoint = match (*network, address.parse::<SocketAddr>()) {
            ("unix", _) => Endpoint::Unix(address.into()),
            ("tcp", Ok(address)) if address.ip().is_loopback() => Endpoint::Loopback(address),
            _ => fail!("it listens on neither a Unix socket nor the loopback address"),
        };
        Ok(Self { protocol, endpoint })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_handshake_and_refuses_what_it_cannot_speak() {
        let outcome = |line| Handshake::parse(line).map(|it| it.protocol).map_err(|error| error.0);
        assert_eq!(outcome("1|5|unix|/tmp/plugin1|grpc|\n"), Ok(Protocol::Five));
        assert_eq!(outcome("1|6|tcp|127.0.0.1:1234|grpc\r\n"), Ok(Protocol::Six));
        for (line, why) in [
            ("1|4|unix|/tmp/plugin1|netrpc|", "neither protocol"),
            ("1|5|unix|/tmp/plugin1", "neither protocol"),
            ("1|6|tcp|192.0.2.1:1234|grpc|", "loopback"),
            ("usage: tool [options]", "handshake"),
        ] {
            assert!(outcome(line).is_err_and(|error| error.contains(why)), "{line}");
        }
    }
}
