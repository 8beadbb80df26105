//! `public-ingress`: the plan newly opens inbound traffic to the world.

mod general;
mod groups;
mod openings;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::exposure::firewall::PortsAre;
use super::exposure::subject::Name;
use super::exposure::{denials, gravest_of_each_change, lists, ports, predecessor, root};
use super::{Context, Rule, Violation};
use crate::plan::ChangeId;
use crate::policy::Level;
use crate::policy::catalogue::exposure::{DENIALS, WithoutSources};
use crate::value::{AttrPath, listed};
use groups::{Group, Member};
use openings::Opening;

pub static RULE: Rule = Rule {
    summary: "newly opens inbound traffic to the world",
    detail: "All the rules of one security group, network or server are judged together, before and after, with their \
             priorities and targets. So ranges that add up count, as does removing a rule that denied the traffic, \
             while a port that was open already does not, even if its rule is replaced, renamed or moved between \
             inline and separate. The world is `*`, `Internet`, or ranges that cover at least 32 public /8 blocks of \
             IPv4 or an eighth of global IPv6. Ports 80 and 443 alone are a notice, as is the ICMP message for path \
             MTU discovery. A Kubernetes service of type `LoadBalancer` counts unless it is internal or has source \
             ranges, and so does a control plane or a database whose allow-list is emptied where empty means \
             everyone. A prefix list or address group that the plan manages counts as its ranges. Any denying rule \
             that is taken away with none in its place is a review. What a network ACL allows is not judged, since it \
             opens nothing that a security group keeps closed. Where hundreds of wide rules of one group overlap, \
             each changed rule is judged alone, which can only report more.",
    remedy: "Narrow the source to the ranges that need access, or put a load balancer, bastion or VPN in front.",
    question: "Who needs to get in through {}, and would a narrower range do?",
    check: Some(check),
};

fn check(cx: &Context<'_, '_>) -> Vec<Violation> {
    let groups = groups::at_risk(cx);
    let mut by_change: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for opening in groups.iter().flat_map(openings::of_group) {
        by_change.entry(opening.cause.change.id).or_default().push(opening);
    }
    let admitted_lists = LazyCell::new(|| lists::admitted(cx.plan));
    let is_admitted = |name: &Name| admitted_lists.contains(name);
    let mut violations: Vec<_> =
        by_change.values().filter_map(|openings| violation(cx, openings, &is_admitted)).collect();
    // Where a group is opened, the denying rules that leave it need no finding of their own.
    let reported = members_of_opened_groups(&groups, &violations);
    let mut removed_denials = denials::removed(cx, &DENIALS, "denying rule");
    removed_denials.retain(|violation| violation.change.is_none_or(|change| !reported.contains(&change)));
    violations.extend(removed_denials);
    gravest_of_each_change(violations)
}

/// The changes in each group that has a violation above a notice.
fn members_of_opened_groups(groups: &[Group<'_, '_>], violations: &[Violation]) -> HashSet<ChangeId> {
    let grave = violations.iter().filter(|violation| violation.highest_level > Level::Notice);
    let opening: HashSet<_> = grave.filter_map(|violation| violation.change).collect();
    let mut members = HashSet::new();
    for group in groups {
        let changes = || group.before.iter().chain(&group.after).map(|member| member.change.id);
        if changes().any(|change| opening.contains(&change)) {
            members.extend(changes());
        }
    }
    members
}

fn violation<'a>(
    cx: &Context<'_, 'a>,
    openings: &[Opening<'_, '_, 'a>],
    is_admitted: &dyn Fn(&Name) -> bool,
) -> Option<Violation> {
    let Member { change, firewall, .. } = *openings.first()?.cause;
    let mut opened: Vec<_> = openings.iter().flat_map(|opening| opening.port_ranges.iter().cloned()).collect();
    ports::merge(&mut opened);
    let rules = || openings.iter().map(|opening| &opening.cause.rule);
    let state = rules().map(|rule| rule.ports).max()?;
    let what = match (&firewall.opens, state) {
        (Some(service), _) => service.clone(),
        (None, PortsAre::Known) => ports::in_words(&opened),
        (None, PortsAre::Sensitive) => "ports that are marked sensitive".into(),
        (None, PortsAre::Unknown) => "ports that are unknown until apply".into(),
    };
    let mut sources: Vec<_> = rules().flat_map(|rule| &rule.sources).collect();
    sources.sort_unstable();
    sources.dedup();
    let is_new_and_default =
        firewall.without_sources == WithoutSources::EveryoneByDefault && predecessor(cx, change).is_none();
    let message = if rules().all(|rule| rule.denies) {
        format!("No longer denies {what}, which another rule allows from the whole internet.")
    } else if sources.is_empty() && is_new_and_default {
        return None;
    } else if sources.is_empty() {
        format!("Opens {what} to the internet: it names no source, which lets every address in.")
    } else if rules().all(|rule| rule.reach.world().is_empty()) {
        format!("Opens {what} to {}, which with the ranges of other rules adds up to the internet.", listed(sources))
    } else {
        format!("Opens {what} to the internet ({}).", listed(sources))
    };
    let is_web = opened.iter().all(ports::is_web);
    let publishes_service = firewall.publishes_service && predecessor(cx, change).is_some();
    // A list may serve routes or outbound rules only.
    let is_list_of_unknown_use =
        firewall.is_list && !Name::of(&firewall.subject, change, change.after()).is_some_and(|name| is_admitted(&name));
    let level = if is_web && !publishes_service {
        Level::Notice
    } else if is_web || is_new_and_default || is_list_of_unknown_use {
        Level::Review
    } else {
        Level::Block
    };
    let paths = firewall.within.iter().chain(&firewall.sources).chain(firewall.source_range.iter().flatten());
    let attribute = paths.map(|dotted| root(dotted)).find(|name| !change.after().get(name).is_empty());
    Some(Violation { attribute: attribute.map(AttrPath::attribute), ..Violation::on(change, message).at_most(level) })
}
