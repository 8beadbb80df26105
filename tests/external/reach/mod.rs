//! Which roots an edit reaches.

mod terragrunt;

use crate::cli::roots::{NONE, call, repository, resource, skipped};
use crate::drift::stand_in::Estate;
use crate::support::Run;

fn with_modules() -> Estate {
    repository(&[
        ("envs/a/main.tf", &call("../../modules/outer")),
        ("envs/b/main.tf.json", r#"{"module": {"it": {"source": "../../modules/inner"}}}"#),
        ("envs/c/main.tf", &call("example/network/aws")),
        ("envs/c/nested/main.tf", ""),
        ("modules/outer/main.tf", &call("../inner")),
        ("modules/inner/main.tf", &resource("1")),
        ("modules/inner/examples/one/main.tf", &call("../..")),
    ])
}

#[test]
fn an_edit_reaches_its_root_and_the_callers_of_its_module() {
    let estate = with_modules();
    for (file, reached) in [
        ("modules/inner/main.tf", &["a", "b"][..]),
        ("modules/inner/new.tofu", &["a", "b"]),
        ("modules/inner/templates/start.sh", &["a", "b"]),
        ("modules/outer/main.tf", &["a"]),
        ("envs/c/main.tf", &["c"]),
        ("envs/c/.terraform.lock.hcl", &["c"]),
        ("envs/c/vars/prod.tfvars", &["c"]),
        ("envs/c/terraform.tfstate", &["c"]),
        ("envs/c/nested/main.tf", &["nested"]),
        ("envs/common.tfvars", &["a", "b", "c", "nested"]),
        (".tool-versions", &["a", "b", "c", "nested"]),
        ("modules/inner/README.md", &[]),
        ("modules/inner/examples/one/main.tf", &[]),
        ("modules/inner-two/main.tf", &[]),
        ("app/server.js", &[]),
    ] {
        assert_eq!(estate.reached_by_edit_of(file), reached, "{file}");
    }
}

#[test]
fn deleted_and_renamed_files_reach_the_roots_of_both_places() {
    let estate = with_modules();
    assert_eq!(estate.reached_by("git rm -rq modules/inner"), ["a", "b"]);
    assert_eq!(estate.reached_by("git mv modules/outer modules/other"), ["a"]);
    assert_eq!(estate.reached_by("git mv modules/inner/main.tf envs/c/moved.tf"), ["a", "b", "c"]);
}

#[test]
fn uncommitted_edits_count_and_what_a_run_leaves_does_not() {
    let estate = with_modules();
    estate.0.write("envs/a/.terraform.lock.hcl", "").write("envs/b/terraform.tfstate", "").write("envs/c/new.tf", "");
    let run = estate.check(&["--since", "HEAD"]).exits(0).says("c: it uses envs/c/new.tf, which has changed");
    assert_eq!(estate.planned(), ["c"]);
    assert_eq!(skipped(&run, "not-reached"), ["a", "b", "c/nested"]);
}

#[test]
fn a_file_that_a_module_reads_reaches_its_roots() {
    for (input, file) in [
        (r#"file("${path.module}/../../data/x.json")"#, "data/x.json"),
        (r#"file("../../data/x.json")"#, "data/x.json"),
        (r#"file("${path.module}/NOTES.md")"#, "modules/m/NOTES.md"),
        (r#"templatefile("${local.data}/${var.name}.tpl", {})"#, "data/deep/x.tpl"),
        (r#"[for it in fileset(local.data, "**/*.yaml") : it]"#, "data/deep/new.yaml"),
        (r#"filesha256(abspath("${path.root}/../shared.txt"))"#, "envs/shared.txt"),
        (r#"file("${var.folder}/x.json")"#, "anywhere/x.json"),
        (r#"{ source_dir = "${local.data}/code" }"#, "data/code/main.py"),
        (r#"{ source = "site/index.md" }"#, "envs/a/site/index.md"),
        (r#""python3 ${path.module}/../../tools/make.py --all""#, "tools/make.py"),
        (r#"format("%s/x.json", local.data)"#, "data/x.json"),
    ] {
        let module = format!("locals {{\n  data = \"${{path.module}}/../../data\"\n}}\n{}", resource(input));
        let estate = repository(&[
            ("envs/a/main.tf", &call("../../modules/m")),
            ("envs/b/main.tf", ""),
            ("modules/m/main.tf", &module),
        ]);
        assert_eq!(estate.reached_by_edit_of(file), ["a"], "{input}");
        assert_eq!(estate.reached_by_edit_of("other/y.txt"), NONE, "{input}");
    }
}

#[test]
fn a_path_that_a_module_is_given_counts_from_where_it_is_joined() {
    let estate = repository(&[
        ("envs/a/main.tf", &call("../../modules/m")),
        ("envs/a/terraform.tfvars", r#"name = "../../shared/x.txt""#),
        ("modules/m/main.tf", &resource(r#"file("${path.module}/files/${var.name}")"#)),
    ]);
    assert_eq!(estate.reached_by_edit_of("modules/shared/x.txt"), ["a"]);
    assert_eq!(estate.reached_by_edit_of("modules/shared/y.txt"), NONE);
}

#[test]
fn a_file_in_the_engines_arguments_reaches_the_roots_that_it_is_for() {
    let estate = with_modules();
    let edit = "mkdir -p vars; echo 'x = 1' > vars/prod.tfvars";
    assert_eq!(estate.reached_by(edit), NONE);
    for arguments in [&["--", "-var-file=../../vars/prod.tfvars"][..], &["--", "-var-file", "../../vars/prod.tfvars"]] {
        estate.after(edit, arguments);
        assert_eq!(estate.planned(), ["a", "b", "c"]);
    }
    estate.0.write("backend.hcl", "").write("calls", "");
    let mut command = estate.plangate();
    command.env("TF_CLI_ARGS_init", format!("-backend-config={}/backend.hcl", estate.0.path().display()));
    Run::of(&command.args(["check", "--run", "envs", "--since", "HEAD"]).output().unwrap()).exits(0);
    assert_eq!(estate.planned(), ["a", "b", "c", "nested"]);
}

#[test]
fn links_are_followed_at_every_step() {
    let estate = repository(&[
        ("envs/a/main.tf", ""),
        ("envs/b/main.tf", &call("../../modules/current")),
        ("envs/c/main.tf", &resource(r#"fileset("../../data", "**/*.yaml")"#)),
        ("shared/one.tf", ""),
        ("shared/two.tf", ""),
        ("modules/v1/main.tf", ""),
        ("modules/v2/main.tf", ""),
        ("tables/x.yaml", ""),
    ]);
    let links = "ln -s one.tf shared/second; ln -s second shared/first; ln -s ../../shared/first envs/a/common.tf
                 ln -s v1 modules/current; mkdir data; ln -s ../tables data/more; ln -s loop shared/loop";
    estate.0.tool("sh", &["-ec", links]);
    estate.0.commit();
    assert_eq!(estate.reached_by_edit_of("shared/one.tf"), ["a"]);
    assert_eq!(estate.reached_by("git rm -q shared/one.tf"), ["a"]);
    assert_eq!(estate.reached_by("ln -sfn two.tf shared/second"), ["a"]);
    assert_eq!(estate.reached_by_edit_of("modules/v1/main.tf"), ["b"]);
    assert_eq!(estate.reached_by("ln -sfn v2 modules/current"), ["b"]);
    assert_eq!(estate.reached_by_edit_of("tables/x.yaml"), ["c"]);
    assert_eq!(estate.reached_by("rm data/more"), ["c"]);
    assert_eq!(estate.reached_by("echo >> shared/two.tf; echo >> modules/v2/main.tf"), NONE);
}

#[test]
fn a_root_that_cannot_be_ruled_out_is_planned_with_the_reason() {
    for (source, reason) in [
        (resource("file(var.path)"), "it reads a path that only a plan can tell"),
        (resource(r#"templatefile("../../texts/outer.tpl", {})"#), "it reads a path that only a plan can tell"),
        (resource(r#"templatefile("../../texts/${var.x}", {})"#), "it reads a path that only a plan can tell"),
        (resource(r#"filemd5("../../build/app.zip")"#), "git does not track build/app.zip"),
        (call("../../build/vendored"), "git does not track build/vendored"),
        (call("../${var.kind}"), "only the engine can tell what envs/a/main.tf calls"),
        (call("git::file:///repository//modules/m"), "only the engine can tell what envs/a/main.tf calls"),
        ("data \"external\" \"it\" {}".to_owned(), "envs/a/main.tf runs a program"),
        ("resource {{".to_owned(), "envs/a/main.tf cannot be read"),
    ] {
        let estate = repository(&[
            ("envs/a/main.tf", &source),
            ("envs/b/main.tf", &resource(r#"templatefile("../../texts/plain.tpl", {})"#)),
            ("texts/outer.tpl", "${file(other)}"),
            ("texts/plain.tpl", "open_file(${name})"),
            ("build/app.zip", ""),
            ("build/vendored/main.tf", ""),
        ]);
        estate.after("echo > notes.txt", &[]).says(&format!("a: it cannot be ruled out, since {reason}"));
        assert_eq!(estate.planned(), ["a"], "{source}");
    }
}

#[test]
fn a_moved_submodule_reaches_the_callers_of_its_modules() {
    let estate = repository(&[("envs/a/main.tf", &call("../../library/m")), ("envs/b/main.tf", "")]);
    let commit = "git -C library add -A; git -C library -c user.name=t -c user.email=t@example.invalid commit -qm m";
    estate.0.write("library/m/main.tf", "").tool("sh", &["-ec", &format!("git init -q library; {commit}")]);
    estate.0.commit();
    assert_eq!(estate.reached_by_edit_of("notes.txt"), NONE);
    assert_eq!(estate.reached_by(&format!("echo >> library/m/main.tf; {commit}")), ["a"]);
}

#[test]
fn files_with_a_byte_order_mark_and_other_line_ends_reach_the_same_roots() {
    let saved = format!("\u{feff}{}", call("..\\\\..\\\\modules\\\\m").replace('\n', "\r\n"));
    let estate = repository(&[("envs/a/main.tf", &saved), ("modules/m/main.tf", "")]);
    assert_eq!(estate.reached_by_edit_of("modules/m/größe x.tf"), ["a"]);
    assert_eq!(estate.reached_by_edit_of("notes.txt"), NONE);
}
