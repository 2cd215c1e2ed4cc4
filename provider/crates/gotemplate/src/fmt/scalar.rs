//! Booleans, numbers and strings under each verb and flag.

use std::io::Write;

use super::{Printer, Style};
use crate::strconv::{Digits, Escape, format_float, quote_with, write_fixed_form};
use crate::{Notation, Value, unicode};

impl Printer<'_> {
    /// Prints a scalar, unless the verb does not apply to its type.
    pub(super) fn scalar(&mut self, value: &Value, verb: char) -> bool {
        match *value {
            Value::Bool(truth) if matches!(verb, 't' | 'v') => {
                self.pad(if truth { b"true" } else { b"false" });
                true
            }
            Value::Int(number) | Value::Int64(number) => self.integer(number.into(), verb),
            Value::Uint8(number) => self.unsigned(number.into(), verb),
            Value::Uint64(number) => self.unsigned(number, verb),
            Value::Float(number, notation) => self.float(number, notation, verb),
            Value::Complex(real, imaginary) => self.complex(real, imaginary, verb),
            Value::String(ref text) | Value::Bytes(ref text) => self.string(text, verb),
            _ => false,
        }
    }

    pub(super) fn pad(&mut self, text: &[u8]) {
        self.pad_with(text, if self.style.zero { b'0' } else { b' ' });
    }

    fn pad_with(&mut self, text: &[u8], filler: u8) {
        let missing = self.style.width.map_or(0, |width| width - unicode::characters(text).take(width).count());
        if self.style.minus {
            self.write(text);
            self.output.resize(self.output.len() + missing, b' ');
        } else {
            self.output.resize(self.output.len() + missing, filler);
            self.write(text);
        }
    }

    fn with_style<T>(&mut self, style: Style, print: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.style, style);
        let result = print(self);
        self.style = outer;
        result
    }

    fn sign(&self, negative: bool) -> &'static str {
        match self.style {
            _ if negative => "-",
            Style { plus: true, .. } => "+",
            Style { space: true, .. } => " ",
            _ => "",
        }
    }

    fn escape(&self) -> Escape {
        if self.style.plus { Escape::NonAscii } else { Escape::Unprintable }
    }

    fn unsigned(&mut self, number: u64, verb: char) -> bool {
        if verb == 'v' && self.style.go_syntax {
            return self.with_style(Style { sharp: true, ..self.style }, |printer| printer.integer(number.into(), 'x'));
        }
        self.integer(number.into(), verb)
    }

    fn integer(&mut self, number: i128, verb: char) -> bool {
        let magnitude = number.unsigned_abs() as u64;
        let character = || number.try_into().ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        match verb {
            'v' | 'd' if self.style.width.is_none() && self.style.precision.is_none() => {
                // Writing to a vector cannot fail.
                let _ = write!(self.output, "{}{magnitude}", self.sign(number < 0));
            }
            'v' | 'd' => self.digits(number, &magnitude.to_string(), "", verb),
            'b' => self.digits(number, &format!("{magnitude:b}"), "0b", verb),
            'o' | 'O' => self.digits(number, &format!("{magnitude:o}"), "0", verb),
            'x' => self.digits(number, &format!("{magnitude:x}"), "0x", verb),
            'X' => self.digits(number, &format!("{magnitude:X}"), "0X", verb),
            'c' => self.pad(character().to_string().as_bytes()),
            'q' => self.quoted(character().to_string().as_bytes(), b'\''),
            'U' => self.code_point(number as u64),
            _ => return false,
        }
        true
    }

    fn digits(&mut self, number: i128, digits: &str, base_prefix: &str, verb: char) {
        let sign = self.sign(number < 0);
        let least_digits = match self.style {
            Style { precision: Some(0), .. } if number == 0 => return self.pad_with(b"", b' '),
            Style { precision: Some(precision), .. } => precision,
            Style { zero: true, minus: false, width: Some(width), .. } => width.saturating_sub(sign.len()),
            _ => 0,
        };
        let digits = "0".repeat(least_digits.saturating_sub(digits.len())) + digits;
        let wants_prefix = self.style.sharp && !(base_prefix == "0" && digits.starts_with('0'));
        let parts = [sign, if verb == 'O' { "0o" } else { "" }, if wants_prefix { base_prefix } else { "" }, &digits];
        self.pad_with(parts.concat().as_bytes(), b' ');
    }

    fn code_point(&mut self, code: u64) {
        let digits = format!("{code:04X}");
        let mut text =
            format!("U+{}{digits}", "0".repeat(self.style.precision.unwrap_or(0).saturating_sub(digits.len())));
        let character = code.try_into().ok().and_then(char::from_u32);
        if let Some(character) = character.filter(|&character| self.style.sharp && unicode::is_printable(character)) {
            text += &format!(" '{character}'");
        }
        self.pad_with(text.as_bytes(), b' ');
    }

    fn float(&mut self, number: f64, notation: Notation, verb: char) -> bool {
        let (form, precision) = match verb {
            'v' => (b'g', self.style.precision),
            'b' | 'g' | 'G' | 'x' | 'X' => (verb as u8, self.style.precision),
            'e' | 'E' | 'f' => (verb as u8, self.style.precision.or(Some(6))),
            'F' => (b'f', self.style.precision.or(Some(6))),
            _ => return false,
        };
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if !number.is_finite() {
            let (default_sign, name) = if number.is_nan() { ("", "NaN") } else { ("+", "Inf") };
            self.pad_with([if sign.is_empty() { default_sign } else { sign }, name].concat().as_bytes(), b' ');
            return true;
        }
        let mut text = Vec::new();
        if verb == 'v' && notation == Notation::Plain && precision.is_none() && number.fract() == 0.0 {
            write_fixed_form(&mut text, &Digits::shortest(number));
        } else {
            text = format_float(number, form, precision);
        }
        if self.style.sharp && form != b'b' {
            keep_point_and_zeros(&mut text, form, precision);
        }
        let zeros = self.style.width.filter(|_| self.style.zero && !self.style.minus).unwrap_or(0);
        let zeros = std::iter::repeat_n(b'0', zeros.saturating_sub(sign.len() + text.len()));
        text.splice(..0, sign.bytes().chain(zeros));
        self.pad(&text);
        true
    }

    fn complex(&mut self, real: f64, imaginary: f64, verb: char) -> bool {
        if !"vbgGxXfFeE".contains(verb) {
            return false;
        }
        self.write("(");
        self.float(real, Notation::Go, verb);
        self.with_style(Style { plus: true, ..self.style }, |printer| printer.float(imaginary, Notation::Go, verb));
        self.write("i)");
        true
    }

    fn string(&mut self, text: &[u8], verb: char) -> bool {
        let shown = self.truncated(text);
        match verb {
            'v' if self.style.go_syntax => self.quoted(shown, b'"'),
            'v' | 's' => self.pad(shown),
            'q' if self.style.sharp && fits_backquotes(shown) => self.pad(&[b"`", shown, b"`"].concat()),
            'q' => self.quoted(shown, b'"'),
            'x' | 'X' => self.hexadecimal(text, verb),
            _ => return false,
        }
        true
    }

    pub(super) fn truncated<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        let Some(precision) = self.style.precision else { return text };
        &text[..unicode::characters(text).take(precision).map(|(_, bytes)| bytes.len()).sum()]
    }

    fn quoted(&mut self, text: &[u8], mark: u8) {
        let mut quoted = Vec::new();
        quote_with(&mut quoted, text, mark, self.escape());
        self.pad(&quoted);
    }

    fn hexadecimal(&mut self, text: &[u8], verb: char) {
        let mut encoded = Vec::new();
        for (index, byte) in text.iter().take(self.style.precision.unwrap_or(usize::MAX)).enumerate() {
            if self.style.space && index > 0 {
                encoded.push(b' ');
            }
            if self.style.sharp && (self.style.space || index == 0) {
                encoded.extend_from_slice(b"0x");
            }
            encoded.extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
        if verb == 'X' {
            encoded.make_ascii_uppercase();
        }
        self.pad(&encoded);
    }
}

fn fits_backquotes(text: &[u8]) -> bool {
    let fits = |character: char| character == '\t' || !character.is_ascii_control() && !"`\u{feff}".contains(character);
    std::str::from_utf8(text).is_ok_and(|text| text.chars().all(fits))
}

/// The `#` flag on a float: always a decimal point, and no significant zero left out.
fn keep_point_and_zeros(text: &mut Vec<u8>, form: u8, precision: Option<usize>) {
    let exponent_mark = if form.eq_ignore_ascii_case(&b'x') { b'p' } else { b'e' };
    let end = text.iter().position(|byte| byte.eq_ignore_ascii_case(&exponent_mark)).unwrap_or(text.len());
    let exponent = text.split_off(end);
    let wanted = if matches!(form, b'g' | b'G' | b'x') { precision.unwrap_or(6) } else { 0 };
    let significant = text.iter().filter(|&&byte| byte != b'.').skip_while(|&&byte| byte == b'0').count();
    let present = significant + usize::from(text == b"0");
    if !text.contains(&b'.') {
        text.push(b'.');
    }
    text.resize(text.len() + wanted.saturating_sub(present), b'0');
    text.extend(exponent);
}
