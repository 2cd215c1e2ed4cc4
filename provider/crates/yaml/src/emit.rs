//! Writes YAML.
use std::cmp::Ordering;

/// Which of Helm's two writers to match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `toYaml`: through JSON to go-yaml v2. Whole floats are integers, long lines fold, lists are not indented.
    Kubernetes,
    /// `toYamlPretty`: go-yaml v3 with an indent of two.
    Pretty,
}

/// A value that Helm cannot write either.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unwritable(String);

/// Writes one document from calls in document order. The caller sorts keys, with [`compare_keys`].
pub struct Emitter;

impl Emitter {
    pub fn new(_dialect: Dialect) -> Self {
        todo!()
    }
    pub fn null(&mut self) {
        todo!()
    }
    pub fn bool(&mut self, _value: bool) {
        todo!()
    }
    pub fn int(&mut self, _value: i64) {
        todo!()
    }
    pub fn uint(&mut self, _value: u64) {
        todo!()
    }
    pub fn float(&mut self, _value: f64) {
        todo!()
    }
    pub fn string(&mut self, _value: &str) {
        todo!()
    }
    /// A Go string, which need not be UTF-8.
    pub fn byte_string(&mut self, _value: &[u8]) {
        todo!()
    }
    pub fn start_list(&mut self) {
        todo!()
    }
    pub fn start_map(&mut self) {
        todo!()
    }
    /// The key of the next value in the open map.
    pub fn key(&mut self, _key: &str) {
        todo!()
    }
    /// Closes the innermost list or map.
    pub fn end(&mut self) {
        todo!()
    }
    /// The length of the text so far, for callers that limit it.
    pub fn written(&self) -> usize {
        todo!()
    }
    /// The document, with its final newline.
    pub fn finish(self) -> Result<String, Unwritable> {
        todo!()
    }
}

/// The order in which go-yaml writes keys: `_`, `B`, `a`, `a9`, `a10`.
pub fn compare_keys(_dialect: Dialect, _a: &str, _b: &str) -> Ordering {
    todo!()
}

/// Writes JSON as `toYaml` does, with a final newline, except that every value can be written and reads back the same.
pub fn from_json(_value: &serde_json::Value) -> String {
    todo!()
}
