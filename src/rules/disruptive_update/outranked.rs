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
use crate::rules::exposure::{all_catalogued, is_written, root};
use crate::value::{AttrPath, Value, code};

/// How many flows of one rule list are compared, which bounds the cost.
const MOST_FLOWS: usize = 1000;
const MOST_FLOWS_OF_A_RULE: usize = 64;

/// An object that holds rules, with the way in which it spells them.
type Holder<'r, 'a> = (&'r Change<'a>, &'static Firewall);

/// One flow of one rule.
struct FlowRule<'r, 'a> {
    change: &'r Change<'a>,
    firewall: &'static Firewall,
    denies: bool,
    priority: i64,
    flow: Flow,
}

impl FlowRule<'_, '_> {
    fn is_same_as(&self, other: &Self) -> bool {
        self.denies == other.denies && self.priority == other.priority && self.flow == other.flow
    }

    fn denies_all_early(&self) -> bool {
        let is_early = self.firewall.usual_priority.is_some_and(|usual| self.priority <= usual);
        self.denies && is_early && self.flow == Flow::ALL
    }

    fn worsening(&self, says: &str, evidence: String) -> (ChangeId, Worsening) {
        let attribute = self.firewall.within.as_ref().or(self.firewall.priority.as_ref());
        let path = attribute.map(|dotted| AttrPath::attribute(root(dotted))).unwrap_or_default();
        (self.change.id, Worsening { says: says.into(), evidence, path, notice: false })
    }
}

/// The rules of one firewall for one direction, each side in the order in which it is applied.
struct RuleList<'r, 'a> {
    before: Vec<FlowRule<'r, 'a>>,
    after: Vec<FlowRule<'r, 'a>>,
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
    let mut holders = all_catalogued(cx.plan, &FIREWALLS);
    holders.extend(all_catalogued(cx.plan, &FILTERS));
    holders.retain(|(change, _)| change.deposed.is_none());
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

fn flow_rules<'r, 'a>(
    cx: &Context<'_, '_>,
    (change, firewall): Holder<'r, 'a>,
    side: &Value<'_>,
) -> Vec<FlowRule<'r, 'a>> {
    let mut flow_rules = Vec::new();
    let Some(priority_path) = firewall.priority.as_ref().filter(|_| !side.is_null()) else { return flow_rules };
    for rule in inbound(firewall, side) {
        let Some(priority) = first_at(rule, priority_path).as_i64() else { continue };
        let denies = denies(firewall, rule);
        let flows = Flow::all_in(cx, firewall, rule, MOST_FLOWS_OF_A_RULE);
        flow_rules.extend(flows.into_iter().map(|flow| FlowRule { change, firewall, denies, priority, flow }));
    }
    flow_rules
}

/// Where two rules have one priority, the one that denies wins.
fn in_order<'r, 'a>(mut flow_rules: Vec<FlowRule<'r, 'a>>) -> Vec<FlowRule<'r, 'a>> {
    // A long list of single addresses must not crowd out the rules for everyone.
    flow_rules.sort_by_key(|rule| (!rule.flow.is_from_everyone(), rule.denies));
    flow_rules.truncate(MOST_FLOWS);
    flow_rules.sort_by_key(|rule| (rule.priority, !rule.denies));
    flow_rules
}

fn deciding<'l, 'r, 'a>(side: &'l [FlowRule<'r, 'a>], flow: &Flow) -> Option<&'l FlowRule<'r, 'a>> {
    side.iter().find(|rule| rule.flow.covers(flow))
}

impl<'r, 'a> RuleList<'r, 'a> {
    fn read(cx: &Context<'_, '_>, holders: &[Holder<'r, 'a>]) -> Self {
        let mut before = Vec::new();
        let mut after = Vec::new();
        for &(change, firewall) in holders {
            before.extend(flow_rules(cx, (change, firewall), change.before()));
            after.extend(flow_rules(cx, (change, firewall), change.after()));
        }
        // A group lists the rules of separate resources too, as they were before the apply.
        let separate = before.iter().chain(&after).filter(|rule| !rule.firewall.subject.itself);
        let separate: HashSet<_> = separate.map(|rule| rule.priority).collect();
        after.retain(|rule| !rule.firewall.subject.itself || !separate.contains(&rule.priority));
        Self { before: in_order(before), after: in_order(after) }
    }

    fn is_new(&self, rule: &FlowRule<'r, 'a>) -> bool {
        is_written(rule.change) && !self.before.iter().any(|old| old.is_same_as(rule))
    }

    fn outranked(&self) -> Vec<(ChangeId, Worsening)> {
        let mut found = Vec::new();
        for allow in self.before.iter().filter(|rule| !rule.denies) {
            found.extend(allow.flow.vital_parts().iter().find_map(|flow| self.loss_of(allow, flow)));
        }
        found
    }

    /// Says how a flow that `allow` admitted comes to be refused, if it does.
    fn loss_of(&self, allow: &FlowRule<'r, 'a>, flow: &Flow) -> Option<(ChangeId, Worsening)> {
        let was_admitted = deciding(&self.before, flow).is_some_and(|rule| !rule.denies);
        let deny = deciding(&self.after, flow).filter(|rule| rule.denies && was_admitted)?;
        let mut allows = self.after.iter().filter(|rule| !rule.denies);
        if let Some(kept) = allows.clone().find(|kept| kept.flow == allow.flow) {
            let changed = [deny, kept].into_iter().find(|rule| self.is_new(rule))?;
            let evidence = if deny.change.id == kept.change.id {
                "see the priorities of its rules".into()
            } else {
                format!("{} comes before {}", code(&deny.change.address), code(&kept.change.address))
            };
            return Some(changed.worsening("A rule that denies now outranks one that admits traffic", evidence));
        }
        // A default that turns to deny behind other allows makes them an allow-list.
        let becomes_allow_list = allow.flow == Flow::ALL && allows.any(|other| other.priority < deny.priority);
        let takes_its_place = deny.priority == allow.priority && self.is_new(deny);
        if becomes_allow_list || !takes_its_place {
            return None;
        }
        Some(deny.worsening("A rule now refuses the traffic that it admitted", "no other rule admits it".into()))
    }

    /// A new rule that denies all at an early priority also outranks the allows that the plan does not show.
    fn shut(&self, relatives: &Relatives<'_, 'r, 'a>) -> Option<(ChangeId, Worsening)> {
        let deny = self.after.iter().find(|rule| rule.denies_all_early())?;
        let has_exceptions = self.after.iter().any(|rule| !rule.denies && rule.priority < deny.priority);
        let is_created = deny.change.action == Action::Create;
        let is_new_firewall = is_created && (deny.firewall.subject.itself || relatives.parent_is_new(deny.change));
        if has_exceptions || is_new_firewall || !self.is_new(deny) || self.before.iter().any(FlowRule::denies_all_early)
        {
            return None;
        }
        let says = "The rule shuts out everyone, and outranks those that admit traffic";
        Some(deny.worsening(says, "no rule of this plan makes an exception".into()))
    }
}
