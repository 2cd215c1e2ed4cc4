//! One pass through all branches of one template.

use keelson_gotemplate::limits::with_stack;
use keelson_gotemplate::syntax::{Expression, Form, Loop, Node, Receiver, Template};
use keelson_gotemplate::{Functions, Str, Value};

use super::calls;
use super::flow::{Flow, Origin};
use super::notes::Notes;

pub struct Walk<'a> {
    text: &'a [u8],
    functions: &'a Functions<'a>,
    notes: &'a mut Notes,
    /// The variables in scope, by slot.
    variables: Vec<Flow>,
    included: Vec<(Str, Flow)>,
}

impl<'a> Walk<'a> {
    /// Returns the named templates that it includes, each with its argument.
    pub fn through(
        template: &'a Template,
        argument: Flow,
        functions: &'a Functions<'a>,
        notes: &'a mut Notes,
    ) -> Vec<(Str, Flow)> {
        let variables = vec![argument.clone()];
        let mut walk = Self { text: &template.source.text, functions, notes, variables, included: Vec::new() };
        walk.block(&template.body, &argument);
        walk.included
    }

    fn block(&mut self, nodes: &[Node], dot: &Flow) {
        self.in_scope(|walk| nodes.iter().for_each(|node| walk.node(node, dot)));
    }

    fn in_scope(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        with_stack(|| inside(self));
        self.variables.truncate(outer);
    }

    fn node(&mut self, node: &Node, dot: &Flow) {
        match node {
            Node::Print(expression) | Node::Evaluate(expression) => drop(self.flow(expression, dot, None)),
            Node::Branch { arms, otherwise, sets_dot } => self.in_scope(|walk| {
                for (condition, body) in arms {
                    let value = walk.flow(condition, dot, None);
                    walk.block(body, if *sets_dot { &value } else { dot });
                }
                walk.block(otherwise, dot);
            }),
            Node::Range(range) => self.in_scope(|walk| walk.range(range, dot)),
            Node::Template(invocation) => {
                let argument = invocation.data.as_ref().map(|data| self.flow(data, dot, None));
                self.included.push((invocation.name.clone(), argument.unwrap_or_default()));
            }
            Node::Text(_) | Node::Break | Node::Continue => {}
        }
    }

    fn range(&mut self, range: &Loop, dot: &Flow) {
        let over = match &range.over.form {
            Form::Assign { value, .. } => value,
            _ => &range.over,
        };
        let over = self.flow(over, dot, None);
        let item = self.notes.any_member(&over);
        range.key.into_iter().for_each(|slot| self.assign(slot, &Flow::unknown()));
        range.item.into_iter().for_each(|slot| self.assign(slot, &item));
        self.block(&range.body, &item);
        self.block(&range.otherwise, dot);
    }

    /// A variable may be anything that was ever assigned to it.
    fn assign(&mut self, slot: u32, value: &Flow) {
        let slot = slot as usize;
        self.variables.resize(self.variables.len().max(slot + 1), Flow::default());
        self.variables[slot] = self.notes.bounded(Flow::any_of([&self.variables[slot], value]));
    }

    fn variable(&self, slot: u32) -> Flow {
        self.variables.get(slot as usize).cloned().unwrap_or_else(Flow::unknown)
    }

    /// `piped` is the value of the pipeline's stage before.
    fn flow(&mut self, expression: &Expression, dot: &Flow, piped: Option<Flow>) -> Flow {
        let flow = with_stack(|| match &expression.form {
            Form::Dot => dot.clone(),
            Form::Literal(Value::String(text)) => Origin::Text(String::from_utf8_lossy(text).into()).into(),
            Form::Literal(Value::Int(number)) => {
                usize::try_from(*number).map_or(Origin::Unknown, Origin::Position).into()
            }
            Form::Literal(_) | Form::Invalid(_) => Flow::unknown(),
            Form::Variable(slot) => self.variable(*slot),
            Form::Field { receiver, path, arguments } => {
                self.flows(arguments, dot, piped);
                let receiver = match receiver {
                    Receiver::Dot => dot.clone(),
                    Receiver::Variable(slot) => self.variable(*slot),
                    Receiver::Expression(inner) => self.flow(inner, dot, None),
                };
                let path = String::from_utf8_lossy(&self.text[path.range()]);
                path.split('.').skip(1).fold(receiver, |map, key| self.notes.entry(&map, &key.into()))
            }
            Form::Call { function, arguments } => {
                let flows = self.flows(arguments, dot, piped);
                self.call(self.functions.name(*function), arguments.first(), &flows)
            }
            Form::Logic { arguments, .. } => Flow::any_of(&self.flows(arguments, dot, piped)),
            Form::Pipeline(stages) => {
                stages.iter().fold(None, |piped, stage| Some(self.flow(stage, dot, piped))).unwrap_or_default()
            }
            Form::Assign { slots, value } => {
                let value = self.flow(value, dot, None);
                slots.iter().flatten().for_each(|slot| self.assign(*slot, &value));
                value
            }
        });
        self.notes.bounded(flow)
    }

    fn flows(&mut self, arguments: &[Expression], dot: &Flow, piped: Option<Flow>) -> Vec<Flow> {
        arguments.iter().map(|argument| self.flow(argument, dot, None)).chain(piped).collect()
    }

    fn call(&mut self, function: &str, first: Option<&Expression>, arguments: &[Flow]) -> Flow {
        if let ("include", [name, argument]) = (function, arguments) {
            match name.texts() {
                Some(names) => self.included.extend(names.iter().map(|name| (Str::from(&**name), argument.clone()))),
                None => self.notes.take(argument),
            }
            return Flow::unknown();
        }
        let Some(added) = calls::added_in_place(function, arguments, self.notes) else {
            return calls::result(function, arguments, self.notes);
        };
        let target = arguments.first().cloned().unwrap_or_default();
        match first.map(|first| &first.form) {
            // The map is new, so the result is all that there is of it.
            None | Some(Form::Call { .. } | Form::Pipeline(_)) => {}
            Some(Form::Variable(slot @ 1..)) => {
                self.assign(*slot, &added);
                self.notes.merge(&target, &added);
            }
            Some(_) if target.paths().count() == target.weight() => self.notes.merge(&target, &added),
            // It is the caller's, which may do anything with it.
            Some(_) => self.notes.take(&added),
        }
        Flow::any_of([&target, &added])
    }
}
