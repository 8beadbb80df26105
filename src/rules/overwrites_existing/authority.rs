//! Resources that replace a whole list on their parent.

use std::collections::{BTreeSet, HashSet};

use crate::plan::{Action, Change};
use crate::policy::catalogue::losses::Authority;
use crate::policy::catalogue::recovery_facts;
use crate::rules::Violation;
use crate::rules::analysis::relatives::{Among, Link, Object, Relatives};
use crate::rules::analysis::settings::leaves;
use crate::value::{AttrPath, Order, Value, code, listed};

pub fn check<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    change: &'r Change<'a>,
    authority: &'static Authority,
) -> Option<Violation> {
    let deleted = change.action == Action::Delete;
    let side = if deleted { change.before() } else { change.after() };
    let minds_delete = authority.on_delete || authority.on_delete_if_shared;
    if side.is_null() || deleted && !minds_delete || !authority.when.all_hold(side) {
        return None;
    }
    let kept = leaves(change.after(), &authority.keeps);
    let list = List {
        relatives,
        change,
        authority,
        link: relatives.link(change, side),
        is_known: !kept.iter().any(Value::has_unknown),
        kept: identities(&kept),
    };
    let message = match relatives.former(change).filter(|before| authority.when.all_hold(before)) {
        _ if deleted && authority.on_delete_if_shared => return list.emptied_under_rivals(),
        _ if deleted => return list.emptied(),
        _ if change.action.creates() && relatives.parent_is_new(change) => return None,
        Some(before) => list.edited(before)?,
        None => list.taken_over()?,
    };
    Some(Violation { fix: authority.instead.clone(), ..Violation::on(change, message) })
}

struct List<'l, 'c, 'r, 'a> {
    relatives: &'l Relatives<'c, 'r, 'a>,
    change: &'r Change<'a>,
    authority: &'static Authority,
    link: Option<Link<'r, 'a>>,
    kept: HashSet<u64>,
    /// Whether every entry that stays is known, so that the others are certainly lost.
    is_known: bool,
}

/// One entry of the list.
struct Entry<'r, 'a> {
    /// `None` where the rival itself is the entry.
    value: Option<Value<'static>>,
    /// The other resource that put it there.
    rival: Option<Object<'r, 'a>>,
}

impl Entry<'_, '_> {
    fn of(value: Value<'static>) -> Self {
        Self { value: Some(value), rival: None }
    }
}

impl<'r, 'a> List<'_, '_, 'r, 'a> {
    fn taken_over(&self) -> Option<String> {
        let mut sentences = self.opening();
        let rivals = self.rivals();
        let mut managed_rivals = rivals.iter().map(|(rival, _)| rival).filter(|rival| rival.is_managed());
        let twin = managed_rivals.find(|rival| rival.address().type_name == self.change.type_name());
        if let Some(twin) = twin {
            sentences += &format!(" {} already manages the same.", code(twin.address()));
        }
        let is_foreign = self.authority.or_looked_up && self.relatives.parent_is_looked_up(self.change);
        if is_foreign {
            sentences += " This configuration only reads that object, so the plan cannot show what its owner has set.";
        }

        let mut entries = self.held_by_rivals();
        if let Some(parent) = self.relatives.existing_parent(self.change).filter(|_| !self.authority.shown.is_empty()) {
            entries.extend(leaves(parent.values(), &self.authority.shown).into_iter().map(Entry::of));
        }
        let lost = self.lost(entries);
        let has_evidence = is_foreign || twin.is_some() || lost.is_some();
        if self.authority.only_if_shown && !has_evidence {
            return None;
        }
        Some(sentences + &lost.unwrap_or_default())
    }

    /// Dropping an entry that the configuration itself had set is an ordinary edit.
    fn edited(&self, before: &Value<'a>) -> Option<String> {
        let had = leaves(before, &self.authority.keeps);
        let present = identities(&had);
        if self.authority.every_edit {
            if present == self.kept {
                return None;
            }
            let lost = self.lost(had.into_iter().map(Entry::of).collect());
            return Some(self.opening() + &lost.unwrap_or_default());
        }
        if !self.is_known {
            return None;
        }
        let own = match self.relatives.cx.plan.before_refresh(&self.change.address) {
            _ if self.change.is_import() => HashSet::new(),
            Some(stored) => identities(&leaves(stored, &self.authority.keeps)),
            None => present.clone(),
        };
        let mut entries = self.held_by_rivals();
        entries.retain(|entry| {
            let is_present = entry.value.as_ref().is_some_and(|value| present.contains(&identity(value)));
            is_present && entry.rival.as_ref().is_some_and(Object::is_managed)
        });
        let set_outside = had.into_iter().filter(|value| !own.contains(&identity(value)));
        entries.extend(set_outside.map(Entry::of));
        let lost = self.lost(entries)?;
        Some(self.opening() + &lost)
    }

    fn emptied(&self) -> Option<Violation> {
        let Self { relatives, change, .. } = *self;
        let link = self.link?;
        let goes_with_parent = || link.names().any(|name| !relatives.parents(link, name, Among::Destroyed).is_empty());
        let has_successor = || !relatives.siblings(link, change.type_name(), link.by, Among::Created).is_empty();
        let survives = || recovery_facts(change.type_name(), change.before()).iter().any(|fact| fact.survives);
        if goes_with_parent() || has_successor() || survives() {
            return None;
        }
        let entries = leaves(change.before(), &self.authority.keeps).into_iter().map(Entry::of);
        let lost = self.lost(entries.collect())?;
        let message = format!("Deleting it empties the whole policy{}.{lost}", self.of_parent());
        Some(Violation::on(change, message).fix("Keep the policy with a `removed` block and `destroy = false`."))
    }

    fn emptied_under_rivals(&self) -> Option<Violation> {
        let link = self.link?;
        let mut sharing = BTreeSet::new();
        for rival in &self.authority.rivals {
            // Another of its own type is its new self, which is for `rename-destroys`.
            if link.expand(&rival.type_name) == self.change.type_name() {
                continue;
            }
            for among in [Among::Lasting, Among::Created] {
                let found = self.relatives.siblings(link, &rival.type_name, link.by, among);
                sharing.extend(found.iter().filter(|other| other.is_managed()).map(|other| code(other.address())));
            }
        }
        if sharing.is_empty() {
            return None;
        }
        let message =
            format!("Deleting it empties the whole list{}, and can undo {}.", self.of_parent(), listed(sharing));
        Some(Violation::on(self.change, message).fix("Give it up with a `removed` block and `destroy = false`."))
    }

    /// The other resources that add to the list, each with the paths of its entries.
    fn rivals(&self) -> Vec<(Object<'r, 'a>, &'static [String])> {
        let mut rivals = Vec::new();
        let Some(link) = self.link else { return rivals };
        for kind in &self.authority.rivals {
            let by = kind.by.as_deref().unwrap_or(link.by);
            for object in self.relatives.siblings(link, &kind.type_name, by, Among::Lasting) {
                if kind.applies_to(object.values()) {
                    rivals.push((object, kind.entries.as_slice()));
                }
            }
        }
        rivals
    }

    fn held_by_rivals(&self) -> Vec<Entry<'r, 'a>> {
        let mut entries = Vec::new();
        for (rival, paths) in self.rivals() {
            if paths.is_empty() && rival.is_managed() {
                entries.push(Entry { value: None, rival: Some(rival.clone()) });
            }
            // What a rival gives up in this plan is not lost to the authority.
            let planned = rival.change().map(Change::after).filter(|after| !after.is_null());
            let values = leaves(planned.unwrap_or(rival.values()), paths);
            entries.extend(values.into_iter().map(|value| Entry { value: Some(value), rival: Some(rival.clone()) }));
        }
        entries
    }

    /// " of `name`", where the parent's name is known.
    fn of_parent(&self) -> String {
        let Some(link) = self.link.filter(|link| link.name().as_text().is_some()) else { return String::new() };
        format!(" of {}", self.relatives.cx.show(&AttrPath::attribute(link.by), link.name()))
    }

    fn opening(&self) -> String {
        format!("{}{}.", self.authority.says, self.of_parent())
    }

    /// A sentence that names the entries which do not stay, if there are any.
    fn lost(&self, mut entries: Vec<Entry<'r, 'a>>) -> Option<String> {
        let mut seen = HashSet::new();
        entries.retain(|entry| {
            let Some(value) = &entry.value else { return true };
            let identity = identity(value);
            !value.is_unknown() && !self.kept.contains(&identity) && seen.insert(identity)
        });
        if entries.is_empty() {
            return None;
        }
        let names = entries.iter().filter_map(|entry| self.name_of(entry));
        let verb = if self.is_known { "removes" } else { "may remove" };
        Some(format!(" It {verb} {}.", listed(names)))
    }

    fn name_of(&self, entry: &Entry<'r, 'a>) -> Option<String> {
        let rival = entry.rival.as_ref().map(|rival| code(rival.address()));
        let Some(value) = &entry.value else { return rival };
        let label = ["Sid", "name"].into_iter().map(|key| value.get(key)).find(|label| !label.is_empty());
        let shown = self.relatives.cx.show(&AttrPath::default(), label.unwrap_or(value));
        Some(match rival {
            Some(rival) => format!("{shown} (from {rival})"),
            None => shown,
        })
    }
}

fn identity(entry: &Value<'_>) -> u64 {
    entry.meaning(Order::Ignored)
}

fn identities(entries: &[Value<'_>]) -> HashSet<u64> {
    entries.iter().map(identity).collect()
}
