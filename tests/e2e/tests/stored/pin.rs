//! Makes a fixture, with the plugin that `KEELSON_PLUGIN` names.

use std::fs::File;
use std::io::Write;

use keelson_e2e::*;

use crate::fixture::{Fixture, OBJECTS, STATE, all_objects};

/// Names the fixture's directory, which must hold a project and nothing that was pinned.
const FIXTURE_VARIABLE: &str = "KEELSON_PIN";

const TYPES: [&str; 13] = [
    "Release",
    "Chart",
    "Manifest",
    "Object",
    "Crd",
    "CrdSet",
    "State",
    "Begin",
    "End",
    "KeptValues",
    "IgnoredInputs",
    "Barrier",
    "InheritedHook",
];

#[tokio::test]
#[ignore = "makes a fixture if KEELSON_PIN names one"]
async fn pin_a_format() {
    let Ok(name) = std::env::var(FIXTURE_VARIABLE) else {
        let _ = writeln!(std::io::stderr(), "skipped: {FIXTURE_VARIABLE} names no fixture to make");
        return;
    };
    let fixture = Fixture::named(&name);
    assert!(!fixture.directory.join(STATE).exists(), "{name} is pinned already");
    let t = Test::isolated().await;
    let (stack, _proxy) = fixture.project(&t).await;

    // With these to take over, the Chart has a kept value and an inherited hook.
    for (name, annotations) in [("moved", json!({})), ("moved-hook", json!({"helm.sh/hook": "pre-install"}))] {
        let secret = json!({"metadata": {"name": name, "annotations": annotations}, "stringData": {"password": name}});
        t.api().create("/api/v1/namespaces/default/secrets?fieldManager=pulumi-kubernetes", &secret).await.unwrap();
    }
    for edition in [1, 2] {
        stack.cli(format!("config set edition {edition}")).await;
        stack.up().await.succeeds();
    }
    stack.preview().await.changes_nothing();

    let state: Json = serde_json::from_str(&stack.cli("stack export --show-secrets").await).unwrap();
    let mut resources = state["deployment"]["resources"].as_array().unwrap().clone();
    for wanted in TYPES.map(|name| format!(":{name}")) {
        assert!(resources.iter().any(|it| it["type"].as_str().unwrap().ends_with(&wanted)), "there is no {wanted}");
    }
    for resource in &mut resources {
        // The engine's notes of where the program is.
        resource.as_object_mut().unwrap().retain(|key, _| key != "sourcePosition" && key != "stackTrace");
    }
    for (file, items) in [(OBJECTS, all_objects(&t).await), (STATE, resources)] {
        let lines: Vec<_> = items.iter().map(Json::to_string).collect();
        writeln!(File::create_new(fixture.directory.join(file)).unwrap(), "[\n{}\n]", lines.join(",\n")).unwrap();
    }
}
