//! The functions that Helm offers to templates: Sprig's and its own, by subject.

use jiff::Timestamp;
use keelson_gotemplate::Functions;

/// All that functions know of the world. Given the same answers, they give the same results.
pub trait Environment {
    /// The time of the render. It is asked for only when a function needs it.
    fn now(&self) -> Timestamp;

    /// The secret from which all random values are derived. It is asked for only when a function needs it, and at
    /// most once in a render.
    fn seed(&self) -> [u8; 32];

    /// Reports a certificate that a template generated.
    fn certificate_generated(&self, _common_name: &str, _expires: Timestamp) {}
}

/// Adds every function but `include`, `tpl` and `lookup`.
pub fn register<'host>(_functions: &mut Functions<'host>, _environment: &'host dyn Environment) {}
