//! The type of a value, in no language in particular.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde_json::Value;

/// A union of the kinds of value. The default admits only null.
#[derive(Debug, Clone, Default)]
pub struct Shape {
    pub any: bool,
    pub boolean: bool,
    pub number: bool,
    pub string: bool,
    /// Strings that are admitted although `string` is not.
    pub choices: Vec<String>,
    pub list: Option<Box<Shape>>,
    pub map: Option<Map>,
}

#[derive(Debug, Clone, Default)]
pub struct Map {
    pub fields: BTreeMap<String, Field>,
    pub rest: Rest,
}

#[derive(Debug, Clone, Default)]
pub struct Field {
    pub doc: String,
    pub deprecated: bool,
    pub shape: Shape,
}

/// What a map holds besides its fields.
#[derive(Debug, Clone, Default)]
pub enum Rest {
    /// Nothing, as far as is known.
    #[default]
    Unstated,
    /// Nothing: the schema forbids it.
    Forbidden,
    Open(Box<Shape>),
}

impl Rest {
    pub fn anything() -> Self {
        Self::Open(Shape::any().into())
    }
}

impl Shape {
    pub fn any() -> Self {
        Self { any: true, ..Self::default() }
    }

    pub fn list_of(item: Shape) -> Self {
        Self { list: Some(item.into()), ..Self::default() }
    }

    pub fn of_map(map: Map) -> Self {
        Self { map: Some(map), ..Self::default() }
    }

    pub fn open_map() -> Self {
        Self::of_map(Map { rest: Rest::anything(), ..Map::default() })
    }

    /// A shape that admits `value`: that very string, or any value of its kind.
    pub fn admitting(value: &Value) -> Self {
        match value {
            Value::Null => Self::default(),
            Value::Bool(_) => Self { boolean: true, ..Self::default() },
            Value::Number(_) => Self { number: true, ..Self::default() },
            Value::String(text) => Self { choices: vec![text.clone()], ..Self::default() },
            Value::Array(_) => Self::list_of(Self::any()),
            Value::Object(_) => Self::open_map(),
        }
    }

    /// Whether there is nothing to check: all is admitted, or nothing is known.
    pub fn is_any(&self) -> bool {
        let has_scalars = self.boolean || self.number || self.string || !self.choices.is_empty();
        self.any || !(has_scalars || self.list.is_some() || self.map.is_some())
    }

    /// Also admits what `other` does.
    pub fn widen(&mut self, other: Shape) {
        self.any |= other.any;
        self.boolean |= other.boolean;
        self.number |= other.number;
        self.string |= other.string;
        self.choices.extend(other.choices);
        if let Some(item) = other.list {
            self.list.get_or_insert_default().widen(*item);
        }
        match (&mut self.map, other.map) {
            (Some(map), Some(other)) => map.widen(other),
            (map, other) => *map = map.take().or(other),
        }
    }

    /// The admitted strings, each once, unless all strings are.
    pub fn distinct_choices(&self) -> Vec<&str> {
        let mut choices: Vec<&str> = self.choices.iter().filter(|_| !self.string).map(String::as_str).collect();
        choices.sort_unstable();
        choices.dedup();
        choices
    }
}

impl Map {
    pub fn widen(&mut self, other: Map) {
        for (key, field) in other.fields {
            match self.fields.entry(key) {
                Entry::Vacant(entry) => drop(entry.insert(field)),
                Entry::Occupied(mut entry) => {
                    let known = entry.get_mut();
                    known.shape.widen(field.shape);
                    if known.doc.is_empty() {
                        known.doc = field.doc;
                    }
                }
            }
        }
        match (&mut self.rest, other.rest) {
            (Rest::Open(shape), Rest::Open(other)) => shape.widen(*other),
            (Rest::Open(_), _) | (_, Rest::Unstated) => {}
            (rest, other) => *rest = other,
        }
    }
}
