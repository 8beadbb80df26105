//! Works out the policies that data sources such as `aws_iam_policy_document` will write during the apply.
//!
//! Their arguments are in the plan. Where an expression chooses among several documents, all of them count.

mod arguments;
mod locals;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::identities::Identities;
use super::known::statements_key;
use super::references::{Source, sources_of};
use super::statements::statements_of;
use crate::address::{Address, Mode, ModulePath};
use crate::plan::{Action, Change, ChangeId, StateObject};
use crate::rules::Context;
use crate::value::{Kind, Value};
use arguments::Names;
use locals::Locals;

const AWS_DOCUMENT: &str = "aws_iam_policy_document";
const GOOGLE_DOCUMENT: &str = "google_iam_policy";
/// The attributes in which a document gives its text.
pub const TEXTS: [&str; 3] = ["json", "minified_json", "policy_data"];
/// The arguments that a document is written from.
pub const INPUTS: [&str; 6] =
    ["statement", "binding", "source_policy_documents", "source_json", "override_policy_documents", "override_json"];
/// Past these, the rest of a policy is unknown. No cloud accepts one of that size.
const MOST_STATEMENTS: usize = 500;
const MOST_INSTANCES: usize = 32;
const DEEPEST: usize = 16;

/// The statements of a policy, or the bindings of one of Google's.
type Statements = Vec<Value<'static>>;

pub struct Documents<'c, 'r, 'a> {
    cx: &'c Context<'r, 'a>,
    /// The attributes whose documents are asked for.
    readers: &'c [(&'r Change<'a>, &'static str)],
    identities: OnceCell<Identities<'c, 'r, 'a>>,
    locals: OnceCell<Locals>,
    /// The documents that were read while planning, by their resource.
    stored: OnceCell<HashMap<Address, Vec<(Address, &'r StateObject<'a>)>>>,
    pending: RefCell<HashMap<ChangeId, Rc<Statements>>>,
}

/// What the sources of one expression give.
#[derive(Default)]
struct Gathered {
    statements: Statements,
    has_document: bool,
    /// A value that is no policy, but that a policy may be built around.
    has_other_text: bool,
    has_unknown: bool,
}

fn unknown() -> Value<'static> {
    Kind::Unknown.into()
}

pub fn is_document(address: &Address) -> bool {
    address.mode == Mode::Data && [AWS_DOCUMENT, GOOGLE_DOCUMENT].contains(&address.type_name.as_str())
}

/// Whether a variable, an output or an attribute of this name may hold a whole policy or some of its statements.
fn may_hold_policy(name: &str) -> bool {
    let names_a_thing = ["arn", "arns", "id", "ids", "name", "bucket"].iter().any(|ending| name.ends_with(ending));
    !names_a_thing
}

impl<'c, 'r, 'a> Documents<'c, 'r, 'a> {
    pub fn new(cx: &'c Context<'r, 'a>, readers: &'c [(&'r Change<'a>, &'static str)]) -> Self {
        Self {
            cx,
            readers,
            identities: OnceCell::new(),
            locals: OnceCell::new(),
            stored: OnceCell::new(),
            pending: RefCell::default(),
        }
    }

    /// The policy that an unknown attribute will hold, if it comes from documents.
    pub fn read_by(&self, reader: &Change<'_>, attribute: &str) -> Option<Value<'static>> {
        let gathered = self.gather_at(reader, attribute, 0);
        let list_name = statements_key(attribute);
        gathered.has_document.then(|| Value::object([(list_name, Kind::List(gathered.into_statements()).into())]))
    }

    fn gather_at(&self, reader: &Change<'_>, attribute: &str, depth: usize) -> Gathered {
        let written_as = reader.wrapping_attribute(attribute).unwrap_or(attribute);
        let sources = sources_of(self.cx.plan, &reader.address, written_as).unwrap_or_default();
        self.gather(&sources, &Reader { change: reader, depth })
    }

    fn gather(&self, sources: &[Source<'_>], reader: &Reader<'_, '_>) -> Gathered {
        let mut gathered = Gathered::default();
        for source in sources {
            match source {
                Source::Constant(value) => gathered.add_value(value),
                Source::Hidden => gathered.has_unknown = true,
                Source::Passed { name, sources } => {
                    let inner = self.gather(sources, reader);
                    gathered.add_passed(name, sources, inner);
                }
                Source::Local { module, .. } => self.add_local(module, reader, &mut gathered),
                Source::Attribute { address, name } if is_document(address) && !is_argument(name) => {
                    self.add_documents(address, reader, &mut gathered);
                }
                Source::Attribute { name, .. } if !may_hold_policy(name) => gathered.has_other_text = true,
                Source::Attribute { address, name } => match self.cx.plan.find(address) {
                    Some(change) if !name.is_empty() => gathered.add_value(change.after().get(name)),
                    _ => gathered.has_unknown = true,
                },
            }
        }
        gathered
    }

    fn add_local(&self, module: &ModulePath, reader: &Reader<'_, '_>, gathered: &mut Gathered) {
        let locals = self.locals.get_or_init(|| Locals::new(self.cx.plan, self.readers));
        match locals.document(module) {
            Some(document) => self.add_documents(document, reader, gathered),
            None => gathered.has_unknown = true,
        }
    }

    /// A document that has no instance, under `count = 0`, gives nothing.
    fn add_documents(&self, named: &Address, reader: &Reader<'_, '_>, gathered: &mut Gathered) {
        let plan = self.cx.plan;
        let stored = self.stored.get_or_init(|| self.stored_documents()).get(&named.resource());
        let stored = stored.map_or(&[][..], Vec::as_slice);
        // The plan records `document[each.key]` as the whole resource.
        let exact = Address { key: named.key.clone().or_else(|| reader.change.address.key.clone()), ..named.clone() };
        let stored_exact = stored.binary_search_by(|(address, _)| address.cmp(&exact)).ok();
        let (pending, stored) = match (plan.find(&exact), stored_exact) {
            (Some(change), _) => (std::slice::from_ref(change), &[][..]),
            (None, Some(position)) => (&[][..], &stored[position..=position]),
            (None, None) if named.key.is_some() => return,
            (None, None) => (plan.instances(named), stored),
        };
        gathered.has_unknown |= pending.len() + stored.len() > MOST_INSTANCES;
        for document in pending.iter().take(MOST_INSTANCES).filter(|change| change.action == Action::Read) {
            gathered.has_document = true;
            gathered.statements.extend(self.pending_statements(document, reader.depth + 1).iter().cloned());
        }
        for (_, document) in stored.iter().take(MOST_INSTANCES) {
            let values = document.values();
            let text = TEXTS.iter().map(|name| values.get(name)).find(|text| !text.is_empty());
            gathered.add_value(text.unwrap_or(&unknown()));
        }
    }

    fn stored_documents(&self) -> HashMap<Address, Vec<(Address, &'r StateObject<'a>)>> {
        let mut by_resource: HashMap<_, Vec<_>> = HashMap::new();
        for object in self.cx.plan.state.iter().filter(|object| !object.is_managed()) {
            // Old engines keep the last result of a read that they postpone.
            let is_current = |address: &Address| {
                is_document(address) && self.cx.plan.find(address).is_none_or(|change| change.action != Action::Read)
            };
            if let Some(address) = object.address().filter(is_current) {
                by_resource.entry(address.resource()).or_default().push((address, object));
            }
        }
        for instances in by_resource.values_mut() {
            instances.sort_by(|(address, _), (other, _)| address.cmp(other));
        }
        by_resource
    }

    fn pending_statements(&self, document: &Change<'_>, depth: usize) -> Rc<Statements> {
        if let Some(known) = self.pending.borrow().get(&document.id) {
            return Rc::clone(known);
        }
        // A document that is reached again while it is being read is unknown there.
        let fallback = Rc::new(vec![unknown()]);
        if depth > DEEPEST {
            return fallback;
        }
        self.pending.borrow_mut().insert(document.id, fallback);
        let statements = Rc::new(self.merged(document, depth));
        self.pending.borrow_mut().insert(document.id, Rc::clone(&statements));
        statements
    }

    fn merged(&self, document: &Change<'_>, depth: usize) -> Statements {
        let identities = self.identities.get_or_init(|| Identities::new(self.cx));
        let own = arguments::statements(document.after(), Names::of(document, identities));
        merge(document, own, |attribute| self.included(document, attribute, depth))
    }

    fn included(&self, document: &Change<'_>, attribute: &str, depth: usize) -> Statements {
        let texts = document.after().get(attribute);
        let mut gathered = Gathered::default();
        if texts.has_unknown() {
            gathered = self.gather_at(document, attribute, depth);
            gathered.has_unknown |= !gathered.has_document;
        }
        for text in texts.one_or_many().iter().filter(|text| !text.is_unknown()) {
            gathered.add_value(text);
        }
        gathered.into_statements()
    }
}

/// The object whose expression is being followed, and how many documents lie between it and the resource.
struct Reader<'c, 'a> {
    change: &'c Change<'a>,
    depth: usize,
}

/// The policy of a pending document whose [`INPUTS`] have these values, the documents that it includes among them.
pub fn written_by(document: &Change<'_>, inputs: &Value<'_>) -> Value<'static> {
    let included = |attribute: &str| {
        let mut gathered = Gathered::default();
        for text in inputs.get(attribute).one_or_many() {
            match text.kind() {
                Kind::Map(_) => gathered.add_policy(text),
                _ => gathered.add_value(text),
            }
        }
        gathered.into_statements()
    };
    let statements = merge(document, arguments::statements(inputs, Names::default()), included);
    let attribute = if document.type_name() == GOOGLE_DOCUMENT { "policy_data" } else { "json" };
    Value::object([(statements_key(attribute), Kind::List(statements).into())])
}

/// The source documents, then the document's `own` statements, then the overrides. A later `Sid` replaces an earlier.
fn merge(document: &Change<'_>, own: Statements, included: impl Fn(&str) -> Statements) -> Statements {
    let mut statements = included("source_policy_documents");
    statements.extend(included("source_json"));
    replace_by_sid(&mut statements, own);
    for attribute in ["override_policy_documents", "override_json"] {
        let overrides = included(attribute);
        // A list that is unknown as a whole may leave out some of the documents that it names.
        if document.after().get(attribute).is_unknown() {
            statements.extend(overrides);
        } else {
            replace_by_sid(&mut statements, overrides);
        }
    }
    capped(statements)
}

fn is_argument(attribute: &str) -> bool {
    !attribute.is_empty() && !TEXTS.contains(&attribute)
}

impl Gathered {
    fn add_value(&mut self, value: &Value<'_>) {
        if let Some(policy) = value.embedded_json() {
            return self.add_policy(&policy);
        }
        match value.kind() {
            Kind::Unknown => self.has_unknown = true,
            Kind::List(_) | Kind::Map(_) => value.children().for_each(|member| self.add_value(member)),
            Kind::String(text) if !text.is_empty() => self.has_other_text = true,
            _ => {}
        }
    }

    fn add_policy(&mut self, policy: &Value<'_>) {
        self.has_document = true;
        let members = statements_of(policy).into_iter().chain(policy.get("bindings").items());
        self.statements.extend(members.map(|statement| statement.clone().into_owned()));
    }

    fn add_passed(&mut self, name: &str, sources: &[Source<'_>], inner: Self) {
        if !may_hold_policy(name) && !inner.has_document {
            self.has_other_text = true;
            return;
        }
        // An expression that names no document may build a policy of its own, as `jsonencode` does.
        let is_constant = matches!(sources, [Source::Constant(_)]);
        let builds_policy = !is_constant && !inner.has_document && inner.has_other_text;
        self.has_unknown |= inner.has_unknown || builds_policy;
        self.has_other_text |= inner.has_other_text;
        self.has_document |= inner.has_document;
        self.statements.extend(inner.statements);
    }

    fn into_statements(mut self) -> Statements {
        self.statements.extend(self.has_unknown.then(unknown));
        capped(self.statements)
    }
}

fn capped(mut statements: Statements) -> Statements {
    if statements.len() > MOST_STATEMENTS {
        statements.truncate(MOST_STATEMENTS);
        statements.push(unknown());
    }
    statements
}

fn replace_by_sid(statements: &mut Statements, later: Statements) {
    for statement in capped(later) {
        if let Some(sid) = statement.get("Sid").as_str().filter(|sid| !sid.is_empty()) {
            statements.retain(|earlier| earlier.get("Sid").as_str() != Some(sid));
        }
        statements.push(statement);
    }
}
