//! `public-ingress`.

use serde_json::{Value, json};

use crate::rules::exposure::{
    BLOCKED_INGRESS as BLOCKED, UNDECIDED, access_findings, configured, is_quiet, is_quiet_on, raises, raises_on,
    reference, with,
};
use crate::support::{Folder, UNKNOWN, create, delete, entry, plan, replace, unchanged, update};

const GROUP: &str = "aws_security_group.web";
const RULE: &str = "aws_vpc_security_group_ingress_rule.a";
const OTHER_RULE: &str = "aws_vpc_security_group_ingress_rule.b";
const FIREWALL: &str = "google_compute_firewall.a";
const NSG: &str = "azurerm_network_security_group.a";
const NSG_RULE: &str = "azurerm_network_security_rule.a";

fn inline(cidr: &str, first: i32, last: i32) -> Value {
    json!({"cidr_blocks": [cidr], "protocol": "tcp", "from_port": first, "to_port": last})
}

fn group(rules: &[Value]) -> Value {
    json!({"id": "sg-1", "name": "web", "ingress": rules})
}

fn separate(cidr: &str, port: i32) -> Value {
    json!({"security_group_id": "sg-1", "cidr_ipv4": cidr, "ip_protocol": "tcp", "from_port": port, "to_port": port})
}

fn firewall(more: &Value) -> Value {
    let allow = json!([{"protocol": "tcp", "ports": ["22"]}]);
    with(
        &json!({"project": "p", "network": "default", "priority": 1000, "source_ranges": ["0.0.0.0/0"], "allow": allow}),
        more,
    )
}

fn nsg_rule(more: &Value) -> Value {
    let rule = json!({
        "resource_group_name": "rg", "network_security_group_name": "nsg", "direction": "Inbound", "access": "Allow",
        "priority": 200, "protocol": "Tcp", "source_address_prefix": "*", "destination_port_range": "22",
        "destination_address_prefix": "*"
    });
    with(&rule, more)
}

fn nsg(rules: &[Value]) -> Value {
    json!({"name": "nsg", "resource_group_name": "rg", "security_rule": rules})
}

#[test]
fn aws_in_every_spelling() {
    raises(&[create(GROUP, group(&[inline("0.0.0.0/0", 22, 22)]))], BLOCKED).says("Opens TCP port 22 to the internet");
    raises(&[create("aws_default_security_group.a", group(&[inline("0.0.0.0/0", 80, 443)]))], BLOCKED)
        .says("ports 80-443");
    let all =
        json!({"type": "ingress", "ipv6_cidr_blocks": ["::/0"], "protocol": "-1", "from_port": 443, "to_port": 443});
    raises(&[create("aws_security_group_rule.a", all.clone())], BLOCKED).says("every port and protocol");
    is_quiet(&[create("aws_security_group_rule.a", with(&all, &json!({"type": "egress"})))]);
    raises(&[create(RULE, with(&separate("0.0.0.0/0", -1), &json!({"ip_protocol": "icmp"})))], BLOCKED)
        .says("Opens ICMP");
    is_quiet(&[create(RULE, separate("10.0.0.0/8", 22)), create(OTHER_RULE, separate("203.0.113.0/24", 22))]);
    is_quiet(&[create(
        "aws_network_acl_rule.a",
        json!({"cidr_block": "0.0.0.0/0", "rule_action": "allow", "protocol": "-1"}),
    )]);
}

#[test]
fn web_ports_alone_are_a_notice() {
    let web = [inline("0.0.0.0/0", 80, 80), inline("0.0.0.0/0", 443, 443)];
    raises(&[create(GROUP, group(&web))], "notice public-ingress");
    let ssh = inline("0.0.0.0/0", 22, 22);
    raises(&[update(GROUP, group(std::slice::from_ref(&ssh)), group(&[ssh, web[0].clone()]))], "notice public-ingress");
}

#[test]
fn only_what_was_closed_counts() {
    let (narrow, wide) = (group(&[inline("0.0.0.0/0", 22, 22)]), group(&[inline("0.0.0.0/0", 22, 25)]));
    raises(&[update(GROUP, narrow.clone(), wide.clone())], BLOCKED).says("TCP ports 23-25");
    is_quiet(&[update(GROUP, wide, narrow.clone())]);
    is_quiet(&[replace(GROUP, narrow.clone(), with(&narrow, &json!({"id": UNKNOWN})))]);
    let v6 = with(&separate("", 22), &json!({"cidr_ipv6": "::/0"}));
    raises(&[unchanged(GROUP, narrow), create(RULE, v6)], BLOCKED);
}

#[test]
fn an_open_rule_may_be_renamed_replaced_or_moved() {
    let (open, in_group) = (separate("0.0.0.0/0", 22), group(&[inline("0.0.0.0/0", 22, 22)]));
    is_quiet(&[delete(RULE, open.clone()), create(OTHER_RULE, open.clone())]);
    is_quiet(&[replace(RULE, open.clone(), with(&open, &json!({"security_group_id": UNKNOWN})))]);
    is_quiet(&[update(GROUP, in_group.clone(), group(&[])), create(RULE, open.clone())]);
    is_quiet(&[delete(RULE, open.clone()), update(GROUP, group(&[]), in_group)]);
    raises(&[replace(RULE, open.clone(), with(&open, &json!({"security_group_id": "sg-2"})))], BLOCKED);
}

#[test]
fn ranges_add_up_across_the_rules_of_a_group() {
    raises(&[unchanged(RULE, separate("0.0.0.0/1", 22)), create(OTHER_RULE, separate("128.0.0.0/1", 22))], BLOCKED);
    let [a, b] = ["32.0.0.0/4", "48.0.0.0/4"];
    raises(&[unchanged(RULE, separate(a, 22)), create(OTHER_RULE, separate(b, 22))], BLOCKED).says("adds up");
    is_quiet(&[unchanged(RULE, separate(a, 23)), create(OTHER_RULE, separate(b, 22))]);

    let of_new_group = |cidr| with(&separate(cidr, 22), &json!({"security_group_id": UNKNOWN}));
    let entries =
        [create(GROUP, json!({"id": UNKNOWN})), create(RULE, of_new_group(a)), create(OTHER_RULE, of_new_group(b))];
    let link = json!({"security_group_id": reference("aws_security_group.web.id")});
    let run = Folder::new().check(&configured(&entries, &json!({RULE: link, OTHER_RULE: link})), &[]);
    assert_eq!(access_findings(&run), [format!("{BLOCKED} {RULE}"), format!("{BLOCKED} {OTHER_RULE}")]);
}

#[test]
fn unknown_and_sensitive_ports_are_not_taken_for_harmless() {
    let unknown = with(&separate("0.0.0.0/0", 0), &json!({"from_port": UNKNOWN, "to_port": UNKNOWN}));
    raises(&[create(RULE, unknown)], BLOCKED).says("unknown until apply");
    let mut secret = create(RULE, separate("0.0.0.0/0", 48213));
    secret["change"]["after_sensitive"] = json!({"from_port": true, "to_port": true});
    raises_on(&plan(&[secret]), BLOCKED).never_says("48213");
}

#[test]
fn lightsail_is_open_unless_it_names_sources() {
    const PORTS: &str = "aws_lightsail_instance_public_ports.a";
    let ports = |cidrs: Value| {
        let info = json!({"protocol": "tcp", "from_port": 22, "to_port": 22, "ipv6_cidrs": UNKNOWN, "cidr_list_aliases": UNKNOWN});
        [create(PORTS, json!({"instance_name": "a", "port_info": [with(&info, &json!({"cidrs": cidrs}))]}))]
    };
    let block = json!({PORTS: {"port_info": [{"protocol": {"constant_value": "tcp"}}]}});
    raises_on(&configured(&ports(json!(UNKNOWN)), &block), BLOCKED).says("names no source");
    is_quiet(&ports(json!(["10.0.0.0/8"])));
}

#[test]
fn google_firewalls() {
    for open in [json!({"direction": UNKNOWN}), json!({"source_ranges": null}), json!({"allow": [{"protocol": "all"}]})]
    {
        raises(&[create(FIREWALL, firewall(&open))], BLOCKED);
    }
    let deny = json!({"allow": [], "deny": [{"protocol": "all"}]});
    let tagged = json!({"source_ranges": null, "source_tags": ["bastion"]});
    for closed in [
        json!({"direction": "EGRESS"}),
        json!({"disabled": true}),
        json!({"source_ranges": ["35.235.240.0/20"]}),
        tagged,
        deny.clone(),
    ] {
        is_quiet(&[create(FIREWALL, firewall(&closed))]);
    }
    raises(&[update(FIREWALL, firewall(&json!({"disabled": true})), firewall(&json!({})))], BLOCKED);
    let (some, all) = (firewall(&json!({"target_tags": ["bastion"]})), firewall(&json!({})));
    raises(&[update(FIREWALL, some.clone(), all.clone())], BLOCKED);
    let linked = json!({"network": "https://www.googleapis.com/compute/v1/projects/p/global/networks/default"});
    is_quiet(&[update(FIREWALL, with(&all, &linked), some)]);
    is_quiet(&[unchanged("google_compute_firewall.deny", firewall(&deny)), create(FIREWALL, all)]);
}

#[test]
fn google_policies_and_databases() {
    let matching =
        json!([{"src_ip_ranges": ["0.0.0.0/0"], "layer4_configs": [{"ip_protocol": "tcp", "ports": ["3389"]}]}]);
    let rule = |action| json!({"firewall_policy": "a", "action": action, "direction": "INGRESS", "match": matching});
    raises(&[create("google_compute_network_firewall_policy_rule.a", rule("allow"))], BLOCKED).says("3389");
    is_quiet(&[create("google_compute_firewall_policy_rule.a", rule("deny"))]);
    let sql = |cidr| json!({"settings": [{"ip_configuration": [{"authorized_networks": [{"value": cidr}]}]}]});
    raises(&[update("google_sql_database_instance.a", sql("203.0.113.0/24"), sql("0.0.0.0/0"))], BLOCKED)
        .says("the database");
    is_quiet(&[update(
        "google_sql_database_instance.a",
        sql("0.0.0.0/0"),
        with(&sql("0.0.0.0/0"), &json!({"name": "b"})),
    )]);
}

#[test]
fn azure_security_groups() {
    let halves = json!({"source_address_prefix": "", "source_address_prefixes": ["0.0.0.0/1", "128.0.0.0/1"]});
    let ranges = json!({"destination_port_range": null, "destination_port_ranges": ["443", "3000-4000"]});
    let words = ["Internet", "Any", "0.0.0.0/0"].map(|word| json!({"source_address_prefix": word}));
    for open in words.into_iter().chain([halves, ranges, json!({"protocol": "*", "destination_port_range": "*"})]) {
        raises(&[create(NSG_RULE, nsg_rule(&open))], BLOCKED);
    }
    for closed in [
        json!({"access": "Deny"}),
        json!({"direction": "Outbound"}),
        json!({"source_address_prefix": "VirtualNetwork"}),
    ] {
        is_quiet(&[create(NSG, nsg(&[nsg_rule(&closed)]))]);
    }
    let https = nsg_rule(&json!({"protocol": "*", "destination_port_range": "443"}));
    raises(&[create(NSG, nsg(&[https]))], "notice public-ingress");
}

#[test]
fn azure_priorities_decide() {
    let (allow, deny) = (nsg_rule(&json!({})), |priority| nsg_rule(&json!({"access": "Deny", "priority": priority})));
    is_quiet(&[create(NSG, nsg(&[allow.clone(), deny(100)]))]);
    raises(&[create(NSG, nsg(&[allow.clone(), deny(4096)]))], BLOCKED);
    let both = unchanged(NSG, nsg(&[allow, deny(100)]));
    raises(&[both, delete(NSG_RULE, deny(100))], BLOCKED).says("No longer denies TCP port 22");
    let flipped = update(NSG_RULE, deny(100), nsg_rule(&json!({"priority": 100})));
    raises(&[unchanged(NSG, nsg(&[deny(100)])), flipped], BLOCKED);
}

#[test]
fn azure_address_ranges() {
    let range = |first, last| json!({"server_id": "s", "start_ip_address": first, "end_ip_address": last});
    raises(&[create("azurerm_mssql_firewall_rule.a", range("0.0.0.0", "255.255.255.255"))], BLOCKED);
    is_quiet(&[create("azurerm_postgresql_flexible_server_firewall_rule.a", range("10.0.0.0", "10.255.255.255"))]);
    raises(&[create("azurerm_redis_firewall_rule.a", json!({"start_ip": "1.0.0.0", "end_ip": "223.0.0.0"}))], BLOCKED);
}

#[test]
fn a_cluster_is_open_by_default_but_may_not_lose_its_list() {
    const AKS: &str = "azurerm_kubernetes_cluster.a";
    let open = json!({"api_server_access_profile": []});
    is_quiet(&[
        create(AKS, open.clone()),
        create("google_container_cluster.a", json!({"master_authorized_networks_config": UNKNOWN})),
    ]);
    let listed = json!({"api_server_access_profile": [{"authorized_ip_ranges": ["203.0.113.0/24"]}]});
    raises(&[update(AKS, listed, open)], BLOCKED).says("the Kubernetes API");
    let eks =
        |public| json!({"vpc_config": [{"endpoint_public_access": public, "public_access_cidrs": ["0.0.0.0/0"]}]});
    raises(&[update("aws_eks_cluster.a", eks(false), eks(true))], BLOCKED);
}

#[test]
fn what_is_opened_is_said_in_words() {
    let opening = |protocol: &str, first: i32, last: i32| {
        let ports = json!({"ip_protocol": protocol, "from_port": first, "to_port": last});
        [create(RULE, with(&separate("0.0.0.0/0", 0), &ports))]
    };
    for (protocol, first, last, words) in [
        ("tcp", 0, 65535, "every TCP port"),
        ("udp", 1, 65535, "every UDP port"),
        ("tcp", 2, 65535, "TCP ports 2-65535"),
        ("tcp", 0, 65534, "TCP ports 0-65534"),
        ("icmp", 8, 0, "ICMP type 8"),
        ("icmp", -1, -1, "ICMP"),
        ("200", 0, 0, "protocol 200"),
        ("unheard-of", 0, 0, "another protocol"),
    ] {
        raises(&opening(protocol, first, last), BLOCKED).says(&format!("Opens {words} to the"));
    }
    raises(&opening("icmp", 3, 4), "notice public-ingress");
    let any = nsg_rule(&json!({"protocol": "*", "destination_port_range": "*"}));
    raises(&[create(NSG_RULE, any)], BLOCKED).says("Opens every port and protocol");
    let neighbours = json!({"allow": [{"protocol": "esp"}, {"protocol": "ah"}]});
    raises(&[create(FIREWALL, firewall(&neighbours))], BLOCKED).says("Opens ESP and AH to");
    let overlapping = [inline("0.0.0.0/0", 22, 30), inline("0.0.0.0/0", 20, 25)];
    raises(&[create(GROUP, group(&overlapping))], BLOCKED).says("Opens TCP ports 20-30 to");
}

#[test]
fn only_the_wide_sources_are_named() {
    let sources = json!({"source_ranges": ["203.0.113.0/24", "0.0.0.0/0"]});
    raises(&[create(FIREWALL, firewall(&sources))], BLOCKED).says(r#"to the internet (`\"0.0.0.0/0\"`)."#);
}

#[test]
fn an_unknown_source_means_everyone_only_where_the_provider_computes_an_unset_one() {
    const PORTS: &str = "aws_lightsail_instance_public_ports.a";
    let ports =
        [create(PORTS, json!({"port_info": [{"protocol": "tcp", "from_port": 22, "to_port": 22, "cidrs": UNKNOWN}]}))];
    let set = configured(&ports, &json!({PORTS: {"port_info": [{"cidrs": {"references": ["local.office"]}}]}}));
    raises_on(&set, UNDECIDED);
    // No block is written, so it is a dynamic one, which may well set the sources.
    is_quiet_on(&configured(&ports, &json!({PORTS: {}})));
    let unset = configured(&[create(FIREWALL, firewall(&json!({"source_ranges": UNKNOWN})))], &json!({FIREWALL: {}}));
    raises_on(&unset, UNDECIDED);
}

#[test]
fn a_rule_for_some_targets_is_judged_too() {
    raises(&[create(FIREWALL, firewall(&json!({"target_tags": ["bastion"]})))], BLOCKED);
}

#[test]
fn an_inline_deny_counts_beside_separate_rules() {
    let deny = nsg_rule(&json!({"access": "Deny", "priority": 100}));
    is_quiet(&[unchanged(NSG, nsg(&[deny])), create(NSG_RULE, nsg_rule(&json!({})))]);
}

#[test]
fn a_deny_that_goes_is_blamed_only_for_what_no_new_rule_explains() {
    let deny = |source| nsg_rule(&json!({"access": "Deny", "priority": 100, "source_address_prefix": source}));
    let allow = |source| nsg_rule(&json!({"source_address_prefix": source}));
    raises(&[delete("azurerm_network_security_rule.deny", deny("*")), create(NSG_RULE, allow("*"))], BLOCKED);
    let unrelated = delete("azurerm_network_security_rule.high", deny("128.0.0.0/1"));
    let standing = unchanged("azurerm_network_security_rule.allow", allow("0.0.0.0/1"));
    raises(&[standing, unrelated, delete(NSG_RULE, deny("0.0.0.0/1"))], BLOCKED);
}

#[test]
fn each_group_is_judged_apart_and_a_deposed_one_not_at_all() {
    let open = [inline("0.0.0.0/0", 22, 22)];
    let other = unchanged("aws_security_group.other", with(&group(&open), &json!({"id": "sg-2"})));
    raises(&[other, update(GROUP, group(&[]), group(&open))], BLOCKED);
    let deposed = with(&delete(GROUP, group(&open)), &json!({"deposed": "00000001"}));
    raises(&[deposed, update(GROUP, group(&[]), group(&open))], BLOCKED);
}

#[test]
fn a_rule_whose_group_is_unknown_belongs_to_the_group_that_it_reads() {
    let rule = |group: &str| with(&separate("0.0.0.0/0", 22), &json!({"security_group_id": group}));
    let reading = |origin: Value| {
        let id = format!("{}.id", origin["address"].as_str().unwrap());
        configured(
            &[origin, replace(RULE, rule("sg-1"), rule(UNKNOWN))],
            &json!({RULE: {"security_group_id": reference(&id)}}),
        )
    };
    raises_on(&reading(create(GROUP, json!({"id": UNKNOWN}))), BLOCKED);
    is_quiet_on(&reading(replace(GROUP, json!({"id": "sg-1"}), json!({"id": UNKNOWN}))));
    is_quiet_on(&reading(entry("data.aws_security_group.a", &["read"], Value::Null, json!({"id": UNKNOWN}))));
}
