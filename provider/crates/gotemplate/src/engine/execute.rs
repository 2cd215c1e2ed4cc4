//! Runs the nodes of a template: text, output and control flow.

use keelson_limits::budget::Charge;

use super::{Engine, Slot};
use crate::limits::check_text;
use crate::parse::tree::{Block, Expression, Invocation, Loop, Node, Span, Template};
use crate::{Error, Result, Str, Value, fmt};

/// One running template.
pub(super) struct Frame<'a> {
    template: &'a Template,
    pub(super) text: &'a [u8],
    /// Where its variables start among the engine's slots.
    first_slot: usize,
}

impl Frame<'_> {
    #[inline]
    pub(super) fn slot(&self, slot: u32) -> usize {
        self.first_slot + slot as usize
    }

    #[cold]
    pub(super) fn locate(&self, error: Error, span: Span) -> Error {
        let Template { name, source, .. } = self.template;
        source.locate(error, (*name != source.name).then_some(name), span)
    }

    #[cold]
    pub(super) fn error(&self, span: Span, message: impl std::fmt::Display) -> Error {
        self.locate(Error::new(message), span)
    }
}

/// How a block ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Finished,
    Break,
    Continue,
}

impl Engine<'_> {
    pub(super) fn run(&mut self, template: &Template, dot: Slot) -> Result<()> {
        self.check_depth()?;
        self.step(0)?;
        let frame = Frame { template, text: &template.source.text, first_slot: self.slots.len() };
        self.slots.push(dot.clone());
        self.slots.resize(frame.first_slot + template.slot_count, None);
        self.calls.push(template.name.clone());
        let result = self.block(&frame, &template.body, &dot);
        self.calls.pop();
        self.slots.truncate(frame.first_slot);
        result.map(drop)
    }

    fn block(&mut self, frame: &Frame, block: &Block, dot: &Slot) -> Result<Flow> {
        self.nested(|engine| {
            for node in block {
                let flow = engine.node(frame, node, dot)?;
                if flow != Flow::Finished {
                    return Ok(flow);
                }
            }
            Ok(Flow::Finished)
        })
    }

    #[inline]
    fn node(&mut self, frame: &Frame, node: &Node, dot: &Slot) -> Result<Flow> {
        match node {
            Node::Text(span) => {
                self.output.extend_from_slice(&frame.text[span.range()]);
                check_text(self.output.len()).map_err(|error| frame.locate(error, *span))?;
            }
            Node::Print(expression) => {
                let value = self.pipeline(frame, expression, dot)?.unwrap_or_else(|| "<no value>".into());
                fmt::write_value(&mut self.output, &value).map_err(|error| frame.locate(error, expression.span))?;
            }
            Node::Evaluate(expression) => drop(self.pipeline(frame, expression, dot)?),
            Node::Branch { arms, otherwise, sets_dot } => return self.branch(frame, arms, otherwise, *sets_dot, dot),
            Node::Range(range) => return self.range(frame, range, dot),
            Node::Template(invocation) => self.invoke(frame, invocation, dot)?,
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Finished)
    }

    fn branch(
        &mut self,
        frame: &Frame,
        arms: &[(Expression, Block)],
        otherwise: &Block,
        sets_dot: bool,
        dot: &Slot,
    ) -> Result<Flow> {
        for (condition, body) in arms {
            let value = self.pipeline(frame, condition, dot)?;
            if value.as_ref().is_some_and(Value::is_true) {
                return self.block(frame, body, if sets_dot { &value } else { dot });
            }
        }
        if otherwise.is_empty() { Ok(Flow::Finished) } else { self.block(frame, otherwise, dot) }
    }

    fn invoke(&mut self, frame: &Frame, invocation: &Invocation, dot: &Slot) -> Result<()> {
        let locate = |error| frame.locate(error, invocation.span);
        let template = self.find(&invocation.name).map_err(locate)?;
        let data = match &invocation.data {
            Some(data) => self.pipeline(frame, data, dot)?,
            None => None,
        };
        self.run(&template, data).map_err(locate)
    }

    fn range(&mut self, frame: &Frame, range: &Loop, dot: &Slot) -> Result<Flow> {
        let indices = (0..).map(Value::Int);
        let any = match self.pipeline(frame, &range.over, dot)? {
            None => false,
            Some(Value::List(list)) => self.repeat(frame, range, &mut indices.zip(list.iter().cloned()))?,
            Some(Value::Bytes(bytes)) => {
                self.repeat(frame, range, &mut indices.zip(bytes.iter().copied().map(Value::Uint8)))?
            }
            Some(Value::Map(map)) => {
                let _snapshot = Charge::new(map.len() * size_of::<(Str, Value)>());
                self.repeat(frame, range, &mut map.sorted_entries().into_iter().map(|(key, item)| (key.into(), item)))?
            }
            Some(value) => {
                let numbers = count_to(&value, range).map_err(|error| frame.locate(error, range.over.span))?;
                self.repeat(frame, range, &mut indices.zip(numbers))?
            }
        };
        if any {
            return Ok(Flow::Finished);
        }
        // As in Go, a `break` in the `else` ends only this loop, although it is allowed only within an outer one.
        let flow = self.block(frame, &range.otherwise, dot)?;
        Ok(if flow == Flow::Break { Flow::Finished } else { flow })
    }

    /// Runs the body for each key and item, and says whether there were any.
    fn repeat(&mut self, frame: &Frame, range: &Loop, items: &mut dyn Iterator<Item = (Value, Value)>) -> Result<bool> {
        let mut any = false;
        for (key, item) in items {
            any = true;
            self.step(0).map_err(|error| frame.locate(error, range.over.span))?;
            if let Some(slot) = range.key {
                self.slots[frame.slot(slot)] = Some(key);
            }
            if let Some(slot) = range.item {
                self.slots[frame.slot(slot)] = Some(item.clone());
            }
            if self.block(frame, &range.body, &Some(item))? == Flow::Break {
                break;
            }
        }
        Ok(any)
    }
}

/// The integers from zero up to `end`, in its type.
fn count_to(end: &Value, range: &Loop) -> Result<impl Iterator<Item = Value>> {
    let Some(count) = end.as_integer() else {
        return Err(Error::new(format_args!("range can't iterate over a value of type {}", end.type_name())));
    };
    if range.key.is_some() {
        return Err(Error::new(format_args!("can't use {count} to iterate over more than one variable")));
    }
    Ok((0..count).map(move |number| match end {
        Value::Int64(_) => Value::Int64(number as i64),
        Value::Uint8(_) => Value::Uint8(number as u8),
        Value::Uint64(_) => Value::Uint64(number as u64),
        _ => Value::Int(number as i64),
    }))
}
