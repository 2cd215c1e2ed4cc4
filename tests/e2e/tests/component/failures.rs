//! A Chart that runs out of time, or cannot read its cluster.

use keelson_e2e::*;

#[tokio::test]
async fn the_time_that_a_hook_takes_counts_against_the_timeout_of_the_wait() {
    let t = Test::new().await;
    let all = hook("pre-install", job("slow", "sandbox/exit-0:2s")) + &deployment("web", "sandbox/never-ready");
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all), "timeout": 12}));
    let error = stack.up().await.fails_with(["timed out after", "Deployment"]).fails();
    assert!(!error.contains("after 12s"), "{error}");
}

#[tokio::test]
async fn no_failure_to_read_removes_a_child_from_state() {
    let t = Test::new().await;
    let chart = t.chart("app").template("map.yaml", config_map("{{ .Release.Name }}", "1"));
    let statuses = [401, 403, 429, 500].map(Fault::Status);
    let faults = statuses.into_iter().chain([Fault::Reset, Fault::ForeignNotFound]);
    let trials = faults.enumerate().map(async |(index, fault)| {
        let (proxy, stack) = (t.proxy(), t.driver());
        stack.connect(proxy.access()).chart(&format!("app{index}"), json!({"chart": chart, "timeout": 10}));
        stack.up().await.succeeds();
        let before = stack.resources();

        proxy.inject(move |request| request.touches("configmaps").then(|| fault.clone()));
        stack.refresh().await.fails();
        assert_eq!(stack.resources(), before);
    });
    futures::future::join_all(trials).await;
}
