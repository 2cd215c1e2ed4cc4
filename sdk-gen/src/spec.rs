//! The supported part of Pulumi's schema format, as it is written. Any other key is refused, never ignored.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

pub type Properties = BTreeMap<String, Property>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub display_name: Option<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub keywords: Vec<String>,
    pub license: Option<String>,
    pub repository: Option<String>,
    #[serde(rename = "pluginDownloadURL")]
    pub plugin_download_url: Option<String>,
    #[serde(default)]
    pub config: Config,
    #[serde(default)]
    pub provider: Resource,
    #[serde(default)]
    pub types: BTreeMap<String, NamedType>,
    #[serde(default)]
    pub resources: BTreeMap<String, Resource>,
    #[serde(default)]
    pub functions: BTreeMap<String, Function>,
    #[serde(default)]
    pub language: PackageLanguages,
    #[serde(rename = "publisher")]
    _publisher: Option<IgnoredAny>,
    #[serde(rename = "homepage")]
    _homepage: Option<IgnoredAny>,
    #[serde(rename = "logoUrl")]
    _logo_url: Option<IgnoredAny>,
}

/// Sections for other languages are for other generators.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PackageLanguages {
    pub nodejs: Naming,
    pub python: Naming,
    #[serde(rename = "sdk-gen")]
    pub guards: PackageGuards,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Naming {
    pub package_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct PackageGuards {
    pub foreign_providers: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Languages {
    #[serde(rename = "sdk-gen")]
    pub guards: Guards,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Guards {
    pub hide_diffs_input: Option<String>,
    pub import_advice: Option<String>,
    pub retired: BTreeMap<String, String>,
    pub refuse_transformations: Option<String>,
    pub aliases_input: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub variables: Properties,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Resource {
    pub description: String,
    pub deprecation_message: Option<String>,
    pub is_component: bool,
    pub is_overlay: bool,
    pub input_properties: Properties,
    pub required_inputs: Vec<String>,
    pub properties: Properties,
    pub required: Vec<String>,
    pub aliases: Vec<Alias>,
    pub language: Languages,
    #[serde(rename = "type")]
    _type: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    #[serde(rename = "type")]
    pub token: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Function {
    pub description: String,
    pub deprecation_message: Option<String>,
    pub inputs: NamedType,
    pub outputs: NamedType,
}

/// An object type or, with `enum`, an enumeration.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NamedType {
    pub description: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub properties: Properties,
    pub required: Vec<String>,
    #[serde(rename = "enum")]
    pub cases: Option<Vec<Case>>,
    pub language: Languages,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Case {
    pub name: Option<String>,
    pub value: Value,
    #[serde(default)]
    pub description: String,
    pub deprecation_message: Option<String>,
}

/// A property, or the type of an item, a map's value or a union's member.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Property {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(rename = "$ref")]
    pub reference: Option<String>,
    pub items: Option<Box<Property>>,
    pub additional_properties: Option<Box<Property>>,
    pub one_of: Option<Vec<Property>>,
    pub plain: bool,
    pub description: String,
    pub deprecation_message: Option<String>,
    pub secret: bool,
    pub default: Option<Value>,
    pub default_info: DefaultInfo,
    pub replace_on_changes: bool,
    pub will_replace_on_changes: bool,
    #[serde(rename = "language")]
    _language: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DefaultInfo {
    pub environment: Vec<String>,
}
