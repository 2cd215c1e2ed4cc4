//! The main job, on a real chart.

use std::path::Path;

use keelson_e2e::*;
use keelson_sandbox::KUBERNETES_VERSION;

in_both_languages!(cert_manager_goes_from_preview_to_destroy);
async fn cert_manager_goes_from_preview_to_destroy(language: Language) {
    let Some(chart) = shared_chart("cert-manager") else { return };
    let t = Test::isolated().await;
    let proxy = t.proxy();
    t.use_kubeconfig(proxy.access());
    let stack = t.stack(language).await;
    stack.release("certs", json!({"chart": chart, "values": {"crds": {"enabled": true}}}));

    stack.preview().await.does(Op::Create, "certs");
    assert!(!proxy.requests().is_empty() && proxy.writes().is_empty(), "{:#?}", proxy.writes());

    stack.up().await.does(Op::Create, "certs");
    assert_eq!(count_with_condition(&t, "CustomResourceDefinition", "Established").await, 6);
    assert_eq!(count_with_condition(&t, "Deployment", "Available").await, 3);
    assert_helm_agrees(&t, &chart, "crds.enabled=true", 1).await;
    stack.preview().await.changes_nothing();

    stack.set("certs", "values", json!({"crds": {"enabled": true}, "replicaCount": 2}));
    stack.up().await.does(Op::Update, "certs");
    assert_eq!(t.get("Deployment", "certs-cert-manager").await["status"]["readyReplicas"], 2);
    assert_helm_agrees(&t, &chart, "crds.enabled=true,replicaCount=2", 2).await;
    stack.refresh().await.changes_nothing();

    stack.destroy().await.does(Op::Delete, "certs");
    assert_eq!(t.helm4().json("list").await, json!([]));
    for kind in ["Deployment", "Service", "Secret", "ValidatingWebhookConfiguration"] {
        assert_eq!(t.names(kind).await, [""; 0], "{kind}");
    }
}

async fn count_with_condition(t: &Test, kind: &str, condition: &str) -> usize {
    let objects = t.list(kind).await;
    let conditions = objects.iter().filter_map(|object| object["status"]["conditions"].as_array()).flatten();
    conditions.filter(|found| found["type"] == condition && found["status"] == "True").count()
}

async fn assert_helm_agrees(t: &Test, chart: &Path, values: &str, revision: u32) {
    std::fs::copy(chart, t.directory().join("chart.tgz")).unwrap();
    let template = format!("template certs chart.tgz --set {values} --kube-version {KUBERNETES_VERSION}");
    let everything = documents(&t.helm4().run(&template).await);
    let manifest = documents(&t.helm4().run(format!("{template} --no-hooks")).await);
    let hooks: Vec<_> = everything.into_iter().filter(|document| !manifest.contains(document)).collect();
    assert!(!hooks.is_empty());

    for helm in HelmVersion::ALL.map(|version| t.helm(version)) {
        let listed = &helm.json("list").await[0];
        assert_eq!((&listed["status"], &listed["revision"]), (&json!("deployed"), &json!(revision.to_string())));
        assert!(documents(&helm.run("get manifest certs").await) == manifest, "{helm:?} gets another manifest");
        assert_eq!(documents(&helm.run("get hooks certs").await), hooks);
    }
    if revision == 1 {
        let status = t.helm4().json("status certs").await;
        let job = status["hooks"].as_array().unwrap().iter().find(|hook| hook["kind"] == "Job").unwrap();
        assert_eq!(job["last_run"]["phase"], "Succeeded");
    }
}
