//! The types of scalars: what YAML 1.1, as go-yaml reads it, makes of a text.

use std::borrow::Cow;
use std::fmt::{Display, LowerExp};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::text::from_go_string;
use crate::time::is_timestamp;

/// A scalar with its type decided.
#[derive(Debug, Clone, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// A whole number above `i64::MAX`.
    Uint(u64),
    /// Always finite in what a [`Reader`](crate::Reader) gives, since JSON has no other.
    Float(f64),
    Text(Cow<'a, str>),
}

/// The tags that go-yaml acts on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tag {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
    Merge,
    /// `!!str` and every unknown tag: the scalar is text.
    Other,
}

impl Tag {
    /// The tag that is written `!!name`.
    pub fn standard(name: &str) -> Self {
        match name {
            "null" => Self::Null,
            "bool" => Self::Bool,
            "int" => Self::Int,
            "float" => Self::Float,
            "timestamp" => Self::Timestamp,
            "binary" => Self::Binary,
            "merge" => Self::Merge,
            _ => Self::Other,
        }
    }

    /// The scalar that `text` is under this tag, if it can be one.
    pub fn apply(self, text: Cow<'_, str>) -> Option<Scalar<'_>> {
        match (self, resolve(&text)) {
            (Self::Other | Self::Merge, _) => Some(Scalar::Text(text)),
            (Self::Timestamp, _) => is_timestamp(&text).then_some(Scalar::Text(text)),
            (Self::Binary, _) => {
                let bytes = STANDARD.decode(text.replace(['\n', '\r'], "")).ok()?;
                Some(Scalar::Text(from_go_string(&bytes).into_owned().into()))
            }
            (Self::Float, Some(Scalar::Int(whole))) => Some(Scalar::Float(whole as f64)),
            (Self::Null, typed @ Some(Scalar::Null))
            | (Self::Bool, typed @ Some(Scalar::Bool(_)))
            | (Self::Int, typed @ Some(Scalar::Int(_) | Scalar::Uint(_)))
            | (Self::Float, typed @ Some(Scalar::Float(_))) => typed,
            _ => None,
        }
    }
}

impl<'a> Scalar<'a> {
    /// What a Go string field gets from this scalar: `1.10` gives `1.1`, `yes` gives `true`, and null gives nothing.
    #[inline]
    pub fn into_text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text,
            Self::Null => "".into(),
            Self::Bool(value) => if value { "true" } else { "false" }.into(),
            Self::Int(value) => value.to_string().into(),
            Self::Uint(value) => value.to_string().into(),
            Self::Float(value) => format_float(value as f32).into(),
        }
    }
}

/// The meaning of an unquoted scalar, or `None` when it is text.
#[inline]
pub(crate) fn resolve(text: &str) -> Option<Scalar<'static>> {
    match text.as_bytes().first() {
        None => Some(Scalar::Null),
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') => number(text),
        _ if text.len() > "false".len() => None,
        _ => match text {
            "~" | "null" | "Null" | "NULL" => Some(Scalar::Null),
            "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
                Some(Scalar::Bool(true))
            }
            "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
                Some(Scalar::Bool(false))
            }
            _ => None,
        },
    }
}

fn number(text: &str) -> Option<Scalar<'static>> {
    match text {
        ".nan" | ".NaN" | ".NAN" => Some(Scalar::Float(f64::NAN)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Scalar::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => Some(Scalar::Float(f64::NEG_INFINITY)),
        _ if !text.contains('_') => integer(text).or_else(|| float(text)),
        _ if text.starts_with('.') && !has_underscores_only_between_digits(text) => None,
        _ => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits))
        }
    }
}

fn has_underscores_only_between_digits(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    text.match_indices('_').all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
}

/// An integer literal of Go, with any of its base prefixes.
fn integer(text: &str) -> Option<Scalar<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_signed = unsigned.len() < text.len();
    let (radix, digits) = match unsigned.as_bytes() {
        // go-yaml happens to take a sign behind the binary prefix.
        [b'0', b'b', b'+' | b'-', ..] if !is_signed => return i64::from_str_radix(&text[2..], 2).ok().map(Scalar::Int),
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let value = if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
    i64::try_from(value).ok().map(Scalar::Int).or((!is_signed).then_some(Scalar::Uint(magnitude)))
}

fn float(text: &str) -> Option<Scalar<'static>> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).map(Scalar::Float)
}

/// The shortest digits that read back the same, laid out as go-yaml does: with an exponent from a million up.
pub(crate) fn format_float<F: Display + LowerExp>(value: F) -> String {
    let scientific = format!("{value:e}");
    let parts = scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)));
    match parts {
        Some((_, -4..6)) => value.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => scientific.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}
