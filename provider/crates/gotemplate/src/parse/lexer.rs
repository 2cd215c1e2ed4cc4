//! Splits a template into text and the tokens of its actions.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::tree::Span;
use crate::unicode;

static OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new("{{"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A function's name, or a keyword.
    Word,
    /// A whole chain: `.a.b.c`.
    Field,
    Variable,
    Dot,
    Number,
    Character,
    String,
    RawString,
    Pipe,
    Comma,
    Declare,
    Assign,
    LeftParenthesis,
    RightParenthesis,
    /// The end of the action.
    Close,
    /// Not a token, for this reason.
    Invalid(Problem),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    #[error("unclosed action: there is no }}}} to end it")]
    UnclosedAction,
    #[error("unclosed comment")]
    UnclosedComment,
    #[error("comment ends before closing delimiter: write */}}}} or */ -}}}}")]
    TextAfterComment,
    #[error("unterminated quoted string")]
    UnclosedQuote,
    #[error("bad number syntax")]
    Number,
    #[error("bad character U+002D '-': a name cannot have a dash, so write (index .Parent \"key-with-dash\")")]
    DashInName,
    #[error("bad character {0:?}")]
    Character(char),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Span,
    pub(super) after_space: bool,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    position: usize,
}

/// Whether `text` has any action in it.
pub(crate) fn has_action(text: &[u8]) -> bool {
    OPENING.find(text).is_some()
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, position: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let length = self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.position += length;
        length
    }

    fn accept(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| any_of.contains(byte));
        self.position += usize::from(found);
        found
    }

    /// Reads up to and through the next `{{`. Returns the text before it, and its place unless the input ended.
    pub(super) fn text(&mut self) -> (Span, Option<Span>) {
        let start = self.position;
        let Some(length) = OPENING.find(self.rest()) else {
            self.position = self.text.len();
            return (Span::new(start, self.position), None);
        };
        let mut end = start + length;
        let opening = Span::new(end, end + 2);
        self.position = end + 2;
        if matches!(self.rest(), [b'-', space, ..] if is_space(*space)) {
            self.position += 2;
            end -= self.text[start..end].iter().rev().take_while(|&&byte| is_space(byte)).count();
        }
        (Span::new(start, end), Some(opening))
    }

    /// Reads the rest of the action, if it is a comment.
    pub(super) fn comment(&mut self) -> Result<bool, Problem> {
        let Some(inside) = self.rest().strip_prefix(b"/*") else { return Ok(false) };
        let end = memchr::memchr_iter(b'*', inside).find(|&star| inside.get(star + 1) == Some(&b'/'));
        self.position += end.ok_or(Problem::UnclosedComment)? + "/**/".len();
        match self.rest() {
            [b'}', b'}', ..] => self.position += 2,
            [space, b'-', b'}', b'}', ..] if is_space(*space) => {
                self.position += 4;
                self.skip_while(is_space);
            }
            _ => return Err(Problem::TextAfterComment),
        }
        Ok(true)
    }

    /// Reads the next token of an action.
    pub(super) fn token(&mut self) -> Token {
        let after_space = self.skip_while(is_space) > 0;
        let start = self.position;
        if after_space && self.rest().starts_with(b"-}}") {
            self.position += 3;
            self.skip_while(is_space);
            return Token { kind: Kind::Close, span: Span::new(start, start + 3), after_space };
        }
        let kind = self.scan().unwrap_or_else(Kind::Invalid);
        Token { kind, span: Span::new(start, self.position), after_space }
    }

    fn scan(&mut self) -> Result<Kind, Problem> {
        let (kind, length) = match *self.rest() {
            [] => return Err(Problem::UnclosedAction),
            [b'}', b'}', ..] => (Kind::Close, 2),
            [b':', b'=', ..] => (Kind::Declare, 2),
            [b'=', ..] => (Kind::Assign, 1),
            [b'|', ..] => (Kind::Pipe, 1),
            [b',', ..] => (Kind::Comma, 1),
            [b'(', ..] => (Kind::LeftParenthesis, 1),
            [b')', ..] => (Kind::RightParenthesis, 1),
            [b'"', ..] => (Kind::String, self.quoted_length(b'"')?),
            [b'\'', ..] => (Kind::Character, self.quoted_length(b'\'')?),
            [b'`', ref inside @ ..] => {
                (Kind::RawString, memchr::memchr(b'`', inside).ok_or(Problem::UnclosedQuote)? + 2)
            }
            [b'.', b'0'..=b'9', ..] | [b'+' | b'-' | b'0'..=b'9', ..] => return self.number(),
            [b'.', ..] => return self.fields(),
            [b'$', ..] => {
                self.position += 1;
                return self.name().map(|_| Kind::Variable);
            }
            _ => return if self.name()? { Ok(Kind::Word) } else { Err(Problem::Character(':')) },
        };
        self.position += length;
        Ok(kind)
    }

    fn quoted_length(&self, mark: u8) -> Result<usize, Problem> {
        let rest = self.rest();
        let mut index = 1;
        loop {
            match rest.get(index..).unwrap_or_default() {
                [] | [b'\n', ..] | [b'\\', b'\n', ..] => return Err(Problem::UnclosedQuote),
                [b'\\', ..] => index += 2,
                [byte, ..] if *byte == mark => return Ok(index + 1),
                _ => index += 1,
            }
        }
    }

    fn fields(&mut self) -> Result<Kind, Problem> {
        self.position += 1;
        if !self.name()? {
            return Ok(Kind::Dot);
        }
        while let [b'.', next @ ..] = self.rest()
            && starts_with_name_character(next).is_some()
            && !next[0].is_ascii_digit()
        {
            self.position += 1;
            self.name()?;
        }
        Ok(Kind::Field)
    }

    /// Reads a name, which must be followed by something that can end one, and says whether it had any characters.
    fn name(&mut self) -> Result<bool, Problem> {
        let start = self.position;
        loop {
            self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match self.rest() {
                []
                | [b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b'(' | b')', ..]
                | [b'}', b'}', ..] => {
                    return Ok(self.position > start);
                }
                [b'-', ..] => return Err(Problem::DashInName),
                rest => match starts_with_name_character(rest) {
                    Some(length) => self.position += length,
                    None => return Err(Problem::Character(unicode::decode(rest).unwrap_or_default().0)),
                },
            }
        }
    }

    fn number(&mut self) -> Result<Kind, Problem> {
        self.real_or_imaginary()?;
        if matches!(self.rest(), [b'+' | b'-', ..]) {
            self.real_or_imaginary()?;
            if self.text[self.position - 1] != b'i' {
                return Err(Problem::Number);
            }
        }
        Ok(Kind::Number)
    }

    fn real_or_imaginary(&mut self) -> Result<(), Problem> {
        self.accept(b"+-");
        let (radix, exponent_marks): (u32, &[u8]) = match self.accept(b"0") {
            true if self.accept(b"xX") => (16, b"pP"),
            true if self.accept(b"oO") => (8, b""),
            true if self.accept(b"bB") => (2, b""),
            _ => (10, b"eE"),
        };
        let in_radix = |radix| move |byte| byte == b'_' || char::from(byte).is_digit(radix);
        self.skip_while(in_radix(radix));
        if self.accept(b".") {
            self.skip_while(in_radix(radix));
        }
        if self.accept(exponent_marks) {
            self.accept(b"+-");
            self.skip_while(in_radix(10));
        }
        self.accept(b"i");
        starts_with_name_character(self.rest()).map_or(Ok(()), |_| Err(Problem::Number))
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// The length of the first character, if a name can contain it.
fn starts_with_name_character(text: &[u8]) -> Option<usize> {
    let (character, length) = unicode::decode(text)?;
    (character == '_' || unicode::is_letter(character) || unicode::is_digit(character)).then_some(length)
}
