//! Builds a whole document as a tree of the caller's choice.

use serde_json::Value as Json;

use crate::{Error, Reader, Scalar};

/// A tree that a document can be read into.
pub trait Build: Sized {
    /// A map while it is being filled.
    type Entries: Default;

    fn scalar(scalar: Scalar<'_>) -> Self;

    fn list(items: Vec<Self>) -> Self;

    /// Adds an entry, replacing an earlier one with the same key.
    fn insert(entries: &mut Self::Entries, key: &str, value: Self);

    fn map(entries: Self::Entries) -> Self;
}

/// Reads the first document of `text`. A text without one is null.
pub fn load<T: Build>(text: &str) -> Result<T, Error> {
    let (mut reader, root) = Reader::open(text)?;
    reader.build(root)
}

/// Reads the first document of `text` as Kubernetes does. A whole number is an integer, even when written `1.0`.
pub fn to_json(text: &str) -> Result<Json, Error> {
    load(text)
}

impl Build for Json {
    type Entries = serde_json::Map<String, Json>;

    fn scalar(scalar: Scalar<'_>) -> Self {
        match scalar {
            Scalar::Null => Json::Null,
            Scalar::Bool(value) => value.into(),
            Scalar::Int(value) => value.into(),
            Scalar::Uint(value) => value.into(),
            Scalar::Float(value) if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => (value as i64).into(),
            Scalar::Float(value) => value.into(),
            Scalar::Text(text) => text.into(),
        }
    }

    fn list(items: Vec<Self>) -> Self {
        Json::Array(items)
    }

    fn insert(entries: &mut Self::Entries, key: &str, value: Self) {
        entries.insert(key.to_owned(), value);
    }

    fn map(entries: Self::Entries) -> Self {
        Json::Object(entries)
    }
}
