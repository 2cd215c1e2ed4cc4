//! What many objects, or large ones, ask of the connection.

use std::time::Duration;

use keelson_e2e::*;

use crate::{declare, with_documents};

for_release_and_chart!(many_unready_objects_share_a_watch);

async fn many_unready_objects_share_a_watch(resource: &str) {
    let t = Test::new().await;
    let (proxy, names) = (t.proxy(), (0..40).map(|number| format!("map-{number}")).collect::<Vec<_>>());
    let text: String = names.iter().map(|name| config_map(name, "1")).collect();
    let inputs = json!({"waitFor": [{"jsonPath": "{.data.done}"}]});
    let running = declare(&t, resource, with_documents(&t, resource, &text, inputs)).connect(proxy.access()).start_up();
    proxy.wait_for(|it| it.is_watch() && it.parameter("fieldSelector").is_none()).await;
    for name in &names[1..] {
        t.patch("ConfigMap", name, json!({"data": {"done": "yes"}})).await;
    }
    assert!(!running.is_finished());
    t.patch("ConfigMap", &names[0], json!({"data": {"done": "yes"}})).await;
    running.finish().await.succeeds();
    assert!(proxy.matching(Exchange::is_watch).len() <= 17);
}

#[tokio::test]
async fn those_whose_shared_watch_is_refused_or_failing_get_their_own() {
    tokio::join!(each_gets_its_own_watch(403), each_gets_its_own_watch(500));
}

async fn each_gets_its_own_watch(code: u16) {
    let t = Test::new().await;
    let (proxy, names) = (t.proxy(), (0..20).map(|number| format!("map-{number}")).collect::<Vec<_>>());
    let is_of_all = |it: &Exchange| it.path.ends_with("/configmaps") && it.parameter("fieldSelector").is_none();
    proxy.inject(move |it| is_of_all(it).then_some(Fault::Status(code)));
    let text: String = names.iter().map(|name| config_map(name, "1")).collect();
    let inputs = json!({"waitFor": [{"jsonPath": "{.data.done}"}]});
    let running = declare(&t, RELEASE, with_documents(&t, RELEASE, &text, inputs)).connect(proxy.access()).start_up();
    eventually("each has its watch", async || proxy.matching(Exchange::is_watch).len() >= names.len()).await;
    for name in &names {
        t.patch("ConfigMap", name, json!({"data": {"done": "yes"}})).await;
    }
    running.finish().await.succeeds();
}

#[tokio::test]
async fn max_requests_in_flight_is_the_width_of_one_resource() {
    for width in [4, 40] {
        let t = Test::new().await;
        let (proxy, is_read) = (t.proxy(), |it: &Exchange| it.touches("configmaps") && !it.is_write());
        proxy.inject(move |it| {
            is_read(it).then_some(Fault::Delay(Duration::from_millis(if width > 4 { 3000 } else { 50 })))
        });
        let text: String = (0..50).map(|number| config_map(&format!("map-{number}"), "1")).collect();
        let stack = declare(&t, RELEASE, with_documents(&t, RELEASE, &text, json!({})));
        stack.connect(proxy.access()).configure("maxRequestsInFlight", width).up().await.succeeds();
        assert!((width / 2..=width).contains(&proxy.peak(is_read).requests), "{width}");
    }
}

#[tokio::test]
async fn what_is_filled_in_between_the_plan_and_the_write_stays() {
    let t = Test::new().await;
    let (proxy, text) = (t.proxy(), config_map("a", "{{ .Values.n }}") + "  injected: ''\n");
    let stack = declare(&t, RELEASE, with_documents(&t, RELEASE, &text, json!({})));
    stack.connect(proxy.access()).up().await.succeeds();

    let is_lock = |it: &Exchange| it.is_write() && it.path.ends_with("/secrets");
    proxy.clear();
    proxy.inject_once(Fault::Delay(Duration::from_secs(3)), is_lock);
    let running = stack.set("app", "values", json!({"n": 2})).start_up();
    proxy.wait_for(is_lock).await;
    t.patch("ConfigMap", "a", json!({"data": {"injected": "theirs"}})).await;
    running.finish().await.succeeds();
    assert_eq!(t.get("ConfigMap", "a").await["data"], json!({"value": "2", "injected": "theirs"}));
}

#[tokio::test]
async fn large_replies_are_compressed_unless_the_kubeconfig_says_not_to() {
    let t = Test::new().await;
    let (proxy, size) = (t.proxy(), 400_000);
    let text = config_map("large", &"x".repeat(size));
    let stack = declare(&t, RELEASE, with_documents(&t, RELEASE, &text, json!({})));
    stack.up().await.succeeds();
    for is_disabled in [false, true] {
        let mut kubeconfig = proxy.access().kubeconfig_json();
        kubeconfig["clusters"][0]["cluster"]["disable-compression"] = is_disabled.into();
        proxy.clear();
        stack.configure("kubeconfig", kubeconfig.to_string()).up().await.succeeds();
        stack.refresh().await.changes_nothing();
        let largest = proxy.matching(|it| it.path.ends_with("/large")).iter().map(|it| it.response_bytes).max();
        assert_eq!(largest.unwrap() > size, is_disabled);
    }
}

#[tokio::test]
async fn many_unbound_claims_read_their_class_together() {
    let t = Test::new().await;
    let (proxy, class) = (t.proxy(), t.unique("class"));
    let text: String = (0..20).map(|number| claim(&format!("data-{number}"), &class, "1Gi")).collect();
    t.apply(storage_class(&class, false) + "volumeBindingMode: WaitForFirstConsumer\n").await;
    declare(&t, RELEASE, with_documents(&t, RELEASE, &text, json!({}))).connect(proxy.access()).up().await.succeeds();
    assert_eq!(proxy.matching(|it| it.touches("storageclasses")).len(), 2, "once for the plan, once for the wait");
}

for_release_and_chart!(a_crd_whose_kind_is_served_by_another_is_not_established);

async fn a_crd_whose_kind_is_served_by_another_is_not_established(resource: &str) {
    let t = Test::new().await;
    let first = crd(&t.group(), "Widget");
    t.apply(&first).await;
    let is_served = async || t.api().get(&format!("/apis/{}/v1", t.group())).await.is_ok_and(|it| it.is_some());
    eventually("the first CRD is served", is_served).await;
    let second = first.replace("widgets", "gadgets");
    let up = declare(&t, resource, with_documents(&t, resource, &second, json!({}))).up().await;
    up.fails_with(["gadgets", "its names were not accepted"]);
}
