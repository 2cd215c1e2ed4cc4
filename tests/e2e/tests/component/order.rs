//! What an object's step waits for, and what it must know of the objects that follow it.

use keelson_e2e::*;

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

#[tokio::test]
async fn an_object_with_depends_on_is_applied_once_those_are_ready_and_deleted_before_them() {
    let t = Test::new().await;
    let database = format!("apps/namespaces/{}/Deployment/database", t.id());
    let all = annotated(DEPENDS_ON, &database, config_map("schema", "1"))
        + &annotated(DEPENDS_ON, &format!("/namespaces/{}/ConfigMap/schema, {database}", t.id()), config_map("a", "1"))
        + &deployment("database", "sandbox/never-ready")
        + &crd(&t.group(), "Widget")
        + &custom_resource(&t.group(), "Widget", "w");
    let stack = t.driver();
    stack.declare(MANIFEST, "app", json!({"yaml": all, "timeout": 5})).preview().await.succeeds();
    stack.up().await.fails_with(["depends-on", "database"]);
    assert_eq!(t.names("ConfigMap").await, [""; 0]);

    t.script_pods("ready").await;
    stack.set("app", "timeout", 300).up().await.succeeds();
    stack.preview().await.changes_nothing();
    t.patch("ConfigMap", "schema", json!({"metadata": {"finalizers": ["keelson.test/hold"]}})).await;
    let destroy = stack.start_destroy();
    t.until("ConfigMap", "schema", |schema| schema["metadata"]["deletionTimestamp"].is_string()).await;
    assert!(t.exists("Deployment", "database").await && !t.exists("ConfigMap", "a").await);
    assert!(!t.exists("Widget", "w").await);
    t.patch("ConfigMap", "schema", json!({"metadata": {"finalizers": null}})).await;
    destroy.finish().await.succeeds();
}

#[tokio::test]
async fn a_depends_on_that_cannot_be_obeyed_is_a_warning() {
    let t = Test::new().await;
    let needing = |name: &str, other: &str| {
        annotated(DEPENDS_ON, &format!("/namespaces/{}/ConfigMap/{other}", t.id()), config_map(name, "1"))
    };
    let all = needing("hen", "egg") + &needing("egg", "hen") + &needing("lost", "elsewhere");
    let stack = t.driver();
    stack.declare(MANIFEST, "app", json!({"yaml": all + &annotated(DEPENDS_ON, "garbled", config_map("odd", "1"))}));
    stack.up().await.succeeds().warns(["cycle", "ConfigMap/elsewhere", "garbled"]);
    assert_eq!(t.names("ConfigMap").await, ["egg", "hen", "lost", "odd"]);
}

#[tokio::test]
async fn replicas_stay_when_an_autoscaler_arrives_in_the_same_update() {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", deployment("web", "app") + "  replicas: 2\n");
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "skipAwait": true})).up().await.succeeds();

    let spec =
        json!({"maxReplicas": 5, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}});
    let autoscaler = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec});
    chart.template("web.yaml", deployment("web", "app")).template("autoscaler.yaml", autoscaler.to_string());
    stack.up().await.succeeds();
    assert_eq!(t.get("Deployment", "web").await["spec"]["replicas"], 2);
    stack.refresh().await.changes_nothing();
}
