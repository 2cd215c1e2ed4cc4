//! Lists and maps in brackets.

use super::{AfterKey, Content, Frame, Parser, Properties, Syntax};
use crate::Error;

impl<'a> Parser<'a> {
    pub(super) fn open_flow(&mut self, bracket: u8) -> Content<'a> {
        self.cursor.position += 1;
        if bracket == b'[' {
            self.frames.push(Frame::FlowList { is_first: true });
            Content::List
        } else {
            self.frames.push(Frame::FlowMap { is_first: true });
            Content::Map
        }
    }

    pub(super) fn flow_item(&mut self, is_first: bool) -> Result<Option<Syntax<'a>>, Error> {
        if !self.start_flow_entry(is_first, b']', "did not find expected ',' or ']'")? {
            return Ok(None);
        }
        let node = self.flow_entry()?;
        if self.after_key == AfterKey::NoValue {
            return Ok(Some(node));
        }
        self.first_key = Some(node);
        self.frames.push(Frame::FlowPair { is_first: true });
        Ok(Some(Syntax { properties: Properties::default(), content: Content::Map }))
    }

    pub(super) fn flow_key(&mut self, is_first: bool) -> Result<Option<Syntax<'a>>, Error> {
        if !self.start_flow_entry(is_first, b'}', "did not find expected ',' or '}'")? {
            return Ok(None);
        }
        self.flow_entry().map(Some)
    }

    pub(super) fn flow_value(&mut self) -> Result<Syntax<'a>, Error> {
        self.skip_to_token();
        let has_colon = match self.after_key {
            AfterKey::Colon => true,
            AfterKey::MaybeColon => self.cursor.eat(b':'),
            AfterKey::NoValue => false,
        };
        self.skip_to_token();
        if !has_colon || matches!(self.cursor.byte(), b',' | b']' | b'}') {
            return Ok(Syntax::empty(Properties::default()));
        }
        self.flow_node()
    }

    /// Moves to the next entry, or closes the collection and says that there is none.
    fn start_flow_entry(&mut self, is_first: bool, bracket: u8, problem: &'static str) -> Result<bool, Error> {
        self.skip_to_token();
        let is_separated = is_first || self.cursor.eat(b',');
        self.skip_to_token();
        if self.cursor.eat(bracket) {
            self.frames.pop();
            self.may_open_block = false;
            return Ok(false);
        }
        if is_separated { Ok(true) } else { Err(self.unexpected(problem)) }
    }

    /// Reads a node that may be a key, and notes whether a value follows.
    fn flow_entry(&mut self) -> Result<Syntax<'a>, Error> {
        let start = self.cursor.position;
        let is_explicit = self.cursor.eat(b'?');
        let node = self.flow_node()?;
        if is_explicit {
            self.after_key = AfterKey::MaybeColon;
        } else if !self.eat_key_colon(&node.content, start) {
            self.after_key = AfterKey::NoValue;
        }
        Ok(node)
    }

    fn flow_node(&mut self) -> Result<Syntax<'a>, Error> {
        self.skip_to_token();
        self.node_start = self.cursor.position;
        let mut properties = Properties::default();
        while matches!(self.cursor.byte(), b'&' | b'!') {
            properties = self.properties_on_line(properties)?;
            self.skip_to_token();
        }
        match self.content_or_empty(&properties, &properties)? {
            Some(content) => self.node(properties, content),
            None => Err(self.cursor.error("did not find expected node content")),
        }
    }
}
