//! The `gitlab-terraform` format: the three counts of a merge request's Terraform widget.

use serde_json::json;

use crate::plan::ReplaceOrder;
use crate::review::report::{Report, Verdict};

const MAX_COUNT: usize = 999_999;

pub fn render(report: &Report) -> String {
    // Without the counts GitLab shows the report as failed, where zeros would read as "no changes".
    if report.verdict == Verdict::Error {
        return super::json::render(&json!({"error": "a plan could not be reviewed"}));
    }
    let total = report.total();
    let orders = report.plans.iter().flat_map(|plan| &plan.changes).filter_map(|change| change.order);
    let kept = orders.filter(|order| matches!(order, ReplaceOrder::CreateThenForget | ReplaceOrder::ForgetThenCreate));
    // The widget has no word for a replacement, so it is a create and a delete, as in the engine's own summary.
    super::json::render(&json!({
        "create": total.create.saturating_add(total.replace).min(MAX_COUNT),
        "update": total.update.min(MAX_COUNT),
        "delete": total.delete.saturating_add(total.replace.saturating_sub(kept.count())).min(MAX_COUNT),
    }))
}
