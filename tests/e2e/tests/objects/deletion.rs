//! Only proof counts as a deletion.

use keelson_e2e::*;

use crate::declare;

for_release_and_chart!(a_deletion_that_did_not_happen_is_sent_again);

/// A stack whose one resource makes the ConfigMap `settings`.
fn behind_a_proxy(t: &Test, resource: &str) -> (Proxy, Driver) {
    let chart = t.chart("app").template("settings.yaml", config_map("settings", "x"));
    let (proxy, stack) = (t.proxy(), declare(t, resource, json!({"chart": chart})));
    stack.connect(proxy.access());
    (proxy, stack)
}

fn deletes_settings(request: &Exchange) -> bool {
    request.method == "DELETE" && request.touches("settings")
}

async fn a_deletion_that_did_not_happen_is_sent_again(resource: &str) {
    let t = Test::new().await;
    let (proxy, stack) = behind_a_proxy(&t, resource);
    for fault in [Fault::Status(409), Fault::Reply(202, json!({"kind": "Status", "status": "Success"}))] {
        stack.up().await.succeeds();
        proxy.inject_once(fault, deletes_settings);
        stack.destroy().await.succeeds();
        assert!(!t.exists("ConfigMap", "settings").await);
    }
}

#[tokio::test]
async fn a_deletion_that_is_always_refused_fails_whatever_the_refusal_says() {
    let t = Test::new().await;
    let (proxy, stack) = behind_a_proxy(&t, CHART);
    stack.up().await.succeeds();

    let by_webhook = json!({
        "kind": "Status", "code": 404, "reason": "NotFound", "details": {"kind": "backups", "name": "settings"},
        "message": "admission webhook \"guard\" denied the request: backups \"settings\" not found",
    });
    for (fault, cause) in [(Fault::Status(409), "409"), (Fault::Reply(404, by_webhook), "backups")] {
        proxy.inject(move |request| deletes_settings(request).then(|| fault.clone()));
        stack.destroy().await.fails_with(["settings", cause]);
    }
}

#[tokio::test]
async fn a_list_that_hides_a_lingering_object_does_not_end_the_wait() {
    let t = Test::new().await;
    let (proxy, stack) = behind_a_proxy(&t, RELEASE);
    stack.up().await.succeeds();
    t.patch("ConfigMap", "settings", json!({"metadata": {"finalizers": ["example.com/backup"]}})).await;

    let empty = json!({"kind": "ConfigMapList", "metadata": {"resourceVersion": "1"}, "items": []});
    proxy.inject(move |request| {
        let fault = if request.is_watch() { Fault::ExpiredWatch } else { Fault::Reply(200, empty.clone()) };
        request.path.ends_with("/configmaps").then_some(fault)
    });
    let destroy = stack.start_destroy();
    let is_list = |request: &Exchange| request.path.ends_with("/configmaps") && !request.is_watch();
    let list = proxy.wait_for(is_list).await;
    let has_looked_again = || proxy.matching(|it| it.index > list.index && it.touches("settings")).len() > 1;
    eventually("the wait ends or goes on", async || destroy.is_finished() || has_looked_again()).await;
    assert!(!destroy.is_finished());
    t.patch("ConfigMap", "settings", json!({"metadata": {"finalizers": null}})).await;
    destroy.finish().await.succeeds();
}
