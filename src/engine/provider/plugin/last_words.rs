//! Keeps what a provider printed that may explain its death. Its standard error must be read, or it would block.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

/// Of a panic, the message and the first frames.
const PANIC_LINES: usize = 10;
const OTHER_LINES: usize = 4;
/// A longer line is left out whole, since a secret that was cut would no longer be recognised.
const LINE_BYTES: u64 = 4096;

#[derive(Default)]
pub struct LastWords {
    lines: VecDeque<String>,
    has_panicked: bool,
}

impl LastWords {
    /// Reads to the end of the stream.
    pub fn read(stream: impl Read) -> Self {
        let mut stream = BufReader::new(stream);
        let mut words = Self::default();
        let mut line = Vec::new();
        while let Ok(length @ 1..) = stream.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line) {
            if line.ends_with(b"\n") || (length as u64) < LINE_BYTES {
                words.note(String::from_utf8_lossy(&line).trim());
            } else {
                drop(stream.skip_until(b'\n'));
            }
            line.clear();
        }
        words
    }

    fn note(&mut self, line: &str) {
        if line.is_empty() || is_log_entry(line) {
            return;
        }
        if !self.has_panicked && (line.starts_with("panic: ") || line.starts_with("fatal error: ")) {
            self.has_panicked = true;
            self.lines.clear();
        }
        if self.has_panicked && self.lines.len() == PANIC_LINES {
            return;
        }
        if !self.has_panicked && self.lines.len() == OTHER_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(line.to_owned());
    }

    pub fn into_line(self) -> String {
        Vec::from(self.lines).join(" | ")
    }
}

/// A log quotes requests, with credentials that the engine has never seen and so cannot redact.
fn is_log_entry(line: &str) -> bool {
    line.starts_with('{') || ["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]"].iter().any(|level| line.contains(level))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(printed: &str) -> String {
        LastWords::read(printed.as_bytes()).into_line()
    }

    #[test]
    fn keeps_the_start_of_a_panic_however_long_its_trace() {
        let printed = format!("starting\npanic: nil map\n\ngoroutine 1:\n{}", "\tframe\n".repeat(5000));
        assert_eq!(kept(&printed), format!("panic: nil map | goroutine 1:{}", " | frame".repeat(8)));
    }

    #[test]
    fn keeps_the_last_lines_but_no_log_entry_and_no_part_of_a_long_line() {
        let long = "x".repeat(10_000);
        let printed = format!("a\nb\nc\n{{\"@level\":\"trace\"}}\n12:00 [DEBUG] token\n{long}\nd\ne");
        assert_eq!(kept(&printed), "b | c | d | e");
    }
}
