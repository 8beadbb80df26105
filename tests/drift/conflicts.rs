//! One owner per object.

use crate::drift::*;
use crate::support::entry;

/// The number of conflicts between two states.
fn between(a: &[Value], b: &[Value]) -> usize {
    let folder = Folder::new();
    folder.write("a.json", plan(a).to_string()).write("b.json", plan(b).to_string());
    folder.run(&["drift", "a.json", "b.json", "--json"]).json()["conflicts"].as_array().unwrap().len()
}

fn of_type(type_name: &str, a: Value, b: Value) -> usize {
    between(&[unchanged(&format!("{type_name}.a"), a)], &[unchanged(&format!("{type_name}.b"), b)])
}

fn bucket() -> Value {
    json!({"id": "builds", "arn": "arn:aws:s3:::builds"})
}

fn queue(region: &str, account: u8, name: &str) -> Value {
    json!({"id": name, "arn": format!("arn:aws:sqs:{region}:{account:012}:{name}")})
}

#[test]
fn one_bucket_in_two_clean_states_exits_2() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        folder
            .write(&format!("{name}.json"), plan(&[unchanged(&format!("aws_s3_bucket.{name}"), bucket())]).to_string());
    }
    let report = folder.run(&["drift", "a.json", "b.json", "--json", "--output", "json=last.json"]).exits(2).json();
    assert_eq!(rows(&report["conflicts"], &["type", "id"]), ["aws_s3_bucket builds"]);
    let owners = rows(&report["conflicts"][0]["owners"], &["plan", "address"]);
    assert_eq!(owners, ["a.json aws_s3_bucket.a", "b.json aws_s3_bucket.b"]);
    folder.run(&["drift", "a.json", "b.json", "--baseline", "last.json"]).exits(0).says("known since");
}

#[test]
fn equal_names_in_other_accounts_regions_projects_or_clusters_are_other_objects() {
    assert_eq!(of_type("aws_sqs_queue", queue("x", 1, "q"), queue("x", 1, "q")), 1);
    assert_eq!(of_type("aws_sqs_queue", queue("x", 1, "q"), queue("x", 2, "q")), 0);
    assert_eq!(of_type("aws_sqs_queue", queue("x", 1, "q"), queue("y", 1, "q")), 0);
    let database = |project| json!({"id": "main", "project": project});
    assert_eq!(of_type("google_sql_database_instance", database("a"), database("a")), 1);
    assert_eq!(of_type("google_sql_database_instance", database("a"), database("b")), 0);
    assert_eq!(of_type("kubernetes_namespace", namespace(1), namespace(2)), 0);
    assert_eq!(of_type("helm_release", json!({"id": "ingress"}), json!({"id": "ingress"})), 0);
}

fn namespace(cluster: u8) -> Value {
    json!({"id": "app", "metadata": [{"uid": format!("00000000-0000-0000-0000-{cluster:012}")}]})
}

#[test]
fn an_object_without_an_arn_lives_where_its_neighbours_do() {
    let policy = || unchanged("aws_iam_role_policy.p", json!({"id": "role:policy"}));
    let state = |name, account| [policy(), unchanged("aws_sqs_queue.q", queue(name, account, name))];
    assert_eq!(between(&state("x", 1), &state("y", 1)), 1);
    assert_eq!(between(&state("x", 1), &state("y", 2)), 0);
    assert_eq!(between(&[policy()], &[policy()]), 0);
}

#[test]
fn a_sub_resource_or_a_data_source_is_no_second_owner() {
    let owner = [unchanged("aws_s3_bucket.a", bucket())];
    assert_eq!(between(&owner, &[unchanged("aws_s3_bucket_versioning.b", json!({"id": "builds"}))]), 0);
    assert_eq!(between(&owner, &[unchanged("data.aws_s3_bucket.b", bucket())]), 0);
    assert_eq!(between(&owner, &[entry("aws_s3_bucket.b", &["forget"], bucket(), Value::Null)]), 0);
    assert_eq!(between(&owner, &[entry("aws_s3_bucket.b", &["delete"], bucket(), Value::Null)]), 1);
}

#[test]
fn spellings_of_one_type_or_id_are_one_object() {
    let (old, new) =
        (unchanged("kubernetes_namespace.a", namespace(1)), unchanged("kubernetes_namespace_v1.a", namespace(1)));
    assert_eq!(between(&[old], &[new]), 1);
    let group = |name| json!({"id": format!("/subscriptions/1/resourceGroups/{name}")});
    assert_eq!(of_type("azurerm_resource_group", group("App"), group("app")), 1);
}

#[test]
fn a_file_is_known_by_its_name_and_state_only_resources_by_nothing() {
    let file = |name| json!({"id": "same checksum", "filename": std::env::temp_dir().join(name)});
    assert_eq!(of_type("local_file", file("a"), file("a")), 1);
    assert_eq!(of_type("local_file", file("a"), file("b")), 0);
    let uuid = json!({"id": "00000000-0000-0000-0000-000000000000"});
    assert_eq!(of_type("random_uuid", uuid.clone(), uuid), 0);
}

#[test]
fn a_report_holds_no_id_and_no_hash_of_a_secret_one() {
    let mut secret = unchanged("aws_sqs_queue.secret", queue("x", 1, "canary-name"));
    secret["change"]["after_sensitive"] = json!({"id": true});
    let run = drift(&plan(&[secret, unchanged("aws_s3_bucket.a", bucket())])).never_says("builds").never_says("canary");
    let objects = run.json()["plans"][0]["objects"].as_object().unwrap().clone();
    assert_eq!(objects.values().collect::<Vec<_>>(), ["aws_s3_bucket.a"]);
}
