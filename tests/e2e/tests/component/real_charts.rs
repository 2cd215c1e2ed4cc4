//! Public charts, from preview to destroy.

use keelson_e2e::*;

async fn goes_through_its_life(stack: &Driver) {
    stack.preview().await.succeeds();
    stack.up().await.succeeds();
    stack.preview().await.changes_nothing();
    stack.refresh().await.changes_nothing();
    stack.destroy().await.succeeds();
}

/// They have webhooks and fixed names, so they share a cluster of their own, one at a time.
#[tokio::test]
async fn public_charts_install_show_no_changes_and_are_destroyed() {
    let Some(charts) = shared_charts() else { return };
    let t = Test::isolated().await;
    let cert_manager = json!({"crds": {"enabled": true, "keep": false}});
    for (name, values) in [
        ("cert-manager", cert_manager),
        ("ingress-nginx", json!({"controller": {"service": {"type": "ClusterIP"}}})),
        ("bitnami-redis", json!({"replica": {"replicaCount": 1}})),
        ("kube-prometheus-stack", json!({})),
    ] {
        let stack = t.driver();
        stack.chart("app", json!({"chart": charts.join(name).join("chart.tgz"), "values": values}));
        goes_through_its_life(&stack).await;
    }

    let chart = charts.join("cert-manager/chart.tgz");
    let yaml =
        t.helm4().run(format!("template app {} -n {} --set crds.enabled=true", chart.display(), t.namespace())).await;
    let stack = t.driver();
    stack.declare(MANIFEST, "app", json!({"yaml": yaml}));
    goes_through_its_life(&stack).await;
}

#[tokio::test]
async fn crds_of_a_removed_api_fail_at_once_as_a_chart_and_as_a_manifest() {
    let Some(chart) = shared_chart("cert-manager-0.16") else { return };
    let t = Test::new().await;
    let yaml = t.helm4().run(format!("template app {} --set installCRDs=true", chart.display())).await;
    for (type_token, inputs) in
        [(CHART, json!({"chart": chart, "set": ["installCRDs=true"]})), (MANIFEST, json!({"yaml": yaml}))]
    {
        let stack = t.driver();
        stack.declare(type_token, "app", inputs).preview().await.fails_with(["apiextensions.k8s.io/v1beta1"]);
        stack.up().await.fails_with(["apiextensions.k8s.io/v1beta1"]);
    }
    assert_eq!(t.names("Deployment").await, [""; 0]);
}
