//! The values in the secret entries of `set`, which arrive as `path=value`.

use keelson_chart::Values;
use keelson_pulumi_plugin::{Map, Value};

/// The values that the secret entries assign, as one secret.
pub fn assigned_secrets(properties: &Map) -> Value {
    let Some(set) = properties.get("set") else { return Value::Null };
    let entries = set.as_array().unwrap_or_default().iter().filter(|entry| set.is_secret() || entry.is_secret());
    let assigned = entries.filter_map(|entry| {
        let mut values = Values::new();
        values.set(entry.as_str()?).ok()?;
        Some(as_text(values.to_json()))
    });
    Value::secret(assigned.collect::<Vec<_>>())
}

/// A property's number is a double, which would round a long one.
fn as_text(json: serde_json::Value) -> Value {
    match json {
        serde_json::Value::Number(number) => number.to_string().into(),
        serde_json::Value::Array(items) => items.into_iter().map(as_text).collect::<Vec<_>>().into(),
        serde_json::Value::Object(map) => map.into_values().map(as_text).collect::<Vec<_>>().into(),
        other => other.into(),
    }
}
