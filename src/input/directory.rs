//! Sorts the files under a directory into plans and what is skipped.
//!
//! Content makes a file a plan. A name can only make it worse: a file that is named as a plan and is none is an error.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::find::{Place, name_of};
use super::kind::Content;
use super::twins::Likeness;
use crate::external::roots::STACK_FOLDER;
use crate::os::threads;
use crate::review::report::{SkipReason, Skipped};

/// The built-in engine's files and a policy, any of which may be empty.
const OWN_FILES: [&str; 3] = ["main.json", "state.json", "plangate.json"];

#[derive(Default)]
pub struct Listing {
    pub plans: Vec<Listed>,
    pub skipped: Vec<Skipped>,
}

pub struct Listed {
    pub name: String,
    pub names_root: bool,
    pub place: Place,
}

/// What a file's name promises.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Promise {
    /// `tfplan.json`, `tfplan`, `prod.tfplan`.
    UsualPlan,
    /// `plan`, `plan.out`, `prod.plan`.
    Plan,
    /// `tfplan.zip`, `plan.txt`, `prod.json.gz`.
    AboutPlan,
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
    for (folder, files) in folders {
        let chosen = choose(&files, &mut listing.skipped);
        let main_plan = main_plan(&chosen);
        for file in chosen {
            let named = if main_plan == Some(&file.path) { folder.to_owned() } else { file.path.with_extension("") };
            let inside = named.strip_prefix(root).ok().filter(|inside| !keep_root && !inside.as_os_str().is_empty());
            let name = name_of(inside.unwrap_or(&named));
            plans.insert(&file.path, Listed { name, names_root: folder != root, place: file.place() });
        }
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
                place: Place::Missing(error.to_string()),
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

/// The files of one folder that must be read as plans.
fn choose<'f>(files: &[&'f File], skipped: &mut Vec<Skipped>) -> Vec<&'f File> {
    let json_plans: HashSet<&Path> =
        files.iter().filter(|file| file.holds(Content::JsonPlan)).map(|file| file.path.as_path()).collect();
    let has_plan = !json_plans.is_empty() || files.iter().any(|file| file.holds(Content::SavedPlan));
    let has_json_form = |file: &File| {
        let forms = [file.path.with_extension("json"), file.path.with_added_extension("json")];
        forms.iter().any(|form| json_plans.contains(form.as_path()))
    };
    // A saved plan of the usual name counts as a plan of its own, which `--expect` and stored receipts rely on.
    let json_likenesses: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| json_plans.iter().filter_map(|path| Likeness::of_file(path)).collect());
    let has_json_twin = |file: &File| {
        let may_have = file.holds(Content::SavedPlan) && file.promise != Promise::UsualPlan && !json_plans.is_empty();
        may_have && Likeness::of_file(&file.path).is_some_and(|likeness| json_likenesses.contains(&likeness))
    };
    let mut chosen = Vec::new();
    for &file in files {
        if !file.may_be_plan(has_plan) {
            skipped.push(Skipped::new(&name_of(&file.path), SkipReason::NoPlan));
        } else if !file.holds(Content::JsonPlan) && has_json_form(file) || has_json_twin(file) {
            skipped.push(Skipped::new(&name_of(&file.path), SkipReason::JsonBeside));
        } else {
            chosen.push(file);
        }
    }
    chosen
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

    fn has_usual_name(&self) -> bool {
        self.promise == Promise::UsualPlan || self.promise == Promise::Json && self.name.contains("plan")
    }

    /// `has_plan` says whether its folder holds one.
    fn may_be_plan(&self, has_plan: bool) -> bool {
        let Ok(content) = self.content else { return true };
        match (content, self.promise) {
            (Content::JsonPlan | Content::SavedPlan, _) | (_, Promise::UsualPlan) => true,
            (Content::OtherJson, Promise::Json) | (Content::Script, Promise::Plan) => false,
            (Content::State, Promise::Json) => !self.name.contains("state"),
            (Content::EmptyObject, Promise::Json) => !OWN_FILES.contains(&self.name.as_str()),
            // As written by `terraform plan | tee plan.out`.
            (Content::PlanText, Promise::Plan) => !has_plan,
            (_, Promise::Json | Promise::Plan) => true,
            (Content::Compressed | Content::QuotesPlan, Promise::AboutPlan) => true,
            (_, Promise::AboutPlan | Promise::Nothing) => false,
        }
    }

    fn place(&self) -> Place {
        match &self.content {
            Err(error) => Place::Missing(format!("cannot read it: {error}")),
            Ok(_) => Place::File(self.path.clone()),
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
            "txt" | "log" | "zip" | "gz" | "tgz" if has_plan_word => Self::AboutPlan,
            _ if name.ends_with(".json.gz") => Self::AboutPlan,
            _ => Self::Nothing,
        }
    }
}
