//! Each `recorded/ENGINE-VERSION-CASE.tfplan` lies beside what that engine's `show -json` printed for it.

use crate::support::both_ways::assert_read_alike;
use crate::support::repository;
use crate::{check, saved_plan, shown_json};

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
    crate::check_with_engine(&saved, &other, &[]).never_says("aws_security_group");
    crate::check_with_engine(&saved, &other, &["--engine", "terraform"]).says("aws_security_group").says("`-target=");
}
