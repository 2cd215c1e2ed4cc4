//! Values as JSON, for records and for schemas.

use keelson_gotemplate::Value;
use keelson_limits::budget::{Charge, OverBudget};
use keelson_limits::footprint;
use keelson_yaml::{Build, Scalar, from_go_string};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

/// Serializes values that came from a user or from a chart's files, before any template has changed them.
pub(crate) struct AsJson<'a>(pub &'a Value);

impl AsJson<'_> {
    pub fn to_value(&self) -> Json {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// Reserves the memory of the JSON, in which all that the values share is repeated.
    pub fn reserve(&self) -> Result<Charge, OverBudget> {
        let mut charge = Charge::default();
        self.add_to(&mut charge).map(|()| charge)
    }

    fn add_to(&self, charge: &mut Charge) -> Result<(), OverBudget> {
        charge.add(footprint::VALUE)?;
        match self.0 {
            Value::String(text) => charge.add(text.len()),
            Value::List(items) => {
                charge.add(footprint::LIST)?;
                items.iter().try_for_each(|item| AsJson(item).add_to(charge))
            }
            Value::Map(map) => {
                charge.add(footprint::MAP)?;
                map.entries().iter().try_for_each(|(key, value)| {
                    charge.add(footprint::KEY + key.len())?;
                    AsJson(value).add_to(charge)
                })
            }
            _ => Ok(()),
        }
    }
}

/// Why a text was not read as JSON. The parser's own message does not name its limit.
pub fn json_problem(error: &serde_json::Error) -> String {
    error.to_string().replace("recursion limit exceeded", "it is nested as deep as the limit of 128 levels")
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
