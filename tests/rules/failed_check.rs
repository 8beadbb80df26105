//! `failed-check`.

use serde_json::json;

use crate::rules::findings_with;
use crate::support::Folder;
use crate::support::samples::{NONE, real_plan};

#[test]
fn only_a_failed_check_is_a_finding() {
    let run = Folder::new().check(&real_plan("failed-check"), &[]).says("Fewer than two replicas.");
    assert_eq!(run.findings(), ["review failed-check -"]);
    let old_form = json!({"condition_results": [{"address": "a.b", "result": false, "error_message": "no"}]});
    assert_eq!(findings_with(&[], old_form), ["review failed-check -"]);
    for status in ["pass", "unknown"] {
        assert_eq!(
            findings_with(&[], json!({"checks": [{"address": {"to_display": "check.a"}, "status": status}]})),
            NONE
        );
    }
}
