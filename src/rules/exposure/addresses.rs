//! How much of the internet some address ranges let in.
//!
//! The internet is cut into 256 IPv4 blocks (each a /8) and 256 IPv6 blocks (each a /11 of `2000::/3`). Ranges count
//! by the public blocks that they cover whole, so that an office or a partner counts for nothing and halves add up.

use std::net::IpAddr;
use std::ops::{BitAnd, BitOr, Sub};

use ipnet::IpNet;

/// This many blocks of one family are "the world": a /3 of IPv4, far more than any one network owns.
const WORLD: u32 = 32;
/// The number of the first /11 in `2000::/3`.
const FIRST_GLOBAL_V6_BLOCK: u128 = 0x100;
const WORDS_FOR_EVERYONE: [&str; 4] = ["*", "any", "internet", "/0"];

/// A set of blocks: two words for IPv4, then two for IPv6.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reach([u128; 4]);

/// A first and a last address of one family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    is_v6: bool,
    first: u128,
    last: u128,
}

impl Span {
    pub const EVERY_V4: Self = Self { is_v6: false, first: 0, last: u32::MAX as u128 };
    const EVERY_V6: Self = Self { is_v6: true, first: 0, last: u128::MAX };

    fn new(first: IpAddr, last: IpAddr) -> Option<Self> {
        match (first, last) {
            (IpAddr::V4(a), IpAddr::V4(b)) => {
                Some(Self { is_v6: false, first: a.to_bits().into(), last: b.to_bits().into() })
            }
            (IpAddr::V6(a), IpAddr::V6(b)) => Some(Self { is_v6: true, first: a.to_bits(), last: b.to_bits() }),
            _ => None,
        }
    }

    pub fn between(first: &str, last: &str) -> Option<Self> {
        Self::new(first.trim().parse().ok()?, last.trim().parse().ok()?)
    }

    /// Reads a CIDR range, `first-last` or a word for everyone. One address or a service's tag gives nothing.
    pub fn read(text: &str) -> Vec<Self> {
        let text = text.trim();
        if WORDS_FOR_EVERYONE.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            return vec![Self::EVERY_V4, Self::EVERY_V6];
        }
        let network = text.parse::<IpNet>().ok().and_then(|net| Self::new(net.network(), net.broadcast()));
        network
            .or_else(|| text.split_once('-').and_then(|(first, last)| Self::between(first, last)))
            .into_iter()
            .collect()
    }
}

impl Reach {
    pub fn of(spans: impl IntoIterator<Item = Span>) -> Self {
        let mut spans: Vec<_> = spans.into_iter().collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.is_v6 == kept.is_v6 && next.first <= kept.last.saturating_add(1);
            if touches {
                kept.last = kept.last.max(next.last);
            }
            touches
        });
        let mut reach = Self::default();
        spans.into_iter().for_each(|span| reach.add(span));
        reach
    }

    fn add(&mut self, span: Span) {
        let (shift, offset, words) = if span.is_v6 { (117, FIRST_GLOBAL_V6_BLOCK, 2) } else { (24, 0, 0) };
        let end = (span.last >> shift) + u128::from(span.last.trailing_ones() >= shift);
        for block in span.first.div_ceil(1 << shift)..end {
            let Some(block) = block.checked_sub(offset).and_then(|block| u8::try_from(block).ok()) else { continue };
            if span.is_v6 || !matches!(block, 0 | 10 | 127 | 224..) {
                self.0[words + usize::from(block / 128)] |= 1 << (block % 128);
            }
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// The families in which this is wide enough to be the world.
    pub fn world(self) -> Self {
        let is_wide = |word: usize| self.0[word].count_ones() + self.0[word ^ 1].count_ones() >= WORLD;
        Self(std::array::from_fn(|word| if is_wide(word) { self.0[word] } else { 0 }))
    }

    fn zip(self, other: Self, join: fn(u128, u128) -> u128) -> Self {
        Self(std::array::from_fn(|word| join(self.0[word], other.0[word])))
    }
}

impl BitOr for Reach {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl BitAnd for Reach {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl Sub for Reach {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_world(ranges: &str) -> bool {
        !Reach::of(ranges.split(' ').flat_map(Span::read)).world().is_empty()
    }

    #[test]
    fn wide_ranges_are_the_world() {
        let wide = ["0.0.0.0/0", "1.2.3.4/0", "128.0.0.0/1", "::/0", "::/1", "2000::/3", "Internet", "*"];
        for ranges in wide.into_iter().chain([
            "32.0.0.0/4 48.0.0.0/4",
            "32.0.0.0/4 128.0.0.0/4",
            "3000::/6",
            "0.0.0.1-255.255.255.254",
        ]) {
            assert!(is_world(ranges), "{ranges}");
        }
    }

    #[test]
    fn private_and_particular_ranges_are_not() {
        let narrow = ["0.0.0.0", "0.0.0.0/8", "0.0.0.0/32", "10.0.0.0/8 172.16.0.0/12", "224.0.0.0/3", "3.0.0.0/8"];
        for ranges in narrow.into_iter().chain([
            "128.0.0.0/4",
            "3000::/7",
            "128.0.0.0/4 2000::/7",
            "fc00::/7",
            "8000::/1",
            "2600::/12",
            "VirtualNetwork",
            "9.0.0.0-1.0.0.0",
        ]) {
            assert!(!is_world(ranges), "{ranges}");
        }
    }
}
