//! Reviews plans with the library: `cargo run --example review -- examples/plans/database.json`.

use std::io::Write;
use std::process::ExitCode;

use plangate::{Format, PlanFile, Policy, Review, Verdict};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let plans: Vec<_> = std::env::args_os().skip(1).map(PlanFile::read).collect();
    let policy = Policy::load(["strict"])?;
    let report = Review::new(&policy).run(&plans);
    std::io::stdout().write_all(report.render(Format::Markdown).as_bytes())?;
    Ok(if report.verdict == Verdict::Pass { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
