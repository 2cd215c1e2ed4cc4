//! The values of literals.

use crate::Value;
use crate::strconv::{parse_float, parse_integer};

/// The value of a number, in the type that it has when nothing else decides.
pub(super) fn number(text: &[u8]) -> Option<Value> {
    if let Some(text) = text.strip_suffix(b"i") {
        return complex(text);
    }
    let looks_fractional = text.iter().any(|byte| b".eEpP".contains(byte));
    let Ok(integer) = parse_integer(text, 0) else {
        return parse_float(text).filter(|_| looks_fractional).map(Value::from);
    };
    let signed = matches!(text, [b'+' | b'-', ..]);
    match i64::try_from(integer) {
        // Go overlooks that `-0x1e` is hexadecimal, and takes its `e` for an exponent.
        Ok(integer) if signed && looks_fractional => Some((integer as f64).into()),
        Ok(integer) => Some(Value::Int(integer)),
        Err(_) => (!signed).then_some(Value::Uint64(integer as u64)),
    }
}

fn complex(text: &[u8]) -> Option<Value> {
    if let Some(imaginary) = parse_float(text) {
        return Some(Value::Complex(0.0, imaginary));
    }
    let split = (1..text.len()).find(|&index| b"+-".contains(&text[index]) && !b"eEpP".contains(&text[index - 1]))?;
    Some(Value::Complex(parse_float(&text[..split])?, parse_float(&text[split..])?))
}
