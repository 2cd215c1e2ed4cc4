//! Plain and quoted scalars. Those on one line, with no escapes, are borrowed from the text.

use std::borrow::Cow;

use super::cursor::{Cursor, END, is_blank};
use crate::Error;

impl<'a> Cursor<'a> {
    /// Reads a plain scalar and the white space behind it, and says whether that reached a new line.
    #[inline]
    pub fn plain_scalar(&mut self, indent: isize, in_flow: bool, discard: bool) -> Result<(Cow<'a, str>, bool), Error> {
        let start = self.position;
        let mut end = self.plain_line(in_flow);
        let mut text = Cow::Borrowed(&self.text[start..end]);
        while self.eat_break() {
            self.skip_to_continuation(indent)?;
            if (!in_flow && self.column() <= indent) || self.byte() == b'#' || self.at_document_marker() {
                return Ok((text, true));
            }
            let next_start = self.position;
            let next_end = self.plain_line(in_flow);
            if next_end == next_start {
                return Ok((text, true));
            }
            if discard {
                // The first line alone might read as a number.
                text = Cow::Borrowed(&self.text[start..next_end]);
            } else {
                push_folded(text.to_mut(), &self.text[end..next_start]);
                text.to_mut().push_str(&self.text[next_start..next_end]);
            }
            end = next_end;
        }
        Ok((text, false))
    }

    /// Moves to where a plain scalar stops on this line, and gives the end of its text.
    #[inline]
    fn plain_line(&mut self, in_flow: bool) -> usize {
        let start = self.position;
        loop {
            if !in_flow {
                self.seek_on_line(b':', b'#');
            }
            let stops = match self.byte() {
                b':' => self.is_separator(self.position + 1),
                b'#' => is_blank(self.byte_at(self.position - 1)),
                b',' | b'?' | b'[' | b']' | b'{' | b'}' | END => true,
                _ => self.break_at(self.position) > 0,
            };
            if stops {
                return self.trimmed_end(start);
            }
            self.position += 1;
        }
    }

    #[inline]
    fn skip_to_continuation(&mut self, indent: isize) -> Result<(), Error> {
        loop {
            self.skip_spaces();
            if self.byte() == b'\t' {
                if self.column() <= indent {
                    return Err(self.error("found a tab character that violates indentation"));
                }
                self.skip_blanks();
            }
            if !self.eat_break() {
                return Ok(());
            }
        }
    }

    pub fn quoted_scalar(&mut self, discard: bool) -> Result<Cow<'a, str>, Error> {
        let (opening, quote) = (self.position, self.byte());
        let mut text = String::new();
        self.position += 1;
        loop {
            let start = self.position;
            self.seek_on_line(quote, if quote == b'"' { b'\\' } else { quote });
            let run = &self.text[start..self.position];
            match self.byte() {
                END => {
                    return Err(Error::at(
                        self.text,
                        opening,
                        "found unexpected end of stream (this quote is never closed)",
                    ));
                }
                b'\'' if self.byte_at(self.position + 1) == b'\'' => {
                    text.extend([run, "'"]);
                    self.position += 2;
                }
                b'\'' | b'"' => {
                    self.position += 1;
                    return Ok(if start == opening + 1 { Cow::Borrowed(run) } else { Cow::Owned(text + run) });
                }
                b'\\' => {
                    text.push_str(run);
                    self.escape(&mut text)?;
                }
                _ => {
                    let end = self.trimmed_end(start);
                    let gap = self.quoted_gap()?;
                    if !discard {
                        text.push_str(&self.text[start..end]);
                        push_folded(&mut text, gap);
                    }
                }
            }
        }
    }

    /// Moves over the line breaks and indentation that are next inside quotes, and gives them.
    fn quoted_gap(&mut self) -> Result<&'a str, Error> {
        let start = self.position;
        while self.eat_break() {
            self.skip_spaces();
            self.skip_blanks();
        }
        if self.at_document_marker() {
            return Err(self.error("found unexpected document indicator"));
        }
        Ok(&self.text[start..self.position])
    }

    fn escape(&mut self, text: &mut String) -> Result<(), Error> {
        self.position += 1;
        if self.break_at(self.position) > 0 {
            text.extend(line_breaks(self.quoted_gap()?).skip(1));
            return Ok(());
        }
        text.push(match self.byte() {
            b'0' => '\0',
            b'a' => '\x07',
            b'b' => '\x08',
            b't' => '\t',
            b'n' => '\n',
            b'v' => '\x0b',
            b'f' => '\x0c',
            b'r' => '\r',
            b'e' => '\x1b',
            b'N' => '\u{85}',
            b'_' => '\u{a0}',
            b'L' => '\u{2028}',
            b'P' => '\u{2029}',
            same @ (b' ' | b'\t' | b'"' | b'\'' | b'\\') => same.into(),
            b'x' => self.code_point(2)?,
            b'u' => self.code_point(4)?,
            b'U' => self.code_point(8)?,
            _ => return Err(self.error("found unknown escape character (in single quotes a backslash is itself)")),
        });
        self.position += 1;
        Ok(())
    }

    /// Reads hexadecimal digits, and stops on the last.
    fn code_point(&mut self, digits: usize) -> Result<char, Error> {
        let mut code = 0;
        for _ in 0..digits {
            self.position += 1;
            let digit = char::from(self.byte()).to_digit(16);
            code = code << 4 | digit.ok_or_else(|| self.error("did not find expected hexdecimal number"))?;
        }
        char::from_u32(code).ok_or_else(|| self.error("found invalid Unicode character escape code"))
    }
}

/// Appends what white space that spans lines means: one line break is a space, and of several the first is dropped.
pub(crate) fn push_folded(text: &mut String, gap: &str) {
    let mut breaks = line_breaks(gap).peekable();
    if breaks.next_if_eq(&'\n').is_some() && breaks.peek().is_none() {
        text.push(' ');
    }
    text.extend(breaks);
}

/// The line breaks in some white space. All but Unicode's line and paragraph separators become `\n`.
pub(super) fn line_breaks(gap: &str) -> impl Iterator<Item = char> {
    gap.char_indices().filter_map(|(offset, character)| match character {
        '\r' if gap[offset + 1..].starts_with('\n') => None,
        '\n' | '\r' | '\u{85}' => Some('\n'),
        '\u{2028}' | '\u{2029}' => Some(character),
        _ => None,
    })
}
