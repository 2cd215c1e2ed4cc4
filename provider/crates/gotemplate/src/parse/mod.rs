//! Parses templates: text and the actions that give it structure here, and pipelines in `expression`.

mod expression;
mod lexer;
mod literal;
mod scope;
pub(crate) mod tree;

use std::fmt::Display;
use std::rc::Rc;

use indexmap::IndexMap;
use keelson_limits::budget::{self, Charge};
pub(crate) use lexer::has_action;
use lexer::{Kind, Lexer, Token};
use scope::Scope;
use tree::{Block, Expression, Invocation, Loop, Node, Parsed, Source, Span, Template};

use crate::limits::{MAX_LIST_ITEMS, MAX_SYNTAX_DEPTH, check_text, exceeded, with_stack};
use crate::{Error, ErrorKind, Functions, Result, Str};

/// The memory that a token takes once it is parsed.
const TOKEN_BYTES: usize = size_of::<Node>();

/// Parses `text` as the template `name`, with all that it defines.
pub fn parse(name: Str, text: Str, functions: &Functions) -> Result<Parsed> {
    let source = Rc::new(Source { name, text });
    check_text(source.text.len()).map_err(|error| source.locate(error, None, Span::default()))?;
    let mut parser = Parser {
        source: &source,
        text: &source.text,
        functions,
        lexer: Lexer::new(&source.text),
        token: Token { kind: Kind::Close, span: Span::default(), after_space: false },
        opening: Span::default(),
        scope: Scope::new(),
        in_loop: false,
        depth: 0,
        token_count: 0,
        definitions: IndexMap::default(),
        nodes: Vec::new(),
        operands: Vec::new(),
    };
    let main = parser.template(source.name.clone(), None)?;
    if parser.definitions.contains_key(&source.name) {
        parser.define(Rc::clone(&main), Span::default())?;
    }
    let charge = Charge::new(parser.token_count * TOKEN_BYTES);
    Ok(Parsed { main, definitions: parser.definitions.into_values().collect(), charge })
}

struct Parser<'a> {
    source: &'a Rc<Source>,
    text: &'a [u8],
    functions: &'a Functions<'a>,
    lexer: Lexer<'a>,
    /// The next token. Between actions it is the last one's `}}`.
    token: Token,
    /// The `{{` of the current action.
    opening: Span,
    scope: Scope<'a>,
    in_loop: bool,
    depth: usize,
    token_count: usize,
    definitions: IndexMap<Str, Rc<Template>, foldhash::fast::RandomState>,
    /// The nodes and operands of all unfinished lists, so that each list is allocated once, at its final size.
    nodes: Vec<Node>,
    operands: Vec<Expression>,
}

/// What ended a block. After `else`, the rest of that action is still to be read.
#[derive(PartialEq, Eq)]
enum Ending {
    Input,
    End,
    Else,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Token {
        self.token_count += 1;
        std::mem::replace(&mut self.token, self.lexer.token())
    }

    fn spelling(&self, span: Span) -> &'a [u8] {
        &self.text[span.range()]
    }

    fn word(&self) -> &'a [u8] {
        if self.token.kind == Kind::Word { self.spelling(self.token.span) } else { b"" }
    }

    fn error(&self, span: Span, message: impl Display) -> Error {
        self.source.locate(Error::of_kind(ErrorKind::Syntax, message), None, span)
    }

    fn unexpected(&self, context: &str) -> Error {
        match self.token.kind {
            Kind::Invalid(problem @ lexer::Problem::UnclosedAction) => self.error(self.opening, problem),
            Kind::Invalid(problem) => self.error(self.token.span, problem),
            _ => {
                let found: String = String::from_utf8_lossy(self.spelling(self.token.span)).chars().take(20).collect();
                self.error(self.token.span, format_args!("unexpected {found:?} in {context}"))
            }
        }
    }

    fn expect_close(&self, context: &str) -> Result<()> {
        if self.token.kind == Kind::Close { Ok(()) } else { Err(self.unexpected(context)) }
    }

    fn check_size(&self) -> Result<()> {
        if self.token_count > MAX_LIST_ITEMS {
            let error = exceeded(format_args!("the template has more than the limit of {MAX_LIST_ITEMS} tokens"));
            return Err(self.source.locate(error, None, self.token.span));
        }
        let room = budget::check(self.token_count * TOKEN_BYTES);
        room.map_err(|refusal| self.source.locate(refusal.into(), None, self.token.span))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_SYNTAX_DEPTH {
            let error =
                exceeded(format_args!("the template is nested deeper than the limit of {MAX_SYNTAX_DEPTH} levels"));
            return Err(self.source.locate(error, None, self.token.span));
        }
        self.depth += 1;
        let result = with_stack(|| parse(self));
        self.depth -= 1;
        result
    }

    /// Parses the body of the `define` or `block` at `keyword`, or else the whole input.
    fn template(&mut self, name: Str, keyword: Option<Span>) -> Result<Rc<Template>> {
        let outer_scope = std::mem::replace(&mut self.scope, Scope::new());
        let outer_in_loop = std::mem::take(&mut self.in_loop);
        let body = match keyword {
            Some(keyword) => self.last_block(keyword)?,
            None => match self.block()? {
                (body, Ending::Input) => body,
                (_, Ending::End) => return Err(self.error(self.opening, "unexpected {{end}}: no block is open")),
                (_, Ending::Else) => return Err(self.error(self.opening, "unexpected {{else}}: no block is open")),
            },
        };
        self.in_loop = outer_in_loop;
        let slot_count = std::mem::replace(&mut self.scope, outer_scope).slot_count();
        Ok(Rc::new(Template { name, source: Rc::clone(self.source), body, slot_count }))
    }

    fn define(&mut self, template: Rc<Template>, place: Span) -> Result<()> {
        if self.definitions.get(&template.name).is_none_or(|earlier| earlier.is_blank()) {
            self.definitions.insert(template.name.clone(), template);
        } else if !template.is_blank() {
            return Err(self.error(place, format_args!("multiple definition of template {:?}", template.name)));
        }
        Ok(())
    }

    fn block(&mut self) -> Result<(Block, Ending)> {
        let first = self.nodes.len();
        let ending = self.nested(Self::read_nodes)?;
        Ok((self.nodes.drain(first..).collect(), ending))
    }

    /// Parses a block that the action at `keyword` opened, and says whether an `else` follows.
    fn inner_block(&mut self, keyword: Span) -> Result<(Block, bool)> {
        match self.block()? {
            (_, Ending::Input) => {
                let name = String::from_utf8_lossy(self.spelling(keyword));
                Err(self.error(keyword, format_args!("unexpected EOF: this {name} has no {{{{end}}}}")))
            }
            (block, ending) => Ok((block, ending == Ending::Else)),
        }
    }

    fn last_block(&mut self, keyword: Span) -> Result<Block> {
        match self.inner_block(keyword)? {
            (block, false) => Ok(block),
            (_, true) => Err(self.error(self.opening, "expected end; found {{else}}")),
        }
    }

    fn read_nodes(&mut self) -> Result<Ending> {
        loop {
            let (text, opening) = self.lexer.text();
            if !text.range().is_empty() {
                self.nodes.push(Node::Text(text));
            }
            let Some(opening) = opening else { return Ok(Ending::Input) };
            self.opening = opening;
            if self.lexer.comment().map_err(|problem| self.error(opening, problem))? {
                continue;
            }
            self.advance();
            self.check_size()?;
            match self.word() {
                b"end" => return self.lone_keyword("end").map(|()| Ending::End),
                b"else" => {
                    self.advance();
                    return Ok(Ending::Else);
                }
                b"define" if self.depth == 1 => self.definition()?,
                _ => {
                    let node = self.action()?;
                    self.nodes.push(node);
                }
            }
        }
    }

    fn lone_keyword(&mut self, name: &str) -> Result<()> {
        self.advance();
        self.expect_close(name)
    }

    fn action(&mut self) -> Result<Node> {
        match self.word() {
            b"if" => self.branch("if"),
            b"with" => self.branch("with"),
            b"range" => self.range(),
            b"template" => self.invocation(false),
            b"block" => self.invocation(true),
            b"break" if self.in_loop => self.lone_keyword("break").map(|()| Node::Break),
            b"continue" if self.in_loop => self.lone_keyword("continue").map(|()| Node::Continue),
            b"break" => Err(self.error(self.token.span, "{{break}} outside {{range}}")),
            b"continue" => Err(self.error(self.token.span, "{{continue}} outside {{range}}")),
            b"define" => {
                Err(self.error(self.token.span, "a define cannot be inside another block: is an {{end}} missing?"))
            }
            _ => {
                let pipeline = self.pipeline("command", Kind::Close)?;
                Ok(if pipeline.declares {
                    Node::Evaluate(pipeline.expression)
                } else {
                    Node::Print(pipeline.expression)
                })
            }
        }
    }

    fn branch(&mut self, name: &'static str) -> Result<Node> {
        let outside = self.scope.mark();
        let mut arms = Vec::with_capacity(1);
        let otherwise = loop {
            let keyword = self.advance().span;
            let condition = self.pipeline(name, Kind::Close)?.expression;
            let inside = self.scope.mark();
            let (body, has_else) = self.inner_block(keyword)?;
            arms.push((condition, body));
            self.scope.skip_since(inside);
            if !has_else || self.word() != name.as_bytes() {
                break self.otherwise(has_else, keyword)?;
            }
        };
        self.scope.forget_since(outside);
        Ok(Node::Branch { arms: arms.into(), otherwise, sets_dot: name == "with" })
    }

    fn otherwise(&mut self, has_else: bool, keyword: Span) -> Result<Block> {
        if !has_else {
            return Ok(Block::default());
        }
        self.expect_close("else")?;
        self.last_block(keyword)
    }

    fn range(&mut self) -> Result<Node> {
        let outside = self.scope.mark();
        let keyword = self.advance().span;
        let pipeline = self.pipeline("range", Kind::Close)?;
        let (key, item) = match pipeline.slots {
            [key, item @ Some(_)] => (key, item),
            [item, None] => (None, item),
        };
        let inside = self.scope.mark();
        let outer_in_loop = std::mem::replace(&mut self.in_loop, true);
        let (body, has_else) = self.inner_block(keyword)?;
        self.in_loop = outer_in_loop;
        self.scope.skip_since(inside);
        let otherwise = self.otherwise(has_else, keyword)?;
        self.scope.forget_since(outside);
        Ok(Node::Range(Box::new(Loop { over: pipeline.expression, key, item, body, otherwise })))
    }

    fn template_name(&mut self, context: &str) -> Result<Str> {
        if !matches!(self.token.kind, Kind::String | Kind::RawString) {
            return Err(self.unexpected(context));
        }
        let token = self.advance();
        self.string(token)
    }

    fn definition(&mut self) -> Result<()> {
        let keyword = self.advance().span;
        let name = self.template_name("define clause")?;
        self.expect_close("define clause")?;
        let template = self.template(name, Some(keyword))?;
        self.define(template, keyword)
    }

    fn invocation(&mut self, defines: bool) -> Result<Node> {
        let context = if defines { "block clause" } else { "template clause" };
        let keyword = self.advance().span;
        let span = keyword.through(self.token.span);
        let name = self.template_name(context)?;
        let has_data = defines || self.token.kind != Kind::Close;
        let data = if has_data { Some(self.pipeline(context, Kind::Close)?.expression) } else { None };
        if defines {
            let template = self.template(name.clone(), Some(keyword))?;
            self.define(template, keyword)?;
        }
        Ok(Node::Template(Box::new(Invocation { name, data, span })))
    }
}
