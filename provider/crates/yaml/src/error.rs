//! What is wrong with a YAML text, and where.

use std::borrow::Cow;
use std::fmt::Write;

use keelson_limits::budget::OverBudget;

use crate::lines::{count_ends, lines};

const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 2;
const MAX_SHOWN_WIDTH: usize = 160;

/// A text that is not YAML, or that JSON cannot express.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {}, column {}: {}", .0.line, .0.column, .0.problem)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    problem: Cow<'static, str>,
    line: usize,
    column: usize,
}

impl Error {
    /// An error at a byte offset of `text`.
    #[cold]
    pub(crate) fn at(text: &str, offset: usize, problem: impl Into<Cow<'static, str>>) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
        Self(Box::new(Details {
            problem: problem.into(),
            line: count_ends(before) + 1,
            column: before[line_start..].chars().count() + 1,
        }))
    }

    /// What is wrong, without the position. Syntax errors have go-yaml's wording.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// Whether the text is too large for the memory budget, and may have no other fault.
    pub fn is_over_budget(&self) -> bool {
        self.problem() == OverBudget.to_string()
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// The same error for a text that has `lines` more lines in front of the part that was parsed.
    #[must_use]
    pub fn below(mut self, lines: usize) -> Self {
        self.0.line += lines;
        self
    }

    /// The numbered lines of `text` around the error, with a caret under it.
    pub fn excerpt(&self, text: &str) -> String {
        let last = self.line() + LINES_AFTER;
        let width = last.to_string().len();
        let mut out = String::new();
        for (number, line) in (1..=last).zip(lines(text)).skip(self.line().saturating_sub(LINES_BEFORE + 1)) {
            let hidden = if number == self.line() { self.column().saturating_sub(MAX_SHOWN_WIDTH - 20) } else { 0 };
            let printable = |c: char| if c.is_control() { ' ' } else { c };
            let shown: String = line.chars().skip(hidden).take(MAX_SHOWN_WIDTH).map(printable).collect();
            let _ = writeln!(out, "{number:>width$} | {}", shown.trim_end());
            if number == self.line() {
                let _ = writeln!(out, "{:width$} | {:>column$}", "", "^", column = self.column() - hidden);
            }
        }
        if out.contains('\u{a0}') {
            out.push_str("These lines hold a no-break space (U+00A0), which YAML does not take for a space.");
        }
        out.truncate(out.trim_end().len());
        out
    }
}
