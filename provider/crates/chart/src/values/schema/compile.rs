//! Makes a validator of a schema, with Helm's idea of drafts, references and regular expressions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::{Draft, Keyword, PatternOptions, Retrieve, Uri, ValidationError, Validator, uri};
use keelson_limits::budget::{COPIES, Charge};
use keelson_limits::footprint;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use regex::Regex;
use serde_json::Value as Json;

use super::formats::FORMATS;
use super::{describe, extent, unread};
use crate::functions::regex::translate::translate;
use crate::limits::MAX_SCHEMA_DOCUMENTS;
use crate::{Chart, Host, json_problem};

/// Where Helm takes the schema to be, which relative references start from.
const BASE: &str = "file:///";
/// Takes the place of `pattern`, which the validator would read in another syntax.
const GO_PATTERN: &str = "x-go-pattern";
/// The validator would check these, and JSON as a media type. To Helm they only describe a string.
const ENCODINGS: [&str; 5] = ["base16", "base32", "base32hex", "base64", "base64url"];
#[rustfmt::skip]
const NOT_IN_A_URI: &AsciiSet = &CONTROLS
    .add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'[').add(b'\\').add(b']').add(b'^').add(b'`')
    .add(b'{').add(b'|').add(b'}');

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

pub(super) struct Compiled {
    pub validator: Validator,
    /// The URLs that were not fetched.
    pub unread: Vec<String>,
    pub _charge: Charge,
}

pub(super) fn compile(schema: &[u8], chart: &Chart, network: Option<&dyn Host>) -> Result<Compiled, String> {
    let (mut charge, mut unread) = (Charge::default(), Vec::new());
    let (mut schema, draft) = parse(schema, &mut charge)?;
    let own_url = format!("{BASE}values.schema.json");
    let references = References::default();
    let options = jsonschema::options()
        .with_draft(draft)
        .with_base_uri(own_url.clone())
        .with_pattern_options(PatternOptions::regex())
        .with_keyword(GO_PATTERN, |_, source, _| Ok(Box::new(Pattern::new(source))))
        .with_retriever(references.clone())
        .without_content_media_type_support("application/json");
    let options = ENCODINGS.into_iter().fold(options, |options, name| options.without_content_encoding_support(name));
    let options = FORMATS.into_iter().fold(options, |options, (name, check)| options.with_format(name, check));
    for _ in 0..=MAX_SCHEMA_DOCUMENTS {
        let error = match options.build(&schema) {
            Ok(validator) => return Ok(Compiled { validator, unread, _charge: charge }),
            Err(error) => error,
        };
        let lacking =
            references.with(|known| known.iter().find(|(_, document)| document.is_none()).map(|(url, _)| url.clone()));
        let url = lacking.ok_or_else(|| format!("at '{}': {}", error.instance_path(), describe(&error)))?;
        let document = fetch(&url, chart, network, &mut charge)
            .map_err(|problem| format!("cannot read {url}, to which it refers: {problem}"))?;
        unread.extend(document.is_none().then(|| url.clone()));
        references.with(|known| {
            known.insert(url, Some(document.unwrap_or(Json::Bool(true))));
            let others = known.iter_mut().filter_map(|(url, document)| Some((url, document.as_mut()?)));
            for (place, document) in others.chain([(&own_url, &mut schema)]) {
                let Ok(base) = uri::from_str(place) else { continue };
                unread.iter().for_each(|url| unread::pass_over(url, document, &base));
            }
        });
    }
    Err(format!("it refers to more than the limit of {MAX_SCHEMA_DOCUMENTS} documents"))
}

/// A file of the chart, or a document on the web, which is `None` without a network. No other file is ever read.
fn fetch(url: &str, chart: &Chart, network: Option<&dyn Host>, charge: &mut Charge) -> Result<Option<Json>, String> {
    let parsed = if url.starts_with("http://") || url.starts_with("https://") {
        let Some(host) = network else { return Ok(None) };
        parse(&host.fetch_schema(url)?, charge)
    } else {
        let name = url.strip_prefix(BASE).map(|name| percent_decode_str(name).decode_utf8_lossy());
        let file = chart.files.iter().find(|file| name.as_deref() == Some(&file.name));
        parse(&file.ok_or("it is no file of the chart")?.data, charge)
    };
    parsed.map(|(document, _)| Some(document))
}

/// Reads a schema, and respells its `$schema` from the forms that Helm accepts to the one that the validator does.
fn parse(contents: &[u8], charge: &mut Charge) -> Result<(Json, Draft), String> {
    let text = keelson_yaml::decode_text(contents).map_err(|error| error.to_string())?;
    charge.add(COPIES * footprint::of_json_text(text.as_bytes())).map_err(|refusal| refusal.to_string())?;
    let mut schema: Json =
        serde_json::from_str(&text).map_err(|error| format!("it cannot be read as JSON: {}", json_problem(&error)))?;
    extent::check(&schema)?;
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
    adapt(&mut schema);
    Ok((schema, draft))
}

/// A schema's regular expressions are Go's, and so is its idea of a URI.
fn adapt(schema: &mut Json) {
    let keywords = match schema {
        Json::Object(keywords) => keywords,
        Json::Array(schemas) => return schemas.iter_mut().for_each(adapt),
        _ => return,
    };
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "examples", _) => {}
            ("properties" | "definitions" | "$defs", Json::Object(named)) => named.values_mut().for_each(adapt),
            ("patternProperties", Json::Object(named)) => {
                named.values_mut().for_each(adapt);
                *named = std::mem::take(named)
                    .into_iter()
                    .map(|(source, schema)| (as_ecmascript(&source), schema))
                    .collect();
            }
            ("$id" | "id" | "$ref", Json::String(uri)) => *uri = as_strict_uri(uri),
            (_, other) => adapt(other),
        }
    }
    if let Some(source @ Json::String(_)) = keywords.get("pattern").cloned() {
        keywords.remove("pattern");
        keywords.insert(GO_PATTERN.to_owned(), source);
    }
}

/// Go reads characters that a URI should have escaped, as in `#/definitions/Map<string,any>`.
fn as_strict_uri(uri: &str) -> String {
    let escaped = |text| utf8_percent_encode(text, NOT_IN_A_URI).to_string();
    // Only the host may have brackets.
    let host_end = uri.find("://[").and_then(|start| Some(start + uri[start..].find(']')? + 1)).unwrap_or(0);
    let (host, rest) = uri.split_at(host_end);
    match rest.split_once('#') {
        Some((path, fragment)) => format!("{host}{}#{}", escaped(path), escaped(fragment)),
        None => format!("{host}{}", escaped(rest)),
    }
}

/// The validator matches keys itself, in ECMAScript's syntax. This respells the two liberties of Go's that are
/// common: any punctuation behind a backslash, and a hyphen behind a class, as in `[\w-.]`.
fn as_ecmascript(source: &str) -> String {
    let (mut pattern, mut characters) = (String::new(), source.chars().peekable());
    while let Some(character) = characters.next() {
        pattern.push(character);
        match characters.next_if(|_| character == '\\') {
            Some(mark) if mark.is_ascii_punctuation() => pattern.push_str(&format!("x{:02x}", u32::from(mark))),
            Some(class @ ('d' | 's' | 'w')) if characters.next_if_eq(&'-').is_some() => {
                pattern.extend([class, '\\', 'x', '2', 'd'])
            }
            other => pattern.extend(other),
        }
    }
    pattern
}

/// Compiled when a string first meets it. Most of a schema describes values that are not given.
struct Pattern {
    source: String,
    regex: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    fn new(source: &Json) -> Self {
        Self { source: source.as_str().unwrap_or_default().to_owned(), regex: OnceLock::new() }
    }

    fn problem(&self, instance: &Json) -> Option<String> {
        let (source, text) = (&self.source, instance.as_str()?);
        let regex = self.regex.get_or_init(|| {
            let translation = translate(source).map_err(|problem| problem.to_string())?;
            Regex::new(&translation.pattern).map_err(|problem| problem.to_string())
        });
        match regex {
            Ok(regex) => (!regex.is_match(text)).then(|| format!("{instance} does not match the pattern {source}")),
            Err(problem) => Some(format!("the schema's pattern {source} is invalid: {problem}")),
        }
    }
}

impl<'i> Keyword<'i> for Pattern {
    fn validate(&self, instance: &'i Json) -> Result<(), ValidationError<'i>> {
        self.problem(instance).map_or(Ok(()), |problem| Err(ValidationError::custom(problem)))
    }

    fn is_valid(&self, instance: &'i Json) -> bool {
        self.problem(instance).is_none()
    }
}
