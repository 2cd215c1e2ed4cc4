//! Values as JSON, for records and for schemas.

use keelson_gotemplate::Value;
use keelson_yaml::{Build, Scalar, from_go_string};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

/// Serializes values that came from a user or from a chart's files, before any template has changed them.
pub(crate) struct AsJson<'a>(pub &'a Value);

impl AsJson<'_> {
    pub fn to_value(&self) -> Json {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl Serialize for AsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        match self.0 {
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Int64(number) => serializer.serialize_i64(*number),
            Value::Float(number, _) => Json::scalar(Scalar::Float(*number)).serialize(serializer),
            Value::String(text) => serializer.serialize_str(&from_go_string(text)),
            Value::List(items) => serializer.collect_seq(items.iter().map(AsJson)),
            Value::Map(map) => {
                let mut object = serializer.serialize_map(Some(map.len()))?;
                for (key, value) in map.sorted_entries() {
                    object.serialize_entry(&from_go_string(&key), &AsJson(&value))?;
                }
                object.end()
            }
            _ => serializer.serialize_unit(),
        }
    }
}
