//! The strings and objects by which the engine spells values that JSON lacks.

use crate::{Asset, AssetSource, Map, Value};

pub(super) const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";
pub(super) const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
pub(super) const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";

/// The unknown string, which the engine accepts for any type.
pub(crate) const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/// The unknown boolean, number, array, object, asset and archive.
const TYPED_UNKNOWNS: [&str; 6] = [
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

pub(crate) fn from_string(text: String) -> Value {
    if text == UNKNOWN || TYPED_UNKNOWNS.contains(&text.as_str()) { Value::Unknown } else { Value::String(text) }
}

/// Resource references and output values are not among these: the engine sends them only to plugins that ask.
pub(crate) fn from_object(mut map: Map) -> Value {
    match map.get(SIGNATURE_KEY).and_then(Value::as_str) {
        Some(SECRET) => Value::secret(map.remove("value").unwrap_or_default()),
        Some(ASSET) => asset(map).into(),
        Some(ARCHIVE) => Value::Archive(map),
        _ => Value::Object(map),
    }
}

fn asset(mut map: Map) -> Asset {
    let mut take = |key| match map.remove(key) {
        Some(Value::String(text)) if !text.is_empty() => Some(text),
        _ => None,
    };
    let located = take("path").map(AssetSource::Path).or_else(|| take("uri").map(AssetSource::Uri));
    let source = located.unwrap_or_else(|| AssetSource::Text(take("text").unwrap_or_default()));
    Asset { hash: take("hash"), source }
}
