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
        kept: kept.iter().map(identity).collect(),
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

/// An entry, and the resource that put it there. Without a value, the resource is the entry.
struct Entry<'r, 'a>(Option<Value<'static>>, Option<Object<'r, 'a>>);

impl<'r, 'a> List<'_, '_, 'r, 'a> {
    fn taken_over(&self) -> Option<String> {
        let mut entries = self.held_by_rivals();
        let mut sentences = format!("{}{}.", self.authority.says, self.place());
        let is_same_type = |rival: &&Object<'_, '_>| rival.address().type_name == self.change.type_name();
        let rivals = self.rivals();
        let twin = rivals.iter().map(|(rival, _)| rival).filter(|rival| rival.is_managed()).find(is_same_type);
        if let Some(twin) = twin {
            sentences += &format!(" {} already manages the same.", code(twin.address()));
        }
        if let Some(parent) = self.relatives.existing_parent(self.change).filter(|_| !self.authority.shown.is_empty()) {
            entries.extend(leaves(parent.values(), &self.authority.shown).into_iter().map(|e| Entry(Some(e), None)));
        }
        let lost = self.lost(entries);
        let is_foreign = self.authority.or_looked_up && self.relatives.parent_is_looked_up(self.change);
        if is_foreign {
            sentences += " This configuration only reads that object, so the plan cannot show what its owner has set.";
        }
        (!self.authority.only_if_shown || is_foreign || twin.is_some() || lost.is_some())
            .then(|| sentences + &lost.unwrap_or_default())
    }

    /// Dropping an entry that the configuration itself had set is an ordinary edit.
    fn edited(&self, before: &Value<'a>) -> Option<String> {
        let had = leaves(before, &self.authority.keeps);
        let opening = format!("{}{}.", self.authority.says, self.place());
        if self.authority.every_edit {
            let is_edited = had.iter().map(identity).collect::<HashSet<_>>() != self.kept;
            let dropped = had.into_iter().map(|entry| Entry(Some(entry), None)).collect();
            return is_edited.then(|| opening + &self.lost(dropped).unwrap_or_default());
        }
        let own = match self.relatives.cx.plan.before_refresh(&self.change.address) {
            _ if self.change.is_import() => Vec::new(),
            Some(stored) => leaves(stored, &self.authority.keeps),
            None => had.clone(),
        };
        let [own, present] = [&own, &had].map(|entries| entries.iter().map(identity).collect::<HashSet<_>>());
        let mut entries = self.held_by_rivals();
        entries.retain(|Entry(value, rival)| {
            value.as_ref().is_some_and(|value| present.contains(&identity(value)))
                && rival.as_ref().is_some_and(Object::is_managed)
        });
        entries.extend(had.into_iter().filter(|entry| !own.contains(&identity(entry))).map(|e| Entry(Some(e), None)));
        Some(opening + &self.lost(entries).filter(|_| self.is_known)?)
    }

    fn emptied(&self) -> Option<Violation> {
        let (relatives, change, link) = (self.relatives, self.change, self.link?);
        if link.names().any(|name| !relatives.parents(link, name, Among::Destroyed).is_empty())
            || !relatives.siblings(link, change.type_name(), link.by, Among::Created).is_empty()
            || recovery_facts(change.type_name(), change.before()).iter().any(|fact| fact.survives)
        {
            return None;
        }
        let entries = leaves(change.before(), &self.authority.keeps).into_iter().map(|e| Entry(Some(e), None));
        let message = format!("Deleting it empties the whole policy{}.{}", self.place(), self.lost(entries.collect())?);
        Some(Violation::on(change, message).fix("Keep the policy with a `removed` block and `destroy = false`."))
    }

    fn emptied_under_rivals(&self) -> Option<Violation> {
        let link = self.link?;
        let mut sharing = BTreeSet::new();
        // Another of its own type is its new self, which is for `rename-destroys`.
        for rival in
            self.authority.rivals.iter().filter(|rival| link.expand(&rival.type_name) != self.change.type_name())
        {
            for among in [Among::Lasting, Among::Created] {
                let found = self.relatives.siblings(link, &rival.type_name, link.by, among);
                sharing.extend(found.iter().filter(|other| other.is_managed()).map(|other| code(other.address())));
            }
        }
        if sharing.is_empty() {
            return None;
        }
        let message = format!("Deleting it empties the whole list{}, and can undo {}.", self.place(), listed(sharing));
        Some(Violation::on(self.change, message).fix("Give it up with a `removed` block and `destroy = false`."))
    }

    fn rivals(&self) -> Vec<(Object<'r, 'a>, &'static [String])> {
        let Some(link) = self.link else { return Vec::new() };
        let of_kind = self.authority.rivals.iter().flat_map(|rival| {
            let by = rival.by.as_deref().unwrap_or(link.by);
            let found = self.relatives.siblings(link, &rival.type_name, by, Among::Lasting).into_iter();
            found.filter(|object| rival.applies_to(object.values())).map(|object| (object, &rival.entries[..]))
        });
        of_kind.collect()
    }

    fn held_by_rivals(&self) -> Vec<Entry<'r, 'a>> {
        let mut entries = Vec::new();
        for (rival, paths) in self.rivals() {
            if paths.is_empty() && rival.is_managed() {
                entries.push(Entry(None, Some(rival.clone())));
            }
            // What a rival gives up in this plan is not lost to the authority.
            let planned = rival.change().map(Change::after).filter(|after| !after.is_null());
            let values = leaves(planned.unwrap_or(rival.values()), paths);
            entries.extend(values.into_iter().map(|value| Entry(Some(value), Some(rival.clone()))));
        }
        entries
    }

    /// " of `name`", where the name is known.
    fn place(&self) -> String {
        let link = self.link.filter(|link| link.name().as_text().is_some());
        let name = link.map(|link| self.relatives.cx.show(&AttrPath::attribute(link.by), link.name()));
        name.map(|name| format!(" of {name}")).unwrap_or_default()
    }

    /// A sentence that names the entries which do not stay, if there are any.
    fn lost(&self, mut entries: Vec<Entry<'r, 'a>>) -> Option<String> {
        let mut seen = HashSet::new();
        let is_lost = |identity: u64| !self.kept.contains(&identity);
        entries.retain(|Entry(value, _)| {
            value.as_ref().is_none_or(|v| !v.is_unknown() && is_lost(identity(v)) && seen.insert(identity(v)))
        });
        let show = |value: &Value<'_>| {
            let label = ["Sid", "name"].into_iter().map(|key| value.get(key)).find(|label| !label.is_empty());
            self.relatives.cx.show(&AttrPath::default(), label.unwrap_or(value))
        };
        let names = entries.iter().filter_map(|Entry(value, rival)| {
            match (value.as_ref().map(show), rival.as_ref().map(|rival| code(rival.address()))) {
                (Some(value), Some(rival)) => Some(format!("{value} (from {rival})")),
                (value, rival) => value.or(rival),
            }
        });
        let verb = if self.is_known { "removes" } else { "may remove" };
        (!entries.is_empty()).then(|| format!(" It {verb} {}.", listed(names)))
    }
}

fn identity(entry: &Value<'_>) -> u64 {
    entry.meaning(Order::Ignored)
}
