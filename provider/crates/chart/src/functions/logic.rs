//! Defaults, refusals, and questions about types.

use keelson_gotemplate::{Error, ErrorKind, Functions, Rest, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("default", |fallback: Value, Rest(given): Rest<Value>| {
        given.into_iter().next().filter(Value::is_true).unwrap_or(fallback)
    });
    functions.add("empty", |value: Value| !value.is_true());
    functions.add("coalesce", |Rest(values): Rest<Value>| values.into_iter().find(Value::is_true).unwrap_or_default());
    functions.add("all", |Rest(values): Rest<Value>| values.iter().all(Value::is_true));
    functions.add("any", |Rest(values): Rest<Value>| values.iter().any(Value::is_true));
    functions.add("ternary", |yes: Value, no: Value, condition: bool| if condition { yes } else { no });

    functions.add("fail", refuse);
    functions.add("required", |message: Str, value: Value| {
        if value.is_nil() || value.as_str().is_some_and(|text| text.is_empty()) { refuse(message) } else { Ok(value) }
    });

    functions.add("typeOf", |value: Value| value.type_name());
    functions.add("typeIs", |name: Str, value: Value| name == value.type_name());
    functions.add("typeIsLike", |name: Str, value: Value| {
        name == value.type_name() || value.type_name().strip_prefix('*').is_some_and(|pointee| name == pointee)
    });
    functions.add("kindOf", |value: Value| value.kind_name());
    functions.add("kindIs", |name: Str, value: Value| name == value.kind_name());
    functions.add("deepEqual", |left: Value, right: Value| left.deep_equal(&right));
    functions.add("deepCopy", deep_copy);
    functions.add("mustDeepCopy", deep_copy);
}

fn refuse(message: Str) -> Result<Value> {
    Err(Error::of_kind(ErrorKind::Refused, message))
}

fn deep_copy(value: Value) -> Result<Value> {
    if value.is_nil() {
        return Err(Error::new("the value to copy is not set"));
    }
    value.deep_copy()
}
