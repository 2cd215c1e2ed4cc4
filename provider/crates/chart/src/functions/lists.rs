//! Lists. None of these changes the list that it is given.

use std::hash::BuildHasher;

use foldhash::HashMap;
use keelson_gotemplate::limits::check_list;
use keelson_gotemplate::{Callable, Composite, Element, Engine, Error, Functions, List, Rest, Result, Value};
use keelson_limits::{budget, footprint};

use super::convert::{to_integer, to_list, to_string, to_strings};
use super::strings::bounds;

const CHUNKS: &Composite = &Composite::plain("[][]interface {}", Element::List);
const FINGERPRINT_DEPTH: u8 = 3;
const FINGERPRINT_WIDTH: usize = 32;

pub(super) fn register(functions: &mut Functions) {
    add_all(functions, ["list", "tuple"], |Rest(items): Rest<Value>| items);
    add_all(functions, ["append", "mustAppend", "push", "mustPush"], |list: Value, item: Value| {
        items(&list).map(|items| [&items[..], &[item]].concat())
    });
    add_all(functions, ["prepend", "mustPrepend"], |list: Value, item: Value| {
        items(&list).map(|items| [&[item], &items[..]].concat())
    });
    add_all(functions, ["first", "mustFirst"], |list: Value| {
        items(&list).map(|items| items.first().cloned().unwrap_or_default())
    });
    add_all(functions, ["last", "mustLast"], |list: Value| {
        items(&list).map(|items| items.last().cloned().unwrap_or_default())
    });
    add_all(functions, ["rest", "mustRest"], |list: Value| items(&list).map(|items| remainder(items.split_first())));
    add_all(functions, ["initial", "mustInitial"], |list: Value| {
        items(&list).map(|items| remainder(items.split_last()))
    });
    add_all(functions, ["reverse", "mustReverse"], |list: Value| {
        items(&list).map(|items| items.iter().rev().cloned().collect::<List>())
    });
    add_all(functions, ["compact", "mustCompact"], |list: Value| {
        items(&list).map(|items| items.iter().filter(|item| item.is_true()).cloned().collect::<List>())
    });
    add_all(
        functions,
        ["has", "mustHas"],
        |wanted: Value, list: Value| {
            if list.is_nil() { Ok(false) } else { contains(&items(&list)?, &wanted) }
        },
    );
    add_all(functions, ["uniq", "mustUniq"], unique);
    add_all(functions, ["without", "mustWithout"], without);
    add_all(functions, ["slice", "mustSlice"], slice);
    add_all(functions, ["chunk", "mustChunk"], chunk);
    functions.add("concat", concatenate);
    functions.add("sortAlpha", sort_as_text);
}

/// Adds one function under several names. Most `must` forms differ in Go only in returning what the other panics with.
pub(super) fn add_all<'host, Shape, const N: usize>(
    functions: &mut Functions<'host>,
    names: [&'static str; N],
    function: impl Callable<Shape> + Clone + 'host,
) {
    for name in names {
        functions.add(name, function.clone());
    }
}

fn items(value: &Value) -> Result<List> {
    to_list(value)?.ok_or_else(|| match value {
        Value::Nil => Error::new("expected a list, but the value is not set"),
        _ => Error::new(format_args!("expected a list; got {}", value.type_name())),
    })
}

fn remainder(split: Option<(&Value, &[Value])>) -> List {
    split.map_or_else(|| List::nil(Composite::LIST), |(_, rest)| rest.to_vec().into())
}

fn contains(items: &[Value], wanted: &Value) -> Result<bool> {
    for item in items {
        if item.deep_equal(wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unique(engine: &mut Engine, list: Value) -> Result<Vec<Value>> {
    let mut seen: HashMap<u64, Vec<Value>> = HashMap::default();
    let mut kept = Vec::new();
    for item in items(&list)?.iter() {
        engine.check_cancelled()?;
        budget::check(kept.len() * 4 * footprint::VALUE)?;
        let alike = seen.entry(fingerprint(item, FINGERPRINT_DEPTH)).or_default();
        if !contains(alike, item)? {
            alike.push(item.clone());
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

/// A hash that equal values share, so that `uniq` need not compare every pair. It looks `depth` levels down.
fn fingerprint(value: &Value, depth: u8) -> u64 {
    let hasher = foldhash::quality::FixedState::default();
    match value {
        Value::String(text) => hasher.hash_one(text),
        // Adding zero makes the two zeros one.
        Value::Float(number, _) => (number + 0.0).to_bits(),
        Value::List(list) if depth > 0 => list
            .iter()
            .take(FINGERPRINT_WIDTH)
            .fold(0, |hash, item| hasher.hash_one((hash, fingerprint(item, depth - 1)))),
        Value::Map(map) if depth > 0 && map.len() <= FINGERPRINT_WIDTH => {
            let entries = map.entries().into_iter();
            entries.fold(0, |hash, (key, value)| hash ^ hasher.hash_one((key, fingerprint(&value, depth - 1))))
        }
        _ => to_integer(value) as u64,
    }
}

fn without(list: Value, Rest(unwanted): Rest<Value>) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    for item in items(&list)?.iter() {
        if !contains(&unwanted, item)? {
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

fn slice(list: Value, Rest(indices): Rest<Value>) -> Result<Value> {
    let items = items(&list)?;
    if items.is_empty() {
        return Ok(Value::Nil);
    }
    let start = indices.first().map_or(0, to_integer);
    let range = bounds(start, indices.get(1).map_or(items.len() as i64, to_integer), items.len())?;
    Ok(match list {
        Value::Bytes(bytes) => Value::Bytes(bytes.slice(range)),
        _ => List::of_type(items.go_type(), items[range].to_vec()).into(),
    })
}

fn chunk(size: i64, list: Value) -> Result<List> {
    let items = items(&list)?;
    if size < 1 {
        return Err(Error::new(format_args!("the size of a chunk must be positive: {size}")));
    }
    budget::check(items.len() * footprint::VALUE + items.len() / size as usize * footprint::LIST)?;
    Ok(List::of_type(CHUNKS, items.chunks(size as usize).map(|chunk| chunk.to_vec().into()).collect()))
}

fn concatenate(Rest(lists): Rest<Value>) -> Result<List> {
    let mut all = Vec::new();
    for list in &lists {
        let items = items(list)?;
        check_list(all.len() + items.len())?;
        all.extend_from_slice(&items);
    }
    Ok(if all.is_empty() { List::nil(Composite::LIST) } else { all.into() })
}

fn sort_as_text(value: Value) -> Result<List> {
    if let Some(list) = value.as_list().filter(|list| list.is_nil() && list.go_type().name == Composite::STRINGS.name) {
        return Ok(list.clone());
    }
    let mut strings = if value.is_nil() { vec![to_string(&value)?] } else { to_strings(&value)? };
    strings.sort_unstable();
    Ok(List::of_strings(strings))
}
