//! A denying firewall rule that comes to outrank a rule which admits traffic.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::traffic::Flow;
use crate::plan::{Action, Change, ChangeId};
use crate::policy::catalogue::exposure::{FILTERS, FIREWALLS, Firewall};
use crate::rules::Context;
use crate::rules::analysis::relatives::Relatives;
use crate::rules::analysis::settings::Worsening;
use crate::rules::exposure::firewall::{denies, inbound};
use crate::rules::exposure::subject::{Name, first_at};
use crate::rules::exposure::{catalogued, is_written, root};
use crate::value::{AttrPath, Value, code};

/// How many flows of one rule list are compared, which bounds the cost.
const MOST_FLOWS: usize = 1000;
const MOST_FLOWS_OF_A_RULE: usize = 64;

/// An object that holds rules, with the way in which it spells them.
type Holder<'r, 'a> = (&'r Change<'a>, &'static Firewall);

/// One flow of one rule.
struct Ruling<'r, 'a> {
    change: &'r Change<'a>,
    firewall: &'static Firewall,
    denies: bool,
    priority: i64,
    flow: Flow,
}

impl Ruling<'_, '_> {
    fn is_same_as(&self, other: &Self) -> bool {
        self.denies == other.denies && self.priority == other.priority && self.flow == other.flow
    }

    fn worsening(&self, says: &str, evidence: String) -> (ChangeId, Worsening) {
        let attribute = self.firewall.within.as_ref().or(self.firewall.priority.as_ref());
        let path = attribute.map(|dotted| AttrPath::attribute(root(dotted))).unwrap_or_default();
        (self.change.id, Worsening { says: says.into(), evidence, path, notice: false })
    }
}

/// The rules of one firewall for one direction, each side in the order in which it is applied.
struct RuleList<'r, 'a> {
    before: Vec<Ruling<'r, 'a>>,
    after: Vec<Ruling<'r, 'a>>,
}

/// The changes that cut traffic off, each with the first case of it.
pub fn cut_off(relatives: &Relatives<'_, '_, '_>) -> HashMap<ChangeId, Worsening> {
    let cx = relatives.cx;
    let mut found = HashMap::new();
    for holders in rule_lists(cx) {
        let list = RuleList::read(cx, &holders);
        for (id, worsening) in list.outranked().into_iter().chain(list.shut(relatives)) {
            found.entry(id).or_insert(worsening);
        }
    }
    found
}

/// The holders of each rule list that the plan writes to.
fn rule_lists<'r, 'a>(cx: &Context<'r, 'a>) -> Vec<Vec<Holder<'r, 'a>>> {
    let live = || cx.plan.managed().filter(|change| change.deposed.is_none());
    let mut holders = catalogued(live(), &FIREWALLS);
    holders.extend(catalogued(live(), &FILTERS));
    holders.retain(|(_, firewall)| firewall.priority.is_some());
    if !holders.iter().any(|(change, _)| is_written(change)) {
        return Vec::new();
    }
    let mut lists: BTreeMap<Name, Vec<_>> = BTreeMap::new();
    for (change, firewall) in holders {
        let object = if change.after().is_null() { change.before() } else { change.after() };
        if let Some(name) = Name::of(&firewall.subject, change, object) {
            lists.entry(name).or_default().push((change, firewall));
        }
    }
    lists.into_values().filter(|holders| holders.iter().any(|(change, _)| is_written(change))).collect()
}

fn rulings<'r, 'a>(cx: &Context<'_, '_>, (change, firewall): Holder<'r, 'a>, side: &Value<'_>) -> Vec<Ruling<'r, 'a>> {
    let mut rulings = Vec::new();
    let Some(priority_path) = firewall.priority.as_ref().filter(|_| !side.is_null()) else { return rulings };
    for rule in inbound(firewall, side) {
        let Some(priority) = first_at(rule, priority_path).as_i64() else { continue };
        let denies = denies(firewall, rule);
        let flows = Flow::all_in(cx, firewall, rule, MOST_FLOWS_OF_A_RULE);
        rulings.extend(flows.into_iter().map(|flow| Ruling { change, firewall, denies, priority, flow }));
    }
    rulings
}

/// Where two rules have one priority, the one that denies wins.
fn in_order<'r, 'a>(mut rulings: Vec<Ruling<'r, 'a>>) -> Vec<Ruling<'r, 'a>> {
    // A long list of single addresses must not crowd out the rules for everyone.
    rulings.sort_by_key(|ruling| (!ruling.flow.is_from_everyone(), ruling.denies));
    rulings.truncate(MOST_FLOWS);
    rulings.sort_by_key(|ruling| (ruling.priority, !ruling.denies));
    rulings
}

fn deciding<'l, 'r, 'a>(side: &'l [Ruling<'r, 'a>], flow: &Flow) -> Option<&'l Ruling<'r, 'a>> {
    side.iter().find(|ruling| ruling.flow.covers(flow))
}

impl<'r, 'a> RuleList<'r, 'a> {
    fn read(cx: &Context<'_, '_>, holders: &[Holder<'r, 'a>]) -> Self {
        let before: Vec<_> = holders.iter().flat_map(|&holder| rulings(cx, holder, holder.0.before())).collect();
        let mut after: Vec<_> = holders.iter().flat_map(|&holder| rulings(cx, holder, holder.0.after())).collect();
        // A group lists the rules of separate resources too, as they were before the apply.
        let separate = before.iter().chain(&after).filter(|ruling| !ruling.firewall.subject.itself);
        let separate: HashSet<_> = separate.map(|ruling| ruling.priority).collect();
        after.retain(|ruling| !ruling.firewall.subject.itself || !separate.contains(&ruling.priority));
        Self { before: in_order(before), after: in_order(after) }
    }

    fn is_new(&self, ruling: &Ruling<'r, 'a>) -> bool {
        is_written(ruling.change) && !self.before.iter().any(|old| old.is_same_as(ruling))
    }

    fn outranked(&self) -> Vec<(ChangeId, Worsening)> {
        let mut found = Vec::new();
        for allow in self.before.iter().filter(|ruling| !ruling.denies) {
            found.extend(allow.flow.vital_parts().iter().find_map(|flow| self.loss_of(allow, flow)));
        }
        found
    }

    /// Says how a flow that `allow` admitted comes to be refused, if it does.
    fn loss_of(&self, allow: &Ruling<'r, 'a>, flow: &Flow) -> Option<(ChangeId, Worsening)> {
        let was_admitted = deciding(&self.before, flow).is_some_and(|ruling| !ruling.denies);
        let deny = deciding(&self.after, flow).filter(|ruling| ruling.denies && was_admitted)?;
        let mut allows = self.after.iter().filter(|ruling| !ruling.denies);
        if let Some(kept) = allows.clone().find(|kept| kept.flow == allow.flow) {
            let culprit = [deny, kept].into_iter().find(|ruling| self.is_new(ruling))?;
            let evidence = format!("{} comes before {}", code(&deny.change.address), code(&kept.change.address));
            let is_one_object = deny.change.id == kept.change.id;
            let evidence = if is_one_object { "see the priorities of its rules".into() } else { evidence };
            return Some(culprit.worsening("A rule that denies now outranks one that admits traffic", evidence));
        }
        // A default that turns to deny behind other allows makes them an allow-list.
        let becomes_allow_list = allow.flow == Flow::ALL && allows.any(|other| other.priority < deny.priority);
        let takes_its_place = deny.priority == allow.priority && self.is_new(deny);
        let evidence = "no other rule admits it".into();
        (takes_its_place && !becomes_allow_list)
            .then(|| deny.worsening("A rule now refuses the traffic that it admitted", evidence))
    }

    /// A new rule that denies all at an early priority also outranks the allows that the plan does not show.
    fn shut(&self, relatives: &Relatives<'_, 'r, 'a>) -> Option<(ChangeId, Worsening)> {
        let shuts = |ruling: &&Ruling<'r, 'a>| {
            let is_early = ruling.firewall.usual_priority.is_some_and(|usual| ruling.priority <= usual);
            ruling.denies && is_early && ruling.flow == Flow::ALL
        };
        let deny = self.after.iter().find(shuts)?;
        let has_exceptions = self.after.iter().any(|ruling| !ruling.denies && ruling.priority < deny.priority);
        let is_created = deny.change.action == Action::Create;
        let is_new_firewall = is_created && (deny.firewall.subject.itself || relatives.parent_is_new(deny.change));
        if has_exceptions || is_new_firewall || !self.is_new(deny) || self.before.iter().any(|old| shuts(&old)) {
            return None;
        }
        let says = "The rule shuts out everyone, and outranks those that admit traffic";
        Some(deny.worsening(says, "no rule of this plan makes an exception".into()))
    }
}
