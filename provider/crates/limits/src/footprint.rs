//! Estimates of the memory that parsed data takes, in bytes. They are the same on every machine.

use serde_json::Value as Json;

/// A value's place in its list or map, with the room that those keep spare. Its text comes on top.
pub const VALUE: usize = 64;
/// A key's place in its map. Its text comes on top.
pub const KEY: usize = 32;
/// What a map takes beyond its entries. It is why a tree can take a hundred times its text.
pub const MAP: usize = 600;
/// What a list takes beyond its items.
pub const LIST: usize = 96;
/// What is kept about a Kubernetes object, beyond its fields, on its way to the cluster.
pub const OBJECT: usize = 8 << 10;

/// Of a tree.
pub fn of_json(json: &Json) -> usize {
    match json {
        Json::Object(entries) => of_entries(entries),
        Json::Array(items) => VALUE + LIST + items.iter().map(of_json).sum::<usize>(),
        Json::String(text) => VALUE + text.len(),
        _ => VALUE,
    }
}

/// Of a map.
pub fn of_entries(entries: &serde_json::Map<String, Json>) -> usize {
    VALUE + MAP + entries.iter().map(|(key, value)| KEY + key.len() + of_json(value)).sum::<usize>()
}

/// Of the tree that a JSON text would give, without parsing it.
pub fn of_json_text(text: &[u8]) -> usize {
    let (mut total, mut in_string, mut rest) = (VALUE + text.len(), false, text.iter());
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = rest.next(),
            _ if in_string => {}
            b'{' => total += MAP + VALUE,
            b'[' => total += LIST + VALUE,
            b',' => total += VALUE,
            b':' => total += KEY,
            _ => {}
        }
    }
    total
}
