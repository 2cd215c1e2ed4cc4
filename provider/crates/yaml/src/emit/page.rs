//! The text being written, and how strings are laid out on it.

use std::fmt::Write;

use super::style::{Style, is_break, is_printable};

#[derive(Default)]
pub(super) struct Page {
    pub text: String,
    line_start: usize,
}

/// Where a string's further lines start, and past which column a space becomes a line break.
#[derive(Clone, Copy)]
pub(super) struct Margins {
    pub indent: usize,
    pub width: usize,
}

impl Page {
    /// Ends the line, unless it is empty, and indents the next.
    pub fn start_line(&mut self, indent: usize) {
        const SPACES: &str = "                                ";
        if self.line_start < self.text.len() {
            self.push_break('\n');
        }
        for _ in 0..indent / SPACES.len() {
            self.text.push_str(SPACES);
        }
        self.text.push_str(&SPACES[..indent % SPACES.len()]);
    }

    pub fn write(&mut self, text: &str, style: Style, margins: Margins) {
        match style {
            Style::Plain => self.write_words(text, margins),
            Style::SingleQuoted => {
                self.text.push('\'');
                self.write_lines(&text.replace('\'', "''"), margins);
                self.text.push('\'');
            }
            Style::DoubleQuoted => self.write_double_quoted(text, margins),
            Style::Literal => self.write_literal(text, margins.indent),
        }
    }

    fn push_break(&mut self, character: char) {
        self.text.push(character);
        self.line_start = self.text.len();
    }

    fn column(&self) -> usize {
        self.text[self.line_start..].chars().count()
    }

    /// Writes part of a line, folding it at spaces that stand alone between words.
    fn write_words(&mut self, text: &str, Margins { indent, width }: Margins) {
        if self.text.len() - self.line_start + text.len() <= width {
            return self.text.push_str(text);
        }
        let mut column = self.column();
        let mut words = text.split(' ').peekable();
        while let Some(word) = words.next() {
            self.text.push_str(word);
            column += word.chars().count();
            match words.peek() {
                Some(next) if column > width && !word.is_empty() && !next.is_empty() => {
                    self.start_line(indent);
                    column = indent;
                }
                Some(_) => {
                    self.text.push(' ');
                    column += 1;
                }
                None => {}
            }
        }
    }

    /// Writes text with its own line breaks. Empty lines get no indentation.
    fn write_lines(&mut self, text: &str, margins: Margins) {
        for piece in text.split_inclusive(is_break) {
            let line = piece.strip_suffix(is_break).unwrap_or(piece);
            if !line.is_empty() {
                if self.line_start == self.text.len() {
                    self.start_line(margins.indent);
                }
                self.write_words(line, margins);
            }
            if let Some(line_break) = piece[line.len()..].chars().next() {
                self.push_break(line_break);
            }
        }
    }

    fn write_literal(&mut self, text: &str, indent: usize) {
        self.text.push('|');
        if text.starts_with(|first| first == ' ' || is_break(first)) {
            self.text.push('2');
        }
        match text.strip_suffix(is_break) {
            None => self.text.push('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.text.push('+'),
            Some(_) => {}
        }
        self.push_break('\n');
        self.write_lines(text, Margins { indent, width: usize::MAX });
    }

    fn write_double_quoted(&mut self, text: &str, Margins { indent, width }: Margins) {
        self.text.push('"');
        let escapes_all = text.starts_with('\u{feff}');
        let mut column = self.column();
        for (offset, character) in text.char_indices() {
            if escapes_all || !is_printable(character) || is_break(character) || matches!(character, '"' | '\\') {
                column += self.write_escape(character);
            } else if character == ' ' && column > width && may_fold_at(text, offset) {
                self.start_line(indent);
                let protection = if text[offset + 1..].starts_with(' ') { "\\" } else { "" };
                self.text.push_str(protection);
                column = indent + protection.len();
            } else {
                self.text.push(character);
                column += 1;
            }
        }
        self.text.push('"');
    }

    /// Gives the width of what it wrote.
    fn write_escape(&mut self, character: char) -> usize {
        const ESCAPED: [char; 15] = [
            '\0', '\x07', '\x08', '\t', '\n', '\x0b', '\x0c', '\r', '\x1b', '"', '\\', '\u{85}', '\u{a0}', '\u{2028}',
            '\u{2029}',
        ];
        const LETTERS: &[u8; 15] = b"0abtnvfre\"\\N_LP";
        let start = self.text.len();
        let _ = match (ESCAPED.iter().position(|&escaped| escaped == character), u32::from(character)) {
            (Some(index), _) => write!(self.text, "\\{}", char::from(LETTERS[index])),
            (None, code @ ..=0xFF) => write!(self.text, "\\x{code:02X}"),
            (None, code @ ..=0xFFFF) => write!(self.text, "\\u{code:04X}"),
            (None, code) => write!(self.text, "\\U{code:08X}"),
        };
        self.text.len() - start
    }
}

fn may_fold_at(text: &str, offset: usize) -> bool {
    offset > 0 && offset + 1 < text.len() && !text[..offset].ends_with(' ')
}
