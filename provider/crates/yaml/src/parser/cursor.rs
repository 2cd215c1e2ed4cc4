//! A position in the text, and how to move it over white space.

use std::borrow::Cow;

use crate::Error;

/// What [`Cursor::byte`] gives past the end. The text itself never holds it.
pub(super) const END: u8 = 0;

pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub position: usize,
    pub line_start: usize,
    /// Whether any line ends in something other than `\n`, which rules out the fast searches.
    has_rare_breaks: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Result<Self, Error> {
        let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        Ok(Self { text, position: start, line_start: start, has_rare_breaks: check_characters(text, start)? })
    }

    #[inline]
    pub fn byte(&self) -> u8 {
        self.byte_at(self.position)
    }

    #[inline]
    pub fn byte_at(&self, position: usize) -> u8 {
        self.text.as_bytes().get(position).copied().unwrap_or(END)
    }

    #[inline]
    pub fn column(&self) -> isize {
        (self.position - self.line_start) as isize
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == byte;
        self.position += usize::from(found);
        found
    }

    /// Moves over ASCII bytes that `accept` likes, and gives them.
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let start = self.position;
        while accept(self.byte()) {
            self.position += 1;
        }
        &self.text[start..self.position]
    }

    /// The length of the line break at `position`, or 0.
    #[inline]
    pub fn break_at(&self, position: usize) -> usize {
        match self.byte_at(position) {
            b'\n' => 1,
            _ if !self.has_rare_breaks => 0,
            _ => match self.text.as_bytes().get(position..).unwrap_or_default() {
                [b'\r', b'\n', ..] | [0xC2, 0x85, ..] => 2,
                [b'\r', ..] => 1,
                [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
                _ => 0,
            },
        }
    }

    #[inline]
    pub fn eat_break(&mut self) -> bool {
        let length = self.break_at(self.position);
        if length > 0 {
            self.position += length;
            self.line_start = self.position;
        }
        length > 0
    }

    /// Whether white space or the end of the text is at `position`.
    #[inline]
    pub fn is_separator(&self, position: usize) -> bool {
        matches!(self.byte_at(position), b' ' | b'\t' | END) || self.break_at(position) > 0
    }

    /// Whether `indicator` is next, with white space after it.
    #[inline]
    pub fn at_indicator(&self, indicator: u8) -> bool {
        self.byte() == indicator && self.is_separator(self.position + 1)
    }

    #[inline]
    pub fn at_document_marker(&self) -> bool {
        self.position == self.line_start
            && matches!(self.text.as_bytes()[self.position..], [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            && self.is_separator(self.position + 3)
    }

    #[inline]
    pub fn at_document_end(&self) -> bool {
        self.byte() == END || (self.position == self.line_start && (self.byte() == b'%' || self.at_document_marker()))
    }

    /// Eight bytes at a time: in deep documents most bytes are indentation.
    #[inline]
    pub fn skip_spaces(&mut self) {
        while let Some(word) = self.text.as_bytes()[self.position..].first_chunk() {
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
            self.position += others.trailing_zeros() as usize / 8;
            if others != 0 {
                return;
            }
        }
        while self.eat(b' ') {}
    }

    #[inline]
    pub fn skip_blanks(&mut self) {
        while is_blank(self.byte()) {
            self.position += 1;
        }
    }

    /// Moves to the next `a` or `b` on this line, or else to the line's end.
    #[inline]
    pub fn seek_on_line(&mut self, a: u8, b: u8) {
        let rest = &self.text.as_bytes()[self.position..];
        let found = if self.has_rare_breaks {
            (0..rest.len()).find(|&i| rest[i] == a || rest[i] == b || self.break_at(self.position + i) > 0)
        } else {
            memchr::memchr3(b'\n', a, b, rest)
        };
        self.position += found.unwrap_or(rest.len());
    }

    #[inline]
    pub fn seek_line_end(&mut self) {
        self.seek_on_line(b'\n', b'\n');
    }

    /// Skips blanks and a comment, and says whether the line ends there.
    pub fn finish_line(&mut self) -> bool {
        self.skip_blanks();
        if self.byte() == b'#' {
            self.seek_line_end();
        }
        self.eat_break() || self.byte() == END
    }

    /// Where the text before the position ends, without its trailing blanks, but not before `start`.
    #[inline]
    pub fn trimmed_end(&self, start: usize) -> usize {
        let mut end = self.position;
        while end > start && is_blank(self.byte_at(end - 1)) {
            end -= 1;
        }
        end
    }

    #[cold]
    pub fn error(&self, problem: impl Into<Cow<'static, str>>) -> Error {
        Error::at(self.text, self.position, problem)
    }
}

#[inline]
pub(super) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whether a YAML text may hold the character unescaped.
pub(crate) fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='~' | '\u{85}' | '\u{a0}'..='\u{fffd}' | '\u{10000}'..)
}

/// Refuses control characters, and says whether the text has line breaks other than `\n`.
fn check_characters(text: &str, start: usize) -> Result<bool, Error> {
    const CHUNK: usize = 64;
    let mut has_rare_breaks = false;
    for (index, chunk) in text.as_bytes()[start..].chunks(CHUNK).enumerate() {
        // A fixed length and no early exit, so that the compiler uses vector instructions.
        let is_rare = |byte: u8| u8::from((byte.wrapping_sub(b' ') > b'~' - b' ') & (byte != b'\n'));
        if chunk.as_array::<CHUNK>().is_some_and(|chunk| chunk.iter().fold(0, |any, &byte| any | is_rare(byte)) == 0) {
            continue;
        }
        let from = text.ceil_char_boundary(start + index * CHUNK);
        for (offset, character) in text[from..].char_indices().take_while(|&(offset, _)| offset < CHUNK) {
            if !is_allowed(character) {
                let problem = match character {
                    '\0' => format!("control characters are not allowed: {}", crate::ZERO_BYTE),
                    _ => format!("control characters are not allowed (found U+{:04X})", u32::from(character)),
                };
                return Err(Error::at(text, from + offset, problem));
            }
            has_rare_breaks |= matches!(character, '\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
        }
    }
    Ok(has_rare_breaks)
}
