//! Splits roots across the jobs of a CI matrix.

use std::str::FromStr;

use super::hash;
use super::report::ShardReport;

/// One of several parts, counted from 1.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    index: u16,
    count: u16,
}

impl Shard {
    /// Depends on the name alone, so that adding a root moves no other.
    pub fn holds(self, name: &str) -> bool {
        hash::number(hash::start([name])) % u64::from(self.count) + 1 == u64::from(self.index)
    }

    /// `names` are those of every shard's roots.
    pub fn report<'n>(self, names: impl Iterator<Item = &'n str>) -> ShardReport {
        let mut names: Vec<_> = names.collect();
        names.sort_unstable();
        ShardReport { index: self.index, count: self.count, run: hash::of(names) }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let (Ok(index), Ok(count)) = (index.parse(), count.parse())
            && (1..=count).contains(&index)
        {
            return Ok(Self { index, count });
        }
        Err("write I/N with I from 1 to N, such as 2/4")
    }
}
