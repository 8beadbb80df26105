//! Judges the removal of a resource by its company: whether what it serves goes too, and whether another takes over.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use super::relatives::{Among, Link, Object, Query, Relatives, identity_at, names_any, names_at, own_names};
use crate::address::ModulePath;
use crate::plan::{Action, Change, ReplaceOrder};
use crate::policy::catalogue::losses::Removal;
use crate::policy::catalogue::{Class, recovery_facts};
use crate::rules::Violation;
use crate::value::{AttrPath, Order, Value, code, listed};

pub struct Removals<'m, 'c, 'r, 'a> {
    relatives: &'m Relatives<'c, 'r, 'a>,
    /// For each module that holds data, and under `None` for the whole plan: whether all of that is deleted.
    emptied: OnceCell<HashMap<Option<&'r ModulePath>, bool>>,
}

/// What the plan shows of the objects that depend on a resource.
#[derive(Default)]
struct Users {
    /// The addresses, set as code, of those that name it before the apply and after it.
    staying: BTreeSet<String>,
    /// Whether one is updated so that it names something else.
    any_switches: bool,
    any_is_destroyed: bool,
}

impl Users {
    fn any_lasts(&self) -> bool {
        self.any_switches || !self.staying.is_empty()
    }

    fn all_let_go(&self) -> bool {
        self.staying.is_empty() && (self.any_switches || self.any_is_destroyed)
    }
}

impl<'m, 'c, 'r, 'a> Removals<'m, 'c, 'r, 'a> {
    pub fn new(relatives: &'m Relatives<'c, 'r, 'a>) -> Self {
        Self { relatives, emptied: OnceCell::new() }
    }

    pub fn violation(&self, change: &'r Change<'a>, entries: &[&'static Removal]) -> Option<Violation> {
        let (entry, circumstances) = self.harm(change, entries)?;
        Some(Violation::on(change, format!("{circumstances} That {}.", entry.says)))
    }

    /// The first of the entries by which the change does harm, with sentences that say how.
    pub fn harm(&self, change: &'r Change<'a>, entries: &[&'static Removal]) -> Option<(&'static Removal, String)> {
        if entries.is_empty() || !change.action.destroys() {
            return None;
        }
        let before = change.before();
        if recovery_facts(change.type_name(), before).iter().any(|fact| fact.survives) {
            return None;
        }
        let mut applicable = entries.iter().filter(|entry| entry.applies_to(before));
        applicable.find_map(|entry| Some((*entry, self.circumstances(change, entry)?)))
    }

    fn circumstances(&self, change: &'r Change<'a>, entry: &Removal) -> Option<String> {
        let users = self.users(change, entry);
        if entry.only_if_used && !users.any_lasts() || self.goes_with_owner(change, entry) {
            return None;
        }
        if entry.undoes_successors {
            return Some(self.relatives.cx.destruction(change));
        }
        self.left_without(change, entry, &users).or_else(|| self.gap(change, entry))
    }

    fn users(&self, change: &'r Change<'a>, entry: &Removal) -> Users {
        let mut users = Users::default();
        if entry.users.is_empty() {
            return users;
        }
        let mut names = own_names(change.before());
        names.extend(entry.same.first().into_iter().flat_map(|path| names_at(change.before(), path)));
        for kind in &entry.users {
            for path in &kind.entries {
                let find = |among| {
                    let query = Query { among, types: &kind.type_name, attribute: path, own_names: false, per: &[] };
                    let found = names.iter().flat_map(|name| self.relatives.index.find(query, name, change.before()));
                    let others = found.filter(|user| user.is_managed() && *user.address() != change.address);
                    others.filter(|user| kind.applies_to(user.values())).collect::<Vec<_>>()
                };
                users.any_is_destroyed |= !find(Among::Destroyed).is_empty();
                for user in find(Among::Lasting) {
                    if names_any(user.planned_values(), path, &names) {
                        users.staying.insert(code(user.address()));
                    } else {
                        users.any_switches = true;
                    }
                }
            }
        }
        users
    }

    /// Says that the resource stops doing its job and nothing takes over, if so.
    fn left_without(&self, change: &'r Change<'a>, entry: &Removal, users: &Users) -> Option<String> {
        let (cx, before) = (self.relatives.cx, change.before());
        if change.action != Action::Delete && !self.changes_job(change, entry) || users.all_let_go() {
            return None;
        }
        let link = self.link(change);
        if self.has_successor(change, entry, link) || self.moves_inline(change, entry) {
            return None;
        }
        if !users.staying.is_empty() {
            return Some(format!("{} The plan keeps {}.", cx.destruction(change), listed(&users.staying)));
        }
        if let Some(path) = entry.same.first() {
            let subject = before.select(path).into_iter().find(|value| !value.is_empty());
            let subject = subject.map_or("it".into(), |value| cx.show(&AttrPath::attribute(path), value));
            return Some(format!("{} Nothing in this plan takes over for {subject}.", cx.destruction(change)));
        }
        let served = match link {
            Some(link) => cx.show(&AttrPath::attribute(link.by), link.name()),
            None if cx.renames.new_self(change).is_some() || self.is_teardown(change) => return None,
            None => "what it covers".into(),
        };
        let verb = if change.action == Action::Delete { "Deleted" } else { "Moved elsewhere" };
        Some(format!("{verb} while {served} stays."))
    }

    /// Says that a replacement leaves the job undone for a while, if so.
    fn gap(&self, change: &'r Change<'a>, entry: &Removal) -> Option<String> {
        if change.action != Action::Replace(ReplaceOrder::DeleteThenCreate) {
            return None;
        }
        let destruction = self.relatives.cx.destruction(change);
        if entry.needs_overlap {
            return Some(format!("{destruction} The old one is deleted before the new one exists."));
        }
        // With no new object to name, the unknown comes from a data source that is read late in the apply.
        let waits = entry.owners.iter().any(|(path, types)| {
            let is_forcing = change.is_forced_by(Some(path));
            is_forcing
                && change.after().get(path).is_unknown()
                && !self.relatives.index.creates_any(types, change.type_name())
        });
        waits.then(|| format!("{destruction} It is deleted first, and made again only once that value is known."))
    }

    /// Whether the new object of a replacement is known to serve something else.
    fn changes_job(&self, change: &'r Change<'a>, entry: &Removal) -> bool {
        if entry.same.is_empty() {
            return self.relatives.changes_parent(change);
        }
        entry.same.iter().any(|path| {
            let is_known = !change.after().select(path).into_iter().any(Value::has_unknown);
            is_known && identity_at(change.before(), path) != identity_at(change.after(), path)
        })
    }

    /// The link to its parent, unless that is a pattern over many objects.
    fn link(&self, change: &'r Change<'a>) -> Option<Link<'r, 'a>> {
        let link = self.relatives.link(change, change.before())?;
        link.names().any(|name| !name.contains('*')).then_some(link)
    }

    fn goes_with_owner(&self, change: &'r Change<'a>, entry: &Removal) -> bool {
        let is_destroyed = |link, name| !self.relatives.parents(link, name, Among::Destroyed).is_empty();
        let parent_goes = self.link(change).is_some_and(|link| link.names().all(|name| is_destroyed(link, name)));
        let owners_go = |(path, types): (&String, &String)| {
            let names = names_at(change.before(), path);
            let goes = |name: &&str| !self.owners_named(change, entry, name, types, Among::Destroyed).is_empty();
            !names.is_empty() && names.iter().all(goes)
        };
        parent_goes || entry.owners.iter().any(owners_go)
    }

    fn lasting_owners(&self, change: &'r Change<'a>, entry: &Removal) -> Vec<Object<'r, 'a>> {
        let mut owners = Vec::new();
        for (path, types) in &entry.owners {
            for name in names_at(change.before(), path) {
                owners.extend(self.owners_named(change, entry, name, types, Among::Lasting));
            }
        }
        owners
    }

    fn owners_named(
        &self,
        change: &'r Change<'a>,
        entry: &Removal,
        name: &str,
        types: &str,
        among: Among,
    ) -> Vec<Object<'r, 'a>> {
        let query = Query { among, types, attribute: "id", own_names: true, per: &[] };
        let mut owners = self.relatives.index.find(query, name, change.before());
        // Objects that merely name the same owner, as two grants to one member do, are no owners.
        owners.retain(|owner| owner.change().is_some_and(|owner| !self.is_dependant(owner, entry)));
        owners
    }

    fn is_dependant(&self, other: &'r Change<'a>, entry: &Removal) -> bool {
        let facts = self.relatives.facts(other);
        facts.needed.iter().chain(&facts.guards).any(|own| std::ptr::eq(*own, entry))
    }

    fn has_successor(&self, change: &'r Change<'a>, entry: &Removal, link: Option<Link<'r, 'a>>) -> bool {
        let places: &[Among] = if entry.one_suffices { &[Among::Created, Among::Lasting] } else { &[Among::Created] };
        let mut found = Vec::new();
        for &among in places {
            if entry.successors.is_empty() {
                let peers = entry.types.iter().flat_map(|types| self.peers(change, entry, link, types, None, among));
                found.extend(peers.filter(|peer| entry.same.is_empty() || entry.applies_to(peer.values())));
            }
            for kind in &entry.successors {
                let peers = self.peers(change, entry, link, &kind.type_name, kind.by.as_deref(), among);
                found.extend(peers.into_iter().filter(|peer| kind.applies_to(peer.values())));
            }
        }
        found.iter().any(Object::is_managed)
    }

    /// The objects of `types` that serve the same thing, which they may name `by` an attribute of their own.
    fn peers(
        &self,
        change: &'r Change<'a>,
        entry: &Removal,
        link: Option<Link<'r, 'a>>,
        types: &str,
        by: Option<&str>,
        among: Among,
    ) -> Vec<Object<'r, 'a>> {
        let (relatives, before) = (self.relatives, change.before());
        match (entry.same.split_first(), link) {
            (Some((first, per)), _) => {
                let query = Query { among, types, attribute: by.unwrap_or(first), own_names: false, per };
                names_at(before, first).into_iter().flat_map(|name| relatives.index.find(query, name, before)).collect()
            }
            (None, Some(link)) => {
                let spellings = link.parent.by.iter().map(String::as_str).chain(by);
                spellings.flat_map(|by| relatives.siblings(link, types, by, among)).collect()
            }
            (None, None) => Vec::new(),
        }
    }

    /// Whether its owner takes over, by a change to the list that the resource added to from outside.
    fn moves_inline(&self, change: &'r Change<'a>, entry: &Removal) -> bool {
        let facts = self.relatives.facts(change);
        if facts.separate.is_empty() {
            return false;
        }
        let owners = self.lasting_owners(change, entry);
        let mut updated = owners.iter().filter_map(Object::change).filter(|owner| owner.action == Action::Update);
        updated.any(|owner| {
            facts.separate.iter().any(|(list, _)| {
                let (old, new) = (owner.before().get(&list.attribute), owner.after().get(&list.attribute));
                !new.is_empty() && !old.means_same(new, Order::Ignored)
            })
        })
    }

    fn is_teardown(&self, change: &Change<'_>) -> bool {
        let emptied = self.emptied.get_or_init(|| self.emptied_modules());
        emptied.get(&Some(&change.address.module)).or(emptied.get(&None)) == Some(&true)
    }

    fn emptied_modules(&self) -> HashMap<Option<&'r ModulePath>, bool> {
        let cx = self.relatives.cx;
        let mut emptied = HashMap::new();
        let stores = cx.plan.managed().filter(|change| cx.policy.class_of(change).is_some_and(Class::holds_data));
        for store in stores {
            for place in [Some(&store.address.module), None] {
                *emptied.entry(place).or_insert(true) &= store.action == Action::Delete;
            }
        }
        emptied
    }
}
