//! The values that a user gives.

use serde_json::Value as Json;

/// Values that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ValuesError(String);

/// A user's values, built in layers. Each call overrides the earlier ones: maps merge, all else replaces.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values;

impl Values {
    pub fn new() -> Self {
        Self
    }
    /// Adds a values file, in any of the encodings that editors save. `name` is for errors.
    pub fn merge_file(&mut self, _name: &str, _contents: &[u8]) -> Result<(), ValuesError> {
        todo!()
    }
    /// Adds inline values. They act as a file does, except that a whole number never prints with an exponent.
    pub fn merge_inline(&mut self, _values: &serde_json::Map<String, Json>) {
        todo!()
    }
    /// `--set a.b[0]=1,c={x,y}`.
    pub fn set(&mut self, _assignments: &str) -> Result<(), ValuesError> {
        todo!()
    }
    /// `--set-string`.
    pub fn set_string(&mut self, _assignments: &str) -> Result<(), ValuesError> {
        todo!()
    }
    /// `--set-json`: assignments, or one JSON object.
    pub fn set_json(&mut self, _assignments: &str) -> Result<(), ValuesError> {
        todo!()
    }
    /// `--set-literal`.
    pub fn set_literal(&mut self, _assignment: &str) -> Result<(), ValuesError> {
        todo!()
    }
    /// `--set-file`. `read` gives the contents of a path.
    pub fn set_file(
        &mut self,
        _assignments: &str,
        _read: &mut dyn FnMut(&str) -> std::io::Result<Vec<u8>>,
    ) -> Result<(), ValuesError> {
        todo!()
    }
    /// An object, as a release record stores it in `config`. Whole numbers are integers.
    pub fn to_json(&self) -> Json {
        todo!()
    }
}
