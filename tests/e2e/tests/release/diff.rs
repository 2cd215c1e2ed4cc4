//! What counts as a change.

use keelson_e2e::*;

use crate::{installed, settings_chart, value_of};

#[tokio::test]
async fn a_local_chart_changes_with_its_content_and_nothing_else() {
    let t = Test::new().await;
    let chart = settings_chart(&t).file(".helmignore", "*.bak\n");
    let stack = installed(&t, json!({"chart": chart})).await;

    settings_chart(&t).file("notes.bak", "ignored");
    let moved = t.directory().join("moved");
    std::fs::rename(chart.path(), &moved).unwrap();
    stack.set("app", "chart", &moved).up().await.changes_nothing();

    t.write("moved/templates/settings.yaml", config_map("settings", "edited"));
    stack.up().await.does(Op::Update, "app");
    assert_eq!(value_of(&t, "settings").await, "edited");
}

#[tokio::test]
async fn options_that_do_not_affect_the_objects_make_no_revision() {
    let t = Test::new().await;
    let chart = settings_chart(&t).template("random.yaml", config_map("random", "{{ randAlphaNum 9 }}"));
    let stack = installed(&t, json!({"chart": chart})).await;
    let options = json!({
        "chart": chart, "timeout": 77, "atomic": true, "maxHistory": 3, "skipAwait": true, "createNamespace": true,
        "name": "app", "namespace": t.id(), "values": {}, "set": [], "skipCrds": false, "version": "1.0.0",
    });
    stack.release("app", options).up().await.changes_nothing();
    assert_eq!(t.history("app").await, ["deployed"]);
}

#[tokio::test]
async fn a_removed_value_returns_to_the_default() {
    let t = Test::new().await;
    let stack = installed(&t, json!({"chart": settings_chart(&t), "values": {"value": "mine"}})).await;
    stack.set("app", "values", Json::Null).up().await.does(Op::Update, "app");
    assert_eq!(value_of(&t, "settings").await, "default");
}

#[tokio::test]
async fn a_values_file_changes_with_its_content() {
    let t = Test::new().await;
    let file = t.write("values.yaml", "value: one");
    let stack = installed(&t, json!({"chart": settings_chart(&t), "valueYamlFiles": [file_asset(&file)]})).await;
    stack.set("app", "valueYamlFiles", [text_asset("value: one")]).preview().await.changes_nothing();

    for (value, input) in [("two", file_asset(&file)), ("three", json!(file)), ("four", json!(file))] {
        t.write("values.yaml", format!("value: {value}"));
        stack.set("app", "valueYamlFiles", [input]).up().await.does(Op::Update, "app");
        assert_eq!(value_of(&t, "settings").await, value);
    }
}

#[tokio::test]
async fn null_and_empty_values_override_defaults_as_in_helm() {
    let t = Test::new().await;
    let chart = t.chart("app").values("{a: x, b: [1], c: {k: v}, d: text, e: true, f: 7, g: {k: v, l: w}}");
    chart.template("all.yaml", config_map("all", "{{ toJson .Values | b64enc }}"));
    let values = json!({"a": null, "b": [], "c": {}, "d": "", "e": false, "f": 0, "g": {"k": null}, "new": null});
    let file = t.write("values.json", values.to_string());
    let expected = documents(&t.helm4().run(format!("template app {chart} -f {}", file.display())).await);

    for inputs in
        [json!({"chart": chart, "values": values}), json!({"chart": chart, "valueYamlFiles": [file_asset(&file)]})]
    {
        let stack = installed(&t, inputs).await;
        assert_eq!(value_of(&t, "all").await, expected[0]["data"]["value"]);
        assert_eq!(t.helm4().json("get values app").await, values);
        stack.destroy().await.succeeds();
    }
}
