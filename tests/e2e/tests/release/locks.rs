//! Interrupted runs, and two runs at once.

use keelson_e2e::*;

use crate::{installed, relabel, settings_chart, value_of, web_chart};

/// Starts an `up` that stays in its wait until pods are scripted otherwise.
async fn start_stuck(t: &Test, stack: &Driver) -> Running {
    stack.set("app", "values", json!({"image": "sandbox/never-ready"}));
    let running = stack.start_up();
    let is_stuck = |web: &Json| web["spec"]["template"]["spec"]["containers"][0]["image"] == "sandbox/never-ready";
    t.until("Deployment", "web", is_stuck).await;
    running
}

#[tokio::test]
async fn a_killed_first_install_is_resumed() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.release("app", json!({"chart": web_chart(&t)}));
    let running = start_stuck(&t, &stack).await;
    running.kill();
    running.finish().await.fails();
    assert!(!stack.has("app"));
    assert_eq!(t.history("app").await, ["pending-install"]);

    stack.set("app", "values", Json::Null).preview().await.does(Op::Create, "app");
    stack.up().await.succeeds();
    assert_eq!(t.history("app").await, ["failed", "deployed"]);
}

#[tokio::test]
async fn a_killed_upgrade_is_seen_even_after_the_program_is_changed_back() {
    let t = Test::new().await;
    let stack = installed(&t, json!({"chart": web_chart(&t)})).await;
    let running = start_stuck(&t, &stack).await;
    running.kill();
    running.finish().await.fails();

    stack.set("app", "values", Json::Null).up().await.does(Op::Update, "app");
    assert_eq!(t.history("app").await, ["superseded", "failed", "deployed"]);
    assert_eq!(t.get("Deployment", "web").await["spec"]["template"]["spec"]["containers"][0]["image"], "sandbox/ready");
}

#[tokio::test]
async fn a_cancelled_install_is_marked_failed_stays_in_state_and_is_not_undone() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.release("app", json!({"chart": web_chart(&t), "atomic": true}));
    let running = start_stuck(&t, &stack).await;
    running.cancel().await;
    running.finish().await.fails_with(["cancelled"]);
    assert!(stack.has("app"));
    assert_eq!(t.history("app").await, ["failed"]);
}

#[tokio::test]
async fn a_second_run_waits_for_a_live_one_and_never_steals() {
    let t = Test::new().await;
    let stack = installed(&t, json!({"chart": web_chart(&t)})).await;
    let (impatient, patient) = (stack.fork(), stack.fork());
    let first = start_stuck(&t, &stack).await;

    impatient.set("app", "timeout", 3).up().await.fails_with(["another operation is in progress"]);
    let second = patient.set("app", "values", json!({"value": "second"})).start_up();
    second.wait_for_log("waiting for another operation").await;
    assert_eq!(t.history("app").await, ["deployed", "pending-upgrade"]);

    t.script_pods("ready").await;
    first.finish().await.succeeds();
    second.finish().await.succeeds();
    assert_eq!(t.history("app").await, ["superseded", "superseded", "deployed"]);
    assert_eq!(value_of(&t, "settings").await, "second");
}

#[tokio::test]
async fn a_run_keeps_its_heartbeat_up_and_stops_when_its_lock_is_taken() {
    const RECORD: &str = "sh.helm.release.v1.app.v1";
    const HEARTBEAT: &str = "keelson.dev/heartbeat";
    let t = Test::new().await;
    let stack = t.driver();
    stack.release("app", json!({"chart": web_chart(&t)}));
    let running = start_stuck(&t, &stack).await;
    let first = t.get("Secret", RECORD).await["metadata"]["annotations"][HEARTBEAT].take();
    t.until("Secret", RECORD, |record| record["metadata"]["annotations"][HEARTBEAT] != first).await;

    t.patch("Secret", RECORD, json!({"metadata": {"annotations": {HEARTBEAT: null}}})).await;
    t.script_pods("ready").await;
    running.finish().await.fails_with(["another run took over"]);
    assert_eq!(t.history("app").await, ["pending-install"]);
}

#[tokio::test]
async fn a_lock_of_the_helm_cli_is_taken_over_once_it_is_older_than_the_timeout() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    let stack = installed(&t, json!({"chart": chart})).await;
    t.helm4().run(format!("upgrade app {chart} --set value=theirs")).await;
    relabel(&t, 2, json!({"status": "pending-upgrade"})).await;

    let running = stack.start_up();
    running.wait_for_log("waiting for another operation").await;
    relabel(&t, 2, json!({"modifiedAt": "1"})).await;
    running.finish().await.succeeds();
    assert_eq!(t.history("app").await, ["superseded", "failed", "deployed"]);
    assert_eq!(value_of(&t, "settings").await, "default");
}

#[tokio::test]
async fn a_killed_destroy_is_undone_by_up_or_finished_by_destroy() {
    let t = Test::new().await;
    let proxy = t.proxy();
    let stack = t.driver();
    stack.connect(proxy.access()).release("app", json!({"chart": web_chart(&t)})).up().await.succeeds();
    let kill_destroy = async || {
        proxy.inject(|request| (request.is_write() && request.touches("settings")).then_some(Fault::Stall));
        let running = stack.start_destroy();
        t.until_gone("Deployment", "web").await;
        running.kill();
        running.finish().await.fails();
        proxy.heal();
    };

    kill_destroy().await;
    stack.up().await.does(Op::Update, "app");
    assert!(t.exists("Deployment", "web").await);

    kill_destroy().await;
    stack.destroy().await.succeeds();
    assert!(t.history("app").await.is_empty() && t.names("ConfigMap").await.is_empty());
}

#[tokio::test]
async fn a_secret_in_the_way_of_the_record_ends_the_run() {
    let t = Test::new().await;
    t.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "sh.helm.release.v1.app.v1"}})).await;
    let stack = t.driver();
    stack.release("app", json!({"chart": settings_chart(&t)})).up().await.fails_with(["sh.helm.release.v1.app.v1"]);
    assert!(!stack.has("app"));
}
