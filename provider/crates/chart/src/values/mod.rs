//! The values that a user gives, and how they combine with a chart's.

pub(crate) mod coalesce;
mod data;
mod file;
mod json;
pub(crate) mod schema;
mod set;

use std::io;

use data::{Data, Entries};
pub(crate) use file::read_defaults;
pub(crate) use json::AsJson;
use keelson_gotemplate::{Map, Notation};
use serde_json::Value as Json;
use set::Form;

/// Values that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ValuesError {
    /// The excerpt holds lines of the file, which may be secret.
    #[error("cannot read {file}: {error}{}{excerpt}", if excerpt.is_empty() { "" } else { "\n" })]
    Yaml { file: String, error: keelson_yaml::Error, excerpt: String },
    #[error("cannot read {file}: the document at line {line} must be a map, with lines such as `name: value`")]
    NotAMap { file: String, line: usize },
    /// It names the path, never the value.
    #[error("cannot set {path:?}: {problem}")]
    Assignment { path: String, problem: String },
    #[error("the values are not a JSON object: {0}")]
    Json(serde_json::Error),
}

/// A user's values, built in layers. Each call overrides the earlier ones: maps merge, all else replaces.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values(Entries);

impl Values {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a values file, in any of the encodings that editors save. `name` is for errors.
    pub fn merge_file(&mut self, name: &str, contents: &[u8]) -> Result<(), ValuesError> {
        // A later document may replace a map and the next one merge into it: finish the file before laying it over.
        let mut whole = Entries::new();
        for document in file::read_documents::<Data>(name, contents)? {
            if let Data::Map(entries) = document {
                data::merge(&mut whole, entries);
            }
        }
        data::merge(&mut self.0, whole);
        Ok(())
    }

    /// Adds inline values. They act as a file does, except that a whole number never prints with an exponent.
    pub fn merge_inline(&mut self, values: &serde_json::Map<String, Json>) {
        data::merge(&mut self.0, data::entries_from_json(values, Notation::Plain));
    }

    /// `--set a.b[0]=1,c={x,y}`.
    pub fn set(&mut self, assignments: &str) -> Result<(), ValuesError> {
        set::apply(&mut self.0, assignments, Form::Typed)
    }

    /// `--set-string`.
    pub fn set_string(&mut self, assignments: &str) -> Result<(), ValuesError> {
        set::apply(&mut self.0, assignments, Form::Text)
    }

    /// `--set-json`: assignments, or one JSON object.
    pub fn set_json(&mut self, assignments: &str) -> Result<(), ValuesError> {
        if !assignments.trim_start().starts_with('{') {
            return set::apply(&mut self.0, assignments, Form::Json);
        }
        let object = serde_json::from_str(assignments).map_err(ValuesError::Json)?;
        data::merge(&mut self.0, data::entries_from_json(&object, Notation::Go));
        Ok(())
    }

    /// `--set-literal`.
    pub fn set_literal(&mut self, assignment: &str) -> Result<(), ValuesError> {
        set::apply(&mut self.0, assignment, Form::Literal)
    }

    /// `--set-file`. `read` gives the contents of a path.
    pub fn set_file(
        &mut self,
        assignments: &str,
        read: &mut dyn FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<(), ValuesError> {
        set::apply(&mut self.0, assignments, Form::File(read))
    }

    /// An object, as a release record stores it in `config`. Whole numbers are integers.
    pub fn to_json(&self) -> Json {
        AsJson(&self.to_template().into()).to_value()
    }

    /// A copy for one render.
    pub(crate) fn to_template(&self) -> Map {
        data::entries_to_template(&self.0)
    }
}
