//! The wall time and peak memory of a command.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Cost {
    /// The median of the runs.
    pub seconds: f64,
    pub mib: f64,
    pub cores_busy: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:9.1} ms {:7.1} MiB", self.seconds * 1e3, self.mib)
    }
}

/// Runs `command` once under GNU `time`, which also warms the caches, and then `runs` times on its own.
pub fn measure(dir: &Path, runs: usize, good_codes: &[i32], command: &[&str]) -> Cost {
    let run = |command: &[&str]| {
        let start = Instant::now();
        let mut process = Command::new(command[0]);
        let status = process.args(&command[1..]).current_dir(dir).stdout(Stdio::null()).stderr(Stdio::null()).status();
        let code = status.ok().and_then(|status| status.code());
        assert!(code.is_some_and(|code| good_codes.contains(&code)), "{command:?} ended with {code:?}");
        start.elapsed().as_secs_f64()
    };
    run(&[&["time", "-q", "-f", "%M %P", "-o", "usage.txt"], command].concat());
    let usage = std::fs::read_to_string(dir.join("usage.txt")).unwrap();
    let usage: Vec<f64> =
        usage.split_whitespace().map(|number| number.trim_end_matches('%').parse().unwrap_or(0.0)).collect();
    let mut seconds: Vec<_> = (0..runs).map(|_| run(command)).collect();
    seconds.sort_by(f64::total_cmp);
    Cost { seconds: seconds[runs / 2], mib: usage[0] / 1024.0, cores_busy: usage[1] / 100.0 }
}
