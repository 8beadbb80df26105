//! What was edited between the base and the sources that a plan was made from.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::evaluate::{Evaluator, Outline};
use super::expr::Scalar;
use super::files::{ChangedFiles, Files, SourceError};
use super::module::Statement;
use super::term::{Term, TermId, Terms};
use super::tree::Tree;
use super::variables::{self, ValueFile};
use super::{providers, terragrunt};
use crate::address::{Address, Key};

/// The sources as they were, and the files that changed since.
pub struct Base {
    tree: Tree,
    value_files: Vec<ValueFile>,
    changed: Arc<ChangedFiles>,
    bumps: HashMap<String, String>,
}

impl Base {
    /// Reads the earlier state of `current`, whose plan was made in `folder`: its own, or a Terragrunt unit's.
    pub fn load(
        files @ [old_files, _]: [&dyn Files; 2],
        current: &Tree,
        folder: &Path,
        changed: Arc<ChangedFiles>,
    ) -> Result<Self, SourceError> {
        let root: PathBuf = terragrunt::module_of_unit(old_files, folder)?.unwrap_or_else(|| folder.to_owned());
        let tree = Tree::load(old_files, &root, current.dialect)?;
        let value_files = variables::value_files(files, folder, &changed)?;
        let bumps = providers::bumps(files, [&tree, current], folder)?;
        Ok(Self { tree, value_files, changed, bumps })
    }
}

/// Compares the two sides by what their expressions come to, so comments, formatting and order are no edit, and
/// an edit to a local, a variable or a file is one to exactly the arguments that read the edited part.
pub struct Edits<'s> {
    base: &'s Base,
    current: &'s Tree,
    /// The base's, then the current one's.
    sides: [Evaluator<'s>; 2],
    /// Lent to each side in turn, so that their terms can be compared by id.
    terms: Terms,
}

/// What the sources say of one level of an instance's address.
#[derive(PartialEq, Eq)]
enum Presence {
    Present,
    Absent,
    DecidedBy(TermId),
}

impl<'s> Edits<'s> {
    pub fn new(base: &'s Base, current: &'s Tree, plan: &'s dyn Outline) -> Self {
        let [mut old, mut new] = [&base.tree, current].map(|tree| Evaluator::new(Some(tree), plan));
        [old.variables, new.variables] = variables::edited([&base.tree, current], &base.value_files, plan);
        new.changed = Some((current.folder(), &base.changed));
        Self { base, current, sides: [old, new], terms: Terms::default() }
    }

    fn on_both<T>(&mut self, mut ask: impl FnMut(&mut Evaluator<'s>, usize) -> T) -> [T; 2] {
        [0, 1].map(|position| {
            let side = &mut self.sides[position];
            std::mem::swap(&mut side.terms, &mut self.terms);
            let answer = ask(side, position);
            std::mem::swap(&mut side.terms, &mut self.terms);
            answer
        })
    }

    fn differs<T: PartialEq>(&mut self, ask: impl FnMut(&mut Evaluator<'s>, usize) -> T) -> bool {
        let [old, new] = self.on_both(ask);
        old != new
    }

    /// The arguments of the instance that come to something else than they did. `previous` is its address before a move.
    pub fn edited_arguments(&mut self, address: &Address, previous: Option<&Address>) -> BTreeSet<String> {
        let old_address = previous.filter(|old| self.base.tree.declares(old)).unwrap_or(address);
        let addresses = [old_address, address];
        let bodies = self.on_both(|side, position| {
            let at = addresses[position];
            side.arguments(&at.module.0, &at.into(), at.key.as_ref())
        });
        self.differing_keys(bodies)
    }

    /// Whether the instance was added or removed: by its block, a module call, a `count`, a `for_each` or a statement.
    pub fn changes_presence(&mut self, address: &Address, is_wanted: bool) -> bool {
        let trees = [&self.base.tree, self.current];
        let [old, new] = self.on_both(|side, position| presence(side, trees[position], address));
        let is_absent = |levels: &[Presence]| levels.contains(&Presence::Absent);
        let differs = if is_wanted && is_absent(&new) {
            // The plan has an instance that evaluation did not foresee, so its keys cannot be trusted.
            self.differs(|side, _| side.repetitions(address))
        } else {
            old != new && !(is_absent(&old) && is_absent(&new))
        };
        differs || self.changes_statements(address)
    }

    fn changes_statements(&self, address: &Address) -> bool {
        let spelled = |statement: &Statement| {
            let arguments = statement.block.arguments.iter().map(|(name, found)| (name.clone(), found.expr.digest()));
            (statement.block.kind.clone(), arguments.collect::<Vec<_>>())
        };
        let [old, new] = [&self.base.tree, self.current]
            .map(|tree| tree.statements_on(address).into_iter().map(spelled).collect::<BTreeSet<_>>());
        old != new
    }

    /// Whether the instance is in a module whose `providers` were edited, or in a remote one whose version was.
    pub fn changes_origin(&mut self, address: &Address) -> bool {
        self.differs(|side, _| side.setting(&address.module.0))
    }

    /// Whether the instance is in a module without sources whose arguments were edited.
    pub fn changes_hidden_inputs(&mut self, address: &Address) -> bool {
        !self.sides[1].has_source(address) && self.differs(|side, _| side.module_inputs(&address.module.0))
    }

    /// The edited arguments of the configurations of `provider` that the instance's module may inherit.
    pub fn edited_provider_arguments(&mut self, provider: &str, address: &Address) -> BTreeSet<String> {
        let mut edited = BTreeSet::new();
        let path = address.module.0.as_slice();
        for module in (0..=path.len()).map(|depth| &path[..depth]) {
            let blocks: BTreeSet<_> = [&self.base.tree, self.current]
                .into_iter()
                .filter_map(|tree| tree.module(module))
                .flat_map(|declaring| declaring.configurations_of(provider))
                .collect();
            for block in blocks {
                let bodies = self.on_both(|side, _| side.arguments(module, block, None));
                edited.extend(self.differing_keys(bodies));
            }
        }
        edited
    }

    fn differing_keys(&self, bodies: [TermId; 2]) -> BTreeSet<String> {
        let [Term::Map(old), Term::Map(new)] = bodies.map(|body| self.terms.get(body)) else { return BTreeSet::new() };
        let given = |term: Option<&TermId>| term.copied().unwrap_or(Terms::NULL);
        old.keys().chain(new.keys()).filter(|name| given(old.get(*name)) != given(new.get(*name))).cloned().collect()
    }

    /// A clause that says how the version of `provider` changed, if it did.
    pub fn bump(&self, provider: &str) -> Option<&'s str> {
        self.base.bumps.get(provider).map(String::as_str)
    }
}

fn presence(side: &mut Evaluator<'_>, tree: &Tree, address: &Address) -> Vec<Presence> {
    if !tree.declares(address) {
        return vec![Presence::Absent];
    }
    let path = address.module.0.as_slice();
    let levels = side.repetitions(address).into_iter().enumerate();
    let level = |(depth, (repetition, key)): (usize, (TermId, Option<&Key>))| {
        let is_local = tree.module(&path[..depth]).is_some();
        let is_yielded = match key.and_then(Scalar::from_key) {
            _ if !is_local => None,
            Some(_) if repetition == Terms::NULL => Some(false),
            Some(key) => side.terms.yields(repetition, &key),
            None if repetition == Terms::NULL => Some(true),
            None => side.terms.parsed(repetition),
        };
        is_yielded.map_or(Presence::DecidedBy(repetition), |yes| if yes { Presence::Present } else { Presence::Absent })
    };
    levels.map(level).collect()
}
