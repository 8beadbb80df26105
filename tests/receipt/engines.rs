//! Both workflows from end to end, with the real engines.

use crate::receipt::Desk;

fn review_replan_and_apply(engine: &str) {
    let desk = Desk::with_key();
    let run = |line: &str| desk.folder.tool(engine, &line.split(' ').collect::<Vec<_>>());
    let configure = |release: &str, pin: &str, more: &str| {
        let source = format!(
            "resource \"terraform_data\" \"unrelated\" {{}}\n\
             resource \"terraform_data\" \"app\" {{ input = \"{release}\" }}\n\
             resource \"terraform_data\" \"login\" {{ input = sensitive(\"{pin}\") }}\n\
             output \"release\" {{ value = terraform_data.app.output }}\n{more}\n"
        );
        desk.folder.write("main.tf", source);
    };
    let plan = || {
        run("plan -out=tfplan");
        desk.folder.read_both_ways(engine, "");
    };
    let apply = |flags: &str| desk.run(&format!("apply tfplan --receipt receipt.json {flags}"));
    configure("v1", "first-pin", "");
    run("init");
    plan();
    desk.run("check tfplan --receipt receipt.json").exits(0);
    apply("--max-age 1h").exits(0).says("Apply complete");

    configure("v2", "second-pin", "");
    plan();
    desk.run("check tfplan --receipt receipt.json").exits(0);
    let state: serde_json::Value = serde_json::from_str(&run("state pull").stdout).unwrap();
    let record = &desk.receipt()["plans"][0];
    assert_eq!((&record["lineage"], &record["serial"]), (&state["lineage"], &state["serial"]));

    run("apply -auto-approve -target=terraform_data.unrelated -replace=terraform_data.unrelated");
    apply("").exits(1).says("VERIFIED").says("Saved plan is stale");

    configure("v2", "second-pin", "resource \"terraform_data\" \"slipped_in\" {}");
    plan();
    apply("--replanned").exits(3).has_row("terraform_data.slipped_in new: create");
    configure("v2", "third-pin", "");
    plan();
    apply("--replanned").exits(3).has_row("terraform_data.login input different sensitive").never_says("-pin");
    assert_eq!(run("output -raw release").stdout, "v1");

    configure("v2", "second-pin", "");
    plan();
    apply("").exits(3);
    apply(&format!("--replanned --engine {engine}")).exits(0).says("Apply complete");
    assert_eq!(run("output -raw release").stdout, "v2");
}

#[test]
#[ignore = "needs tofu"]
fn opentofu_applies_only_what_was_reviewed() {
    review_replan_and_apply("tofu");
}

#[test]
#[ignore = "needs terraform"]
fn terraform_applies_only_what_was_reviewed() {
    review_replan_and_apply("terraform");
}
