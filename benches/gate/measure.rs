//! The wall time and peak memory of commands.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Job<'a> {
    pub dir: &'a Path,
    pub command: Vec<&'a str>,
    pub good_codes: &'a [i32],
}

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

/// Times each job `runs` times. They take turns, so that a machine whose speed drifts slows them alike.
pub fn measure<const N: usize>(runs: usize, jobs: [Job<'_>; N]) -> [Cost; N] {
    let rounds: Vec<_> = (0..runs).map(|_| jobs.each_ref().map(|job| job.seconds(&[]))).collect();
    std::array::from_fn(|position| {
        let mut seconds: Vec<_> = rounds.iter().map(|round| round[position]).collect();
        seconds.sort_by(f64::total_cmp);
        jobs[position].cost(seconds[runs / 2])
    })
}

impl Job<'_> {
    fn seconds(&self, wrapper: &[&str]) -> f64 {
        let (command, start) = ([wrapper, &self.command].concat(), Instant::now());
        let mut process = Command::new(command[0]);
        process.args(&command[1..]).current_dir(self.dir).stdout(Stdio::null()).stderr(Stdio::null());
        let code = process.status().ok().and_then(|status| status.code());
        assert!(code.is_some_and(|code| self.good_codes.contains(&code)), "{command:?} ended with {code:?}");
        start.elapsed().as_secs_f64()
    }

    /// One more run under GNU `time`. It comes last, when the input is cached and no core waits for the disk.
    fn cost(&self, seconds: f64) -> Cost {
        self.seconds(&["time", "-q", "-f", "%M %P", "-o", "usage.txt"]);
        let usage = std::fs::read_to_string(self.dir.join("usage.txt")).unwrap();
        let usage: Vec<f64> =
            usage.split_whitespace().map(|number| number.trim_end_matches('%').parse().unwrap_or(0.0)).collect();
        Cost { seconds, mib: usage[0] / 1024.0, cores_busy: usage[1] / 100.0 }
    }
}
