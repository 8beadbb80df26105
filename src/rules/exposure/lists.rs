//! Lists of addresses, such as managed prefix lists, that firewall rules name instead of giving ranges.

use std::collections::{HashMap, HashSet};

use super::addresses::Reach;
use super::firewall::{address_ranges_in, denies, inbound};
use super::subject::Name;
use super::{all_catalogued, leaves};
use crate::plan::{Change, Plan};
use crate::policy::catalogue::exposure::{FIREWALLS, Firewall};
use crate::value::Value;

/// The kind of subject that every list has in the catalogue.
const KIND: &str = "address list";

/// The part of the internet that each list of the plan has both before and after. A list that gains some is a finding
/// itself.
pub struct WideLists(HashMap<Name, Reach>);

impl WideLists {
    pub fn of(plan: &Plan<'_>) -> Self {
        let mut lists: HashMap<Name, Reach> = HashMap::new();
        for (change, list) in firewalls(plan).into_iter().filter(|(_, firewall)| firewall.is_list) {
            let Some(name) = Name::of(&list.subject, change, change.before()) else { continue };
            let whole = lists.entry(name).or_default();
            *whole = *whole | (reach(list, change.before()) & reach(list, change.after()));
        }
        Self(lists)
    }

    pub fn reach_of(&self, list: &Value<'_>) -> Reach {
        Name::new(KIND, [list]).and_then(|name| self.0.get(&name)).copied().unwrap_or_default()
    }
}

fn reach(list: &Firewall, object: &Value<'_>) -> Reach {
    let entries = inbound(list, object).into_iter();
    let ranges = entries.flat_map(|entry| list.sources.iter().flat_map(move |dotted| leaves(entry, dotted)));
    Reach::of(ranges.flat_map(address_ranges_in))
}

/// The lists that some inbound rule of the plan lets in.
pub fn admitted(plan: &Plan<'_>) -> HashSet<Name> {
    let mut names = HashSet::new();
    for (change, firewall) in firewalls(plan) {
        for rule in inbound(firewall, change.after()).into_iter().filter(|rule| !denies(firewall, rule)) {
            let lists = firewall.source_lists.iter().flat_map(|dotted| leaves(rule, dotted));
            names.extend(lists.filter_map(|list| Name::new(KIND, [list])));
        }
    }
    names
}

fn firewalls<'p, 'a>(plan: &'p Plan<'a>) -> Vec<(&'p Change<'a>, &'static Firewall)> {
    all_catalogued(plan, &FIREWALLS)
}
