//! Installs the fake provider of `tests/engine/plugins/fake` as `init` would, so that a test needs no other engine.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Folder, Run, repository};

pub const SOURCE: &str = "registry.terraform.io/plangate/fake";
const PROGRAM_NAME: &str = "terraform-provider-fake_v1.0.0";
const REQUIREMENT: &str = r#"terraform {
  required_providers {
    fake = { source = "registry.terraform.io/plangate/fake" }
  }
}
"#;

/// Cargo builds no example for a run of one test program, so it is asked to.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--example", "fake-provider", "--message-format", "json"]);
    // The test's own variables would make the dependencies' build scripts look out of date.
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_set_for_tests(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    let built = Run::of(&cargo.current_dir(repository("")).output().unwrap()).exits(0);
    let mut messages = built.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).unwrap()
});

fn is_set_for_tests(variable: &str) -> bool {
    variable.starts_with("CARGO_PKG_") || variable.starts_with("CARGO_MANIFEST_") || variable == "OUT_DIR"
}

/// Where the package is below `.terraform/providers` or a mirror.
pub fn package_path() -> String {
    let platform = format!("{OS}_{ARCH}").replace("macos", "darwin").replace("x86_64", "amd64");
    format!("{SOURCE}/1.0.0/{}", platform.replace("aarch64", "arm64"))
}

/// Stands for the provider's program, and keeps the package so small that it hashes at once.
fn launcher() -> String {
    format!("#!/bin/sh\nexec '{}'\n", EXECUTABLE.display())
}

fn write_package(providers: &Path, program: &str) {
    let file = providers.join(package_path()).join(PROGRAM_NAME);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, program).unwrap();
    fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
}

/// Writes `.terraform` and the lock file in the folder `root`, with `program` as the provider.
pub fn install_program(root: &Path, program: &str) {
    write_package(&root.join(".terraform/providers"), program);
    let listing = format!("{}  {PROGRAM_NAME}\n", hex::encode(Sha256::digest(program)));
    let hash = BASE64_STANDARD.encode(Sha256::digest(listing));
    let lock = format!("provider \"{SOURCE}\" {{\n  version = \"1.0.0\"\n  hashes = [\"h1:{hash}\"]\n}}\n");
    fs::write(root.join(".terraform.lock.hcl"), lock).unwrap();
}

impl Folder {
    /// Also writes `versions.tf` in the folder `root`.
    pub fn install_fake_provider(&self, root: &str) -> &Self {
        install_program(&self.path().join(root), &launcher());
        self.write(&format!("{root}/versions.tf"), REQUIREMENT)
    }

    /// For a folder that is a mirror, from which Terraform or OpenTofu is to install it.
    pub fn offer_fake_provider(&self) {
        write_package(self.path(), &launcher());
    }
}
