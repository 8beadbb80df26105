//! The versions and hashes that `init` chose.

use std::collections::BTreeMap;
use std::path::Path;

use crate::config::{self, Block, Checkout, LOCK_FILE};
use crate::engine::provider::ProviderSource;
use crate::lang::Expr;
use crate::lang::error::{Result, error};

pub struct Locked {
    pub version: String,
    /// Of the packages for every platform. One match is enough.
    pub hashes: Vec<String>,
}

/// Without a lock file, nothing is locked.
pub fn read(root: &Path) -> Result<BTreeMap<ProviderSource, Locked>> {
    if !root.join(LOCK_FILE).exists() {
        return Ok(BTreeMap::new());
    }
    let document = config::parse(&Checkout { top: root.to_owned() }, Path::new(LOCK_FILE));
    let mut locked = BTreeMap::new();
    for block in document.map_err(|cause| error!("{cause}"))?.blocks.iter().filter(|block| block.kind == "provider") {
        let (source, entry) = entry(block).ok_or_else(|| {
            error!("{LOCK_FILE}:{}: a provider needs a source and a version; restore the file", block.span.line())
        })?;
        locked.insert(source, entry);
    }
    Ok(locked)
}

fn entry(block: &Block) -> Option<(ProviderSource, Locked)> {
    let source = block.labels.first()?.parse().ok()?;
    let version = block.argument("version")?.as_str().filter(|version| is_version(version))?.to_owned();
    let hashes = match block.argument("hashes") {
        Some(Expr::List(hashes)) => hashes.iter().filter_map(Expr::as_str).map(str::to_owned).collect(),
        _ => Vec::new(),
    };
    Some((source, Locked { version, hashes }))
}

/// It becomes the name of a folder.
fn is_version(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-+".contains(letter))
}
