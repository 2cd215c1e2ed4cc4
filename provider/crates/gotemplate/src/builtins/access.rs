//! `len`, `index` and `slice`.

use crate::{Error, Functions, List, Rest, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("len", length);
    functions.add("index", index);
    functions.add("slice", slice);
}

fn length(value: Value) -> Result<Value> {
    let length = match &value {
        Value::String(text) | Value::Bytes(text) => text.len(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.len(),
        Value::Nil => return Err(Error::new("len of nil pointer: the value is not set")),
        _ => return Err(Error::new(format_args!("len of type {}", value.type_name()))),
    };
    Ok(Value::Int(length as i64))
}

fn index(value: Value, Rest(keys): Rest<Value>) -> Result<Value> {
    if value.is_nil() {
        return Err(Error::new("index of untyped nil: the value is not set"));
    }
    keys.iter().enumerate().try_fold(value, |value, (depth, key)| match (&value, key) {
        (Value::Map(map), Value::String(key)) => Ok(map.get(key).unwrap_or_else(|| map.go_type().element.zero())),
        (Value::Map(_), _) => Err(Error::new(format_args!("value has type {}; should be string", key.type_name()))),
        (Value::List(list), _) => Ok(list[position(key, list.len())?].clone()),
        (Value::String(text) | Value::Bytes(text), _) => Ok(Value::Uint8(text[position(key, text.len())?])),
        (Value::Nil, _) => Err(Error::new(format_args!("index of nil pointer: {:?} is not set", keys[depth - 1]))),
        _ => Err(Error::new(format_args!("can't index item of type {}", value.type_name()))),
    })
}

/// An index that is below `bound`.
fn position(index: &Value, bound: usize) -> Result<usize> {
    let not_integer = || Error::new(format_args!("cannot index slice/array with type {}", index.type_name()));
    let index = index.as_integer().ok_or_else(not_integer)?;
    let in_range = usize::try_from(index).ok().filter(|&index| index < bound);
    in_range.ok_or_else(|| Error::new(format_args!("index out of range: {index}")))
}

fn slice(value: Value, Rest(indices): Rest<Value>) -> Result<Value> {
    let range = |length: usize, most_indices: usize| {
        if indices.len() > most_indices {
            return Err(Error::new(format_args!("too many slice indexes: {}", indices.len())));
        }
        let mut bounds = [0, length, length];
        for (bound, index) in bounds.iter_mut().zip(&indices) {
            *bound = position(index, length + 1)?;
        }
        if bounds.is_sorted() { Ok(bounds[0]..bounds[1]) } else { Err(Error::new("invalid slice index: out of order")) }
    };
    match &value {
        Value::String(text) => Ok(text.slice(range(text.len(), 2)?).into()),
        Value::Bytes(bytes) => Ok(Value::Bytes(bytes.slice(range(bytes.len(), 3)?))),
        Value::List(list) => Ok(List::of_type(list.go_type(), list[range(list.len(), 3)?].to_vec()).into()),
        _ => Err(Error::new(format_args!("can't slice item of type {}", value.type_name()))),
    }
}
