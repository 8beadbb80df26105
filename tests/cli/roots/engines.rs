//! Real engines, with the resource that needs no provider.

use crate::cli::roots::*;
use crate::drift::stand_in::script;

const IGNORED: &str = ".terraform*\n*.tfstate*\n.terragrunt-cache\n/calls\n/.tmp\n/.terraform.d\n/.cache\n";
/// Notes the folder of each plan, so that what was planned is not taken from the report.
const WRAPPER: &str = "#!/bin/sh\n[ $1 = plan ] && echo \"${PWD##*/} plan \" >> \"$HOME/calls\"\nexec tofu \"$@\"\n";

fn name(number: usize) -> String {
    format!("r{number:02}")
}

/// Every fourth root calls the shared module, and every fifth of the others calls it through a second module.
fn root_source(number: usize) -> String {
    match number {
        _ if number.is_multiple_of(4) => call("../../modules/shared"),
        _ if number.is_multiple_of(5) => call("../../modules/service"),
        7 | 9 => resource(r#"file("${path.module}/../../data/motd.txt")"#),
        _ => format!("variable \"size\" {{\n  default = 1\n}}\n{}", resource("var.size")),
    }
}

#[test]
#[ignore = "needs tofu"]
fn of_twenty_roots_exactly_those_that_an_edit_reaches_are_planned() {
    let estate = Estate(Folder::new());
    let folder = &estate.0;
    folder.write(".gitignore", IGNORED).write("data/motd.txt", "old");
    folder.write("modules/shared/main.tf", resource("\"old\"")).write("modules/service/main.tf", call("../shared"));
    script(folder, "wrapper", WRAPPER);
    for number in 1..=20 {
        let chdir = format!("-chdir=envs/{}", name(number));
        folder.write(&format!("envs/{}/main.tf", name(number)), root_source(number)).tool("tofu", &[&chdir, "init"]);
        folder.tool("tofu", &[&chdir, "apply", "-auto-approve"]);
    }
    folder.commit();

    for (edit, reached) in [
        ("sed -i.md s/old/new/ modules/shared/main.tf", &[4, 5, 8, 10, 12, 15, 16, 20][..]),
        ("sed -i.md 's/\"it\"/\"renamed\"/' modules/service/main.tf", &[5, 10, 15]),
        ("echo new > data/motd.txt", &[7, 9]),
        ("echo 'size = 2' > envs/r03/terraform.tfvars", &[3]),
        ("echo Notes > modules/shared/README.md", &[]),
    ] {
        let run = estate.after(edit, &["--engine", "./wrapper"]).exits(0).never_says("out-of-scope");
        assert_eq!(estate.planned(), reached.iter().copied().map(name).collect::<Vec<_>>(), "{edit}");
        assert_eq!(skipped(&run, "not-reached").len(), 20 - reached.len());
        let report = run.json();
        let changing = report["plans"].as_array().unwrap().iter().filter(|plan| plan["has_changes"] == true);
        assert_eq!(changing.count(), reached.len(), "{edit}");
    }

    // A run over all the roots finds no change in those that were left out.
    folder.write("modules/shared/main.tf", resource("\"new\""));
    let whole = estate.check(&["--engine", "tofu", "--expect", "20"]).exits(0).json();
    let changing = whole["plans"].as_array().unwrap().iter().filter(|plan| plan["has_changes"] == true);
    let changing: Vec<_> = changing.map(|plan| plan["name"].as_str().unwrap()).collect();
    assert_eq!(changing, [4, 5, 8, 10, 12, 15, 16, 20].map(name));
}

#[test]
#[ignore = "needs tofu"]
fn a_kept_plan_is_applied_with_its_receipt_and_a_targeted_one_is_noticed() {
    let estate = Estate(Folder::new());
    let folder = &estate.0;
    folder.write("envs/a/main.tofu", resource("1")).write("envs/b/main.tofu", resource("2"));
    estate.check(&["--", "-target=terraform_data.it"]).says("partial-plan");
    estate.check(&["--keep-plans", "kept", "--receipt", "receipt.json"]).exits(0);
    folder.run(&["verify", "kept", "--receipt", "receipt.json"]).exits(0);
    folder.run(&["verify", "kept/a/tfplan", "--name", "b", "--receipt", "receipt.json"]).exits(3);
    folder.tool("tofu", &["-chdir=envs/a", "apply", "../../kept/a/tfplan"]);
    estate.check(&["--include", "a", "--detailed-exitcode"]).exits(0);
    estate.check(&["--include", "b", "--detailed-exitcode"]).exits(2);
}

#[test]
#[ignore = "needs terragrunt and tofu"]
fn an_included_file_reaches_its_units_and_the_units_of_a_stack_are_always_planned() {
    let estate = Estate(Folder::new());
    let folder = &estate.0;
    let source = "terraform {\n  source = \"${get_repo_root()}/modules//echo\"\n}\n";
    folder.write(".gitignore", IGNORED).write("common.hcl", "inputs = { x = 1 }\n");
    folder.write("modules/echo/main.tf", format!("variable \"x\" {{\n  default = 0\n}}\n{}", resource("var.x")));
    folder.write("envs/a/terragrunt.hcl", format!("{source}include {{\n  path = \"../../common.hcl\"\n}}\n"));
    folder.write("envs/b/terragrunt.hcl", source).write("units/it/terragrunt.hcl", source);
    folder.write("envs/s/terragrunt.stack.hcl", "unit \"it\" {\n source = \"../../units/it\"\n path = \"it\"\n}\n");
    folder.commit().write("common.hcl", "inputs = { x = 2 }\n");
    let run = estate.check(&["--since", "HEAD", "--engine", "tofu"]).exits(0);
    assert_eq!(names(&run), ["a", "s/.terragrunt-stack/it"]);
    assert_eq!(skipped(&run, "not-reached"), ["b"]);
}
