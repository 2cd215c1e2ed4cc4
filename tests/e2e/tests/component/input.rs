//! What a chart or a file may ask of the plugin: only so much memory, and no request.

use keelson_e2e::*;
use keelson_sandbox::web::{Reply, WebServer};

const BUDGET: &str = "memory budget";

/// A ConfigMap of a few lines that takes about 70 MiB once it is parsed.
fn swelling(name: &str) -> String {
    config_map(name, "1") + &format!("few: &few [{}]\nmany: [{}]\n", "{a: 1},".repeat(1000), "*few,".repeat(100))
}

#[tokio::test]
async fn input_that_is_too_large_is_refused_and_the_plugin_lives() {
    let t = Test::new().await;
    let chart = t.chart("app");
    std::fs::File::create(t.directory().join("huge.yaml")).unwrap().set_len(5 << 30).unwrap();
    t.write("swelling.yaml", swelling("a"));
    for resource in [RELEASE, CHART] {
        let stack = t.driver();
        stack.limit_memory(4 << 30).declare(resource, "app", json!({"chart": chart, "valueYamlFiles": ["huge.yaml"]}));
        stack.preview().await.fails_with(["huge.yaml", "limit of 128 MiB"]);
        stack.set("app", "valueYamlFiles", secret(json!(["swelling.yaml", "swelling.yaml"])));
        stack.preview().await.fails_with([BUDGET]);
    }
    let stack = t.driver();
    stack.limit_memory(4 << 30).declare(MANIFEST, "all", json!({"files": ["/dev/zero"]}));
    stack.preview().await.fails_with(["/dev/zero", "limit of 128 MiB"]);
    (0..100).for_each(|number| drop(t.write(&format!("k8s/{number}.yaml"), swelling(&format!("a{number}")))));
    stack.set("all", "files", ["k8s/*.yaml"]).preview().await.fails_with(["k8s/", BUDGET]);

    let doubling: Vec<_> =
        (0..40).map(|it| json!({"op": "copy", "from": "/data", "path": format!("/data/{it}")})).collect();
    stack.declare(
        MANIFEST,
        "all",
        json!({"yaml": config_map("a", "1"), "patches": [{"target": {}, "json": doubling}]}),
    );
    stack.preview().await.fails_with(["patches[0]", BUDGET]);
}

#[tokio::test]
async fn a_schemas_reference_gets_no_request_unless_asked_for() {
    let t = Test::new().await;
    let server = WebServer::start(None, |_| Reply::ok(&br#"{"type": "number"}"#[..])).unwrap();
    let schema = json!({"properties": {"a": {"$ref": format!("{}/a.json", server.url())}}});
    let chart = t.chart("app").file("values.schema.json", schema.to_string());
    let inputs = json!({"chart": chart, "values": {"a": "text"}});
    for resource in [RELEASE, CHART] {
        let stack = t.driver();
        stack.declare(resource, "app", inputs.clone()).preview().await.succeeds().warns(["a.json", "fetchSchemaRefs"]);
        stack.invoke("template", inputs.clone()).await.unwrap();
        assert!(server.take_requests().is_empty());
        stack.set("app", "fetchSchemaRefs", true).preview().await.fails_with(["a:", "number"]);
        assert!(!server.take_requests().is_empty());
    }
}

#[tokio::test]
async fn a_record_whose_values_are_too_large_is_not_imported_but_can_be_adopted() {
    let t = Test::new().await;
    let chart = t.chart("app");
    let values = t.write("values.json", json!({"many": vec![json!({"a": 1}); 200_000]}).to_string());
    t.helm4().run(format!("install app {chart} --values {}", values.display())).await;
    let stack = t.driver();
    stack.import(RELEASE, "app", &format!("{}/app", t.id())).await.fails_with([BUDGET, "`adopt`"]);
    stack.release("app", json!({"chart": chart, "adopt": true})).up().await.succeeds();
}
