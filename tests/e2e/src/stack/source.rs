//! Writes declarations as a program that uses the generated SDK.

use keelson_pulumi_plugin::{AssetSource, Map, Value};
use serde_json::json;

use crate::Language;
use crate::program::{Declaration, Program};

/// The main file's name and text: imports of `pulumi` and `keelson`, the declarations, then `code`.
pub(super) fn main_file(language: Language, program: &Program, code: &str) -> (&'static str, String) {
    let (name, imports) = match language {
        Language::Python => ("__main__.py", "import pulumi\nimport pulumi_keelson as keelson\n"),
        Language::TypeScript => {
            ("index.ts", "import * as pulumi from \"@pulumi/pulumi\";\nimport * as keelson from \"pulumi-keelson\";\n")
        }
    };
    let statements: String = program.0.iter().map(|declaration| statement(language, declaration)).collect();
    (name, format!("{imports}\n{statements}{code}\n"))
}

fn statement(language: Language, Declaration { type_token, name, inputs }: &Declaration) -> String {
    let class = type_token.rsplit(':').next().unwrap_or_default();
    let (name, inputs) = (json!(name), Value::from_wire_json(inputs.clone()));
    match language {
        Language::Python => {
            let inputs = inputs.as_object().expect("inputs are an object");
            let arguments =
                inputs.iter().map(|(key, value)| format!("{}={}", snake_case(key), literal(language, value)));
            format!("keelson.{class}({name}, {})\n", list(arguments))
        }
        Language::TypeScript => format!("new keelson.{class}({name}, {});\n", literal(language, &inputs)),
    }
}

fn literal(language: Language, value: &Value) -> String {
    let choose = |python, typescript| if language == Language::Python { python } else { typescript };
    match value {
        Value::Null => choose("None", "null").into(),
        Value::Bool(true) => choose("True", "true").into(),
        Value::Bool(false) => choose("False", "false").into(),
        Value::Number(_) | Value::String(_) => value.to_json().to_string(),
        Value::Array(items) => format!("[{}]", list(items.iter().map(|item| literal(language, item)))),
        Value::Object(members) => object(language, members),
        Value::Secret(inner) => format!("pulumi.{}({})", choose("Output.secret", "secret"), literal(language, inner)),
        Value::Asset(asset) => {
            let (class, argument) = match &asset.source {
                AssetSource::Text(text) => ("StringAsset", text),
                AssetSource::Path(path) => ("FileAsset", path),
                AssetSource::Uri(uri) => ("RemoteAsset", uri),
            };
            format!("{}pulumi.asset.{class}({})", choose("", "new "), json!(argument))
        }
        Value::Unknown | Value::Archive(_) => panic!("a program has no literal for {value:?}"),
    }
}

fn object(language: Language, members: &Map) -> String {
    format!("{{{}}}", list(members.iter().map(|(key, value)| format!("{}: {}", json!(key), literal(language, value)))))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn snake_case(name: &str) -> String {
    name.chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]))
        .collect()
}
