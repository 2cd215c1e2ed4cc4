//! From the JSON Schema that schemars derives to Pulumi's dialect.

use std::collections::BTreeSet;

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::token::PACKAGE;

/// A Rust type that a Pulumi schema cannot express.
#[derive(Debug, thiserror::Error)]
#[error("{place} has no counterpart in a Pulumi schema: {schema}")]
pub struct Unsupported {
    place: String,
    schema: Value,
}

fn unsupported(place: &str, schema: &Value) -> Unsupported {
    Unsupported { place: place.to_owned(), schema: schema.clone() }
}

/// The properties of a struct, as Pulumi writes them.
#[derive(Default)]
pub struct Fields {
    pub description: String,
    pub properties: Map<String, Value>,
    pub required: Vec<String>,
}

impl Fields {
    pub fn into_object(self) -> Value {
        let mut object = json!({"type": "object", "properties": self.properties});
        if !self.description.is_empty() {
            object["description"] = self.description.into();
        }
        if !self.required.is_empty() {
            object["required"] = self.required.into();
        }
        object
    }
}

/// Converts structs, and remembers the named types that they refer to.
#[derive(Default)]
pub struct Converter {
    generator: SchemaGenerator,
    referred: BTreeSet<String>,
}

impl Converter {
    pub fn fields<T: JsonSchema>(&mut self) -> Result<Fields, Unsupported> {
        let schema = T::json_schema(&mut self.generator);
        self.object(&T::schema_name(), schema.as_value())
    }

    /// The package's `types`.
    pub fn into_types(mut self) -> Result<Map<String, Value>, Unsupported> {
        let mut types = Map::new();
        while let Some(name) = self.referred.iter().find(|name| !types.contains_key(&token(name))).cloned() {
            let schema = self.generator.definitions()[&name].clone();
            let converted = match cases(&schema) {
                Some(cases) => json!({"type": "string", "description": description(&schema), "enum": cases}),
                None => self.object(&name, &schema)?.into_object(),
            };
            types.insert(token(&name), converted);
        }
        Ok(types)
    }

    fn object(&mut self, place: &str, schema: &Value) -> Result<Fields, Unsupported> {
        if schema["type"] != "object" {
            return Err(unsupported(place, schema));
        }
        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            properties.insert(name.clone(), self.property(&format!("{place}.{name}"), property)?);
        }
        let names = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Ok(Fields { description: description(schema), properties, required: names.map(str::to_owned).collect() })
    }

    fn property(&mut self, place: &str, schema: &Value) -> Result<Value, Unsupported> {
        let mut property = self.ty(place, schema)?;
        // Defaults are told, not declared: an SDK would write a declared one into every resource's inputs.
        let default = match &schema["default"] {
            Value::Bool(true) => " The default is `true`.".to_owned(),
            Value::Number(number) => format!(" The default is {number}."),
            Value::String(text) if !text.is_empty() => format!(" The default is `{text}`."),
            _ => String::new(),
        };
        property["description"] = (description(schema) + &default).into();
        if schema["secret"] == true {
            property["secret"] = true.into();
        }
        Ok(property)
    }

    fn ty(&mut self, place: &str, schema: &Value) -> Result<Value, Unsupported> {
        if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/$defs/")) {
            return self.reference(name);
        }
        if let Some(members) = schema["anyOf"].as_array() {
            let members = members.iter().filter(|member| member["type"] != "null");
            let mut members = members.map(|member| self.ty(place, member)).collect::<Result<Vec<_>, _>>()?;
            return Ok(if members.len() == 1 { members.remove(0) } else { json!({"oneOf": members}) });
        }
        let kinds: Vec<&str> = match &schema["type"] {
            Value::Array(kinds) => kinds.iter().filter_map(Value::as_str).filter(|kind| *kind != "null").collect(),
            kind => kind.as_str().into_iter().collect(),
        };
        match kinds.as_slice() {
            [] if schema.get("oneOf").is_none() => Ok(json!({"$ref": "pulumi.json#/Any"})),
            [kind @ ("boolean" | "integer" | "number" | "string")] => Ok(json!({"type": kind})),
            ["array"] if schema.get("prefixItems").is_none() => {
                Ok(json!({"type": "array", "items": self.ty(place, &schema["items"])?}))
            }
            ["object"] if schema.get("properties").is_none() => {
                Ok(json!({"type": "object", "additionalProperties": self.ty(place, &schema["additionalProperties"])?}))
            }
            _ => Err(unsupported(place, schema)),
        }
    }

    /// Structs and plain enums are named types. Pulumi has no name for anything else, which is written in place.
    fn reference(&mut self, name: &str) -> Result<Value, Unsupported> {
        let schema = self.generator.definitions()[name].clone();
        if let Some(builtin) = schema["pulumiType"].as_str() {
            return Ok(json!({"$ref": format!("pulumi.json#/{builtin}")}));
        }
        if schema.get("properties").is_none() && cases(&schema).is_none() {
            return self.ty(name, &schema);
        }
        self.referred.insert(name.to_owned());
        Ok(json!({"$ref": format!("#/types/{}", token(name))}))
    }
}

fn token(name: &str) -> String {
    format!("{PACKAGE}:index:{name}")
}

/// A doc comment, with each paragraph on one line.
fn description(schema: &Value) -> String {
    let paragraphs = schema["description"].as_str().unwrap_or_default().split("\n\n");
    paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n")
}

/// The cases of an enum whose variants hold nothing. schemars lists those with a doc comment one by one.
fn cases(schema: &Value) -> Option<Vec<Value>> {
    if let Some(values) = schema["enum"].as_array() {
        return Some(values.iter().map(|value| json!({"value": value})).collect());
    }
    if let Some(value) = schema.get("const") {
        return Some(vec![json!({"value": value, "description": description(schema)})]);
    }
    Some(schema["oneOf"].as_array()?.iter().map(cases).collect::<Option<Vec<_>>>()?.concat())
}
