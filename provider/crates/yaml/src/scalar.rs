//! Scalars.
use std::borrow::Cow;

/// A scalar with its type decided.
#[derive(Debug, Clone, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// A whole number above `i64::MAX`.
    Uint(u64),
    /// Always finite, since JSON has no other.
    Float(f64),
    Text(Cow<'a, str>),
}

impl<'a> Scalar<'a> {
    /// What a Go string field gets from this scalar: `1.10` gives `1.1`, `yes` gives `true`, and null gives nothing.
    pub fn into_text(self) -> Cow<'a, str> {
        todo!()
    }
}
