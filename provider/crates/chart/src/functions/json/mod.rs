//! Values to and from JSON, as Go's `encoding/json` has it.

mod read;
mod write;

use keelson_gotemplate::limits::with_stack;
use keelson_gotemplate::{Composite, Error, ErrorKind, Functions, List, Map, Notation, Result, Str, Value};
use serde_json::Value as Json;
use write::{Layout, write};

use super::lists::add_all;
use super::marshal::{cannot_unmarshal, error_list, error_map, or_empty};

pub(super) fn register(functions: &mut Functions) {
    functions.add("toJson", |value: Value| or_empty(write(&value, Layout::Compact)));
    functions.add("mustToJson", |value: Value| write(&value, Layout::Compact));
    functions.add("toPrettyJson", |value: Value| or_empty(write(&value, Layout::Indented)));
    functions.add("mustToPrettyJson", |value: Value| write(&value, Layout::Indented));
    add_all(functions, ["toRawJson", "mustToRawJson"], |value: Value| write(&value, Layout::Raw));

    functions.add("mustFromJson", |text: Str| {
        read::read(&text).and_then(|(value, too_large)| too_large.map_or(Ok(value), Err))
    });
    functions.add("fromJson", |text: Str| read_as(&text, Map::nil(Composite::DICT).into(), error_map));
    functions.add("fromJsonArray", |text: Str| read_as(&text, List::nil(Composite::LIST).into(), error_list));
}

/// The value that Go gets by decoding this JSON: every number is a `float64`.
pub(crate) fn from_serde(json: &Json, notation: Notation) -> Value {
    let convert = |json| with_stack(|| from_serde(json, notation));
    match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => (*truth).into(),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default(), notation),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(convert).collect::<List>().into(),
        Json::Object(entries) => {
            entries.iter().map(|(key, value)| (key.as_str(), convert(value))).collect::<Map>().into()
        }
    }
}

/// Reads a document of the same type as `nil`, which is the result for `null`.
fn read_as(text: &Str, nil: Value, failure: fn(Error) -> Value) -> Result<Value> {
    match read::read(text) {
        Ok((Value::Nil, None)) => Ok(nil),
        Ok((value, _)) if value.type_name() != nil.type_name() => {
            Ok(failure(Error::new(cannot_unmarshal(&value, nil.type_name()))))
        }
        Ok((value, None)) => Ok(value),
        Ok((Value::Map(map), Some(too_large))) => {
            map.insert("Error", too_large.message());
            Ok(map.into())
        }
        Ok((_, Some(too_large))) => Ok(failure(too_large)),
        Err(error) if error.kind() == ErrorKind::Execution => Ok(failure(error)),
        Err(error) => Err(error),
    }
}
