//! Base 64, base 32 and checksums.

use aws_lc_rs::digest;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use keelson_gotemplate::{Functions, Str};

const BASE32_DIGITS: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

pub(super) fn register(functions: &mut Functions) {
    functions.add("b64enc", |text: Str| STANDARD.encode(text));
    functions.add("b32enc", |text: Str| encode_base32(&text));
    // A failure is the result, as text.
    functions.add("b64dec", |text: Str| decode_base64(&text).unwrap_or_else(|error| error.to_string().into()));
    functions.add("b32dec", |text: Str| decode_base32(&text).unwrap_or_else(|error| error.to_string().into()));

    for (name, algorithm) in
        [("sha1sum", &digest::SHA1_FOR_LEGACY_USE_ONLY), ("sha256sum", &digest::SHA256), ("sha512sum", &digest::SHA512)]
    {
        functions.add(name, move |text: Str| hexadecimal(digest::digest(algorithm, &text).as_ref()));
    }
    functions.add("adler32sum", |text: Str| adler32(&text).to_string());
}

#[derive(Debug, thiserror::Error)]
#[error("illegal base{base} data at input byte {position}")]
pub(super) struct Corrupt {
    base: u8,
    position: usize,
}

pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn adler32(bytes: &[u8]) -> u32 {
    const MODULUS: u32 = 65521;
    let (low, high) = bytes.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % MODULUS;
        (low, (high + low) % MODULUS)
    });
    high << 16 | low
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Collects digits of a few bits each into bytes. Bits that are left over are ignored.
#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    pending: u16,
    pending_count: u8,
}

impl Bits {
    fn push(&mut self, digit: u8, width: u8) {
        self.pending = self.pending << width | u16::from(digit);
        self.pending_count += width;
        if self.pending_count >= 8 {
            self.pending_count -= 8;
            self.bytes.push((self.pending >> self.pending_count) as u8);
        }
    }
}

/// Decodes as Go does: line breaks may be anywhere, padding is required, and an error has Go's position.
pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>, Corrupt> {
    let corrupt = |position| Corrupt { base: 64, position };
    let mut symbols = text.iter().copied().enumerate().filter(|(_, byte)| !is_line_break(*byte));
    let mut bits = Bits::default();
    let mut in_group = 0;
    while let Some((position, byte)) = symbols.next() {
        let digit = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            b'=' if in_group >= 2 => {
                match if in_group == 2 { symbols.next() } else { Some((position, b'=')) } {
                    None => return Err(corrupt(text.len())),
                    Some((_, b'=')) => {}
                    Some((position, _)) => return Err(corrupt(position - 1)),
                }
                return symbols.next().map_or(Ok(bits.bytes), |(position, _)| Err(corrupt(position)));
            }
            _ => return Err(corrupt(position)),
        };
        bits.push(digit, 6);
        in_group = (in_group + 1) % 4;
    }
    if in_group == 0 { Ok(bits.bytes) } else { Err(corrupt(text.len() - in_group)) }
}

fn encode_base32(bytes: &[u8]) -> Vec<u8> {
    let mut output = Vec::new();
    for group in bytes.chunks(5) {
        let number = group.iter().fold(0u64, |number, &byte| number << 8 | u64::from(byte)) << (8 * (5 - group.len()));
        let digits = (0..(group.len() * 8).div_ceil(5)).map(|index| number >> (35 - 5 * index) & 31);
        output.extend(digits.map(|digit| BASE32_DIGITS[digit as usize]));
    }
    output.resize(output.len().next_multiple_of(8), b'=');
    output
}

fn decode_base32(text: &[u8]) -> Result<Vec<u8>, Corrupt> {
    let corrupt = |position| Corrupt { base: 32, position };
    let text: Vec<u8> = text.iter().copied().filter(|&byte| !is_line_break(byte)).collect();
    let mut bits = Bits::default();
    for (position, byte) in text.iter().enumerate() {
        let in_group = position % 8;
        if *byte == b'=' && in_group >= 2 && text.len() - position <= 8 {
            let padding = text.get(position + 1..position + 8 - in_group).ok_or(corrupt(text.len()))?;
            return match padding.iter().position(|&byte| byte != b'=') {
                Some(offset) => Err(corrupt(position + offset)),
                None if matches!(in_group, 3 | 6) => Err(corrupt(position)),
                None => Ok(bits.bytes),
            };
        }
        bits.push(BASE32_DIGITS.iter().position(|digit| digit == byte).ok_or(corrupt(position))? as u8, 5);
    }
    if text.len().is_multiple_of(8) { Ok(bits.bytes) } else { Err(corrupt(text.len() / 8 * 8)) }
}
