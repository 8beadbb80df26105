//! From a verdict to an exit code, and the gate in front of the built-in engine's apply.

use std::path::Path;

use super::output::for_terminal;
use super::{Exit, Failure, terminal};
use crate::os::clock::today;
use crate::plan::read_plans;
use crate::policy::Policy;
use crate::render::{Format, render};
use crate::review::report::{PlanReport, Report, Verdict};
use crate::review::{conclude, review_plan};
use crate::rules::analysis::scope::Intent;

/// The verdict from which a plan is refused.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Block,
    Review,
    Never,
}

impl FailOn {
    pub fn plan_exit(self, plan: &PlanReport) -> Exit {
        match (plan.verdict, self) {
            (Verdict::Error, _) => Exit::Failed,
            _ if plan.is_absolutely_blocked() => Exit::Refused,
            (Verdict::Block, Self::Block | Self::Review) | (Verdict::Review, Self::Review) => Exit::Refused,
            _ => Exit::Fine,
        }
    }

    pub fn exit(self, report: &Report, detailed: bool) -> Exit {
        let pending = if detailed && report.has_changes() { Exit::Changes } else { Exit::Fine };
        let worst = report.plans.iter().map(|plan| self.plan_exit(plan)).max();
        worst.unwrap_or(Exit::Failed).max(pending)
    }
}

/// Reviews the plan of the configuration in `dir` and prints the review.
pub fn before_apply(plan_json: &str, dir: &Path, policy: &Policy) -> Result<Exit, Failure> {
    let name = dir.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let intent = Intent::default();
    let mut reviewed = Vec::new();
    for plan in read_plans(plan_json) {
        reviewed.push(review_plan(&name, &plan?, policy, &intent, false));
    }
    let report = conclude(reviewed, policy, &intent.targets, today());
    terminal::print(&(render(&report, Format::Table, for_terminal()) + "\n"))?;
    Ok(FailOn::Block.exit(&report, false))
}
