//! Numbers as a plan has them: of one kind, and sometimes written as strings.

use std::cmp::Ordering;

use cel::common::types::{CelDouble, CelInt, CelString, CelUInt};
use cel::common::value::Val;

use super::values::Boxed;

/// A longer text is not tried as a number, so that comparing it takes no time.
const LONGEST_NUMBER: usize = 512;

#[derive(Clone, Copy)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    /// Both operands as numbers, if one is a number and the other is or spells one.
    pub fn pair(left: &dyn Val, right: &dyn Val) -> Option<(Self, Self)> {
        match (Self::of(left), Self::of(right)) {
            (None, None) => None,
            (a, b) => a.or_else(|| Self::spelt(left)).zip(b.or_else(|| Self::spelt(right))),
        }
    }

    fn of(value: &dyn Val) -> Option<Self> {
        (value.downcast_ref::<CelInt>().map(|whole| Self::Whole((*whole.inner()).into())))
            .or_else(|| value.downcast_ref::<CelUInt>().map(|whole| Self::Whole((*whole.inner()).into())))
            .or_else(|| value.downcast_ref::<CelDouble>().map(|real| Self::Real(*real.inner())))
    }

    pub fn spelt(value: &dyn Val) -> Option<Self> {
        let text = value.downcast_ref::<CelString<'_>>().filter(|text| text.len() <= LONGEST_NUMBER)?.inner();
        let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real);
        text.parse().ok().map(Self::Whole).or_else(real)
    }

    fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Some(a.cmp(&b)),
            _ => self.real().partial_cmp(&other.real()),
        }
    }

    /// Two integers give an integer, as in CEL. `None` on overflow and on division by zero.
    pub fn combine(
        self,
        other: Self,
        whole: fn(i128, i128) -> Option<i128>,
        real: fn(f64, f64) -> f64,
    ) -> Option<Boxed<'static>> {
        if let (Self::Whole(a), Self::Whole(b)) = (self, other) {
            return Some(Box::new(CelInt::from(i64::try_from(whole(a, b)?).ok()?)));
        }
        let result = Some(real(self.real(), other.real())).filter(|result| result.is_finite())?;
        Some(Box::new(CelDouble::from(result)))
    }
}
