//! A set of templates, and their execution.

mod evaluate;
mod execute;

use std::rc::Rc;

use foldhash::HashMap;
use keelson_limits::budget::{self, Charge};

use crate::limits::{self, MAX_OPEN_BLOCKS, exceeded, with_stack};
use crate::parse::tree::{Parsed, Template};
use crate::parse::{has_action, parse};
use crate::value::WeakMap;
use crate::{Error, ErrorKind, Functions, Map, Result, Str, Value};

/// How much work is done between two cancel checks. A step is a call, a turn of a loop, or this many bytes of text.
const STEPS_PER_CHECK: usize = 64;
const BYTES_PER_STEP: usize = 1024;
/// How much text [`Engine::execute_text`] keeps parsed.
const MAX_CACHED_BYTES: usize = 1 << 20;

/// A variable's value, dot, or the result of an expression.
///
/// Go has two nils. A missing key or a nil item is `Some(Value::Nil)`, and asking for its field is an error. What
/// comes out of a pipeline is `None` instead, and its field is `None` again: so `(.a).b` is safe where `.a.b` is not.
type Slot = Option<Value>;

/// A set of named templates that can be executed. Functions receive it, and may execute templates in turn.
///
/// Dropping it empties the maps that were passed to [`Engine::store`], so that cycles among them are freed.
pub struct Engine<'host> {
    functions: &'host Functions<'host>,
    is_cancelled: &'host dyn Fn() -> bool,
    templates: HashMap<Str, Rc<Template>>,
    parsed_texts: HashMap<Str, Rc<Parsed>>,
    cached_bytes: usize,
    possible_cycles: HashMap<usize, WeakMap>,
    /// For the parsed templates of the set.
    charges: Vec<Charge>,
    steps: usize,
    open_blocks: usize,
    /// These four are stacks, shared by all the templates that are running.
    output: Vec<u8>,
    slots: Vec<Slot>,
    arguments: Vec<Value>,
    calls: Vec<Str>,
}

impl<'host> Engine<'host> {
    /// An empty set. Execution stops soon after `is_cancelled` returns true.
    pub fn new(functions: &'host Functions<'host>, is_cancelled: &'host dyn Fn() -> bool) -> Self {
        Self {
            functions,
            is_cancelled,
            templates: HashMap::default(),
            parsed_texts: HashMap::default(),
            cached_bytes: 0,
            possible_cycles: HashMap::default(),
            charges: Vec::new(),
            steps: 0,
            open_blocks: 0,
            output: Vec::new(),
            slots: Vec::new(),
            arguments: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Adds `text` as the template `name`, with all that it defines. A definition replaces an earlier one, unless it
    /// is blank.
    pub fn parse(&mut self, name: impl Into<Str>, text: impl Into<Str>) -> Result<()> {
        let Parsed { main, definitions, charge } = parse(name.into(), text.into(), self.functions)?;
        self.charges.push(charge);
        for template in definitions.into_iter().chain([main]) {
            self.define(template);
        }
        Ok(())
    }

    /// Executes a template of the set and returns its output.
    pub fn execute(&mut self, name: impl AsRef<[u8]>, data: Value) -> Result<Str> {
        let template = self.find(name.as_ref())?;
        self.capture(&template, data)
    }

    /// Executes `text`, which errors call `name`. It sees the whole set, and its own definitions last until it ends.
    pub fn execute_text(&mut self, name: &str, text: &Str, data: Value) -> Result<Str> {
        if !has_action(text) {
            return Ok(text.clone());
        }
        let parsed = self.parse_text(name, text)?;
        let hidden: Vec<_> = parsed.definitions.iter().map(|template| self.define(Rc::clone(template))).collect();
        let output = self.capture(&parsed.main, data);
        for (template, hidden) in parsed.definitions.iter().zip(hidden) {
            match hidden {
                Some(hidden) => self.templates.insert(template.name.clone(), hidden),
                None => self.templates.remove(&template.name),
            };
        }
        output
    }

    /// The names of the templates that are running, outermost first.
    pub fn call_chain(&self) -> &[Str] {
        &self.calls
    }

    /// Sets an entry of a map that templates can already reach, which may make the map contain itself.
    pub fn store(&mut self, map: &Map, key: Str, value: Value) {
        if value.is_container() {
            if self.possible_cycles.len() == self.possible_cycles.capacity() {
                self.possible_cycles.retain(|_, map| map.is_alive());
                self.possible_cycles.reserve(self.possible_cycles.len());
            }
            self.possible_cycles.insert(map.identity(), map.downgrade());
        }
        map.insert(key, value);
    }

    /// Fails if execution should stop. A function that can take long calls this as it goes.
    pub fn check_cancelled(&self) -> Result<()> {
        if (self.is_cancelled)() { Err(Error::of_kind(ErrorKind::Cancelled, "cancelled")) } else { Ok(()) }
    }

    pub(crate) fn take_arguments(&mut self, first: usize) -> std::vec::Drain<'_, Value> {
        self.arguments.drain(first..)
    }

    /// Adds a template, and returns what had its name before.
    fn define(&mut self, template: Rc<Template>) -> Option<Rc<Template>> {
        match self.templates.get(&template.name) {
            Some(earlier) if template.is_blank() => Some(Rc::clone(earlier)),
            _ => self.templates.insert(template.name.clone(), template),
        }
    }

    fn find(&self, name: &[u8]) -> Result<Rc<Template>> {
        let missing = || Error::new(format_args!("no template {:?} is defined", Str::from(name)));
        self.templates.get(name).cloned().ok_or_else(missing)
    }

    fn parse_text(&mut self, name: &str, text: &Str) -> Result<Rc<Parsed>> {
        if let Some(parsed) = self.parsed_texts.get(text).filter(|parsed| parsed.main.name == name) {
            return Ok(Rc::clone(parsed));
        }
        let parsed = Rc::new(parse(name.into(), text.clone(), self.functions)?);
        self.step(text.len())?;
        if self.cached_bytes > MAX_CACHED_BYTES {
            self.parsed_texts.clear();
            self.cached_bytes = 0;
        }
        self.cached_bytes += text.len();
        self.parsed_texts.insert(text.clone(), Rc::clone(&parsed));
        Ok(parsed)
    }

    fn capture(&mut self, template: &Template, data: Value) -> Result<Str> {
        let (start, first_argument) = (self.output.len(), self.arguments.len());
        let result = self.run(template, settle(Some(data))).map(|()| Str::from(&self.output[start..]));
        self.output.truncate(start);
        self.arguments.truncate(first_argument);
        result
    }

    /// Accounts for one step that handled `bytes` bytes.
    #[inline]
    fn step(&mut self, bytes: usize) -> Result<()> {
        budget::check(self.output.len())?;
        self.steps += 1 + bytes / BYTES_PER_STEP;
        if self.steps < STEPS_PER_CHECK {
            return Ok(());
        }
        self.steps = 0;
        self.check_cancelled()
    }

    #[inline]
    fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.open_blocks += 1;
        let result = with_stack(|| run(self));
        self.open_blocks -= 1;
        result
    }

    /// Checked on entry to a template, within which the parser has bounded these.
    fn check_depth(&self) -> Result<()> {
        if self.calls.len() >= limits::MAX_CALL_DEPTH || self.open_blocks >= MAX_OPEN_BLOCKS {
            return Err(exceeded(format_args!(
                "templates call one another deeper than the limit of {} calls or {MAX_OPEN_BLOCKS} open blocks: \
                 does one include itself without end?",
                limits::MAX_CALL_DEPTH
            )));
        }
        limits::check_list(self.slots.len() + self.arguments.len())
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        self.possible_cycles.values().for_each(WeakMap::clear);
    }
}

/// What a value becomes on leaving a pipeline.
#[inline]
fn settle(slot: Slot) -> Slot {
    slot.filter(|value| !value.is_nil())
}
