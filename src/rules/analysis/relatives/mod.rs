//! Finds the object that a resource configures (its parent), the others that configure it, and what the plan does to them.

mod index;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub use index::{Among, Object, Query, identity_at, names_any, names_at, own_names};

use crate::address::Address;
use crate::plan::{Action, Change};
use crate::policy::catalogue::Class;
use crate::policy::catalogue::losses::{Facts, Parent};
use crate::rules::Context;
use crate::value::Value;
use index::{Index, plain};

pub struct Relatives<'c, 'r, 'a> {
    pub cx: &'c Context<'r, 'a>,
    pub index: Index<'r, 'a>,
    facts: RefCell<HashMap<&'r str, Rc<Facts>>>,
}

/// One side of a resource, with the attribute in which it names its parent.
#[derive(Clone, Copy)]
pub struct Link<'r, 'a> {
    change: &'r Change<'a>,
    side: &'r Value<'a>,
    pub parent: &'static Parent,
    pub by: &'static str,
}

impl<'r, 'a> Link<'r, 'a> {
    fn new(change: &'r Change<'a>, side: &'r Value<'a>, parent: &'static Parent) -> Option<Self> {
        let by = parent.by.iter().find(|attribute| side.entry(attribute).is_some())?;
        Some(Self { change, side, parent, by })
    }

    pub fn name(&self) -> &'r Value<'a> {
        self.side.get(self.by)
    }

    /// A few resources, such as a backup selection, name several parents.
    pub fn names(&self) -> impl Iterator<Item = &'r str> + use<'r, 'a> {
        self.name().one_or_many().iter().filter_map(Value::as_text).filter(|name| !name.is_empty())
    }

    /// A type pattern of the catalogue, with its `{}` filled in.
    pub fn expand(&self, types: &str) -> String {
        let own = self.change.type_name();
        types.replace("{}", own.rsplit_once("_iam_").map_or(own, |(stem, _)| stem))
    }
}

impl<'c, 'r, 'a> Relatives<'c, 'r, 'a> {
    pub fn new(cx: &'c Context<'r, 'a>) -> Self {
        Self { cx, index: Index::new(cx.plan), facts: RefCell::default() }
    }

    /// The live objects that the apply acts on, each with what the catalogue knows of its type.
    pub fn changed(&self) -> impl Iterator<Item = (&'r Change<'a>, Rc<Facts>)> {
        let live = self.cx.plan.changed().filter(|change| change.deposed.is_none());
        live.map(|change| (change, self.facts(change)))
    }

    pub fn facts(&self, change: &'r Change<'a>) -> Rc<Facts> {
        let mut facts = self.facts.borrow_mut();
        Rc::clone(facts.entry(change.type_name()).or_insert_with(|| Rc::new(Facts::of(change.type_name()))))
    }

    /// Whether the change makes a store anew. It starts empty, and what the old one loses is for the destroy rules.
    pub fn is_new_store(&self, change: &Change<'_>) -> bool {
        change.action != Action::Update && self.cx.policy.class_of(change).is_some_and(Class::holds_data)
    }

    pub fn link(&self, change: &'r Change<'a>, side: &'r Value<'a>) -> Option<Link<'r, 'a>> {
        Link::new(change, side, self.facts(change).parents.first()?)
    }

    pub fn parents(&self, link: Link<'r, 'a>, name: &str, among: Among) -> Vec<Object<'r, 'a>> {
        let find = |types: &String| {
            // Among all types, others that carry the same attribute are siblings: two locks with one `scope`.
            let attribute = if types.ends_with('*') { "id" } else { link.by };
            let query = Query { among, types: &link.expand(types), attribute, own_names: true, per: &[] };
            self.index.find(query, name, link.side)
        };
        link.parent.of.iter().flat_map(find).collect()
    }

    /// The other resources of `types` that give the same name in their attribute `by`.
    pub fn siblings(&self, link: Link<'r, 'a>, types: &str, by: &str, among: Among) -> Vec<Object<'r, 'a>> {
        let query = Query { among, types: &link.expand(types), attribute: by, own_names: false, per: &link.parent.per };
        let found = link.names().flat_map(|name| self.index.find(query, name, link.side));
        found.filter(|object| *object.address() != link.change.address).collect()
    }

    /// The parent as the state has it.
    pub fn existing_parent(&self, change: &'r Change<'a>) -> Option<Object<'r, 'a>> {
        let link = self.link(change, change.after())?;
        self.parents(link, link.names().next()?, Among::Lasting).into_iter().next()
    }

    /// Whether the plan reads the parent through a data source, and so leaves it to another configuration.
    pub fn parent_is_looked_up(&self, change: &'r Change<'a>) -> bool {
        let Some(link) = self.link(change, change.after()) else { return false };
        let parents: Vec<_> = link.names().flat_map(|name| self.parents(link, name, Among::Lasting)).collect();
        !parents.is_empty() && !parents.iter().any(Object::is_managed)
    }

    /// Whether the object that the resource will configure is made in this plan, and so has nothing to lose.
    pub fn parent_is_new(&self, change: &'r Change<'a>) -> bool {
        let facts = self.facts(change);
        let mut links = facts.parents.iter().filter_map(|parent| Link::new(change, change.after(), parent));
        links.any(|link| match link.name().as_text() {
            Some(name) => !self.parents(link, name, Among::Created).is_empty() || self.part_is_new(link),
            None => link.name().is_unknown() && !self.awaits_existing(link),
        })
    }

    fn part_is_new(&self, link: Link<'r, 'a>) -> bool {
        let Some((attribute, path)) = &link.parent.part else { return false };
        let is_listed = |parent: Object<'_, '_>| parent.values().select(path).contains(&link.side.get(attribute));
        self.existing_parent(link.change).is_some_and(|parent| !is_listed(parent))
    }

    /// An unknown name is that of a new object, unless it is left to the provider's default or only looked up.
    fn awaits_existing(&self, link: Link<'r, 'a>) -> bool {
        let Some(references) = self.references(link.change, link.by) else { return false };
        let is_lookup = |reference: &String| {
            let first = reference.split_once('.').map_or("", |(first, _)| first);
            first == "data" || link.parent.adopted_by.iter().any(|type_name| type_name == first)
        };
        references.iter().all(is_lookup)
    }

    /// What the configuration reads for the attribute at a dotted path; `None` if the plan has no block for it.
    pub fn references(&self, change: &Change<'_>, path: &str) -> Option<Vec<String>> {
        let expressions = self.cx.plan.configuration.resource(&change.address)?.expressions.open();
        let lists = expressions.select(path).into_iter().flat_map(|expression| expression.get("references").items());
        Some(lists.filter_map(Value::as_str).map(str::to_owned).collect())
    }

    /// Whether an unknown at `path` comes from the configuration, and is not merely computed by the provider.
    pub fn is_configured(&self, change: &Change<'_>, path: &str) -> bool {
        self.references(change, path).is_some_and(|references| !references.is_empty())
    }

    /// An instance of each resource in the same module that the attribute reads.
    pub fn referenced(&self, change: &Change<'_>, attribute: &str) -> Vec<&'r Change<'a>> {
        let instance = |reference: &String| {
            let address = Address { module: change.address.module.clone(), ..reference.parse().ok()? };
            self.cx.plan.instances(&address).first()
        };
        self.references(change, attribute).iter().flatten().filter_map(instance).collect()
    }

    /// Whether a replacement takes the resource from one parent, or one role on it, to another.
    pub fn changes_parent(&self, change: &'r Change<'a>) -> bool {
        let Some(link) = self.link(change, change.after()).filter(|_| change.action.replaces()) else { return false };
        let mut attributes = link.parent.per.iter().map(String::as_str).chain([link.by]);
        attributes.any(|attribute| {
            let [old, new] = [change.before(), change.after()].map(|side| side.get(attribute).as_text().map(plain));
            old.zip(new).is_some_and(|(old, new)| old != new)
        })
    }

    /// The values that the planned ones take over from: the resource's own, or those of its deleted twin.
    pub fn former(&self, change: &'r Change<'a>) -> Option<&'r Value<'a>> {
        if change.action != Action::Create {
            let continues = change.action == Action::Update || change.action.replaces();
            return (continues && !self.changes_parent(change)).then(|| change.before());
        }
        let Some(link) = self.link(change, change.after()) else {
            return self.cx.renames.old_self(change).map(|id| self.cx.plan.change(id).unwrapped().before());
        };
        let twins = self.siblings(link, change.type_name(), link.by, Among::Destroyed);
        twins.iter().filter_map(Object::change).find(|twin| twin.action == Action::Delete).map(Change::before)
    }
}
