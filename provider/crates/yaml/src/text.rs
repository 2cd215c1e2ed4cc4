//! From the bytes of a file, as editors really save them, to text.

use std::borrow::Cow;

use crate::Error;

/// Decodes UTF-8 or UTF-16 and drops a byte order mark.
///
/// UTF-16 is recognised by its mark, or by the zero byte beside a first character in ASCII. Line ends are kept.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            Err(Error::at("", 0, "the text is encoded as UTF-32; save it as UTF-8"))
        }
        [0xEF, 0xBB, 0xBF, rest @ ..] => utf8(rest),
        [0xFF, 0xFE, rest @ ..] | rest @ [1..=0x7F, 0, ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] | rest @ [0, 1..=0x7F, ..] => utf16(rest, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let problem = format!("byte {:#04x} is not UTF-8; save the file with the UTF-8 encoding", rest[0]);
        Error::at(&String::from_utf8_lossy(valid), valid.len(), problem)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Error> {
    let damaged = |text: &str| Error::at(text, text.len(), "the text is damaged UTF-16; save it as UTF-8");
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().map(|&pair| unit(pair))) {
        text.push(decoded.map_err(|_| damaged(&text))?);
    }
    if odd_byte.is_empty() { Ok(Cow::Owned(text)) } else { Err(damaged(&text)) }
}

/// What Go's JSON encoder makes of a string: each byte that is not UTF-8 becomes one U+FFFD.
pub fn from_go_string(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let replaced = bytes
            .utf8_chunks()
            .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '\u{fffd}')));
        Cow::Owned(replaced.collect())
    })
}
