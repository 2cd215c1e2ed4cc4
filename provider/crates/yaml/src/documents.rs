//! Splits a stream of documents without parsing them.

use std::borrow::Cow;

use memchr::memmem;

use crate::lines::{BREAKS, count_ends, split_line};
use crate::{Error, Node, Reader};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One document of a stream, not yet parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Document<'a> {
    /// The text, with its `---` line when that holds more than a comment.
    pub text: &'a str,
    /// Where the text starts in the stream, in bytes.
    pub offset: usize,
    before: &'a str,
}

impl Document<'_> {
    /// How many lines of the stream precede the text. They are counted on each call.
    pub fn lines_before(&self) -> usize {
        count_ends(self.before)
    }

    /// Parses the document. Like kubectl, it ends the last line if the text does not, which a block scalar shows.
    /// The lines in an error are those of the whole stream.
    pub fn to_json(&self) -> Result<serde_json::Value, Error> {
        crate::to_json(&self.ended()).map_err(|error| error.below(self.lines_before()))
    }

    /// Has `read` go through the document, which is opened with [`Reader::open_whole`]. Lines are as for `to_json`.
    pub fn read_whole<T>(
        &self,
        read: impl for<'t> FnOnce(&mut Reader<'t>, Node<'t>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let text = self.ended();
        let result = Reader::open_whole(&text).and_then(|(mut reader, root)| read(&mut reader, root));
        result.map_err(|error| error.below(self.lines_before()))
    }

    fn ended(&self) -> Cow<'_, str> {
        if self.text.ends_with(['\n', '\r']) { self.text.into() } else { format!("{}\n", self.text).into() }
    }
}

/// The documents of a stream, found lazily. Those with nothing but comments and blank lines are left out.
pub fn documents(stream: &str) -> impl Iterator<Item = Document<'_>> + Send {
    // A byte order mark stays in front of the marker when files are joined.
    let line_starts = memmem::find_iter(stream.as_bytes(), "---").filter_map(|dashes| {
        let before = stream[..dashes].strip_suffix(BYTE_ORDER_MARK).unwrap_or(&stream[..dashes]);
        (before.ends_with(BREAKS) && after_marker(&stream[dashes..]).is_some()).then_some(before.len())
    });
    let ends = line_starts.chain([stream.len()]);
    let mut start = 0;
    ends.filter_map(move |end| {
        let text = without_bare_marker(&stream[start..end]);
        start = end;
        let offset = end - text.len();
        has_content(text).then(|| Document { text, offset, before: &stream[..offset] })
    })
}

/// What follows the `---` at the start of `text`, if that is a document marker.
fn after_marker(text: &str) -> Option<&str> {
    text.strip_prefix("---").filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']) || rest.starts_with(BREAKS))
}

fn without_bare_marker(text: &str) -> &str {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let Some(rest) = after_marker(text) else { return text };
    let (line, below) = split_line(rest);
    if is_blank_or_comment(line) { below } else { text }
}

fn has_content(text: &str) -> bool {
    let is_directive = |line: &str| line.starts_with("%YAML ") || line.starts_with("%TAG ");
    text.split(BREAKS).any(|line| !is_blank_or_comment(line) && !is_directive(line) && line.trim_end() != "...")
}

fn is_blank_or_comment(line: &str) -> bool {
    matches!(line.trim_start_matches([' ', '\t']).bytes().next(), None | Some(b'#'))
}
