//! Which folders are roots.

use crate::drift::stand_in::Estate;
use crate::drift::*;

fn names(estate: &Estate, arguments: &[&str]) -> Vec<String> {
    rows(&estate.run(arguments).json()["plans"], &["name"])
}

fn with_files(files: &[(&str, &str)]) -> Estate {
    let estate = Estate::new();
    for (name, text) in files {
        estate.0.write(name, text);
    }
    estate
}

#[test]
fn child_modules_and_downloads_are_not_roots() {
    let estate = with_files(&[
        ("prod/main.tf", "module \"a\" {\n source = \"../shared/a\"\n}\n# source = \"../dev\""),
        ("prod/.terraform/modules/x/main.tf", ""),
        ("dev/main.tf.json", r#"{"module": {"b": {"source": "./b"}}}"#),
        ("dev/b/main.tf", ""),
        ("shared/a/main.tf", "module \"c\" { source = \"../c\" }"),
        ("shared/c/main.tf", ""),
        ("modules/for-others/main.tf", ""),
        ("modules/deployed/main.tf", "terraform {\n backend \"s3\" {\n key = \"x\"\n }\n}"),
        ("site/main.json", r#"{"resources": [], "modules": [{"name": "a", "source": "./part"}]}"#),
        ("site/part/main.json", r#"{"resources": []}"#),
        ("web/main.json", "{}"),
        ("unparsable/main.tf", "resource {{{"),
    ]);
    assert_eq!(names(&estate, &["."]), ["dev", "modules/deployed", "prod", "site", "unparsable"]);
    estate.run(&["."]).says("skipped as child modules or shared configuration: dev/b, modules/for-others");
}

#[test]
fn terragrunt_units_are_roots_and_what_they_use_is_not() {
    let estate = with_files(&[
        ("live/terragrunt.hcl", "inputs = {}"),
        ("live/app/terragrunt.hcl", "terraform { source = \"../../stacks//app\" }"),
        ("live/app/.terragrunt-cache/x/main.tf", ""),
        ("stacks/app/main.tf", "terraform {\n backend \"s3\" {}\n}"),
    ]);
    assert_eq!(names(&estate, &["."]), ["live/app"]);
}

#[test]
fn a_backend_counts_however_it_is_written_and_never_in_a_comment_or_a_string() {
    let estate = with_files(&[
        ("modules/commented/main.tf", "/*\nprovider \"aws\" {\n region = \"x\"\n}\n*/"),
        ("modules/quoted/main.tf", "locals {\n a = <<EOT\nbackend \"s3\" {\n key = 1\n}\nEOT\n}"),
        ("modules/nested/main.tf", "resource \"x_y\" \"a\" {\n cloud {\n name = 1\n }\n}"),
        ("modules/json/main.tf.json", r#"{"resource": {"x_y": {"a": {"provider": "x.east"}}}}"#),
        ("modules/explained/main.tf", "terraform {\n /* Shared */ backend \"s3\" { key = \"x\" }\n}"),
    ]);
    assert_eq!(names(&estate, &["."]), ["modules/explained"]);
}

#[test]
fn a_module_that_an_included_file_names_is_no_root() {
    let estate = with_files(&[
        ("live/app.hcl", "terraform { source = \"${get_parent_terragrunt_dir()}/../stacks//app\" }"),
        ("live/app/terragrunt.hcl", "include { path = find_in_parent_folders(\"app.hcl\") }"),
        ("stacks/app/main.tf", ""),
    ]);
    assert_eq!(names(&estate, &["."]), ["live/app"]);
}

#[test]
fn globs_choose_folders_with_all_that_is_inside() {
    let estate = with_files(&[("envs/prod/a/main.tf", ""), ("envs/prod/old/main.tf", ""), ("envs/dev/a/main.tf", "")]);
    assert_eq!(names(&estate, &["envs", "--include", "prod"]), ["prod/a", "prod/old"]);
    assert_eq!(names(&estate, &["envs", "--include", "envs/*/a", "--exclude", "./dev/"]), ["prod/a"]);
    assert_eq!(names(&estate, &[".", "--exclude", "**/old"]), ["envs/dev/a", "envs/prod/a"]);
    assert_eq!(names(&estate, &["envs/dev", "envs/dev/a", "envs/prod/old/"]), ["envs/dev/a", "envs/prod/old"]);
}

#[test]
fn finding_nothing_or_too_little_is_not_clean() {
    let estate = Estate::new();
    estate.root("a", &plan(&[])).0.write("docs/a.md", "");
    estate.run(&["a", "docs"]).exits(1).says("docs holds no root module");
    estate.run(&[".", "--include", "b"]).exits(1).says("no root module is left");
    estate.run(&[".", "--expect", "2"]).exits(1).says("expected 2 roots, but found 1");
}

#[test]
fn a_stack_is_generated_and_what_it_copies_is_no_root() {
    let estate = with_files(&[
        ("live/terragrunt.stack.hcl", "unit \"app\" {\n source = \"../catalog/app\"\n path = \"app\"\n}"),
        ("live/on-stack", "mkdir -p .terragrunt-stack && cp -R ../catalog/app .terragrunt-stack"),
        ("catalog/app/terragrunt.hcl", ""),
        ("catalog/app/answer", &plan(&[]).to_string()),
        ("broken/terragrunt.stack.hcl", ""),
        ("broken/on-stack", "echo 'Error: no such unit' >&2; exit 1"),
    ]);
    let run = estate.run(&["."]).exits(1).says("`terragrunt stack generate` failed");
    assert_eq!(verdicts(&run), ["broken error", "live/.terragrunt-stack/app clean"]);
    assert_eq!(rows(&run.json()["skipped"], &["path", "reason"]), ["catalog/app no-root"]);
    estate.0.write("calls", "");
    estate.run(&[".", "--exclude", "broken"]).exits(0);
    assert!(!estate.0.read("calls").contains("broken"));
}
