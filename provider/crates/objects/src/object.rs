//! A Kubernetes object as JSON.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{ObjectRef, json};

/// Text that is not a Kubernetes object. `origin` names the text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{origin}: {problem}")]
pub struct Malformed {
    pub origin: String,
    pub problem: String,
}

type Result<T> = std::result::Result<T, Malformed>;

/// A Kubernetes object. Reading a field that it lacks gives an empty value. Clones share the JSON until one is changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Object(Arc<Value>);

impl Object {
    /// Wraps a value, unchecked.
    pub fn new(value: Value) -> Self {
        Self(Arc::new(value))
    }

    /// An object with nothing but its name.
    pub fn named(reference: &ObjectRef) -> Self {
        let ObjectRef { api_version, kind, namespace, name } = reference;
        let mut object =
            Self::new(serde_json::json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}));
        object.set_namespace(namespace.as_deref());
        object
    }

    /// Reads JSON, which may be nested as deeply as a manifest. serde_json alone stops at 128 levels.
    pub fn from_json(bytes: &[u8]) -> Option<Self> {
        json::parse(bytes)
    }

    /// The objects in YAML or JSON text, parsed one document at a time. Lists are flattened, and empty documents
    /// skipped. `origin` names the text in errors.
    pub fn parse_all<'a>(origin: &'a str, text: &'a str) -> impl Iterator<Item = Result<Object>> + Send + 'a {
        keelson_yaml::documents(text).flat_map(move |document| {
            let parsed =
                document.to_json().map_err(|error| Malformed { origin: origin.to_owned(), problem: error.to_string() });
            match parsed.and_then(|value| Self::from_document(origin, value)) {
                Ok(objects) => objects.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// The objects in one parsed document: none if it is null, the items of a list, or else the document itself.
    /// Each must have an `apiVersion`, a `kind`, and a name or a `generateName`.
    pub fn from_document(origin: &str, document: Value) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        let mut pending = vec![document];
        while let Some(mut value) = pending.pop() {
            let is_empty = value.is_null() || value["kind"] == "List" || value.as_object().is_some_and(Map::is_empty);
            match Self::items_of_list(&mut value) {
                Some(Value::Array(items)) => pending.extend(items.drain(..).rev()),
                Some(Value::Null) => {}
                _ if is_empty => {}
                _ => objects.push(Self::new(value).checked(origin)?),
            }
        }
        Ok(objects)
    }

    /// The `items` of a list, if the document is one. The API server prints those of a `ConfigMapList` without a kind
    /// and a version, so they are given the list's.
    pub fn items_of_list(document: &mut Value) -> Option<&mut Value> {
        let kind = document["kind"].as_str()?.strip_suffix("List")?.to_owned();
        let inherited = [("apiVersion", document["apiVersion"].clone()), ("kind", kind.as_str().into())];
        let items = document.get_mut("items")?;
        let typed = items.as_array_mut().filter(|_| !kind.is_empty()).into_iter().flatten();
        for item in typed.filter_map(Value::as_object_mut).filter(|item| !item.is_empty()) {
            for (key, value) in &inherited {
                if item.get(*key).is_none_or(|own| own.is_null() || own == "") {
                    item.insert((*key).to_owned(), value.clone());
                }
            }
        }
        Some(items)
    }

    fn checked(self, origin: &str) -> Result<Self> {
        let name = &self.0["metadata"]["name"];
        let problem = if !self.0.is_object() {
            "a document is not a Kubernetes object: it must be a map with apiVersion, kind and metadata".to_owned()
        } else if self.kind().is_empty() {
            "an object has no kind".to_owned()
        } else if self.api_version().is_empty() {
            format!("a {} has no apiVersion", self.kind())
        } else if !name.is_null() && !name.is_string() {
            format!("the metadata.name of a {} is not a string: quote it", self.kind())
        } else if self.name().is_empty() && self.text("/metadata/generateName").is_none() {
            format!("a {} has no metadata.name", self.kind())
        } else {
            return Ok(self);
        };
        Err(Malformed { origin: origin.to_owned(), problem })
    }

    pub fn value(&self) -> &Value {
        &self.0
    }

    pub fn value_mut(&mut self) -> &mut Value {
        Arc::make_mut(&mut self.0)
    }

    pub fn into_value(self) -> Value {
        Arc::unwrap_or_clone(self.0)
    }

    /// The string at a JSON pointer, unless it is empty.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.0.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    /// The items of the list at a JSON pointer.
    pub fn items(&self, pointer: &str) -> &[Value] {
        self.0.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn metadata_text(&self, field: &str) -> Option<&str> {
        self.0["metadata"][field].as_str().filter(|text| !text.is_empty())
    }

    pub fn api_version(&self) -> &str {
        self.0["apiVersion"].as_str().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.0["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.metadata_text("name").unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.metadata_text("namespace")
    }

    pub fn uid(&self) -> Option<&str> {
        self.metadata_text("uid")
    }

    pub fn resource_version(&self) -> Option<&str> {
        self.metadata_text("resourceVersion")
    }

    pub fn generation(&self) -> Option<i64> {
        self.0["metadata"]["generation"].as_i64()
    }

    /// Whether the object's deletion has begun.
    pub fn is_terminating(&self) -> bool {
        self.metadata_text("deletionTimestamp").is_some()
    }

    /// Whether it is a Job that is deleted some time after it ends.
    pub fn removes_itself(&self) -> bool {
        self.0["spec"]["ttlSecondsAfterFinished"].is_number() && self.reference().is("batch", "Job")
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["labels"][key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.0["metadata"]["annotations"][key].as_str()
    }

    /// The names of the field managers that have written the object.
    pub fn managers(&self) -> impl Iterator<Item = &str> {
        self.items("/metadata/managedFields").iter().filter_map(|entry| entry["manager"].as_str())
    }

    /// The entry of `status.conditions` with this type.
    pub fn condition(&self, kind: &str) -> Option<&Value> {
        let has_type = |condition: &&Value| condition["type"].as_str().is_some_and(|t| t.eq_ignore_ascii_case(kind));
        self.items("/status/conditions").iter().find(has_type)
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(self.api_version(), self.kind(), self.namespace(), self.name())
    }

    /// What the object scales, if it is an autoscaler: Kubernetes's own, KEDA's, or any that names its target as they do.
    pub fn scale_target(&self) -> Option<ObjectRef> {
        let part = |key| self.text(&format!("/spec/scaleTargetRef/{key}"));
        let (api_version, kind) = (part("apiVersion").unwrap_or("apps/v1"), part("kind").unwrap_or("Deployment"));
        Some(ObjectRef::new(api_version, kind, self.namespace(), part("name")?))
    }

    /// A live object as it can be created again.
    pub fn as_new(&self) -> Self {
        let mut new = self.clone();
        let assigned = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];
        new.metadata_mut().retain(|key, _| !assigned.contains(&key.as_str()));
        new.value_mut().as_object_mut().map(|fields| fields.remove("status"));
        new
    }

    pub fn set_label(&mut self, key: &str, value: &str) {
        map_at(self.metadata_mut(), "labels").insert(key.to_owned(), value.into());
    }

    pub fn set_annotation(&mut self, key: &str, value: &str) {
        map_at(self.metadata_mut(), "annotations").insert(key.to_owned(), value.into());
    }

    pub fn set_namespace(&mut self, namespace: Option<&str>) {
        match namespace {
            Some(namespace) => self.metadata_mut().insert("namespace".to_owned(), namespace.into()),
            None => self.metadata_mut().remove("namespace"),
        };
    }

    /// Only what names the object and its `metadata`, with the names of its managers but not their fields.
    pub fn summary(&self) -> Object {
        let mut metadata = Map::new();
        for (key, value) in self.0["metadata"].as_object().into_iter().flatten() {
            let names = || self.managers().map(|manager| serde_json::json!({"manager": manager})).collect();
            metadata.insert(key.clone(), if key == "managedFields" { names() } else { value.clone() });
        }
        Self::new(serde_json::json!({"apiVersion": self.api_version(), "kind": self.kind(), "metadata": metadata}))
    }

    /// A live object without what no caller needs: its managers, and all but the metadata of a kind without a status.
    pub fn trimmed(mut self) -> Self {
        if self.0["metadata"].get("managedFields").is_some() {
            self.metadata_mut().remove("managedFields");
        }
        if self.reference().traits().has_status() { self } else { self.summary() }
    }

    /// Sets `apiVersion` and `kind`, which the items of a list and bare metadata lack.
    pub fn typed(mut self, api_version: &str, kind: &str) -> Self {
        let map = as_map(self.value_mut());
        map.insert("apiVersion".to_owned(), api_version.into());
        map.insert("kind".to_owned(), kind.into());
        self
    }

    /// The `metadata` map, made if it is missing.
    pub fn metadata_mut(&mut self) -> &mut Map<String, Value> {
        map_at(as_map(self.value_mut()), "metadata")
    }
}

/// The map under `key`, which replaces anything else that is there.
pub fn map_at<'a>(parent: &'a mut Map<String, Value>, key: &str) -> &'a mut Map<String, Value> {
    as_map(parent.entry(key).or_insert(Value::Null))
}

fn as_map(value: &mut Value) -> &mut Map<String, Value> {
    match value {
        Value::Object(map) => map,
        other => {
            *other = Value::Object(Map::new());
            as_map(other)
        }
    }
}
