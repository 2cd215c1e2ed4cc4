//! The Pulumi package schema: which types make up which resources and functions.

mod convert;

use schemars::JsonSchema;
use serde_json::{Map, Value, json};

use crate::retired;
use crate::*;
pub use convert::Unsupported;
use convert::{Converter, Fields};

/// The version of the plugin and of both SDKs.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where Pulumi downloads the plugin from, such as `github://api.github.com/OWNER/REPOSITORY`.
/// Without it, users install the plugin themselves. Run `cargo xtask generate` after changing it.
pub const DOWNLOAD_URL: Option<&str> = None;

/// The committed result of [`generate`].
pub const SCHEMA_JSON: &str = include_str!("../../schema.json");

/// The input in which the SDKs pass the URNs of `aliases`. Only newer engines tell a provider of them, and only Construct.
pub const ALIASES_INPUT: &str = "__aliasUrns";

/// The property by which the SDKs tell a `get` from an import, which the engine does not.
pub const GET_INPUT: &str = "__get";

/// The types of pulumi-kubernetes whose state each of ours takes over.
const RELEASE_ALIASES: &[&str] = &["kubernetes:helm.sh/v3:Release"];
const CHART_ALIASES: &[&str] = &["kubernetes:helm.sh/v4:Chart", "kubernetes:helm.sh/v3:Chart"];
const MANIFEST_ALIASES: &[&str] = &[
    "kubernetes:yaml/v2:ConfigFile",
    "kubernetes:yaml/v2:ConfigGroup",
    "kubernetes:yaml:ConfigFile",
    "kubernetes:yaml:ConfigGroup",
];

const KUBERNETES_PROVIDER_ADVICE: &str = "Pulumi would ignore it and use the default cluster. Make a `keelson.Provider` \
    with the same kubeconfig and context, and pass it as `provider`, or among the `providers` of the parent";
const TRANSFORMATIONS_ADVICE: &str =
    "it cannot reach the children. Use the `patches` input, or the `transforms` option";
const IMPORT_ADVICE: &str = "set `adopt` to take over objects that exist";
/// The input in which the SDKs pass a component's `hideDiffs`, which the engine keeps from Construct.
pub const HIDE_DIFFS_INPUT: &str = "hideDiffs";

/// The text of `schema.json`.
pub fn generate() -> Result<String, Unsupported> {
    let mut converter = Converter::default();
    let config = converter.fields::<ProviderConfig>()?;
    let resources = resources(&mut converter)?;
    let functions = json!({
        token::TEMPLATE: function::<TemplateArgs, TemplateResult>(&mut converter)?,
        token::GET_CHART: function::<GetChartArgs, GetChartResult>(&mut converter)?,
        token::GET_RELEASE: function::<GetReleaseArgs, GetReleaseResult>(&mut converter)?,
    });
    let mut schema = json!({
        "name": token::PACKAGE,
        "displayName": "Keelson",
        "version": VERSION,
        "description": "A Pulumi provider for Helm charts.",
        "keywords": ["pulumi", "helm", "kubernetes", "category/infrastructure", "kind/native"],
        "license": env!("CARGO_PKG_LICENSE"),
        "config": {"variables": stack_settings(&config)},
        "provider": {
            "description": config.description,
            "inputProperties": config.properties,
            "language": {"sdk-gen": {"retired": advice(&config)}},
        },
        "resources": resources,
        "functions": functions,
        "types": converter.into_types()?,
        "language": {
            "nodejs": {"packageName": "pulumi-keelson"},
            "python": {"packageName": "pulumi_keelson"},
            "sdk-gen": {"foreignProviders": {"kubernetes": KUBERNETES_PROVIDER_ADVICE}},
        },
    });
    if let Some(url) = DOWNLOAD_URL {
        schema["pluginDownloadURL"] = url.into();
    }
    schema.sort_all_objects();
    Ok(format!("{schema:#}\n"))
}

/// A stack's setting is text, so one that may be text or a list is declared as text. Pulumi's Java generator writes code
/// that does not compile for a union here.
fn stack_settings(config: &Fields) -> Map<String, Value> {
    let mut settings = config.properties.clone();
    for setting in settings.values_mut().filter_map(Value::as_object_mut) {
        if setting.remove("oneOf").is_some() {
            setting.insert("type".to_owned(), "string".into());
        }
    }
    settings
}

fn resources(converter: &mut Converter) -> Result<Value, Unsupported> {
    let mut resources = json!({
        token::RELEASE: release(converter)?,
        token::CHART: component::<ChartInputs, ChartOutputs>(converter, CHART_ALIASES)?,
        token::MANIFEST: component::<ManifestInputs, ManifestOutputs>(converter, MANIFEST_ALIASES)?,
        token::LIVE_OBJECT: resource(converter.fields::<LiveObjectInputs>()?, converter.fields::<LiveObjectOutputs>()?),
        token::OBJECT: child(converter.fields::<ObjectInputs>()?),
    });
    for (token, job) in OTHER_CHILDREN {
        let description = format!("{job} A transform may change its options, but not its inputs.");
        resources[token] = child(Fields { description, ..Fields::default() });
    }
    resources[token::BARRIER]["isComponent"] = true.into();
    Ok(resources)
}

/// Only a component makes one. As an overlay it is documented, and no SDK has a class for it.
fn child(inputs: Fields) -> Value {
    let mut child = resource(inputs, Fields::default());
    child["isOverlay"] = true.into();
    child
}

/// A Release repeats its inputs among its outputs, with `name` and `namespace` filled in.
fn release(converter: &mut Converter) -> Result<Value, Unsupported> {
    let mut inputs = converter.fields::<ReleaseInputs>()?;
    let mut outputs = converter.fields::<ReleaseOutputs>()?;
    outputs.properties.extend(inputs.properties.clone());
    outputs.required.extend(inputs.required.iter().cloned());
    for identity in ["name", "namespace"] {
        outputs.required.push(identity.to_owned());
        inputs.properties[identity]["willReplaceOnChanges"] = true.into();
    }
    Ok(movable(inputs, outputs, RELEASE_ALIASES))
}

fn component<I: JsonSchema, O: JsonSchema>(converter: &mut Converter, aliases: &[&str]) -> Result<Value, Unsupported> {
    let mut component = movable(converter.fields::<I>()?, converter.fields::<O>()?, aliases);
    component["isComponent"] = true.into();
    component["language"]["sdk-gen"]["refuseTransformations"] = TRANSFORMATIONS_ADVICE.into();
    component["language"]["sdk-gen"]["importAdvice"] = IMPORT_ADVICE.into();
    component["language"]["sdk-gen"]["hideDiffsInput"] = HIDE_DIFFS_INPUT.into();
    Ok(component)
}

/// A resource that users move to from pulumi-kubernetes.
fn movable(inputs: Fields, outputs: Fields, aliases: &[&str]) -> Value {
    let retired = advice(&inputs);
    let mut resource = resource(inputs, outputs);
    resource["aliases"] = aliases.iter().map(|token| json!({"type": token})).collect();
    resource["language"] = json!({"sdk-gen": {"retired": retired, "aliasesInput": ALIASES_INPUT}});
    resource
}

fn resource(inputs: Fields, outputs: Fields) -> Value {
    json!({
        "type": "object",
        "description": inputs.description,
        "inputProperties": inputs.properties,
        "requiredInputs": inputs.required,
        "properties": outputs.properties,
        "required": outputs.required,
    })
}

fn function<I: JsonSchema, O: JsonSchema>(converter: &mut Converter) -> Result<Value, Unsupported> {
    let (mut inputs, outputs) = (converter.fields::<I>()?, converter.fields::<O>()?);
    let description = std::mem::take(&mut inputs.description);
    Ok(json!({"description": description, "inputs": inputs.into_object(), "outputs": outputs.into_object()}))
}

/// The advice on the retired inputs that someone might pass beside `inputs`.
fn advice(inputs: &Fields) -> Map<String, Value> {
    let retired = retired::beside(|name| inputs.properties.contains_key(name));
    retired.into_iter().map(|(name, advice)| (name.to_owned(), advice.into())).collect()
}
