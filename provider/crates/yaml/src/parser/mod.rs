//! YAML's syntax, in one pass and with no tokens.
//!
//! A key must become JSON text, so it is never a list or a map. That is why the parser can read a scalar, look for a
//! colon behind it, and only then say whether a map has begun.

mod block;
mod block_scalar;
mod cursor;
mod flow;
mod flow_scalar;
mod properties;
mod stray;

use std::borrow::Cow;

pub(crate) use cursor::is_allowed;
use cursor::{Cursor, END};
pub(crate) use flow_scalar::push_folded;
pub(crate) use properties::Properties;

use crate::Error;

/// The longest key, in characters, that needs no `?` in front.
pub(crate) const MAX_IMPLICIT_KEY: usize = 1024;

/// The start of a node, as it is written.
pub(crate) struct Syntax<'a> {
    pub properties: Properties<'a>,
    pub content: Content<'a>,
}

pub(crate) enum Content<'a> {
    /// Unquoted, so its type depends on how it looks.
    Plain(Cow<'a, str>),
    /// Quoted, or a block scalar.
    Text(Cow<'a, str>),
    Alias(&'a str),
    List,
    Map,
}

impl<'a> Syntax<'a> {
    fn empty(properties: Properties<'a>) -> Self {
        Self { properties, content: Content::Plain(Cow::Borrowed("")) }
    }
}

/// An open list or map.
#[derive(Clone, Copy)]
enum Frame {
    BlockMap {
        outer_indent: isize,
    },
    /// A list that is a map's value may be at the map's own indentation.
    BlockList {
        outer_indent: isize,
    },
    FlowMap {
        is_first: bool,
    },
    FlowList {
        is_first: bool,
    },
    /// The map with one entry that `[a: b]` holds.
    FlowPair {
        is_first: bool,
    },
}

/// How the key that was read last is followed by its value.
#[derive(Clone, Copy, PartialEq)]
enum AfterKey {
    Colon,
    /// The key began with `?`, so the colon may be far away or missing.
    MaybeColon,
    NoValue,
}

pub(crate) struct Parser<'a> {
    cursor: Cursor<'a>,
    frames: Vec<Frame>,
    /// The column of the innermost block collection, or -1.
    indent: isize,
    /// Whether a block collection may start here: at a line's start, or behind `-` or `?`.
    may_open_block: bool,
    /// The key that revealed a map and has not been handed out yet.
    first_key: Option<Syntax<'a>>,
    after_key: AfterKey,
    tag_prefixes: Vec<(&'a str, &'a str)>,
    /// The start of the root's line, if a colon on that line would make a key of the root.
    root_key_line: Option<usize>,
    /// Where the last node began.
    pub node_start: usize,
    /// Lets scalars that would need a new string come back with a part of their text.
    pub discards_text: bool,
    /// Whether text after the end of the document is an error. go-yaml passes over most of it.
    pub must_reach_end: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self, Error> {
        Ok(Self {
            cursor: Cursor::new(text)?,
            frames: Vec::new(),
            indent: -1,
            may_open_block: true,
            first_key: None,
            after_key: AfterKey::Colon,
            tag_prefixes: Vec::new(),
            root_key_line: None,
            node_start: 0,
            discards_text: false,
            must_reach_end: false,
        })
    }

    /// An error at the last node.
    pub fn error(&self, problem: impl Into<Cow<'static, str>>) -> Error {
        Error::at(self.cursor.text, self.node_start, problem)
    }

    pub fn root(&mut self) -> Result<Syntax<'a>, Error> {
        self.skip_to_token();
        let has_directives = self.directives()?;
        if self.cursor.at_document_marker() && self.cursor.byte() == b'-' {
            self.cursor.position += "---".len();
            self.may_open_block = false;
        } else if has_directives {
            return Err(self.unexpected("did not find expected <document start>"));
        } else if self.cursor.at_document_marker() {
            return Err(self.cursor.error("did not find expected node content"));
        }
        self.skip_to_token();
        // go-yaml forgets that an empty collection may be a key.
        let is_empty = ["{}", "[]"].iter().any(|empty| self.cursor.text[self.cursor.position..].starts_with(empty));
        self.root_key_line = (self.may_open_block && !is_empty).then_some(self.cursor.line_start);
        self.block_node(false)
    }

    /// The next key of the innermost collection, which is a map.
    pub fn key(&mut self) -> Result<Option<Syntax<'a>>, Error> {
        match self.frames.last_mut() {
            Some(&mut Frame::BlockMap { outer_indent }) => self.block_key(outer_indent),
            Some(Frame::FlowMap { is_first }) => {
                let is_first = std::mem::take(is_first);
                self.flow_key(is_first)
            }
            Some(Frame::FlowPair { is_first }) => {
                if !std::mem::take(is_first) {
                    self.frames.pop();
                }
                Ok(self.first_key.take())
            }
            _ => Ok(None),
        }
    }

    /// The value of the key that was read last.
    pub fn value(&mut self) -> Result<Syntax<'a>, Error> {
        match self.frames.last() {
            Some(Frame::BlockMap { .. }) => self.block_value(),
            _ => self.flow_value(),
        }
    }

    /// The next item of the innermost collection, which is a list.
    pub fn item(&mut self) -> Result<Option<Syntax<'a>>, Error> {
        match self.frames.last_mut() {
            Some(&mut Frame::BlockList { outer_indent }) => self.block_item(outer_indent),
            Some(Frame::FlowList { is_first }) => {
                let is_first = std::mem::take(is_first);
                self.flow_item(is_first)
            }
            _ => Ok(None),
        }
    }

    fn in_flow(&self) -> bool {
        matches!(self.frames.last(), Some(Frame::FlowMap { .. } | Frame::FlowList { .. } | Frame::FlowPair { .. }))
    }

    /// Skips white space and comments, but not a tab that would act as indentation.
    #[inline]
    fn skip_to_token(&mut self) {
        loop {
            self.cursor.skip_spaces();
            match self.cursor.byte() {
                b'\t' if !self.may_open_block || self.in_flow() => self.cursor.position += 1,
                b'#' => self.cursor.seek_line_end(),
                _ if self.cursor.eat_break() => self.may_open_block = true,
                _ => return,
            }
        }
    }

    /// Reads an alias or a scalar, or opens a flow collection. `None` when something else is next.
    #[inline]
    fn content(&mut self, discard: bool) -> Result<Option<Content<'a>>, Error> {
        let (indent, in_flow) = (self.indent, self.in_flow());
        let first = self.cursor.byte();
        let content = match first {
            b'"' | b'\'' => Content::Text(self.cursor.quoted_scalar(discard)?),
            b'|' | b'>' if !in_flow => {
                self.may_open_block = true;
                return Ok(Some(Content::Text(self.cursor.block_scalar(indent, discard)?.into())));
            }
            b'*' => Content::Alias(self.cursor.anchor_name()?),
            b'[' | b'{' => self.open_flow(first),
            b'-' | b'?' | b':' if self.cursor.is_separator(self.cursor.position + 1) => return Ok(None),
            b'?' | b':' if in_flow => return Ok(None),
            END | b',' | b']' | b'}' | b'&' | b'!' => return Ok(None),
            b'-' | b'.' | b'%' if self.cursor.at_document_end() => return Ok(None),
            b'\t' => {
                return Err(self
                    .cursor
                    .error("found character that cannot start any token (a tab; indent with spaces)"));
            }
            b'`' if self.cursor.text[self.cursor.position..].starts_with("```") => {
                return Err(self
                    .cursor
                    .error("found character that cannot start any token (remove the Markdown fence)"));
            }
            b'|' | b'>' | b'%' | b'@' | b'`' => {
                let problem = format!("found character that cannot start any token (put {} in quotes)", first as char);
                return Err(self.cursor.error(problem));
            }
            _ => {
                let (text, ended_line) = self.cursor.plain_scalar(indent, in_flow, discard)?;
                self.may_open_block = ended_line;
                return Ok(Some(Content::Plain(text)));
            }
        };
        self.may_open_block = false;
        Ok(Some(content))
    }

    /// Consumes the colon that makes a key of the content that began at `start`, if there is one.
    #[inline]
    fn eat_key_colon(&mut self, content: &Content<'a>, start: usize) -> bool {
        if matches!(content, Content::List | Content::Map) || self.cursor.line_start > start {
            return false;
        }
        self.cursor.skip_blanks();
        let Cursor { text, position, .. } = self.cursor;
        let is_key = self.cursor.byte() == b':'
            && (self.cursor.is_separator(position + 1) || self.in_flow())
            && (position - start <= MAX_IMPLICIT_KEY || text[start..position].chars().count() <= MAX_IMPLICIT_KEY);
        if is_key {
            self.cursor.position += 1;
            self.may_open_block = false;
            self.after_key = AfterKey::Colon;
        }
        is_key
    }
}
