//! Numbers. Terraform computes with 512 bits; most numbers are small integers, which skip that.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::wide::Wide;
use crate::lang::error::{Result, error, fail};

#[derive(Debug, Clone, PartialEq)]
pub enum Number {
    Whole(i64),
    /// What `pow` and `log` give, and every fraction of `main.json`. Never a whole number.
    Double(f64),
    /// Never a whole number that fits in 64 bits.
    Wide(Arc<Wide>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

pub const OUT_OF_RANGE: &str = "a number does not fit in 64 bits; write it as a string";

impl Number {
    pub const ZERO: Self = Self::Whole(0);

    pub fn from_float(float: f64) -> Result<Self> {
        match float {
            _ if !float.is_finite() => fail!("the result is not a finite number"),
            _ if float.fract() != 0.0 => Ok(Self::Double(float)),
            _ if float.abs() < i64::MAX as f64 => Ok(Self::Whole(float as i64)),
            _ => Self::parse(&float.to_string()).ok_or_else(|| error!("{OUT_OF_RANGE}")),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse().map(Self::Whole).ok().or_else(|| Wide::parse(text).map(Self::from))
    }

    pub fn float(&self) -> f64 {
        match self {
            Self::Whole(whole) => *whole as f64,
            Self::Double(double) => *double,
            Self::Wide(wide) => wide.to_float(),
        }
    }

    fn wide(&self) -> Wide {
        match self {
            Self::Whole(whole) => BigInt::from(*whole).into(),
            Self::Double(double) => Wide::from_float(*double),
            Self::Wide(wide) => Wide::clone(wide),
        }
    }

    /// `None` for a fraction.
    pub fn to_integer(&self) -> Option<BigInt> {
        let wide = self.wide();
        wide.is_integer().then(|| wide.floor())
    }

    pub fn floor(&self) -> Self {
        self.wide().floor().into()
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Double(double) => Self::Double(-double),
            _ => self.wide().negated().into(),
        }
    }

    pub fn is_negative(&self) -> bool {
        self.order(&Self::ZERO).is_lt()
    }

    /// Without its sign, rounded to `decimals` places.
    pub fn to_fixed(&self, decimals: usize) -> String {
        self.wide().to_fixed(decimals)
    }

    /// So many leading digits, rounded, or else all of them; and the power of ten of the first.
    pub fn significant_digits(&self, count: Option<usize>) -> (String, i64) {
        let text = self.to_string().replace('-', "");
        let all = text.replace('.', "");
        let shortest = all.trim_start_matches('0');
        if shortest.is_empty() {
            return ("0".repeat(count.unwrap_or(1)), 0);
        }
        let before_point = text.find('.').unwrap_or(text.len());
        let leading_zeros = all.len() - shortest.len();
        let power = before_point as i64 - 1 - leading_zeros as i64;
        let Some(count) = count else { return (shortest.to_owned(), power) };
        let rounded = self.wide().scaled(count as i64 - 1 - power).magnitude().to_string();
        // Rounding up may have added a digit.
        (rounded.chars().take(count).collect(), power + rounded.len() as i64 - count as i64)
    }

    pub fn order(&self, other: &Self) -> Ordering {
        // A double stands for the decimal that it prints as, so `pow(0.1, 1)` equals `0.1`.
        let decimal = |number: &Self| match number {
            Self::Double(double) => Wide::parse(&double.to_string()).unwrap_or_else(|| number.wide()),
            _ => number.wide(),
        };
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(b),
            (Self::Wide(_), _) | (_, Self::Wide(_)) => decimal(self).order(&decimal(other)),
            _ => self.float().total_cmp(&other.float()),
        }
    }

    pub fn compute(&self, operation: Arithmetic, other: &Self) -> Result<Self> {
        if let Some(whole) = self.compute_exactly(operation, other)? {
            return Ok(whole);
        }
        let (left, right) = (self.wide(), other.wide());
        let result = match operation {
            Arithmetic::Add => left.plus(&right),
            Arithmetic::Subtract => left.plus(&right.negated()),
            Arithmetic::Multiply => left.times(&right),
            Arithmetic::Divide => left.divided_by(&right),
            Arithmetic::Remainder => left.plus(&left.divided_by(&right).truncated().times(&right).negated()),
        };
        result.within_limits().map(Self::from).ok_or_else(|| error!("a number is too large or too small"))
    }

    /// `Some` when the operands and the result are all 64-bit integers.
    fn compute_exactly(&self, operation: Arithmetic, other: &Self) -> Result<Option<Self>> {
        if matches!(operation, Arithmetic::Divide | Arithmetic::Remainder) && *other == Self::ZERO {
            fail!("cannot divide by zero");
        }
        let (&Self::Whole(left), &Self::Whole(right)) = (self, other) else { return Ok(None) };
        let whole = match operation {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => left.checked_mul(right),
            Arithmetic::Divide => left.checked_div(right).filter(|_| left.checked_rem(right) == Some(0)),
            Arithmetic::Remainder => left.checked_rem(right),
        };
        Ok(whole.map(Self::Whole))
    }

    /// The arithmetic of `main.json`: exact integers, and doubles for fractions.
    pub fn compute_in_64_bits(&self, operation: Arithmetic, other: &Self) -> Result<Self> {
        if let Some(whole) = self.compute_exactly(operation, other)? {
            return Ok(whole);
        }
        let (left, right) = (self.float(), other.float());
        let result = match operation {
            Arithmetic::Divide => left / right,
            _ if matches!((self, other), (Self::Whole(_), Self::Whole(_))) => fail!("{OUT_OF_RANGE}"),
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Remainder => left % right,
        };
        Self::from_float(without_noise(result))?.in_64_bits()
    }

    /// Rounds a fraction to a double, and refuses an integer that would be rounded.
    pub fn in_64_bits(&self) -> Result<Self> {
        match self {
            Self::Wide(wide) if wide.to_float().abs() < i64::MAX as f64 => Self::from_float(wide.to_float()),
            Self::Wide(_) => fail!("{OUT_OF_RANGE}"),
            _ => Ok(self.clone()),
        }
    }
}

/// Makes 0.1 + 0.2 equal 0.3, as it does with Terraform's 512 bits.
fn without_noise(float: f64) -> f64 {
    let rounded = |digits: usize| format!("{float:.digits$e}").parse().unwrap_or(float);
    if rounded(14) == rounded(11) { rounded(11) } else { float }
}

impl From<Wide> for Number {
    fn from(wide: Wide) -> Self {
        let whole = wide.is_integer().then(|| wide.floor().to_i64()).flatten();
        whole.map_or_else(|| Self::Wide(Arc::new(wide)), Self::Whole)
    }
}

impl From<BigInt> for Number {
    fn from(integer: BigInt) -> Self {
        Wide::from(integer).into()
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Double(double) => double.fmt(f),
            Self::Wide(wide) => wide.fmt(f),
        }
    }
}
