//! `eq`, `ne`, `lt`, `le`, `gt` and `ge`.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::{Error, Functions, Rest, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("eq", equals_any);
    functions.add("ne", |left: Value, right: Value| equal(&left, &right).map(|equal| !equal));
    // Go defines the last two as negations of the first two, so they are true of NaN.
    for (name, holds) in [
        ("lt", (|order| order == Some(Ordering::Less)) as fn(Option<Ordering>) -> bool),
        ("le", |order| order.is_some_and(Ordering::is_le)),
        ("gt", |order| order.is_none_or(Ordering::is_gt)),
        ("ge", |order| order != Some(Ordering::Less)),
    ] {
        functions.add(name, move |left: Value, right: Value| order(&left, &right).map(holds));
    }
}

fn equals_any(left: Value, Rest(others): Rest<Value>) -> Result<bool> {
    if others.is_empty() {
        return Err(Error::new("missing argument for comparison"));
    }
    for right in &others {
        if equal(&left, right)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal(left: &Value, right: &Value) -> Result<bool> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Ok(left == right),
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Float(..), Value::Float(..)) | (Value::Complex(..), Value::Complex(..)) => left.deep_equal(right),
        (Value::Nil, other) | (other, Value::Nil) => Ok(is_nil(other)),
        _ if left.as_integer().is_some() && right.as_integer().is_some() => Ok(left.as_integer() == right.as_integer()),
        _ if left.kind_name() != right.kind_name() => Err(incompatible(left, right)),
        _ if is_nil(left) || is_nil(right) => Ok(is_nil(left) == is_nil(right)),
        (Value::Object(a), Value::Object(b)) if left.kind_name() == "ptr" => Ok(Rc::ptr_eq(a, b)),
        (Value::Object(_), Value::Object(_)) => left.deep_equal(right),
        _ => Err(Error::new(format_args!("non-comparable type {}", right.type_name()))),
    }
}

fn is_nil(value: &Value) -> bool {
    match value {
        Value::List(list) => list.is_nil(),
        Value::Map(map) => map.is_nil(),
        _ => value.is_nil(),
    }
}

fn order(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    match (left, right, left.as_integer().zip(right.as_integer())) {
        (Value::String(left), Value::String(right), _) => Ok(Some(left.cmp(right))),
        (Value::Float(left, _), Value::Float(right, _), _) => Ok(left.partial_cmp(right)),
        (_, _, Some((left, right))) => Ok(Some(left.cmp(&right))),
        (Value::Nil, ..) | (_, Value::Nil, _) => Err(Error::new("invalid type for comparison: a value is not set")),
        _ if left.kind_name() == right.kind_name() => {
            Err(Error::new(format_args!("invalid type for comparison: {}", left.type_name())))
        }
        _ => Err(incompatible(left, right)),
    }
}

fn incompatible(left: &Value, right: &Value) -> Error {
    Error::new(format_args!("incompatible types for comparison: {} and {}", left.type_name(), right.type_name()))
}
