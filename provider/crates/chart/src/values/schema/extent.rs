//! Measures a schema with its references followed. The validator recurses through them, and cannot be interrupted.

use std::collections::HashMap;

use keelson_gotemplate::limits::with_stack;
use serde_json::Value as Json;

use crate::functions::urls::percent_decoded;
use crate::limits::{MAX_SCHEMA_DEPTH, MAX_SCHEMA_REFERENCES};

/// The keywords whose schemas apply to the same value as the one that holds them.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    /// How many references are followed to check one value, without those for its parts.
    references: usize,
}

/// Refuses a schema that would overflow the stack, or take exponential time.
pub(super) fn check(root: &Json) -> Result<(), String> {
    Survey { root, targets: HashMap::new() }.measure(root, 0).map(drop)
}

struct Survey<'a> {
    root: &'a Json,
    /// What each reference leads to. One that is still being measured counts for nothing, which ends a cycle.
    targets: HashMap<&'a str, Extent>,
}

impl<'a> Survey<'a> {
    fn measure(&mut self, part: &'a Json, level: usize) -> Result<Extent, String> {
        within_limits(Extent { depth: level, references: 0 })?;
        let mut whole = Extent::default();
        let mut add = |inner: Extent, is_in_place: bool| {
            whole.depth = whole.depth.max(inner.depth + 1);
            whole.references += if is_in_place { inner.references } else { 0 };
        };
        for item in part.as_array().into_iter().flatten() {
            add(self.measure(item, level + 1)?, true);
        }
        for (keyword, value) in part.as_object().into_iter().flatten() {
            match value.as_str() {
                Some(reference) if keyword == "$ref" => add(self.follow(reference, level + 1)?, true),
                Some(_) => {}
                None => add(self.measure(value, level + 1)?, IN_PLACE.contains(&keyword.as_str())),
            }
        }
        within_limits(whole)
    }

    fn follow(&mut self, reference: &'a str, level: usize) -> Result<Extent, String> {
        if let Some(known) = self.targets.get(reference) {
            return Ok(*known);
        }
        self.targets.insert(reference, Extent::default());
        let root = self.root;
        let pointer = reference.strip_prefix('#').and_then(percent_decoded);
        let mut extent = match pointer.and_then(|pointer| root.pointer(&pointer)) {
            Some(target) => with_stack(|| self.measure(target, level))?,
            None => Extent::default(),
        };
        extent.references += 1;
        self.targets.insert(reference, extent);
        Ok(extent)
    }
}

fn within_limits(extent: Extent) -> Result<Extent, String> {
    if extent.depth > MAX_SCHEMA_DEPTH {
        return Err(format!("its references nest deeper than the limit of {MAX_SCHEMA_DEPTH} levels"));
    }
    if extent.references > MAX_SCHEMA_REFERENCES {
        return Err(format!("it checks one value against more than the limit of {MAX_SCHEMA_REFERENCES} references"));
    }
    Ok(extent)
}
