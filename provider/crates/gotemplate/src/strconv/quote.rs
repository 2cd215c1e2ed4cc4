//! Go's string and character literals.

use crate::unicode;

/// The escapes that are one letter, and what they stand for.
const LETTER_ESCAPES: [(u8, u8); 7] =
    [(b'a', 0x07), (b'b', 0x08), (b'f', 0x0c), (b'n', b'\n'), (b'r', b'\r'), (b't', b'\t'), (b'v', 0x0b)];

/// Which characters a literal escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escape {
    Unprintable,
    NonAscii,
}

/// Appends `text` in double quotes, as `%q` does.
pub fn quote(output: &mut Vec<u8>, text: &[u8]) {
    quote_with(output, text, b'"', Escape::Unprintable);
}

pub(crate) fn quote_with(output: &mut Vec<u8>, text: &[u8], mark: u8, escape: Escape) {
    output.reserve(text.len() + 2);
    output.push(mark);
    let plain = text.iter().take_while(|&&byte| matches!(byte, b' '..=b'~') && byte != mark && byte != b'\\').count();
    output.extend_from_slice(&text[..plain]);
    for (character, bytes) in unicode::characters(&text[plain..]) {
        let shown = character.is_ascii() || escape == Escape::Unprintable && !unicode::is_invalid(character, bytes);
        if bytes == [mark] || character == '\\' {
            output.extend_from_slice(&[b'\\', bytes[0]]);
        } else if shown && unicode::is_printable(character) {
            output.extend_from_slice(bytes);
        } else {
            write_escape(output, character, bytes);
        }
    }
    output.push(mark);
}

fn write_escape(output: &mut Vec<u8>, character: char, bytes: &[u8]) {
    if let Some((letter, _)) = LETTER_ESCAPES.iter().find(|(_, meaning)| bytes == [*meaning]) {
        return output.extend_from_slice(&[b'\\', *letter]);
    }
    let escape = match (bytes, u32::from(character)) {
        ([byte], _) => format!("\\x{byte:02x}"),
        (_, code @ ..0x1_0000) => format!("\\u{code:04x}"),
        (_, code) => format!("\\U{code:08x}"),
    };
    output.extend_from_slice(escape.as_bytes());
}

/// One unit of a literal: `\xff` and `\377` are bytes, and all else is a character.
enum Unit {
    Byte(u8),
    Character(char),
}

/// Reads what is between the double quotes of a string literal.
pub(crate) fn unquote(mut body: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::with_capacity(body.len());
    while !body.is_empty() {
        match read_unit(&mut body, b'"')? {
            Unit::Byte(byte) => text.push(byte),
            Unit::Character(character) => unicode::push(&mut text, character),
        }
    }
    Some(text)
}

/// Reads what is between the single quotes of a character literal.
pub(crate) fn unquote_character(mut body: &[u8]) -> Option<u32> {
    let code = match read_unit(&mut body, b'\'')? {
        Unit::Byte(byte) => byte.into(),
        Unit::Character(character) => character.into(),
    };
    body.is_empty().then_some(code)
}

fn read_unit(text: &mut &[u8], mark: u8) -> Option<Unit> {
    let number = |digits: std::ops::Range<usize>, radix| {
        text.get(digits)?.iter().try_fold(0u32, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
    };
    let (unit, length) = match **text {
        [b'\\', b'x', ..] => (Unit::Byte(number(2..4, 16)? as u8), 4),
        [b'\\', b'0'..=b'7', ..] => (Unit::Byte(number(1..4, 8)?.try_into().ok()?), 4),
        [b'\\', b'u', ..] => (Unit::Character(char::from_u32(number(2..6, 16)?)?), 6),
        [b'\\', b'U', ..] => (Unit::Character(char::from_u32(number(2..10, 16)?)?), 10),
        [b'\\', escaped, ..] if escaped == mark || escaped == b'\\' => (Unit::Byte(escaped), 2),
        [b'\\', escaped, ..] => (Unit::Byte(LETTER_ESCAPES.iter().find(|(letter, _)| *letter == escaped)?.1), 2),
        _ => unicode::decode(text).map(|(character, length)| (Unit::Character(character), length))?,
    };
    *text = &text[length..];
    Some(unit)
}
