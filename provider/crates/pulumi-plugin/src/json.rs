//! Conversion between property values and JSON.

use serde_json::Value as Json;

use crate::{Asset, AssetSource, Map, Path, Segment, Value, wire};

/// The largest magnitude below which a double holds every whole number.
const EXACT_INTEGERS: f64 = 9_007_199_254_740_992.0;

/// Where a value was secret or unknown: what plain JSON cannot say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub secret: Vec<Path>,
    pub unknown: Vec<Path>,
}

impl Marks {
    /// Puts the marks back on a value. Paths that it lacks are skipped.
    pub fn apply(&self, value: &mut Value) {
        for path in &self.unknown {
            if let Some(found) = value.at_mut(path) {
                *found.revealed_mut() = Value::Unknown;
            }
        }
        for path in &self.secret {
            if let Some(found) = value.at_mut(path) {
                found.make_secret();
            }
        }
    }
}

impl Value {
    /// Plain JSON: secrets are revealed, unknowns and archives become null, whole numbers become integers, and an asset
    /// becomes an object with its `hash` and one of `text`, `path` and `uri`.
    pub fn to_json(&self) -> Json {
        match self {
            Value::Null | Value::Unknown | Value::Archive(_) => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number) if number.fract() == 0.0 && number.abs() <= EXACT_INTEGERS => (*number as i64).into(),
            Value::Number(number) => (*number).into(),
            Value::String(text) => Json::String(text.clone()),
            Value::Array(items) => items.iter().map(Value::to_json).collect(),
            Value::Object(map) => Value::map_to_json(map),
            Value::Secret(inner) => inner.to_json(),
            Value::Asset(asset) => Value::map_to_json(&asset.fields()),
        }
    }

    /// [`Value::to_json`] for a whole set of inputs or outputs.
    pub fn map_to_json(map: &Map) -> Json {
        Json::Object(map.iter().map(|(key, value)| (key.clone(), value.to_json())).collect())
    }

    /// The members of a JSON object, read as [`Value::from`] reads them. Anything but an object has none.
    pub fn map_from_json(json: Json) -> Map {
        if let Value::Object(map) = json.into() { map } else { Map::new() }
    }

    /// What [`Value::to_json`] loses.
    pub fn marks(&self) -> Marks {
        let mut marks = Marks::default();
        collect_marks(self, &mut Path::root(), &mut marks);
        marks
    }

    /// [`Value::marks`] for a whole set of inputs or outputs.
    pub fn map_marks(map: &Map) -> Marks {
        let mut marks = Marks::default();
        collect_member_marks(map, &mut Path::root(), &mut marks);
        marks
    }

    /// Reads JSON in the engine's own notation, in which signature keys mark secrets and assets.
    pub fn from_wire_json(json: Json) -> Value {
        match json {
            Json::String(text) => wire::special::from_string(text),
            Json::Array(items) => Value::Array(items.into_iter().map(Value::from_wire_json).collect()),
            Json::Object(map) => {
                wire::special::from_object(map.into_iter().map(|(key, v)| (key, Value::from_wire_json(v))).collect())
            }
            scalar => scalar.into(),
        }
    }
}

impl Asset {
    pub(crate) fn fields(&self) -> Map {
        let (key, content) = match &self.source {
            AssetSource::Text(text) => ("text", text),
            AssetSource::Path(path) => ("path", path),
            AssetSource::Uri(uri) => ("uri", uri),
        };
        let hash = self.hash.as_deref().map(|hash| ("hash".to_owned(), hash.into()));
        hash.into_iter().chain([(key.to_owned(), content.as_str().into())]).collect()
    }
}

fn collect_marks(value: &Value, path: &mut Path, marks: &mut Marks) {
    match value {
        Value::Unknown => marks.unknown.push(path.clone()),
        Value::Secret(inner) => {
            marks.secret.push(path.clone());
            collect_marks(inner, path, marks);
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                path.push(Segment::Index(index));
                collect_marks(item, path, marks);
                path.pop();
            }
        }
        Value::Object(map) => collect_member_marks(map, path, marks),
        _ => {}
    }
}

fn collect_member_marks(map: &Map, path: &mut Path, marks: &mut Marks) {
    for (key, item) in map {
        path.push(Segment::Key(key.clone()));
        collect_marks(item, path, marks);
        path.pop();
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(flag),
            Json::Number(number) => number.as_f64().map_or(Value::Null, Value::Number),
            Json::String(text) => Value::String(text),
            Json::Array(items) => items.into(),
            Json::Object(map) => Value::object(map),
        }
    }
}
