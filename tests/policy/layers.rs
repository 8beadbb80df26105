//! Finding the policy, and merging files, presets and `extends`.

use serde_json::json;

use crate::policy::{check_in, deletes_are, verdict_in, with_policy};
use crate::support::{Folder, delete, entry, plan};

#[test]
fn the_nearest_file_up_to_the_repository_root_applies() {
    let folder = with_policy(&deletes_are("off"));
    folder.write("repo/.git/HEAD", "");
    assert_eq!(verdict_in(&folder, "repo/envs/prod", &[]), "block");
    folder.write("repo/plangate.toml", deletes_are("review"));
    assert_eq!(verdict_in(&folder, "repo/envs/prod", &[]), "review");
    folder.write("repo/envs/plangate.toml", "");
    assert_eq!(verdict_in(&folder, "repo/envs/prod", &[]), "block");
}

#[test]
fn a_misnamed_policy_is_not_passed_over() {
    let folder = Folder::new();
    folder.write(".plangate.toml", deletes_are("review"));
    check_in(&folder, ".", &[]).exits(1).says("rename it");
    assert_eq!(verdict_in(&folder, ".", &["--policy", ".plangate.toml"]), "review");
}

#[test]
fn a_later_value_wins() {
    let folder = with_policy("not read when a policy is named");
    folder.write("a.toml", deletes_are("review")).write("sub/b.json", r#"{"rules": {"stateful-delete": "off"}}"#);
    assert_eq!(verdict_in(&folder, ".", &["--policy", "a.toml", "--policy", "sub/b.json"]), "pass");
    assert_eq!(verdict_in(&folder, ".", &["--policy", "sub/b.json", "--policy", "a.toml"]), "review");
    for (text, verdict) in [
        ("extends = ['../a.toml', 'b.json']".to_owned(), "pass"),
        ("extends = ['b.json', '../a.toml']".to_owned(), "review"),
        ("extends = ['../a.toml', 'default']".to_owned(), "review"),
        (format!("extends = ['b.json']\n{}", deletes_are("block")), "block"),
    ] {
        assert_eq!(verdict_in(folder.write("sub/c.toml", &text), ".", &["--policy", "sub/c.toml"]), verdict, "{text}");
    }
}

#[test]
fn lists_append_and_a_shared_base_counts_once() {
    let folder = with_policy(
        "extends = ['a.toml', 'b.toml']\nprotect = ['local_file.x']\n[stateful]\nremove = ['acme_db_cache']",
    );
    folder
        .write("a.toml", "extends = ['base.toml']\nprotect = ['**.random_id.*']")
        .write("b.toml", "extends = ['./base.toml']");
    folder.write("base.toml", "[stateful]\nadd = ['acme_db*']\n[[custom]]\nid = 'x'\nwhen = 'false'\nmessage = 'No.'");
    let deleted = ["local_file.x", "local_file.y", "acme_db.x", "acme_db_cache.x", "module.m.random_id.x"]
        .map(|name| delete(name, json!({})));
    assert_eq!(
        folder.check(&plan(&deleted), &[]).findings(),
        [
            "block protected-destroy local_file.x",
            "block protected-destroy module.m.random_id.x",
            "block stateful-delete acme_db.x"
        ]
    );
}

#[test]
fn strict_blocks_what_the_default_reviews() {
    let forgotten = plan(&[entry("a_a.x", &["forget"], json!({}), json!(null))]);
    Folder::new().check(&forgotten, &[]).exits(0);
    Folder::new().check(&forgotten, &["--policy", "strict"]).exits(3);
    with_policy("extends = ['strict']").check(&forgotten, &[]).exits(3);
}

#[test]
fn cycles_and_missing_bases_are_mistakes() {
    let folder = with_policy("extends = [\n'a.toml',\n'strcit',\n'gone.toml',\n]");
    let run = folder.write("a.toml", "\nextends = ['plangate.toml']").run(&["policy", "validate"]).exits(1);
    let run = run.says("a.toml:2: `plangate.toml` ends up extending itself").says("did you mean `strict`?");
    run.says("plangate.toml:4: cannot read `gone.toml`");
    check_in(&folder, ".", &["--policy", "gone.toml"]).exits(1).says("cannot read `gone.toml`");
}

#[test]
fn an_ignored_attribute_is_not_drift() {
    let scanned = |day| json!({"tags": {"LastScanned": day}});
    let mut drifted = plan(&[]);
    drifted["resource_drift"] = json!([entry("acme_thing.x", &["update"], scanned("1"), scanned("2"))]);
    for (types, count) in [("acme_*", 0), ("other_*", 1)] {
        let folder = with_policy(&format!("[[drift.ignore]]\ntypes = ['{types}']\nattributes = ['tags.Last*']"));
        assert_eq!(folder.check(&drifted, &[]).json()["plans"][0]["drift"].as_array().unwrap().len(), count);
    }
}
