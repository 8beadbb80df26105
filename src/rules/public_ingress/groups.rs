//! Gathers the wide rules of each security group, network or server, from all the objects that hold them.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::plan::{Action, Change, ChangeId};
use crate::policy::catalogue::exposure::{FIREWALLS, Firewall};
use crate::rules::Context;
use crate::rules::exposure::firewall::{WideRule, wide_rules};
use crate::rules::exposure::lists::WideLists;
use crate::rules::exposure::origins::origins;
use crate::rules::exposure::subject::Name;
use crate::rules::exposure::{all_catalogued, catalogued, is_written, predecessor};

/// A rule with the object that holds it.
pub struct Member<'r, 'a> {
    pub change: &'r Change<'a>,
    pub firewall: &'static Firewall,
    pub rule: WideRule,
}

impl Member<'_, '_> {
    pub fn is_written_allow(&self) -> bool {
        !self.rule.denies && is_written(self.change)
    }

    pub fn is_changed_deny(&self) -> bool {
        self.rule.denies && self.change.action != Action::NoOp
    }

    /// Whether it is written inside its group, and is not a resource of its own.
    fn is_inline(&self) -> bool {
        self.firewall.subject.itself
    }
}

#[derive(Default)]
pub struct Group<'r, 'a> {
    pub before: Vec<Member<'r, 'a>>,
    pub after: Vec<Member<'r, 'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    /// An object of this plan, whatever becomes of its name.
    Object(ChangeId),
    Named(Name),
}

/// The groups in which a change allows something wide, or had denied it.
pub fn at_risk<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<Group<'r, 'a>> {
    let lists = WideLists::of(cx.plan);
    let mut kinds = HashSet::new();
    for (change, firewall) in catalogued(cx.plan.changed(), &FIREWALLS) {
        let kind = &firewall.subject.kind;
        if !kinds.contains(kind) && may_open(cx, &lists, change, firewall) {
            kinds.insert(kind);
        }
    }
    if kinds.is_empty() {
        return Vec::new();
    }
    let mut holders = all_catalogued(cx.plan, &FIREWALLS);
    holders.retain(|(change, firewall)| change.deposed.is_none() && kinds.contains(&firewall.subject.kind));
    let keys = Keys::new(cx, &holders);
    let mut groups: BTreeMap<_, Group<'_, '_>> = BTreeMap::new();
    for (change, firewall) in holders {
        let members = |object| -> Vec<_> {
            let rules = wide_rules(cx, &lists, change, firewall, object);
            rules.into_iter().map(|rule| Member { change, firewall, rule }).collect()
        };
        let before = members(change.before());
        if !before.is_empty() {
            groups.entry(keys.before(change, firewall)).or_default().before.extend(before);
        }
        let after = members(if change.action == Action::Forget { change.before() } else { cx.best_known(change) });
        if !after.is_empty() {
            groups.entry(keys.after(change, firewall)).or_default().after.extend(after);
        }
    }
    groups.into_values().map(Group::without_stale_copies).collect()
}

fn may_open<'a>(cx: &Context<'_, 'a>, lists: &WideLists, change: &Change<'a>, firewall: &Firewall) -> bool {
    let rules = |object| wide_rules(cx, lists, change, firewall, object);
    let will_allow = rules(cx.best_known(change)).iter().any(|rule| !rule.denies);
    let has_denied = || !firewall.deny.is_empty() && rules(change.before()).iter().any(|rule| rule.denies);
    will_allow || has_denied()
}

impl Group<'_, '_> {
    /// A group's inline list repeats its separate rules as they were at the refresh, so it still holds a deny that
    /// the plan takes away.
    fn without_stale_copies(mut self) -> Self {
        let mut inline = HashSet::new();
        let mut changed_separately = HashSet::new();
        for deny in self.before.iter().filter(|old| old.rule.denies) {
            if deny.is_inline() {
                inline.insert(deny.rule.priority);
            } else if deny.is_changed_deny() {
                changed_separately.insert(deny.rule.priority);
            }
        }
        let stale = &inline & &changed_separately;
        self.after.retain(|new| !(new.rule.denies && new.is_inline() && stale.contains(&new.rule.priority)));
        self
    }
}

struct Keys<'c, 'r, 'a> {
    cx: &'c Context<'r, 'a>,
    /// The old and new names of the groups that the plan itself manages.
    objects: HashMap<Name, ChangeId>,
    managed: HashSet<ChangeId>,
}

impl<'c, 'r, 'a> Keys<'c, 'r, 'a> {
    fn new(cx: &'c Context<'r, 'a>, holders: &[(&Change<'_>, &Firewall)]) -> Self {
        let mut keys = Self { cx, objects: HashMap::new(), managed: HashSet::new() };
        for (change, firewall) in holders.iter().filter(|(_, firewall)| firewall.subject.itself) {
            let names = [change.before(), change.after()].map(|side| Name::of(&firewall.subject, change, side));
            let id = keys.identity(change);
            keys.objects.extend(names.into_iter().flatten().map(|name| (name, id)));
            keys.managed.insert(change.id);
        }
        keys
    }

    fn identity(&self, change: &Change<'_>) -> ChangeId {
        self.cx.renames.new_self(change).unwrap_or(change.id)
    }

    fn named(&self, name: Name) -> Key {
        self.objects.get(&name).map_or(Key::Named(name), |id| Key::Object(*id))
    }

    fn before(&self, change: &Change<'_>, firewall: &Firewall) -> Key {
        let name = Name::of(&firewall.subject, change, change.before());
        name.map_or_else(|| Key::Object(self.identity(change)), |name| self.named(name))
    }

    fn after(&self, change: &'r Change<'a>, firewall: &Firewall) -> Key {
        if !is_written(change) {
            return self.before(change, firewall);
        }
        if let Some(name) = Name::of(&firewall.subject, change, change.after()) {
            return self.named(name);
        }
        if firewall.subject.itself {
            return Key::Object(change.id);
        }
        let unknown = firewall.subject.named_by.iter().find(|name| change.after().get(name).is_unknown());
        let origin = match unknown.map(|name| origins(self.cx, change, name)).as_deref() {
            Some([only]) => Some(only.id),
            _ => None,
        };
        if let Some(group) = origin.filter(|group| self.managed.contains(group)) {
            return Key::Object(group);
        }
        match predecessor(self.cx, change) {
            Some(old) => self.before(old, firewall),
            None => Key::Object(origin.unwrap_or(change.id)),
        }
    }
}
