//! Whether templates read other files, by paths that usually come from their variables.

use std::collections::BTreeMap;
use std::path::Path;

use super::edit::entries_under;
use super::spelling::reads_a_file;
use super::used_files::UsedFiles;
use crate::config::{Checkout, Files};
use crate::lang::Expr;
use crate::lang::syntax::Parser;

/// The answers so far, since many roots share a module.
#[derive(Default)]
pub struct Templates(BTreeMap<UsedFiles, bool>);

impl Templates {
    /// Whether any template among these files does.
    pub fn read_files(&mut self, checkout: &Checkout, used: &UsedFiles) -> bool {
        let (path, ending) = match used {
            UsedFiles::Path(path) => (path, ""),
            UsedFiles::Within { folder, ending } if !folder.starts_with("..") && folder.is_relative() => {
                (folder, &**ending)
            }
            _ => return true,
        };
        *self.0.entry(used.clone()).or_insert_with(|| {
            let entries = entries_under(&checkout.top.join(path));
            let mut fitting = entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(ending));
            fitting.any(|entry| entry.path().is_file() && calls_a_reader(checkout, entry.path()))
        })
    }
}

fn calls_a_reader(checkout: &Checkout, template: &Path) -> bool {
    let Ok(bytes) = checkout.read(template) else { return true };
    let text = String::from_utf8_lossy(&bytes);
    let is_reader = |part: &Expr| matches!(part, Expr::Call(call) if reads_a_file(&call.name));
    if !text.contains("file") {
        return false;
    }
    let Ok(parsed) = Parser::default().template_text(&text) else { return true };
    parsed.walk().any(is_reader)
}
