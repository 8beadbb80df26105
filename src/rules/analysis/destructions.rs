//! What each destroy costs, given the object's values and what else the plan does.

use std::collections::{BTreeMap, BTreeSet};

use super::relatives::{Among, Object, Query, Relatives, own_names};
use super::removals::Removals;
use crate::plan::{Action, Change, ChangeId};
use crate::policy::catalogue::Class;
use crate::rules::Context;
use crate::value::{code, listed};

/// The cost of one destroy.
pub struct Destruction {
    /// `None` if nothing is known.
    pub class: Option<Class>,
    /// Sentences on why the rest of the plan does not make up for it.
    pub circumstances: Option<String>,
    /// The resources that are stored on the object, and that the plan does not make again.
    pub vanishing: Option<String>,
}

pub fn judge_all(cx: &Context<'_, '_>) -> BTreeMap<ChangeId, Destruction> {
    let relatives = Relatives::new(cx);
    let removals = Removals::new(&relatives);
    let destroyed = cx.plan.changed().filter(|change| change.action.destroys());
    destroyed.map(|change| (change.id, judge(&relatives, &removals, change))).collect()
}

fn judge<'r, 'a>(
    relatives: &Relatives<'_, 'r, 'a>,
    removals: &Removals<'_, '_, 'r, 'a>,
    change: &'r Change<'a>,
) -> Destruction {
    let policy = relatives.cx.policy;
    let mut destruction = Destruction { class: policy.class_of(change), circumstances: None, vanishing: None };
    if policy.classifies(change) {
        return destruction;
    }
    let facts = relatives.facts(change);
    if let Some(class) = facts.exceptions.iter().find_map(|exception| exception.class_of(change.before())) {
        destruction.class = Some(class);
    }
    if destruction.class.is_some_and(Class::holds_data) {
        return destruction;
    }
    let has_rule_of_its_own = !facts.guards.is_empty() || !facts.retainers.is_empty();
    if !facts.needed.is_empty() || has_rule_of_its_own && destruction.class.is_none() {
        destruction.class = Some(Class::Harmless);
    }
    if change.deposed.is_some() {
        return destruction;
    }
    if let Some((entry, circumstances)) = removals.harm(change, &facts.needed) {
        destruction.class = Some(Class::Disruptive(&entry.says));
        destruction.circumstances = Some(circumstances);
    }
    destruction.vanishing = vanishing(relatives, change);
    if destruction.vanishing.is_some() && !matches!(destruction.class, Some(Class::Disruptive(_))) {
        destruction.class = Some(Class::Disruptive("drops what other resources have set on it"));
    }
    destruction
}

fn vanishing<'r, 'a>(relatives: &Relatives<'_, 'r, 'a>, change: &'r Change<'a>) -> Option<String> {
    let carrier = relatives.facts(change).carrier.filter(|_| change.action.replaces())?;
    let before = change.before();
    let is_left_alone = |object: &Object<'_, '_>| {
        object.is_managed() && object.change().is_none_or(|planned| planned.action == Action::NoOp)
    };
    let mut addresses = BTreeSet::new();
    for kind in &carrier.carries {
        let types = kind.type_name.replace("{}", change.type_name());
        let attribute = kind.by.as_deref().unwrap_or("name");
        let query = Query { among: Among::Lasting, types: &types, attribute, own_names: false, per: &[] };
        let carried = own_names(before).into_iter().flat_map(|name| relatives.index.find(query, name, before));
        addresses.extend(carried.filter(is_left_alone).map(|object| code(object.address())));
    }
    (!addresses.is_empty()).then(|| listed(addresses))
}
