#![no_main]

use serde_json::Value;

/// As in Helm, a whole float may come back as an integer that rounds to it.
fn is_same(value: &Value, again: &Value) -> bool {
    match (value, again) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => value == again,
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(text) = keelson_yaml::decode_text(input) else { return };
    for document in keelson_yaml::documents(&text) {
        match document.to_json() {
            Ok(value) => {
                let again = keelson_yaml::to_json(&keelson_yaml::from_json(&value)).unwrap();
                assert!(is_same(&value, &again), "{value} became {again}");
            }
            Err(error) => drop(error.excerpt(&text)),
        }
    }
});
