//! No secret leaves for lack of a provider's schema.

use crate::saved_plans::{Members, check, saved_plan, shown_json};
use crate::support::Folder;

/// Three passwords are replaced or deleted, and the file marks none of them.
const DATABASE: &str = "terraform-1.15-aws-database";
const NOTE: &str = "plangate has no schema for them";

fn of_unknown_provider(recording: &str, name: &str) -> Members {
    let renamed = name.to_uppercase();
    Members::of(recording).replacing("tfplan", format!("hashicorp/{name}"), format!("hashicorp/{renamed}"))
}

/// No rule by name or shape hides the passwords under this name.
fn with_bland_names(members: Members) -> Members {
    members.replacing("tfplan", b"\xa8password", b"\xa8ornament").replacing("tfstate", "\"password\"", "\"ornament\"")
}

#[test]
fn a_table_supplies_the_marks_and_hides_nothing_else() {
    check(saved_plan(DATABASE)).exits(3).says("(sensitive)").never_says(NOTE);
}

#[test]
fn without_a_table_no_string_is_shown_and_every_format_says_why() {
    let plan = with_bland_names(of_unknown_provider(DATABASE, "aws")).zip();
    assert_eq!(check(&plan).findings(), check(shown_json(DATABASE)).findings());
    for format in ["table", "markdown", "json"] {
        let run = Folder::new()
            .write("tfplan", &plan)
            .run_without_engines(&format!("check tfplan --details --format {format}"));
        run.exits(3).says(NOTE).says("`aws_db_instance`").never_says("CANARY").never_says("KMS");
    }
}

#[test]
fn an_attribute_that_the_table_lacks_is_hidden_alone() {
    check(with_bland_names(Members::of(DATABASE)).zip()).says(NOTE).says("ornament").says("KMS");
}

#[test]
fn a_table_is_not_trusted_for_a_later_major_version() {
    let of_version =
        |version: &str| check(Members::of(DATABASE).replacing(".terraform.lock.hcl", "6.46.0", version).zip());
    of_version("7.0.0").says(NOTE).never_says("KMS");
    of_version("6.99.0").never_says(NOTE);
    of_version("5.0.0").never_says(NOTE);
}

#[test]
fn an_update_needs_no_table_unless_the_engine_stores_no_marks() {
    let updated = || of_unknown_provider("tofu-1.11-aws-open-group", "aws");
    assert_eq!(check(updated().zip()).stdout, check(shown_json("tofu-1.11-aws-open-group")).stdout);
    check(updated().appending(b"\x72\x051.7.0").zip()).says(NOTE);
}

#[cfg(unix)]
#[test]
fn without_a_table_an_engine_shows_the_plan_if_there_is_one() {
    let (plan, json) = (of_unknown_provider(DATABASE, "aws").zip(), shown_json(DATABASE));
    assert_eq!(
        crate::saved_plans::check_with_engine(&plan, &json, &[]).stdout,
        crate::saved_plans::check_with_engine(json.as_bytes(), "", &[]).stdout
    );
}

#[cfg(unix)]
#[test]
fn an_engine_is_asked_whether_an_untyped_decimal_is_a_number() {
    let json = shown_json(DATABASE);
    let creating = |value: &str| {
        let object = [b"\x81\xa1a\xa3", value.as_bytes()].concat();
        let plan =
            Members::of("tofu-1.11-targets").appending(&crate::saved_plans::refusals::entry(1, &[&object])).zip();
        crate::saved_plans::check_with_engine(&plan, &json, &[])
    };
    creating("0.1").says("aws_db_instance");
    creating("1.0").never_says("aws_db_instance").says("acme_thing.a");
}
