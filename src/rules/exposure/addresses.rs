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
pub struct AddressRange {
    is_v6: bool,
    first: u128,
    last: u128,
}

impl AddressRange {
    pub const EVERY_V4: Self = Self { is_v6: false, first: 0, last: u32::MAX as u128 };
    const EVERY_V6: Self = Self { is_v6: true, first: 0, last: u128::MAX };

    fn new(first: IpAddr, last: IpAddr) -> Option<Self> {
        match (first, last) {
            (IpAddr::V4(first), IpAddr::V4(last)) => {
                Some(Self { is_v6: false, first: first.to_bits().into(), last: last.to_bits().into() })
            }
            (IpAddr::V6(first), IpAddr::V6(last)) => {
                Some(Self { is_v6: true, first: first.to_bits(), last: last.to_bits() })
            }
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
        let range = match text.parse::<IpNet>() {
            Ok(network) => Self::new(network.network(), network.broadcast()),
            Err(_) => text.split_once('-').and_then(|(first, last)| Self::between(first, last)),
        };
        Vec::from_iter(range)
    }
}

impl Reach {
    pub fn of(ranges: impl IntoIterator<Item = AddressRange>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.is_v6 == kept.is_v6 && next.first <= kept.last.saturating_add(1);
            if touches {
                kept.last = kept.last.max(next.last);
            }
            touches
        });
        let mut reach = Self::default();
        for range in ranges {
            reach.add(range);
        }
        reach
    }

    /// Adds the public blocks that the range covers whole.
    fn add(&mut self, range: AddressRange) {
        let host_bits = if range.is_v6 { 128 - 11 } else { 32 - 8 };
        let first_block = range.first.div_ceil(1 << host_bits);
        let ends_with_a_block = range.last.trailing_ones() >= host_bits;
        let end_block = (range.last >> host_bits) + u128::from(ends_with_a_block);
        for block in first_block..end_block {
            let bit = if range.is_v6 { bit_of_v6_block(block) } else { bit_of_v4_block(block) };
            if let Some(bit) = bit {
                self.0[bit / 128] |= 1 << (bit % 128);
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

/// `None` for a block that is private, loopback, multicast or reserved.
fn bit_of_v4_block(block: u128) -> Option<usize> {
    let number = u8::try_from(block).ok()?;
    let is_public = !matches!(number, 0 | 10 | 127 | 224..);
    is_public.then_some(number.into())
}

/// `None` for a block outside `2000::/3`.
fn bit_of_v6_block(block: u128) -> Option<usize> {
    let number = u8::try_from(block.checked_sub(FIRST_GLOBAL_V6_BLOCK)?).ok()?;
    Some(256 + usize::from(number))
}

impl BitOr for Reach {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, u128::bitor)
    }
}

impl BitAnd for Reach {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, u128::bitand)
    }
}

impl Sub for Reach {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |own, taken| own & !taken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_world(ranges: &str) -> bool {
        !Reach::of(ranges.split(' ').flat_map(AddressRange::read)).world().is_empty()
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
