//! Joins a chart's schema, its evidence and its subcharts into one shape.

use std::collections::BTreeMap;

use keelson_chart::Chart;
use keelson_gotemplate::limits::with_stack;
use keelson_limits::budget::{COPIES, Charge};
use keelson_limits::footprint;
use serde_json::Value;

use crate::evidence::{Evidence, Example};
use crate::shape::{Field, Map, Rest, Shape};
use crate::{Error, MAX_DEPTH, comments, schema, usage};

/// Maps whose keys are the user's to choose, by how their own key ends.
const FREE_FORM: &[&str] =
    &["affinity", "annotations", "env", "labels", "nodeselector", "probe", "resources", "securitycontext"];

/// Kubernetes takes a number or a string for these, by how their key ends.
const NUMBER_OR_STRING: &[&str] = &["available", "cpu", "memory", "port", "surge", "tag", "version"];

/// A longer default is left out of the docs.
const MAX_SHOWN_DEFAULT: usize = 80;

pub fn values(chart: &Chart) -> Result<Map, Error> {
    let mut root = chart_values(chart, Evidence::default(), 0, &mut Charge::default())?;
    if root.fields.keys().all(|key| key == "global") {
        root.rest = Rest::anything();
    }
    Ok(root)
}

/// The values of one chart. `evidence` has what its parents say of them.
fn chart_values(chart: &Chart, mut evidence: Evidence, depth: usize, charge: &mut Charge) -> Result<Map, Error> {
    gather(chart, &mut evidence, charge)?;
    let mut subcharts = Vec::new();
    for (key, subchart) in subchart_keys(chart) {
        let mut inherited = evidence.children.remove(key).unwrap_or_default();
        let doc = std::mem::take(&mut inherited.comment);
        let values = match subchart.filter(|_| depth < MAX_DEPTH) {
            Some(subchart) => chart_values(subchart, inherited, depth + 1, charge)?,
            None => Map { rest: Rest::anything(), ..Map::default() },
        };
        let doc = format!("The values of the subchart {key}.\n\n{doc}");
        subcharts.push((key, Field { doc, deprecated: false, shape: Shape::of_map(values) }));
    }
    let stated = read(chart, "values.schema.json", chart.schema().map(|bytes| &bytes[..]), |text| {
        charge.add(COPIES * footprint::of_json_text(text.as_bytes())).map_err(|refusal| refusal.to_string())?;
        schema::shape(text)
    })?;
    let mut root = fields(stated.map.unwrap_or_default(), evidence.children, false, depth);
    root.rest = Rest::Unstated;

    // Globals are shared with every subchart, and with any chart that this one becomes part of.
    let mut global = root.fields.remove("global").unwrap_or_default();
    global.shape = Shape::of_map(global.shape.map.unwrap_or_default());
    global.shape.widen(Shape::open_map());
    for (key, field) in subcharts {
        let theirs = field.shape.map.as_ref().and_then(|map| map.fields.get("global"));
        global.shape.widen(theirs.map(|field| field.shape.clone()).unwrap_or_default());
        root.fields.insert(key.to_owned(), field);
    }
    root.fields.insert("global".to_owned(), global);
    Ok(root)
}

/// Decodes and parses one of the chart's files. One that is absent is empty.
fn read<T>(
    chart: &Chart,
    file: &'static str,
    bytes: Option<&[u8]>,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Error> {
    let text = keelson_yaml::decode_text(bytes.unwrap_or_default()).map_err(|error| error.to_string());
    text.and_then(|text| parse(&text)).map_err(|problem| Error { chart: chart.metadata().name.clone(), file, problem })
}

fn gather(chart: &Chart, evidence: &mut Evidence, charge: &mut Charge) -> Result<(), Error> {
    // Defaults can be templates too, for `tpl`.
    let mut inline = Vec::new();
    read(chart, "values.yaml", chart.values_file().map(|bytes| &bytes[..]), |text| {
        for document in keelson_yaml::documents(text) {
            let defaults = document.to_json().map_err(|error| error.to_string())?;
            charge.add(COPIES * footprint::of_json(&defaults)).map_err(|refusal| refusal.to_string())?;
            match defaults {
                defaults @ (Value::Object(_) | Value::Null) => {
                    collect_templates(&defaults, &mut inline);
                    evidence.add_default(defaults, 0);
                }
                _ => return Err("it must hold a map".to_owned()),
            }
        }
        comments::attach(text, evidence);
        Ok(())
    })?;

    // A library's templates run with the values of the chart that includes them.
    let libraries = chart.subcharts().iter().filter(|subchart| subchart.metadata().is_library());
    let files = libraries.flat_map(|library| library.templates()).chain(chart.templates());
    let texts: Vec<&[u8]> = files.map(|file| &*file.data).chain(inline.iter().map(String::as_bytes)).collect();
    usage::scan(&texts, evidence);

    for dependency in &chart.metadata().dependencies {
        let conditions = dependency.condition.split(',').map(str::trim).filter(|condition| !condition.is_empty());
        let tags = dependency.tags.iter().map(|tag| vec!["tags", tag]);
        for path in conditions.map(|condition| condition.split('.').collect()).chain(tags) {
            evidence.at(&path).is_switch = true;
        }
    }
    Ok(())
}

fn collect_templates(value: &Value, found: &mut Vec<String>) {
    with_stack(|| match value {
        Value::String(text) if text.contains("{{") => found.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_templates(item, found)),
        Value::Object(entries) => entries.values().for_each(|entry| collect_templates(entry, found)),
        _ => {}
    });
}

/// The keys under which subcharts take their values, each with its chart unless that is missing.
fn subchart_keys(chart: &Chart) -> BTreeMap<&str, Option<&Chart>> {
    let dependencies = &chart.metadata().dependencies;
    let subcharts = || chart.subcharts().iter().map(|subchart| (subchart.metadata().name.as_str(), &**subchart));
    let listed = dependencies.iter().map(|dependency| {
        let key = if dependency.alias.is_empty() { &dependency.name } else { &dependency.alias };
        (key.as_str(), subcharts().find(|(name, _)| *name == dependency.name).map(|(_, subchart)| subchart))
    });
    let unlisted = subcharts().filter(|(name, _)| dependencies.iter().all(|dependency| dependency.name != *name));
    listed.chain(unlisted.map(|(name, subchart)| (name, Some(subchart)))).collect()
}

/// The fields that a schema states, with those that there is evidence of.
fn fields(mut stated: Map, mut children: BTreeMap<String, Evidence>, is_free: bool, depth: usize) -> Map {
    for (key, evidence) in &children {
        let is_declared = !evidence.defaults.is_empty() || evidence.is_switch;
        let shape = match &stated.rest {
            Rest::Forbidden if !is_declared => continue,
            Rest::Open(shape) if shape.map.is_none() && shape.list.is_none() => (**shape).clone(),
            _ => Shape::any(),
        };
        stated.fields.entry(key.clone()).or_insert_with(|| Field { shape, ..Field::default() });
    }
    for (key, field) in &mut stated.fields {
        let evidence = children.remove(key).unwrap_or_default();
        field.doc = doc(&field.doc, &evidence);
        field.shape = shape(key, std::mem::take(&mut field.shape), evidence, is_free, depth + 1);
    }
    stated
}

/// The shape of one value. `is_free` says that it is inside a free-form one.
fn shape(key: &str, stated: Shape, evidence: Evidence, is_free: bool, depth: usize) -> Shape {
    if depth > MAX_DEPTH {
        return Shape::any();
    }
    let key = key.to_lowercase();
    let is_inferred = stated.is_any();
    let mut shape = if is_inferred { inferred(&key, &evidence, is_free) } else { stated };
    for default in &evidence.defaults {
        if let Example::Leaf(value @ (Value::Bool(_) | Value::Number(_) | Value::String(_))) = default {
            shape.widen(Shape::admitting(value));
        }
    }
    shape.list.iter_mut().for_each(|item| open_unstated(item));
    if let Some(mut map) = shape.map.take() {
        let is_free = is_free || evidence.is_taken_whole || FREE_FORM.iter().any(|ending| key.ends_with(ending));
        let names_no_keys = if is_inferred { !has_keys(&evidence) } else { map.fields.is_empty() };
        let has_chosen_keys = evidence.children.keys().any(|key| key.contains(['.', '/']));
        match &mut map.rest {
            Rest::Unstated if is_free || names_no_keys || has_chosen_keys => map.rest = Rest::anything(),
            Rest::Open(rest) => open_unstated(rest),
            _ => {}
        }
        shape.map = Some(fields(map, evidence.children, is_free, depth));
    }
    shape
}

/// Whether the keys of a map are known: `{}` is how charts write a free-form one.
fn has_keys(evidence: &Evidence) -> bool {
    evidence.defaults.last() == Some(&Example::Map) || evidence.children.values().any(|child| child.is_switch)
}

/// The kinds that a value may be of, where no schema says.
fn inferred(key: &str, evidence: &Evidence, is_free: bool) -> Shape {
    let mut shape = Shape { boolean: evidence.is_switch, ..Shape::default() };
    if !evidence.children.is_empty() {
        shape.map = Some(Map::default());
        shape.any = evidence.defaults.is_empty() && !has_keys(evidence);
    }
    for default in &evidence.defaults {
        shape.widen(match default {
            Example::Map | Example::Leaf(Value::Object(_)) => Shape::of_map(Map::default()),
            Example::List | Example::Leaf(Value::Array(_)) => Shape::list_of(Shape::any()),
            Example::Leaf(Value::Bool(_)) if !is_free => Shape { boolean: true, ..Shape::default() },
            Example::Leaf(Value::Number(_)) if !is_free => {
                let string = NUMBER_OR_STRING.iter().any(|ending| key.ends_with(ending));
                Shape { number: true, string, ..Shape::default() }
            }
            // A template prints a number as readily as a string.
            Example::Leaf(Value::String(text)) if !is_free && !text.is_empty() && !evidence.is_taken_whole => {
                Shape { string: true, number: true, ..Shape::default() }
            }
            // Charts write null or "" for "not set", whatever the value is when it is set.
            Example::Leaf(_) => Shape::any(),
        });
    }
    shape
}

/// Opens the maps that a schema does not close, where there is no evidence that it lists all their keys.
fn open_unstated(shape: &mut Shape) {
    shape.list.iter_mut().for_each(|item| open_unstated(item));
    if let Some(map) = &mut shape.map {
        map.fields.values_mut().for_each(|field| open_unstated(&mut field.shape));
        match &mut map.rest {
            Rest::Unstated => map.rest = Rest::anything(),
            Rest::Open(rest) => open_unstated(rest),
            Rest::Forbidden => {}
        }
    }
}

fn doc(description: &str, evidence: &Evidence) -> String {
    let text = if description.trim().is_empty() { &evidence.comment } else { description };
    let default = match evidence.defaults.first() {
        Some(Example::Leaf(value)) if !value.is_null() => value.to_string(),
        _ => return text.to_owned(),
    };
    if default.len() > MAX_SHOWN_DEFAULT { text.to_owned() } else { format!("{}\n\nDefault: `{default}`", text.trim()) }
}
