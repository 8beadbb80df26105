//! The edited line behind a change: from the argument that differs, back through what it reads.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::edits::{Edits, Sides};
use super::line_diff::LineDiff;
use super::places::SourceLine;
use super::trace::{Site, Tracer};
use crate::address::{Address, Key, Mode, ModuleStep};
use crate::config::{Argument, BlockId, Tree};
use crate::lang::value::PathStep;
use crate::lang::{Reference, Symbol, syntax};

/// A longer chain of references is not followed to its end.
const MOST_STEPS: usize = 64;

/// One argument of one instance of a block.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ArgumentId {
    module: Vec<ModuleStep>,
    block: BlockId,
    key: Option<Key>,
    argument: String,
}

impl ArgumentId {
    fn new(module: &[ModuleStep], block: BlockId, argument: &str) -> Self {
        Self { module: module.to_vec(), block, key: None, argument: argument.to_owned() }
    }

    /// The argument of the call that made the last of `module`.
    fn of_call(module: &[ModuleStep], argument: &str) -> Option<Self> {
        let (step, caller) = module.split_last()?;
        Some(Self { key: step.key.clone(), ..Self::new(caller, BlockId::from(step), argument) })
    }

    fn site(&self) -> Site<'_> {
        Site { module: &self.module, block: &self.block, key: self.key.as_ref() }
    }

    fn to(&self, argument: &str) -> Self {
        Self { argument: argument.to_owned(), ..self.clone() }
    }
}

/// What there is to see at one argument. An `entry` is the key within the argument that matters.
enum Step {
    Edited {
        lines: LineDiff,
        entry: Option<String>,
    },
    /// The argument was taken out of its block.
    Dropped,
    /// Its text is the same, and `next` defines what it reads that is not.
    Reads {
        next: Option<ArgumentId>,
        entry: Option<String>,
    },
}

/// Many findings lead through the same large local, so each argument is looked at once.
type ByArgument<T> = RefCell<HashMap<ArgumentId, T>>;

fn remembered<T: Clone>(answers: &ByArgument<T>, id: &ArgumentId, work_out: impl FnOnce() -> T) -> T {
    if let Some(answer) = answers.borrow().get(id) {
        return answer.clone();
    }
    let answer = work_out();
    answers.borrow_mut().insert(id.clone(), answer.clone());
    answer
}

pub struct EditedLines<'s> {
    edits: Edits<'s>,
    steps: ByArgument<Arc<Step>>,
    edited: ByArgument<bool>,
    edited_in_block: ByArgument<Arc<BTreeSet<String>>>,
}

impl<'s> EditedLines<'s> {
    pub fn new(edits: Edits<'s>) -> Self {
        Self { edits, steps: RefCell::default(), edited: RefCell::default(), edited_in_block: RefCell::default() }
    }

    /// The line whose edit changed `attribute`, or else any argument of the instance.
    pub fn of_update(&self, address: &Address, attribute: Option<&str>) -> Option<SourceLine> {
        let own = own_argument(address, attribute.unwrap_or_default());
        let in_own_block = || self.edited_in_own_block(address, &own, attribute.is_some());
        let in_hidden_inputs = || self.edited_call_argument(&own).filter(|_| self.edits.changes_hidden_inputs(address));
        let start = in_own_block().or_else(|| self.edited_origin(address)).or_else(in_hidden_inputs)?;
        self.follow(start, address)
    }

    /// `own` if it was edited. Another argument will do if none was asked for, or the block does not set that one.
    fn edited_in_own_block(&self, address: &Address, own: &ArgumentId, is_asked_for: bool) -> Option<ArgumentId> {
        if !self.trees().old.declares(address) {
            return None;
        }
        if self.is_edited(own) {
            return Some(own.clone());
        }
        if is_asked_for && self.is_written(own) { None } else { self.first_edited(own) }
    }

    /// The line whose edit made the instance come or go through a `count` or a `for_each`.
    pub fn of_presence(&self, address: &Address) -> Option<SourceLine> {
        if !self.trees().old.declares(address) || !self.trees().new.declares(address) {
            return None;
        }
        let path = address.module.0.as_slice();
        let calls = (1..=path.len()).rev().filter_map(|depth| ArgumentId::of_call(&path[..depth], ""));
        let blocks = [own_argument(address, "")].into_iter().chain(calls);
        let mut ids =
            blocks.flat_map(|block| ["count", "for_each"].map(|name| ArgumentId { key: None, ..block.to(name) }));
        self.follow(ids.find(|id| self.is_edited(id))?, address)
    }

    fn is_written(&self, id: &ArgumentId) -> bool {
        self.edits.tracers.new.expression(&id.module, &id.block, &id.argument).is_some()
    }

    fn is_edited(&self, id: &ArgumentId) -> bool {
        let digest = |tracer: &Tracer<'_>| tracer.argument(id.site(), &id.argument).unwrap_or_default().digest();
        remembered(&self.edited, id, || self.edits.tracers.differ(digest))
    }

    /// An edited argument of the same block, the one of the same name first.
    fn first_edited(&self, id: &ArgumentId) -> Option<ArgumentId> {
        let edited = remembered(&self.edited_in_block, &id.to(""), || Arc::new(self.edits.edited_at(id.site())));
        edited.get(&id.argument).or(edited.first()).map(|argument| id.to(argument))
    }

    /// An edited argument of the call by which our own sources reach the remote module that `id` is in.
    fn edited_call_argument(&self, id: &ArgumentId) -> Option<ArgumentId> {
        let outermost_remote = id.module.get(..=self.trees().new.own_steps(&id.module))?;
        self.first_edited(&ArgumentId::of_call(outermost_remote, &id.argument)?)
    }

    fn edited_origin(&self, address: &Address) -> Option<ArgumentId> {
        let outermost_remote = address.module.0.get(..=self.trees().new.own_steps(&address.module.0))?;
        let mut ids = ["version", "source"].into_iter().filter_map(|name| ArgumentId::of_call(outermost_remote, name));
        ids.find(|id| self.is_edited(id))
    }

    fn follow(&self, mut id: ArgumentId, address: &Address) -> Option<SourceLine> {
        let mut keys = address.module.0.iter().map(|step| &step.key).chain([&address.key]).flatten().rev();
        let mut entry = keys.find_map(|key| if let Key::Name(name) = key { Some(name.clone()) } else { None });
        let mut nearest = None;
        for _ in 0..MOST_STEPS {
            match &*remembered(&self.steps, &id, || Arc::new(self.step(&id))) {
                Step::Edited { lines, entry: own } => {
                    return Some(lines.first_edited(entry.or(own.clone()).as_deref()));
                }
                Step::Dropped => {
                    return self.trees().new.own_module(&id.module)?.span(&id.block).map(SourceLine::from);
                }
                Step::Reads { next, entry: read } => {
                    nearest = self.written(&id).new.map(|argument| SourceLine::from(&argument.span)).or(nearest);
                    let Some(next) = next else { break };
                    id = next.clone();
                    entry = entry.or(read.clone());
                }
            }
        }
        nearest
    }

    fn trees(&self) -> Sides<&'s Tree> {
        self.edits.trees
    }

    /// The argument in the repository's own sources.
    fn written(&self, id: &ArgumentId) -> Sides<Option<&'s Argument>> {
        self.trees().map(|&tree| tree.own_module(&id.module)?.written(&id.block, &id.argument))
    }

    fn step(&self, id: &ArgumentId) -> Step {
        if let (BlockId::Variable(name), []) = (&id.block, id.module.as_slice())
            && let Some(variable) = self.edits.variables.get(name)
        {
            let lines = LineDiff::new(variable.old.as_ref().map(|old| &old.span), &variable.new.span);
            return Step::Edited { lines, entry: Some(name.clone()) };
        }
        let written = self.written(id);
        if written.differ(|argument| argument.map(|argument| argument.expr.digest())) {
            let lines = written.new.map(|new| LineDiff::new(written.old.map(|old| &old.span), &new.span));
            return lines.map_or(Step::Dropped, |lines| Step::Edited { lines, entry: None });
        }
        self.first_edited_reference(id)
            .unwrap_or_else(|| Step::Reads { next: self.edited_call_argument(id), entry: None })
    }

    fn first_edited_reference(&self, id: &ArgumentId) -> Option<Step> {
        let expr = self.edits.tracers.new.expression(&id.module, &id.block, &id.argument)?;
        expr.references().into_iter().find_map(|reference| {
            let constant = reference.constant_part();
            let differs = self.edits.tracers.differ(|tracer| tracer.value(id.site(), &constant).digest());
            if !differs {
                return None;
            }
            let definition = self.definition(id, reference)?;
            let entry = match (reference.symbol, syntax::constant_path(reference.accesses).into_iter().next()) {
                (Symbol::Variable(_) | Symbol::Local(_), Some(PathStep::Name(name))) => Some(name),
                _ => None,
            };
            Some(Step::Reads { next: Some(definition), entry })
        })
    }

    fn definition(&self, reader: &ArgumentId, reference: Reference<'_>) -> Option<ArgumentId> {
        let module = reader.module.as_slice();
        match reference.symbol {
            Symbol::Variable(name) => {
                let given = ArgumentId::of_call(module, name).filter(|given| self.is_edited(given));
                Some(given.unwrap_or_else(|| ArgumentId::new(module, BlockId::Variable(name.clone()), "default")))
            }
            Symbol::Local(name) => Some(ArgumentId::new(module, BlockId::Local(name.clone()), "value")),
            Symbol::EachValue => Some(ArgumentId { key: None, ..reader.to("for_each") }),
            Symbol::Resource(mode @ (Mode::Data | Mode::Ephemeral), type_name, name) => {
                let block = BlockId::Resource { mode: *mode, type_name: type_name.clone(), name: name.clone() };
                self.first_edited(&ArgumentId::new(module, block, ""))
            }
            Symbol::Module(call) => {
                let is_repeated = matches!(reference.accesses.first(), Some(syntax::Access::Member(_)));
                let key = syntax::constant_path(reference.accesses).into_iter().next().filter(|_| is_repeated);
                let called = [module, &[ModuleStep::new(call, key.map(Key::from))]].concat();
                Some(ArgumentId::new(&called, BlockId::Output(reference.member(is_repeated)?), "value"))
            }
            _ => None,
        }
    }
}

fn own_argument(address: &Address, argument: &str) -> ArgumentId {
    ArgumentId { key: address.key.clone(), ..ArgumentId::new(&address.module.0, address.into(), argument) }
}
