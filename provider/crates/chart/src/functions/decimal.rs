//! Exact decimal arithmetic, which is why `addf 0.1 0.2` is `0.3`.

use keelson_gotemplate::strconv::Digits;
use keelson_gotemplate::{Error, ErrorKind, Result};
use num_bigint::{BigInt, Sign};

/// A quotient is rounded to this many places after the point.
const QUOTIENT_PLACES: i64 = 16;
/// Far outside the range of a float, and still quick to compute with.
const MAX_DIGITS: u64 = 10_000;

/// `units` × 10 ^ `exponent`.
pub(super) struct Decimal {
    units: BigInt,
    exponent: i64,
}

impl Decimal {
    /// The shortest decimal that identifies `number`.
    pub(super) fn new(number: f64) -> Result<Self> {
        if !number.is_finite() {
            return Err(Error::new(format_args!("cannot compute with {number}")));
        }
        let Digits { digits, exponent } = Digits::shortest(number);
        let magnitude = digits.iter().fold(0, |units, digit| units * 10 + i64::from(digit - b'0'));
        let units = BigInt::from(if number < 0.0 { -magnitude } else { magnitude });
        Ok(Self { units, exponent: i64::from(exponent) + 1 - digits.len() as i64 })
    }

    pub(super) fn to_float(&self) -> f64 {
        format!("{}e{}", self.units, self.exponent).parse().unwrap_or(0.0)
    }

    pub(super) fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Self::bounded(self.in_units_of(exponent) + other.in_units_of(exponent), exponent)
    }

    pub(super) fn subtract(self, other: Self) -> Result<Self> {
        self.add(Self { units: -other.units, ..other })
    }

    pub(super) fn multiply(self, other: Self) -> Result<Self> {
        Self::bounded(self.units * other.units, self.exponent + other.exponent)
    }

    /// Halves round away from zero.
    pub(super) fn divide(self, divisor: Self) -> Result<Self> {
        if divisor.units.sign() == Sign::NoSign {
            return Err(Error::new("decimal division by 0"));
        }
        let sign = self.units.sign() * divisor.units.sign();
        let dividend = Self { exponent: self.exponent + QUOTIENT_PLACES, ..self };
        let exponent = dividend.exponent.min(divisor.exponent);
        let [dividend, divisor] = [dividend, divisor].map(|number| number.in_units_of(exponent).into_parts().1);
        let rounded = (dividend * 2u8 + &divisor) / (divisor * 2u8);
        Self::bounded(BigInt::from_biguint(sign, rounded), -QUOTIENT_PLACES)
    }

    fn in_units_of(self, exponent: i64) -> BigInt {
        self.units * BigInt::from(10).pow((self.exponent - exponent) as u32)
    }

    fn bounded(units: BigInt, exponent: i64) -> Result<Self> {
        if units.bits() / 3 + exponent.unsigned_abs() > MAX_DIGITS {
            return Err(Error::of_kind(ErrorKind::Limit, format_args!("the result has more than {MAX_DIGITS} digits")));
        }
        Ok(Self { units, exponent })
    }
}
