//! Reads the directives of a format string.

use super::{Printer, Style};
use crate::limits::{Walk, check_text};
use crate::{Result, Value, unicode};

/// Go gives up on a width or a precision above this.
const MAX_WIDTH: usize = 1_000_000;

/// `fmt.Sprintf`. A mistake in the format shows in the text, as in Go: only a limit is an error.
pub fn sprintf(format: &[u8], arguments: &[Value]) -> Result<Vec<u8>> {
    let mut output = Vec::with_capacity(format.len() + 48);
    let printer = Printer { output: &mut output, style: Style::default() };
    Formatter { printer, format, arguments, next: 0, reordered: false, index_is_good: true }.run()?;
    check_text(output.len())?;
    Ok(output)
}

struct Formatter<'a> {
    printer: Printer<'a>,
    /// What is left to read.
    format: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether any directive named its argument, which excuses unused ones.
    reordered: bool,
    index_is_good: bool,
}

impl Formatter<'_> {
    fn run(mut self) -> Result<()> {
        let mut walk = Walk::default();
        while let Some(percent) = memchr::memchr(b'%', self.format) {
            self.printer.write(&self.format[..percent]);
            self.format = &self.format[percent + 1..];
            self.read_style();
            match unicode::decode(self.format) {
                Some((verb, length)) => {
                    self.format = &self.format[length..];
                    self.print(verb, &mut walk)?;
                }
                None => self.printer.write("%!(NOVERB)"),
            }
        }
        self.printer.write(self.format);
        self.print_unused(&mut walk)
    }

    fn read_style(&mut self) {
        self.printer.style = Style::default();
        self.index_is_good = true;
        self.read_flags();
        let mut after_index = self.read_index();
        if self.accept(b'*') {
            self.take_width();
            after_index = false;
        } else {
            self.printer.style.width = self.read_number();
            self.index_is_good &= !(after_index && self.printer.style.width.is_some());
        }
        if self.format.len() > 1 && self.accept(b'.') {
            self.index_is_good &= !after_index;
            after_index = self.read_index();
            if self.accept(b'*') {
                self.take_precision();
                after_index = false;
            } else {
                self.printer.style.precision = self.read_number().or(Some(0));
            }
        }
        if !after_index {
            self.read_index();
        }
    }

    fn read_flags(&mut self) {
        let style = &mut self.printer.style;
        loop {
            match self.format.first() {
                Some(b'#') => style.sharp = true,
                Some(b'0') => style.zero = true,
                Some(b'+') => style.plus = true,
                Some(b'-') => style.minus = true,
                Some(b' ') => style.space = true,
                _ => return,
            }
            self.format = &self.format[1..];
        }
    }

    fn accept(&mut self, byte: u8) -> bool {
        let rest = self.format.strip_prefix(&[byte]);
        self.format = rest.unwrap_or(self.format);
        rest.is_some()
    }

    /// A number that is far too large swallows the rest of the format.
    fn read_number(&mut self) -> Option<usize> {
        let length = self.format.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = decimal(&self.format[..length]);
        self.format = if length > 0 && number.is_none() { &[] } else { &self.format[length..] };
        number
    }

    /// Reads `[n]`, and says whether it was there and well formed.
    fn read_index(&mut self) -> bool {
        if !self.accept(b'[') {
            return false;
        }
        self.reordered = true;
        let close = memchr::memchr(b']', self.format).filter(|_| self.format.len() >= 2);
        let index = close.and_then(|close| decimal(&self.format[..close]));
        self.format = &self.format[close.map_or(0, |close| close + 1)..];
        match index {
            Some(index) if (1..=self.arguments.len()).contains(&index) => self.next = index - 1,
            _ => self.index_is_good = false,
        }
        index.is_some()
    }

    fn take_integer(&mut self) -> Option<i128> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        argument.as_integer().filter(|number| number.unsigned_abs() <= MAX_WIDTH as u128)
    }

    fn take_width(&mut self) {
        let Some(width) = self.take_integer() else { return self.printer.write("%!(BADWIDTH)") };
        self.printer.style.width = Some(width.unsigned_abs() as usize);
        self.printer.style.minus |= width < 0;
    }

    fn take_precision(&mut self) {
        self.printer.style.precision = self.take_integer().and_then(|precision| precision.try_into().ok());
        if self.printer.style.precision.is_none() {
            self.printer.write("%!(BADPREC)");
        }
    }

    fn print(&mut self, verb: char, walk: &mut Walk) -> Result<()> {
        match self.arguments.get(self.next) {
            _ if verb == '%' => self.printer.write("%"),
            _ if !self.index_is_good => self.printer.write(format!("%!{verb}(BADINDEX)")),
            None => self.printer.write(format!("%!{verb}(MISSING)")),
            Some(argument) => {
                if matches!(verb, 'v' | 'w') {
                    let style = &mut self.printer.style;
                    style.go_syntax = std::mem::take(&mut style.sharp);
                    style.field_names = std::mem::take(&mut style.plus);
                }
                self.next += 1;
                self.printer.argument(argument, verb, walk)?;
            }
        }
        Ok(())
    }

    fn print_unused(&mut self, walk: &mut Walk) -> Result<()> {
        if self.reordered || self.next >= self.arguments.len() {
            return Ok(());
        }
        self.printer.style = Style::default();
        for (index, argument) in self.arguments[self.next..].iter().enumerate() {
            self.printer.write(if index == 0 { "%!(EXTRA " } else { ", " });
            self.printer.typed(argument, walk)?;
        }
        self.printer.write(")");
        Ok(())
    }
}

fn decimal(digits: &[u8]) -> Option<usize> {
    let append = |number: usize, digit: &u8| {
        (number <= MAX_WIDTH && digit.is_ascii_digit()).then(|| number * 10 + usize::from(digit - b'0'))
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}
