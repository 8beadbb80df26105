//! `required-tags`.

use serde_json::{Value, json};

use crate::rules::exposure::{access_findings, configured, is_quiet};
use crate::support::{Folder, Run, UNKNOWN, create, plan, replace, update};

fn check(plan: &Value) -> Run {
    Folder::new()
        .write("plangate.toml", "[rules]\nrequired-tags = { level = \"block\", tags = [\"owner\"] }")
        .check(plan, &[])
}

fn levels(plan: &Value) -> Vec<String> {
    access_findings(&check(plan)).iter().map(|finding| finding.split(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn it_is_off_by_default() {
    is_quiet(&[create("aws_vpc.a", json!({"tags": null}))]);
}

#[test]
fn tags_and_labels_of_every_provider() {
    for (address, name) in
        [("aws_vpc.a", "tags"), ("google_storage_bucket.a", "labels"), ("azurerm_resource_group.a", "tags")]
    {
        let tagged = |tags: Value| plan(&[create(address, json!({name: tags}))]);
        check(&tagged(json!(null))).exits(3).says("Created without the required tag `owner`");
        assert_eq!(levels(&tagged(json!({"owner": ""}))), ["block"]);
        assert_eq!(levels(&tagged(json!({"owner": "a"}))), [""; 0]);
        assert_eq!(levels(&tagged(json!({"owner": UNKNOWN}))), [""; 0]);
        assert_eq!(levels(&tagged(json!(UNKNOWN))), ["review"]);
        assert_eq!(levels(&tagged(json!({"Owner": "a"}))).len(), usize::from(address.starts_with("aws")));
    }
}

#[test]
fn other_places_for_tags_and_types_without_any() {
    let entries = [
        create("aws_vpc.a", json!({"tags": null, "tags_all": {"owner": "a"}})),
        create("aws_autoscaling_group.a", json!({"tag": [{"key": "owner", "value": "a"}]})),
        create("aws_route.a", json!({"route_table_id": "a"})),
        create("google_compute_instance.a", json!({"labels": null, "terraform_labels": {"owner": "a"}})),
        create("google_sql_database_instance.a", json!({"settings": [{"user_labels": {"owner": "a"}}]})),
        create("google_compute_route.a", json!({"tags": ["web"]})),
        create("azurerm_subnet.a", json!({"name": "a"})),
    ];
    assert_eq!(levels(&plan(&entries)), [""; 0]);
}

#[test]
fn unknown_merged_tags_are_decided_by_the_provider_block() {
    let mut plan =
        configured(&[create("aws_vpc.a", json!({"tags": null, "tags_all": UNKNOWN}))], &json!({"aws_vpc.a": {}}));
    assert_eq!(levels(&plan), ["block"]);
    let defaults = |tags| json!({"aws": {"expressions": {"default_tags": [{"tags": tags}]}}});
    plan["configuration"]["provider_config"] = defaults(json!({"constant_value": {"owner": "a"}}));
    assert_eq!(levels(&plan), [""; 0]);
    plan["configuration"]["provider_config"] = defaults(json!({"references": ["local.tags"]}));
    assert_eq!(levels(&plan), ["review"]);
}

#[test]
fn an_existing_object_counts_only_when_it_loses_a_tag() {
    let (tagged, bare) = (json!({"tags": {"owner": "a"}}), json!({"tags": {"team": "a"}}));
    check(&plan(&[update("aws_vpc.a", tagged, bare.clone())])).says("Loses the required tag");
    assert_eq!(levels(&plan(&[replace("aws_vpc.a", bare.clone(), bare)])), [""; 0]);
}

#[test]
fn an_unknown_map_or_key_leaves_it_undecided() {
    assert_eq!(levels(&plan(&[create("aws_vpc.a", json!({"tags": UNKNOWN}))])), ["review"]);
    assert_eq!(
        levels(&plan(&[create("aws_autoscaling_group.a", json!({"tag": [{"key": UNKNOWN, "value": "a"}]}))])),
        ["review"]
    );
}
