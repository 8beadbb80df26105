//! The roots of a run as one review.

use crate::cli::roots::*;
use crate::support::{create, delete};

fn three_roots() -> Estate {
    repository(&[("envs/a/main.tf", ""), ("envs/b/main.tf", ""), ("envs/c/main.tf", "")])
}

#[test]
fn a_root_that_fails_hides_no_other() {
    let estate = three_roots();
    estate.hooked("envs/a", "plan", "echo 'Error: no credentials' >&2; exit 1");
    estate.root("envs/b", &plan(&[delete("aws_db_instance.main", json!({}))]));
    let run = estate.check(&["--fail-on", "never"]).exits(1).says("no credentials").says("[3/3]");
    let verdicts: Vec<_> = (0..3).map(|position| run.json()["plans"][position]["verdict"].clone()).collect();
    assert_eq!(verdicts, ["error", "block", "pass"]);
    assert!(!estate.has_temporary_files());
}

#[test]
fn the_roots_that_are_left_out_are_counted_in_every_report() {
    let estate = three_roots();
    let outputs = ["--output", "markdown=.tmp/report.md", "--output", "table=.tmp/report.txt"];
    let run = estate.after("echo >> envs/a/main.tf", &[&["--exclude", "c", "--expect", "2"], &outputs[..]].concat());
    let run = run.exits(0).says("the edit reaches 1 of 2 roots");
    assert_eq!([names(&run), skipped(&run, "not-reached"), skipped(&run, "not-chosen")], [["a"], ["b"], ["c"]]);
    for report in [".tmp/report.md", ".tmp/report.txt"] {
        assert!(estate.0.read(report).contains("1 root that the edit does not reach and 1 root left out"), "{report}");
    }
}

#[test]
fn a_run_with_nothing_to_plan_passes_and_still_sees_a_looser_policy() {
    let policy = "protect = ['module.core']\n[[waivers]]\nrule = 'forget'\naddress = 'a.b'\nreason = 'Agreed.'\n";
    let estate = repository(&[("envs/a/main.tf", ""), ("plangate.toml", policy)]);
    assert_eq!(estate.after("echo > notes.txt", &["--detailed-exitcode"]).exits(0).findings(), NONE);
    let run = estate.after("echo > plangate.toml", &["--policy-ref", "HEAD~"]);
    assert_eq!(run.findings(), ["review policy-changed -"]);
    assert_eq!(estate.check(&[]).findings(), ["notice unused-protect -", "notice stale-waiver -"]);
}

#[test]
fn merged_shards_are_the_whole_run_and_a_missing_one_is_an_error() {
    let roots: Vec<_> = ('a'..='h').map(|name| format!("envs/{name}/main.tf")).collect();
    let estate = repository(&roots.iter().map(|file| (file.as_str(), "")).collect::<Vec<_>>());
    for file in &roots[1..] {
        estate.root(file.trim_end_matches("/main.tf"), &plan(&[create("my_x.a", json!({}))]));
    }
    for (shard, file) in [("1/2", ".tmp/1.json"), ("2/2", ".tmp/2.json")] {
        estate.0.write(file, estate.check(&["--since", "HEAD", "--shard", shard]).exits(0).stdout);
    }
    let merged = estate.0.run(&["report", ".tmp/1.json", ".tmp/2.json", "--json"]).exits(0);
    assert_eq!(names(&merged).len(), 7);
    assert_eq!(merged.json()["skipped"], json!([{"path": "a", "reason": "not-reached"}]));
    estate.0.run(&["report", ".tmp/1.json"]).exits(1).says("shard is missing");
}

#[test]
fn mistakes_are_reported_before_anything_is_planned() {
    let estate = three_roots();
    estate.check(&["--since", "nowhere"]).exits(1).says("is not a commit");
    estate.check(&["--keep-plans", "envs"]).exits(1).says("it is not empty");
    estate.check(&["--", "-out=x"]).exits(1).says("--keep-plans");
    estate.check(&["missing"]).exits(1).says("cannot search missing");
    assert_eq!(estate.planned(), NONE);
    estate.0.run(&["check", "--run", "--", "-var=x=1"]).exits(1).says("name a folder");
    estate.0.run(&["check", "plan.json", "--keep-plans", "kept"]).exits(1).says("--run");
    estate.check(&["--expect", "4"]).exits(1).says("expected 4 roots, but found 3");
}

#[test]
fn without_run_what_follows_two_dashes_is_still_a_plan() {
    let folder = Folder::new();
    folder.write("-a.json", plan(&[]).to_string()).write("b.json", plan(&[]).to_string());
    assert_eq!(names(&folder.run(&["check", "--json", "--", "-a.json"]).exits(0)), ["-a.json"]);
    assert_eq!(names(&folder.run(&["check", "--json", "b.json", "--", "-a.json"]).exits(0)), ["b.json", "-a.json"]);
    folder.run(&["check"]).exits(1).says("PLAN");
}

#[test]
fn the_built_in_engine_plans_the_reached_roots_and_applies_a_kept_plan() {
    let caller = r#"{"resources": [], "modules": [{"name": "it", "source": "../../modules/page"}]}"#;
    let page = |text| json!({"resources": [{"type": "local_file", "name": "it", "path": "it.txt", "content": text}]});
    let folder = Folder::new();
    folder.write("envs/a/main.json", caller).write("envs/b/main.json", page("b").to_string());
    folder.write("modules/page/main.json", page("old").to_string()).commit();
    folder.write("modules/page/main.json", page("new").to_string());
    let arguments = "check --run envs --since HEAD --engine builtin --json --keep-plans kept --receipt receipt.json";
    let run = folder.run(&arguments.split(' ').collect::<Vec<_>>()).exits(0);
    assert_eq!([names(&run), skipped(&run, "not-reached")], [["a"], ["b"]]);

    let mode = folder.path().join("kept/a/tfplan").metadata().unwrap().permissions();
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&mode) & 0o077, 0);
    folder.run(&["verify", "kept", "--receipt", "receipt.json"]).exits(0);
    folder.run(&["apply", "kept", "--receipt", "receipt.json"]).exits(1).says("apply each plan in it by itself");
    let [kept, receipt] = ["kept/a/tfplan", "receipt.json"].map(|file| format!("{}/{file}", folder.path().display()));
    folder.run(&["apply", "--chdir", "envs/a", &kept, "--receipt", &receipt]).exits(0);
    assert_eq!(folder.read("envs/a/it.txt"), "new");
}
