//! What `init` left in a folder: which engine ran it, and where each module is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::fields::{Fields, text, unsupported};
use super::versions::Constraints;
use crate::config::{BlockId, Checkout, Dialect, Files, LOCK_FILE, Manifest, Module, Record, is_module_file};
use crate::engine::limits;
use crate::lang::error::{Result, fail};
use crate::os::files;

/// What the engines add to a source when they spell it out.
const IMPLIED_WORDS: [&str; 8] = ["", "git", "hg", "https", "ssh", "file", "s3", "gcs"];

/// `.terraform`, or what `TF_DATA_DIR` names in its place.
pub fn data_folder() -> PathBuf {
    std::env::var_os("TF_DATA_DIR").filter(|name| !name.is_empty()).unwrap_or(".terraform".into()).into()
}

/// The engine that initialised the folder. Where none has, it is Terraform unless there are `.tofu` files.
pub fn dialect_of(dir: &Path) -> Dialect {
    let lock = files::read_text(&dir.join(LOCK_FILE), limits::FILE_BYTES).unwrap_or_default();
    let data = dir.join(data_folder());
    let modules = files::read_text(&data.join("modules/modules.json"), limits::FILE_BYTES).unwrap_or_default();
    let names = Checkout { top: dir.to_owned() }.list(Path::new("")).unwrap_or_default();
    let has_tofu_files = names.iter().any(|name| is_module_file(name) && name.contains(".tofu"));
    let signs: [&dyn Fn(Dialect) -> bool; 5] = [
        &|dialect| lock.contains(&format!("\"{} init\"", dialect.program())),
        &|dialect| lock.contains(dialect.registry()),
        &|dialect| data.join("providers").join(dialect.registry()).is_dir(),
        &|dialect| dialect == Dialect::OpenTofu && has_tofu_files,
        &|dialect| modules.contains(dialect.registry()),
    ];
    let shown_by =
        |sign: &&dyn Fn(Dialect) -> bool| [Dialect::OpenTofu, Dialect::Terraform].into_iter().find(|it| sign(*it));
    signs.iter().find_map(shown_by).unwrap_or(Dialect::Terraform)
}

/// Finds the folder of each module call.
pub struct Locator {
    dialect: Dialect,
    manifest: Manifest,
    /// By the names of the calls that lead there.
    found: HashMap<Vec<String>, PathBuf>,
}

impl Locator {
    pub fn new(files: &dyn Files, dialect: Dialect) -> Self {
        let manifest = Manifest::in_data_folder(files, &data_folder()).unwrap_or_default();
        Self { dialect, manifest, found: HashMap::from([(Vec::new(), PathBuf::new())]) }
    }

    /// `calls` leads from the root to the module that `caller` calls.
    pub fn locate(&mut self, caller: &Module, calls: &[String]) -> Result<Option<PathBuf>> {
        let Some((call, outer)) = calls.split_last() else { return Ok(None) };
        let id = BlockId::Call(call.clone());
        let Some(mut fields) = Fields::of_declared(caller, &id) else { return Ok(None) };
        let computed = ["source", "version"].into_iter().filter_map(|name| caller.written(&id, name));
        if let Some(argument) = computed.into_iter().find(|argument| !argument.expr.references().is_empty()) {
            return Err(unsupported(&argument.span, "variables in a module's `source` or `version`"));
        }
        let source = fields.required("source", text)?;
        let versions = fields.optional("version", |versions| text(versions)?.parse::<Constraints>())?;

        // What was installed for another version of the caller is of no use.
        let is_current = outer.is_empty() || self.manifest.folder(&outer.join(".")) == Some(&caller.folder);
        let record = self.manifest.record(&calls.join(".")).filter(|_| is_current);
        let (span, init) = (fields.span, format!("run `{} init`", self.dialect.program()));
        let folder = match (record, caller.called_folder(call)) {
            (_, Some(_)) if versions.is_some() => fail!("{span}: {id} is local, so it takes no `version`"),
            // The engines follow links when they install, and `path.module` shows that.
            (Some(record), _) if self.is_same_source(&source, record) && has_version(record, versions.as_ref()) => {
                record.folder.clone()
            }
            (_, Some(local)) => local,
            (Some(_), None) => fail!("{span}: {id} has another source or version than the one installed; {init}"),
            (None, None) => fail!("{span}: {id} is not installed; {init}"),
        };
        if (0..calls.len()).any(|depth| self.found.get(&calls[..depth]) == Some(&folder)) {
            fail!("{span}: {id} calls a module that it is itself part of");
        }
        if self.found.len() > limits::MODULE_CALLS {
            fail!("{span}: the configuration has more than the limit of {} module calls", limits::MODULE_CALLS);
        }
        self.found.insert(calls.to_vec(), folder.clone());
        Ok(Some(folder))
    }

    fn is_same_source(&self, written: &str, record: &Record) -> bool {
        let installed = essential_words(&record.source);
        let on_registry = format!("{}/{written}", self.dialect.registry());
        installed == essential_words(written) || installed == essential_words(&on_registry)
    }
}

fn has_version(record: &Record, wanted: Option<&Constraints>) -> bool {
    wanted.is_none_or(|wanted| record.version.as_ref().is_some_and(|version| wanted.allow(version)))
}

/// The same for a source as it is written and as an engine spells it out: `github.com/a/b/c` becomes
/// `git::https://github.com/a/b.git//c`, and a bucket moves from the host into the path.
fn essential_words(source: &str) -> Vec<String> {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let is_bucket = address.contains(".amazonaws.com/");
    let separates = |letter| matches!(letter, '/' | '\\' | ':' | '@') || is_bucket && letter == '.';
    let words = address.split(separates).map(|word| word.trim_end_matches(".git"));
    let mut words: Vec<_> = words.filter(|word| *word != "." && !IMPLIED_WORDS.contains(word)).collect();
    if is_bucket {
        words.sort_unstable();
    }
    let mut parameters: Vec<_> = query.split('&').collect();
    parameters.sort_unstable();
    words.into_iter().chain(parameters).map(|word| percent_decode_str(word).decode_utf8_lossy().into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::essential_words;

    #[test]
    fn a_source_equals_the_engines_spelling_of_it_and_no_other() {
        for (written, installed) in [
            ("./a/./b/", "./a/b"),
            ("github.com/acme/net/vpc?ref=v1", "git::https://github.com/acme/net.git//vpc?ref=v1"),
            (
                "git@example.com:acme/net.git?ref=a/b&depth=1",
                "git::ssh://git@example.com/acme/net.git?depth=1&ref=a%2Fb",
            ),
            ("/opt/modules/net", "file:///opt/modules/net"),
            ("acme.s3.amazonaws.com/net.zip", "s3::https://s3.amazonaws.com/acme/net.zip"),
        ] {
            assert_eq!(essential_words(written), essential_words(installed));
            assert_ne!(essential_words(&format!("{written}2")), essential_words(installed));
        }
    }
}
