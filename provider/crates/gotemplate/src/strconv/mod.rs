//! Go's conversions between text and numbers, and its quoted strings.

mod float;
mod number;
mod quote;

pub(crate) use float::format_float;
pub use float::{Digits, write_exponent_form, write_fixed_form};
pub use number::{IntegerError, parse_float, parse_integer};
pub use quote::quote;
pub(crate) use quote::{Escape, quote_with, unquote, unquote_character};
