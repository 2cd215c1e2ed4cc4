//! Paths to fields, and differences between objects.

use std::fmt;

use serde_json::Value;

/// One step into a map or a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// The place of one field. It prints as `spec.ports[0].port`, or `metadata.labels["a.b/c"]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Step>);

impl fmt::Display for FieldPath {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

/// A path as a user writes it, which may match many fields: `spec.replicas`, `webhooks[*].clientConfig`,
/// `metadata.annotations["a.b/c"]`, `spec.containers[name=web].image`, or a JSON pointer. Use `str::parse`.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldPattern {}

/// A path or a wait rule that cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read {text:?}: {problem}")]
pub struct PatternError {
    pub text: String,
    pub problem: String,
}

impl std::str::FromStr for FieldPattern {
    type Err = PatternError;

    fn from_str(_text: &str) -> Result<Self, PatternError> {
        todo!()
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
