//! Installs the fake provider of `tests/engine/plugins/fake` as `init` would, so that a test needs no other engine.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Folder, Run, repository};

pub const SOURCE: &str = "registry.terraform.io/plangate/fake";
pub const REQUIREMENT: &str = r#"terraform {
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

/// Makes `folder` the provider's package, and returns its hash. A script keeps the package small, so it hashes quickly.
pub fn write_package(folder: &Path) -> String {
    let name = format!("terraform-provider-fake_v1.0.0{EXE_SUFFIX}");
    let script = format!("#!/bin/sh\nexec '{}'\n", EXECUTABLE.display());
    let content = if cfg!(unix) { script.into_bytes() } else { fs::read(&*EXECUTABLE).unwrap() };
    fs::create_dir_all(folder).unwrap();
    write_executable(&folder.join(&name), &content);
    let listing = format!("{}  {name}\n", hex::encode(Sha256::digest(content)));
    format!("h1:{}", BASE64_STANDARD.encode(Sha256::digest(listing)))
}

fn write_executable(path: &Path, content: &[u8]) {
    fs::write(path, content).unwrap();
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

impl Folder {
    /// Writes `versions.tf`, the lock file and `.terraform` in the folder `root`.
    pub fn install_fake_provider(&self, root: &str) -> &Self {
        let hash = write_package(&self.path().join(root).join(".terraform/providers").join(package_path()));
        let lock = format!("provider \"{SOURCE}\" {{\n  version = \"1.0.0\"\n  hashes = [\"{hash}\"]\n}}\n");
        self.write(&format!("{root}/.terraform.lock.hcl"), lock).write(&format!("{root}/versions.tf"), REQUIREMENT)
    }
}
