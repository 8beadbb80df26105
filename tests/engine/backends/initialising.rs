//! A `backend` block against what `init` saved of it, and the backends that are read through another engine.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{ONE_OBJECT, REMOVE, Root, sample};

const SAVED: &str = ".terraform/terraform.tfstate";

fn local_block(body: &str) -> String {
    format!("terraform {{\n  backend \"local\" {{\n    {body}\n  }}\n}}\n")
}

#[test]
fn a_block_that_init_has_not_seen_gets_the_command_to_run() {
    let root = Root::new(&local_block("path = \"x/my.tfstate\""));
    root.ours("state list").exits(1).says("the local backend is not initialised; run `terraform init`");
    // The hash is Terraform's for that block, and the settings are as if both had been given as flags.
    let settings = json!({"path": "flagged", "workspace_dir": "others"});
    root.write(SAVED, json!({"backend": {"type": "local", "config": settings, "hash": 69_699_867}}).to_string());
    root.write("flagged", sample());
    assert_eq!(root.addresses().len(), 5);
    for (main, said) in [
        (local_block("path = \"other\""), "the settings of the local backend have changed"),
        (local_block(""), "the settings of the local backend have changed"),
        ("terraform {\n  cloud {}\n}\n".to_owned(), "has changed from local to cloud"),
        (String::new(), "the local backend's block was removed"),
    ] {
        root.write("main.tf", main);
        root.ours("state list").exits(1).says(said).says("init -migrate-state");
    }
    root.write("main.tf", local_block("path = var.path"));
    root.ours("state list").exits(1).says("main.tf:3").says("variables in a backend");
    root.write("a_override.tf", local_block("path = \"x/my.tfstate\""));
    assert_eq!(root.addresses().len(), 5);
    root.write(SAVED, "{");
    root.ours("state list").exits(1).says("is damaged; remove it and run `terraform init`");
}

#[test]
fn another_backend_is_read_through_its_engine_and_never_changed() {
    let root = Root::new(ONE_OBJECT).with_backend("gcs", &json!({"bucket": "b"}));
    let programs = root.path().join("programs");
    let root = root.with_variable("PATH", programs.to_str().unwrap());
    root.ours("state list").exits(1).says("`terraform` is not on PATH");
    let install = |script: &str| {
        root.write("programs/terraform", format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(programs.join("terraform"), PermissionsExt::from_mode(0o755)).unwrap();
    };
    install("echo a-password >&2; exit 1");
    root.ours("plan").exits(1).says("`terraform state pull` failed").never_says("a-password");

    install("[ \"$*\" = 'state pull' ] && /bin/cat pulled");
    root.write("pulled", sample());
    assert_eq!(root.addresses().len(), 5);
    root.ours(REMOVE).exits(1).says("can only read the gcs backend");
    root.ours("force-unlock x").exits(1).says("run `terraform force-unlock ID`");
    root.write("pulled", "");
    root.ours("plan -out=saved.plan").exits(0).says("1 to add");
    for apply in ["apply", "apply saved.plan"] {
        root.ours(apply).exits(1).says("can only read the gcs backend").never_says("Only `yes`").never_says("reating");
    }
}
