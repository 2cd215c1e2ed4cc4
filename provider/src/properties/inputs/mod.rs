//! Property values to the public types and back. Secrets and unknowns are lifted off here, once.

mod conform;
mod secrets;
mod shape;

use anyhow::Result;
use keelson_limits::{budget, footprint};
use keelson_objects::Path;
use keelson_pulumi_plugin::{CheckFailure, Map, Marks, Value};
use keelson_schema::ProviderConfig;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::conform::Conformer;
pub use self::secrets::{mark_secrets, marked_config};

/// Keys that the engine adds to a provider's configuration.
pub const ENGINE_CONFIG_KEYS: [&str; 3] = ["version", "pluginDownloadURL", "pluginChecksums"];

/// The input that CheckConfig adds to it, with the cluster's identity.
pub const IDENTITY_KEY: &str = "recordedCluster";

/// Typed inputs, and where they were secret or unknown.
///
/// An unknown optional input is absent, an unknown required one is empty, and an unknown in a free-form map is null.
#[derive(Clone, Debug)]
pub struct Decoded<T> {
    pub value: T,
    pub marks: Marks,
}

impl<T> Decoded<T> {
    pub fn is_known(&self) -> bool {
        self.marks.unknown.is_empty()
    }

    /// Whether anything in this top-level input is unknown.
    pub fn is_unknown(&self, input: &str) -> bool {
        touches(&self.marks.unknown, input)
    }

    /// Whether anything in this top-level input is secret.
    pub fn is_secret(&self, input: &str) -> bool {
        touches(&self.marks.secret, input)
    }
}

fn touches(paths: &[Path], input: &str) -> bool {
    paths.iter().any(|path| path.first_key() == Some(input))
}

/// Everything that is wrong with some inputs. No message quotes a value.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct Invalid(pub Vec<String>);

impl Invalid {
    pub fn into_failures(self) -> Vec<CheckFailure> {
        self.0.into_iter().map(CheckFailure::new).collect()
    }
}

/// Reads what a program passed. An input that `T` lacks is an error; keys that start with `__` are passed over.
pub fn decode<T: JsonSchema + DeserializeOwned + 'static>(properties: &Map) -> Result<Decoded<T>, Invalid> {
    let room = budget::check(budget::COPIES * footprint_of_map(properties));
    room.map_err(|refusal| Invalid(vec![format!("with these inputs, {refusal}")]))?;
    decode_with(properties, Conformer::strict())
}

fn footprint_of_map(map: &Map) -> usize {
    footprint::MAP + map.iter().map(|(key, value)| footprint::KEY + key.len() + footprint_of(value)).sum::<usize>()
}

fn footprint_of(value: &Value) -> usize {
    let own = match value.revealed() {
        Value::Object(map) => footprint_of_map(map),
        Value::Array(items) => footprint::LIST + items.iter().map(footprint_of).sum::<usize>(),
        Value::String(text) => text.len(),
        _ => 0,
    };
    footprint::VALUE + own
}

/// Removes an input in which the SDKs pass a resource option, and returns its entries.
pub fn take_texts(properties: &mut Map, key: &str) -> Vec<String> {
    let list = properties.remove(key).unwrap_or_default();
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The names of the top-level inputs of `T`.
pub fn names<T: JsonSchema + 'static>() -> Vec<String> {
    if let shape::Shape::Record(fields) = &*shape::of::<T>() { fields.keys().cloned().collect() } else { Vec::new() }
}

/// Reads what a Check or an earlier run stored, and passes over any key that `T` lacks.
pub fn decode_stored<T: JsonSchema + DeserializeOwned + 'static>(properties: &Map) -> Result<Decoded<T>, Invalid> {
    decode_with(properties, Conformer::lenient())
}

/// Reads the provider's configuration, in which anything may arrive as its JSON text.
pub fn decode_config(properties: &Map) -> Result<Decoded<ProviderConfig>, Invalid> {
    let mut properties = properties.clone();
    properties.retain(|key, _| !ENGINE_CONFIG_KEYS.contains(&key.as_str()) && key != IDENTITY_KEY);
    decode_with(&properties, Conformer::strict().reading_json_text())
}

/// The inputs of a Release, a Chart or `template`, as a render takes them.
pub fn for_render(properties: &Map) -> Result<keelson_render::Inputs, Invalid> {
    let own = keelson_render::INPUT_NAMES
        .iter()
        .filter_map(|name| Some(((*name).to_owned(), properties.get(*name)?.clone())));
    let json = Conformer::lenient().run(&own.collect(), &shape::of::<keelson_render::Typed>()).map_err(Invalid)?;
    let (Marks { secret, unknown }, mut assets) = (Value::map_marks(properties), Vec::new());
    properties.get("values").inspect(|values| find_assets(values, &Path::of(["values"]), &mut assets));
    Ok(keelson_render::Inputs { json, secret, unknown, assets })
}

fn find_assets(value: &Value, place: &Path, found: &mut Vec<Path>) {
    match value.revealed() {
        Value::Asset(_) => found.push(place.clone()),
        Value::Object(map) => map.iter().for_each(|(key, item)| find_assets(item, &place.key(key), found)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| find_assets(item, &place.index(at), found))
        }
        _ => {}
    }
}

/// The properties of a result or of outputs. Absent options are left out.
pub fn encode(value: &impl Serialize) -> anyhow::Result<Map> {
    let mut properties = Value::map_from_json(serde_json::to_value(value)?);
    properties.retain(|_, value| !value.is_null());
    Ok(properties)
}

fn decode_with<T: JsonSchema + DeserializeOwned + 'static>(
    properties: &Map,
    conformer: Conformer,
) -> Result<Decoded<T>, Invalid> {
    let json = conformer.run(properties, &shape::of::<T>()).map_err(Invalid)?;
    let value = serde_json::from_value(json).map_err(|error| Invalid(vec![format!("invalid inputs: {error}")]))?;
    Ok(Decoded { value, marks: Value::map_marks(properties) })
}

#[cfg(test)]
mod tests;
