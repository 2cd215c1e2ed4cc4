//! Many releases at once, over a bad connection.

use keelson_e2e::*;

const RELEASES: usize = 100;

#[tokio::test]
async fn a_hundred_releases_deploy_through_throttling_and_resets_while_one_is_stuck() {
    let t = Test::new().await;
    let small = t.chart("small").template("settings.yaml", config_map("{{ .Release.Name }}", "here"));
    let stuck = t.chart("stuck").template("web.yaml", deployment("web", "sandbox/never-ready"));
    let proxy = t.proxy();
    let mut random = fastrand::Rng::with_seed(1);
    proxy.inject(move |_| match random.u8(..100) {
        0..8 => Some(Fault::Throttle(1)),
        8..10 => Some(Fault::Reset),
        10..12 => Some(Fault::LostReply),
        _ => None,
    });
    t.use_kubeconfig(proxy.access());
    let stack = t.stack(Language::Python).await;
    stack.release("stuck", json!({"chart": stuck}));
    for number in 0..RELEASES {
        stack.release(&format!("app-{number}"), json!({"chart": small}));
    }

    let up = stack.start("up --parallel 100");
    let deployed = format!("/api/v1/namespaces/{}/secrets?labelSelector=status=deployed", t.namespace());
    let count = async || t.api().list_metadata(&deployed).await.unwrap().len();
    eventually("the others are deployed", async || count().await == RELEASES).await;
    assert_eq!(t.history("stuck").await, ["pending-install"]);

    t.script_pods("ready").await;
    up.finish().await.succeeds();
    assert_eq!(count().await, RELEASES + 1);
    assert!(proxy.matching(|exchange| exchange.fault.is_some()).len() > 20);
}
