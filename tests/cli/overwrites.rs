//! No command writes over a file that it reads.

use crate::support::Folder;
use crate::support::samples::dangerous_and_harmless;

fn project() -> Folder {
    let [_, harmless] = dangerous_and_harmless();
    let folder = Folder::new();
    folder.write("out/plan.json", harmless).write("body.md", "Plan-Scope: *\n");
    folder.write("plangate.toml", "extends = ['base.toml']\n").write("base.toml", "version = 1\n");
    folder.write("main.tf", "resource \"a\" \"b\" {}\n").write("terraform.tfstate", "{}");
    folder.write("main.json", r#"{"resources": []}"#).write("prod.tfvars.json", "{}");
    folder.run(&["check", "out", "--output", "json=report.json"]).exits(0);
    folder
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = project();
    for (command, input) in [
        ("check out/plan.json --output json=out/../out/plan.json", "out/plan.json"),
        ("check out --output markdown=out/plan.json", "out/plan.json"),
        ("check plan.json --chdir out --receipt out/plan.json", "out/plan.json"),
        ("check out --output json=base.toml", "base.toml"),
        ("check out --receipt plangate.toml", "plangate.toml"),
        ("check out --scope-from body.md --output markdown=body.md", "body.md"),
        ("check out --output moved=main.tf", "main.tf"),
        ("drift --run . --output json=terraform.tfstate", "terraform.tfstate"),
        ("drift out --output json=out/plan.json", "out/plan.json"),
        ("drift --run . --output json=plangate.toml", "plangate.toml"),
        ("report report.json --output markdown=report.json", "report.json"),
        ("approvals report.json --out base.toml", "base.toml"),
        ("plan -var-file=prod.tfvars.json -out=prod.tfvars.json", "prod.tfvars.json"),
        ("plan -out=plangate.toml", "plangate.toml"),
    ] {
        let before = folder.read(input);
        folder.run(&command.split(' ').collect::<Vec<_>>()).exits(1).says("would overwrite");
        assert_eq!(folder.read(input), before, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn nor_is_one_behind_a_link_or_a_redirection() {
    let folder = project();
    std::os::unix::fs::symlink("out/plan.json", folder.path().join("link")).unwrap();
    folder.run(&["check", "out", "--output", "json=link"]).exits(1).says("would overwrite");
    let plan = std::fs::File::open(folder.path().join("out/plan.json")).unwrap();
    let output = folder.plangate().args(["check", "-", "--output", "json=out/plan.json"]).stdin(plan).output();
    crate::support::Run::of(&output.unwrap()).exits(1).says("would overwrite");
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = project();
    folder.run(&["check", "out", "--output", "json=new", "--output", "sarif=./new"]).exits(1).says("both write");
    folder.run(&["check", "out", "--output", "json=new", "--receipt", "new"]).exits(1).says("both write");
    folder.run(&["check", "out", "--output", "json=new", "--output", "json=new"]).exits(0);
}

#[test]
fn the_outputs_of_an_earlier_run_are_replaced() {
    let folder = project();
    for _ in 0..2 {
        folder.run(&["check", "out", "--output", "json=out/report.json", "--receipt", "out/receipt.json"]).exits(0);
    }
    folder.write("moved.tf", "moved {\n  from = a.b\n  to = a.c\n}\n");
    folder.run(&["check", "out", "--output", "moved=moved.tf"]).exits(0);
    folder.run(&["drift", "out", "--output", "json=last.json"]).exits(2);
    folder.run(&["drift", "out", "--baseline", "last.json", "--output", "json=last.json"]).exits(0);
}
