//! The traffic that a ranked firewall rule decides, cut into pieces that can be compared.

use ipnet::IpNet;

use crate::policy::catalogue::exposure::{Firewall, WithoutSources};
use crate::rules::Context;
use crate::rules::exposure::firewall::{EVERY_TARGET, PortsAre, services};
use crate::rules::exposure::leaves;
use crate::rules::exposure::ports::{EVERYTHING, HTTPS, PortRange, is_administrative};
use crate::value::Value;

/// One end of a connection.
#[derive(Clone, PartialEq, Eq)]
enum Party {
    Everyone,
    /// Azure's tag for all that is outside the virtual network.
    Internet,
    Range(IpNet),
    /// A tag, a group or an identity.
    Named(String),
    /// Unknown, or picked by something that is not read here, such as an expression.
    Unread,
}

impl Party {
    fn read(value: &Value<'_>) -> Self {
        let Some(text) = value.as_str().map(str::to_ascii_lowercase) else { return Self::Unread };
        let range = text.parse().ok().or_else(|| text.parse::<std::net::IpAddr>().ok().map(IpNet::from));
        match text.as_str() {
            "*" | "any" | "0.0.0.0/0" => Self::Everyone,
            "internet" => Self::Internet,
            _ => range.map_or(Self::Named(text), Self::Range),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Everyone, _) | (Self::Internet, Self::Everyone) => true,
            (Self::Range(outer), Self::Range(inner)) => outer.contains(inner),
            (Self::Unread, _) => false,
            _ => self == other,
        }
    }
}

/// The traffic between one remote party and one local one, on one range of ports.
#[derive(Clone, PartialEq, Eq)]
pub struct Flow {
    remote: Party,
    local: Party,
    ports: PortRange,
}

impl Flow {
    pub const ALL: Self = Self { remote: Party::Everyone, local: Party::Everyone, ports: EVERYTHING };

    /// At most `most` flows of one rule. A rule whose ports are unknown has none.
    pub fn all_in(cx: &Context<'_, '_>, firewall: &Firewall, rule: &Value<'_>, most: usize) -> Vec<Self> {
        let (port_ranges, state) = services(cx, firewall, rule);
        if state == PortsAre::Unknown || port_ranges.is_empty() {
            return Vec::new();
        }
        let unnamed = if firewall.without_sources == WithoutSources::Nobody { Party::Unread } else { Party::Everyone };
        let remotes = parties(rule, firewall.sources.iter().chain(&firewall.other_sources), unnamed);
        let mut locals = parties(rule, firewall.targets.iter(), Party::Everyone);
        if locals.iter().any(|local| matches!(local, Party::Named(tag) if EVERY_TARGET.contains(&tag.as_str()))) {
            locals = vec![Party::Everyone];
        }
        let mut flows = Vec::new();
        for remote in &remotes {
            for local in &locals {
                for ports in &port_ranges {
                    if flows.len() == most {
                        return flows;
                    }
                    flows.push(Self { remote: remote.clone(), local: local.clone(), ports: ports.clone() });
                }
            }
        }
        flows
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.ports.start <= other.ports.start
            && other.ports.end <= self.ports.end
            && self.remote.covers(&other.remote)
            && self.local.covers(&other.local)
    }

    pub fn is_from_everyone(&self) -> bool {
        self.remote == Party::Everyone
    }

    /// The parts whose loss is an outage. Cutting a few ports out of a range, or closing SSH, is tightening.
    pub fn vital_parts(&self) -> Vec<Self> {
        if self.ports.contains(&HTTPS.start) {
            vec![self.clone(), Self { ports: HTTPS, ..self.clone() }]
        } else if is_administrative(&self.ports) {
            Vec::new()
        } else {
            vec![self.clone()]
        }
    }
}

fn parties<'p>(rule: &Value<'_>, paths: impl Iterator<Item = &'p String>, unnamed: Party) -> Vec<Party> {
    let named: Vec<_> = paths.flat_map(|dotted| leaves(rule, dotted)).map(Party::read).collect();
    if named.is_empty() { vec![unnamed] } else { named }
}
