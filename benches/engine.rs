//! The built-in engine's speed on `terraform_data` resources: against Terraform, and as their number grows.
//!
//! `cargo bench --bench engine` prints the figures and fails if one misses its target. It needs `terraform` on `PATH`.
#![allow(clippy::print_stdout, reason = "the figures are the result")]

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

const PLANGATE: &str = env!("CARGO_BIN_EXE_plangate");
const LEAST_SPEED_UP: f64 = 20.0;
const MOST_GROWTH: f64 = 15.0;
const PARTNERS: [&str; 2] =
    ["${element(terraform_data.a[*].input, count.index)}", "${terraform_data.a.*.input[count.index]}"];
const RUNS: usize = 3;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy, Debug)]
enum Layout {
    /// One block with `count`.
    Counted,
    /// A block each, in chains of ten.
    Chained,
    /// Two blocks with `count`, of which the second picks each partner from a splat of the first.
    Paired,
}

fn blocks(layout: Layout, size: usize) -> Vec<(String, Value)> {
    let chained = |number: usize| match number % 10 {
        0 => json!({"input": "start"}),
        _ => json!({"input": format!("${{terraform_data.r{}.id}}", number - 1)}),
    };
    match layout {
        Layout::Counted => vec![("r".to_owned(), json!({"count": size, "input": "item-${count.index}"}))],
        Layout::Paired => vec![
            ("a".to_owned(), json!({"count": size / 2, "input": "item-${count.index}"})),
            ("b".to_owned(), json!({"count": size / 2, "input": PARTNERS})),
        ],
        Layout::Chained => (0..size).map(|number| (format!("r{number}"), chained(number))).collect(),
    }
}

fn configure(program: &str, dir: &Path, blocks: Vec<(String, Value)>) -> Outcome<()> {
    if program != PLANGATE {
        let config = json!({"resource": {"terraform_data": Value::from_iter(blocks)}});
        return Ok(fs::write(dir.join("main.tf.json"), config.to_string())?);
    }
    let resources = blocks.into_iter().map(|(name, mut block)| {
        (block["type"], block["name"]) = (json!("terraform_data"), json!(name));
        block
    });
    Ok(fs::write(dir.join("main.json"), json!({"resources": Value::from_iter(resources)}).to_string())?)
}

fn seconds(program: &str, dir: &Path, arguments: [&str; 2]) -> Outcome<f64> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(dir).env("CHECKPOINT_DISABLE", "1").stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    if status.success() {
        Ok(start.elapsed().as_secs_f64())
    } else {
        Err(format!("{program} {arguments:?}: {status}").into())
    }
}

/// The median seconds of a first apply and of the no-change plan after it.
fn measure(program: &str, layout: Layout, size: usize) -> Outcome<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        let dir = tempfile::tempdir()?;
        configure(program, dir.path(), blocks(layout, size))?;
        times[0].push(seconds(program, dir.path(), ["apply", "-auto-approve"])?);
        times[1].push(seconds(program, dir.path(), ["plan", "-detailed-exitcode"])?);
    }
    Ok(times.map(|mut runs| {
        runs.sort_by(f64::total_cmp);
        runs[RUNS / 2]
    }))
}

/// Prints how many times `slow` is `fast`, and says whether both ratios are `good`.
fn compare(title: &str, slow: [f64; 2], fast: [f64; 2], good: impl Fn(f64) -> bool) -> bool {
    println!("{title}");
    let mut met = true;
    for (name, (slow, fast)) in ["apply", "no-change plan"].into_iter().zip(slow.into_iter().zip(fast)) {
        let ratio = slow / fast;
        println!(
            "  {name:<15} {slow:>8.3} s / {fast:>7.3} s = {ratio:>6.1}{}",
            if good(ratio) { "" } else { "  MISSED" }
        );
        met &= good(ratio);
    }
    met
}

fn main() -> Outcome<ExitCode> {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let mut met = true;
    for layout in [Layout::Counted, Layout::Chained, Layout::Paired] {
        let title = format!("{layout:?}: Terraform / plangate at 1,000 resources (at least {LEAST_SPEED_UP})");
        let (theirs, ours) = (measure("terraform", layout, 1_000)?, measure(PLANGATE, layout, 1_000)?);
        met &= compare(&title, theirs, ours, |ratio| ratio >= LEAST_SPEED_UP);
        let title = format!("{layout:?}: plangate at 100,000 / at 10,000 resources (at most {MOST_GROWTH})");
        let (large, small) = (measure(PLANGATE, layout, 100_000)?, measure(PLANGATE, layout, 10_000)?);
        met &= compare(&title, large, small, |ratio| ratio <= MOST_GROWTH);
    }
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
