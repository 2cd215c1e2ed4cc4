//! What a chart shows of each value outside its schema: in `values.yaml`, and in its templates.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::MAX_DEPTH;

/// One value, and those below it.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// Its defaults, a parent chart's first.
    pub defaults: Vec<Example>,
    pub comment: String,
    /// A template takes it whole, to write it out or go through it, and so accepts whatever is in it.
    pub is_taken_whole: bool,
    /// It turns a subchart on or off.
    pub is_switch: bool,
    pub children: BTreeMap<String, Evidence>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Example {
    /// A scalar, an empty list or an empty map.
    Leaf(Value),
    List,
    Map,
}

impl Evidence {
    /// The value at `path`, which is thereby known to exist.
    pub fn at(&mut self, path: &[impl AsRef<str>]) -> &mut Self {
        let steps = path.iter().take(MAX_DEPTH + 1);
        steps.fold(self, |node, key| node.children.entry(key.as_ref().to_owned()).or_default())
    }

    /// The value at `path`, if it is known already.
    pub fn find(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, key| node.children.get_mut(key))
    }

    pub fn add_default(&mut self, value: Value, depth: usize) {
        match value {
            Value::Object(entries) if !entries.is_empty() => {
                self.defaults.push(Example::Map);
                for (key, value) in entries.into_iter().filter(|_| depth <= MAX_DEPTH) {
                    self.children.entry(key).or_default().add_default(value, depth + 1);
                }
            }
            Value::Array(items) if !items.is_empty() => self.defaults.push(Example::List),
            leaf => self.defaults.push(Example::Leaf(leaf)),
        }
    }
}
