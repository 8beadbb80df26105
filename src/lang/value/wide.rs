//! Binary floating point with 512 bits, rounded to the nearest even, so that results have Terraform's very digits.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, Sign};
use num_traits::float::FloatCore;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::lang::limits::DECIMAL_EXPONENT;

const BITS: u64 = 512;
/// Enough decimal digits to tell any two numbers apart.
const DIGITS: i64 = 157;

/// `mantissa` times two to the `exponent`. The mantissa is odd or zero, so equal numbers have equal fields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wide {
    mantissa: BigInt,
    exponent: i64,
}

impl Wide {
    fn new(mantissa: BigInt, exponent: i64) -> Self {
        Self::rounded(mantissa, exponent, BITS)
    }

    fn rounded(mantissa: BigInt, exponent: i64, bits: u64) -> Self {
        let excess = mantissa.bits().saturating_sub(bits);
        let kept = if excess == 0 { mantissa } else { divide_to_nearest(&mantissa, &(BigInt::from(1) << excess)) };
        match kept.trailing_zeros() {
            Some(zeros) => Self { mantissa: kept >> zeros, exponent: exponent + (excess + zeros) as i64 },
            None => Self { mantissa: kept, exponent: 0 },
        }
    }

    fn ratio(numerator: &BigInt, denominator: &BigInt, exponent: i64) -> Self {
        let shift = (BITS + 2 + denominator.bits()).saturating_sub(numerator.bits());
        let scaled = numerator << shift;
        let quotient = &scaled / denominator;
        // One more bit records that something was left over, so that it is not taken for a tie.
        let left_over = (scaled % denominator).signum() * denominator.signum();
        Self::new(quotient * 2 + left_over, exponent - shift as i64 - 1)
    }

    /// `digits` times ten to the `power`.
    fn from_decimal(digits: &BigInt, power: i64) -> Self {
        Self::ratio(&(digits * ten_to(power)), &ten_to(-power), 0)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (written, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = written.strip_prefix(['+', '-']).unwrap_or(written);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = [whole, fraction].concat();
        let power = i64::from(power.parse::<i32>().ok()?);
        let is_past_limit = power.abs().max(digits.len() as i64) > DECIMAL_EXPONENT;
        if is_past_limit || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let magnitude = Self::from_decimal(&digits.parse().ok()?, power - fraction.len() as i64);
        let signed = if written.starts_with('-') { magnitude.negated() } else { magnitude };
        signed.within_limits()
    }

    pub fn from_float(float: f64) -> Self {
        let (mantissa, exponent, sign) = FloatCore::integer_decode(float);
        Self::new(BigInt::from(mantissa) * sign, exponent.into())
    }

    pub fn to_float(&self) -> f64 {
        let Self { mantissa, exponent } =
            Self::rounded(self.mantissa.clone(), self.exponent, f64::MANTISSA_DIGITS.into());
        // In two steps, since the whole power of two may be out of range while the result is not.
        let half = exponent as i32 / 2;
        mantissa.to_f64().unwrap_or_default() * 2f64.powi(half) * 2f64.powi(exponent as i32 - half)
    }

    /// Roughly the power of ten.
    fn magnitude(&self) -> i64 {
        ((self.mantissa.bits() as i64 + self.exponent) as f64 * std::f64::consts::LOG10_2).ceil() as i64
    }

    pub fn within_limits(self) -> Option<Self> {
        (self.magnitude().abs() <= DECIMAL_EXPONENT).then_some(self)
    }

    pub fn is_integer(&self) -> bool {
        self.exponent >= 0
    }

    pub fn floor(&self) -> BigInt {
        (&self.mantissa << self.exponent.max(0)) >> (-self.exponent).max(0)
    }

    pub fn truncated(&self) -> Self {
        if self.mantissa.is_negative() { -self.negated().floor() } else { self.floor() }.into()
    }

    pub fn negated(&self) -> Self {
        Self { mantissa: -&self.mantissa, exponent: self.exponent }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let aligned = |number: &Self| &number.mantissa << (number.exponent - exponent);
        Self::new(aligned(self) + aligned(other), exponent)
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::new(&self.mantissa * &other.mantissa, self.exponent + other.exponent)
    }

    /// `other` is not zero.
    pub fn divided_by(&self, other: &Self) -> Self {
        Self::ratio(&self.mantissa, &other.mantissa, self.exponent - other.exponent)
    }

    pub fn order(&self, other: &Self) -> Ordering {
        self.plus(&other.negated()).mantissa.sign().cmp(&Sign::NoSign)
    }

    /// The integer nearest to this number times ten to the `decimals`.
    pub fn scaled(&self, decimals: i64) -> BigInt {
        let numerator = (&self.mantissa * ten_to(decimals)) << self.exponent.max(0);
        divide_to_nearest(&numerator, &(ten_to(-decimals) << (-self.exponent).max(0)))
    }

    /// Without its sign.
    pub fn to_fixed(&self, decimals: usize) -> String {
        with_point(&self.scaled(decimals as i64), decimals as i64)
    }
}

/// One where `power` is negative.
fn ten_to(power: i64) -> BigInt {
    BigInt::from(10).pow(u32::try_from(power).unwrap_or(0))
}

/// `denominator` is positive. A tie goes to the even neighbour.
fn divide_to_nearest(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    let quotient = numerator.abs() / denominator;
    let doubled_rest: BigInt = numerator.abs() % denominator * 2;
    let rounds_up = doubled_rest > *denominator || (doubled_rest == *denominator && quotient.bit(0));
    (quotient + u8::from(rounds_up)) * numerator.signum()
}

/// `scaled` divided by ten to the `decimals`, without its sign.
fn with_point(scaled: &BigInt, decimals: i64) -> String {
    let mut digits = (scaled.abs() * ten_to(-decimals)).to_string();
    if let Ok(decimals @ 1..) = usize::try_from(decimals) {
        digits.insert_str(0, &"0".repeat((decimals + 1).saturating_sub(digits.len())));
        digits.insert(digits.len() - decimals, '.');
    }
    digits
}

impl From<BigInt> for Wide {
    fn from(integer: BigInt) -> Self {
        Self::new(integer, 0)
    }
}

/// The shortest decimal that reads back as the same number.
impl fmt::Display for Wide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mantissa.is_zero() {
            return f.write_str("0");
        }
        let places: Vec<i64> = (0..=DIGITS).map(|digits| digits - self.magnitude()).collect();
        let too_few =
            places.partition_point(|decimals| Self::from_decimal(&self.scaled(*decimals), -decimals) != *self);
        let decimals = too_few as i64 - self.magnitude();
        let sign = if self.mantissa.is_negative() { "-" } else { "" };
        write!(f, "{sign}{}", with_point(&self.scaled(decimals), decimals))
    }
}
