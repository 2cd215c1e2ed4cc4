//! One field of an object that holds generated values.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use keelson_objects::{Object, Path, Segment};
use keelson_redact::decoded_text;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::spot::{self, Pair, Source, Spot};
use crate::digest;

/// Charts encode a value for a Secret, and some once before that.
pub const MAX_ENCODINGS: usize = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    steps: Vec<Step>,
    /// How often the text is decoded from base64 to show the spots.
    encodings: usize,
    pub spots: Vec<Spot>,
    /// A digest of all else in the text.
    rest: String,
    pub is_pod_annotation: bool,
    /// The text, with a stand-in for each generated character.
    #[serde(skip)]
    pub pattern: String,
    /// The texts of the spots that are parts.
    #[serde(skip)]
    pub parts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    Key(String),
    Index(usize),
    /// The item with this `name`, wherever it has moved in its list.
    Named(String),
}

/// What an earlier object has in a field.
pub struct Reading<'a> {
    pub values: Vec<(&'a Spot, String)>,
    /// All else in the text is as it is now.
    pub is_same_otherwise: bool,
}

impl Field {
    /// `twin` is the field's text from another seed.
    pub fn new(object: &Object, path: &Path, text: &str, twin: Option<&str>, draws: &[Pair]) -> Self {
        let decode = |(text, twin): &(String, Option<String>)| {
            Some((decoded_text(text)?, twin.as_deref().and_then(decoded_text)))
        };
        let layers = std::iter::successors(Some((text.to_owned(), twin.map(str::to_owned))), decode);
        let searched = layers
            .take(MAX_ENCODINGS + 1)
            .enumerate()
            .map(|(encodings, (text, twin))| (encodings, spot::find_draws(&text, twin.as_deref(), draws), text, twin));
        let (encodings, mut found, text, twin) = searched.max_by_key(|(_, found, ..)| found.len()).unwrap_or_default();
        let parts = twin.map(|twin| spot::find_parts(&text, &twin, &found)).unwrap_or_default();
        let part_texts = parts.iter().map(|part| text[part.range.clone()].to_owned()).collect();
        found.extend(parts);
        let ranges: Vec<_> = found.iter().map(|found| found.range.clone()).collect();
        Self {
            steps: steps(object, path, draws),
            encodings,
            spots: found.iter().map(|it| Spot::new(&text, it, &found)).collect(),
            rest: rest(&text, &ranges),
            is_pod_annotation: is_pod_annotation(path),
            pattern: spot::masked(&text, &ranges),
            parts: part_texts,
        }
    }

    /// Names the field within its object.
    pub fn key(&self) -> String {
        serde_json::json!(self.steps).to_string()
    }

    pub fn read(&self, earlier: &Object) -> Option<Reading<'_>> {
        let text = (0..self.encodings).try_fold(self.text_in(earlier)?, |text, _| decoded_text(&text))?;
        let is_named = !matches!(self.steps.last(), Some(Step::Index(_)));
        let read = self
            .spots
            .iter()
            .filter_map(|spot| spot.read(&text, is_named).map(|(range, value)| (range, (spot, value))));
        let (ranges, mut values): (Vec<_>, Vec<_>) = read.unzip();
        // Parts may belong together, as the lines of one long value do.
        if values.iter().filter(|(spot, _)| spot.source == Source::Part).count()
            < self.spots.iter().filter(|spot| spot.source == Source::Part).count()
        {
            values.retain(|(spot, _)| spot.source != Source::Part);
        }
        Some(Reading { values, is_same_otherwise: rest(&text, &ranges) == self.rest })
    }

    fn text_in(&self, object: &Object) -> Option<String> {
        if let [Step::Key(section), Step::Key(key)] = &self.steps[..]
            && object.kind() == "Secret"
        {
            let encoded = secret_entry(object, key)?;
            return if section == "stringData" { decoded_text(&encoded) } else { Some(encoded) };
        }
        let value = self.steps.iter().try_fold(object.value(), |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
            Step::Named(name) => value.as_array()?.iter().find(|item| item["name"] == *name),
        });
        scalar_text(value?)
    }
}

/// An entry of a Secret in base64, whichever way the Secret gives it.
pub fn secret_entry(secret: &Object, key: &str) -> Option<String> {
    let given = |section: &str| secret.value()[section][key].as_str();
    given("stringData").map(|text| BASE64_STANDARD.encode(text)).or_else(|| given("data").map(str::to_owned))
}

pub fn scalar_text(value: &Json) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

/// Whether the path is among the annotations of a pod template, in a workload of any kind.
pub fn is_pod_annotation(path: &Path) -> bool {
    path.segments().windows(3).any(|window| {
        matches!(window, [Segment::Key(template), Segment::Key(metadata), Segment::Key(annotations)]
            if ["template", "podTemplate"].contains(&template.as_str()) && metadata == "metadata" && annotations == "annotations")
    })
}

fn steps(object: &Object, path: &Path, draws: &[Pair]) -> Vec<Step> {
    let mut so_far = Path::root();
    let is_drawn = |name: &str| {
        let mut texts = draws.iter().map(|(draw, _)| draw.text.to_lowercase()).filter(|text| text.len() > 2);
        texts.any(|text| name.to_lowercase().contains(&text))
    };
    let step = |segment: &Segment| {
        so_far.push(segment.clone());
        match (segment, so_far.get(object.value()).and_then(|item| item["name"].as_str())) {
            (Segment::Key(key), _) => Step::Key(key.clone()),
            (Segment::Index(_), Some(name)) if !is_drawn(name) => Step::Named(name.to_owned()),
            (Segment::Index(index), _) => Step::Index(*index),
        }
    };
    path.segments().iter().map(step).collect()
}

/// Helm 3 and 4 end the last text of a document with different white space.
fn rest(text: &str, ranges: &[Range<usize>]) -> String {
    digest([spot::masked(text, ranges).replace(spot::ANY, "").trim_end()])
}
