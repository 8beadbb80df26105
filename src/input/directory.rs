//! Sorts the files under a directory into plans and what is skipped.
//!
//! Content makes a file a plan. A name can only make it worse: a file that is named as a plan and is none is an error.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::find::{InputSource, name_of};
use super::kind::Content;
use super::twins::Likeness;
use crate::external::roots::STACK_FOLDER;
use crate::os::threads;
use crate::review::report::{SkipReason, Skipped};

/// The built-in engine's files and a policy, any of which may be empty.
const OWN_FILES: [&str; 3] = ["main.json", "state.json", "plangate.json"];
/// The endings of files whose content cannot be seen.
const PACKED: [&str; 13] = ["zip", "gz", "tgz", "tar", "xz", "zst", "bz2", "7z", "enc", "gpg", "age", "b64", "base64"];

#[derive(Default)]
pub struct Listing {
    pub plans: Vec<Listed>,
    pub skipped: Vec<Skipped>,
}

pub struct Listed {
    pub name: String,
    pub names_root: bool,
    pub source: InputSource,
}

/// What a file's name promises.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Promise {
    /// `tfplan.json`, `tfplan`, `prod.tfplan`.
    UsualPlan,
    /// `plan`, `plan.out`, `prod.plan`.
    Plan,
    /// `plans.zip`, `tfplan.enc`, `prod.json.zst`.
    PackedPlan,
    /// `prod.txt`, `ci.log`.
    Log,
    /// `prod.json`, `package.json`.
    Json,
    Nothing,
}

struct File {
    path: PathBuf,
    /// In lower case.
    name: String,
    promise: Promise,
    content: io::Result<Content>,
}

/// With `keep_root`, names start with `root` as it was given.
pub fn list(root: &Path, keep_root: bool) -> Listing {
    let mut listing = Listing::default();
    let paths = walk(root, &mut listing);
    let files = threads::map(paths.len(), paths, File::new);
    let mut folders: BTreeMap<&Path, Vec<&File>> = BTreeMap::new();
    for file in &files {
        folders.entry(file.path.parent().unwrap_or(root)).or_default().push(file);
    }
    let mut plans = BTreeMap::new();
    let sorted = threads::map_on_workers(None, folders.into_iter().collect(), |(folder, files)| (folder, sort(&files)));
    for (folder, Sorted { chosen, skipped, contradicted }) in sorted {
        let main_plan = main_plan(&chosen);
        for file in chosen {
            let named = if main_plan == Some(&file.path) { folder.to_owned() } else { file.path.with_extension("") };
            let inside = named.strip_prefix(root).ok().filter(|inside| !keep_root && !inside.as_os_str().is_empty());
            let name = name_of(inside.unwrap_or(&named));
            plans.insert(&file.path, Listed { name, names_root: folder != root, source: file.source() });
        }
        for file in contradicted {
            let why = "the JSON plan beside this saved plan is from another run, and has other changes; write it again \
                       with `terraform show -json`, or remove the older file";
            let source = InputSource::Missing(why.to_owned());
            plans.insert(&file.path, Listed { name: name_of(&file.path), names_root: false, source });
        }
        listing.skipped.extend(skipped);
    }
    listing.plans.extend(plans.into_values());
    listing.skipped.sort_by(|a, b| a.path.cmp(&b.path));
    listing
}

/// The regular files. What cannot be listed, and what is not searched, goes into `listing`.
fn walk(root: &Path, listing: &mut Listing) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry) if is_hidden_folder(&entry) => {
                entries.skip_current_dir();
                listing.skipped.push(Skipped::new(&name_of(entry.path()), SkipReason::HiddenFolder));
            }
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() => paths.push(entry.into_path()),
            Ok(entry) => listing.skipped.push(Skipped::new(&name_of(entry.path()), SkipReason::NoPlan)),
            Err(error) => listing.plans.push(Listed {
                name: name_of(error.path().unwrap_or(root)),
                names_root: false,
                source: InputSource::Missing(error.to_string()),
            }),
        }
    }
    paths
}

/// Such folders hold caches, with other people's test plans and the plans of earlier runs.
fn is_hidden_folder(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".") && entry.file_name() != STACK_FOLDER;
    is_hidden && entry.depth() > 0 && entry.file_type().is_dir()
}

/// The files of one folder.
#[derive(Default)]
struct Sorted<'f> {
    /// To be read as plans.
    chosen: Vec<&'f File>,
    skipped: Vec<Skipped>,
    /// Saved plans whose JSON namesake is another plan.
    contradicted: Vec<&'f File>,
}

fn sort<'f>(files: &[&'f File]) -> Sorted<'f> {
    let json_plans: HashSet<&Path> =
        files.iter().filter(|file| file.holds(Content::JsonPlan)).map(|file| file.path.as_path()).collect();
    let has_plan = !json_plans.is_empty() || files.iter().any(|file| file.holds(Content::SavedPlan));
    let json_likenesses: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| json_plans.iter().filter_map(|path| Likeness::of_file(path)).collect());
    // A saved plan of the usual name counts as a plan of its own, which `--expect` and stored receipts rely on.
    let has_json_twin = |file: &File| {
        let may_have = file.promise != Promise::UsualPlan && !json_plans.is_empty();
        may_have && file.likeness_if_saved().is_some_and(|likeness| json_likenesses.contains(&likeness))
    };
    let mut sorted = Sorted::default();
    for &file in files {
        let skipped = |reason| Skipped::new(&name_of(&file.path), reason);
        let namesake = file.json_names().into_iter().find(|name| json_plans.contains(name.as_path()));
        match namesake {
            _ if !file.may_be_plan(has_plan) => sorted.skipped.push(skipped(SkipReason::NoPlan)),
            _ if file.holds(Content::JsonPlan) => sorted.chosen.push(file),
            Some(json) if file.contradicts(&json) => sorted.contradicted.push(file),
            None if !has_json_twin(file) => sorted.chosen.push(file),
            _ => sorted.skipped.push(skipped(SkipReason::JsonBeside)),
        }
    }
    sorted
}

/// The plan that is named after its folder: the only one with a usual name, or else the only one named as a plan.
fn main_plan<'f>(files: &[&'f File]) -> Option<&'f PathBuf> {
    let usual: Vec<_> = files.iter().filter(|file| file.has_usual_name()).collect();
    let others: Vec<_> = files.iter().filter(|file| file.promise == Promise::Plan).collect();
    match (usual.as_slice(), others.as_slice()) {
        ([only], _) | ([], [only]) => Some(&only.path),
        _ => None,
    }
}

impl File {
    fn new(path: PathBuf) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Self { promise: Promise::of(&name), content: Content::of_file(&path), name, path }
    }

    fn holds(&self, content: Content) -> bool {
        self.content.as_ref().is_ok_and(|found| *found == content)
    }

    /// What its JSON form would be called: `plan.json` for `plan`, `plan.out` and `plan.json.gz`.
    fn json_names(&self) -> [PathBuf; 3] {
        [self.path.with_added_extension("json"), self.path.with_extension("json"), self.path.with_extension("")]
    }

    fn likeness_if_saved(&self) -> Option<Likeness> {
        self.holds(Content::SavedPlan).then(|| Likeness::of_file(&self.path))?
    }

    fn contradicts(&self, json: &Path) -> bool {
        self.likeness_if_saved().is_some_and(|own| Likeness::of_file(json).is_some_and(|other| own.contradicts(&other)))
    }

    fn has_usual_name(&self) -> bool {
        self.promise == Promise::UsualPlan || self.promise == Promise::Json && self.name.contains("plan")
    }

    /// `has_plan` says whether its folder holds one.
    fn may_be_plan(&self, has_plan: bool) -> bool {
        let Ok(content) = self.content else { return true };
        match (content, self.promise) {
            (Content::JsonPlan | Content::SavedPlan | Content::CompressedPlan, _) | (_, Promise::UsualPlan) => true,
            (Content::OtherJson, Promise::Json) | (Content::Script, Promise::Plan) => false,
            (Content::State, Promise::Json) => !self.name.contains("state"),
            (Content::EmptyObject, Promise::Json) => !OWN_FILES.contains(&self.name.as_str()),
            // As written by `terraform plan | tee plan.out`.
            (Content::PlanText, Promise::Plan) => !has_plan,
            (_, Promise::Json | Promise::Plan | Promise::PackedPlan) => true,
            (Content::QuotesPlan, Promise::Log) => true,
            (_, Promise::Log | Promise::Nothing) => false,
        }
    }

    fn source(&self) -> InputSource {
        match &self.content {
            Err(error) => InputSource::Missing(format!("cannot read it: {error}")),
            Ok(_) => InputSource::File(self.path.clone()),
        }
    }
}

impl Promise {
    fn of(name: &str) -> Self {
        let is_source = [".tf.json", ".tofu.json", ".tfvars.json"].iter().any(|ending| name.ends_with(ending));
        let is_plan_word = |word: &str| matches!(word, "plan" | "plans" | "tfplan" | "tfplans" | "planfile");
        let has_plan_word = name.split(|c: char| !c.is_ascii_alphabetic()).any(is_plan_word);
        match name.rsplit('.').next().unwrap_or_default() {
            _ if is_source || name.starts_with('.') => Self::Nothing,
            "json" if name.replace("plangate", "").contains("plan") => Self::UsualPlan,
            "json" => Self::Json,
            "tfplan" => Self::UsualPlan,
            "plan" | "planfile" => Self::Plan,
            "out" | "bin" | "binary" if has_plan_word => Self::Plan,
            "txt" | "log" | "out" => Self::Log,
            ending if PACKED.contains(&ending) && (has_plan_word || name.contains(".json.")) => Self::PackedPlan,
            _ => Self::Nothing,
        }
    }
}
