//! Go's view of bytes as characters.

use unicode_general_category::{GeneralCategory, get_general_category};

/// The first character and its length. A byte that is not UTF-8 is U+FFFD, of length 1.
#[inline]
pub fn decode(text: &[u8]) -> Option<(char, usize)> {
    let first = *text.first()?;
    if first.is_ascii() {
        return Some((first.into(), 1));
    }
    let valid = text[..text.len().min(4)].utf8_chunks().next()?.valid();
    Some(valid.chars().next().map_or((char::REPLACEMENT_CHARACTER, 1), |character| (character, character.len_utf8())))
}

/// Each character, as [`decode`] gives it, with its bytes.
pub fn characters(mut text: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (character, length) = decode(text)?;
        let (bytes, rest) = text.split_at(length);
        text = rest;
        Some((character, bytes))
    })
}

/// Whether an item of [`characters`] stands for a byte that is not UTF-8.
pub fn is_invalid(character: char, bytes: &[u8]) -> bool {
    character == char::REPLACEMENT_CHARACTER && bytes.len() == 1
}

/// Appends a character as UTF-8.
#[inline]
pub fn push(output: &mut Vec<u8>, character: char) {
    output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// The two letters of the character's general category, such as `Lu`.
pub fn category(character: char) -> &'static str {
    get_general_category(character).abbreviation()
}

/// `unicode.IsLetter`
pub fn is_letter(character: char) -> bool {
    if character.is_ascii() { character.is_ascii_alphabetic() } else { category(character).starts_with('L') }
}

/// `unicode.IsDigit`
pub fn is_digit(character: char) -> bool {
    character.is_ascii_digit() || get_general_category(character) == GeneralCategory::DecimalNumber
}

/// `unicode.IsPrint`: a letter, mark, number, punctuation mark or symbol, or the ASCII space.
pub fn is_printable(character: char) -> bool {
    if character.is_ascii() { !character.is_ascii_control() } else { !category(character).starts_with(['C', 'Z']) }
}
