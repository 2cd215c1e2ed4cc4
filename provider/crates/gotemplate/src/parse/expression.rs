//! Parses pipelines, and resolves their functions and variables.

use super::lexer::{Kind, Token};
use super::tree::{Expression, Form, Receiver, Span};
use super::{Parser, literal};
use crate::strconv::{unquote, unquote_character};
use crate::{Result, Str, Value};

const KEYWORDS: [&[u8]; 10] =
    [b"block", b"break", b"continue", b"define", b"else", b"end", b"if", b"range", b"template", b"with"];

pub(super) struct Pipeline {
    pub(super) expression: Expression,
    /// Whether it starts with `:=` or `=`.
    pub(super) declares: bool,
    pub(super) slots: [Option<u32>; 2],
}

/// The variables to the left of `:=` or `=`, each with the slot that it has if it is new.
#[derive(Default)]
struct Targets {
    variables: [Option<(Span, u32)>; 2],
    are_new: bool,
}

impl Parser<'_> {
    /// Parses up to `end`, which stays the next token.
    pub(super) fn pipeline(&mut self, context: &str, end: Kind) -> Result<Pipeline> {
        let mark = self.scope.mark();
        let targets = self.targets(context)?;
        let reserved = self.scope.mark();
        let value = self.stages(context, end)?;
        let Some((first, _)) = targets.variables[0] else {
            return Ok(Pipeline { expression: value, declares: false, slots: [None; 2] });
        };
        let mut slots = [None; 2];
        for (slot, (name, fresh)) in slots.iter_mut().zip(targets.variables.into_iter().flatten()) {
            if targets.are_new {
                self.scope.initialize(fresh);
            }
            *slot = self.scope.slot(self.spelling(name));
            if slot.is_none() {
                return Ok(Pipeline { expression: self.undefined(name), declares: true, slots: [None; 2] });
            }
        }
        if !targets.are_new && self.scope.mark() == reserved {
            self.scope.forget_since(mark);
        }
        let span = first.through(value.span);
        let expression = Expression { form: Form::Assign { slots, value: Box::new(value) }, span };
        Ok(Pipeline { expression, declares: true, slots })
    }

    fn targets(&mut self, context: &str) -> Result<Targets> {
        let mut targets = Targets { are_new: true, ..Targets::default() };
        for index in 0..2 {
            if self.token.kind != Kind::Variable {
                break;
            }
            let operator = self.lexer.clone().token().kind;
            if !matches!(operator, Kind::Declare | Kind::Assign | Kind::Comma) {
                break;
            }
            let name = self.advance().span;
            self.advance();
            targets.variables[index] = Some((name, self.scope.reserve(self.spelling(name))));
            targets.are_new = operator != Kind::Assign;
            match operator {
                Kind::Comma if context != "range" || index > 0 => {
                    return Err(self.error(name, format_args!("too many declarations in {context}")));
                }
                Kind::Comma if self.token.kind != Kind::Variable => {
                    return Err(self.error(self.token.span, "range can only initialize variables"));
                }
                Kind::Comma => {}
                _ => break,
            }
        }
        Ok(targets)
    }

    fn stages(&mut self, context: &str, end: Kind) -> Result<Expression> {
        let first = self.operands.len();
        while self.token.kind != end {
            if self.token.kind == Kind::Close {
                return Err(self.error(self.token.span, "unclosed left paren"));
            }
            let stage = self.command(context, self.operands.len() - first)?;
            self.operands.push(stage);
        }
        let span = match &self.operands[first..] {
            [] => return Err(self.error(self.token.span, format_args!("missing value for {context}"))),
            [_] => return Ok(self.operands.swap_remove(first)),
            [first, .., last] => first.span.through(last.span),
        };
        Ok(Expression { form: Form::Pipeline(self.operands.drain(first..).collect()), span })
    }

    /// Parses the stage of a pipeline that has `index` others before it, and the `|` after it.
    fn command(&mut self, context: &str, index: usize) -> Result<Expression> {
        let head_kind = self.token.kind;
        let mut head = self.operand(context)?;
        if index > 0 && matches!(head.form, Form::Literal(_) | Form::Dot) {
            return Err(self.error(head.span, format_args!("non executable command in pipeline stage {}", index + 1)));
        }
        let (given, last) = self.arguments()?;
        let takes_arguments = index > 0 || !given.is_empty();
        let is_group = head_kind == Kind::LeftParenthesis && !matches!(head.form, Form::Field { .. });
        match &mut head.form {
            Form::Call { arguments, .. } | Form::Logic { arguments, .. } | Form::Field { arguments, .. }
                if !is_group =>
            {
                *arguments = given;
            }
            Form::Invalid(_) => {}
            _ if takes_arguments => {
                let name = String::from_utf8_lossy(self.spelling(head.span));
                head.form = Form::Invalid(format!("can't give argument to non-function {name}").into());
            }
            Form::Literal(Value::Nil) => head.form = Form::Invalid("nil is not a command".into()),
            _ => {}
        }
        head.span = head.span.through(last.unwrap_or(head.span));
        Ok(head)
    }

    /// Returns the arguments of a command, and the place of the last.
    fn arguments(&mut self) -> Result<(Box<[Expression]>, Option<Span>)> {
        let first = self.operands.len();
        while !matches!(self.token.kind, Kind::Close | Kind::RightParenthesis | Kind::Pipe) {
            if !self.token.after_space {
                return Err(self.unexpected("operand"));
            }
            let operand = self.operand("operand")?;
            self.operands.push(operand);
        }
        if self.token.kind == Kind::Pipe {
            self.advance();
        }
        let last = self.operands[first..].last().map(|operand| operand.span);
        Ok((self.operands.drain(first..).collect(), last))
    }

    fn operand(&mut self, context: &str) -> Result<Expression> {
        self.check_size()?;
        let term = self.term(context)?;
        if self.token.kind != Kind::Field || self.token.after_space {
            return Ok(term);
        }
        let path = self.advance().span;
        let span = term.span.through(path);
        let receiver = match term.form {
            Form::Variable(slot) => Receiver::Variable(slot),
            Form::Literal(_) | Form::Dot => return Err(self.error(span, "unexpected . after term")),
            _ => Receiver::Expression(Box::new(term)),
        };
        Ok(Expression { form: Form::Field { receiver, path, arguments: Box::default() }, span })
    }

    fn term(&mut self, context: &str) -> Result<Expression> {
        let token = self.token;
        let span = token.span;
        let spelling = self.spelling(span);
        let form = match token.kind {
            Kind::Field => Form::Field { receiver: Receiver::Dot, path: span, arguments: Box::default() },
            Kind::Word if KEYWORDS.contains(&spelling) => return Err(self.unexpected(context)),
            Kind::Word => self.named(span)?,
            Kind::Variable => self.variable(span)?,
            Kind::Dot => Form::Dot,
            Kind::String | Kind::RawString => Form::Literal(self.string(token)?.into()),
            Kind::Number => Form::Literal(literal::number(spelling).ok_or_else(|| self.error(span, "illegal number"))?),
            Kind::Character => match unquote_character(&spelling[1..spelling.len() - 1]) {
                Some(code) => Form::Literal(Value::Int(code.into())),
                None => return Err(self.error(span, "malformed character constant: strings take double quotes")),
            },
            Kind::LeftParenthesis => return self.nested(Self::group),
            _ => return Err(self.unexpected(context)),
        };
        self.advance();
        Ok(Expression { form, span })
    }

    fn group(&mut self) -> Result<Expression> {
        let opening = self.advance().span;
        let inner = self.pipeline("parenthesized pipeline", Kind::RightParenthesis)?.expression;
        let span = opening.through(self.advance().span);
        let form = match inner.form {
            Form::Call { .. } | Form::Pipeline(_) => inner.form,
            // Parentheses fix the type of a literal, and let a field of nil be asked for.
            _ => Form::Pipeline(Box::new([inner])),
        };
        Ok(Expression { form, span })
    }

    fn named(&self, span: Span) -> Result<Form> {
        Ok(match self.spelling(span) {
            b"true" => Form::Literal(true.into()),
            b"false" => Form::Literal(false.into()),
            b"nil" => Form::Literal(Value::Nil),
            b"and" => Form::Logic { stops_at: false, arguments: Box::default() },
            b"or" => Form::Logic { stops_at: true, arguments: Box::default() },
            name => match self.functions.find(name) {
                Some(function) => Form::Call { function, arguments: Box::default() },
                None => return Err(self.error(span, format_args!("function {:?} not defined", Str::from(name)))),
            },
        })
    }

    fn variable(&self, span: Span) -> Result<Form> {
        let name = self.spelling(span);
        match self.scope.slot(name) {
            Some(slot) => Ok(Form::Variable(slot)),
            None if self.scope.knows(name) => Ok(self.undefined(span).form),
            None => Err(self.error(span, format_args!("undefined variable {:?}", Str::from(name)))),
        }
    }

    fn undefined(&self, span: Span) -> Expression {
        let message = format!("undefined variable: {}", String::from_utf8_lossy(self.spelling(span)));
        Expression { form: Form::Invalid(message.into()), span }
    }

    pub(super) fn string(&self, token: Token) -> Result<Str> {
        let range = token.span.range();
        let body = self.source.text.slice(range.start + 1..range.end - 1);
        match token.kind {
            Kind::RawString if body.contains(&b'\r') => {
                Ok(body.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>().into())
            }
            Kind::String if body.contains(&b'\\') || !body.is_ascii() => match unquote(&body) {
                Some(text) => Ok(text.into()),
                None => Err(self.error(token.span, "invalid syntax: unknown escape; write \\\\ for a backslash")),
            },
            _ => Ok(body),
        }
    }
}
