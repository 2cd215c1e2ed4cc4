//! Changes made behind the stack's back.

use keelson_e2e::*;

use crate::{assert_at_rest, declare, upgrade, web_container, web_with};

for_release_and_chart!(
    edits_and_deletions_are_seen_and_repaired,
    an_edit_that_rules_out_the_manifests_entry_is_repaired,
    autoscaled_replicas_are_neither_drift_nor_reset,
    an_exempt_path_keeps_its_live_value
);

/// Refreshes, and asserts that something was found.
async fn assert_drifted(stack: &Driver) {
    let refresh = stack.refresh().await;
    assert!(!refresh.succeeds().changes().is_empty(), "{refresh}");
}

fn autoscaler() -> &'static str {
    "
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}"
}

async fn edits_and_deletions_are_seen_and_repaired(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", web_with("args: [serve]") + "  replicas: 1\n");
    chart.template("settings.yaml", config_map("settings", "x"));
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));
    stack.up().await.succeeds();
    let containers = |list: Json| json!({"spec": {"template": {"spec": {"containers": list}}}});

    // What the chart does not set is not drift.
    let sidecar = json!({"name": "proxy", "image": "proxy"});
    t.patch(
        "Deployment",
        "web",
        containers(json!([sidecar, {"name": "app", "image": "app", "args": ["serve"], "tty": true}])),
    )
    .await;
    t.patch("ConfigMap", "settings", json!({"metadata": {"labels": {"team": "a"}}, "data": {"more": "y"}})).await;
    assert_at_rest(&stack).await;

    t.patch("Deployment", "web", containers(json!([{"name": "app", "image": "app", "args": ["serve", "--debug"]}])))
        .await;
    assert_drifted(&stack).await;
    stack.up().await.succeeds();
    assert_eq!(web_container(&t).await["args"], json!(["serve"]));

    t.patch("Deployment", "web", json!({"spec": {"replicas": 0}})).await;
    t.delete("ConfigMap", "settings").await;
    assert_drifted(&stack).await;
    stack.up().await.succeeds();
    assert_eq!(t.get("Deployment", "web").await["spec"]["replicas"], 1);
    assert_eq!(t.get("ConfigMap", "settings").await["data"], json!({"value": "x"}));
    assert_at_rest(&stack).await;
}

async fn an_edit_that_rules_out_the_manifests_entry_is_repaired(resource: &str) {
    let t = Test::new().await;
    let env = json!([{"name": "POD", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}}]);
    let service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}";
    let chart = t.chart("app").template("web.yaml", web_with(&format!("env: {env}"))).template("service.yaml", service);
    let exempt = json!([{"paths": ["/spec/template/spec/containers/*/image"]}]);
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true, "ignoreDrift": exempt}));
    stack.up().await.succeeds();

    let container = json!({"name": "app", "image": "app:promoted", "env": [{"name": "POD", "value": "fixed"}]});
    t.patch("Deployment", "web", json!({"spec": {"template": {"spec": {"containers": [container]}}}})).await;
    t.patch("Service", "web", json!({"spec": {"ports": [{"name": "http", "port": 81}]}})).await;
    assert_drifted(&stack).await;
    stack.preview().await.succeeds();
    stack.up().await.succeeds().warns(["spec.ports", "env[0]"]);

    let (container, service) = (web_container(&t).await, t.get("Service", "web").await);
    assert_eq!((&container["env"], &container["image"]), (&env, &json!("app:promoted")));
    assert_eq!((&service["spec"]["ports"][0]["port"], &service["spec"]["ports"][1]), (&json!(80), &Json::Null));
    assert_at_rest(&stack).await;
}

async fn autoscaled_replicas_are_neither_drift_nor_reset(resource: &str) {
    let t = Test::new().await;
    let web = |image| deployment("web", image) + "  replicas: 1\n";
    let chart = t.chart("app").template("web.yaml", web("app:1")).template("autoscaler.yaml", autoscaler());
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));
    stack.up().await.succeeds();

    let scale = format!("{}/scale", t.path("Deployment", "web").await);
    t.api().patch(&scale, &json!({"spec": {"replicas": 2}})).await.unwrap();
    assert_at_rest(&stack).await;

    chart.template("web.yaml", web("app:2"));
    stack.up().await.succeeds();
    assert_eq!(web_container(&t).await["image"], "app:2");
    assert_eq!(t.get("Deployment", "web").await["spec"]["replicas"], 2);
}

#[tokio::test]
async fn replicas_stay_when_an_autoscaler_comes_and_return_when_it_goes() {
    let t = Test::new().await;
    let fixed = |replicas: u32| deployment("web", "app") + &format!("  replicas: {replicas}\n");
    let chart = t.chart("app").template("web.yaml", fixed(2));
    let stack = declare(&t, RELEASE, json!({"chart": chart, "skipAwait": true}));
    stack.up().await.succeeds();

    chart.template("web.yaml", deployment("web", "app")).template("autoscaler.yaml", autoscaler());
    stack.up().await.succeeds();
    assert_eq!(t.get("Deployment", "web").await["spec"]["replicas"], 2);

    chart.template("web.yaml", fixed(1)).remove("templates/autoscaler.yaml");
    stack.up().await.succeeds();
    assert_eq!(t.get("Deployment", "web").await["spec"]["replicas"], 1);
}

async fn an_exempt_path_keeps_its_live_value(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", web_with("args: [one]"));
    let exempt = json!([{"kind": "Deployment", "paths": ["/spec/template/spec/containers/*/image"]}]);
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true, "ignoreDrift": exempt}));
    stack.up().await.succeeds();

    let container = json!({"name": "app", "image": "app:promoted", "args": ["one"]});
    t.patch("Deployment", "web", json!({"spec": {"template": {"spec": {"containers": [container]}}}})).await;
    assert_at_rest(&stack).await;

    chart.template("web.yaml", web_with("args: [two]"));
    upgrade(&stack, &chart).await.succeeds();
    let container = web_container(&t).await;
    assert_eq!((&container["image"], &container["args"]), (&json!("app:promoted"), &json!(["two"])));
}

#[tokio::test]
async fn an_exempt_path_of_what_helm_3_wrote_is_no_change_in_a_preview() {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", web_with("args: [one]"));
    t.helm3().run(format!("install app {chart}")).await;
    let container = json!({"name": "app", "image": "app:promoted", "args": ["one"]});
    t.patch("Deployment", "web", json!({"spec": {"template": {"spec": {"containers": [container]}}}})).await;

    chart.template("web.yaml", web_with("args: [two]"));
    let exempt = json!([{"paths": ["/spec/template/spec/containers/*/image"]}]);
    let stack = declare(&t, RELEASE, json!({"chart": chart, "adopt": true, "ignoreDrift": exempt}));
    let preview = stack.preview().await;
    assert!(!preview.succeeds().says(["args"]).text().contains("image"), "{preview}");
}
