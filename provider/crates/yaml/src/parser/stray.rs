//! Tokens that have no place in the document: those that break it, and those that follow it.

use super::cursor::END;
use super::{Parser, Properties};
use crate::Error;

impl Parser<'_> {
    /// Checks as much of what follows the document as go-yaml sees: one token, and the line of one that may be a key.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.skip_to_token();
        if self.must_reach_end {
            return self.expect_end();
        }
        let line = self.cursor.line_start;
        let is_indicator = [b'-', b'?', b':'].into_iter().any(|indicator| self.cursor.at_indicator(indicator));
        let follows_root = self.root_key_line == Some(line);
        let may_be_key = follows_root || (self.may_open_block && !is_indicator && !b"|>".contains(&self.cursor.byte()));
        while !self.cursor.at_document_end() {
            let ends_key = !self.in_flow() && b",]}".contains(&self.cursor.byte());
            self.skip_token()?;
            if !may_be_key || ends_key || self.cursor.line_start != line {
                return Ok(());
            }
            self.skip_to_token();
            if self.cursor.at_indicator(b':') && !self.in_flow() && self.cursor.line_start == line {
                return if follows_root { Err(self.unexpected("invalid map key")) } else { Ok(()) };
            }
        }
        self.directives().map(drop)
    }

    fn expect_end(&mut self) -> Result<(), Error> {
        loop {
            match self.cursor.byte() {
                END => return Ok(()),
                b'.' if self.cursor.at_document_marker() => self.cursor.position += "...".len(),
                // A directive belongs to the next document.
                b'%' if self.cursor.at_document_end() => self.cursor.seek_line_end(),
                b'\t' => self.cursor.skip_blanks(),
                _ => {
                    return Err(self.cursor.error(
                        "the document has ended, and this would be lost: mend the indentation, or put a line --- in front",
                    ));
                }
            }
            self.skip_to_token();
        }
    }

    /// The error for a token that has no place here, unless the token has a fault of its own.
    #[cold]
    pub(super) fn unexpected(&mut self, problem: &'static str) -> Error {
        let error = self.cursor.error(problem);
        self.skip_token().err().unwrap_or(error)
    }

    fn skip_token(&mut self) -> Result<(), Error> {
        let first = self.cursor.byte();
        if matches!(first, b'&' | b'!') {
            return self.add_property(Properties::default()).map(drop);
        }
        if self.content(true)?.is_some() || first == END {
            return Ok(());
        }
        let what = match first {
            b'-' => "block sequence entries",
            b'?' => "mapping keys",
            b':' => "mapping values",
            _ => "",
        };
        if !what.is_empty() && !self.may_open_block && !self.in_flow() && !self.cursor.at_document_end() {
            return Err(self.cursor.error(format!("{what} are not allowed in this context")));
        }
        if matches!(first, b']' | b'}') {
            self.frames.pop();
        }
        self.may_open_block = !matches!(first, b']' | b'}');
        self.cursor.position += 1;
        Ok(())
    }
}
