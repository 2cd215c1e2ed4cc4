//! Checks property values against a shape, and makes the JSON that serde then cannot refuse.
//!
//! Serde's own errors quote values, which may be secret, and lose the path inside flattened types.

use std::collections::BTreeMap;

use keelson_objects::{Path, Segment};
use keelson_pulumi_plugin::{Map, Value};
use keelson_schema::retired;
use serde_json::Value as Json;

use super::shape::{Field, Shape};

/// How alike a misspelt name and a real one must be for the real one to be suggested.
const SUGGESTION_SIMILARITY: f64 = 0.8;

#[derive(Default)]
pub struct Conformer {
    refuses_unknown_names: bool,
    reads_json_text: bool,
    path: Path,
    problems: Vec<String>,
}

impl Conformer {
    pub fn strict() -> Self {
        Self { refuses_unknown_names: true, ..Self::default() }
    }

    pub fn lenient() -> Self {
        Self::default()
    }

    pub fn reading_json_text(self) -> Self {
        Self { reads_json_text: true, ..self }
    }

    pub fn run(mut self, properties: &Map, shape: &Shape) -> Result<Json, Vec<String>> {
        let json = match shape {
            Shape::Record(fields) => self.record(properties, fields),
            _ => Value::map_to_json(properties),
        };
        if self.problems.is_empty() { Ok(json) } else { Err(self.problems) }
    }

    fn value(&mut self, value: &Value, shape: &Shape) -> Json {
        let parsed = self.parse_text(value, shape);
        let value = parsed.as_ref().unwrap_or(value).revealed();
        if value.is_unknown() {
            return shape.blank();
        }
        match (fitting(value, shape), value) {
            (Some(Shape::Record(fields)), Value::Object(map)) => self.record(map, fields),
            (Some(Shape::Map(member)), Value::Object(map)) => self.members(map, member),
            (Some(Shape::Any), Value::Object(map)) => self.members(map, &Shape::Any),
            (Some(Shape::List(item)), Value::Array(items)) => self.items(items, item),
            (Some(Shape::Any), Value::Array(items)) => self.items(items, &Shape::Any),
            (Some(_), _) => value.to_json(),
            (None, _) => {
                let found = describe(value, shape);
                self.problems.push(format!("`{}` must be {}{found}", self.path, shape.describe()));
                Json::Null
            }
        }
    }

    fn parse_text(&self, value: &Value, shape: &Shape) -> Option<Value> {
        let text = value.as_str().filter(|_| self.reads_json_text && !matches!(shape, Shape::Text | Shape::Any))?;
        let parsed = Value::from_wire_json(serde_json::from_str(text).ok()?);
        // Where text is allowed too, JSON that fits nothing else is that text: a kubeconfig may be JSON.
        fitting(parsed.revealed(), shape).is_some().then_some(parsed)
    }

    fn record(&mut self, map: &Map, fields: &BTreeMap<String, Field>) -> Json {
        for (name, value) in map {
            if !fields.contains_key(name) && !name.starts_with("__") && !value.revealed().is_null() {
                self.stranger(name, fields);
            }
        }
        let mut json = serde_json::Map::new();
        for (name, field) in fields {
            match map.get(name).map(Value::revealed) {
                None | Some(Value::Null) if field.required => {
                    self.problems.push(format!("`{}` is required", self.path.key(name)));
                }
                None | Some(Value::Null) => {}
                Some(Value::Unknown) if !field.required => {}
                Some(value) => {
                    json.insert(name.clone(), self.below(Segment::Key(name.clone()), value, &field.shape));
                }
            }
        }
        Json::Object(json)
    }

    fn members(&mut self, map: &Map, shape: &Shape) -> Json {
        // A null has a meaning in free-form values. In a map of strings it is an entry that was left unset.
        let given = map.iter().filter(|(_, value)| matches!(shape, Shape::Any) || !value.revealed().is_null());
        given.map(|(key, value)| (key.clone(), self.below(Segment::Key(key.clone()), value, shape))).collect()
    }

    fn items(&mut self, items: &[Value], shape: &Shape) -> Json {
        items.iter().enumerate().map(|(index, item)| self.below(Segment::Index(index), item, shape)).collect()
    }

    fn below(&mut self, step: Segment, value: &Value, shape: &Shape) -> Json {
        self.path.push(step);
        let json = self.value(value, shape);
        self.path.pop();
        json
    }

    fn stranger(&mut self, name: &str, fields: &BTreeMap<String, Field>) {
        if !self.refuses_unknown_names {
            return;
        }
        let retired = retired::beside(|name| fields.contains_key(name));
        let path = self.path.key(name);
        let advice = retired.iter().find(|(old, _)| *old == name && self.path.segments().is_empty());
        self.problems.push(match (advice, nearest(name, fields)) {
            (Some((_, advice)), _) => format!("`{path}` is not an input of Keelson: {advice}"),
            (None, Some(meant)) => format!("unknown input `{path}`: did you mean `{meant}`?"),
            (None, None) => {
                let names: Vec<_> = fields.keys().map(String::as_str).collect();
                format!("unknown input `{path}`: the inputs here are {}", names.join(", "))
            }
        });
    }
}

/// The shape, or the choice of a union, that takes this kind of value.
fn fitting<'a>(value: &Value, shape: &'a Shape) -> Option<&'a Shape> {
    let fits = match (shape, value) {
        (Shape::Union(choices), _) => return choices.iter().find_map(|choice| fitting(value, choice)),
        (_, Value::Archive(_)) => false,
        (Shape::Count, Value::Number(number)) => number.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(number),
        (Shape::Any | Shape::Number, Value::Number(number)) => number.is_finite(),
        (Shape::OneOf(words), Value::String(text)) => words.contains(text),
        (Shape::Any, _)
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Text, Value::String(_))
        | (Shape::Asset, Value::Asset(_))
        | (Shape::List(_), Value::Array(_))
        | (Shape::Map(_) | Shape::Record(_), Value::Object(_)) => true,
        _ => false,
    };
    fits.then_some(shape)
}

fn describe(value: &Value, wanted: &Shape) -> &'static str {
    match (value, wanted) {
        (Value::Number(number), _) if !number.is_finite() => ", not NaN or infinity",
        (Value::Number(_), Shape::Count) | (Value::String(_), Shape::OneOf(_)) => "",
        (Value::Null, _) => ", not null",
        (Value::Bool(_), _) => ", not a boolean",
        (Value::Number(_), _) => ", not a number",
        (Value::String(_), _) => ", not a string",
        (Value::Array(_), _) => ", not a list",
        (Value::Object(_), _) => ", not an object",
        (Value::Asset(_), _) => ", not an asset",
        (Value::Archive(_), _) => ", not an archive",
        (Value::Secret(_) | Value::Unknown, _) => "",
    }
}

fn nearest<'a>(name: &str, fields: &'a BTreeMap<String, Field>) -> Option<&'a str> {
    let plain = |text: &str| text.replace(['_', '-'], "").to_lowercase();
    let scored = fields.keys().map(|field| (strsim::jaro(&plain(name), &plain(field)), field.as_str()));
    let best = scored.max_by(|left, right| left.0.total_cmp(&right.0));
    best.filter(|(score, _)| *score >= SUGGESTION_SIMILARITY).map(|(_, field)| field)
}
