//! Reads metadata as Go does: names in any case, null for anything, and numbers and booleans where text belongs.

use std::collections::BTreeMap;

use keelson_yaml::Scalar;
use serde_json::{Map, Value as Json};

use super::{Dependency, Lock, Maintainer, Metadata};

/// Go's zero time. Helm cannot read a record whose lock has an empty one.
const NO_TIME: &str = "0001-01-01T00:00:00Z";

/// Metadata that Helm would refuse.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MetadataError(pub(super) String);

type Result<T> = std::result::Result<T, MetadataError>;

impl TryFrom<Json> for Metadata {
    type Error = MetadataError;

    fn try_from(json: Json) -> Result<Self> {
        let mut fields = Fields::of(json, "the metadata")?;
        Ok(Self {
            name: fields.text("name")?,
            home: fields.text("home")?,
            sources: fields.texts("sources")?,
            version: fields.text("version")?,
            description: fields.text("description")?,
            keywords: fields.texts("keywords")?,
            maintainers: fields.list("maintainers", Maintainer::try_from)?,
            icon: fields.text("icon")?,
            api_version: fields.text("apiVersion")?,
            condition: fields.text("condition")?,
            tags: fields.text("tags")?,
            app_version: fields.text("appVersion")?,
            deprecated: fields.flag("deprecated")?,
            annotations: fields.text_map("annotations")?,
            kube_version: fields.text("kubeVersion")?,
            dependencies: fields.list("dependencies", Dependency::try_from)?,
            chart_type: fields.text("type")?,
        })
    }
}

impl TryFrom<Json> for Maintainer {
    type Error = MetadataError;

    fn try_from(json: Json) -> Result<Self> {
        let mut fields = Fields::of(json, "each of `maintainers`")?;
        Ok(Self { name: fields.text("name")?, email: fields.text("email")?, url: fields.text("url")? })
    }
}

impl TryFrom<Json> for Dependency {
    type Error = MetadataError;

    fn try_from(json: Json) -> Result<Self> {
        let mut fields = Fields::of(json, "each of `dependencies`")?;
        Ok(Self {
            name: fields.text("name")?,
            version: fields.text("version")?,
            repository: fields.text("repository")?,
            condition: fields.text("condition")?,
            tags: fields.texts("tags")?,
            enabled: fields.flag("enabled")?,
            import_values: fields.list("import-values", Ok)?,
            alias: fields.text("alias")?,
        })
    }
}

impl TryFrom<Json> for Lock {
    type Error = MetadataError;

    fn try_from(json: Json) -> Result<Self> {
        let mut fields = Fields::of(json, "the lock")?;
        let generated = Some(fields.text("generated")?).filter(|time| time.parse::<jiff::Timestamp>().is_ok());
        Ok(Self {
            generated: generated.unwrap_or_else(|| NO_TIME.to_owned()),
            digest: fields.text("digest")?,
            dependencies: fields.list("dependencies", Dependency::try_from)?,
        })
    }
}

struct Fields(Map<String, Json>);

impl Fields {
    fn of(json: Json, what: &str) -> Result<Self> {
        match json {
            Json::Object(fields) => Ok(Self(fields)),
            _ => Err(MetadataError(format!("{what} must be a map"))),
        }
    }

    fn take(&mut self, name: &str) -> Json {
        self.0
            .iter_mut()
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.take())
            .unwrap_or_default()
    }

    fn text(&mut self, name: &str) -> Result<String> {
        text(self.take(name), name)
    }

    fn texts(&mut self, name: &str) -> Result<Vec<String>> {
        self.list(name, |item| text(item, name))
    }

    fn text_map(&mut self, name: &str) -> Result<BTreeMap<String, String>> {
        match self.take(name) {
            Json::Null => Ok(BTreeMap::new()),
            Json::Object(entries) => {
                entries.into_iter().map(|(key, value)| text(value, &key).map(|text| (key, text))).collect()
            }
            _ => Err(MetadataError(format!("`{name}` must be a map"))),
        }
    }

    fn flag(&mut self, name: &str) -> Result<bool> {
        match self.take(name) {
            Json::Null => Ok(false),
            Json::Bool(flag) => Ok(flag),
            _ => Err(MetadataError(format!("`{name}` must be true or false"))),
        }
    }

    fn list<T>(&mut self, name: &str, read: impl Fn(Json) -> Result<T>) -> Result<Vec<T>> {
        match self.take(name) {
            Json::Null => Ok(Vec::new()),
            Json::Array(items) => items.into_iter().map(read).collect(),
            _ => Err(MetadataError(format!("`{name}` must be a list"))),
        }
    }
}

fn text(json: Json, name: &str) -> Result<String> {
    match json {
        Json::Null => Ok(String::new()),
        Json::String(text) => Ok(text),
        Json::Number(number) if number.is_f64() => {
            Ok(number.as_f64().map_or(Scalar::Null, Scalar::Float).into_text().into_owned())
        }
        Json::Bool(_) | Json::Number(_) => Ok(json.to_string()),
        Json::Array(_) | Json::Object(_) => Err(MetadataError(format!("`{name}` must be text, not a list or a map"))),
    }
}
