//! A provider's folder under `.terraform`, checked against the lock file.

use std::env::consts::{ARCH, OS};
use std::fmt::Write;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{Context, SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::cache::{Cache, Shared};
use super::lock_file::Locked;
use crate::config::LOCK_FILE;
use crate::engine::provider::ProviderSource;
use crate::os::files;

const FILES: usize = 10_000;
const READ_BYTES: usize = 256 * 1024;

/// By the package's [`stamp`].
static HASHES: Shared<String> = Shared::new();

pub struct Package {
    pub source: ProviderSource,
    pub executable: PathBuf,
    /// As the lock file has it: `h1:` and a digest of all the files.
    pub hash: String,
}

/// Each continues "the provider SOURCE".
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is not in {LOCK_FILE}")]
    NotLocked,
    #[error("is not installed in version {0}")]
    NotInstalled(String),
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("matches no hash in {LOCK_FILE}, so it was not started; remove {}", .0.display())]
    Altered(PathBuf),
}

impl Package {
    pub fn find(data_dir: &Path, source: &ProviderSource, locked: &Locked) -> Result<Self, Unusable> {
        let not_installed = || Unusable::NotInstalled(locked.version.clone());
        let installed = data_dir.join("providers").join(source.as_str()).join(&locked.version).join(platform());
        // It may be a link into a cache that many roots share.
        let folder = installed.canonicalize().map_err(|_| not_installed())?;
        let names = sorted_files(&folder)?;
        let executable = names.iter().find(|name| is_executable(name, source)).ok_or_else(not_installed)?;
        let hash = remembered_hash(&folder, &names)?;
        if !locked.hashes.contains(&hash) {
            return Err(Unusable::Altered(installed));
        }
        Ok(Self { source: source.clone(), executable: folder.join(executable), hash })
    }
}

/// As Go names it.
fn platform() -> String {
    let system = if OS == "macos" { "darwin" } else { OS };
    let processor = match ARCH {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{system}_{processor}")
}

fn sorted_files(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = files::list(folder, FILES)?;
    names.sort();
    Ok(names)
}

fn is_executable(name: &str, source: &ProviderSource) -> bool {
    let rest = name.strip_prefix("terraform-provider-").and_then(|rest| rest.strip_prefix(source.type_name()));
    rest.is_some_and(|rest| !rest.contains('/') && (rest.is_empty() || rest.starts_with(['_', '.'])))
}

/// Hashing a large provider takes seconds, so it is done again only when a file has been touched.
fn remembered_hash(folder: &Path, names: &[String]) -> io::Result<String> {
    let before = stamp(folder, names)?;
    HASHES.get_or_make(&before, || {
        let entry = Cache::of_user().entry("hashes", folder.as_os_str().as_encoded_bytes());
        let recorded = entry.read().unwrap_or_default();
        if let Some(hash) = recorded.strip_prefix(before.as_bytes()) {
            return Ok(String::from_utf8_lossy(hash).into_owned());
        }
        let hash = hash(folder, names)?;
        if stamp(folder, names)? != before {
            return Err(io::Error::other("it changed while it was being checked"));
        }
        entry.write([before.as_str(), &hash].concat().as_bytes());
        Ok(hash)
    })
}

/// A text that changes whenever one of the files does.
fn stamp(folder: &Path, names: &[String]) -> io::Result<String> {
    let mut stamp = format!("{folder:?} {}\n", names.len());
    for name in names {
        let file = fs::metadata(folder.join(name))?;
        let _ = writeln!(stamp, "{name:?} {} {:?} {}", file.len(), file.modified()?, identity(&file));
    }
    Ok(stamp)
}

/// Unlike the time of modification, these cannot be set back.
#[cfg(unix)]
fn identity(file: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;

    format!("{} {} {}.{}", file.dev(), file.ino(), file.ctime(), file.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(file: &Metadata) -> String {
    format!("{:?}", file.created().ok())
}

fn hash(folder: &Path, names: &[String]) -> io::Result<String> {
    let mut listing = String::new();
    for name in names {
        let _ = writeln!(listing, "{}  {name}", file_digest(&folder.join(name))?);
    }
    Ok(format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, listing.as_bytes()))))
}

fn file_digest(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut digest = Context::new(&SHA256);
    let mut buffer = vec![0; READ_BYTES];
    while let length @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..length]);
    }
    Ok(hex::encode(digest.finish()))
}
