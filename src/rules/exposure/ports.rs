//! Ranges of protocols and ports. A port is numbered `protocol * 65,536 + port`, so one range can span protocols.

use std::ops::Range;

use crate::value::listed;

const PORTS_PER_PROTOCOL: u32 = 1 << 16;
const ICMP: u32 = 1;
const TCP: u32 = 6;
const UDP: u32 = 17;
const ICMP_V6: u32 = 58;
/// Stands for every protocol whose name is not known here.
const OTHER: u32 = 255;
const NAMES: [(&str, u32); 9] = [
    ("ICMP", ICMP),
    ("IPIP", 4),
    ("TCP", TCP),
    ("UDP", UDP),
    ("GRE", 47),
    ("ESP", 50),
    ("AH", 51),
    ("ICMPv6", ICMP_V6),
    ("SCTP", 132),
];

pub type PortRange = Range<u32>;

pub const EVERYTHING: PortRange = 0..256 * PORTS_PER_PROTOCOL;
pub const HTTPS: PortRange = TCP * PORTS_PER_PROTOCOL + 443..TCP * PORTS_PER_PROTOCOL + 444;

/// The ports that a rule names, whatever its protocol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ports {
    first: u16,
    last: u16,
}

impl Ports {
    pub const ALL: Self = Self { first: 0, last: u16::MAX };

    /// What cannot be read, such as `*` or `-1`, is every port.
    pub fn between(first: &str, last: &str) -> Self {
        let Ok(first) = first.trim().parse() else { return Self::ALL };
        Self { first, last: last.trim().parse().unwrap_or(u16::MAX) }
    }

    pub fn read(text: &str) -> Self {
        let (first, last) = text.split_once(['-', '/']).unwrap_or((text, text));
        Self::between(first, last)
    }

    fn of(self, protocol: u32) -> PortRange {
        let Self { first, last } = match protocol {
            // The two numbers are a message's type and code.
            ICMP | ICMP_V6 if self != Self::ALL => Self { first: self.first, last: self.first },
            TCP | UDP => Self { first: self.first.min(self.last), last: self.first.max(self.last) },
            _ => Self::ALL,
        };
        let offset = protocol * PORTS_PER_PROTOCOL;
        offset + u32::from(first)..offset + u32::from(last) + 1
    }
}

/// What a rule for this protocol and these ports covers.
pub fn port_ranges(protocol: &str, ports: Ports) -> Vec<PortRange> {
    match protocol.to_ascii_lowercase().as_str() {
        // With these words the ports are ignored; with the next they apply.
        "-1" | "all" => vec![EVERYTHING],
        "*" | "any" if ports == Ports::ALL => vec![EVERYTHING],
        "*" | "any" => vec![ports.of(TCP), ports.of(UDP)],
        name => vec![ports.of(protocol_number(name))],
    }
}

fn protocol_number(name: &str) -> u32 {
    match NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((_, number)) => *number,
        None => name.parse::<u8>().map_or(OTHER, u32::from),
    }
}

/// Sorts the ranges and joins those that touch.
pub fn merge(port_ranges: &mut Vec<PortRange>) {
    port_ranges.sort_unstable_by_key(|range| range.start);
    port_ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
}

/// Ports 80 and 443, and the ICMP message that path MTU discovery needs in order to serve them.
pub fn is_web(range: &PortRange) -> bool {
    let protocol = range.start / PORTS_PER_PROTOCOL;
    let port = range.start % PORTS_PER_PROTOCOL;
    range.len() == 1 && matches!((protocol, port), (TCP | UDP, 80 | 443) | (ICMP, 3) | (ICMP_V6, 2))
}

/// SSH, remote desktop and ICMP, which serve a machine's operators and not its clients.
pub fn is_administrative(range: &PortRange) -> bool {
    let is_login = range.len() == 1 && matches!(range.start % PORTS_PER_PROTOCOL, 22 | 3389);
    is_login || matches!(range.start / PORTS_PER_PROTOCOL, ICMP | ICMP_V6)
}

/// "TCP port 22 and UDP ports 500-600", for merged ranges.
pub fn in_words(port_ranges: &[PortRange]) -> String {
    if port_ranges.iter().any(|range| range.end - range.start > 100 * PORTS_PER_PROTOCOL) {
        return "every port and protocol".into();
    }
    let mut parts = Vec::new();
    for range in port_ranges {
        let protocols = range.start / PORTS_PER_PROTOCOL..range.end.div_ceil(PORTS_PER_PROTOCOL);
        parts.extend(protocols.map(|protocol| part_in_words(range, protocol)));
    }
    listed(parts)
}

fn part_in_words(range: &PortRange, protocol: u32) -> String {
    let first = range.start.saturating_sub(protocol * PORTS_PER_PROTOCOL);
    let last = (range.end - protocol * PORTS_PER_PROTOCOL).min(PORTS_PER_PROTOCOL) - 1;
    let Some((name, _)) = NAMES.iter().find(|(_, number)| *number == protocol) else {
        return if protocol == OTHER { "another protocol".into() } else { format!("protocol {protocol}") };
    };
    match protocol {
        TCP | UDP if first <= 1 && last == PORTS_PER_PROTOCOL - 1 => format!("every {name} port"),
        TCP | UDP if first == last => format!("{name} port {first}"),
        TCP | UDP => format!("{name} ports {first}-{last}"),
        _ if first == last => format!("{name} type {first}"),
        _ => (*name).to_owned(),
    }
}
