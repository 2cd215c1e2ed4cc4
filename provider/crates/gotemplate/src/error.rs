//! Errors, with the place in each template that led to them.

use std::fmt;
use std::ops::Range;

/// The result of parsing or executing a template, or of calling one of its functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How many callers an error names. Runaway recursion has thousands.
const MAX_TRACE: usize = 12;
/// How many characters of the source line are kept on each side of a place.
const EXCERPT_RADIUS: usize = 100;

/// Why a template failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not a template.
    Syntax,
    /// An action or a function failed.
    Execution,
    /// The template refused its input, with a message of its own.
    Refused,
    /// One of the [`limits`](crate::limits) was reached.
    Limit,
    /// The cancel check asked to stop.
    Cancelled,
}

/// A failure, where it happened and how execution got there.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    trace: Vec<Location>,
    omitted: usize,
}

impl Error {
    /// The failure of a function. The engine adds the function's name and the place of the call.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Execution, message)
    }

    /// A failure of the given kind.
    #[cold]
    pub fn of_kind(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), trace: Vec::new(), omitted: 0 }))
    }

    /// Why the template failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place of the failure, then the calls that led to it, innermost first. A long chain loses its middle.
    pub fn trace(&self) -> &[Location] {
        &self.0.trace
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        if self.0.trace.len() == MAX_TRACE {
            self.0.trace.remove(MAX_TRACE / 2);
            self.0.omitted += 1;
        }
        self.0.trace.push(location);
        self
    }

    /// Names the function that failed, unless the failure is in a template that it ran or is the template's own.
    pub(crate) fn calling(mut self, function: &str) -> Self {
        if self.0.trace.is_empty() && matches!(self.0.kind, ErrorKind::Execution | ErrorKind::Limit) {
            self.0.message = format!("error calling {function}: {}", self.0.message);
        }
        self
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((place, callers)) = self.trace.split_first() else {
            return f.write_str(&self.message);
        };
        write!(f, "{place}: {}", self.message)?;
        place.write_excerpt(f)?;
        if let Some(name) = &place.definition {
            write!(f, "\n  in {name:?}")?;
        }
        for (index, caller) in callers.iter().enumerate() {
            if self.omitted > 0 && index + 1 == MAX_TRACE / 2 {
                write!(f, "\n  ... {} more calls", self.omitted)?;
            }
            write!(f, "\n  called from {caller}")?;
            if let Some(name) = &caller.definition {
                write!(f, " in {name:?}")?;
            }
        }
        Ok(())
    }
}

/// A place in the text of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The name under which the text was parsed.
    pub file: String,
    /// The `define` that holds the place, if one does.
    pub definition: Option<String>,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    before: String,
    marked: String,
    after: String,
}

impl Location {
    pub(crate) fn new(file: &[u8], definition: Option<&[u8]>, text: &[u8], span: Range<usize>) -> Self {
        let start = span.start.min(text.len());
        let line_start = memchr::memrchr(b'\n', &text[..start]).map_or(0, |newline| newline + 1);
        let line_end = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |length| start + length);
        let end = span.end.clamp(start, line_end);
        let before = String::from_utf8_lossy(&text[line_start..start]);
        let characters_before = before.chars().count();
        Self {
            file: String::from_utf8_lossy(file).into_owned(),
            definition: definition.map(|name| String::from_utf8_lossy(name).into_owned()),
            line: memchr::memchr_iter(b'\n', &text[..start]).count() + 1,
            column: characters_before + 1,
            before: before.chars().skip(characters_before.saturating_sub(EXCERPT_RADIUS)).map(visible).collect(),
            marked: beginning(&text[start..end]),
            after: beginning(&text[end..line_end]),
        }
    }

    /// The source line, shortened around the place if it is long.
    pub fn excerpt(&self) -> String {
        [self.before.as_str(), &self.marked, &self.after].concat()
    }

    fn write_excerpt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.line.to_string();
        let gutter = " ".repeat(number.len());
        let indent = " ".repeat(self.before.chars().count());
        let marks = "^".repeat(self.marked.chars().count().max(1));
        write!(f, "\n  {number} | {}\n  {gutter} | {indent}{marks}", self.excerpt())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

fn beginning(text: &[u8]) -> String {
    let enough = &text[..text.len().min(EXCERPT_RADIUS * 4)];
    String::from_utf8_lossy(enough).chars().take(EXCERPT_RADIUS).map(visible).collect()
}

/// Keeps tabs from shifting the marks, and escape sequences from reaching a terminal.
fn visible(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}
