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
struct Lead {
    module: Vec<ModuleStep>,
    block: BlockId,
    key: Option<Key>,
    argument: String,
}

impl Lead {
    fn new(module: &[ModuleStep], block: BlockId, argument: &str) -> Self {
        Self { module: module.to_vec(), block, key: None, argument: argument.to_owned() }
    }

    /// The argument of the call that made the last of `module`.
    fn of_call(module: &[ModuleStep], argument: &str) -> Option<Self> {
        let (step, caller) = module.split_last()?;
        Some(Self { key: step.key.clone(), ..Self::new(caller, BlockId::Call(step.name.clone()), argument) })
    }

    fn site(&self) -> Site<'_> {
        Site { module: &self.module, block: &self.block, key: self.key.as_ref() }
    }

    fn to(&self, argument: &str) -> Self {
        Self { argument: argument.to_owned(), ..self.clone() }
    }
}

/// What there is to see at one lead. An `entry` is the key within the argument that matters.
enum Step {
    Edited {
        lines: LineDiff,
        entry: Option<String>,
    },
    /// The argument was taken out of its block.
    Dropped,
    /// Its text is the same, and `next` defines what it reads that is not.
    Reads {
        next: Option<Lead>,
        entry: Option<String>,
    },
}

/// Many findings lead through the same large local, so each lead is looked at once.
type ByLead<T> = RefCell<HashMap<Lead, T>>;

fn remembered<T: Clone>(answers: &ByLead<T>, lead: &Lead, work_out: impl FnOnce() -> T) -> T {
    if let Some(answer) = answers.borrow().get(lead) {
        return answer.clone();
    }
    let answer = work_out();
    answers.borrow_mut().insert(lead.clone(), answer.clone());
    answer
}

pub struct EditedLines<'s> {
    edits: Edits<'s>,
    steps: ByLead<Arc<Step>>,
    edited: ByLead<bool>,
    edited_in_block: ByLead<Arc<BTreeSet<String>>>,
}

impl<'s> EditedLines<'s> {
    pub fn new(edits: Edits<'s>) -> Self {
        let (steps, edited, edited_in_block) = Default::default();
        Self { edits, steps, edited, edited_in_block }
    }

    /// The line whose edit changed `attribute`, or else any argument of the instance.
    pub fn of_update(&self, address: &Address, attribute: Option<&str>) -> Option<SourceLine> {
        let own = own_lead(address, attribute.unwrap_or_default());
        let direct = || Some(own.clone()).filter(|own| self.is_edited(own));
        let is_declared = self.trees().old.declares(address);
        let any = || self.first_edited(&own).filter(|_| attribute.is_none() || !self.is_written(&own));
        let lead = is_declared.then(|| direct().or_else(any)).flatten();
        let hidden = || self.edited_call_argument(&own).filter(|_| self.edits.changes_hidden_inputs(address));
        self.follow(lead.or_else(|| self.edited_origin(address)).or_else(hidden)?, address)
    }

    /// The line whose edit made the instance come or go through a `count` or a `for_each`.
    pub fn of_presence(&self, address: &Address) -> Option<SourceLine> {
        if !self.trees().old.declares(address) || !self.trees().new.declares(address) {
            return None;
        }
        let path = address.module.0.as_slice();
        let calls = (1..=path.len()).rev().filter_map(|depth| Lead::of_call(&path[..depth], ""));
        let blocks = [own_lead(address, "")].into_iter().chain(calls);
        let mut leads = blocks.flat_map(|block| ["count", "for_each"].map(|name| Lead { key: None, ..block.to(name) }));
        self.follow(leads.find(|lead| self.is_edited(lead))?, address)
    }

    fn is_written(&self, lead: &Lead) -> bool {
        self.edits.tracers.new.expression(&lead.module, &lead.block, &lead.argument).is_some()
    }

    fn is_edited(&self, lead: &Lead) -> bool {
        let digest = |tracer: &Tracer<'_>| tracer.argument(lead.site(), &lead.argument).unwrap_or_default().digest();
        remembered(&self.edited, lead, || self.edits.tracers.differ(digest))
    }

    /// An edited argument of the same block, the one of the same name first.
    fn first_edited(&self, lead: &Lead) -> Option<Lead> {
        let edited = remembered(&self.edited_in_block, &lead.to(""), || Arc::new(self.edits.edited_at(lead.site())));
        edited.get(&lead.argument).or(edited.first()).map(|argument| lead.to(argument))
    }

    /// An edited argument of the call by which our own sources reach the remote module that `lead` is in.
    fn edited_call_argument(&self, lead: &Lead) -> Option<Lead> {
        let outermost_remote = lead.module.get(..=self.trees().new.own_steps(&lead.module))?;
        self.first_edited(&Lead::of_call(outermost_remote, &lead.argument)?)
    }

    fn edited_origin(&self, address: &Address) -> Option<Lead> {
        let outermost_remote = address.module.0.get(..=self.trees().new.own_steps(&address.module.0))?;
        let mut leads = ["version", "source"].into_iter().filter_map(|name| Lead::of_call(outermost_remote, name));
        leads.find(|lead| self.is_edited(lead))
    }

    fn follow(&self, mut lead: Lead, address: &Address) -> Option<SourceLine> {
        let mut keys = address.module.0.iter().map(|step| &step.key).chain([&address.key]).flatten().rev();
        let mut entry = keys.find_map(|key| if let Key::Name(name) = key { Some(name.clone()) } else { None });
        let mut nearest = None;
        for _ in 0..MOST_STEPS {
            match &*remembered(&self.steps, &lead, || Arc::new(self.step(&lead))) {
                Step::Edited { lines, entry: own } => {
                    return Some(lines.first_edited(entry.or(own.clone()).as_deref()));
                }
                Step::Dropped => {
                    return self.trees().new.own_module(&lead.module)?.span(&lead.block).map(SourceLine::from);
                }
                Step::Reads { next, entry: read } => {
                    nearest = self.written(&lead).new.map(|argument| SourceLine::from(&argument.span)).or(nearest);
                    let Some(next) = next else { break };
                    (lead, entry) = (next.clone(), entry.or(read.clone()));
                }
            }
        }
        nearest
    }

    fn trees(&self) -> Sides<&'s Tree> {
        self.edits.trees
    }

    /// The argument in the repository's own sources.
    fn written(&self, lead: &Lead) -> Sides<Option<&'s Argument>> {
        self.trees().map(|&tree| tree.own_module(&lead.module)?.written(&lead.block, &lead.argument))
    }

    fn step(&self, lead: &Lead) -> Step {
        if let (BlockId::Variable(name), []) = (&lead.block, lead.module.as_slice())
            && let Some(variable) = self.edits.variables.get(name)
        {
            let lines = LineDiff::new(variable.old.as_ref().map(|old| &old.span), &variable.new.span);
            return Step::Edited { lines, entry: Some(name.clone()) };
        }
        let written = self.written(lead);
        if written.differ(|argument| argument.map(|argument| argument.expr.digest())) {
            let lines = written.new.map(|new| LineDiff::new(written.old.map(|old| &old.span), &new.span));
            return lines.map_or(Step::Dropped, |lines| Step::Edited { lines, entry: None });
        }
        self.first_edited_reference(lead)
            .unwrap_or_else(|| Step::Reads { next: self.edited_call_argument(lead), entry: None })
    }

    fn first_edited_reference(&self, lead: &Lead) -> Option<Step> {
        let expr = self.edits.tracers.new.expression(&lead.module, &lead.block, &lead.argument)?;
        expr.references().into_iter().find_map(|reference| {
            let constant = reference.constant_part();
            let differs = self.edits.tracers.differ(|tracer| tracer.value(lead.site(), &constant).digest());
            let definition = differs.then(|| self.definition(lead, reference)).flatten()?;
            let entry = match (reference.symbol, syntax::constant_path(reference.accesses).into_iter().next()) {
                (Symbol::Variable(_) | Symbol::Local(_), Some(PathStep::Name(name))) => Some(name),
                _ => None,
            };
            Some(Step::Reads { next: Some(definition), entry })
        })
    }

    fn definition(&self, reader: &Lead, reference: Reference<'_>) -> Option<Lead> {
        let module = reader.module.as_slice();
        match reference.symbol {
            Symbol::Variable(name) => {
                let given = Lead::of_call(module, name).filter(|given| self.is_edited(given));
                Some(given.unwrap_or_else(|| Lead::new(module, BlockId::Variable(name.clone()), "default")))
            }
            Symbol::Local(name) => Some(Lead::new(module, BlockId::Local(name.clone()), "value")),
            Symbol::EachValue => Some(Lead { key: None, ..reader.to("for_each") }),
            Symbol::Resource(mode @ (Mode::Data | Mode::Ephemeral), type_name, name) => {
                let block = BlockId::Resource { mode: *mode, type_name: type_name.clone(), name: name.clone() };
                self.first_edited(&Lead::new(module, block, ""))
            }
            Symbol::Module(call) => {
                let is_repeated = matches!(reference.accesses.first(), Some(syntax::Access::Member(_)));
                let key = syntax::constant_path(reference.accesses).into_iter().next().filter(|_| is_repeated);
                let called = [module, &[ModuleStep { name: call.clone(), key: key.map(Key::from) }]].concat();
                Some(Lead::new(&called, BlockId::Output(reference.member(is_repeated)?), "value"))
            }
            _ => None,
        }
    }
}

fn own_lead(address: &Address, argument: &str) -> Lead {
    Lead { key: address.key.clone(), ..Lead::new(&address.module.0, address.into(), argument) }
}
