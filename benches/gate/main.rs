//! Times `plangate check`, with every default rule on and a Markdown report, beside other gates and at two sizes.
//!
//! `cargo bench --bench gate -- [peers] [rego] [scaling] [many] [huge] [saved]` needs GNU `time`, and for `peers` also `jq`,
//! `opa` and `conftest`, which `rego` needs too. `saved` needs `terraform`, and the AWS provider in the mirror that `PLANGATE_TEST_PLUGINS`
//! names. It fails when a target is missed.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::print_stdout,
    reason = "a benchmark prints, and stops on errors"
)]

mod measure;
mod plans;
mod saved;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use measure::{Cost, Job, measure};

const PLANGATE: &str = env!("CARGO_BIN_EXE_plangate");
const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/gate/peers");
const MIB: f64 = 1024.0 * 1024.0;
/// The most memory that a large plan may take, as a share of its size.
const MOST_MEMORY: f64 = 0.8;

/// A name, and what runs in a scratch folder and says whether the targets were met.
type Section = (&'static str, fn(&Path) -> bool);

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let sections: [Section; 6] = [
        ("peers", peers),
        ("rego", rego),
        ("scaling", scaling),
        ("many", many),
        ("huge", huge),
        ("saved", saved::against_the_engine),
    ];
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let mut met = true;
    for (name, run) in
        sections.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name))
    {
        println!("\n## {name}\n");
        met &= run(tempfile::tempdir().unwrap().path());
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn gate<'a>(dir: &'a Path, more: &[&'a str]) -> Job<'a> {
    Job { dir, command: [&[PLANGATE, "check", "--format", "markdown"], more].concat(), good_codes: &[0, 3] }
}

fn target(about: std::fmt::Arguments<'_>, met: bool) -> bool {
    println!("{}: {about}", if met { "met" } else { "MISSED" });
    met
}

/// What each gate costs on one plan.
struct Comparison {
    plan_bytes: usize,
    own: Cost,
    jq: Cost,
    conftest: Cost,
}

fn compare(dir: &Path, copies: usize, runs: usize) -> Comparison {
    let (jq, rego) = (format!("{PEERS}/gate.jq"), format!("{PEERS}/gate.rego"));
    let plan = plans::mixed(copies);
    fs::write(dir.join("plan.json"), &plan).unwrap();
    let peer = |command, good_codes| Job { dir, command, good_codes };
    let [own, jq] =
        measure(runs * 3, [gate(dir, &["plan.json"]), peer(vec!["jq", "-re", "-f", &jq, "plan.json"], &[0, 1])]);
    let [opa] = measure(runs, [peer(vec!["opa", "eval", "-d", &rego, "-i", "plan.json", "data.main.deny"], &[0])]);
    let [conftest] = measure(runs.div_ceil(3), [peer(vec!["conftest", "test", "-p", &rego, "plan.json"], &[0, 1])]);
    println!("A plan of {:.2} MB:", plan.len() as f64 / 1e6);
    for (name, cost) in [("plangate", &own), ("jq", &jq), ("opa", &opa), ("conftest", &conftest)] {
        println!("  {name:9} {cost}  {:6.1} times plangate's time", cost.seconds / own.seconds);
    }
    Comparison { plan_bytes: plan.len(), own, jq, conftest }
}

fn peers(dir: &Path) -> bool {
    let large = compare(dir, 625, 3);
    let piped = vec!["sh", "-c", r#"cat plan.json | "$0" check --format markdown -"#, PLANGATE];
    let [piped] = measure(3, [Job { dir, command: piped, good_codes: &[0, 3] }]);
    println!("  piped in  {piped}");
    let small = compare(dir, 1, 21);

    let against_jq = large.jq.seconds / large.own.seconds;
    let against_conftest = large.conftest.seconds / large.own.seconds;
    let memory = large.own.mib.max(piped.mib) * MIB / large.plan_bytes as f64;
    let when_small = small.jq.seconds / small.own.seconds;
    target(format_args!("{against_jq:.1} times faster than jq (at least 10)"), against_jq >= 10.0)
        & target(
            format_args!("{against_conftest:.0} times faster than conftest (at least 100)"),
            against_conftest >= 100.0,
        )
        & target(
            format_args!("{memory:.2} times the file's size in memory (at most {MOST_MEMORY})"),
            memory <= MOST_MEMORY,
        )
        & target(format_args!("{when_small:.2} times jq's speed on a small plan (at least 1)"), when_small >= 1.0)
}

/// The peers' Rego policy, on top of the default rules.
fn rego(dir: &Path) -> bool {
    let policy = format!("{PEERS}/gate.rego");
    let plan = plans::mixed(625);
    fs::write(dir.join("plan.json"), &plan).unwrap();
    let [without, with] = measure(5, [gate(dir, &["plan.json"]), gate(dir, &["plan.json", "--rego", &policy])]);
    let command = vec!["conftest", "test", "-p", &policy, "plan.json"];
    let [conftest] = measure(1, [Job { dir, command, good_codes: &[0, 1] }]);
    println!("A plan of {:.2} MB:", plan.len() as f64 / 1e6);
    for (name, cost) in [("plangate", &without), ("plangate --rego", &with), ("conftest", &conftest)] {
        println!("  {name:15} {cost}");
    }
    let (faster, memory) = (conftest.seconds / with.seconds, with.mib / conftest.mib);
    target(format_args!("{faster:.1} times faster than conftest (at least 10)"), faster >= 10.0)
        & target(format_args!("{:.0}% of its memory (at most a third)", 100.0 * memory), memory <= 1.0 / 3.0)
}

fn scaling(dir: &Path) -> bool {
    let mut met = true;
    let plain = plans::SHAPES.into_iter().map(|shape| (shape, false));
    for ((name, small, write), with_details) in plain.chain(plans::DIFF_SHAPES.map(|shape| (shape, true))) {
        let dirs = [small, small * 10].map(|size| {
            let dir = tempfile::tempdir_in(dir).unwrap();
            write(dir.path(), size);
            dir
        });
        let has_scope = dirs[0].path().join("scope.txt").exists();
        let arguments: &[_] = match (has_scope, with_details) {
            (true, _) => &["plan.json", "--scope-from", "scope.txt"],
            (_, true) => &["plan.json", "--details"],
            _ => &["plan.json"],
        };
        let [small, large] = measure(9, dirs.each_ref().map(|dir| gate(dir.path(), arguments)));
        let (time, memory) = (large.seconds / small.seconds, large.mib / small.mib);
        met &= target(
            format_args!("{name:14} {small}, ten times the input {large}: time x{time:.1}, memory x{memory:.1}"),
            time <= 12.0 && memory <= 12.0,
        );
    }
    met
}

fn many(dir: &Path) -> bool {
    let plan = plans::mixed(10);
    fs::create_dir(dir.join("plans")).unwrap();
    (0..500).for_each(|number| fs::write(dir.join(format!("plans/{number}.json")), &plan).unwrap());
    let [cost] = measure(3, [gate(dir, &["plans", "--expect", "500"])]);
    let cores = std::thread::available_parallelism().unwrap().get();
    let total = plan.len() as f64 * 500.0 / MIB;
    println!("500 plans, {total:.0} MiB in all: {cost}");
    target(format_args!("{:.2} of {cores} cores busy", cost.cores_busy), cost.cores_busy >= 0.8 * cores as f64)
        & target(format_args!("memory is {:.0}% of the plans' size", 100.0 * cost.mib / total), cost.mib < total / 10.0)
}

fn huge(dir: &Path) -> bool {
    let plan = plans::mixed(6500);
    let size = plan.len() as f64;
    fs::write(dir.join("plan.json"), plan).unwrap();
    let [cost] = measure(3, [gate(dir, &["plan.json"])]);
    target(format_args!("a plan of {:.2} GB: {cost}", size / 1e9), cost.mib * MIB <= MOST_MEMORY * size)
}
