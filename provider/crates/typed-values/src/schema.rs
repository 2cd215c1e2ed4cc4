//! Reads `values.schema.json`. Whatever a type cannot express (patterns, ranges, conditions) is left to Helm's check.

use keelson_chart::json_problem;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::shape::{Field, Map, Rest, Shape};
use crate::{MAX_DEPTH, MAX_SCHEMA_NODES};

/// References and combinations add levels to a schema that they do not add to its values.
const MAX_NESTING: usize = 8 * MAX_DEPTH;

pub fn shape(text: &str) -> Result<Shape, String> {
    if text.trim().is_empty() {
        return Ok(Shape::any());
    }
    let root: Value =
        serde_json::from_str(text).map_err(|error| format!("it is not JSON: {}", json_problem(&error)))?;
    let mut reader = Reader { root: &root, open: Vec::new(), nodes: 0 };
    let shape = reader.shape(&root, 0);
    if reader.nodes > MAX_SCHEMA_NODES {
        return Err(format!("its references expand to more than the limit of {MAX_SCHEMA_NODES} types"));
    }
    Ok(shape)
}

struct Reader<'a> {
    root: &'a Value,
    /// The schemas being read, outermost first. One that contains itself is "any" the second time.
    open: Vec<&'a Value>,
    nodes: usize,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, schema: &'a Value, depth: usize) -> Shape {
        self.nodes += 1;
        let is_cycle = self.open.iter().any(|open| std::ptr::eq(*open, schema));
        if is_cycle || depth > MAX_DEPTH || self.open.len() > MAX_NESTING || self.nodes > MAX_SCHEMA_NODES {
            return Shape::any();
        }
        self.open.push(schema);
        let mut shape = self.own_shape(schema, depth);
        for part in self.target(schema).into_iter().chain(members(schema, "allOf")) {
            narrow(&mut shape, self.shape(part, depth));
        }
        let mut alternatives = members(schema, "anyOf").chain(members(schema, "oneOf")).peekable();
        if alternatives.peek().is_some() {
            let mut union = Shape::default();
            alternatives.for_each(|alternative| union.widen(self.shape(alternative, depth)));
            narrow(&mut shape, union);
        }
        let dependent = ["dependencies", "dependentSchemas"].into_iter().filter_map(|key| schema[key].as_object());
        let branches = ["then", "else"].into_iter().filter_map(|key| schema.get(key));
        for branch in branches.chain(dependent.flat_map(|schemas| schemas.values())) {
            // What holds only under a condition can add keys, and must not narrow those that are known.
            if let (Some(map), Some(conditional)) = (&mut shape.map, self.shape(branch, depth).map) {
                map.widen(Map { rest: Rest::Unstated, ..conditional });
            }
        }
        if let Some(map @ Map { rest: Rest::Unstated, .. }) = &mut shape.map {
            let mut parts = members(schema, "allOf").chain([schema]);
            if parts.any(|part| part.get("$ref").is_some() && self.target(part).is_none()) {
                // The other file has keys too.
                map.rest = Rest::anything();
            } else if !map.fields.is_empty() {
                let required = members(schema, "required").filter_map(Value::as_str);
                required.for_each(|key| _ = map.fields.entry(key.to_owned()).or_default());
            }
        }
        self.open.pop();
        shape
    }

    /// What `$ref` points to, if that is in this file.
    fn target(&self, schema: &Value) -> Option<&'a Value> {
        let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
        self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy())
    }

    fn own_shape(&mut self, schema: &'a Value, depth: usize) -> Shape {
        let mut shape = Shape::default();
        let mut constants = members(schema, "enum").chain(schema.get("const")).peekable();
        if constants.peek().is_some() {
            constants.for_each(|constant| shape.widen(Shape::admitting(constant)));
            return shape;
        }
        let stated = members(schema, "type").chain([&schema["type"]]).filter_map(Value::as_str);
        let mut kinds: Vec<&str> = stated.collect();
        if kinds.is_empty() && schema.get("properties").is_some() {
            kinds.push("object");
        }
        shape.any = kinds.is_empty();
        shape.boolean = kinds.contains(&"boolean");
        shape.number = kinds.contains(&"number") || kinds.contains(&"integer");
        shape.string = kinds.contains(&"string");
        shape.list = kinds.contains(&"array").then(|| self.item(schema, depth).into());
        shape.map = kinds.contains(&"object").then(|| self.map(schema, depth));
        shape
    }

    fn item(&mut self, schema: &'a Value, depth: usize) -> Shape {
        match &schema["items"] {
            item @ Value::Object(_) if schema.get("prefixItems").is_none() => self.shape(item, depth + 1),
            _ => Shape::any(),
        }
    }

    fn map(&mut self, schema: &'a Value, depth: usize) -> Map {
        let mut map = Map::default();
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            let annotation = |name: &str| property.get(name).or_else(|| self.target(property)?.get(name));
            let doc = annotation("description").or_else(|| annotation("title")).and_then(Value::as_str);
            let (doc, deprecated) =
                (doc.unwrap_or_default().to_owned(), annotation("deprecated") == Some(&true.into()));
            map.fields.insert(key.clone(), Field { doc, deprecated, shape: self.shape(property, depth + 1) });
        }
        map.rest = match &schema["additionalProperties"] {
            _ if schema.get("patternProperties").is_some() => Rest::anything(),
            Value::Null => Rest::Unstated,
            Value::Bool(false) => Rest::Forbidden,
            rest => Rest::Open(self.shape(rest, depth + 1).into()),
        };
        map
    }
}

fn members<'a>(schema: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    schema[key].as_array().into_iter().flatten()
}

/// Adds what a second schema of the same value says. The result may admit more than both do, and never less.
fn narrow(shape: &mut Shape, other: Shape) {
    if shape.any && !other.any {
        *shape = other;
    } else if shape.string && !(other.any || other.string || other.choices.is_empty()) {
        (shape.string, shape.choices) = (false, other.choices);
    } else if let (Some(map), Some(other)) = (&mut shape.map, other.map) {
        map.widen(other);
    }
}
