//! The built-in engine's speed: against Terraform and OpenTofu, and as the number of resources grows.
//!
//! `cargo bench --bench engine [-- json | null | aws]` prints the figures and fails if one misses its target. It needs
//! `terraform`, `tofu` and `moto_server` on `PATH`, and a provider mirror in `PLANGATE_TEST_PLUGINS`.
#![allow(clippy::print_stdout, reason = "the figures are the result")]

mod plugins;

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

fn seconds(mut command: Command, dir: &Path) -> Outcome<f64> {
    command.current_dir(dir).env("CHECKPOINT_DISABLE", "1").stdout(Stdio::null()).stderr(Stdio::null());
    let program = command.get_program().to_string_lossy().into_owned();
    let start = Instant::now();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !status.success() {
        return Err(format!("{program} {:?}: {status}", command.get_args()).into());
    }
    Ok(start.elapsed().as_secs_f64())
}

fn median(mut runs: Vec<f64>) -> f64 {
    runs.sort_by(f64::total_cmp);
    runs[runs.len() / 2]
}

/// The median seconds of a first apply and of the no-change plan after it, in a folder that `prepare` fills.
fn measure_in(program: &str, prepare: impl Fn(&Path) -> Outcome<()>) -> Outcome<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..RUNS {
        let dir = tempfile::tempdir()?;
        prepare(dir.path())?;
        for (runs, arguments) in times.iter_mut().zip([["apply", "-auto-approve"], ["plan", "-detailed-exitcode"]]) {
            let mut command = Command::new(program);
            command.args(arguments);
            runs.push(seconds(command, dir.path())?);
        }
    }
    Ok(times.map(median))
}

fn measure(program: &str, layout: Layout, size: usize) -> Outcome<[f64; 2]> {
    measure_in(program, |dir| configure(program, dir, blocks(layout, size)))
}

/// Prints how many times `slow` is `fast`, and says whether that is `good`.
fn compare_step(step: &str, slow: f64, fast: f64, good: impl Fn(f64) -> bool) -> bool {
    let ratio = slow / fast;
    println!("  {step:<15} {slow:>8.3} s / {fast:>7.3} s = {ratio:>6.1}{}", if good(ratio) { "" } else { "  MISSED" });
    good(ratio)
}

fn compare(title: &str, slow: [f64; 2], fast: [f64; 2], good: impl Fn(f64) -> bool) -> bool {
    println!("{title}");
    let apply = compare_step("apply", slow[0], fast[0], &good);
    let plan = compare_step("no-change plan", slow[1], fast[1], &good);
    apply && plan
}

fn main_json() -> Outcome<bool> {
    let mut met = true;
    for layout in [Layout::Counted, Layout::Chained, Layout::Paired] {
        let title = format!("{layout:?}: Terraform / plangate at 1,000 resources (at least {LEAST_SPEED_UP})");
        let (theirs, ours) = (measure("terraform", layout, 1_000)?, measure(PLANGATE, layout, 1_000)?);
        met &= compare(&title, theirs, ours, |ratio| ratio >= LEAST_SPEED_UP);
        let title = format!("{layout:?}: plangate at 100,000 / at 10,000 resources (at most {MOST_GROWTH})");
        let (large, small) = (measure(PLANGATE, layout, 100_000)?, measure(PLANGATE, layout, 10_000)?);
        met &= compare(&title, large, small, |ratio| ratio <= MOST_GROWTH);
    }
    Ok(met)
}

fn main() -> Outcome<ExitCode> {
    let (flags, chosen): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|it| it.starts_with('-'));
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let is_chosen = |part: &str| chosen.is_empty() || chosen.iter().any(|name| name == part);
    let mut met = true;
    if is_chosen("json") {
        met &= main_json()?;
    }
    if is_chosen("null") {
        met &= plugins::null_resources()?;
    }
    if is_chosen("aws") {
        met &= plugins::aws_root()?;
    }
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
