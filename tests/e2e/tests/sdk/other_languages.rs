//! Pulumi's own tools accept the plugin and its schema, which is the way in for Go, .NET and Java.

use std::fs;

use keelson_e2e::{Engine, Home, Json, Language, Stack, plugin_path, workspace};

#[tokio::test]
async fn pulumi_reads_the_schema_from_the_plugin_and_generates_an_sdk() {
    let committed: Json = serde_json::from_slice(&fs::read(workspace().join("schema/schema.json")).unwrap()).unwrap();
    let names = |schema: &Json, section: &str| schema[section].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    for engine in [Engine::Current, Engine::Oldest] {
        let stack = Stack::new(&Home::new(), engine, Language::Python).await;
        let served: Json =
            serde_json::from_str(&stack.cli(format!("package get-schema {}", plugin_path().display())).await).unwrap();
        for section in ["resources", "functions", "types"] {
            assert_eq!(names(&served, section), names(&committed, section));
        }
        // Of the generators, only Python's is in the language hosts that the tests install.
        stack.cli(format!("package gen-sdk {} --language python --out sdk", plugin_path().display())).await;
        let release = fs::read_to_string(stack.directory().join("sdk/python/pulumi_keelson/release.py")).unwrap();
        assert!(release.contains("kubernetes:helm.sh/v3:Release"));
    }
}
