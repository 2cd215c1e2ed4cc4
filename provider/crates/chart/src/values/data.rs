//! A tree of values that can cross threads, and that keeps Go's types of numbers.

use std::collections::BTreeMap;

use keelson_gotemplate::{Map, Notation, Value};
use keelson_yaml::{Build, Scalar};
use serde_json::Value as Json;

pub(super) type Entries = BTreeMap<String, Data>;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Data {
    #[default]
    Null,
    Bool(bool),
    /// Only `--set` makes these. Every number in a file is a float.
    Int(i64),
    Float(f64, Notation),
    /// `--set-file` may read anything, so this need not be UTF-8.
    Text(Vec<u8>),
    List(Vec<Data>),
    Map(Entries),
}

impl Data {
    pub fn from_json(json: &Json, notation: Notation) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => number.as_f64().map_or(Self::Null, |number| Self::Float(number, notation)),
            Json::String(text) => Self::Text(text.clone().into()),
            Json::Array(items) => Self::List(items.iter().map(|item| Self::from_json(item, notation)).collect()),
            Json::Object(entries) => Self::Map(entries_from_json(entries, notation)),
        }
    }

    fn to_template(&self) -> Value {
        match self {
            Self::Null => Value::Nil,
            Self::Bool(value) => Value::Bool(*value),
            Self::Int(number) => Value::Int64(*number),
            Self::Float(number, notation) => Value::Float(*number, *notation),
            Self::Text(text) => text.as_slice().into(),
            Self::List(items) => Value::List(items.iter().map(Self::to_template).collect()),
            Self::Map(entries) => entries_to_template(entries).into(),
        }
    }
}

pub(super) fn entries_from_json(entries: &serde_json::Map<String, Json>, notation: Notation) -> Entries {
    entries.iter().map(|(key, value)| (key.clone(), Data::from_json(value, notation))).collect()
}

pub(super) fn entries_to_template(entries: &Entries) -> Map {
    entries.iter().map(|(key, value)| (key.as_str(), value.to_template())).collect()
}

/// Lays `upper` over `lower`. Maps merge, and all else replaces, null included.
pub(super) fn merge(lower: &mut Entries, upper: Entries) {
    for (key, value) in upper {
        match (lower.entry(key).or_default(), value) {
            (Data::Map(lower), Data::Map(upper)) => merge(lower, upper),
            (slot, value) => *slot = value,
        }
    }
}

impl Build for Data {
    type Entries = Entries;

    fn scalar(scalar: Scalar<'_>) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(number) => Self::Float(number as f64, Notation::Go),
            Scalar::Uint(number) => Self::Float(number as f64, Notation::Go),
            Scalar::Float(number) => Self::Float(number, Notation::Go),
            Scalar::Text(text) => Self::Text(text.into_owned().into()),
        }
    }

    fn list(items: Vec<Self>) -> Self {
        Self::List(items)
    }

    fn insert(entries: &mut Entries, key: &str, value: Self) {
        entries.insert(key.to_owned(), value);
    }

    fn map(entries: Entries) -> Self {
        Self::Map(entries)
    }
}
