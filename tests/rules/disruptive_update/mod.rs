//! `disruptive-update`.

mod outranked;

use serde_json::{Value, json};

use crate::rules::Rule;
use crate::support::{UNKNOWN, create, replace, unchanged, update};

const RULE: Rule = Rule("disruptive-update");

#[test]
fn stopping_or_disabling() {
    RULE.tells_apart(
        "review",
        json!([
            ["aws_ec2_instance_state", "state", "running", "stopped", "running"],
            ["aws_cloudfront_distribution", "enabled", true, false, null],
            ["aws_cloudwatch_event_rule", "state", "ENABLED", "DISABLED", null],
            ["aws_lambda_function", "reserved_concurrent_executions", -1, 0, 50],
            ["google_compute_instance", "desired_status", null, "TERMINATED", "RUNNING"],
            ["google_sql_database_instance", "settings.activation_policy", "ALWAYS", "NEVER", "ALWAYS"],
            ["google_service_account", "disabled", null, true, false],
            ["google_project", "billing_account", "0A", null, "0B"],
            ["azurerm_linux_web_app", "enabled", true, false, null],
            ["azurerm_servicebus_queue", "status", "Active", "SendDisabled", "Active"],
            ["kubernetes_cron_job_v1", "spec.suspend", null, true, false],
            ["mongodbatlas_advanced_cluster", "paused", null, true, false],
            ["postgresql_database", "connection_limit", -1, 0, 100]
        ]),
    );
}

#[test]
fn scaling_to_nothing_but_not_scaling_down() {
    let set = |value| json!([{"name": "replicaCount", "value": value}]);
    RULE.tells_apart(
        "review",
        json!([
            ["aws_ecs_service", "desired_count", 4, 0, 2],
            ["aws_autoscaling_group", "max_size", 20, 2, 12],
            ["aws_eks_node_group", "scaling_config.desired_size", 3, 0, 2],
            ["google_compute_region_instance_group_manager", "target_size", 3, 0, UNKNOWN],
            ["google_container_node_pool", "autoscaling.max_node_count", 12, 1, 8],
            ["google_cloud_run_v2_service", "template.scaling.max_instance_count", 50, 1, 0],
            ["azurerm_kubernetes_cluster_node_pool", "node_count", 5, 0, 3],
            ["kubernetes_deployment_v1", "spec.replicas", "3", "0", "2"],
            ["kubernetes_stateful_set_v1", "spec.replicas", "3", "1", "2"],
            ["helm_release", "set", set("3"), set("0"), set("2")],
            ["helm_release", "values", ["replicaCount: 3"], ["replicaCount: 0"], ["replicaCount: 2\nminReplicas: 0"]],
            ["heroku_formation", "quantity", 2, 0, 1]
        ]),
    );
    let pool = |count| json!({"node_count": count, "auto_scaling_enabled": true});
    RULE.is_quiet(&[update("azurerm_kubernetes_cluster_node_pool.a", pool(5), pool(0))]);
}

#[test]
fn taking_away_a_standby_or_a_zone() {
    let mode = |mode| json!([{"mode": mode}]);
    RULE.tells_apart(
        "review",
        json!([
            ["aws_db_instance", "multi_az", true, false, true],
            ["aws_elasticache_replication_group", "num_cache_clusters", 3, 1, 2],
            ["aws_lb", "subnets", ["a", "b", "c"], ["a", "b"], ["a", "b", "d"]],
            ["google_sql_database_instance", "settings.availability_type", "REGIONAL", "ZONAL", "REGIONAL"],
            ["google_container_node_pool", "node_locations", ["a", "b"], ["a"], ["a", "b", "c"]],
            [
                "azurerm_postgresql_flexible_server",
                "high_availability",
                mode("ZoneRedundant"),
                [],
                mode("ZoneRedundant")
            ],
            ["azurerm_mssql_database", "zone_redundant", true, false, true],
            ["azurerm_service_plan", "sku_name", "P2v3", "B1", "P1v3"],
            ["digitalocean_database_cluster", "node_count", 3, 1, 2]
        ]),
    );
}

#[test]
fn renaming_moving_or_dropping_what_clients_use() {
    let indexes = |names: &[&str]| Value::from_iter(names.iter().map(|name| json!({"name": name, "hash_key": name})));
    let routes = |range, gateway| json!([{"cidr_block": range, "nat_gateway_id": gateway}]);
    RULE.tells_apart("review", json!([
        ["aws_db_instance", "identifier", "shop", "orders", "SHOP"],
        ["aws_dynamodb_table", "global_secondary_index", indexes(&["a", "b"]), indexes(&["a"]), indexes(&["c", "b", "a"])],
        ["aws_route_table", "route", routes("0.0.0.0/0", "a"), routes("10.0.0.0/8", "a"), routes("0.0.0.0/0", "b")],
        ["aws_cloudfront_distribution", "aliases", ["www.a.com"], ["shop.a.com"], ["*.a.com"]],
        ["aws_route53_record", "records", ["ns1"], ["ns2"], ["ns1", "ns2"], {"type": "NS"}],
        ["google_compute_router_nat", "nat_ips", ["a"], ["b"], ["a", "b"]],
        ["azurerm_cosmosdb_sql_container", "indexing_policy.indexing_mode", "consistent", "none", "consistent"],
        ["kubernetes_service_v1", "spec.port", [{"port": 80}], [{"port": 8080}], [{"port": 80}, {"port": 9090}]],
        ["postgresql_database", "name", "shop", "orders", "shop"]
    ]));
}

#[test]
fn rebuilding_nodes_or_switching_authentication() {
    RULE.tells_apart(
        "review",
        json!([
            ["google_container_node_pool", "node_config.machine_type", "e2-small", "e2-medium", UNKNOWN],
            ["azurerm_kubernetes_cluster", "default_node_pool.vm_size", "Standard_D2", "Standard_D4", "standard_d2"],
            ["aws_autoscaling_group", "instance_refresh.preferences.min_healthy_percentage", 90, 0, 50],
            ["aws_db_instance", "manage_master_user_password", null, true, false],
            ["aws_apigatewayv2_route", "authorization_type", "JWT", "AWS_IAM", "JWT"],
            ["azurerm_key_vault", "rbac_authorization_enabled", false, true, null],
            ["azurerm_key_vault_access_policy", "secret_permissions", ["Get", "Purge"], ["List"], ["Get"]],
            ["azurerm_storage_account", "shared_access_key_enabled", true, false, null],
            ["google_redis_instance", "auth_enabled", false, true, false]
        ]),
    );
    let mode = |mode| json!({"access_config": [{"authentication_mode": mode}]});
    RULE.says(&[update("aws_eks_cluster.a", mode("API_AND_CONFIG_MAP"), mode("API"))], "aws-auth");
    RULE.is_quiet(&[update("aws_eks_cluster.a", mode("CONFIG_MAP"), mode("API_AND_CONFIG_MAP"))]);
}

#[test]
fn a_restart_is_a_notice() {
    RULE.tells_apart(
        "notice",
        json!([
            ["aws_instance", "user_data", "echo a", "echo b", "echo a"],
            ["google_compute_instance", "machine_type", "e2-small", "e2-medium", "e2-small"],
            ["google_sql_database_instance", "settings.tier", "db-g1-small", "db-custom-2-7680", "db-g1-small"],
            ["azurerm_linux_virtual_machine", "size", "Standard_B1s", "Standard_B2s", "Standard_B1s"],
            ["hcloud_server", "server_type", "cx22", "cx32", "cx22"]
        ]),
    );
}

#[test]
fn a_new_or_replaced_object_is_not_disrupted() {
    RULE.is_quiet(&[
        create("aws_ecs_service.new", json!({"desired_count": 0})),
        replace("aws_db_instance.a", json!({"multi_az": true}), json!({"multi_az": false})),
        create("aws_ec2_instance_state.new", json!({"instance_id": UNKNOWN, "state": "stopped"})),
    ]);
    RULE.says(&[create("aws_ec2_instance_state.a", json!({"instance_id": "i-1", "state": "stopped"}))], "stopped");
}

#[test]
fn a_rule_that_comes_to_deny_everyone() {
    let deny = |sources: Value, priority| json!({"name": "d", "network": "n", "deny": [{"protocol": "all"}], "source_ranges": sources, "priority": priority});
    let some = || deny(json!(["192.0.2.1/32"]), 100);
    RULE.says(&[update("google_compute_firewall.a", some(), deny(json!([]), 100))], "without a source");
    RULE.is_quiet(&[update("google_compute_firewall.a", some(), deny(json!(["192.0.2.2/32"]), 100))]);
    let everyone = |priority| create("google_compute_firewall.a", deny(json!(["0.0.0.0/0"]), priority));
    RULE.says(&[everyone(100)], "shuts out everyone");
    RULE.is_quiet(&[everyone(65534)]);
    RULE.is_quiet(&[everyone(100), create("google_compute_network.n", json!({"name": "n"}))]);

    let rule = |priority: u32| {
        let values = json!({"name": "d", "network_security_group_name": "g", "priority": priority, "access": "Deny",
            "direction": "Inbound", "destination_port_range": "*", "source_address_prefix": "*"});
        create("azurerm_network_security_rule.a", values)
    };
    RULE.says(&[rule(100)], "shuts out everyone");
    RULE.is_quiet(&[rule(4000)]);
}

#[test]
fn a_service_that_no_longer_selects_any_pods() {
    let metadata = json!([{"namespace": "shop"}]);
    let service = |app: &str| json!({"metadata": metadata, "spec": [{"selector": {"app": app}}]});
    let pods = |app: &str| json!({"metadata": metadata, "spec": [{"template": [{"metadata": [{"labels": {"app": app, "tier": "1"}}]}]}]});
    let switched = update("kubernetes_service_v1.web", service("blue"), service("green"));
    let blue = unchanged("kubernetes_deployment_v1.blue", pods("blue"));
    RULE.says(&[switched.clone(), blue.clone()], "no longer selects");
    RULE.is_quiet(&[switched.clone(), blue, create("kubernetes_deployment_v1.green", pods("green"))]);
    RULE.is_quiet(&[switched]);
}
