//! The URLs that a schema refers to and that are not fetched. Such a reference refuses no value.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Uri, ValidationError, uri};
use serde_json::Value as Json;

/// Like every URN, it accepts anything.
const ANYTHING: &str = "urn:keelson:unread";
/// The keywords that may refuse a value because a part of the schema accepts it, or does not describe it.
const CONTRARY: [&str; 6] = ["not", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems"];

/// Has each reference into the document at `url` accept anything. `base` is where `schema` is.
pub(super) fn pass_over(url: &str, schema: &mut Json, base: &Uri<String>) {
    let resolve = |base: &Uri<String>, reference: &Json| {
        let document = reference.as_str()?.split('#').next().filter(|document| !document.is_empty())?;
        uri::resolve_against(&base.borrow(), document).ok()
    };
    match schema {
        Json::Array(schemas) => schemas.iter_mut().for_each(|schema| pass_over(url, schema, base)),
        Json::Object(keywords) => {
            let own = ["$id", "id"].into_iter().find_map(|keyword| resolve(base, keywords.get(keyword)?));
            let base = own.as_ref().unwrap_or(base);
            for (keyword, value) in keywords {
                let is_reference = keyword == "$ref" || keyword == "$dynamicRef";
                if is_reference && resolve(base, value).is_some_and(|target| target.as_str() == url) {
                    *value = ANYTHING.into();
                }
                pass_over(url, value, base);
            }
        }
        _ => {}
    }
}

/// Whether the value would be refused whatever the unread documents say.
pub(super) fn is_certain(error: &ValidationError<'_>) -> bool {
    let is_contrary = error.evaluation_path().as_str().split('/').any(|keyword| CONTRARY.contains(&keyword));
    match error.kind() {
        _ if is_contrary => false,
        ValidationErrorKind::OneOfMultipleValid { .. } => false,
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            context.iter().all(|errors| errors.iter().any(is_certain))
        }
        _ => true,
    }
}

pub(super) fn warning(chart: &str, urls: &[String]) -> Option<String> {
    let others = if urls.len() > 1 { " and other URLs" } else { "" };
    Some(format!(
        "the values.schema.json of {chart} refers to {}{others}. That is not fetched, so the values that it describes \
         are not checked; if you trust the chart with your network, set fetchSchemaRefs (--fetch-schema-refs)",
        urls.iter().min()?
    ))
}
