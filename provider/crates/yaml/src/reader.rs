//! Streams one document.
use std::borrow::Cow;

use crate::{Build, Error, Scalar};

/// The start of a value.
#[derive(Debug, Clone, PartialEq)]
pub enum Node<'a> {
    Scalar(Scalar<'a>),
    /// Read its items with [`Reader::next_item`].
    List,
    /// Read its entries with [`Reader::next_entry`].
    Map,
}

/// Streams the first document of a text, with aliases and merge keys expanded. A key may come twice: the last counts.
///
/// Each list or map that is handed out must be read to its end, skipped or built before its parent is read further.
pub struct Reader<'a>(#[allow(dead_code)] &'a str);

impl<'a> Reader<'a> {
    /// Starts reading, and gives the root of the document: null when there is none.
    pub fn open(_text: &'a str) -> Result<(Self, Node<'a>), Error> {
        todo!()
    }

    /// The next key of the innermost open map and the start of its value, or `None` at its end.
    pub fn next_entry(&mut self) -> Result<Option<(Cow<'a, str>, Node<'a>)>, Error> {
        todo!()
    }

    /// The start of the next item of the innermost open list, or `None` at its end.
    pub fn next_item(&mut self) -> Result<Option<Node<'a>>, Error> {
        todo!()
    }

    /// Checks and drops the rest of the value that `node` started.
    pub fn skip(&mut self, _node: Node<'a>) -> Result<(), Error> {
        todo!()
    }

    /// Builds the value that `node` started.
    pub fn build<T: Build>(&mut self, _node: Node<'a>) -> Result<T, Error> {
        todo!()
    }

    /// An error of the caller's own, placed at the node that was read last.
    pub fn error(&self, _problem: String) -> Error {
        todo!()
    }
}
