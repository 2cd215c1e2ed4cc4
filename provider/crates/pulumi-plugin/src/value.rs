//! Property values: JSON, plus secrets, unknowns and assets.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Path, Segment};

/// How deeply a value from the engine may nest. Deeper ones are refused, so that recursing over a [`Value`] is safe.
pub const MAX_DEPTH: usize = 256;

/// The inputs or outputs of a resource, or any object inside them.
pub type Map = BTreeMap<String, Value>;

/// A property value. `Debug` hides what secrets hold.
#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Pulumi carries every number as a double.
    Number(f64),
    String(String),
    Array(Vec<Value>),
    Object(Map),
    /// Encrypted in state and masked on screen. Build one with [`Value::secret`].
    Secret(Box<Value>),
    /// Not known until the update runs. Occurs only in previews.
    Unknown,
    Asset(Box<Asset>),
    /// An archive's wire form, kept only so that it can be echoed.
    Archive(Map),
}

/// A file that the program passed as a `FileAsset`, `StringAsset` or `RemoteAsset`.
#[derive(Clone, Debug, PartialEq)]
pub struct Asset {
    /// The SHA-256 of the content, in hexadecimal, once the engine has computed it.
    pub hash: Option<String>,
    pub source: AssetSource,
}

/// Where an asset's content is.
#[derive(Clone, Debug, PartialEq)]
pub enum AssetSource {
    /// Also empty when the engine has cut the asset down to its hash, as it does in Diff, Read and Delete.
    Text(String),
    Path(String),
    Uri(String),
}

impl Value {
    /// Marks a value as secret, unless it already is.
    pub fn secret(value: impl Into<Value>) -> Value {
        match value.into() {
            secret @ Value::Secret(_) => secret,
            plain => Value::Secret(Box::new(plain)),
        }
    }

    /// Builds an object from pairs.
    pub fn object<K: Into<String>, V: Into<Value>>(entries: impl IntoIterator<Item = (K, V)>) -> Value {
        Value::Object(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// This value without the secret marks directly around it. The `as_*` methods look through them too.
    pub fn revealed(&self) -> &Value {
        match self {
            Value::Secret(inner) => inner.revealed(),
            other => other,
        }
    }

    /// Like [`Value::revealed`], for changing a value while it stays secret.
    pub fn revealed_mut(&mut self) -> &mut Value {
        match self {
            Value::Secret(inner) => inner.revealed_mut(),
            other => other,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self.revealed() { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self.revealed() { Some(*flag) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        if let Value::Number(number) = self.revealed() { Some(*number) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Value]> {
        if let Value::Array(items) = self.revealed() { Some(items) } else { None }
    }

    pub fn as_object(&self) -> Option<&Map> {
        if let Value::Object(map) = self.revealed() { Some(map) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.revealed(), Value::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.revealed(), Value::Unknown)
    }

    pub fn is_secret(&self) -> bool {
        matches!(self, Value::Secret(_))
    }

    /// Whether this value or anything in it is unknown.
    pub fn contains_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Value::Unknown))
    }

    /// Whether this value or anything in it is secret.
    pub fn contains_secret(&self) -> bool {
        self.any(&Value::is_secret)
    }

    fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Value::Secret(inner) => inner.any(test),
                Value::Array(items) => items.iter().any(|item| item.any(test)),
                Value::Object(map) => map.values().any(|item| item.any(test)),
                _ => false,
            }
    }

    /// An object's member. The result does not show whether the object around it was secret.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_object()?.get(key)
    }

    /// The value at a path, looking through secrets on the way.
    pub fn at(&self, path: &Path) -> Option<&Value> {
        path.segments().iter().try_fold(self, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            Segment::Index(index) => value.as_array()?.get(*index),
        })
    }

    /// Like [`Value::at`], for changing the value.
    pub fn at_mut(&mut self, path: &Path) -> Option<&mut Value> {
        path.segments().iter().try_fold(self, |value, segment| match (value.revealed_mut(), segment) {
            (Value::Object(map), Segment::Key(key)) => map.get_mut(key),
            (Value::Array(items), Segment::Index(index)) => items.get_mut(*index),
            _ => None,
        })
    }

    /// Marks this value as secret in place.
    pub fn make_secret(&mut self) {
        *self = Value::secret(std::mem::take(self));
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => f.write_str("null"),
            Value::Bool(flag) => flag.fmt(f),
            Value::Number(number) => write!(f, "{number}"),
            Value::String(text) => text.fmt(f),
            Value::Array(items) => items.fmt(f),
            Value::Object(map) => map.fmt(f),
            Value::Secret(_) => f.write_str("[secret]"),
            Value::Unknown => f.write_str("[unknown]"),
            Value::Asset(asset) => asset.fmt(f),
            Value::Archive(_) => f.write_str("[archive]"),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Value {
        Value::Number(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text)
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Value {
        Value::Object(map)
    }
}

impl From<Asset> for Value {
    fn from(asset: Asset) -> Value {
        Value::Asset(Box::new(asset))
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::Array(items.into_iter().map(Into::into).collect())
    }
}
