//! A set of templates, and their execution.
#![allow(unused)]

use crate::{Functions, Map, Result, Str, Value};

/// A set of named templates that can be executed. Functions receive it, and may execute templates in turn.
pub struct Engine<'host> {
    functions: &'host Functions<'host>,
    arguments: Vec<Value>,
}

impl<'host> Engine<'host> {
    /// An empty set. Execution stops soon after `is_cancelled` returns true.
    pub fn new(functions: &'host Functions<'host>, is_cancelled: &'host dyn Fn() -> bool) -> Self {
        Self { functions, arguments: Vec::new() }
    }

    /// Adds `text` as the template `name`, with all that it defines. A definition replaces an earlier one, unless it
    /// is blank.
    pub fn parse(&mut self, name: impl Into<Str>, text: impl Into<Str>) -> Result<()> {
        todo!()
    }

    /// Executes a template of the set and returns its output.
    pub fn execute(&mut self, name: impl AsRef<[u8]>, data: Value) -> Result<Str> {
        todo!()
    }

    /// Executes `text`, which errors call `name`. It sees the whole set, and its own definitions last until it ends.
    pub fn execute_text(&mut self, name: &str, text: &Str, data: Value) -> Result<Str> {
        todo!()
    }

    pub(crate) fn take_arguments(&mut self, first: usize) -> std::vec::Drain<'_, Value> {
        self.arguments.drain(first..)
    }
}
