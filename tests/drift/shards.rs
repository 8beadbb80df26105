//! Splitting a run, and merging its reports.

use crate::drift::stand_in::Estate;
use crate::drift::*;

fn estate() -> Estate {
    let estate = Estate::new();
    for name in ["a", "b", "c", "d", "e", "f"] {
        estate.root(name, &plan(&[]));
    }
    estate
}

/// Runs three shards into `1.json` to `3.json`, and returns the roots of each.
fn run_shards(estate: &Estate, arguments: &[&str]) -> [Vec<String>; 3] {
    [1, 2, 3].map(|index| {
        let (shard, output) = (format!("{index}/3"), format!("json={index}.json"));
        rows(
            &estate.run(&[&[".", "--shard", &shard, "--output", &output], arguments].concat()).json()["plans"],
            &["name"],
        )
    })
}

fn merge(estate: &Estate, files: &[&str]) -> Run {
    estate.0.run(&[&["report", "--json"], files].concat())
}

const ALL: [&str; 3] = ["1.json", "2.json", "3.json"];

#[test]
fn the_shards_add_up_to_the_whole_run_and_a_new_root_moves_no_other() {
    let estate = estate();
    let before = run_shards(&estate, &[]);
    assert!(before.iter().all(|shard| shard.len() < 6));
    assert_eq!(merge(&estate, &ALL).exits(0).json(), estate.run(&["."]).json());
    let mut after = run_shards(estate.root("0", &plan(&[])), &[]);
    after.iter_mut().for_each(|shard| shard.retain(|name| name != "0"));
    assert_eq!(before, after);
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_an_error() {
    let estate = estate();
    run_shards(&estate, &[]);
    merge(&estate, &["1.json", "3.json"]).exits(1).says("missing shard 2/3");
    merge(&estate, &["1.json", "2.json", "3.json", "3.json"]).exits(1).says("repeated shard 3/3");
    estate.run(&[".", "--exclude", "a", "--shard", "2/3", "--output", "json=2.json"]);
    merge(&estate, &ALL).exits(1).says("the same arguments");
}

#[test]
fn a_conflict_across_shards_is_found_then_known_then_resolved() {
    let estate = estate();
    let shards = run_shards(&estate, &[]);
    let owners: Vec<_> = shards.iter().filter_map(|shard| shard.first()).take(2).collect();
    let bucket = plan(&[unchanged("aws_s3_bucket.a", json!({"id": "builds", "arn": "arn:aws:s3:::builds"}))]);
    run_shards(estate.root(owners[0], &bucket).root(owners[1], &bucket), &[]);
    let merged = merge(&estate, &ALL).exits(2);
    assert_eq!(rows(&merged.json()["conflicts"], &["type", "status"]), ["aws_s3_bucket new"]);

    estate.0.write("last.json", merged.stdout);
    run_shards(&estate, &["--baseline", "last.json"]);
    assert_eq!(rows(&merge(&estate, &ALL).exits(0).json()["conflicts"], &["status"]), ["known"]);

    run_shards(estate.root(owners[0], &plan(&[])), &["--baseline", "last.json"]);
    assert_eq!(rows(&merge(&estate, &ALL).exits(0).json()["resolved"][0]["places"], &["plan"]).len(), 2);
}
