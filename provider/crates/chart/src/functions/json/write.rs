//! Writes JSON.

use keelson_gotemplate::limits::{Walk, check_text};
use keelson_gotemplate::strconv::{Digits, write_fixed_form};
use keelson_gotemplate::{Error, Result, Str, Value, fmt, unicode};

use crate::functions::marshal::{Ancestors, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Compact,
    Indented,
    /// Compact, and with `<`, `>` and `&` as they are.
    Raw,
}

pub(super) fn write(value: &Value, layout: Layout) -> Result<Vec<u8>> {
    let mut writer = Writer { output: Vec::new(), layout, ancestors: Ancestors::default() };
    writer.value(value, &mut Walk::default())?;
    Ok(writer.output)
}

struct Writer {
    output: Vec<u8>,
    layout: Layout,
    ancestors: Ancestors,
}

impl Writer {
    fn text(&mut self, text: &str) {
        self.output.extend_from_slice(text.as_bytes());
    }

    fn value(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        match Shape::of(value)? {
            Shape::Null => self.text("null"),
            Shape::Bool(truth) => self.text(if truth { "true" } else { "false" }),
            Shape::Integer(number) => self.text(&number.to_string()),
            Shape::Float(number) => self.float(number)?,
            Shape::Text(text) => self.string(&text)?,
            Shape::List(list) => self.enclose(b"[]", &list, walk, Self::value)?,
            Shape::Struct(fields) => self.enclose(b"{}", &fields, walk, Self::member)?,
            Shape::Map(map) => {
                self.ancestors.enter(&map, walk)?;
                self.enclose(b"{}", &map.sorted_entries(), walk, Self::member)?;
                self.ancestors.leave(walk);
            }
        }
        check_text(self.output.len())
    }

    fn member(&mut self, (key, value): &(Str, Value), walk: &mut Walk) -> Result<()> {
        self.string(key)?;
        self.text(if self.layout == Layout::Indented { ": " } else { ":" });
        self.value(value, walk)
    }

    fn enclose<T>(
        &mut self,
        [open, close]: &[u8; 2],
        items: &[T],
        walk: &mut Walk,
        write: fn(&mut Self, &T, &mut Walk) -> Result<()>,
    ) -> Result<()> {
        self.output.push(*open);
        walk.descend(|walk| {
            items.iter().enumerate().try_for_each(|(index, item)| {
                self.output.extend((index > 0).then_some(b','));
                self.new_line(walk);
                write(self, item, walk)
            })
        })?;
        if !items.is_empty() {
            self.new_line(walk);
        }
        self.output.push(*close);
        Ok(())
    }

    fn new_line(&mut self, walk: &Walk) {
        if self.layout == Layout::Indented {
            self.output.push(b'\n');
            self.output.resize(self.output.len() + 2 * walk.depth(), b' ');
        }
    }

    fn float(&mut self, number: f64) -> Result<()> {
        if !number.is_finite() {
            return Err(Error::new(format_args!("json: unsupported value: {}", fmt::to_text(&number.into())?)));
        }
        if number.abs() >= 1e21 {
            self.text(&format!("{number:e}").replace('e', "e+"));
        } else if number != 0.0 && number.abs() < 1e-6 {
            self.text(&format!("{number:e}"));
        } else {
            self.output.extend(number.is_sign_negative().then_some(b'-'));
            write_fixed_form(&mut self.output, &Digits::shortest(number));
        }
        Ok(())
    }

    fn string(&mut self, mut text: &[u8]) -> Result<()> {
        self.output.push(b'"');
        loop {
            let plain = text.iter().take_while(|byte| matches!(byte, b' '..0x80) && !b"\"\\<>&".contains(byte)).count();
            self.output.extend_from_slice(&text[..plain]);
            let Some((character, bytes)) = unicode::characters(&text[plain..]).next() else { break };
            self.special(character, bytes);
            check_text(self.output.len())?;
            text = &text[plain + bytes.len()..];
        }
        self.output.push(b'"');
        Ok(())
    }

    fn special(&mut self, character: char, bytes: &[u8]) {
        let is_numbered = match character {
            '"' => return self.text("\\\""),
            '\\' => return self.text("\\\\"),
            '\n' => return self.text("\\n"),
            '\r' => return self.text("\\r"),
            '\t' => return self.text("\\t"),
            '\x08' => return self.text("\\b"),
            '\x0c' => return self.text("\\f"),
            '<' | '>' | '&' => self.layout != Layout::Raw,
            ..' ' | '\u{2028}' | '\u{2029}' => true,
            _ => unicode::is_invalid(character, bytes),
        };
        if is_numbered {
            self.text(&format!("\\u{:04x}", u32::from(character)));
        } else {
            self.output.extend_from_slice(bytes);
        }
    }
}
