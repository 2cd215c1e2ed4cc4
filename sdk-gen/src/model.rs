//! A package as every back end sees it: checked, with references resolved. Templates receive these types as they are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A Pulumi package.
#[derive(Debug, Serialize)]
pub struct Package {
    pub(crate) name: String,
    pub(crate) display_name: String,
    pub(crate) version: String,
    pub(crate) description: String,
    pub(crate) keywords: Vec<String>,
    pub(crate) license: Option<String>,
    pub(crate) repository: Option<String>,
    pub(crate) download_url: Option<String>,
    pub(crate) npm_name: String,
    pub(crate) python_name: String,
    pub(crate) foreign_providers: BTreeMap<String, String>,
    pub(crate) config: Vec<Property>,
    /// The provider is the last.
    pub(crate) resources: Vec<Resource>,
    /// Resources that programs meet only in transforms. They have no class.
    pub(crate) overlays: Vec<Resource>,
    pub(crate) functions: Vec<Function>,
    /// The types that inputs refer to.
    pub(crate) input_types: Vec<Object>,
    /// The types that outputs refer to.
    pub(crate) output_types: Vec<Object>,
    /// Every object type.
    pub(crate) types: Vec<Object>,
    pub(crate) enums: Vec<Enum>,
}

impl Package {
    /// The inputs of resources and functions, and the types that they refer to.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Object> {
        let resources = self.resources.iter().map(|resource| &resource.inputs);
        resources.chain(self.functions.iter().map(|function| &function.inputs)).chain(&self.input_types)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Docs {
    pub description: String,
    pub deprecation: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Custom,
    Component,
    Provider,
}

#[derive(Debug, Serialize)]
pub struct Resource {
    pub token: String,
    pub name: String,
    pub kind: Kind,
    pub docs: Docs,
    pub inputs: Object,
    pub outputs: Object,
    /// The input in which the `hideDiffs` option is passed to the provider, if it is.
    pub hide_diffs_input: Option<String>,
    /// What to do in place of the `import` option, if that has no effect.
    pub import_advice: Option<String>,
    pub aliases: Vec<String>,
    /// Why the `transformations` option is refused, if it is.
    pub refuse_transformations: Option<String>,
    /// The input in which the URNs of the `aliases` option are passed to the provider, if they are.
    pub aliases_input: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Function {
    pub token: String,
    /// As the token spells it.
    pub name: String,
    pub docs: Docs,
    pub inputs: Object,
    pub outputs: Object,
}

/// A named set of properties.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Object {
    /// In PascalCase. Back ends add suffixes to it.
    pub name: String,
    /// Where the schema defines it.
    pub place: String,
    pub docs: Docs,
    pub properties: Vec<Property>,
    /// Inputs that do not exist, each with what to do instead.
    pub retired: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Property {
    /// As it is on the wire: any text.
    pub name: String,
    pub docs: Docs,
    pub ty: Type,
    /// Always there. An input is not required when it has a default.
    pub required: bool,
    pub secret: bool,
    /// Takes no Output.
    pub plain: bool,
    pub default: Option<Value>,
    /// Environment variables that come before `default`.
    pub environment: Vec<String>,
    /// The SDK asks the engine for a replacement when it changes.
    pub replace_on_changes: bool,
    /// A change replaces the resource, whoever asks for that.
    pub replaces: bool,
}

impl Property {
    /// Whether a user has to give this input.
    pub fn is_mandatory(&self) -> bool {
        self.required && self.default.is_none() && self.environment.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Boolean,
    Integer,
    Number,
    String,
    Any,
    Asset,
    Archive,
    Array(Box<Type>),
    Map(Box<Type>),
    Object(String),
    Enum { name: String, values: Vec<Value> },
    Union(Vec<Type>),
}

impl Type {
    /// The names of the object types that this type mentions.
    pub fn objects(&self) -> Vec<&str> {
        match self {
            Self::Object(name) => vec![name],
            Self::Array(inner) | Self::Map(inner) => inner.objects(),
            Self::Union(members) => members.iter().flat_map(Self::objects).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether a setting of this type is written as it is, and not as JSON.
    pub fn is_text(&self) -> bool {
        match self {
            Self::Enum { values, .. } => values.iter().all(Value::is_string),
            other => *other == Self::String,
        }
    }

    /// Where a value of this type holds objects, for an SDK's run time to find them. `None` if it holds none.
    pub fn shape(&self) -> Option<Value> {
        let (key, inner) = match self {
            Self::Object(name) => ("object", Value::from(name.as_str())),
            Self::Array(item) => ("array", item.shape()?),
            Self::Map(value) => ("map", value.shape()?),
            Self::Union(members) if !self.objects().is_empty() => {
                ("union", members.iter().filter_map(Self::shape).collect())
            }
            _ => return None,
        };
        Some(Value::from_iter([(key, inner)]))
    }
}

#[derive(Debug, Serialize)]
pub struct Enum {
    pub name: String,
    pub place: String,
    pub docs: Docs,
    pub base: Type,
    pub cases: Vec<Case>,
}

#[derive(Debug, Serialize)]
pub struct Case {
    pub name: String,
    pub value: Value,
    pub docs: Docs,
}
