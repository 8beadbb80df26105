//! Repositories, load balancers, control planes, allow-lists and firewalls that a plan opens, on every provider.

use serde_json::{Value, json};

use crate::rules::exposure::{
    BLOCKED_ACCESS, BLOCKED_INGRESS, REVIEWED_ACCESS, REVIEWED_INGRESS, is_quiet, opens, raises, with,
};
use crate::support::{UNKNOWN, create, delete, replace, unchanged, update};

/// An object with `value` at a dotted path, in which each step but the last is a block.
fn nested(dotted: &str, value: Value) -> Value {
    match dotted.split_once('.') {
        Some((block, rest)) => json!({block: [nested(rest, value)]}),
        None => json!({dotted: value}),
    }
}

/// Each row is a type, a path, its closed value and its open one.
#[track_caller]
fn each_opens(finding: &str, rows: &[(&str, &str, Value, Value)]) {
    for (type_name, dotted, closed, open) in rows {
        opens(type_name, &nested(dotted, closed.clone()), &nested(dotted, open.clone()), finding);
    }
}

#[test]
fn a_repository_registry_or_bucket_made_public() {
    each_opens(
        BLOCKED_ACCESS,
        &[
            ("github_repository", "visibility", json!("private"), json!("public")),
            ("gitlab_project", "visibility_level", json!("internal"), json!("public")),
            ("bitbucket_repository", "is_private", json!(true), json!(false)),
            ("azuredevops_project", "visibility", json!("private"), json!("public")),
            ("harbor_project", "public", json!(false), json!(true)),
            ("azurerm_container_registry", "anonymous_pull_enabled", json!(false), json!(true)),
            ("digitalocean_spaces_bucket", "acl", json!("private"), json!("public-read")),
            ("oci_objectstorage_bucket", "access_type", json!("NoPublicAccess"), json!("ObjectRead")),
        ],
    );
    is_quiet(&[create("github_repository.a", json!({"visibility": "public"}))]);
}

#[test]
fn an_allow_list_emptied_where_empty_means_everyone() {
    let office = || json!(["203.0.113.0/24"]);
    each_opens(
        BLOCKED_INGRESS,
        &[
            ("azurerm_search_service", "allowed_ips", office(), json!([])),
            ("azurerm_kusto_cluster", "allowed_ip_ranges", office(), json!([])),
            ("azurerm_kubernetes_cluster", "api_server_access_profile.authorized_ip_ranges", office(), json!([])),
            ("azurerm_kubernetes_automatic_cluster", "api_server_access.authorized_ip_ranges", office(), json!([])),
        ],
    );
    each_opens(
        REVIEWED_ACCESS,
        &[
            ("neon_project", "allowed_ips", office(), json!([])),
            ("snowflake_network_policy", "allowed_ip_list", office(), json!([])),
            ("openstack_lb_listener_v2", "allowed_cidrs", office(), json!([])),
        ],
    );
    let private = |ranges| json!({"public_network_access_enabled": false, "allowed_ips": ranges});
    is_quiet(&[update("azurerm_search_service.a", private(office()), private(json!([])))]);
}

#[test]
fn something_private_given_an_endpoint_on_the_internet() {
    each_opens(
        REVIEWED_ACCESS,
        &[
            ("aws_lb", "internal", json!(true), json!(false)),
            ("aws_ecs_service", "network_configuration.assign_public_ip", json!(false), json!(true)),
            ("google_container_cluster", "private_cluster_config.enable_private_nodes", json!(true), json!(false)),
            (
                "google_cloud_run_v2_service",
                "ingress",
                json!("INGRESS_TRAFFIC_INTERNAL_ONLY"),
                json!("INGRESS_TRAFFIC_ALL"),
            ),
            ("google_compute_instance", "network_interface.access_config", json!([]), json!([{}])),
            ("azurerm_linux_web_app", "site_config.ip_restriction_default_action", json!("Deny"), json!("Allow")),
            ("azurerm_container_app", "ingress.external_enabled", json!(false), json!(true)),
            ("cloudflare_dns_record", "proxied", json!(true), json!(false)),
        ],
    );
}

#[test]
fn a_sign_in_switched_off() {
    each_opens(
        REVIEWED_ACCESS,
        &[
            ("aws_lb_listener", "default_action.type", json!("authenticate-oidc"), json!("forward")),
            ("google_compute_backend_service", "iap.enabled", json!(true), json!(false)),
            ("google_redis_instance", "auth_enabled", json!(true), json!(false)),
            ("azurerm_linux_web_app", "auth_settings_v2.require_authentication", json!(true), json!(false)),
            ("cloudflare_zero_trust_access_policy", "decision", json!("allow"), json!("bypass")),
        ],
    );
}

fn service(spec: &Value, annotations: &Value) -> Value {
    let spec = with(&json!({"type": "LoadBalancer", "port": [{"port": 5432, "protocol": "TCP"}]}), spec);
    json!({"metadata": [{"name": "db", "annotations": annotations}], "spec": [spec]})
}

#[test]
fn a_kubernetes_service_given_a_public_load_balancer() {
    let public = service(&json!({}), &json!({}));
    for closed in [
        service(&json!({"type": "ClusterIP"}), &json!({})),
        service(&json!({"load_balancer_source_ranges": ["10.0.0.0/8"]}), &json!({})),
        service(&json!({}), &json!({"networking.gke.io/load-balancer-type": "Internal"})),
        service(&json!({}), &json!({"service.beta.kubernetes.io/azure-load-balancer-internal": "true"})),
        service(&json!({}), &json!({"service.beta.kubernetes.io/aws-load-balancer-scheme": "internal"})),
    ] {
        opens("kubernetes_service_v1", &closed, &public, BLOCKED_INGRESS).says("TCP port 5432");
    }
}

#[test]
fn a_web_service_is_a_notice_when_new_and_a_review_when_it_was_private() {
    let web = |kind| service(&json!({"type": kind, "port": [{"port": 443, "protocol": "TCP"}]}), &json!({}));
    raises(&[create("kubernetes_service.a", web("LoadBalancer"))], "notice public-ingress");
    opens("kubernetes_service", &web("ClusterIP"), &web("LoadBalancer"), REVIEWED_INGRESS);
}

#[test]
fn a_firewall_detached_from_what_stays() {
    for (type_name, attachment, owner) in [
        (
            "azurerm_subnet_network_security_group_association",
            json!({"subnet_id": "s", "network_security_group_id": "g"}),
            "azurerm_subnet.a",
        ),
        (
            "google_compute_network_firewall_policy_association",
            json!({"attachment_target": "s", "firewall_policy": "p"}),
            "google_compute_network.a",
        ),
        (
            "digitalocean_database_firewall",
            json!({"cluster_id": "s", "rule": [{"type": "tag", "value": "web"}]}),
            "digitalocean_database_cluster.a",
        ),
        ("linode_firewall_device", json!({"entity_id": "s", "firewall_id": "f"}), "linode_instance.a"),
    ] {
        let address = format!("{type_name}.a");
        let detached = delete(&address, attachment.clone());
        raises(std::slice::from_ref(&detached), REVIEWED_ACCESS);
        is_quiet(&[delete(owner, json!({"id": "s"})), detached.clone()]);
        is_quiet(&[create(&format!("{type_name}.b"), attachment.clone()), detached]);
        is_quiet(&[replace(&address, attachment.clone(), attachment)]);
    }
    each_opens(REVIEWED_ACCESS, &[("hcloud_server", "firewall_ids", json!([1]), json!([]))]);
}

#[test]
fn a_firewall_swapped_for_a_new_one_stays_attached() {
    let attached = |group| json!({"subnet_id": "s", "network_security_group_id": group});
    is_quiet(&[replace("azurerm_subnet_network_security_group_association.a", attached("g"), attached(UNKNOWN))]);
}

#[test]
fn a_managed_prefix_list_counts_as_its_ranges() {
    let list = |range| json!({"id": "pl-1", "entry": [{"cidr": range}]});
    let rule = json!({"security_group_id": "sg-1", "prefix_list_id": "pl-1", "ip_protocol": "tcp", "from_port": 22, "to_port": 22});
    let (narrow, wide) = (list("10.0.0.0/8"), list("0.0.0.0/0"));
    let widened = update("aws_ec2_managed_prefix_list.a", narrow.clone(), wide.clone());
    raises(&[unchanged("aws_vpc_security_group_ingress_rule.a", rule.clone()), widened.clone()], BLOCKED_INGRESS);
    raises(&[widened], REVIEWED_INGRESS);
    let admitted = create("aws_vpc_security_group_ingress_rule.a", rule);
    raises(&[unchanged("aws_ec2_managed_prefix_list.a", wide), admitted.clone()], BLOCKED_INGRESS);
    is_quiet(&[unchanged("aws_ec2_managed_prefix_list.a", narrow), admitted]);
}

#[test]
fn the_rule_that_admits_all_of_azure_is_a_review() {
    let rule = |address| json!({"server_id": "s", "start_ip_address": address, "end_ip_address": address});
    opens("azurerm_mssql_firewall_rule", &rule("203.0.113.7"), &rule("0.0.0.0"), REVIEWED_ACCESS).says("all of Azure");
}

#[test]
fn the_firewalls_of_small_providers() {
    let droplets =
        |range| json!({"inbound_rule": [{"protocol": "tcp", "port_range": "22", "source_addresses": [range]}]});
    opens("digitalocean_firewall", &droplets("10.0.0.0/8"), &droplets("0.0.0.0/0"), BLOCKED_INGRESS);
    let servers =
        |range| json!({"rule": [{"direction": "in", "protocol": "tcp", "port": "22", "source_ips": [range]}]});
    opens("hcloud_firewall", &servers("10.0.0.0/8"), &servers("0.0.0.0/0"), BLOCKED_INGRESS);
    each_opens(
        BLOCKED_INGRESS,
        &[("mongodbatlas_project_ip_access_list", "cidr_block", json!("10.0.0.0/8"), json!("0.0.0.0/0"))],
    );
}

#[test]
fn a_private_route_turned_to_the_internet() {
    let route = |nat, gateway| json!({"nat_gateway_id": nat, "gateway_id": gateway});
    opens("aws_route", &route("nat-1", ""), &route("", "igw-1"), REVIEWED_ACCESS);
    is_quiet(&[update("aws_route.a", route("nat-1", ""), route("", "vgw-1"))]);
}

#[test]
fn the_last_security_group_taken_off() {
    let groups = |ids: Value| json!({"vpc_security_group_ids": ids});
    opens("aws_instance", &groups(json!(["sg-1"])), &groups(json!([])), REVIEWED_ACCESS);
    is_quiet(&[update("aws_instance.a", groups(json!(["sg-1"])), groups(json!([UNKNOWN])))]);
}

#[test]
fn an_allowing_rule_of_a_web_firewall_widened_to_everyone() {
    let rule = |priority, range| json!({"action": "allow", "priority": priority, "match": [{"config": [{"src_ip_ranges": [range]}]}]});
    let armor = |range| json!({"rule": [rule(100, range), rule(2_147_483_647, "*")]});
    opens("google_compute_security_policy", &armor("203.0.113.0/24"), &armor("*"), REVIEWED_ACCESS);
    let app = |action, range| nested("site_config.ip_restriction", json!([{"action": action, "ip_address": range}]));
    opens("azurerm_linux_web_app", &app("Allow", "203.0.113.0/24"), &app("Allow", "0.0.0.0/0"), REVIEWED_ACCESS);
    is_quiet(&[update("azurerm_linux_web_app.a", app("Deny", "203.0.113.0/24"), app("Deny", "0.0.0.0/0"))]);
}

#[test]
fn a_network_policy_opened_to_all() {
    let admitting = |ingress: Value| json!({"spec": [{"policy_types": ["Ingress"], "ingress": ingress}]});
    let from_pods = admitting(json!([{"from": [{"pod_selector": [{}]}]}]));
    let closed = admitting(json!([]));
    opens("kubernetes_network_policy_v1", &closed, &admitting(json!([{"from": [], "ports": []}])), REVIEWED_ACCESS);
    opens(
        "kubernetes_network_policy_v1",
        &from_pods,
        &admitting(json!([{"ports": [{"port": "5432"}]}])),
        REVIEWED_ACCESS,
    );
    is_quiet(&[update("kubernetes_network_policy_v1.a", closed, from_pods)]);
}

#[test]
fn a_release_given_a_public_load_balancer() {
    let set = |kind| json!({"set": [{"name": "primary.service.type", "value": kind}]});
    opens("helm_release", &set("ClusterIP"), &set("LoadBalancer"), REVIEWED_ACCESS);
    let values = |service: &str| json!({"values": [format!("service:\n  {service}\n")]});
    opens("helm_release", &values("type: ClusterIP"), &values("type: LoadBalancer"), REVIEWED_ACCESS);
    let fenced = values("type: LoadBalancer\n  loadBalancerSourceRanges: [10.0.0.0/8]");
    is_quiet(&[update("helm_release.a", values("type: ClusterIP"), fenced)]);
    is_quiet(&[create("helm_release.a", set("LoadBalancer"))]);
}

#[test]
fn cloudflare_access_for_everyone_and_a_published_bucket() {
    let including = |member: Value| json!({"decision": "allow", "include": [member]});
    let staff = including(json!({"everyone": null, "email_domain": {"domain": "example.com"}}));
    for everyone in [json!(true), json!({})] {
        opens(
            "cloudflare_zero_trust_access_policy",
            &staff,
            &including(json!({"everyone": everyone})),
            REVIEWED_ACCESS,
        );
    }
    let domain = create("cloudflare_r2_managed_domain.a", json!({"bucket_name": "a", "enabled": true}));
    raises(std::slice::from_ref(&domain), REVIEWED_ACCESS);
    is_quiet(&[create("cloudflare_r2_bucket.a", json!({"name": "a"})), domain]);
}

#[test]
fn the_firewall_of_a_service_without_a_public_endpoint_does_not_matter() {
    let vault = |is_public, action| json!({"public_network_access_enabled": is_public, "network_acls": [{"default_action": action}]});
    opens("azurerm_key_vault", &vault(true, "Deny"), &vault(true, "Allow"), BLOCKED_ACCESS);
    is_quiet(&[update("azurerm_key_vault.a", vault(false, "Deny"), vault(false, "Allow"))]);
}

#[test]
fn a_group_with_too_many_overlapping_rules_to_compare_is_judged_rule_by_rule() {
    let rule = |first: usize| json!({"security_group_id": "sg-1", "cidr_ipv4": "0.0.0.0/0", "ip_protocol": "tcp", "from_port": first, "to_port": 65_000 - first});
    let with_standing = |count: usize| {
        let standing =
            (1..=count).map(|n| unchanged(&format!("aws_vpc_security_group_ingress_rule.old[{n}]"), rule(n)));
        standing.chain([create("aws_vpc_security_group_ingress_rule.new", rule(5000))]).collect::<Vec<_>>()
    };
    is_quiet(&with_standing(100));
    raises(&with_standing(600), BLOCKED_INGRESS);
}
