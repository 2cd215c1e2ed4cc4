//! What the generator cannot do is an error that names the place.

use keelson_sdk_gen::Package;
use serde_json::{Value, json};

/// The error for a package named `p` with these sections.
#[track_caller]
fn assert_refused(mut schema: Value, words: &[&str]) {
    for (key, value) in [("name", "p"), ("version", "1.0.0")] {
        schema.as_object_mut().unwrap().entry(key).or_insert(value.into());
    }
    let generated = Package::parse(&schema.to_string()).and_then(|package| package.nodejs().and(package.python()));
    let error = generated.expect_err("the schema is refused").to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{error:?} lacks one of {words:?}");
}

fn with_inputs(inputs: Value) -> Value {
    json!({"resources": {"p:index:R": {"inputProperties": inputs}}})
}

#[test]
fn an_unsupported_key_is_not_ignored() {
    assert_refused(json!({"resources": {"p:index:R": {"methods": {}}}}), &["resources.p:index:R", "`methods`"]);
    assert_refused(json!({"functions": {"p:index:f": {"multiArgumentInputs": []}}}), &["p:index:f", "multiArgument"]);
    assert_refused(with_inputs(json!({"a": {"type": "string", "const": "x"}})), &["inputProperties.a", "`const`"]);
}

#[test]
fn a_type_that_cannot_be_resolved_is_named() {
    let place = "resources.p:index:R.inputProperties.a";
    assert_refused(with_inputs(json!({"a": {"$ref": "#/types/p:index:Gone"}})), &[place, "p:index:Gone"]);
    assert_refused(with_inputs(json!({"a": {"$ref": "/aws/v6.0.0/schema.json#/types/aws:x:Y"}})), &[place, "aws"]);
    assert_refused(with_inputs(json!({"a": {"type": "array", "items": {"type": "date"}}})), &["a.items", "`date`"]);
    assert_refused(with_inputs(json!({"a": {"type": "array"}})), &[place, "`items`"]);
    assert_refused(with_inputs(json!({"a": {}})), &[place, "`type`"]);
}

#[test]
fn a_schema_that_contradicts_itself_is_refused() {
    assert_refused(with_inputs(json!({"a": {"type": "integer", "default": "1"}})), &["inputProperties.a", "default"]);
    assert_refused(json!({"resources": {"p:index:R": {"requiredInputs": ["a"]}}}), &["inputProperties", "`a`"]);
    assert_refused(json!({"types": {"p:index:E": {"type": "string", "enum": [{"value": 1}]}}}), &["types.p:index:E"]);
    assert_refused(json!({"resources": {"p:index:R": {"properties": {"id": {"type": "string"}}}}}), &["properties.id"]);
}

#[test]
fn modules_and_other_packages_are_refused() {
    assert_refused(json!({"resources": {"p:storage:R": {}}}), &["resources.p:storage:R", "p:index:Name"]);
    assert_refused(json!({"functions": {"q:index:f": {}}}), &["functions.q:index:f"]);
}

#[test]
fn names_that_would_collide_are_both_named() {
    let text = json!({"type": "string"});
    assert_refused(with_inputs(json!({"caFile": text, "ca_file": text})), &["Python", ".caFile", ".ca_file"]);
    let schema = json!({"resources": {"p:index:R": {}}, "types": {"p:index:RArgs": {"type": "object"}}});
    assert_refused(schema, &["types.p:index:RArgs", "resources.p:index:R"]);
}

#[test]
fn a_package_name_cannot_lead_out_of_the_directory() {
    assert_refused(json!({"language": {"python": {"packageName": "../x"}}}), &["language.python.packageName"]);
}

#[test]
fn a_version_must_suit_both_registries() {
    assert_refused(json!({"version": "1.0.0-nightly"}), &["version", "-rc.N"]);
    let files = Package::parse(r#"{"name": "p", "version": "1.2.0-rc.3"}"#).unwrap().python().unwrap();
    assert!(files.iter().any(|file| file.path == "pyproject.toml" && file.text.contains(r#"version = "1.2.0rc3""#)));
}
