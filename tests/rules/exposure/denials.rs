//! Rules and statements that refused something, and are taken away.

use serde_json::{Value, json};

use crate::rules::exposure::{PRIVILEGE, REVIEWED_INGRESS, is_quiet, opens, policy, raises, with};
use crate::support::{UNKNOWN, create, delete, update};

#[test]
fn a_deleted_deny_rule_counts_unless_another_takes_its_place() {
    for (type_name, rule, as_allow) in [
        (
            "aws_network_acl_rule",
            json!({"network_acl_id": "acl-1", "rule_action": "deny"}),
            json!({"rule_action": "allow"}),
        ),
        (
            "google_compute_firewall",
            json!({"network": "main", "source_ranges": ["10.0.0.0/8"], "deny": [{"protocol": "tcp"}]}),
            json!({"deny": [], "allow": [{"protocol": "tcp"}]}),
        ),
        (
            "azurerm_network_security_rule",
            json!({"network_security_group_name": "a", "access": "Deny", "source_address_prefix": "10.0.0.0/8"}),
            json!({"access": "Allow"}),
        ),
        ("cloudflare_firewall_rule", json!({"zone_id": "z", "action": "block"}), json!({"action": "allow"})),
    ] {
        let (old, new) = (format!("{type_name}.old"), format!("{type_name}.new"));
        raises(&[delete(&old, rule.clone())], REVIEWED_INGRESS);
        is_quiet(&[delete(&old, with(&rule, &as_allow))]);
        is_quiet(&[delete(&old, rule.clone()), create(&new, with(&rule, &json!({"name": "other"})))]);
    }
}

#[test]
fn a_deny_rule_may_go_with_what_it_protects() {
    is_quiet(&[
        delete("aws_network_acl.a", json!({"id": "acl-1", "ingress": [{"action": "deny"}]})),
        delete("aws_network_acl_rule.a", json!({"network_acl_id": "acl-1", "rule_action": "deny"})),
    ]);
}

#[test]
fn a_deny_rule_that_only_previews_no_longer_counts() {
    let armor =
        |preview| json!({"name": "edge", "rule": [{"action": "deny(403)", "preview": preview}, {"action": "allow"}]});
    opens("google_compute_security_policy", &armor(false), &armor(true), REVIEWED_INGRESS);
}

#[test]
fn a_deny_statement_taken_out_of_a_policy_lifts_a_limit() {
    let reading = json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::a/*"});
    let denying = json!({"Effect": "Deny", "Action": "s3:DeleteObject", "Resource": "*"});
    let holding = |statements: Value| json!({"bucket": "a", "policy": policy(&statements)});
    let (strict, loose) = (holding(json!([reading, denying])), holding(json!([reading])));
    opens("aws_iam_policy", &strict, &loose, PRIVILEGE).says("denying statement");
    raises(&[delete("aws_s3_bucket_policy.a", strict.clone())], PRIVILEGE);
    is_quiet(&[delete("aws_s3_bucket.a", json!({"bucket": "a"})), delete("aws_s3_bucket_policy.a", strict.clone())]);
    is_quiet(&[delete("aws_iam_policy.a", strict)]);
}

#[test]
fn rules_that_are_unknown_may_be_the_same_ones() {
    let acl = |egress: Value| json!({"id": "acl-1", "egress": egress});
    is_quiet(&[update("aws_network_acl.a", acl(json!([{"action": "deny"}])), acl(json!(UNKNOWN)))]);
}
