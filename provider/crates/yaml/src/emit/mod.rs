//! Writes YAML, byte for byte as Helm's template functions do: charts hash the result.

mod order;
mod page;
mod style;

use std::borrow::Cow;
use std::fmt::{Display, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
pub use order::{compare_keys, sort_by_key};
use page::{Margins, Page};
use serde_json::Value as Json;
use style::Style;

use crate::parser::{MAX_IMPLICIT_KEY, is_allowed, push_folded};
use crate::scalar::format_float;
use crate::text::from_go_string;

const INDENT: usize = 2;
const FOLD_COLUMN: usize = 80;
/// Longer keys, in bytes, are written behind a `?`.
const MAX_PLAIN_KEY: usize = 128;
const BINARY_LINE: usize = 70;

/// Which of Helm's two writers to match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `toYaml`: through JSON to go-yaml v2. Whole floats are integers, long lines fold, lists are not indented.
    Kubernetes,
    /// `toYamlPretty`: go-yaml v3 with an indent of two.
    Pretty,
}

/// A value that Helm cannot write either.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unwritable {
    #[error("json: unsupported value: not a finite number")]
    NotFinite,
    #[error("yaml: control characters are not allowed")]
    ControlCharacter,
    #[error("yaml: a key is too long or holds a line break")]
    Key,
}

/// An open list or map.
struct Frame {
    is_map: bool,
    indent: usize,
    is_empty: bool,
    /// Whether its first entry goes on the line of the `-` or `:` in front of it.
    is_compact: bool,
}

/// Writes one document from calls in document order. The caller sorts keys, with [`sort_by_key`].
pub struct Emitter {
    dialect: Dialect,
    page: Page,
    open: Vec<Frame>,
    is_after_plain_key: bool,
    failure: Option<Unwritable>,
}

impl Emitter {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, page: Page::default(), open: Vec::new(), is_after_plain_key: false, failure: None }
    }

    pub fn null(&mut self) {
        self.word("null");
    }

    pub fn bool(&mut self, value: bool) {
        self.word(value);
    }

    pub fn int(&mut self, value: i64) {
        self.word(value);
    }

    pub fn uint(&mut self, value: u64) {
        self.word(value);
    }

    pub fn float(&mut self, value: f64) {
        if self.dialect == Dialect::Kubernetes {
            if !value.is_finite() {
                self.failure = Some(Unwritable::NotFinite);
            }
            // JSON has written the shortest digits and then zeros, and go-yaml reads an integer if one fits.
            let fits = |whole: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(whole);
            if let Some(whole) = value.to_string().parse().ok().filter(fits) {
                return self.word(whole);
            }
        }
        self.word(format_float(value));
    }

    pub fn string(&mut self, value: &str) {
        let value = self.through_json(value);
        self.exact_string(&value);
    }

    /// A Go string, which need not be UTF-8.
    pub fn byte_string(&mut self, value: &[u8]) {
        match from_go_string(value) {
            Cow::Owned(_) if self.dialect == Dialect::Pretty => self.binary(value),
            text => self.string(&text),
        }
    }

    pub fn start_list(&mut self) {
        self.start_collection(false);
    }

    pub fn start_map(&mut self) {
        self.start_collection(true);
    }

    /// The key of the next value in the open map.
    pub fn key(&mut self, key: &str) {
        let read_back = self.through_json(key);
        if self.dialect == Dialect::Kubernetes && (read_back != key || is_too_long_as_json(key)) {
            self.failure = Some(Unwritable::Key);
        }
        self.exact_key(key, style::choose(key, self.dialect));
    }

    /// Closes the innermost list or map.
    pub fn end(&mut self) {
        if let Some(Frame { is_map, is_empty: true, .. }) = self.open.pop() {
            self.separate();
            self.page.text.push_str(if is_map { "{}" } else { "[]" });
        }
    }

    /// The length of the text so far, for callers that limit it.
    pub fn written(&self) -> usize {
        self.page.text.len()
    }

    /// The document, with its final newline.
    pub fn finish(mut self) -> Result<String, Unwritable> {
        self.page.start_line(0);
        self.failure.map_or(Ok(self.page.text), Err)
    }

    /// What is left of a string that was written as JSON and read as YAML.
    fn through_json<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        if self.dialect == Dialect::Pretty || text.bytes().fold(true, |all, byte| all & (byte < 0x7F)) {
            return text.into();
        }
        let starts_document = |line: &str| {
            ["---", "..."]
                .iter()
                .any(|marker| line.strip_prefix(marker).is_some_and(|rest| rest.starts_with([' ', '\u{85}'])))
        };
        if text.chars().any(|character| character >= '\x7f' && !is_allowed(character))
            || text.match_indices('\u{85}').any(|(at, next_line)| starts_document(&text[at + next_line.len()..]))
        {
            self.failure = Some(Unwritable::ControlCharacter);
        }
        if text.contains('\u{85}') { fold_next_lines(text).into() } else { text.into() }
    }

    fn exact_string(&mut self, text: &str) {
        self.start_value();
        self.separate();
        self.page.write(text, style::choose(text, self.dialect), self.margins());
    }

    fn exact_key(&mut self, key: &str, style: Style) {
        let indent = self.start_entry();
        let has_break = style != Style::Plain && key.contains(style::is_break);
        self.is_after_plain_key = key.len() <= MAX_PLAIN_KEY && !has_break;
        if self.is_after_plain_key {
            self.page.write(key, style, Margins { indent, width: usize::MAX });
        } else {
            self.page.text.push_str("? ");
            self.page.write(key, style, self.margins());
            self.page.start_line(indent);
        }
        self.page.text.push(':');
    }

    fn binary(&mut self, bytes: &[u8]) {
        let mut text = STANDARD.encode(bytes);
        if text.len() >= BINARY_LINE {
            text = text
                .as_bytes()
                .chunks(BINARY_LINE)
                .flat_map(|line| line.iter().map(|&byte| byte.into()).chain(['\n']))
                .collect();
        }
        self.word("!!binary ");
        self.page.write(&text, if text.ends_with('\n') { Style::Literal } else { Style::Plain }, self.margins());
    }

    fn word(&mut self, word: impl Display) {
        self.start_value();
        self.separate();
        let _ = write!(self.page.text, "{word}");
    }

    fn start_collection(&mut self, is_map: bool) {
        self.start_value();
        let is_compact = !std::mem::take(&mut self.is_after_plain_key);
        let is_flush = !is_map && !is_compact && self.dialect == Dialect::Kubernetes;
        let indent = self.open.last().map_or(0, |parent| parent.indent + if is_flush { 0 } else { INDENT });
        self.open.push(Frame { is_map, indent, is_empty: true, is_compact });
    }

    fn start_value(&mut self) {
        if self.open.last().is_some_and(|frame| !frame.is_map) {
            self.start_entry();
            self.page.text.push('-');
            self.is_after_plain_key = false;
        }
    }

    /// Moves to where the next key or `-` goes, and gives that column.
    fn start_entry(&mut self) -> usize {
        let Some(frame) = self.open.last_mut() else { return 0 };
        let indent = frame.indent;
        if std::mem::take(&mut frame.is_empty) && frame.is_compact {
            self.separate();
        } else {
            self.page.start_line(indent);
        }
        indent
    }

    fn separate(&mut self) {
        if !self.page.text.is_empty() {
            self.page.text.push(' ');
        }
    }

    fn margins(&self) -> Margins {
        Margins {
            indent: self.open.last().map_or(0, |frame| frame.indent) + INDENT,
            width: if self.dialect == Dialect::Kubernetes { FOLD_COLUMN } else { usize::MAX },
        }
    }

    fn json(&mut self, value: &Json) {
        match value {
            Json::Null => self.null(),
            Json::Bool(value) => self.bool(*value),
            Json::Number(number) => match number.as_f64() {
                Some(float) if number.is_f64() => self.float(float),
                _ => self.word(number),
            },
            Json::String(text) => self.exact_string(text),
            Json::Array(items) => {
                self.start_list();
                items.iter().for_each(|item| self.json(item));
                self.end();
            }
            Json::Object(entries) => {
                let mut entries: Vec<_> = entries.iter().collect();
                sort_by_key(self.dialect, &mut entries, |(key, _)| key);
                self.start_map();
                for (key, value) in entries {
                    self.exact_key(
                        key,
                        if key == "<<" { Style::DoubleQuoted } else { style::choose(key, self.dialect) },
                    );
                    self.json(value);
                }
                self.end();
            }
        }
    }
}

/// Writes JSON as `toYaml` does, with a final newline, except that every value can be written and reads back the same.
pub fn from_json(value: &Json) -> String {
    let mut emitter = Emitter::new(Dialect::Kubernetes);
    emitter.json(value);
    emitter.page.start_line(0);
    emitter.page.text
}

/// JSON leaves U+0085 unescaped, and YAML takes it for a line break inside quotes.
fn fold_next_lines(mut rest: &str) -> String {
    let mut folded = String::new();
    while let Some(at) = rest.find('\u{85}') {
        let after = rest[at..].trim_start_matches([' ', '\u{85}']);
        folded.push_str(rest[..at].trim_end_matches(' '));
        push_folded(&mut folded, &rest[at..rest.len() - after.len()]);
        rest = after;
    }
    folded + rest
}

fn is_too_long_as_json(key: &str) -> bool {
    const LONGEST_ESCAPE: usize = 6;
    let width = |character| match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\x08' | '\x0c' => 2,
        ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => LONGEST_ESCAPE,
        _ => 1,
    };
    key.len() > MAX_PLAIN_KEY && key.chars().map(width).sum::<usize>() + "\"\"".len() > MAX_IMPLICIT_KEY
}
