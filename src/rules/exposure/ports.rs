//! Protocols and ports as stretches of one line, on which each protocol has 65,536 places.

use std::ops::Range;

use crate::value::listed;

const PLACES: u32 = 1 << 16;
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

pub type Stretch = Range<u32>;

pub const EVERYTHING: Stretch = 0..256 * PLACES;
pub const HTTPS: Stretch = TCP * PLACES + 443..TCP * PLACES + 444;

/// A first and a last port.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ports(u16, u16);

impl Ports {
    pub const ALL: Self = Self(0, u16::MAX);

    /// What cannot be read, such as `*` or `-1`, is every port.
    pub fn between(first: &str, last: &str) -> Self {
        let port = |text: &str| text.trim().parse().ok();
        port(first).map_or(Self::ALL, |first| Self(first, port(last).unwrap_or(u16::MAX)))
    }

    pub fn read(text: &str) -> Self {
        let (first, last) = text.split_once(['-', '/']).unwrap_or((text, text));
        Self::between(first, last)
    }

    fn of(self, protocol: u32) -> Stretch {
        let Self(first, last) = match protocol {
            // The two numbers are a message's type and code.
            ICMP | ICMP_V6 if self != Self::ALL => Self(self.0, self.0),
            TCP | UDP => Self(self.0.min(self.1), self.0.max(self.1)),
            _ => Self::ALL,
        };
        protocol * PLACES + u32::from(first)..protocol * PLACES + u32::from(last) + 1
    }
}

/// What a rule for this protocol and these ports covers.
pub fn stretches(protocol: &str, ports: Ports) -> Vec<Stretch> {
    match protocol.to_ascii_lowercase().as_str() {
        // With these words the ports are ignored; with the next they apply.
        "-1" | "all" => vec![EVERYTHING],
        "*" | "any" if ports == Ports::ALL => vec![EVERYTHING],
        "*" | "any" => vec![ports.of(TCP), ports.of(UDP)],
        name => {
            let named = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, number)| *number);
            vec![ports.of(named.or_else(|| name.parse::<u8>().ok().map(u32::from)).unwrap_or(OTHER))]
        }
    }
}

/// Sorts the stretches and joins those that touch.
pub fn merge(stretches: &mut Vec<Stretch>) {
    stretches.sort_unstable_by_key(|stretch| stretch.start);
    stretches.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
}

/// Ports 80 and 443, and the ICMP message that path MTU discovery needs in order to serve them.
pub fn is_web(stretch: &Stretch) -> bool {
    let place = (stretch.start / PLACES, stretch.start % PLACES);
    stretch.len() == 1 && matches!(place, (TCP | UDP, 80 | 443) | (ICMP, 3) | (ICMP_V6, 2))
}

/// SSH, remote desktop and ICMP, which serve a machine's keepers and not its clients.
pub fn is_administrative(stretch: &Stretch) -> bool {
    let is_login = stretch.len() == 1 && matches!(stretch.start % PLACES, 22 | 3389);
    is_login || matches!(stretch.start / PLACES, ICMP | ICMP_V6)
}

/// "TCP port 22 and UDP ports 500-600", for merged stretches.
pub fn in_words(stretches: &[Stretch]) -> String {
    if stretches.iter().any(|stretch| stretch.end - stretch.start > 100 * PLACES) {
        return "every port and protocol".into();
    }
    let protocols = |stretch: &Stretch| stretch.start / PLACES..stretch.end.div_ceil(PLACES);
    listed(
        stretches.iter().flat_map(|stretch| protocols(stretch).map(move |protocol| part_in_words(stretch, protocol))),
    )
}

fn part_in_words(stretch: &Stretch, protocol: u32) -> String {
    let first = stretch.start.saturating_sub(protocol * PLACES);
    let last = (stretch.end - protocol * PLACES).min(PLACES) - 1;
    let Some((name, _)) = NAMES.iter().find(|(_, number)| *number == protocol) else {
        return if protocol == OTHER { "another protocol".into() } else { format!("protocol {protocol}") };
    };
    match protocol {
        TCP | UDP if first <= 1 && last == PLACES - 1 => format!("every {name} port"),
        TCP | UDP if first == last => format!("{name} port {first}"),
        TCP | UDP => format!("{name} ports {first}-{last}"),
        _ if first == last => format!("{name} type {first}"),
        _ => (*name).to_owned(),
    }
}
