//! Finds the values that templates mention, and those that they take whole.
//!
//! Charts often read keys that `values.yaml` leaves out, and only a template shows that a map is free-form. So every
//! branch of every template is walked once, with the places that a value may come from standing in for the value.
//! Whatever goes where the walk cannot follow counts as taken whole: a map that is wrongly open only misses a typo.

mod calls;
mod flow;
mod notes;
mod walk;

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use jiff::Timestamp;
use keelson_chart::functions::{self, Environment};
use keelson_gotemplate::syntax::{self, Template};
use keelson_gotemplate::{Functions, Str, Value};

use self::flow::Flow;
use self::notes::Notes;
use self::walk::Walk;
use crate::evidence::Evidence;

/// How many times named templates are walked, each time with another argument.
const MAX_VISITS: usize = 20_000;
/// How many bytes of templates those visits may cover.
const MAX_VISITED_BYTES: usize = 256 << 20;
const MAX_CALL_DEPTH: usize = 32;

/// Adds to `root` what `texts` show. One that does not parse shows nothing. Of two definitions, the later counts.
pub fn scan(texts: &[&[u8]], root: &mut Evidence) {
    let functions = function_table();
    let files: Vec<_> =
        texts.iter().filter_map(|&text| syntax::parse("".into(), text.into(), &functions).ok()).collect();
    let definitions = files.iter().flat_map(|file| &file.definitions);
    let mut scan = Scan {
        functions: &functions,
        definitions: definitions.map(|template| (template.name.clone(), template.clone())).collect(),
        notes: Notes::default(),
        visited: HashSet::new(),
        visited_bytes: 0,
    };
    files.iter().for_each(|file| scan.follow(file.main.clone()));

    // A parent chart may include the others, or a name that is computed.
    let reached: HashSet<_> = scan.visited.iter().map(|(name, _)| name.clone()).collect();
    let unreached = scan.definitions.values().filter(|template| !reached.contains(&template.name));
    unreached.cloned().collect::<Vec<_>>().into_iter().for_each(|template| scan.follow(template));
    scan.notes.add_to(root);
}

struct Scan<'a> {
    functions: &'a Functions<'a>,
    definitions: BTreeMap<Str, Rc<Template>>,
    notes: Notes,
    /// The named templates that were walked, each with its argument.
    visited: HashSet<(Str, Flow)>,
    visited_bytes: usize,
}

impl Scan<'_> {
    /// Walks a template and all that it includes. Those give only text, so they can wait their turn.
    fn follow(&mut self, template: Rc<Template>) {
        let mut pending = vec![(template, Flow::unknown(), Vec::new())];
        while let Some((template, argument, mut callers)) = pending.pop() {
            callers.push(template.name.clone());
            for (name, argument) in Walk::through(&template, argument, self.functions, &mut self.notes) {
                let is_affordable = self.visited.len() < MAX_VISITS && self.visited_bytes < MAX_VISITED_BYTES;
                let can_follow = is_affordable && callers.len() < MAX_CALL_DEPTH && !callers.contains(&name);
                match self.definitions.get(&name).filter(|_| can_follow) {
                    Some(callee) if self.visited.insert((name, argument.clone())) => {
                        self.visited_bytes += callee.source.text.len();
                        pending.push((callee.clone(), argument, callers.clone()));
                    }
                    Some(_) => {}
                    None => self.notes.take(&argument),
                }
            }
        }
    }
}

/// The parser has to know every function. None is called.
fn function_table() -> Functions<'static> {
    struct Nowhere;
    impl Environment for Nowhere {
        fn now(&self) -> Timestamp {
            Timestamp::UNIX_EPOCH
        }

        fn seed(&self) -> [u8; 32] {
            [0; 32]
        }
    }

    let mut table = Functions::new();
    functions::register(&mut table, &Nowhere);
    table.add("include", |_: Str, data: Value| data);
    table.add("tpl", |_: Str, data: Value| data);
    table.add("lookup", |_: Str, _: Str, _: Str, name: Str| name);
    table
}

#[cfg(test)]
mod tests;
