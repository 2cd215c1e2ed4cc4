//! Arithmetic and sequences. Integers are 64 bits wide and wrap around.

use keelson_gotemplate::limits::check_list;
use keelson_gotemplate::{Composite, Element, Error, Functions, List, Rest, Result, Value, fmt};

use super::convert::{to_float, to_integer};
use super::decimal::Decimal;

const INTEGERS: &Composite = &Composite::plain("[]int", Element::Other);

pub(super) fn register(functions: &mut Functions) {
    functions.add("add1", |number: Value| Value::Int64(to_integer(&number).wrapping_add(1)));
    functions.add("add", |Rest(terms): Rest<Value>| fold_integers(&Value::Nil, &terms, i64::wrapping_add));
    functions.add("sub", |left: Value, right: Value| fold_integers(&left, &[right], i64::wrapping_sub));
    functions.add("div", |left: Value, right: Value| divide(&left, right, i64::wrapping_div));
    functions.add("mod", |left: Value, right: Value| divide(&left, right, i64::wrapping_rem));
    for (name, operation) in
        [("mul", i64::wrapping_mul as fn(_, _) -> _), ("max", i64::max), ("biggest", i64::max), ("min", i64::min)]
    {
        functions.add(name, move |first: Value, Rest(rest): Rest<Value>| fold_integers(&first, &rest, operation));
    }

    functions.add("add1f", |number: Value| fold_decimals(&number, &[Value::Int(1)], Decimal::add));
    functions.add("addf", |Rest(terms): Rest<Value>| fold_decimals(&Value::Nil, &terms, Decimal::add));
    for (name, operation) in
        [("subf", Decimal::subtract as fn(_, _) -> _), ("mulf", Decimal::multiply), ("divf", Decimal::divide)]
    {
        functions.add(name, move |first: Value, Rest(rest): Rest<Value>| fold_decimals(&first, &rest, operation));
    }
    functions
        .add("maxf", |first: Value, Rest(rest): Rest<Value>| rest.iter().map(to_float).fold(to_float(&first), greater));
    functions.add("minf", |first: Value, Rest(rest): Rest<Value>| {
        -rest.iter().map(|number| -to_float(number)).fold(-to_float(&first), greater)
    });
    functions.add("floor", |number: Value| to_float(&number).floor());
    functions.add("ceil", |number: Value| to_float(&number).ceil());
    functions.add("round", round);

    functions.add("until", |end: i64| steps(0, end, end.signum()));
    functions.add("untilStep", steps);
    functions.add("seq", sequence);
}

fn fold_integers(first: &Value, rest: &[Value], operation: fn(i64, i64) -> i64) -> Value {
    Value::Int64(rest.iter().map(to_integer).fold(to_integer(first), operation))
}

fn divide(left: &Value, right: Value, operation: fn(i64, i64) -> i64) -> Result<Value> {
    if to_integer(&right) == 0 {
        return Err(Error::new("integer divide by zero"));
    }
    Ok(fold_integers(left, &[right], operation))
}

fn fold_decimals(first: &Value, rest: &[Value], operation: fn(Decimal, Decimal) -> Result<Decimal>) -> Result<f64> {
    let first = Decimal::new(to_float(first))?;
    Ok(rest.iter().try_fold(first, |result, next| operation(result, Decimal::new(to_float(next))?))?.to_float())
}

/// Go's `math.Max`, for which infinity beats NaN and NaN beats all else.
fn greater(left: f64, right: f64) -> f64 {
    if (left.is_nan() || right.is_nan()) && left != f64::INFINITY && right != f64::INFINITY {
        return f64::NAN;
    }
    if left.is_nan() || !right.is_nan() && right.total_cmp(&left).is_gt() { right } else { left }
}

fn round(number: Value, places: i64, Rest(threshold): Rest<f64>) -> f64 {
    let scale = power_of_ten(places);
    let scaled = scale * to_float(&number);
    let rounds_up = scaled.fract() >= threshold.first().copied().unwrap_or(0.5);
    (if rounds_up { scaled.ceil() } else { scaled.floor() }) / scale
}

/// By repeated squaring, which rounds as Go's `math.Pow` does and is the same on every platform.
fn power_of_ten(exponent: i64) -> f64 {
    let (mut power, mut square, mut bits) = (1.0, 10.0_f64, exponent.unsigned_abs());
    while bits > 0 {
        if bits & 1 == 1 {
            power *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if exponent < 0 { 1.0 / power } else { power }
}

fn steps(start: i64, stop: i64, step: i64) -> Result<List> {
    let distance = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
    let count = if distance > 0 { distance.unsigned_abs().div_ceil(step.unsigned_abs().into()) } else { 0 };
    check_list(count.try_into().unwrap_or(usize::MAX))?;
    let numbers = (0..count as i64).map(|index| Value::Int(start.wrapping_add(index.wrapping_mul(step))));
    Ok(List::of_type(INTEGERS, numbers.collect()))
}

fn sequence(Rest(arguments): Rest<i64>) -> Result<Vec<u8>> {
    let (start, step, last) = match arguments[..] {
        [last] => (1, None, last),
        [start, last] => (start, None, last),
        [start, step, last] => (start, Some(step), last),
        _ => return Ok(Vec::new()),
    };
    let direction = if last < start { -1 } else { 1 };
    fmt::spaced(steps(start, last.wrapping_add(direction), step.unwrap_or(direction))?.iter())
}
