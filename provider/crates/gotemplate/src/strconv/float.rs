//! Floating-point numbers as `strconv.FormatFloat` writes them.

/// Beyond this many digits, every digit of a `float64` is zero.
const MAX_DIGITS: usize = 1100;

/// The decimal digits of a finite number's magnitude.
#[derive(Debug)]
pub struct Digits {
    /// In ASCII, with no zero at either end. Zero has none.
    pub digits: Vec<u8>,
    /// The power of ten of the first digit.
    pub exponent: i32,
}

impl Digits {
    /// The fewest digits that identify `number`.
    pub fn shortest(number: f64) -> Self {
        Self::from_scientific(&format!("{:e}", number.abs()))
    }

    fn rounded(number: f64, significant: usize) -> Self {
        Self::from_scientific(&format!("{:.*e}", significant.clamp(1, MAX_DIGITS) - 1, number.abs()))
    }

    fn from_scientific(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let digits = mantissa.trim_end_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).collect();
        Self { digits, exponent: exponent.parse().unwrap_or(0) }
    }

    fn at(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(b'0')
    }
}

/// Writes the magnitude of a finite number for one of the verbs `b e E f g G x X`. No precision means the shortest.
pub(crate) fn format_float(number: f64, verb: u8, precision: Option<usize>) -> Vec<u8> {
    let mut output = Vec::new();
    match (verb.to_ascii_lowercase(), precision) {
        (b'b', _) => {
            let (mantissa, exponent) = binary_parts(number);
            output = format!("{mantissa}p{:+}", exponent - 52).into_bytes();
        }
        (b'x', _) => output = hexadecimal_form(number, precision).into_bytes(),
        (b'e', Some(precision)) => write_exponent_form(&mut output, &Digits::rounded(number, precision + 1), precision),
        (b'f', Some(precision)) => {
            output = format!("{:.*}", precision.min(MAX_DIGITS), number.abs()).into_bytes();
            output.resize(output.len() + precision.saturating_sub(MAX_DIGITS), b'0');
        }
        (_, Some(precision)) => write_general_form(&mut output, &Digits::rounded(number, precision), precision.max(1)),
        (_, None) => write_general_form(&mut output, &Digits::shortest(number), 6),
    }
    if verb.is_ascii_uppercase() {
        output.make_ascii_uppercase();
    }
    output
}

fn write_general_form(output: &mut Vec<u8>, digits: &Digits, exponent_from: usize) {
    if digits.exponent < -4 || i64::from(digits.exponent) >= exponent_from as i64 {
        write_exponent_form(output, digits, digits.digits.len().saturating_sub(1));
    } else {
        write_fixed_form(output, digits);
    }
}

/// Writes `d.ddde±dd`, with `precision` digits after the point.
pub fn write_exponent_form(output: &mut Vec<u8>, digits: &Digits, precision: usize) {
    output.push(digits.at(0));
    if precision > 0 {
        output.push(b'.');
        output.extend((1..=precision).map(|index| digits.at(index as i64)));
    }
    output.extend_from_slice(format!("e{:+03}", digits.exponent).as_bytes());
}

/// Writes all the digits, without an exponent.
pub fn write_fixed_form(output: &mut Vec<u8>, digits: &Digits) {
    let point = i64::from(digits.exponent) + 1;
    output.extend((point.min(1) - 1..point).map(|index| digits.at(index)));
    if digits.digits.len() as i64 > point {
        output.push(b'.');
        output.extend((point..digits.digits.len() as i64).map(|index| digits.at(index)));
    }
}

/// The 53-bit mantissa, and the power of two of its highest bit.
fn binary_parts(number: f64) -> (u64, i32) {
    let bits = number.to_bits();
    let fraction = bits & ((1 << 52) - 1);
    match (bits >> 52 & 0x7ff) as i32 {
        0 => (fraction, -1022),
        biased => (fraction | 1 << 52, biased - 1023),
    }
}

fn hexadecimal_form(number: f64, precision: Option<usize>) -> String {
    const FRACTION_DIGITS: usize = 13;
    let (mut mantissa, mut exponent) = binary_parts(number);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = mantissa.leading_zeros() - 11;
        mantissa <<= shift;
        exponent -= shift as i32;
    }
    if let Some(kept) = precision.filter(|&kept| kept < FRACTION_DIGITS) {
        let dropped = 4 * (FRACTION_DIGITS - kept);
        let half_to_even = (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
        mantissa = (mantissa + half_to_even) >> dropped << dropped;
        if mantissa >> 53 != 0 {
            mantissa >>= 1;
            exponent += 1;
        }
    }
    let mut fraction = format!("{:013x}", mantissa & ((1 << 52) - 1)).trim_end_matches('0').to_owned();
    fraction.extend(std::iter::repeat_n('0', precision.unwrap_or(0).saturating_sub(fraction.len())));
    let point = if fraction.is_empty() { "" } else { "." };
    format!("0x{}{point}{fraction}p{exponent:+03}", mantissa >> 52)
}
