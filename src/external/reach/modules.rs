//! What a module uses, with the local modules that it calls.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::spelling::Scanner;
use super::used_files::Uses;
use super::{Reach, Reason};
use crate::config::{Block, Document, Files, is_module_file, normalize};
use crate::engine::CONFIG_FILE;
use crate::external::roots::built_in_sources;
use crate::lang::syntax::Parser;
use crate::os::encoding;

impl Reach<'_> {
    /// Both dialects' files count, whichever engine plans the root.
    pub(super) fn add_modules(&mut self, root: &Path, uses: &mut Uses) -> Result<(), Reason> {
        let mut waiting = vec![root.to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(written) = waiting.pop() {
            let folder = self.add_folder(&written, uses)?;
            if !seen.insert(folder.clone()) {
                continue;
            }
            let names = self.names_in(&folder)?.into_iter().filter(|name| is_module_file(name));
            let documents = names.map(|name| self.parse(&folder.join(name))).collect::<Result<Vec<_>, _>>()?;
            let documents: Vec<&Document> = documents.iter().map(Rc::as_ref).collect();
            let scanner = Scanner::new(self.checkout, root, &folder).with_locals(&documents);
            for document in &documents {
                scanner.module_file(document, uses);
            }
            for block in documents.iter().flat_map(|document| &document.blocks) {
                waiting.extend(called_folder(block, &folder)?);
            }
        }
        Ok(())
    }

    pub(super) fn add_built_in_modules(&self, root: &Path, uses: &mut Uses) -> Result<(), Reason> {
        let mut waiting = vec![root.to_owned()];
        let mut seen = BTreeSet::new();
        while let Some(written) = waiting.pop() {
            let folder = self.add_folder(&written, uses)?;
            if !seen.insert(folder.clone()) {
                continue;
            }
            let file = folder.join(CONFIG_FILE);
            let unreadable = || Reason::Unreadable(file.clone());
            let text = self.checkout.read(&file).ok().and_then(|bytes| encoding::decode(bytes).ok());
            let json = text.and_then(|text| serde_json::from_str(&text).ok()).ok_or_else(unreadable)?;
            let sources = built_in_sources(&json);
            waiting.extend(sources.iter().map(|source| normalize(&folder.join(source.replace('\\', "/")))));
            let scanner = Scanner::new(self.checkout, root, &folder);
            for text in strings_in(&json).into_iter().filter(|text| !sources.contains(text)) {
                scanner.expression(&Parser::default().template_text(text).map_err(|_| unreadable())?, uses);
            }
        }
        Ok(())
    }
}

/// `None` unless the block calls a local module.
fn called_folder(block: &Block, caller: &Path) -> Result<Option<PathBuf>, Reason> {
    let file = || block.span.file.path.clone();
    if block.labels.first().is_some_and(|label| label == "external") && block.labels.len() == 2 {
        return Err(Reason::RunsProgram(file()));
    }
    let Some(source) = block.argument("source").filter(|_| block.kind == "module") else { return Ok(None) };
    let source = source.as_str().ok_or_else(|| Reason::UnknownSource(file()))?.replace('\\', "/");
    if Path::new(&source).is_absolute() || is_fetched_from_disk(&source) {
        return Err(Reason::UnknownSource(file()));
    }
    Ok(source.starts_with('.').then(|| normalize(&caller.join(source))))
}

/// Such as `git::../..` or `file:///repo`, which may be this repository.
pub fn is_fetched_from_disk(source: &str) -> bool {
    ["file:", "::.", "::/"].iter().any(|mark| source.contains(mark))
}

fn strings_in(json: &serde_json::Value) -> Vec<&str> {
    match json {
        serde_json::Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        serde_json::Value::Object(entries) => entries.values().flat_map(strings_in).collect(),
        _ => json.as_str().into_iter().collect(),
    }
}
