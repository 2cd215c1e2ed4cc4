//! Numbers in Go's syntax.

/// Why text is not an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IntegerError {
    /// It is not written as one.
    #[error("invalid syntax")]
    Syntax,
    /// Its magnitude needs more than 64 bits.
    #[error("value out of range")]
    Range,
}

/// Reads a signed integer. In base 0 a prefix chooses the base, and underscores may separate digits.
pub fn parse_integer(text: &[u8], base: u32) -> Result<i128, IntegerError> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned {
        _ if base != 0 => (base, unsigned),
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'o' | b'O', digits @ ..] => (8, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.is_empty() {
        return Err(IntegerError::Syntax);
    }
    let mut magnitude: u64 = 0;
    for &byte in digits.iter().filter(|&&byte| base != 0 || byte != b'_') {
        let digit = char::from(byte).to_digit(radix).ok_or(IntegerError::Syntax)?;
        let shifted = magnitude.checked_mul(radix.into());
        magnitude = shifted.and_then(|shifted| shifted.checked_add(digit.into())).ok_or(IntegerError::Range)?;
    }
    if !underscores_separate_digits(unsigned) {
        return Err(IntegerError::Syntax);
    }
    Ok(if negative { -i128::from(magnitude) } else { magnitude.into() })
}

/// `strconv.ParseFloat`. A number too large for a `float64` is not one.
pub fn parse_float(text: &[u8]) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    if unsigned.eq_ignore_ascii_case(b"inf") || unsigned.eq_ignore_ascii_case(b"infinity") {
        return Some(if negative { f64::NEG_INFINITY } else { f64::INFINITY });
    }
    if text.eq_ignore_ascii_case(b"nan") {
        return Some(f64::NAN);
    }
    if !matches!(unsigned.first(), Some(b'0'..=b'9' | b'.')) || !underscores_separate_digits(unsigned) {
        return None;
    }
    let plain = std::str::from_utf8(unsigned).ok()?.replace('_', "").to_ascii_lowercase();
    let magnitude = match plain.strip_prefix("0x") {
        Some(hexadecimal) => parse_hexadecimal_float(hexadecimal)?,
        None => plain.parse().ok()?,
    };
    magnitude.is_finite().then_some(if negative { -magnitude } else { magnitude })
}

fn parse_hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = parse_integer(exponent.as_bytes(), 10).ok()? - 4 * fraction.len() as i128;
    let mut bits: u128 = 0;
    for character in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(character.to_digit(16)?);
        if bits >> 120 == 0 {
            bits = bits << 4 | digit;
        } else {
            // Digits beyond the precision only decide which way a tie rounds.
            bits |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Whether each underscore has a digit after it, and a digit or the base prefix before it.
fn underscores_separate_digits(text: &[u8]) -> bool {
    let prefix = match text {
        [b'0', letter, ..] => letter.to_ascii_lowercase(),
        _ => 0,
    };
    let is_digit = |byte: &u8| if prefix == b'x' { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    memchr::memchr_iter(b'_', text).all(|index| {
        let follows_prefix = index == 2 && matches!(prefix, b'x' | b'o' | b'b');
        (follows_prefix || text[..index].last().is_some_and(is_digit)) && text.get(index + 1).is_some_and(is_digit)
    })
}
