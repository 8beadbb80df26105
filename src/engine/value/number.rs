//! Numbers: exact 64-bit integers, and doubles for fractions. What fits neither is an error, never rounded.

use std::cmp::Ordering;
use std::fmt;

use crate::engine::error::{Result, error, fail};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Whole(i64),
    /// Finite, and never a whole number.
    Fraction(f64),
}

pub const OUT_OF_RANGE: &str = "a number does not fit in 64 bits; write it as a string";

impl Number {
    pub fn from_float(float: f64) -> Result<Self> {
        if !float.is_finite() || float.abs() >= i64::MAX as f64 {
            fail!("{OUT_OF_RANGE}");
        }
        Ok(if float.fract() == 0.0 { Self::Whole(float as i64) } else { Self::Fraction(float) })
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse().map(Self::Whole).ok().or_else(|| Self::from_float(text.parse().ok()?).ok())
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Fraction(fraction) => fraction,
        }
    }

    pub fn order(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(&b),
            _ => self.float().total_cmp(&other.float()),
        }
    }

    pub fn plus(self, other: Self) -> Result<Self> {
        self.combine(other, i64::checked_add, |a, b| a + b)
    }

    pub fn minus(self, other: Self) -> Result<Self> {
        self.combine(other, i64::checked_sub, |a, b| a - b)
    }

    pub fn times(self, other: Self) -> Result<Self> {
        self.combine(other, i64::checked_mul, |a, b| a * b)
    }

    pub fn divided_by(self, other: Self) -> Result<Self> {
        match self.remainder(other)? {
            Self::Whole(0) => self.combine(other, i64::checked_div, |a, b| a / b),
            _ => Self::from_float(without_noise(self.float() / other.float())),
        }
    }

    pub fn remainder(self, other: Self) -> Result<Self> {
        if other == Self::Whole(0) {
            fail!("cannot divide by zero");
        }
        self.combine(other, i64::checked_rem, |a, b| a % b)
    }

    fn combine(self, other: Self, exact: fn(i64, i64) -> Option<i64>, near: fn(f64, f64) -> f64) -> Result<Self> {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => exact(a, b).map(Self::Whole).ok_or_else(|| error!("{OUT_OF_RANGE}")),
            _ => Self::from_float(without_noise(near(self.float(), other.float()))),
        }
    }
}

/// Makes 0.1 + 0.2 equal 0.3, as it does with Terraform's 512 bits.
fn without_noise(float: f64) -> f64 {
    let rounded = |digits: usize| format!("{float:.digits$e}").parse().unwrap_or(float);
    if rounded(14) == rounded(11) { rounded(11) } else { float }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Fraction(fraction) => fraction.fmt(f),
        }
    }
}
