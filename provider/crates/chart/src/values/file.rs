//! Reads values files.

use keelson_gotemplate::{Map, Value};
use keelson_limits::budget::{COPIES, Charge};
use keelson_yaml::{Build, Node, Reader, Scalar};

use super::{Values, ValuesError, over_budget};
use crate::functions::yaml::Tree;

/// Who wrote a values file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author {
    /// Text that Helm would pass over without a word is refused.
    User,
    /// The user cannot mend the file, so it is read as Helm reads it.
    Chart,
}

/// The documents of a values file, each a map or null. What they cost is added to `charge`.
pub(super) fn read_documents<T: Build>(
    name: &str,
    contents: &[u8],
    author: Author,
    charge: &mut Charge,
) -> Result<Vec<T>, ValuesError> {
    let invalid = |error: keelson_yaml::Error, text: &str| {
        if error.is_over_budget() {
            return ValuesError::OverBudget { origin: name.to_owned() };
        }
        ValuesError::Yaml { file: name.to_owned(), excerpt: error.excerpt(text), error }
    };
    charge.add(contents.len()).map_err(over_budget(name))?;
    let mut text = keelson_yaml::decode_text(contents).map_err(|error| invalid(error, ""))?;
    // Helm reads by lines, so a block scalar at the very end has its line break even if the file has none.
    if !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    let open = if author == Author::User { Reader::open_whole } else { Reader::open };
    let read = |document| {
        let keelson_yaml::Document { text: own_text, .. } = document;
        let misplaced = |error: keelson_yaml::Error| invalid(error.below(document.lines_before()), &text);
        let (mut reader, root) = open(own_text).map_err(misplaced)?;
        if !matches!(root, Node::Map | Node::Scalar(Scalar::Null)) {
            return Err(ValuesError::NotAMap { file: name.to_owned(), line: document.lines_before() + 1 });
        }
        let tree = reader.build(root).map_err(misplaced)?;
        charge.set(charge.bytes() + COPIES * reader.footprint());
        Ok(tree)
    };
    keelson_yaml::documents(&text).map(read).collect()
}

/// Reads a chart's `values.yaml`, straight into template values if it has just one document.
pub(crate) fn read_defaults(name: &str, contents: &[u8]) -> Result<Map, ValuesError> {
    if let [Tree(Value::Map(only))] = &read_documents(name, contents, Author::Chart, &mut Charge::default())?[..] {
        return Ok(only.clone());
    }
    Ok(Values::of_chart(name, contents)?.to_template())
}
