//! Rules written inside their group beside rules written as separate resources: each apply removes the separate ones.

use std::collections::{HashMap, HashSet};

use crate::plan::{Action, Change, ChangeId};
use crate::policy::Level;
use crate::policy::catalogue::losses::{Facts, Inline, Rival};
use crate::rules::Violation;
use crate::rules::analysis::relatives::{Among, Object, Query, Relatives};
use crate::value::{AttrPath, Order, Value, code, counted, listed};

const FIX: &str = "Write them all inline, or all as separate resources.";

pub struct Mixes<'m, 'c, 'r, 'a> {
    relatives: &'m Relatives<'c, 'r, 'a>,
    /// Whether a group writes a list inline and is not itself reported. Many rules ask about one group.
    silent_owners: HashMap<(ChangeId, &'static str), bool>,
}

impl<'m, 'c, 'r, 'a> Mixes<'m, 'c, 'r, 'a> {
    pub fn new(relatives: &'m Relatives<'c, 'r, 'a>) -> Self {
        Self { relatives, silent_owners: HashMap::new() }
    }

    pub fn check(&mut self, change: &'r Change<'a>, facts: &Facts) -> Option<Violation> {
        match change.action {
            Action::Update => facts.inline.iter().find_map(|list| self.wiping(change, list)),
            Action::Create => facts.separate.iter().find_map(|(list, rival)| self.joining(change, list, rival)),
            _ => None,
        }
    }

    /// A group whose update takes entries off a list that separate resources add to.
    fn wiping(&self, group: &'r Change<'a>, list: &Inline) -> Option<Violation> {
        let removed = removed(group, list);
        if removed == 0 {
            return None;
        }
        let rivals = self.rivals(group, list, &[Among::Lasting, Among::Created]);
        let message = format!(
            "Its inline {} is the whole list, so the apply removes {} and undoes {}.",
            code(&list.attribute),
            counted(removed, "item"),
            listed(rivals.iter().map(|rival| code(rival.address())))
        );
        (!rivals.is_empty()).then(|| Violation::on(group, message).at(AttrPath::attribute(&list.attribute)).fix(FIX))
    }

    /// A separate rule that is added to a group with inline ones.
    fn joining(&mut self, rule: &'r Change<'a>, list: &'static Inline, rival: &Rival) -> Option<Violation> {
        if !rival.applies_to(rule.after()) || self.relatives.cx.renames.old_self(rule).is_some() {
            return None;
        }
        let group = self.group_of(rule, rival.by.as_deref()?, list)?;
        let key = (group.id, list.attribute.as_str());
        let known = self.silent_owners.get(&key).copied();
        let is_owner = known.unwrap_or_else(|| self.is_inline(group, list) && removed(group, list) == 0);
        self.silent_owners.insert(key, is_owner);
        let message = format!(
            "{} lists its {} inline, so its next apply removes this one.",
            code(&group.address),
            code(&list.attribute)
        );
        // On a new group nothing that exists is at stake.
        let level = if group.action.creates() { Level::Notice } else { Level::Block };
        is_owner.then(|| Violation::on(rule, message).fix(FIX).at_most(level))
    }

    /// The group that a separate rule names in its attribute `by`, or refers to there if the name is unknown.
    fn group_of(&self, rule: &'r Change<'a>, by: &str, list: &Inline) -> Option<&'r Change<'a>> {
        let Some(name) = rule.after().get(by).as_text() else {
            let mut referenced = self.relatives.referenced(rule, by).into_iter();
            return referenced.find(|change| list.types.iter().any(|name| name == change.type_name()));
        };
        for types in &list.types {
            for among in [Among::Created, Among::Lasting] {
                let query = Query { among, types, attribute: "id", own_names: true, per: &[] };
                let groups = self.relatives.index.find(query, name, rule.after());
                if let Some(group) = groups.iter().find_map(Object::change) {
                    return Some(group);
                }
            }
        }
        None
    }

    /// The state lists every entry, however it was set, so only the configuration or a planned change can tell.
    fn is_inline(&self, group: &'r Change<'a>, list: &Inline) -> bool {
        let [before, after] = [group.before(), group.after()].map(|side| side.get(&list.attribute));
        let is_planned = !after.items().is_empty() && !before.means_same(after, Order::Ignored);
        match self.relatives.cx.plan.configuration.resource(&group.address) {
            _ if is_planned => true,
            Some(block) => {
                let expressions = block.expressions.open();
                let is_null = |written: &Value<'_>| written.entry("constant_value").is_some_and(Value::is_null);
                // A variable that is null sets nothing, and an empty list would already have shown as a change.
                expressions.entry(&list.attribute).is_some_and(|written| !is_null(written)) && !after.items().is_empty()
            }
            None => !after.items().is_empty() && self.rivals(group, list, &[Among::Lasting]).is_empty(),
        }
    }

    fn rivals(&self, group: &'r Change<'a>, list: &Inline, searched: &[Among]) -> Vec<Object<'r, 'a>> {
        let mut found = Vec::new();
        for rival in &list.separate {
            for &among in searched {
                let objects = self.naming(group, rival, among).into_iter();
                found.extend(objects.filter(|object| object.is_managed() && rival.applies_to(object.values())));
            }
        }
        found
    }

    /// The objects of the rival's type that give the group's id, or failing that its name.
    fn naming(&self, group: &'r Change<'a>, rival: &Rival, among: Among) -> Vec<Object<'r, 'a>> {
        let attribute = rival.by.as_deref().unwrap_or_default();
        let query = Query { among, types: &rival.type_name, attribute, own_names: false, per: &[] };
        let names = ["id", "name"].into_iter().filter_map(|name| group.before().get(name).as_text());
        let mut matches = names.map(|name| self.relatives.index.find(query, name, group.before()));
        matches.find(|objects| !objects.is_empty()).unwrap_or_default()
    }
}

/// How many entries an update takes off the list.
fn removed(group: &Change<'_>, list: &Inline) -> usize {
    let [before, after] = [group.before(), group.after()].map(|side| side.get(&list.attribute));
    if group.action != Action::Update || after.is_unknown() {
        return 0;
    }
    let kept: HashSet<_> = after.items().iter().map(|entry| entry.meaning(Order::Ignored)).collect();
    before.items().iter().filter(|entry| !kept.contains(&entry.meaning(Order::Ignored))).count()
}
