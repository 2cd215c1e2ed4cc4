//! Lists and maps that are laid out by indentation.

use super::{AfterKey, Content, Frame, Parser, Properties, Syntax};
use crate::Error;

impl<'a> Parser<'a> {
    /// Reads the start of a node. One that belongs to a map may be a list at the map's own indentation.
    pub(super) fn block_node(&mut self, is_in_map: bool) -> Result<Syntax<'a>, Error> {
        let mut outer = Properties::default();
        loop {
            self.skip_to_token();
            let (start, column, may_open) = (self.cursor.position, self.cursor.column(), self.may_open_block);
            let is_list = self.cursor.at_indicator(b'-');
            let may_be_flush = (is_list && is_in_map) || matches!(self.cursor.byte(), b'|' | b'>');
            if column < self.indent || (column == self.indent && !may_be_flush) || self.cursor.at_document_end() {
                return Ok(Syntax::empty(outer));
            }
            self.node_start = start;
            if may_open && (is_list || self.cursor.at_indicator(b'?')) {
                return Ok(Syntax { properties: outer, content: self.open_block(is_list, column) });
            }
            let own = self.properties_on_line(Properties::default())?;
            if !own.is_empty() && self.cursor.finish_line() {
                self.may_open_block = true;
                outer = self.combine(outer, own)?;
                continue;
            }
            let Some(content) = self.content_or_empty(&own, &outer)? else {
                return Err(self.unexpected("did not find expected node content"));
            };
            if may_open && self.eat_key_colon(&content, start) {
                self.first_key = Some(Syntax { properties: own, content });
                return Ok(Syntax { properties: outer, content: self.open_block(false, column) });
            }
            let properties = self.combine(outer, own)?;
            return self.node(properties, content);
        }
    }

    pub(super) fn block_key(&mut self, outer_indent: isize) -> Result<Option<Syntax<'a>>, Error> {
        if self.first_key.is_some() {
            return Ok(self.first_key.take());
        }
        if self.block_has_ended() {
            return Ok(self.close_block(outer_indent));
        }
        let is_aligned = self.cursor.column() == self.indent && self.may_open_block;
        if is_aligned && self.cursor.at_indicator(b'?') {
            self.cursor.position += 1;
            let key = self.block_node(true)?;
            self.after_key = AfterKey::MaybeColon;
            return Ok(Some(key));
        }
        if !is_aligned || matches!(self.cursor.byte(), b'|' | b'>') {
            return Err(self.unexpected("did not find expected key"));
        }
        let start = self.cursor.position;
        self.node_start = start;
        let properties = self.properties_on_line(Properties::default())?;
        match self.content_or_empty(&properties, &properties)? {
            None => Err(self.unexpected("did not find expected key")),
            Some(content) if self.eat_key_colon(&content, start) => self.node(properties, content).map(Some),
            Some(_) => Err(self.error("could not find expected ':'")),
        }
    }

    pub(super) fn block_value(&mut self) -> Result<Syntax<'a>, Error> {
        if self.after_key == AfterKey::MaybeColon {
            self.skip_to_token();
            if !(self.cursor.column() == self.indent && self.may_open_block && self.cursor.at_indicator(b':')) {
                return Ok(Syntax::empty(Properties::default()));
            }
            self.cursor.position += 1;
        }
        self.block_node(true)
    }

    pub(super) fn block_item(&mut self, outer_indent: isize) -> Result<Option<Syntax<'a>>, Error> {
        if self.block_has_ended() {
            return Ok(self.close_block(outer_indent));
        }
        if self.cursor.column() == self.indent && self.may_open_block && self.cursor.at_indicator(b'-') {
            self.cursor.position += 1;
            return self.block_node(false).map(Some);
        }
        if outer_indent == self.indent {
            return Ok(self.close_block(outer_indent));
        }
        Err(self.unexpected("did not find expected '-' indicator"))
    }

    fn open_block(&mut self, is_list: bool, column: isize) -> Content<'a> {
        let outer_indent = std::mem::replace(&mut self.indent, column);
        self.frames.push(if is_list { Frame::BlockList { outer_indent } } else { Frame::BlockMap { outer_indent } });
        if is_list { Content::List } else { Content::Map }
    }

    #[inline]
    fn block_has_ended(&mut self) -> bool {
        self.skip_to_token();
        self.cursor.column() < self.indent || self.cursor.at_document_end()
    }

    fn close_block(&mut self, outer_indent: isize) -> Option<Syntax<'a>> {
        self.frames.pop();
        self.indent = outer_indent;
        None
    }
}
