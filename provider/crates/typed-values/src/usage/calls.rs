//! What functions do with the maps and lists that they are given.

use std::collections::BTreeMap;

use super::flow::{Flow, Origin};
use super::notes::Notes;

/// What a function adds to the map that is its first argument, if it is one that does.
pub fn added_in_place(function: &str, arguments: &[Flow], notes: &mut Notes) -> Option<Flow> {
    match (plain_name(function).as_str(), arguments) {
        ("merge" | "mergeoverwrite", [_, sources @ ..]) => Some(Flow::any_of(sources)),
        ("set", [_, entry @ ..]) => Some(dict(entry, notes)),
        _ => None,
    }
}

/// The result of any other function.
pub fn result(function: &str, arguments: &[Flow], notes: &mut Notes) -> Flow {
    match (plain_name(function).as_str(), arguments) {
        ("dict", _) => dict(arguments, notes),
        ("list" | "tuple", _) => Origin::List(arguments.to_vec()).into(),
        ("default" | "coalesce", _) => Flow::any_of(arguments),
        ("ternary", [yes, no, _]) => Flow::any_of([yes, no]),
        ("required", [_, value]) | ("deepcopy" | "omit" | "unset", [value, ..]) => value.clone(),
        ("index" | "get", [map, keys @ ..]) => keys.iter().fold(map.clone(), |map, key| notes.member(&map, key)),
        ("haskey", [map, key]) => {
            notes.member(map, key);
            Flow::unknown()
        }
        ("dig", [keys @ .., fallback, map]) => {
            Flow::any_of([&keys.iter().fold(map.clone(), |map, key| notes.member(&map, key)), fallback])
        }
        ("pluck", [key, maps @ ..]) => unordered(notes.member(&Flow::any_of(maps), key)),
        ("pick", [map, keys @ ..]) => {
            let entries: Vec<_> = keys.iter().flat_map(|key| [key.clone(), notes.member(map, key)]).collect();
            dict(&entries, notes)
        }
        ("first" | "last", [list]) => notes.any_member(list),
        ("append" | "push" | "prepend", [list, item]) => unordered(Flow::any_of([&notes.any_member(list), item])),
        ("concat" | "values", _) => unordered(notes.any_member(&Flow::any_of(arguments))),
        ("compact" | "initial" | "rest" | "reverse" | "slice" | "uniq" | "without", [list, ..]) => {
            unordered(notes.any_member(list))
        }
        ("keys" | "tojson" | "toprettyjson" | "torawjson" | "totoml" | "toyaml" | "toyamlpretty", _) => {
            arguments.iter().for_each(|argument| notes.take(argument));
            Flow::unknown()
        }
        _ => Flow::unknown(),
    }
}

/// The name in lower case, without the `must` of the forms that fail on an error.
fn plain_name(function: &str) -> String {
    function.strip_prefix("must").unwrap_or(function).to_ascii_lowercase()
}

fn dict(keys_and_values: &[Flow], notes: &mut Notes) -> Flow {
    let mut entries = BTreeMap::new();
    for [key, value] in keys_and_values.as_chunks().0 {
        match key.texts().as_deref() {
            Some([key]) => drop(entries.insert(key.clone(), value.clone())),
            _ => notes.take(value),
        }
    }
    Origin::Dict(entries).into()
}

/// A list in which any item may be at any position.
fn unordered(items: Flow) -> Flow {
    Origin::List(vec![items]).into()
}
