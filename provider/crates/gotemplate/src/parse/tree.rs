//! What a template is parsed into. Names and text stay in the source, and are referred to by position.

use std::ops::Range;
use std::rc::Rc;

use keelson_limits::budget::Charge;

use crate::{Error, Location, Str, Value};

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn through(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// A text that holds templates.
pub struct Source {
    pub name: Str,
    pub text: Str,
}

impl Source {
    #[cold]
    pub(crate) fn locate(&self, error: Error, definition: Option<&[u8]>, span: Span) -> Error {
        error.at(Location::new(&self.name, definition, &self.text, span.range()))
    }
}

pub struct Template {
    pub name: Str,
    pub source: Rc<Source>,
    pub body: Block,
    /// How many variables can exist at once, counting `$`, which is the first.
    pub slot_count: usize,
}

impl Template {
    /// Whether there is nothing but white space and comments.
    pub(crate) fn is_blank(&self) -> bool {
        self.body.iter().all(|node| match node {
            Node::Text(span) => crate::unicode::characters(&self.source.text[span.range()])
                .all(|(character, _)| character.is_whitespace()),
            _ => false,
        })
    }
}

/// All the templates of one [`Source`].
pub struct Parsed {
    pub main: Rc<Template>,
    pub definitions: Vec<Rc<Template>>,
    pub(crate) charge: Charge,
}

pub type Block = Box<[Node]>;

pub enum Node {
    Text(Span),
    /// An action whose value is written.
    Print(Expression),
    /// An action that only sets variables.
    Evaluate(Expression),
    /// `if` or `with`, and each `else if` or `else with`.
    Branch {
        arms: Box<[(Expression, Block)]>,
        otherwise: Block,
        sets_dot: bool,
    },
    Range(Box<Loop>),
    Template(Box<Invocation>),
    Break,
    Continue,
}

pub struct Loop {
    pub over: Expression,
    pub key: Option<u32>,
    pub item: Option<u32>,
    pub body: Block,
    pub otherwise: Block,
}

pub struct Invocation {
    pub name: Str,
    pub data: Option<Expression>,
    pub span: Span,
}

pub struct Expression {
    pub form: Form,
    pub span: Span,
}

pub enum Form {
    Dot,
    /// Like Go's constants, a number takes the type of the parameter that it is passed to.
    Literal(Value),
    Variable(u32),
    /// `path` is the text `.a.b.c`. The arguments are for the last name, if that is a method.
    Field {
        receiver: Receiver,
        path: Span,
        arguments: Box<[Expression]>,
    },
    Call {
        function: u32,
        arguments: Box<[Expression]>,
    },
    /// `and` stops at the first false argument, and `or` at the first true one.
    Logic {
        stops_at: bool,
        arguments: Box<[Expression]>,
    },
    /// Each stage's value is the last argument of the next.
    Pipeline(Box<[Expression]>),
    Assign {
        slots: [Option<u32>; 2],
        value: Box<Expression>,
    },
    /// A mistake that Go reports only if it is executed.
    Invalid(Box<str>),
}

pub enum Receiver {
    Dot,
    Variable(u32),
    Expression(Box<Expression>),
}
