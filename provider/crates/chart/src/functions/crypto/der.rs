//! As much of DER and PEM as keys and certificates need.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use num_bigint::BigUint;

pub(super) const BOOLEAN: u8 = 0x01;
pub(super) const INTEGER: u8 = 0x02;
pub(super) const BIT_STRING: u8 = 0x03;
pub(super) const OCTET_STRING: u8 = 0x04;
pub(super) const NULL: u8 = 0x05;
pub(super) const IDENTIFIER: u8 = 0x06;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;

/// The tag `[number]` on a plain value.
pub(super) const fn implicit(number: u8) -> u8 {
    0x80 | number
}

/// The tag `[number]` around another element.
pub(super) const fn explicit(number: u8) -> u8 {
    0xa0 | number
}

pub(super) fn element(tag: u8, contents: &[u8]) -> Vec<u8> {
    let length = contents.len().to_be_bytes();
    let significant = &length[contents.len().leading_zeros() as usize / 8..];
    match contents.len() {
        short @ ..0x80 => [&[tag, short as u8], contents].concat(),
        _ => [&[tag, 0x80 | significant.len() as u8], significant, contents].concat(),
    }
}

pub(super) fn sequence(elements: &[Vec<u8>]) -> Vec<u8> {
    element(SEQUENCE, &elements.concat())
}

pub(super) fn integer(number: &BigUint) -> Vec<u8> {
    element(INTEGER, &num_bigint::BigInt::from(number.clone()).to_signed_bytes_be())
}

pub(super) fn bit_string(bytes: &[u8]) -> Vec<u8> {
    element(BIT_STRING, &[&[0], bytes].concat())
}

/// Elements that are still to be read.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    /// The contents of the next element. If it has another tag, it stays unread.
    pub(super) fn read(&mut self, tag: u8) -> Option<&'a [u8]> {
        let (length, rest) = match *self.0.strip_prefix(&[tag])? {
            [short @ ..=0x7f, ref rest @ ..] => (short.into(), rest),
            [size @ 0x81..=0x83, ref rest @ ..] => {
                let (length, rest) = rest.split_at_checked(usize::from(size & 0x7f))?;
                (length.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)), rest)
            }
            _ => return None,
        };
        let (contents, rest) = rest.split_at_checked(length)?;
        self.0 = rest;
        Some(contents)
    }

    pub(super) fn enter(&mut self, tag: u8) -> Option<Self> {
        self.read(tag).map(Self)
    }
}

pub(super) fn to_pem(label: &str, der: &[u8]) -> String {
    const BYTES_PER_LINE: usize = 48;
    let lines: String = der.chunks(BYTES_PER_LINE).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

/// The label and the contents of the first block.
pub(super) fn from_pem(text: &[u8]) -> Option<(String, Vec<u8>)> {
    let text = String::from_utf8_lossy(text);
    let mut lines = text.lines().map(str::trim_end);
    let label = lines.find_map(|line| line.strip_prefix("-----BEGIN ")?.strip_suffix("-----"))?;
    let end = format!("-----END {label}-----");
    let length = lines.clone().position(|line| line == end)?;
    let encoded: String =
        lines.take(length).filter(|line| !line.contains(':')).flat_map(str::split_whitespace).collect();
    Some((label.to_owned(), STANDARD.decode(encoded).ok()?))
}
