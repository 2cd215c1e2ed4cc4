//! The functions that Go gives every template. `and` and `or` are in the engine, since they skip arguments.

mod access;
mod compare;
mod escape;

use crate::{Error, Functions, Rest, Result, Str, Value, fmt};

pub(crate) fn register(functions: &mut Functions) {
    functions.add("not", |value: Value| !value.is_true());
    functions.add("call", call);
    functions.add("print", |Rest(values): Rest<Value>| fmt::sprint(&values));
    functions.add("printf", |format: Str, Rest(values): Rest<Value>| fmt::sprintf(&format, &values));
    functions.add("println", |Rest(values): Rest<Value>| fmt::spaced(&values).map(|line| [&line[..], b"\n"].concat()));
    access::register(functions);
    compare::register(functions);
    escape::register(functions);
}

/// No value is a function, so there is never anything to call.
fn call(callee: Value, _arguments: Rest<Value>) -> Result<Value> {
    Err(Error::new(format_args!("non-function of type {}", callee.type_name())))
}
