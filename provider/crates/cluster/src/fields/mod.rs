//! Paths to fields, and differences between objects.

mod compare;
mod pattern;
mod quantity;

use std::fmt;

use serde_json::Value;

pub(crate) use self::compare::{Comparison, mask_secret};
pub(crate) use self::pattern::unquoted;
pub use self::pattern::{FieldPattern, PatternError};
pub(crate) use self::quantity::amount;

/// One step into a map or a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// The place of one field. It prints as `spec.ports[0].port`, or `metadata.labels["a.b/c"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    pub(crate) fn keys(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| Step::Key((*key).to_owned())).collect())
    }

    pub(crate) fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(crate) fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }

    /// Takes the field out of `root`.
    pub(crate) fn remove(&self, root: &mut Value) -> Option<Value> {
        let (last, parents) = self.0.split_last()?;
        match (descend(parents, root)?, last) {
            (Value::Object(map), Step::Key(key)) => map.remove(key),
            (Value::Array(items), Step::Index(index)) => (*index < items.len()).then(|| items.remove(*index)),
            _ => None,
        }
    }

    /// Sets the field, making the maps that lead to it. It does nothing where the way is barred.
    pub(crate) fn set(&self, root: &mut Value, new: Value) -> Option<()> {
        let slot = self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) if value.is_object() || value.is_null() => Some(&mut value[key]),
            Step::Key(_) => None,
            Step::Index(index) => value.get_mut(index),
        })?;
        *slot = new;
        Some(())
    }
}

fn descend<'a>(steps: &[Step], root: &'a mut Value) -> Option<&'a mut Value> {
    steps.iter().try_fold(root, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Key(key) if is_word(key) && position == 0 => f.write_str(key),
            Step::Key(key) if is_word(key) => write!(f, ".{key}"),
            Step::Key(key) => write!(f, "[{}]", Value::from(key.as_str())),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// One field that differs. List indexes are those of the manifest, or of the live object for a removed item.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: FieldPath,
    /// The live value, if there is one. A Secret's data is masked.
    pub before: Option<Value>,
    /// The wanted value, or none if the field goes. A Secret's data is masked.
    pub after: Option<Value>,
}
