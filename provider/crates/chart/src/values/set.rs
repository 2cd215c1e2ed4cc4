//! The syntax of `--set` and its kin: `a.b[0].c=1,d={x,y}`.

use std::io;

use keelson_gotemplate::Notation;
use keelson_limits::budget::{COPIES, Charge, OverBudget};
use keelson_limits::footprint;
use serde_json::Value as Json;

use super::data::{Data, Entries};
use super::{ValuesError, json_problem};
use crate::limits::{MAX_SET_INDEX, MAX_SET_PATH};

const NO_VALUE: &str = "it has no value; write path=value, and put a backslash before a comma that is part of a value";

/// What stands behind the equals sign.
pub(super) enum Form<'a> {
    /// Integers, booleans and null are recognised.
    Typed,
    Text,
    Json,
    /// All the rest of the argument, with no escapes.
    Literal,
    File(&'a mut dyn FnMut(&str) -> io::Result<Vec<u8>>),
}

enum Step {
    Key(String),
    Index(usize),
}

/// Why one assignment cannot be made.
enum Refusal {
    Fault(String),
    OverBudget,
}

impl From<String> for Refusal {
    fn from(problem: String) -> Self {
        Self::Fault(problem)
    }
}

impl From<OverBudget> for Refusal {
    fn from(_: OverBudget) -> Self {
        Self::OverBudget
    }
}

/// What the assignments cost is added to `charge`.
pub(super) fn apply(
    values: &mut Entries,
    assignments: &str,
    form: Form<'_>,
    charge: &mut Charge,
) -> Result<(), ValuesError> {
    let mut parser = Parser { rest: assignments, form, charge };
    let mut root = Data::Map(std::mem::take(values));
    let result = parser.apply_all(&mut root);
    if let Data::Map(entries) = root {
        *values = entries;
    }
    result
}

struct Parser<'a, 'f> {
    rest: &'a str,
    form: Form<'f>,
    charge: &'a mut Charge,
}

impl Parser<'_, '_> {
    fn apply_all(&mut self, root: &mut Data) -> Result<(), ValuesError> {
        while !self.rest.is_empty() {
            let written = self.rest.split('=').next().unwrap_or_default();
            let refusal = |refusal| match refusal {
                Refusal::Fault(problem) => {
                    ValuesError::Assignment { path: written.chars().take(200).collect(), problem }
                }
                Refusal::OverBudget => ValuesError::OverBudget { origin: "the assignments".to_owned() },
            };
            let path = self.path().map_err(Refusal::Fault).map_err(refusal)?;
            let is_cut_short = self.rest.is_empty() && matches!(self.form, Form::Typed | Form::Text | Form::File(_));
            let value = self.value().map_err(refusal)?;
            // Helm passes over an assignment whose first key is empty.
            if !matches!(&path[0], Step::Key(key) if key.is_empty()) {
                Assignment { value, is_cut_short, charge: self.charge }.apply(root, &path).map_err(refusal)?;
            }
        }
        Ok(())
    }

    /// Reads a path and the equals sign behind it.
    fn path(&mut self) -> Result<Vec<Step>, String> {
        let stops: &[char] = if matches!(self.form, Form::Literal) { &['=', '[', '.'] } else { &['=', '[', '.', ','] };
        let mut path = Vec::new();
        let mut separator = '.';
        while separator != '=' {
            let (text, stop) = self.until(if separator == '[' { &[']'] } else { stops });
            let stop = stop.filter(|&stop| stop != ',').ok_or(NO_VALUE)?;
            match separator {
                '[' => path.push(Step::Index(index(&text)?)),
                ']' if text.is_empty() => {}
                ']' => return Err("only a dot, a [ or the equals sign may follow a ]".to_owned()),
                _ if text.is_empty() && !path.is_empty() => return Err("one of its keys is empty".to_owned()),
                _ => path.push(Step::Key(text)),
            }
            if path.len() > MAX_SET_PATH {
                return Err(format!("it has more than the limit of {MAX_SET_PATH} parts"));
            }
            separator = stop;
        }
        Ok(path)
    }

    /// Reads a value and the comma behind it.
    fn value(&mut self) -> Result<Data, Refusal> {
        match self.form {
            Form::Json => self.json(),
            Form::Literal => {
                let text = std::mem::take(&mut self.rest);
                self.scalar(text.to_owned())
            }
            _ if self.rest.is_empty() => Ok(Data::Text(Vec::new())),
            _ if self.rest.starts_with('{') => self.list(),
            _ => {
                let (text, _) = self.until(&[',']);
                self.scalar(text)
            }
        }
    }

    fn list(&mut self) -> Result<Data, Refusal> {
        let mut items = Vec::new();
        self.eat('{');
        loop {
            let (text, stop) = self.until(&[',', '}']);
            let stop = stop.ok_or_else(|| "the list must end with }".to_owned())?;
            items.push(self.scalar(text)?);
            if stop == '}' {
                self.eat(',');
                return Ok(Data::List(items));
            }
        }
    }

    fn scalar(&mut self, text: String) -> Result<Data, Refusal> {
        let scalar = match &mut self.form {
            Form::Typed => typed(text),
            Form::File(read) => Data::Text(read(&text).map_err(|error| format!("cannot read {text}: {error}"))?),
            _ => Data::Text(text.into()),
        };
        let length = if let Data::Text(text) = &scalar { text.len() } else { 0 };
        self.charge.add(COPIES * (footprint::VALUE + length))?;
        Ok(scalar)
    }

    fn json(&mut self) -> Result<Data, Refusal> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.eat(',') {
            return Ok(Data::Null);
        }
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter::<Json>();
        let json =
            stream.next().transpose().map_err(|error| format!("the value is not JSON: {}", json_problem(&error)))?;
        self.charge.add(COPIES * json.as_ref().map_or(0, footprint::of_json))?;
        self.rest = self.rest[stream.byte_offset()..].trim_start();
        self.eat(',');
        Ok(Data::from_json(&json.unwrap_or_default(), Notation::Go))
    }

    /// Reads up to and including the first of `stops` that has no backslash in front.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        let stop = loop {
            match characters.next() {
                Some('\\') if !matches!(self.form, Form::Literal) => text.extend(characters.next()),
                Some(character) if !stops.contains(&character) => text.push(character),
                stop => break stop,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }
}

fn index(text: &str) -> Result<usize, String> {
    let index = text.parse().ok().filter(|index| *index <= MAX_SET_INDEX);
    index.ok_or_else(|| format!("the index [{text}] is not a number from 0 to the limit of {MAX_SET_INDEX}"))
}

/// A number with a leading zero or a fraction stays text.
fn typed(text: String) -> Data {
    match text.parse() {
        Ok(number) if text == "0" || !text.starts_with('0') => Data::Int(number),
        _ if text.eq_ignore_ascii_case("true") => Data::Bool(true),
        _ if text.eq_ignore_ascii_case("false") => Data::Bool(false),
        _ if text.eq_ignore_ascii_case("null") => Data::Null,
        _ => Data::Text(text.into()),
    }
}

struct Assignment<'a> {
    value: Data,
    /// The argument ended at the equals sign. Helm then makes no new list item to hold the key.
    is_cut_short: bool,
    charge: &'a mut Charge,
}

impl Assignment<'_> {
    fn apply(self, mut slot: &mut Data, path: &[Step]) -> Result<(), Refusal> {
        for (position, step) in path.iter().enumerate() {
            let later = &path[position + 1..];
            let (fresh, bytes) = match later.first() {
                Some(Step::Key(_)) => (Data::Map(Entries::new()), footprint::MAP),
                Some(Step::Index(_)) => (Data::List(Vec::new()), footprint::LIST),
                None => (Data::Null, 0),
            };
            slot = match (step, slot) {
                (Step::Key(key), Data::Map(entries)) => {
                    if !entries.contains_key(key) {
                        self.charge.add(COPIES * (footprint::KEY + key.len() + footprint::VALUE + bytes))?;
                    }
                    entries.entry(key.clone()).or_insert(fresh)
                }
                (&Step::Index(index), Data::List(items)) => {
                    if index >= items.len() {
                        if self.is_cut_short && later.iter().any(|step| matches!(step, Step::Key(_))) {
                            return Ok(());
                        }
                        self.charge.add(COPIES * footprint::VALUE * (index + 1 - items.len()))?;
                        items.resize(index + 1, Data::Null);
                    }
                    let item = &mut items[index];
                    if *item == Data::Null || (matches!(fresh, Data::Map(_)) && !matches!(item, Data::Map(_))) {
                        self.charge.add(COPIES * bytes)?;
                        *item = fresh;
                    }
                    item
                }
                (Step::Key(key), _) => {
                    return Err(format!("what is in front of {key:?} is already set, and is not a map").into());
                }
                (Step::Index(index), _) => {
                    return Err(format!("what is in front of [{index}] is already set, and is not a list").into());
                }
            };
        }
        *slot = self.value;
        Ok(())
    }
}
