//! What the writers of JSON and YAML share: a value as `encoding/json` sees it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use keelson_gotemplate::limits::Walk;
use keelson_gotemplate::{Error, ErrorKind, List, Map, Marshalled, Result, Str, Value};

/// Values nested deeper than this are checked for containing themselves.
const SUSPICIOUS_DEPTH: usize = 50;

pub(super) enum Shape {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Str),
    List(List),
    Map(Map),
    /// The members of a struct, in order.
    Struct(Vec<(Str, Value)>),
}

impl Shape {
    pub(super) fn of(value: &Value) -> Result<Self> {
        Ok(match value {
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Float(number, _) => Self::Float(*number),
            Value::Complex(..) => return Err(Error::new("json: unsupported type: complex128")),
            Value::String(text) => Self::Text(text.clone()),
            Value::Bytes(bytes) => Self::Text(STANDARD.encode(bytes).into()),
            Value::List(list) if !list.is_nil() => Self::List(list.clone()),
            Value::Map(map) if !map.is_nil() => Self::Map(map.clone()),
            Value::Object(object) if object.integer().is_none() => match object.marshal() {
                Marshalled::Value(value) => Self::of(&value)?,
                Marshalled::Fields(fields) => {
                    Self::Struct(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
                }
            },
            _ => value.as_integer().map_or(Self::Null, Self::Integer),
        })
    }
}

/// Notices a map that contains itself, which Go's writers report as an ordinary failure.
#[derive(Default)]
pub(super) struct Ancestors(Vec<(usize, usize)>);

impl Ancestors {
    pub(super) fn enter(&mut self, map: &Map, walk: &Walk) -> Result<()> {
        if walk.depth() < SUSPICIOUS_DEPTH {
            return Ok(());
        }
        if self.0.iter().any(|(_, identity)| *identity == map.identity()) {
            return Err(Error::new("json: unsupported value: encountered a cycle via map[string]interface {}"));
        }
        self.0.push((walk.depth(), map.identity()));
        Ok(())
    }

    pub(super) fn leave(&mut self, walk: &Walk) {
        self.0.pop_if(|(depth, _)| *depth == walk.depth());
    }
}

/// The writers without `must` give nothing for a value that cannot be written. A limit still ends the render.
pub(super) fn or_empty<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.kind() == ErrorKind::Execution { Ok(T::default()) } else { Err(error) })
}

/// Helm's readers never fail: they give a map that holds the message.
pub(super) fn error_map(message: impl ToString) -> Value {
    Map::from_iter([("Error", message.to_string())]).into()
}

pub(super) fn error_list(message: impl ToString) -> Value {
    List::from_iter([message.to_string()]).into()
}

/// Go's complaint about a document of the wrong type.
pub(super) fn cannot_unmarshal(found: &Value, wanted: &str) -> String {
    let found = match found {
        Value::Map(_) => "object",
        Value::List(_) => "array",
        // A number that is too large has been read as nil.
        Value::Float(..) | Value::Nil => "number",
        other => other.type_name(),
    };
    format!("json: cannot unmarshal {found} into Go value of type {wanted}")
}
