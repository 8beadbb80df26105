//! What was edited between the base and the sources that a plan was made from.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::changed::ChangedFiles;
use super::providers;
use super::trace::{EditedFiles, Outline, Site, Tracer};
use super::variables::{self, EditedVariable, ValueFile};
use crate::address::{Address, Key};
use crate::config::terragrunt::Unit;
use crate::config::{Block, Files, SourceError, Tree};
use crate::lang::{Data, Value};

/// Something at the base, and the same thing now.
#[derive(Clone, Copy)]
pub struct Sides<T> {
    pub old: T,
    pub new: T,
}

impl<T> Sides<T> {
    pub(super) fn map<'t, U>(&'t self, mut ask: impl FnMut(&'t T) -> U) -> Sides<U> {
        Sides { old: ask(&self.old), new: ask(&self.new) }
    }

    pub(super) fn differ<'t, U: PartialEq>(&'t self, mut ask: impl FnMut(&'t T) -> U) -> bool {
        ask(&self.old) != ask(&self.new)
    }
}

/// The sources as they were, and the files that changed since.
pub struct Base {
    pub tree: Tree,
    files: Sides<Arc<dyn Files>>,
    value_files: Vec<ValueFile>,
    changed: Arc<ChangedFiles>,
    bumps: HashMap<String, String>,
}

impl Base {
    /// Reads the earlier state of `current`, whose plan was made in `folder`: its own, or a Terragrunt unit's.
    pub fn load(
        files: Sides<Arc<dyn Files>>,
        current: &Tree,
        folder: &Path,
        changed: Arc<ChangedFiles>,
    ) -> Result<Self, SourceError> {
        let root = Unit::load(&*files.old, folder)?.module.unwrap_or_else(|| folder.to_owned());
        let tree = Tree::load(&*files.old, &root, current.dialect)?;
        let value_files = variables::value_files(files.map(|files| &**files), folder, &changed)?;
        let bumps = providers::bumps(files.map(|files| &**files), Sides { old: &tree, new: current }, folder)?;
        Ok(Self { tree, files, value_files, changed, bumps })
    }
}

/// Compares the two sides by what their expressions come to, so comments, formatting and order are no edit, and
/// an edit to a local, a variable or a file is one to exactly the arguments that read the edited part.
pub struct Edits<'s> {
    base: &'s Base,
    pub(super) trees: Sides<&'s Tree>,
    pub(super) tracers: Sides<Tracer<'s>>,
    pub(super) variables: HashMap<String, EditedVariable>,
}

/// What the sources say of one level of an instance's address.
#[derive(PartialEq, Eq)]
enum Presence {
    Present,
    Absent,
    /// By the value with this digest.
    DecidedBy(u64),
}

impl<'s> Edits<'s> {
    pub fn new(base: &'s Base, current: &'s Tree, plan: &'s dyn Outline) -> Self {
        let trees = Sides { old: &base.tree, new: current };
        let variables = variables::edited(trees, &base.value_files, plan);
        let mut tracers = trees.map(|tree| Tracer::new(Some(*tree), plan));
        for (name, edited) in &variables {
            let old = edited.old.as_ref().map(|old| old.value.clone()).unwrap_or_default();
            tracers.old.variables.insert(name.clone(), old);
            tracers.new.variables.insert(name.clone(), edited.new.value.clone());
        }
        let edited_files =
            |tree: &'s Tree, files, side| Some(EditedFiles::new(tree.folder(), &base.changed, files, side));
        tracers.old.edited_files = edited_files(trees.old, &*base.files.old, "old file");
        tracers.new.edited_files = edited_files(trees.new, &*base.files.new, "new file");
        Self { base, trees, tracers, variables }
    }

    /// The arguments of the instance that come to something else than they did. `previous` is its address before a move.
    pub fn edited_arguments(&self, address: &Address, previous: Option<&Address>) -> BTreeSet<String> {
        let old_address = previous.filter(|old| self.trees.old.declares(old)).unwrap_or(address);
        let arguments = |tracer: &Tracer<'_>, at: &Address| {
            tracer.arguments(Site { module: &at.module.0, block: &at.into(), key: at.key.as_ref() })
        };
        let old = arguments(&self.tracers.old, old_address);
        let new = arguments(&self.tracers.new, address);
        differing_keys(&Sides { old, new })
    }

    pub(super) fn edited_at(&self, site: Site<'_>) -> BTreeSet<String> {
        differing_keys(&self.tracers.map(|tracer| tracer.arguments(site)))
    }

    /// Whether the instance was added or removed: by its block, a module call, a `count`, a `for_each` or a statement.
    pub fn changes_presence(&self, address: &Address, is_wanted: bool) -> bool {
        let old = presence(&self.tracers.old, self.trees.old, address);
        let new = presence(&self.tracers.new, self.trees.new, address);
        let is_absent = |levels: &[Presence]| levels.contains(&Presence::Absent);
        let differs = if is_wanted && is_absent(&new) {
            // The plan has an instance that evaluation did not foresee, so its keys cannot be trusted.
            self.tracers.differ(|tracer| repetition_digests(tracer, address))
        } else {
            old != new && !(is_absent(&old) && is_absent(&new))
        };
        differs || self.changes_statements(address)
    }

    fn changes_statements(&self, address: &Address) -> bool {
        let spelled = |statement: &Block| (statement.kind.clone(), statement.to_object().digest());
        self.trees.differ(|tree| tree.statements_on(address).into_iter().map(spelled).collect::<BTreeSet<_>>())
    }

    /// Whether the instance is in a module whose `providers` were edited, or in a remote one whose version was.
    pub fn changes_origin(&self, address: &Address) -> bool {
        self.tracers.differ(|tracer| tracer.setting(&address.module.0))
    }

    /// Whether the instance is in a module without sources whose arguments were edited.
    pub fn changes_hidden_inputs(&self, address: &Address) -> bool {
        !self.tracers.new.has_source(address)
            && self.tracers.differ(|tracer| tracer.module_inputs(&address.module.0).digest())
    }

    /// The edited arguments of the configurations of `provider` that the instance's module may inherit.
    pub fn edited_provider_arguments(&self, provider: &str, address: &Address) -> BTreeSet<String> {
        let mut edited = BTreeSet::new();
        let path = address.module.0.as_slice();
        for module in (0..=path.len()).map(|depth| &path[..depth]) {
            let declaring = [self.trees.old, self.trees.new].into_iter().filter_map(|tree| tree.module(module));
            let blocks: BTreeSet<_> = declaring.flat_map(|sources| sources.configurations_of(provider)).collect();
            for block in blocks {
                edited.extend(self.edited_at(Site { module, block, key: None }));
            }
        }
        edited
    }

    /// A clause that says how the version of `provider` changed, if it did.
    pub fn bump(&self, provider: &str) -> Option<&'s str> {
        self.base.bumps.get(provider).map(String::as_str)
    }
}

fn repetition_digests(tracer: &Tracer<'_>, address: &Address) -> Vec<u64> {
    tracer.repetitions(address).iter().map(|(repetition, _)| repetition.digest()).collect()
}

fn differing_keys(bodies: &Sides<Value>) -> BTreeSet<String> {
    let names = [&bodies.old, &bodies.new].into_iter().filter_map(Value::entries).flat_map(|entries| entries.keys());
    names.filter(|name| bodies.differ(|body| body.get(name).digest())).cloned().collect()
}

fn presence(tracer: &Tracer<'_>, tree: &Tree, address: &Address) -> Vec<Presence> {
    if !tree.declares(address) {
        return vec![Presence::Absent];
    }
    let mut levels = Vec::new();
    for (depth, (repetition, key)) in tracer.repetitions(address).into_iter().enumerate() {
        levels.push(match tree.module(&address.module.0[..depth]).and_then(|_| yields(&repetition, key)) {
            Some(true) => Presence::Present,
            Some(false) => Presence::Absent,
            None => Presence::DecidedBy(repetition.digest()),
        });
    }
    levels
}

/// Whether a `count`, a `for_each` or an `enabled` yields `key`, if that is known. Null stands for none of them.
fn yields(repetition: &Value, key: Option<&Key>) -> Option<bool> {
    match (&repetition.data, key) {
        (Data::Null(_), _) => Some(key.is_none()),
        (_, None | Some(Key::Any)) => repetition.to_bool().ok(),
        (Data::Map(entries) | Data::Object(entries), Some(key)) => {
            Some(matches!(key, Key::Name(name) if entries.contains_key(name)))
        }
        (Data::Set(members), Some(Key::Name(name))) if !repetition.has_unknown() => {
            let name = Value::from(name.as_str());
            Some(members.binary_search_by(|member| member.order(&name)).is_ok())
        }
        (_, Some(key)) => {
            let count = repetition.to_index().ok()? as u64;
            Some(matches!(key, Key::Index(index) if *index < count))
        }
    }
}
