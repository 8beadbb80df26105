//! The edited line behind a change: from the argument that differs, back through what it reads.

use super::edits::Edits;
use super::places::Place;
use super::trace::Site;
use crate::address::{Address, Key, Mode, ModuleStep};
use crate::config::{BlockId, Span};
use crate::lang::value::PathStep;
use crate::lang::{Reference, Symbol, syntax};

/// A longer chain of references is not followed to its end.
const MOST_STEPS: usize = 64;

/// One argument of one instance of a block.
#[derive(Clone)]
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

impl Edits<'_> {
    /// The line whose edit changed `attribute`, or else any argument of the instance.
    pub fn line_of_update(&self, address: &Address, attribute: Option<&str>) -> Option<Place> {
        let own = own_lead(address, attribute.unwrap_or_default());
        let direct = || Some(own.clone()).filter(|own| self.is_edited(own));
        let is_declared = self.trees.old.declares(address);
        let any = || self.first_edited(&own).filter(|_| attribute.is_none() || !self.is_written(&own));
        let lead = is_declared.then(|| direct().or_else(any)).flatten();
        let hidden = || self.edited_call_argument(&own).filter(|_| self.changes_hidden_inputs(address));
        self.follow(lead.or_else(|| self.edited_origin(address)).or_else(hidden)?, address)
    }

    /// The line whose edit made the instance come or go through a `count` or a `for_each`.
    pub fn line_of_presence(&self, address: &Address) -> Option<Place> {
        if !self.trees.old.declares(address) || !self.trees.new.declares(address) {
            return None;
        }
        let path = address.module.0.as_slice();
        let calls = (1..=path.len()).rev().filter_map(|depth| Lead::of_call(&path[..depth], ""));
        let blocks = [own_lead(address, "")].into_iter().chain(calls);
        let mut leads = blocks.flat_map(|block| ["count", "for_each"].map(|name| Lead { key: None, ..block.to(name) }));
        self.follow(leads.find(|lead| self.is_edited(lead))?, address)
    }

    fn is_written(&self, lead: &Lead) -> bool {
        self.tracers.new.expression(&lead.module, &lead.block, &lead.argument).is_some()
    }

    fn is_edited(&self, lead: &Lead) -> bool {
        self.tracers.differ(|tracer| tracer.argument(lead.site(), &lead.argument).unwrap_or_default().digest())
    }

    /// An edited argument of the same block, the one of the same name first.
    fn first_edited(&self, lead: &Lead) -> Option<Lead> {
        let edited = self.edited_at(lead.site());
        edited.get(&lead.argument).or(edited.first()).map(|argument| lead.to(argument))
    }

    /// An edited argument of the call by which our own sources reach the remote module that `lead` is in.
    fn edited_call_argument(&self, lead: &Lead) -> Option<Lead> {
        let outermost_remote = lead.module.get(..=self.trees.new.own_steps(&lead.module))?;
        self.first_edited(&Lead::of_call(outermost_remote, &lead.argument)?)
    }

    fn edited_origin(&self, address: &Address) -> Option<Lead> {
        let outermost_remote = address.module.0.get(..=self.trees.new.own_steps(&address.module.0))?;
        let mut leads = ["version", "source"].into_iter().filter_map(|name| Lead::of_call(outermost_remote, name));
        leads.find(|lead| self.is_edited(lead))
    }

    fn follow(&self, mut lead: Lead, address: &Address) -> Option<Place> {
        let keys = address.module.0.iter().map(|step| &step.key).chain([&address.key]).flatten();
        let mut entry =
            keys.filter_map(|key| if let Key::Name(name) = key { Some(name.clone()) } else { None }).next_back();
        let mut nearest = None;
        for _ in 0..MOST_STEPS {
            if let (BlockId::Variable(name), []) = (&lead.block, lead.module.as_slice())
                && let Some(variable) = self.variables.get(name)
            {
                let old = variable.old.as_ref().map(|old| &old.span);
                return Some(edited_line(old, &variable.new.span, entry.as_deref().or(Some(name))));
            }
            let written = self.trees.map(|tree| tree.own_module(&lead.module)?.written(&lead.block, &lead.argument));
            if written.differ(|argument| argument.map(|argument| argument.expr.digest())) {
                let Some(new) = written.new else {
                    return self.trees.new.own_module(&lead.module)?.span(&lead.block).map(Place::from);
                };
                return Some(edited_line(written.old.map(|old| &old.span), &new.span, entry.as_deref()));
            }
            nearest = written.new.map(|argument| Place::from(&argument.span)).or(nearest);
            match self.next(&lead, &mut entry).or_else(|| self.edited_call_argument(&lead)) {
                Some(next) => lead = next,
                None => break,
            }
        }
        nearest
    }

    /// Where the first of the lead's references that differs is defined. `entry` becomes the key that it reads.
    fn next(&self, lead: &Lead, entry: &mut Option<String>) -> Option<Lead> {
        let expr = self.tracers.new.expression(&lead.module, &lead.block, &lead.argument)?;
        expr.references().into_iter().find_map(|reference| {
            let constant = reference.constant_part();
            let differs = self.tracers.differ(|tracer| tracer.value(lead.site(), &constant).digest());
            let definition = differs.then(|| self.definition(lead, reference)).flatten()?;
            if let (Symbol::Variable(_) | Symbol::Local(_), Some(PathStep::Name(name))) =
                (reference.symbol, syntax::constant_path(reference.accesses).first())
            {
                entry.get_or_insert_with(|| name.clone());
            }
            Some(definition)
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

/// The first line at which `new` departs from `old`, looking from the one that sets `entry` if there is one.
fn edited_line(old: Option<&Span>, new: &Span, entry: Option<&str>) -> Place {
    let (old_lines, new_lines) = (old.map(code_lines).unwrap_or_default(), code_lines(new));
    let start_of = |lines: &[Line]| lines.iter().position(|line| line.key() == entry);
    let new_start = start_of(&new_lines);
    let old_start = new_start.and(start_of(&old_lines));
    let (old_rest, new_rest) = (&old_lines[old_start.unwrap_or(0)..], &new_lines[new_start.unwrap_or(0)..]);
    let unchanged = old_rest.iter().zip(new_rest).take_while(|(old, new)| old.text == new.text).count();
    let offset = new_rest.get(unchanged).or(new_rest.first()).map_or(0, |line| line.offset);
    Place { line: new.line() + offset, ..new.into() }
}

struct Line {
    /// From the first line of its span.
    offset: usize,
    /// Without spaces, since aligning the `=` of the lines around an edit is no edit to them.
    text: String,
}

impl Line {
    fn key(&self) -> Option<&str> {
        self.text.split(['=', ':']).next().map(|key| key.trim_matches('"'))
    }
}

/// The lines that are neither blank nor comments.
fn code_lines(span: &Span) -> Vec<Line> {
    let lines = span.text().lines().enumerate();
    let lines = lines.map(|(offset, line)| Line { offset, text: line.split_whitespace().collect() });
    lines.filter(|line| !line.text.is_empty() && !line.text.starts_with(['#', '/'])).collect()
}
