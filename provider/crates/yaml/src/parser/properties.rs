//! Anchors, tags, and the directives that tags depend on.

use std::borrow::Cow;

use super::cursor::{Cursor, is_blank};
use super::{Content, Parser, Syntax};
use crate::Error;
use crate::scalar::Tag;

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";
const MAX_TAG_DIRECTIVES: usize = 100;

#[derive(Clone, Copy, Default)]
pub(crate) struct Properties<'a> {
    pub anchor: Option<&'a str>,
    pub tag: Option<Tag>,
}

impl Properties<'_> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }
}

impl<'a> Parser<'a> {
    /// Adds the anchor and the tag that are next on this line, if any.
    #[inline]
    pub(super) fn properties_on_line(&mut self, mut properties: Properties<'a>) -> Result<Properties<'a>, Error> {
        while matches!(self.cursor.byte(), b'&' | b'!') {
            properties = self.add_property(properties)?;
        }
        Ok(properties)
    }

    pub(super) fn add_property(&mut self, properties: Properties<'a>) -> Result<Properties<'a>, Error> {
        let next = match self.cursor.byte() {
            b'&' => Properties { anchor: Some(self.cursor.anchor_name()?), tag: None },
            _ => Properties { anchor: None, tag: Some(self.tag()?) },
        };
        self.may_open_block = false;
        self.cursor.skip_blanks();
        self.combine(properties, next)
    }

    #[inline]
    pub(super) fn combine(&self, a: Properties<'a>, b: Properties<'a>) -> Result<Properties<'a>, Error> {
        if a.anchor.and(b.anchor).is_some() || a.tag.and(b.tag).is_some() {
            return Err(self.error("a node has two anchors or two tags"));
        }
        Ok(Properties { anchor: a.anchor.or(b.anchor), tag: a.tag.or(b.tag) })
    }

    /// A node may consist of its properties alone: `own` on this line, or `outer` above it.
    #[inline]
    pub(super) fn content_or_empty(
        &mut self,
        own: &Properties<'a>,
        outer: &Properties<'a>,
    ) -> Result<Option<Content<'a>>, Error> {
        let has_properties = !(own.is_empty() && outer.is_empty());
        let content = self.content(self.discards_text && !has_properties)?;
        Ok(content.or_else(|| (!own.is_empty()).then_some(Content::Plain(Cow::Borrowed("")))))
    }

    #[inline]
    pub(super) fn node(&self, properties: Properties<'a>, content: Content<'a>) -> Result<Syntax<'a>, Error> {
        if matches!(content, Content::Alias(_)) && !properties.is_empty() {
            return Err(self.error("an alias cannot have an anchor or a tag"));
        }
        Ok(Syntax { properties, content })
    }

    fn tag(&mut self) -> Result<Tag, Error> {
        let (prefix, suffix) = if self.cursor.byte_at(self.cursor.position + 1) == b'<' {
            self.cursor.position += "!<".len();
            let uri = self.cursor.tag_uri()?;
            if !self.cursor.eat(b'>') {
                return Err(self.cursor.error("did not find the expected '>'"));
            }
            ("", uri)
        } else {
            let handle = self.cursor.tag_handle();
            if handle == "!" && self.cursor.is_separator(self.cursor.position) {
                // Like `!!merge`, a bare `!` makes text of everything but the merge key.
                return Ok(Tag::Merge);
            }
            (self.tag_prefix(handle)?, self.cursor.tag_uri()?)
        };
        if !self.cursor.is_separator(self.cursor.position) {
            return Err(self.cursor.error("did not find expected whitespace or line break"));
        }
        let name = STANDARD_PREFIX.strip_prefix(prefix).and_then(|rest| suffix.strip_prefix(rest));
        Ok(name.map_or(Tag::Other, Tag::standard))
    }

    fn tag_prefix(&self, handle: &str) -> Result<&'a str, Error> {
        let mut known = self.tag_prefixes.iter().copied().chain([("!", "!"), ("!!", STANDARD_PREFIX)]);
        let found = known.find(|(name, _)| *name == handle);
        found.map(|(_, prefix)| prefix).ok_or_else(|| self.cursor.error("found undefined tag handle"))
    }

    /// Reads the `%` lines in front of a document, and says whether there were any.
    pub(super) fn directives(&mut self) -> Result<bool, Error> {
        let mut has_version = false;
        while self.cursor.column() == 0 && self.cursor.eat(b'%') {
            let name = self.cursor.take_while(is_name_byte);
            let is_separated = !self.cursor.take_while(is_blank).is_empty();
            match name {
                "YAML" if is_separated && !has_version => {
                    has_version = true;
                    if self.cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.') != "1.1" {
                        return Err(self.cursor.error("found incompatible YAML document (Helm reads only YAML 1.1)"));
                    }
                }
                "TAG" if is_separated && self.cursor.byte() == b'!' => self.tag_directive()?,
                _ => return Err(self.cursor.error("found unknown directive name")),
            }
            if !self.cursor.finish_line() {
                return Err(self.cursor.error("did not find expected comment or line break"));
            }
            self.skip_to_token();
        }
        Ok(has_version || !self.tag_prefixes.is_empty())
    }

    fn tag_directive(&mut self) -> Result<(), Error> {
        let handle = self.cursor.tag_handle();
        if self.cursor.take_while(is_blank).is_empty() {
            return Err(self.cursor.error("did not find expected whitespace"));
        }
        if self.tag_prefixes.len() == MAX_TAG_DIRECTIVES {
            return Err(self
                .cursor
                .error(format!("found more than the limit of {MAX_TAG_DIRECTIVES} %TAG directives")));
        }
        if self.tag_prefixes.iter().any(|(name, _)| *name == handle) {
            return Err(self.cursor.error("found duplicate %TAG directive"));
        }
        self.tag_prefixes.push((handle, self.cursor.tag_uri()?));
        if self.cursor.byte() == b'#' {
            return Err(self.cursor.error("did not find expected whitespace or line break"));
        }
        Ok(())
    }
}

impl<'a> Cursor<'a> {
    /// Reads `&name` or `*name`.
    pub fn anchor_name(&mut self) -> Result<&'a str, Error> {
        self.position += 1;
        let name = self.take_while(is_name_byte);
        if name.is_empty() || !(self.is_separator(self.position) || b"?:,]}%@`".contains(&self.byte())) {
            return Err(self.error(
                "did not find expected alphabetic or numeric character (quote a value that starts with * or &)",
            ));
        }
        Ok(name)
    }

    /// Reads `!`, `!!` or `!name!`.
    fn tag_handle(&mut self) -> &'a str {
        let start = self.position;
        self.position += 1;
        self.take_while(is_name_byte);
        if !self.eat(b'!') {
            self.position = start + 1;
        }
        &self.text[start..self.position]
    }

    fn tag_uri(&mut self) -> Result<&'a str, Error> {
        let uri = self.take_while(|byte| is_name_byte(byte) || b";/?:@&=+$,.!~*'()[]%".contains(&byte));
        let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        if uri.is_empty() || !uri.split('%').skip(1).all(is_escape) {
            return Err(self.error("did not find expected tag URI"));
        }
        Ok(uri)
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}
