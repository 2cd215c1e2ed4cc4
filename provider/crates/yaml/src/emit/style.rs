//! Chooses how a string is quoted.

use super::Dialect;
use crate::scalar::resolve;
use crate::time::{is_sexagesimal, is_timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

pub(super) fn choose(text: &str, dialect: Dialect) -> Style {
    let is_simple = text.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    if !is_simple {
        let is_literal = text.contains('\n');
        let allows_tabs = is_literal && dialect == Dialect::Pretty;
        if text.chars().any(|c| !(is_printable(c) || c == '\t' && allows_tabs)) || has_space_before_break(text) {
            return Style::DoubleQuoted;
        }
        if is_literal {
            return if text.ends_with(' ') { Style::DoubleQuoted } else { Style::Literal };
        }
        if text.contains(is_break) {
            let has_space_after_break = text.split(is_break).skip(1).any(|line| line.starts_with(' '));
            return if has_space_after_break { Style::DoubleQuoted } else { Style::SingleQuoted };
        }
    }
    if reads_as_another_type(text, dialect) {
        Style::DoubleQuoted
    } else if reads_as_syntax(text.as_bytes()) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

fn reads_as_another_type(text: &str, dialect: Dialect) -> bool {
    let may_be_number = text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-');
    let is_signed_octal = || {
        dialect == Dialect::Pretty
            && text.strip_prefix("0o").is_some_and(|digits| i64::from_str_radix(digits, 8).is_ok())
    };
    resolve(text).is_some() || (may_be_number && (is_timestamp(text) || is_sexagesimal(text) || is_signed_octal()))
}

fn reads_as_syntax(text: &[u8]) -> bool {
    match text {
        [b'-' | b'?']
        | [b'-' | b'?', b' ', ..]
        | [b'-', b'-', b'-', ..]
        | [b'.', b'.', b'.', ..]
        | [.., b' ' | b':'] => true,
        [first, ..] if b" #,[]{}&*!|>'\"%@`".contains(first) => true,
        _ => text.windows(2).any(|pair| matches!(pair, b": " | b" #")),
    }
}

fn has_space_before_break(text: &str) -> bool {
    text.rsplit(is_break).skip(1).any(|line| line.ends_with(' '))
}

/// Whether go-yaml writes the character without an escape.
pub(super) fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}
