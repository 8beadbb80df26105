//! Each `recorded/ENGINE-VERSION-CASE.tfplan` lies beside what that engine's `show -json` printed for it.

use crate::saved_plans::{check, saved_plan, shown_json};
use crate::support::both_ways::assert_read_alike;
use crate::support::repository;

fn compare_recordings_of(engine: &str) {
    let files = std::fs::read_dir(repository("tests/saved_plans/recorded")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let recordings = names.filter_map(|name| Some(name.strip_suffix(".json")?.to_owned()));
    let (mut compared, mut failed) = (0, Vec::new());
    for recording in recordings.filter(|recording| recording.starts_with(engine)) {
        let outcome = std::panic::catch_unwind(|| {
            assert_read_alike(&saved_plan(&recording), &shown_json(&recording));
            check(saved_plan(&recording));
        });
        compared += 1;
        failed.extend(outcome.is_err().then_some(recording));
    }
    assert!(compared > 0 && failed.is_empty(), "{failed:?}");
}

#[test]
fn the_plans_of_terraform_read_alike_both_ways() {
    compare_recordings_of("terraform-");
}

#[test]
fn the_plans_of_opentofu_read_alike_both_ways() {
    compare_recordings_of("tofu-");
}

#[test]
fn a_saved_plan_names_the_targets_that_its_json_hides() {
    for recording in ["terraform-1.3-targets", "tofu-1.11-targets"] {
        check(saved_plan(recording)).says("partial-plan").says("made with `-target=null_resource.chosen`");
        check(shown_json(recording)).never_says("partial-plan");
    }
    check(saved_plan("tofu-1.11-exclude")).says("made with `-exclude=");
}

#[cfg(unix)]
#[test]
fn an_engine_is_asked_only_if_it_is_named() {
    let (saved, other) = (saved_plan("tofu-1.11-targets"), shown_json("tofu-1.11-aws-open-group"));
    crate::saved_plans::check_with_engine(&saved, &other, &[]).never_says("aws_security_group");
    crate::saved_plans::check_with_engine(&saved, &other, &["--engine", "terraform"])
        .says("aws_security_group")
        .says("`-target=");
}

#[test]
fn a_saved_plan_says_when_each_provisioner_runs() {
    let mut findings = check(saved_plan("terraform-1.15-provisioners")).findings();
    findings.retain(|finding| finding.contains("side-effect"));
    let names =
        ["at_creation[\"new\"]", "at_destruction[0]", "at_destruction[1]", "from_json[0]", "from_json[1]", "removed"];
    assert_eq!(findings, names.map(|name| format!("notice side-effect terraform_data.{name}")));
}

#[test]
fn default_tags_are_found_in_either_syntax() {
    let folder = crate::support::Folder::new();
    folder
        .write("tfplan", saved_plan("terraform-1.15-aws-blocks"))
        .write("plan.json", shown_json("terraform-1.15-aws-blocks"));
    folder.write(
        "plangate.toml",
        "version = 1\n[rules]\nrequired-tags = { level = \"review\", tags = [\"owner\"] }\n\
         unknown-security-attribute = \"off\"\n",
    );
    let [saved, json] = ["tfplan", "plan.json"].map(|file| folder.run_without_engines(&format!("check {file} --json")));
    assert_eq!(saved.findings(), json.findings());
    saved.never_says("Created without");
}
