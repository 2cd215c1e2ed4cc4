//! Scalars that start with `|` or `>`.

use super::cursor::{Cursor, END, is_blank};
use super::flow_scalar::{line_breaks, push_folded};
use crate::Error;

/// What becomes of the line breaks at the end.
#[derive(Clone, Copy)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

impl Cursor<'_> {
    pub fn block_scalar(&mut self, outer_indent: isize, discard: bool) -> Result<String, Error> {
        let folds = self.byte() == b'>';
        let (chomping, stated_indent) = self.block_header()?;
        let mut gap_start = self.position;
        let indent = match stated_indent {
            Some(stated) => outer_indent.max(0) + stated,
            None => self.skip_empty_lines(isize::MAX)?.max(outer_indent + 1).max(1),
        };
        self.skip_empty_lines(indent)?;
        let mut text = String::new();
        let mut previous_folds = None;
        while self.column() == indent && self.byte() != END {
            let start = self.position;
            self.seek_line_end();
            if !discard {
                let line_folds = folds && !is_blank(self.byte_at(start));
                match &self.text[gap_start..start - indent as usize] {
                    gap if line_folds && previous_folds == Some(true) => push_folded(&mut text, gap),
                    "\n" => text.push('\n'),
                    gap => text.extend(line_breaks(gap)),
                }
                text.push_str(&self.text[start..self.position]);
                previous_folds = Some(line_folds);
            }
            gap_start = self.position;
            self.skip_empty_lines(indent)?;
        }
        let kept = match chomping {
            Chomping::Strip => 0,
            Chomping::Clip => usize::from(previous_folds.is_some()),
            Chomping::Keep => usize::MAX,
        };
        text.extend(line_breaks(&self.text[gap_start..self.position]).take(kept));
        Ok(text)
    }

    fn block_header(&mut self) -> Result<(Chomping, Option<isize>), Error> {
        let (mut chomping, mut indent) = (None, None);
        loop {
            self.position += 1;
            match self.byte() {
                b'-' if chomping.is_none() => chomping = Some(Chomping::Strip),
                b'+' if chomping.is_none() => chomping = Some(Chomping::Keep),
                b'0' if indent.is_none() => return Err(self.error("found an indentation indicator equal to 0")),
                digit @ b'1'..=b'9' if indent.is_none() => indent = Some(isize::from(digit - b'0')),
                _ => break,
            }
        }
        if !self.finish_line() {
            return Err(self.error("did not find expected comment or line break"));
        }
        Ok((chomping.unwrap_or(Chomping::Clip), indent))
    }

    /// Moves over lines that hold at most `indent` spaces, then over as many of the next. Gives the most it saw.
    #[inline]
    fn skip_empty_lines(&mut self, indent: isize) -> Result<isize, Error> {
        let mut widest = 0;
        loop {
            if self.column() < indent {
                self.skip_spaces();
                self.position = self.line_start + self.column().min(indent) as usize;
            }
            widest = widest.max(self.column());
            if self.column() < indent && self.byte() == b'\t' {
                return Err(self.error("found a tab character where an indentation space is expected"));
            }
            if !self.eat_break() {
                return Ok(widest);
            }
        }
    }
}
