//! The reference page.

use crate::model::{Docs, Property, Type};
use crate::render::Renderer;
use crate::{Error, Package};

pub fn generate(package: &Package) -> Result<String, Error> {
    let mut renderer = Renderer::new(package);
    renderer.filter("code", |text: String| code(&text));
    renderer.filter("cell", |text: String| cell(&text));
    renderer.filter("prose", |docs: Docs| inert(&prose(&docs)));
    renderer.filter("value", |value: serde_json::Value| code(&value.to_string()));
    renderer.filter("inputs", |properties: Vec<Property>| table("Input", &properties, Property::is_mandatory));
    renderer.filter("outputs", |properties: Vec<Property>| table("Output", &properties, |_| false));
    renderer.filter("properties", |properties: Vec<Property>| table("Property", &properties, Property::is_mandatory));
    renderer.render(include_str!("../templates/markdown/reference.md.tera"))
}

fn table(heading: &str, properties: &[Property], is_required: fn(&Property) -> bool) -> String {
    let mut sorted: Vec<&Property> = properties.iter().collect();
    sorted.sort_by_key(|property| !is_required(property));
    let row = |property: &&Property| {
        let notes = notes(property, is_required(property));
        format!("\n| {} | {} | {} |", cell(&code(&property.name)), type_text(&property.ty), cell(&notes))
    };
    format!("| {heading} | Type | Description |\n|---|---|---|{}", sorted.iter().map(row).collect::<String>())
}

fn notes(property: &Property, is_required: bool) -> String {
    let variables: Vec<String> = property.environment.iter().map(|name| code(name)).collect();
    let sentences = [
        is_required.then(|| "**Required.**".to_owned()),
        Some(prose(&property.docs)),
        (!variables.is_empty()).then(|| format!("Read from {} when absent.", variables.join(" or "))),
        property.default.as_ref().map(|value| format!("Default: {}.", code(&value.to_string()))),
        property.secret.then(|| "Secret.".to_owned()),
        property.replaces.then(|| "A change replaces the resource.".to_owned()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn prose(docs: &Docs) -> String {
    match &docs.deprecation {
        Some(advice) => format!("{}\n\n**Deprecated:** {advice}", docs.description),
        None => docs.description.clone(),
    }
}

fn type_text(ty: &Type) -> String {
    match ty {
        Type::Boolean => "boolean".to_owned(),
        Type::Integer => "integer".to_owned(),
        Type::Number => "number".to_owned(),
        Type::String => "string".to_owned(),
        Type::Any => "any".to_owned(),
        Type::Asset => "asset".to_owned(),
        Type::Archive => "archive".to_owned(),
        Type::Array(item) => format!("list of {}", nested_type_text(item)),
        Type::Map(value) => format!("map of {}", nested_type_text(value)),
        Type::Object(name) | Type::Enum { name, .. } => format!("[{name}](#{})", name.to_lowercase()),
        Type::Union(members) => members.iter().map(type_text).collect::<Vec<_>>().join(" or "),
    }
}

fn nested_type_text(ty: &Type) -> String {
    if matches!(ty, Type::Union(_)) { format!("({})", type_text(ty)) } else { type_text(ty) }
}

/// A code span, fenced by more backticks than `text` has.
fn code(text: &str) -> String {
    let fence = "`".repeat(text.matches('`').count() + 1);
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Markdown that stays in one cell of a table.
fn cell(text: &str) -> String {
    inert(&text.split_whitespace().collect::<Vec<_>>().join(" ")).replace('|', "\\|")
}

/// Descriptions are Markdown, but never HTML: `<name>` outside a code span would vanish.
fn inert(text: &str) -> String {
    let part = |(index, part): (usize, &str)| if index % 2 == 0 { part.replace('<', "&lt;") } else { part.to_owned() };
    text.split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
}
