//! Ends a provider when this process ends, even by `kill -9`. A provider itself outlives its connection.
//!
//! The watchdog is a shell that waits on a pipe which only this process holds open. It leads a process group, which the
//! provider joins before it runs, and it ends that group when the pipe closes. So there is no moment at which a provider
//! is unwatched, and no process id that could have been given to another by then. Being in that group also keeps a
//! terminal's Ctrl-C from the provider.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::os::process::group;

const SCRIPT: &str = r#"trap '' HUP INT TERM TTIN TTOU; read -r _; rm -rf -- "$1"; kill -s KILL 0"#;

pub struct Watchdog(Child);

impl Watchdog {
    /// It also removes `socket_folder`. `None` where there is no shell, as on Windows.
    pub fn start(socket_folder: &Path) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "plangate-watchdog"]).arg(socket_folder);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        group::lead(&mut shell);
        shell.spawn().ok().map(Self)
    }

    pub fn watch(&self, provider: &mut Command) {
        group::join(provider, self.0.id());
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        group::kill(self.0.id());
        drop(self.0.wait());
    }
}
