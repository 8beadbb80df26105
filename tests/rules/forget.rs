//! `forget`.

use serde_json::json;

use crate::support::{entry, findings};

#[test]
fn forgetting_is_a_review_and_no_destroy() {
    for actions in [&["forget"][..], &["create", "forget"], &["forget", "create"]] {
        let found = findings(&[entry("aws_s3_bucket.a", actions, json!({}), json!({}))]);
        assert_eq!(found, ["review forget aws_s3_bucket.a"]);
    }
}
