//! Splits a stream of documents without parsing them.

use memchr::memmem;

use crate::Error;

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
        memchr::memchr_iter(b'\n', self.before.as_bytes()).count()
    }

    /// Parses the document. Like kubectl, it ends the last line if the text does not, which a block scalar shows.
    /// The lines in an error are those of the whole stream.
    pub fn to_json(&self) -> Result<serde_json::Value, Error> {
        let ended = (!self.text.ends_with(['\n', '\r'])).then(|| format!("{}\n", self.text));
        crate::to_json(ended.as_deref().unwrap_or(self.text)).map_err(|error| error.below(self.lines_before()))
    }
}

/// The documents of a stream, found lazily. Those with nothing but comments and blank lines are left out.
pub fn documents(stream: &str) -> impl Iterator<Item = Document<'_>> + Send {
    let markers = memmem::find_iter(stream.as_bytes(), "\n---").map(|newline| newline + 1);
    let ends = markers.filter(|&start| after_marker(&stream[start..]).is_some()).chain([stream.len()]);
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
    text.strip_prefix("---").filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n']))
}

fn without_bare_marker(text: &str) -> &str {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let Some(rest) = after_marker(text) else { return text };
    let (line, below) = rest.split_once('\n').unwrap_or((rest, ""));
    if is_blank_or_comment(line) { below } else { text }
}

fn has_content(text: &str) -> bool {
    let is_directive = |line: &str| line.starts_with("%YAML ") || line.starts_with("%TAG ");
    text.split(['\n', '\r']).any(|line| !is_blank_or_comment(line) && !is_directive(line) && line.trim_end() != "...")
}

fn is_blank_or_comment(line: &str) -> bool {
    matches!(line.trim_start_matches([' ', '\t', '\r']).bytes().next(), None | Some(b'#'))
}
