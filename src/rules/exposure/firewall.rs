//! Reads an object's inbound rules, however its type spells them.

use super::addresses::{AddressRange, Reach};
use super::lists::WideLists;
use super::matching::text;
use super::origins::{Written, written};
use super::ports::{EVERYTHING, PortRange, Ports, port_ranges};
use super::subject::first_at;
use super::{blocks, joined, leaves, path};
use crate::plan::Change;
use crate::policy::catalogue::exposure::{Firewall, WithoutSources};
use crate::rules::Context;
use crate::value::Value;

/// Targets that narrow nothing.
pub const EVERY_TARGET: [&str; 5] = ["*", "any", "0.0.0.0/0", "::/0", "virtualnetwork"];

/// One inbound rule whose sources are a sizeable part of the internet.
pub struct WideRule {
    pub denies: bool,
    pub priority: i64,
    pub reach: Reach,
    /// The sources, redacted and set as code. Empty if the rule names none and so lets everyone in.
    pub sources: Vec<String>,
    pub port_ranges: Vec<PortRange>,
    pub ports: PortsAre,
    /// Empty if the rule applies to the whole subject.
    pub targets: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PortsAre {
    Known,
    Sensitive,
    /// Taken to be every port.
    Unknown,
}

/// The blocks of `object` that are inbound rules and switched on. An unknown block is among them.
pub fn inbound<'v, 'a>(firewall: &Firewall, object: &'v Value<'a>) -> Vec<&'v Value<'a>> {
    let mut rules = blocks(object, firewall.within.as_deref());
    rules.retain(|rule| rule.is_unknown() || firewall.when.all_hold(rule) && !firewall.unless.any_holds(rule));
    rules
}

pub fn denies(firewall: &Firewall, rule: &Value<'_>) -> bool {
    !rule.is_unknown() && firewall.deny.any_holds(rule)
}

pub fn wide_rules(
    cx: &Context<'_, '_>,
    lists: &WideLists,
    change: &Change<'_>,
    firewall: &Firewall,
    object: &Value<'_>,
) -> Vec<WideRule> {
    let known = inbound(firewall, object).into_iter().filter(|rule| !rule.is_unknown());
    known.filter_map(|rule| wide_rule(cx, lists, change, firewall, rule)).collect()
}

fn wide_rule(
    cx: &Context<'_, '_>,
    lists: &WideLists,
    change: &Change<'_>,
    firewall: &Firewall,
    rule: &Value<'_>,
) -> Option<WideRule> {
    let (reach, sources) = if names_no_source(cx, change, firewall, rule) {
        (Reach::of([AddressRange::EVERY_V4]), Vec::new())
    } else {
        sources(cx, lists, firewall, rule)?
    };
    let denies = denies(firewall, rule);
    let (port_ranges, ports) = services(cx, firewall, rule);
    // What is not known about a rule is taken at its worst.
    let priority = firewall.priority.as_ref().and_then(|name| rule.get(name).as_i64());
    let priority = priority.unwrap_or(if denies { i64::MAX } else { i64::MIN });
    let targets = firewall.targets.iter().flat_map(|dotted| leaves(rule, dotted));
    let mut targets: Vec<_> = targets.map(|target| target.as_str().unwrap_or("?").to_ascii_lowercase()).collect();
    if targets.iter().any(|target| EVERY_TARGET.contains(&target.as_str())) {
        targets.clear();
    }
    let rule = WideRule { denies, priority, reach, sources, port_ranges, ports, targets };
    (!denies || ports != PortsAre::Unknown).then_some(rule)
}

fn names_no_source(cx: &Context<'_, '_>, change: &Change<'_>, firewall: &Firewall, rule: &Value<'_>) -> bool {
    if firewall.without_sources == WithoutSources::Nobody {
        return false;
    }
    // Such a provider leaves a source unknown when the configuration does not set it.
    let computes_sources = firewall.computed && firewall.without_sources == WithoutSources::Everyone;
    let is_unset = |dotted| written(cx, change, &joined(firewall.within.as_deref(), dotted)) == Written::Unset;
    let mut source_paths = firewall.sources.iter().chain(&firewall.other_sources);
    source_paths
        .all(|dotted| leaves(rule, dotted).all(|value| value.is_unknown() && computes_sources && is_unset(dotted)))
}

fn sources(
    cx: &Context<'_, '_>,
    lists: &WideLists,
    firewall: &Firewall,
    rule: &Value<'_>,
) -> Option<(Reach, Vec<String>)> {
    if let Some([first, last]) = &firewall.source_range {
        let reach = Reach::of(AddressRange::between(rule.get(first).as_str()?, rule.get(last).as_str()?));
        let show = |name: &str| cx.show(&path(name), rule.get(name));
        return (!reach.is_empty()).then(|| (reach, vec![format!("{} to {}", show(first), show(last))]));
    }
    let mut ranges = Vec::new();
    for dotted in &firewall.sources {
        ranges.extend(leaves(rule, dotted).map(|value| (dotted, value)));
    }
    let mut reach = Reach::of(ranges.iter().flat_map(|(_, value)| address_ranges_in(value)));
    let mut wide = ranges.clone();
    wide.retain(|(_, value)| !Reach::of(address_ranges_in(value)).is_empty());
    for dotted in &firewall.source_lists {
        for name in leaves(rule, dotted).filter(|name| !lists.reach_of(name).is_empty()) {
            reach = reach | lists.reach_of(name);
            wide.push((dotted, name));
        }
    }
    // Narrow ranges are named only if it takes their sum to be wide.
    let named = if wide.is_empty() { ranges } else { wide };
    if reach.is_empty() {
        return None;
    }
    let shown = named.iter().map(|(dotted, value)| cx.show(&path(dotted), value));
    Some((reach, shown.collect()))
}

/// Some providers take several ranges in one string.
pub fn address_ranges_in(source: &Value<'_>) -> Vec<AddressRange> {
    source.as_str().unwrap_or_default().split(',').flat_map(AddressRange::read).collect()
}

pub fn services(cx: &Context<'_, '_>, firewall: &Firewall, rule: &Value<'_>) -> (Vec<PortRange>, PortsAre) {
    let Some(protocol) = &firewall.protocol else { return (vec![EVERYTHING], PortsAre::Known) };
    let mut services: Vec<_> = firewall.services.iter().flat_map(|dotted| leaves(rule, dotted)).collect();
    if firewall.services.is_empty() {
        services.push(rule);
    }
    let mut covered = Vec::new();
    let mut state = PortsAre::Known;
    for service in services {
        let names = firewall.ports.iter().chain(firewall.port_range.iter().flatten()).chain([protocol]);
        for name in names {
            for value in leaves(service, name) {
                if value.is_unknown() {
                    state = PortsAre::Unknown;
                } else if cx.redactor.hides(&path(name), value) {
                    state = state.max(PortsAre::Sensitive);
                }
            }
        }
        let mut protocols: Vec<_> = leaves(service, protocol).map(|value| text(value).unwrap_or("*")).collect();
        if protocols.is_empty() {
            protocols.push("*");
        }
        protocols.sort_unstable();
        protocols.dedup();
        let ports = ports(firewall, service);
        for protocol in protocols {
            covered.extend(ports.iter().flat_map(|ports| port_ranges(protocol, *ports)));
        }
    }
    (covered, state)
}

fn ports(firewall: &Firewall, service: &Value<'_>) -> Vec<Ports> {
    if let Some([first, last]) = &firewall.port_range {
        let number = |name: &str| first_at(service, name).as_text().unwrap_or_default();
        return vec![Ports::between(number(first), number(last))];
    }
    let written = firewall.ports.iter().flat_map(|dotted| leaves(service, dotted));
    let ports: Vec<_> = written.flat_map(|value| value.as_text().unwrap_or("*").split(',')).map(Ports::read).collect();
    if ports.is_empty() { vec![Ports::ALL] } else { ports }
}
