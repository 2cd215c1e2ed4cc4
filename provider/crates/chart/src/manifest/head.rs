//! Checks that a document is YAML and reads the few fields that sorting needs, without building it.

use std::collections::BTreeMap;

use keelson_yaml::{Error, Node, Reader, Scalar};

use super::hook::ANNOTATION_PREFIX;

#[derive(Default)]
pub(super) struct Head {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub hook_annotations: BTreeMap<String, String>,
    /// Of the whole document, once it is parsed.
    pub footprint: usize,
}

impl Head {
    /// Field names match in any case, as they do in Go's JSON decoder.
    pub fn read(body: &str) -> Result<Self, Error> {
        let mut head = Self::default();
        let (mut reader, root) = Reader::open(body)?;
        entries(&mut reader, root, "a Kubernetes object", |reader, key, node| {
            if key.eq_ignore_ascii_case("apiVersion") {
                head.api_version = text(reader, key, node)?;
            } else if key.eq_ignore_ascii_case("kind") {
                head.kind = text(reader, key, node)?;
            } else if key.eq_ignore_ascii_case("metadata") {
                head.read_metadata(reader, node)?;
            } else {
                reader.skip(node)?;
            }
            Ok(())
        })?;
        Ok(Self { footprint: reader.footprint(), ..head })
    }

    fn read_metadata<'a>(&mut self, reader: &mut Reader<'a>, node: Node<'a>) -> Result<(), Error> {
        self.name.clear();
        self.hook_annotations.clear();
        entries(reader, node, "`metadata`", |reader, key, node| {
            if key.eq_ignore_ascii_case("name") {
                self.name = text(reader, key, node)?;
            } else if key.eq_ignore_ascii_case("annotations") {
                self.read_annotations(reader, node)?;
            } else {
                reader.skip(node)?;
            }
            Ok(())
        })
    }

    fn read_annotations<'a>(&mut self, reader: &mut Reader<'a>, node: Node<'a>) -> Result<(), Error> {
        self.hook_annotations.clear();
        entries(reader, node, "`metadata.annotations`", |reader, key, node| {
            let value = text(reader, key, node)?;
            if key.starts_with(ANNOTATION_PREFIX) {
                self.hook_annotations.insert(key.to_owned(), value);
            }
            Ok(())
        })
    }
}

fn entries<'a>(
    reader: &mut Reader<'a>,
    node: Node<'a>,
    what: &str,
    mut visit: impl FnMut(&mut Reader<'a>, &str, Node<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    match node {
        Node::Map => {
            while let Some((key, value)) = reader.next_entry()? {
                visit(reader, &key, value)?;
            }
            Ok(())
        }
        Node::Scalar(Scalar::Null) => Ok(()),
        Node::Scalar(_) => Err(reader.error(format!("{what} must be a map, but this is a single value"))),
        Node::List => Err(reader.error(format!("{what} must be a map, but this is a list"))),
    }
}

fn text(reader: &Reader<'_>, key: &str, node: Node<'_>) -> Result<String, Error> {
    match node {
        Node::Scalar(scalar) => Ok(scalar.into_text().into_owned()),
        Node::List => Err(reader.error(format!("`{key}` must be a string, but this is a list"))),
        Node::Map => Err(reader.error(format!("`{key}` must be a string, but this is a map"))),
    }
}
