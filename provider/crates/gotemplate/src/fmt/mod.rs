//! Go's `fmt`: values as text.

mod directive;
mod scalar;
mod value;

pub use directive::sprintf;

use crate::limits::{Walk, check_text};
use crate::{Result, Str, Value};

/// The flags, width and precision of one directive.
#[derive(Clone, Copy, Default)]
struct Style {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`
    field_names: bool,
    /// `%#v`
    go_syntax: bool,
    width: Option<usize>,
    precision: Option<usize>,
}

struct Printer<'a> {
    output: &'a mut Vec<u8>,
    style: Style,
}

impl Printer<'_> {
    fn write(&mut self, text: impl AsRef<[u8]>) {
        self.output.extend_from_slice(text.as_ref());
    }
}

/// Appends `value` as `%v` prints it.
#[inline]
pub fn write_value(output: &mut Vec<u8>, value: &Value) -> Result<()> {
    if let Value::String(text) = value {
        output.extend_from_slice(text);
        return check_text(output.len());
    }
    Printer { output, style: Style::default() }.argument(value, 'v', &mut Walk::default())
}

/// `value` as `%v` prints it.
pub fn to_text(value: &Value) -> Result<Str> {
    if let Value::String(text) = value {
        return Ok(text.clone());
    }
    let mut output = Vec::new();
    write_value(&mut output, value)?;
    Ok(output.into())
}

/// `fmt.Sprint`: a space goes between two values when neither is a string.
pub fn sprint(values: &[Value]) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    let mut wants_space = false;
    for value in values {
        let is_string = value.as_str().is_some();
        if wants_space && !is_string {
            output.push(b' ');
        }
        write_value(&mut output, value)?;
        wants_space = !is_string;
    }
    Ok(output)
}

/// Prints each value as `%v` does, with a space between them.
pub fn spaced<'a>(values: impl IntoIterator<Item = &'a Value>) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    for value in values {
        write_value(&mut output, value)?;
        output.push(b' ');
    }
    output.pop();
    Ok(output)
}
