//! Reads values files.

use keelson_gotemplate::{Map, Value};
use keelson_yaml::{Build, Node, Reader, Scalar};

use super::{Values, ValuesError};
use crate::functions::yaml::Tree;

/// The documents of a values file, each a map or null.
pub(super) fn read_documents<T: Build>(name: &str, contents: &[u8]) -> Result<Vec<T>, ValuesError> {
    let invalid = |error: keelson_yaml::Error, text: &str| ValuesError::Yaml {
        file: name.to_owned(),
        excerpt: error.excerpt(text),
        error,
    };
    let mut text = keelson_yaml::decode_text(contents).map_err(|error| invalid(error, ""))?;
    // Helm reads by lines, so a block scalar at the very end has its line break even if the file has none.
    if !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    let read = |document: keelson_yaml::Document<'_>| {
        let misplaced = |error: keelson_yaml::Error| invalid(error.below(document.lines_before()), &text);
        let (mut reader, root) = Reader::open(document.text).map_err(misplaced)?;
        if !matches!(root, Node::Map | Node::Scalar(Scalar::Null)) {
            return Err(ValuesError::NotAMap { file: name.to_owned(), line: document.lines_before() + 1 });
        }
        reader.build(root).map_err(misplaced)
    };
    keelson_yaml::documents(&text).map(read).collect()
}

/// Reads a chart's `values.yaml`, straight into template values if it has just one document.
pub(crate) fn read_defaults(name: &str, contents: &[u8]) -> Result<Map, ValuesError> {
    if let [Tree(Value::Map(only))] = &read_documents(name, contents)?[..] {
        return Ok(only.clone());
    }
    let mut values = Values::new();
    values.merge_file(name, contents)?;
    Ok(values.to_template())
}
