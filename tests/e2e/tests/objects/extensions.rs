//! Aggregated APIs and webhooks that do not answer.

use keelson_e2e::*;

use crate::{assert_at_rest, declare};

#[tokio::test]
async fn a_broken_aggregated_api_stops_only_what_needs_it() {
    let t = Test::isolated().await;
    t.apply(json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.broken.example.com"},
        "spec": {
            "group": "broken.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
            "insecureSkipTLSVerify": true, "service": {"name": "missing", "namespace": t.id()},
        },
    }))
    .await;
    let is_listed = async || t.api().text("/apis").await.is_ok_and(|groups| groups.contains("broken.example.com"));
    eventually("the API is registered", is_listed).await;

    let chart = t.chart("app").template("settings.yaml", config_map("settings", "x"));
    let stack = declare(&t, RELEASE, json!({"chart": chart}));
    stack.up().await.succeeds();
    assert_at_rest(&stack).await;

    chart.template("thing.yaml", custom_resource("broken.example.com", "Thing", "one"));
    stack.up().await.fails_with(["broken.example.com/v1"]);
    stack.destroy().await.succeeds();
}

#[tokio::test]
async fn an_instance_is_tried_again_until_its_webhook_answers() {
    let t = Test::new().await;
    let chart = t.chart("app").crd("widgets.yaml", crd(&t.group(), "Widget"));
    chart.template("one.yaml", custom_resource(&t.group(), "Widget", "one"));
    let name = t.unique("guard");
    // It covers only this test's own group, and its Service does not exist.
    t.apply(json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": name},
        "webhooks": [{
            "name": "guard.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "clientConfig": {"service": {"name": "guard", "namespace": t.id()}},
            "rules": [{"apiGroups": [t.group()], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]}],
        }],
    }))
    .await;

    let up = declare(&t, RELEASE, json!({"chart": chart})).start_up();
    up.wait_for_log("waiting for a webhook").await;
    t.delete("admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration", &name).await;
    up.finish().await.succeeds();
    assert!(t.exists(&format!("{}/v1/Widget", t.group()), "one").await);
}
