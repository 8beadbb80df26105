//! `disruptive-update` on rules, routes and schedules that come to refuse what they served.

use serde_json::{Value, json};

use crate::rules::Rule;
use crate::support::samples::with;
use crate::support::{UNKNOWN, create, delete, unchanged, update};

const RULE: Rule = Rule("disruptive-update");
const OUTRANKS: &str = "outranks one that admits traffic";
const SHUTS_OUT: &str = "shuts out everyone";

fn azure(access: &str, priority: u32, port: &str, source: &str) -> Value {
    json!({"name": format!("{access}{port}"), "network_security_group_name": "web", "resource_group_name": "shop",
        "direction": "Inbound", "access": access, "priority": priority, "protocol": "*",
        "destination_port_range": port, "source_address_prefix": source, "destination_address_prefix": "*"})
}

fn kept(rule: Value) -> Value {
    unchanged("azurerm_network_security_rule.allow", rule)
}

fn added(rule: Value) -> Value {
    create("azurerm_network_security_rule.deny", rule)
}

#[test]
fn a_deny_that_moves_ahead_of_an_allow_or_an_allow_behind_a_deny() {
    let (https, rest) = (|at| azure("Allow", at, "443", "Internet"), |at| azure("Deny", at, "*", "*"));
    let moved = |to| update("azurerm_network_security_rule.deny", rest(4000), rest(to));
    RULE.says(&[kept(https(500)), moved(400)], OUTRANKS);
    RULE.is_quiet(&[kept(https(500)), moved(600)]);

    let deny = || unchanged("azurerm_network_security_rule.deny", rest(1000));
    let moved = |to| update("azurerm_network_security_rule.allow", https(500), https(to));
    RULE.says(&[deny(), moved(2000)], "azurerm_network_security_rule.allow: A rule that denies");
    RULE.is_quiet(&[deny(), moved(900)]);
    RULE.is_quiet(&[deny(), delete("azurerm_network_security_rule.allow", https(500))]);
}

#[test]
fn a_new_deny_counts_if_it_covers_what_an_allow_admits() {
    let database = || kept(azure("Allow", 500, "5432", "10.1.0.0/16"));
    RULE.says(&[database(), added(azure("Deny", 300, "5000-6000", "10.0.0.0/8"))], OUTRANKS);
    for (priority, port, source) in
        [(4096, "*", "*"), (300, "3306", "*"), (300, "*", "10.1.2.3"), (300, "*", "Internet"), (300, "*", UNKNOWN)]
    {
        RULE.is_quiet(&[database(), added(azure("Deny", priority, port, source))]);
    }
    let other_group = with(azure("Deny", 300, "*", "*"), json!({"network_security_group_name": "batch"}));
    RULE.is_quiet(&[database(), added(other_group)]);

    let everything = || kept(azure("Allow", 500, "*", "*"));
    RULE.says(&[everything(), added(azure("Deny", 300, "443", "*"))], OUTRANKS);
    RULE.is_quiet(&[everything(), added(azure("Deny", 300, "23", "*"))]);
    RULE.is_quiet(&[kept(azure("Allow", 500, "22", "*")), added(azure("Deny", 300, "22", "*"))]);
}

#[test]
fn the_copy_of_a_rule_in_its_group_does_not_hide_a_change() {
    let (old, new) = (azure("Allow", 500, "443", "*"), azure("Deny", 500, "443", "*"));
    let group = json!({"name": "web", "resource_group_name": "shop", "security_rule": [old]});
    let flipped = update("azurerm_network_security_rule.a", old, with(new, json!({"name": "Allow443"})));
    RULE.says(&[unchanged("azurerm_network_security_group.a", group), flipped], "refuses the traffic that it admitted");
}

#[test]
fn an_early_deny_of_everything_needs_no_allow_in_the_plan() {
    let egress = |priority| {
        json!({"name": "d", "network": "n", "direction": "EGRESS", "priority": priority,
            "deny": [{"protocol": "all"}], "destination_ranges": ["0.0.0.0/0"]})
    };
    let firewall = |values| create("google_compute_firewall.deny", values);
    RULE.says(&[firewall(egress(0))], SHUTS_OUT);
    RULE.is_quiet(&[firewall(egress(65534))]);
    RULE.is_quiet(&[firewall(with(egress(0), json!({"target_tags": ["quarantine"]})))]);
    let exception =
        with(egress(900), json!({"name": "a", "deny": [], "allow": [{"protocol": "tcp", "ports": ["443"]}]}));
    RULE.is_quiet(&[firewall(egress(1000)), create("google_compute_firewall.allow", exception)]);

    let entry = |acl, number, range| {
        let values = json!({"network_acl_id": acl, "rule_number": number, "egress": false, "protocol": "-1",
            "rule_action": "deny", "cidr_block": range});
        create("aws_network_acl_rule.a", values)
    };
    RULE.says(&[entry("acl-1", 10, "0.0.0.0/0")], SHUTS_OUT);
    RULE.is_quiet(&[entry("acl-1", 10, "192.0.2.0/24")]);
    RULE.is_quiet(&[entry("acl-1", 32000, "0.0.0.0/0")]);
    RULE.is_quiet(&[entry(UNKNOWN, 10, "0.0.0.0/0")]);
}

#[test]
fn a_default_that_turns_to_deny_unless_it_makes_an_allow_list() {
    let rule = |action, priority: u32, range| json!({"action": action, "priority": priority, "match": [{"config": [{"src_ip_ranges": [range]}]}]});
    let (open, closed) = (rule("allow", 2_147_483_647, "*"), rule("deny(403)", 2_147_483_647, "*"));
    let policy = |rules: Value| {
        let named = |rules| json!({"name": "edge", "rule": rules});
        [update("google_compute_security_policy.a", named(json!([open])), named(rules))]
    };
    RULE.says(&policy(json!([closed])), "refuses the traffic that it admitted");
    RULE.says(&policy(json!([rule("deny(403)", 10, "*"), open])), OUTRANKS);
    RULE.is_quiet(&policy(json!([rule("allow", 10, "192.0.2.0/24"), closed])));
    RULE.is_quiet(&policy(json!([rule("deny(403)", 10, "192.0.2.0/24"), open])));

    let acl = |action: &str, rules| json!({"default_action": [{action: [{}]}], "rule": rules});
    let blocked = |rules| [update("aws_wafv2_web_acl.a", acl("allow", json!([])), acl("block", rules))];
    RULE.says(&blocked(json!([])), "blocked by default");
    RULE.is_quiet(&blocked(json!([{"name": "office", "action": [{"allow": [{}]}]}])));
}

#[test]
fn routes_lists_and_switches_that_serve_nobody() {
    let block = |expression| json!([{"action": "block", "expression": expression}]);
    let intentions = |action| json!({"Sources": [{"Name": "web", "Action": action}]}).to_string();
    RULE.tells_apart(
        "review",
        json!([
            ["aws_ec2_transit_gateway_route", "blackhole", false, true, null],
            ["azurerm_route", "next_hop_type", "VirtualAppliance", "None", "VirtualNetworkGateway"],
            ["ibm_is_vpc_routing_table_route", "action", "deliver", "drop", "delegate"],
            ["aws_route53_resolver_firewall_domain_list", "domains", ["a.example."], ["*."], ["*.a.example."]],
            ["aws_iam_role_policy_attachments_exclusive", "policy_arns", ["a", "b"], [], ["a"]],
            ["aws_acmpca_certificate_authority", "enabled", true, false, null],
            ["azurerm_monitor_autoscale_setting", "profile.capacity.maximum", 4, 0, 3],
            ["cloudflare_ruleset", "rules", [], block("true"), block("ip.src eq 192.0.2.1")],
            ["consul_config_entry", "config_json", intentions("allow"), intentions("deny"), intentions("ALLOW")],
            ["linode_firewall", "outbound_policy", "ACCEPT", "DROP", "ACCEPT"],
            ["fastly_service_vcl", "backend", [{"name": "a"}], [], [{"name": "b"}]]
        ]),
    );
}

#[test]
fn a_new_schedule_to_zero_on_a_group_that_exists() {
    let schedule = |size: i32| {
        let values = json!({"autoscaling_group_name": "api", "min_size": 0, "max_size": -1, "desired_capacity": size});
        create("aws_autoscaling_schedule.night", values)
    };
    RULE.says(&[schedule(0)], "takes all of its capacity away");
    RULE.is_quiet(&[schedule(2)]);
    RULE.is_quiet(&[schedule(0), create("aws_autoscaling_group.a", json!({"name": "api"}))]);
}

#[test]
fn an_action_that_regenerates_keys() {
    let action = |name| [create("azapi_resource_action.a", json!({"action": name, "method": "POST", "when": "apply"}))];
    RULE.says(&action("regenerateKey"), "replaces keys");
    RULE.says(&action("powerOff"), "interrupts the service");
    RULE.is_quiet(&action("listKeys"));
}

#[test]
fn a_rename_is_a_notice_only_where_the_delete_cannot_undo_the_create() {
    let levels = |type_name: &str, values: Value| {
        let old = delete(&format!("{type_name}.old"), with(values.clone(), json!({"id": "1"})));
        let findings = Rule("rename-destroys").findings(&crate::support::plan(&[
            old,
            create(&format!("{type_name}.new"), with(values, json!({"id": UNKNOWN}))),
        ]));
        findings.iter().map(|found| found.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(levels("datadog_dashboard", json!({"title": "Shop", "layout_type": "ordered"})), ["notice"]);
    let grant = json!({"project": "p", "role": "roles/logging.logWriter", "member": "group:a@example.com"});
    assert_eq!(levels("google_project_iam_member", grant), ["review"]);
}

#[test]
fn a_user_that_can_hold_no_keys_may_go() {
    let rule = Rule("disruptive-destroy");
    rule.is_quiet(&[delete("aws_iam_user.a", json!({"name": "a", "force_destroy": false}))]);
    rule.says(&[delete("aws_iam_user.a", json!({"name": "a", "force_destroy": true}))], "removes an identity");
}
