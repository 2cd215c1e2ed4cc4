//! Shortening and wrapping prose.

use keelson_gotemplate::limits::check_text;
use keelson_gotemplate::{Functions, Result, Str};

const ELLIPSIS: &[u8] = b"...";

pub(super) fn register(functions: &mut Functions) {
    functions.add("abbrev", |width: i64, text: Str| abbreviate(0, width, text));
    functions.add("abbrevboth", abbreviate);
    functions
        .add("initials", |text: Str| text.split(is_space).filter_map(<[u8]>::first).map(latin1).collect::<String>());
    functions.add("nospace", |text: Str| {
        if text.iter().any(is_space) {
            text.iter().filter(|byte| !is_space(byte)).map(latin1).collect::<String>().into()
        } else {
            text
        }
    });
    functions.add("wrap", |width: i64, text: Str| wrap(width, b"\n", LongWords::Keep, &text));
    functions.add("wrapWith", |width: i64, line_end: Str, text: Str| {
        wrap(width, if line_end.is_empty() { b"\n" } else { &line_end }, LongWords::Break, &text)
    });
}

/// Sprig's `initials` and `nospace` take each byte for a character.
fn latin1(byte: &u8) -> char {
    char::from(*byte)
}

fn is_space(byte: &u8) -> bool {
    latin1(byte).is_whitespace()
}

/// Shortens `text` to `width` bytes that show the one at `offset`, with dots for what is left out.
fn abbreviate(offset: i64, width: i64, text: Str) -> Str {
    if width < 4 || offset > 0 && width < 7 || text.len() as i64 <= width {
        return text;
    }
    let kept = width as usize - ELLIPSIS.len();
    let last_start = text.len() - kept;
    let parts = match offset.clamp(0, last_start as i64) as usize {
        ..=4 => [b"", &text[..kept], ELLIPSIS],
        start if start == last_start => [ELLIPSIS, &text[start..], b""],
        start => [ELLIPSIS, &text[start..start + kept - ELLIPSIS.len()], ELLIPSIS],
    };
    parts.concat().into()
}

#[derive(Clone, Copy)]
enum LongWords {
    Keep,
    Break,
}

fn wrap(width: i64, line_end: &[u8], long_words: LongWords, mut text: &[u8]) -> Result<Vec<u8>> {
    let width = width.max(1) as usize;
    let mut output = Vec::with_capacity(text.len());
    while text.len() > width {
        if let [b' ', rest @ ..] = text {
            text = rest;
            continue;
        }
        let (end, next) = match (memchr::memrchr(b' ', &text[..=width]), long_words) {
            (Some(space), _) => (space, space + 1),
            (None, LongWords::Break) => (width, width),
            (None, LongWords::Keep) => match memchr::memchr(b' ', text) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        output.extend_from_slice(&text[..end]);
        output.extend_from_slice(line_end);
        check_text(output.len())?;
        text = &text[next..];
    }
    output.extend_from_slice(text);
    Ok(output)
}
