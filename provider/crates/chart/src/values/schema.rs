//! Checks values against the `values.schema.json` of each enabled chart.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, Retrieve, Uri, ValidationError, Validator};
use keelson_gotemplate::{Map, Value};
use serde_json::Value as Json;

use super::AsJson;
use crate::dependencies::Node;
use crate::limits::MAX_SCHEMA_DOCUMENTS;
use crate::{Chart, Host, RenderError};

/// Where Helm takes the schema to be, which relative references start from.
const BASE: &str = "file:///";
const MAX_VIOLATIONS: usize = 50;
const MAX_PROBLEM_CHARACTERS: usize = 300;

/// A value that a chart's schema does not allow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    /// The chart whose schema it breaks.
    pub chart: String,
    /// From the root chart's values, such as `db.ports[0].name`. Empty for those as a whole.
    pub path: String,
    /// It may quote the value.
    pub problem: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path.is_empty() { "the top level" } else { &self.path };
        write!(formatter, "{path}: {} (chart {})", self.problem, self.chart)
    }
}

pub(crate) fn validate(root: &Node<'_>, values: &Map, host: &dyn Host) -> Result<(), RenderError> {
    let mut violations = Vec::new();
    check(root, values, "", host, &mut violations)?;
    if violations.is_empty() { Ok(()) } else { Err(RenderError::Violations(violations)) }
}

fn check(node: &Node<'_>, values: &Map, prefix: &str, host: &dyn Host, violations: &mut Vec<Violation>) -> Result<(), RenderError> {
    if let Some(schema) = &node.chart.schema {
        let validator = compile(schema, node.chart, host).map_err(|problem| RenderError::Schema { chart: node.name.clone(), problem })?;
        let instance = AsJson(&values.clone().into()).to_value();
        if !validator.is_valid(&instance) {
            let errors = validator.iter_errors(&instance).take(MAX_VIOLATIONS);
            violations.extend(errors.map(|error| Violation {
                chart: node.name.clone(),
                path: dotted(prefix, error.instance_path().as_str(), &instance),
                problem: explain(&error).chars().take(MAX_PROBLEM_CHARACTERS).collect(),
            }));
        }
    }
    for subchart in &node.subcharts {
        if let Some(Value::Map(own)) = values.get(&subchart.name) {
            check(subchart, &own, &join(prefix, &subchart.name), host, violations)?;
        }
    }
    Ok(())
}

/// The documents that a schema refers to. The validator cannot borrow the host, so it notes what it lacks.
#[derive(Clone, Default)]
struct References(Arc<Mutex<HashMap<String, Option<Json>>>>);

impl References {
    fn with<T>(&self, access: impl FnOnce(&mut HashMap<String, Option<Json>>) -> T) -> T {
        access(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Retrieve for References {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        // Helm has no way to resolve a URN, and lets it accept anything.
        if uri.as_str().starts_with("urn:") {
            return Ok(Json::Bool(true));
        }
        self.with(|known| known.entry(uri.as_str().to_owned()).or_default().clone()).ok_or_else(|| "not fetched".into())
    }
}

fn compile(schema: &[u8], chart: &Chart, host: &dyn Host) -> Result<Validator, String> {
    let (schema, draft) = parse(schema)?;
    let references = References::default();
    let options = jsonschema::options()
        .with_draft(draft)
        .with_base_uri(format!("{BASE}values.schema.json"))
        .with_pattern_options(PatternOptions::regex())
        .with_retriever(references.clone());
    for _ in 0..=MAX_SCHEMA_DOCUMENTS {
        let error = match options.build(&schema) {
            Ok(validator) => return Ok(validator),
            Err(error) => error,
        };
        let lacking = references.with(|known| known.iter().find(|(_, document)| document.is_none()).map(|(url, _)| url.clone()));
        let url = lacking.ok_or_else(|| format!("at '{}': {}", error.instance_path(), explain(&error)))?;
        let document = fetch(&url, chart, host).map_err(|problem| format!("cannot read {url}, to which it refers: {problem}"))?;
        references.with(|known| known.insert(url, Some(document)));
    }
    Err(format!("it refers to more than the limit of {MAX_SCHEMA_DOCUMENTS} documents"))
}

fn fetch(url: &str, chart: &Chart, host: &dyn Host) -> Result<Json, String> {
    let packed = url.strip_prefix(BASE).and_then(|name| chart.files.iter().find(|file| file.name == name));
    let parsed = match packed {
        Some(file) => parse(&file.data),
        None => parse(&host.fetch_schema(url)?),
    };
    parsed.map(|(document, _)| document)
}

/// Reads a schema, and respells its `$schema` from the forms that Helm accepts to the one that the validator does.
fn parse(contents: &[u8]) -> Result<(Json, Draft), String> {
    let text = keelson_yaml::decode_text(contents).map_err(|error| error.to_string())?;
    let mut schema: Json = serde_json::from_str(&text).map_err(|error| format!("it is not JSON: {error}"))?;
    let stated = schema.get("$schema").and_then(Json::as_str).unwrap_or_default();
    let drafts = [
        ("draft-04", Draft::Draft4, "http://json-schema.org/draft-04/schema#"),
        ("draft-06", Draft::Draft6, "http://json-schema.org/draft-06/schema#"),
        ("draft-07", Draft::Draft7, "http://json-schema.org/draft-07/schema#"),
        ("2019-09", Draft::Draft201909, "https://json-schema.org/draft/2019-09/schema"),
    ];
    let latest = ("2020-12", Draft::Draft202012, "https://json-schema.org/draft/2020-12/schema");
    let (_, draft, url) = drafts.into_iter().find(|(name, ..)| stated.contains(name)).unwrap_or(latest);
    if let Some(stated) = schema.get_mut("$schema") {
        *stated = url.into();
    }
    Ok((schema, draft))
}

/// Lists and maps are not quoted: they may be large, and hold secrets that are not at fault.
fn explain(error: &ValidationError<'_>) -> String {
    let message = match error.instance().as_ref() {
        Json::Object(_) => error.masked_with("the map").to_string(),
        Json::Array(_) => error.masked_with("the list").to_string(),
        _ => error.to_string(),
    };
    let (ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }) = error.kind() else { return message };
    let reasons = context.iter().filter_map(|errors| errors.first()).map(|first| {
        match first.instance_path().as_str().strip_prefix(error.instance_path().as_str()) {
            Some("") | None => explain(first),
            Some(below) => format!("at {}, {}", &below[1..], explain(first)),
        }
    });
    format!("it fits none of its forms: {}", reasons.collect::<Vec<_>>().join("; or "))
}

/// From a JSON pointer to the notation of `--set`.
fn dotted(prefix: &str, pointer: &str, mut value: &Json) -> String {
    let mut path = prefix.to_owned();
    for part in pointer.split('/').skip(1) {
        let key = part.replace("~1", "/").replace("~0", "~");
        (path, value) = match (value, key.parse::<usize>()) {
            (Json::Array(_), Ok(index)) => (format!("{path}[{index}]"), &value[index]),
            _ => (join(&path, &key), &value[&key]),
        };
    }
    path
}

fn join(path: &str, key: &str) -> String {
    let key = key.replace('.', "\\.");
    if path.is_empty() { key } else { format!("{path}.{key}") }
}
