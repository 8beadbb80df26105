//! `plan-errored`.

use serde_json::json;

use crate::support::samples::with;
use crate::support::{Folder, plan};

#[test]
fn an_errored_plan_blocks_and_raises_nothing_else() {
    let checks = json!([{"address": {"to_display": "a.b"}, "status": "fail"}]);
    let errored = with(plan(&[]), json!({"errored": true, "complete": false, "checks": checks}));
    assert_eq!(Folder::new().check(&errored, &[]).says("`a.b` fails.").findings(), ["block plan-errored -"]);
}
